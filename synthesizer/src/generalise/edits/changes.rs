//! What differs between two states of a file: tokens in lines that stayed, and whole lines.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffOp, DiffTag, TextDiff};

use super::document::{Document, Spot};
use super::tokens::{Class, Shape, Token, tokens};
use crate::generalise::forms::Spellings;

/// How far ahead the new state of a line is looked for.
const WINDOW: usize = 8;
/// How alike the two states of a line must be.
const ALIKE: f32 = 0.5;

#[derive(Debug, Clone)]
pub(crate) struct Swap {
    pub(crate) spot: Spot,
    pub(crate) old: String,
    pub(crate) new: String,
}

/// The lines `new` take the place of the lines `old`. Either may be none.
#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub(crate) old: Range<usize>,
    pub(crate) new: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) swaps: Vec<Swap>,
    pub(crate) blocks: Vec<Block>,
}

fn differences(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(5))
        .diff_slices(old, new);
    diff.ops()
        .iter()
        .copied()
        .filter(|op| op.tag() != DiffTag::Equal)
        .collect()
}

impl Changes {
    pub(crate) fn between(old: &Document, new: &Document, spellings: &Spellings) -> Self {
        let [ours, theirs] =
            [old, new].map(|it| it.lines.iter().map(String::as_str).collect::<Vec<_>>());
        let mut changes = Self::default();
        for op in differences(&ours, &theirs) {
            let (mut old_from, mut new_from) = (op.old_range().start, op.new_range().start);
            let new_end = op.new_range().end;
            for line in op.old_range() {
                let before = Line::new(ours[line], spellings);
                let candidates = (new_from..new_end.min(new_from + WINDOW)).rev();
                let best = candidates
                    .map(|at| (at, Line::new(theirs[at], spellings)))
                    .filter_map(|(at, after)| Some((at, before.likeness(&after)?, after)))
                    .max_by(|a, b| a.1.total_cmp(&b.1));
                if let Some((at, _, after)) = best {
                    changes.add_block(old_from..line, &theirs[new_from..at]);
                    changes.swaps.extend(before.swaps(&after, line));
                    (old_from, new_from) = (line + 1, at + 1);
                }
            }
            changes.add_block(old_from..op.old_range().end, &theirs[new_from..new_end]);
        }
        changes
    }

    fn add_block(&mut self, old: Range<usize>, new: &[&str]) {
        if !old.is_empty() || !new.is_empty() {
            let new = new.iter().map(|&line| line.to_owned()).collect();
            self.blocks.push(Block { old, new });
        }
    }

    /// The text that is new.
    pub(crate) fn written(&self) -> impl Iterator<Item = &str> {
        let lines = self.blocks.iter().flat_map(|block| &block.new);
        self.swaps
            .iter()
            .map(|swap| &swap.new)
            .chain(lines)
            .map(String::as_str)
    }
}

struct Line<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, spellings: &Spellings) -> Self {
        let tokens = tokens(text, spellings);
        Self { text, tokens }
    }

    fn texts(&self) -> Vec<&'a str> {
        self.tokens
            .iter()
            .map(|token| &self.text[token.range.clone()])
            .collect()
    }

    fn first_word(&self) -> Option<&'a str> {
        let first = self
            .tokens
            .iter()
            .find(|token| token.class != Class::Sign)?;
        (first.class == Class::Word).then(|| &self.text[..first.range.end])
    }

    /// None unless `other` could be this line with some tokens swapped.
    fn likeness(&self, other: &Self) -> Option<f32> {
        let ratio = |ours: &[&str], theirs: &[&str]| TextDiff::from_slices(ours, theirs).ratio();
        let shapes = |line: &Self| -> Vec<&str> {
            line.texts()
                .into_iter()
                .map(|text| Shape::of(text).map_or(text, |_| "0"))
                .collect()
        };
        let has_same_key = self.first_word().is_some() && self.first_word() == other.first_word();
        let is_alike = has_same_key || ratio(&shapes(self), &shapes(other)) >= ALIKE;
        (is_alike && !self.text.trim().is_empty()).then(|| ratio(&self.texts(), &other.texts()))
    }

    fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let start_of = |at: usize| {
            self.tokens
                .get(at)
                .map_or(self.text.len(), |it| it.range.start)
        };
        start_of(tokens.start)..start_of(tokens.end)
    }

    /// Changes that only signs keep apart are one, unless each is a whole token of data.
    fn swaps(&self, other: &Self, line: usize) -> Vec<Swap> {
        let mut runs: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        for op in differences(&self.texts(), &other.texts()) {
            let (old, new) = (self.span(op.old_range()), other.span(op.new_range()));
            let is_data = |range: &Range<usize>| Shape::of(&self.text[range.clone()]).is_some();
            match runs.last_mut() {
                Some(last)
                    if !(self.text[last.0.end..old.start].contains(char::is_alphanumeric)
                        || is_data(&last.0) && is_data(&old)) =>
                {
                    (last.0.end, last.1.end) = (old.end, new.end);
                }
                _ => runs.push((old, new)),
            }
        }
        let swap = |(range, new): (Range<usize>, Range<usize>)| Swap {
            old: self.text[range.clone()].to_owned(),
            new: other.text[new].to_owned(),
            spot: Spot { line, range },
        };
        runs.into_iter().map(swap).collect()
    }
}
