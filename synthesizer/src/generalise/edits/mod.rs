//! Edits are tokens at places, and entries beside their kind. They are found again after a file has moved on.

mod changes;
mod content;
mod derive;
mod document;
mod like;
mod lists;
mod locate;
mod script;
mod steps;
#[cfg(test)]
mod tests;
mod tokens;

use verifier::replay::Location;

use super::forms::{Spelling, Spellings};
use crate::program::StepId;
pub(super) use changes::{Changes, Swap};
pub(super) use document::{Document, Place};
use lists::Order;
pub(super) use script::is_filled;
pub(super) use tokens::Shape;

/// A text file that a step changed, by what the person typed.
pub(super) struct File {
    pub(super) step: StepId,
    pub(super) at: Location,
    pub(super) old: Document,
    pub(super) changes: Changes,
    /// None if more than its lines changed, such as their ends or its mode.
    gains_newline: Option<bool>,
}

#[derive(Debug, Clone)]
enum Edit {
    Set {
        place: Place,
        is_every: bool,
        old: String,
        new: Text,
    },
    ReplaceLines {
        sections: Vec<String>,
        old: Vec<String>,
        new: Vec<String>,
    },
    /// `blanks` empty lines lie between the place and the new lines.
    AddLines {
        place: Place,
        side: Side,
        blanks: usize,
        lines: Vec<String>,
    },
    /// The place is that of each entry's key, and `blanks` empty lines keep the entries apart.
    AddEntry {
        place: Place,
        order: Order,
        blanks: usize,
        lines: Vec<String>,
    },
    RemoveEntry {
        place: Place,
    },
    /// The place's token is the whole list.
    AddItem {
        place: Place,
        separator: String,
        item: String,
        order: Order,
    },
    RemoveItem {
        place: Place,
        separator: String,
        item: String,
    },
    EndLastLine,
}

#[derive(Debug, Clone)]
struct Text {
    text: String,
    /// The short form of a value that all of it is.
    short: Option<Spelling>,
}

#[derive(Debug, Clone, Copy)]
enum Side {
    After,
    Before,
    Start,
    End,
}

/// Why a change is no typed edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Misfit {
    Unexplained,
    NoPlace,
}

impl Edit {
    fn place(&self) -> Option<&Place> {
        match self {
            Self::Set { place, .. }
            | Self::AddLines { place, .. }
            | Self::AddEntry { place, .. }
            | Self::RemoveEntry { place }
            | Self::AddItem { place, .. }
            | Self::RemoveItem { place, .. } => Some(place),
            Self::ReplaceLines { .. } | Self::EndLastLine => None,
        }
    }

    fn sections(&self) -> &[String] {
        match self {
            Self::ReplaceLines { sections, .. } => sections,
            _ => self.place().map_or(&[], |place| &place.sections),
        }
    }

    /// Whether it writes or removes one of the task's values, or a value says where it goes.
    fn has_value(&self, spellings: &Spellings) -> bool {
        let any = |lines: &[String]| lines.iter().any(|line| spellings.are_in(line));
        let lead = self.place().map(|place| &place.lead.text);
        any(self.sections())
            || lead.is_some_and(|lead| spellings.are_in(lead))
            || match self {
                Self::Set { new, old, .. } => {
                    new.short.is_some() || spellings.are_in(&new.text) || spellings.are_in(old)
                }
                Self::ReplaceLines { old, new, .. } => any(old) || any(new),
                Self::AddLines { lines, .. } => any(lines),
                Self::EndLastLine => false,
                _ => true,
            }
    }
}
