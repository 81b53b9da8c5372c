//! One file's changes as typed edits.

use judge::forms::Form;

use super::changes::{Block, Changes, Swap};
use super::content::Explainer;
use super::document::{Context, Place, Spot};
use super::locate::{Locator, is_as_saved};
use super::tokens::{Class, Shape, tokens};
use super::{Edit, Misfit, Side, Text};
use crate::generalise::forms::Spelling;

/// How far apart the lines with the parts of one version may be.
const PARTS_APART: usize = 6;
const PART_NAMES: [&[&str]; 3] = [&["major"], &["minor"], &["patch", "micro", "tiny"]];

pub(super) struct Deriver<'a> {
    pub(super) locator: Locator<'a>,
    pub(super) explainer: &'a Explainer<'a>,
    /// Each value's name, with a text that it replaced somewhere.
    pub(super) replaced: &'a [(String, String)],
}

impl Deriver<'_> {
    pub(super) fn edits(&self, changes: &Changes) -> Result<Vec<Edit>, Misfit> {
        let (mut swaps, mut blocks) = (changes.swaps.clone(), changes.blocks.clone());
        let mut edits = Vec::new();
        for block in &mut blocks {
            // A comma after the entry that was last belongs to the new one's arrival.
            let is_comma = |swap: &Swap| {
                swap.spot.line + 1 == block.old.start && swap.old.is_empty() && swap.new == ","
            };
            let comma = swaps
                .iter()
                .position(is_comma)
                .filter(|_| block.old.is_empty());
            let mut with_comma = block.clone();
            if let Some(last) = with_comma.new.last_mut().filter(|_| comma.is_some()) {
                last.push(',');
            }
            match self.entry(&with_comma, changes)? {
                Some(edit) => {
                    comma.map(|at| swaps.remove(at));
                    edits.push(edit);
                }
                None => edits.push(self.lines(block)?),
            }
        }
        let mut singles: Vec<&Swap> = Vec::new();
        for line in swaps.chunk_by(|a, b| a.spot.line == b.spot.line) {
            match self.item(line) {
                Some(edit) => edits.push(edit),
                None => singles.extend(line),
            }
        }
        edits.extend(self.tokens(&singles)?);
        self.explainer.file(&edits, self.locator.document)?;
        Ok(edits)
    }

    fn item(&self, line: &[Swap]) -> Option<Edit> {
        let [swap] = line else { return None };
        let mut new = self.locator.document.lines[swap.spot.line].clone();
        new.replace_range(swap.spot.range.clone(), &swap.new);
        self.locator.item(swap.spot.line, &new)
    }

    fn entry(&self, block: &Block, changes: &Changes) -> Result<Option<Edit>, Misfit> {
        for slid in self.slides(block, changes) {
            if slid.new.is_empty() {
                if let Some(edit) = self.locator.old_entry(slid.old) {
                    return Ok(Some(edit));
                }
            } else if let Some(entry) = self.locator.new_entry(&slid) {
                self.explainer.entry(&slid.new, &entry.neighbours)?;
                return Ok(Some(entry.edit));
            }
        }
        Ok(None)
    }

    /// Lines that are only added, or only removed, can be seen further up where they end as the lines above them do.
    fn slides(&self, block: &Block, changes: &Changes) -> Vec<Block> {
        let lines = &self.locator.document.lines;
        let is_free = |line: usize| {
            changes.swaps.iter().all(|swap| swap.spot.line != line)
                && changes
                    .blocks
                    .iter()
                    .all(|other| other.old == block.old || !other.old.contains(&line))
        };
        let up = |block: &Block| {
            let (above, mut slid) = (block.old.start.checked_sub(1)?, block.clone());
            let last = block.new.last().or_else(|| lines.get(block.old.end - 1))?;
            slid.new.rotate_right(usize::from(!block.new.is_empty()));
            slid.old = above..block.old.end - 1;
            (*last == lines[above] && is_free(above)).then_some(slid)
        };
        let down = |block: &Block| {
            let (below, mut slid) = (block.old.end, block.clone());
            let first = block.new.first().or_else(|| lines.get(block.old.start))?;
            slid.new.rotate_left(usize::from(!block.new.is_empty()));
            slid.old = block.old.start + 1..below + 1;
            (Some(first) == lines.get(below) && is_free(below)).then_some(slid)
        };
        let most = block.old.len() + block.new.len();
        let is_pure = block.old.is_empty() || block.new.is_empty();
        let ups = std::iter::successors(Some(block.clone()), up).take(most);
        let downs = std::iter::successors(down(block), down).take(most);
        ups.chain(downs).filter(|_| is_pure).collect()
    }

    /// Lines that are no entry of a list.
    fn lines(&self, block: &Block) -> Result<Edit, Misfit> {
        let (document, new) = (self.locator.document, block.new.clone());
        self.explainer.body(&new, &|line| document.has_line(line))?;
        if block.old.is_empty() {
            // Lines that double those beside them could not be told from an edit that is made already.
            let (before, after) = document.lines.split_at(block.old.start);
            let is_doubled = before.ends_with(&new) || after.starts_with(&new);
            let anchor = self.anchor(block.old.start).filter(|_| !is_doubled);
            let (place, side, blanks) = anchor.ok_or(Misfit::NoPlace)?;
            return Ok(Edit::AddLines {
                place,
                side,
                blanks,
                lines: new,
            });
        }
        let old = &document.lines[block.old.clone()];
        let first = [Place {
            sections: Vec::new(),
            lead: Context::new(&old[0], true),
            shape: Shape::Exactly(String::new()),
            tail: Context::new("", true),
        }];
        let is_only = |place: &Place| {
            let runs = document
                .find(place)
                .into_iter()
                .filter(|spot| document.lines[spot.line..].starts_with(old));
            runs.map(|spot| spot.line).eq([block.old.start])
        };
        let place = self
            .locator
            .in_sections(block.old.start, &first)
            .find(is_only);
        let sections = place.ok_or(Misfit::NoPlace)?.sections;
        Ok(Edit::ReplaceLines {
            sections,
            old: old.to_vec(),
            new,
        })
    }

    /// The line beside which lines are added at `at`. One without data is likelier to be there next time.
    fn anchor(&self, at: usize) -> Option<(Place, Side, usize)> {
        let document = self.locator.document;
        let before = (0..at).rfind(|&line| !document.is_blank(line));
        let after = (at..document.lines.len()).find(|&line| !document.is_blank(line));
        let (Some(before), Some(after)) = (before, after) else {
            let edge = match after {
                Some(_) => (Side::Start, at),
                None => (Side::End, document.lines.len() - at),
            };
            return Some((Place::default(), edge.0, edge.1));
        };
        let mut sides = [
            (before, Side::After, at - before - 1),
            (after, Side::Before, after - at),
        ];
        let data_at = |line: usize| {
            let tokens = tokens(&document.lines[line], self.locator.spellings);
            tokens
                .into_iter()
                .find(|token| token.class == Class::Data)
                .map(|token| token.range.start)
        };
        sides.sort_by_key(|side| data_at(side.0).is_some());
        sides.into_iter().find_map(|(line, side, blanks)| {
            let text = &document.lines[line];
            let up_to = |end: usize| Place {
                sections: Vec::new(),
                lead: Context::new(&text[..end], true),
                shape: Shape::Exactly(String::new()),
                tail: Context::new("", end == text.len()),
            };
            let ends = data_at(line).into_iter().chain([text.len()]);
            let places: Vec<Place> = ends
                .filter(|&end| is_as_saved(&text[..end]))
                .map(up_to)
                .collect();
            let is_only =
                |place: &Place| document.find(place).iter().map(|spot| spot.line).eq([line]);
            Some((
                self.locator.in_sections(line, &places).find(is_only)?,
                side,
                blanks,
            ))
        })
    }

    fn tokens(&self, swaps: &[&Swap]) -> Result<Vec<Edit>, Misfit> {
        let document = self.locator.document;
        let mut edits = Vec::new();
        let mut covered = std::collections::BTreeSet::new();
        let mut parts: Vec<(usize, &Spelling)> = Vec::new();
        for swap in swaps {
            if covered.contains(&(swap.spot.line, swap.spot.range.start)) {
                continue;
            }
            let short = self.short_form(swap, swaps);
            parts.extend(short.map(|spelling| (swap.spot.line, spelling)));
            let new = Text {
                text: swap.new.clone(),
                short: short.cloned(),
            };
            let alike = swaps
                .iter()
                .filter(|other| (&other.old, &other.new) == (&swap.old, &swap.new));
            let alike: Vec<&Spot> = alike
                .filter(|_| short.is_none() || swap.new.len() > 1)
                .map(|other| &other.spot)
                .collect();
            let located = self.shapes(swap, &new).into_iter().find_map(|shape| {
                let only = || Some((self.locator.only(&swap.spot, &shape)?, false));
                let several = || Some((self.locator.several(&swap.spot, &shape, &alike)?, true));
                // A plain word may stand in another section next time, where it is to stay.
                match shape {
                    Shape::Exactly(_) | Shape::Text => only().or_else(several),
                    _ => several().or_else(only),
                }
            });
            let (place, is_every) = located.ok_or(Misfit::NoPlace)?;
            covered.extend(
                document
                    .find(&place)
                    .iter()
                    .map(|spot| (spot.line, spot.range.start)),
            );
            edits.push(Edit::Set {
                place,
                is_every,
                old: swap.old.clone(),
                new,
            });
        }
        edits.extend(self.other_parts(&parts, swaps));
        Ok(edits)
    }

    /// What a value replaces is read where it stands. Other text must be just what was recorded.
    fn shapes(&self, swap: &Swap, new: &Text) -> Vec<Shape> {
        let spellings = self.locator.spellings;
        let lead = &self.locator.document.lines[swap.spot.line][..swap.spot.range.start];
        let is_value = new.short.is_some() || spellings.are_in(&swap.new);
        let is_field =
            spellings.has(&swap.new) && !swap.old.is_empty() && lead.contains(char::is_alphabetic);
        let is_stated = spellings
            .0
            .iter()
            .any(|it| it.text == swap.old && self.explainer.is_stated(&it.value));
        let loose = Shape::of(&swap.old).or(is_field.then_some(Shape::Text));
        let loose = loose.filter(|shape| is_value && !(is_stated && *shape == Shape::Text));
        loose
            .into_iter()
            .chain([Shape::Exactly(swap.old.clone())])
            .collect()
    }

    fn names_part(&self, line: usize, form: Form) -> bool {
        let Form::Parts { first, .. } = form else {
            return false;
        };
        let text = self.locator.document.lines[line].to_lowercase();
        PART_NAMES
            .get(first - 1)
            .is_some_and(|names| names.iter().any(|name| text.contains(name)))
    }

    /// A short form counts where the old value's same form stood, or where the line says which part it holds.
    pub(super) fn short_form(&self, swap: &Swap, all: &[&Swap]) -> Option<&Spelling> {
        let spellings = self.locator.spellings;
        let candidates = || {
            spellings
                .0
                .iter()
                .filter(|it| it.is_short && it.text == swap.new)
        };
        let stood_there = |it: &&Spelling| {
            let mut olds = self.replaced.iter().filter(|(value, _)| *value == it.value);
            let is_named_elsewhere = all
                .iter()
                .any(|other| self.names_part(other.spot.line, it.form));
            let is_year = matches!(it.form, Form::Date { format: "%Y", .. })
                && swap.old.len() == swap.new.len();
            it.form == Form::Same
                || is_year
                || !is_named_elsewhere
                    && olds.any(|(_, old)| it.form.of(old).as_ref() == Some(&swap.old))
        };
        let named = candidates().find(|it| self.names_part(swap.spot.line, it.form));
        named
            .or_else(|| candidates().rfind(stood_there))
            .filter(|_| !spellings.has(&swap.new))
    }

    /// Where one part of a version has a line of its own, those that stayed the same this time follow it too.
    fn other_parts(&self, written: &[(usize, &Spelling)], swaps: &[&Swap]) -> Vec<Edit> {
        let (document, spellings) = (self.locator.document, self.locator.spellings);
        let number = |it: &Spelling| match it.form {
            Form::Parts { first, last, .. } if first == last => Some(first),
            _ => None,
        };
        let edit = |part: &Spelling| {
            let (own, of_value) = (number(part)?, || {
                written.iter().filter(|(_, it)| it.value == part.value)
            });
            let &(line, known) = of_value()
                .next()
                .filter(|_| of_value().all(|(_, it)| it.form != part.form))?;
            let near =
                line.saturating_sub(PARTS_APART)..document.lines.len().min(line + PARTS_APART);
            let named = near
                .into_iter()
                .find(|&other| self.names_part(other, part.form));
            let line = named.or((line + own).checked_sub(number(known)?))?;
            let text = document
                .lines
                .get(line)
                .filter(|_| swaps.iter().all(|swap| swap.spot.line != line))?;
            let mut data = tokens(text, spellings)
                .into_iter()
                .filter(|token| token.class == Class::Data);
            let range = data.next().filter(|_| data.next().is_none())?.range;
            let spot = (text[range.clone()] == part.text).then_some(Spot { line, range })?;
            Some(Edit::Set {
                place: self.locator.only(&spot, &Shape::Number)?,
                is_every: false,
                old: part.text.clone(),
                new: Text {
                    text: part.text.clone(),
                    short: Some(part.clone()),
                },
            })
        };
        spellings.0.iter().filter_map(edit).collect()
    }
}
