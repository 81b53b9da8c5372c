//! Choosing the words that find a place again: as few as tell it from the others, but always with its section.

use std::ops::Range;

use super::document::{Context, Document, Place, Spot, trimmed};
use super::tokens::{Class, Shape, Token, tokens};
use crate::generalise::forms::Spellings;

/// The words that a short context has.
const FEW: usize = 2;

pub(crate) struct Locator<'a> {
    pub(crate) document: &'a Document,
    pub(crate) spellings: &'a Spellings,
}

impl Locator<'_> {
    /// A place that has only `spot`.
    pub(crate) fn only(&self, spot: &Spot, shape: &Shape) -> Option<Place> {
        let contexts = self.contexts(spot, shape);
        // That no other place holds the same old text may be chance, so the lead alone should tell them apart.
        let is_told_apart = |place: &Place| {
            let any = Place {
                shape: Shape::Exactly(String::new()),
                tail: Context::default(),
                ..place.clone()
            };
            !matches!(shape, Shape::Exactly(_)) || self.document.find(&any).len() == 1
        };
        let is_only = |place: &Place| self.document.find(place) == [spot.clone()];
        let places = || self.in_sections(spot.line, &contexts).filter(is_only);
        places().find(is_told_apart).or_else(|| places().next())
    }

    /// A place that has `spot` and others, all of which are among `alike`.
    pub(crate) fn several(&self, spot: &Spot, shape: &Shape, alike: &[&Spot]) -> Option<Place> {
        if alike.len() < 2 {
            return None;
        }
        self.contexts(spot, shape).into_iter().find(|place| {
            let found = self.document.find(place);
            found.len() > 1 && found.contains(spot) && found.iter().all(|it| alike.contains(&it))
        })
    }

    /// Each of `places` in each set of sections around `line`, the plainest first.
    pub(crate) fn in_sections<'p>(
        &self,
        line: usize,
        places: &'p [Place],
    ) -> impl Iterator<Item = Place> + use<'p> {
        let document = self.document;
        let text = |at: usize| trimmed(&document.lines[at]).to_owned();
        let is_stable = |at: &usize| {
            self.tokens(*at)
                .iter()
                .all(|token| token.class != Class::Data)
        };
        let openers: Vec<usize> = document.openers(line).collect();
        let nearest = openers.first().copied();
        let mut sets = vec![Vec::from_iter(nearest.filter(is_stable))];
        sets.extend(
            document
                .labels(line)
                .filter(is_stable)
                .map(|label| vec![label]),
        );
        sets.extend(nearest.map(|nearest| vec![nearest]));
        sets.extend(openers.iter().skip(1).map(|&outer| vec![outer, openers[0]]));
        sets.push(openers.iter().rev().copied().collect());
        let sets: Vec<Vec<String>> = sets
            .into_iter()
            .map(|set| set.into_iter().map(text).collect())
            .collect();
        let is_text = |set: &Vec<String>| set.iter().all(|line| is_as_saved(line));
        sets.into_iter().filter(is_text).flat_map(|sections| {
            places.iter().map(move |place| Place {
                sections: sections.clone(),
                ..place.clone()
            })
        })
    }

    fn tokens(&self, line: usize) -> Vec<Token> {
        tokens(&self.document.lines[line], self.spellings)
    }

    /// The places of `spot` in its line, with ever more text around it.
    fn contexts(&self, spot: &Spot, shape: &Shape) -> Vec<Place> {
        let line = &self.document.lines[spot.line];
        let tokens = self.tokens(spot.line);
        let Range { start, end } = spot.range;
        let lead = |words| {
            let before = tokens.iter().rev().filter(|token| token.range.end <= start);
            let from = first_left_out(before, words).map_or(0, |token| token.range.end);
            Context::new(&line[from..start], from == 0)
        };
        let tail = |words| {
            let after = tokens.iter().filter(|token| token.range.start >= end);
            let to = first_left_out(after, words).map_or(line.len(), |token| token.range.start);
            Context::new(&line[end..to], to == line.len())
        };
        // An item of a list is known by both its sides, since another may come to stand after the same lead.
        let quotes = ['"', '\''];
        let is_item = line[..start]
            .trim_end_matches(quotes)
            .trim_end()
            .ends_with([',', '[', '|']);
        let rest = line[end..].trim_start_matches(quotes);
        let least = match line[end..].chars().next() {
            _ if is_item => {
                let to = line.len() - rest.len() + rest.chars().next().map_or(0, char::len_utf8);
                Context::new(&line[end..to], rest.is_empty())
            }
            _ if !matches!(shape, Shape::Text | Shape::Word) && start < end => Context::default(),
            // A token of no shape ends where the next sign begins.
            Some(next) => Context::new(&next.to_string(), false),
            None => Context::new("", true),
        };
        let whole_lead = Context::new(&line[..start], true);
        let pairs = [
            (lead(FEW), least.clone()),
            (lead(usize::MAX), least.clone()),
            (lead(FEW), tail(FEW)),
            (lead(usize::MAX), tail(usize::MAX)),
            (whole_lead.clone(), least),
            (whole_lead, Context::new(&line[end..], true)),
        ];
        let mut places: Vec<Place> = Vec::new();
        for (lead, tail) in pairs {
            let says_something = lead.is_whole || lead.text.contains(char::is_alphanumeric);
            let is_text = is_as_saved(&lead.text) && is_as_saved(&tail.text);
            let place = Place {
                sections: Vec::new(),
                lead,
                shape: shape.clone(),
                tail,
            };
            if says_something && is_text && !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }
}

/// Whether the real file has `text` too, and neither a byte that is not UTF-8 nor a secret in its place.
pub(super) fn is_as_saved(text: &str) -> bool {
    !text.contains(char::REPLACEMENT_CHARACTER) && !text.contains("dummy-")
}

/// A context ends before data, which may change, and after so many words.
fn first_left_out<'a>(tokens: impl Iterator<Item = &'a Token>, words: usize) -> Option<&'a Token> {
    let mut telling = tokens
        .filter(|token| token.class != Class::Sign)
        .enumerate();
    telling
        .find(|(count, token)| *count == words || token.class == Class::Data)
        .map(|(_, token)| token)
}
