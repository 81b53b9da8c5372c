//! Typed edits as calls of the functions in `places.sh`.

use super::document::Place;
use super::lists::Order;
use super::tokens::Shape;
use super::{Edit, Side};
use crate::generalise::forms::Spellings;
use crate::program::Program;
use crate::shell::{Word, variable};

/// The calls whose arguments get their variables here.
const FILLED: [&str; 10] = [
    "in_files_like",
    "under",
    "set_token",
    "set_tokens",
    "replace_lines",
    "add_lines",
    "add_entry",
    "remove_entry",
    "add_item",
    "remove_item",
];

/// Whether `word`, in a call of `program` that edits a file, is no place for a hole.
pub(crate) fn is_filled(program: &str, word: &Word) -> bool {
    FILLED.contains(&program)
        || program == "write_edits"
        || program == "apply_edit" && word.delimiter.is_some()
}

pub(crate) struct Writer<'a> {
    pub(crate) program: &'a mut Program,
    pub(crate) spellings: &'a Spellings,
}

impl Writer<'_> {
    pub(crate) fn word(&mut self, text: &str) -> String {
        self.program.word_with_values(text, self.spellings)
    }

    fn words(&mut self, sign: &str, lines: &[String]) -> Vec<String> {
        lines
            .iter()
            .map(|line| self.word(&format!("{sign}{line}")))
            .collect()
    }

    /// Its lead, its shape and its tail.
    pub(crate) fn place(&mut self, place: &Place) -> Vec<String> {
        let shape = match &place.shape {
            Shape::Exactly(text) => self.word(&format!("={text}")),
            shape => format!("{shape:?}").to_lowercase(),
        };
        let lead = format!(
            "{}{}",
            if place.lead.is_whole { '^' } else { '*' },
            place.lead.text
        );
        let tail = format!(
            "{}{}",
            place.tail.text,
            if place.tail.is_whole { '$' } else { '*' }
        );
        vec![self.word(&lead), shape, self.word(&tail)]
    }

    pub(crate) fn sections(&mut self, sections: &[String]) -> Vec<String> {
        self.words("", sections)
    }

    pub(crate) fn lines(&mut self, edit: &Edit) -> Vec<String> {
        let order = |order: &Order| format!("{order:?}").to_lowercase();
        let side = |side: &Side| format!("{side:?}").to_lowercase();
        let (function, rest, body) = match edit {
            Edit::Set { is_every, new, .. } => {
                let new = match &new.short {
                    Some(spelling) => variable(&self.program.variable_for(spelling)),
                    None => self.word(&new.text),
                };
                (
                    if *is_every { "set_tokens" } else { "set_token" },
                    vec![new],
                    Vec::new(),
                )
            }
            Edit::ReplaceLines { old, new, .. } => (
                "replace_lines",
                Vec::new(),
                [self.words("-", old), self.words("+", new)].concat(),
            ),
            Edit::AddLines {
                side: it,
                blanks,
                lines,
                ..
            } => (
                "add_lines",
                vec![side(it), blanks.to_string()],
                self.words("", lines),
            ),
            Edit::AddEntry {
                order: it,
                blanks,
                lines,
                ..
            } => (
                "add_entry",
                vec![order(it), blanks.to_string()],
                self.words("", lines),
            ),
            Edit::RemoveEntry { .. } => ("remove_entry", Vec::new(), Vec::new()),
            Edit::AddItem {
                separator,
                item,
                order: it,
                ..
            } => (
                "add_item",
                vec![self.word(separator), self.word(item), order(it)],
                Vec::new(),
            ),
            Edit::RemoveItem {
                separator, item, ..
            } => (
                "remove_item",
                vec![self.word(separator), self.word(item)],
                Vec::new(),
            ),
            Edit::EndLastLine => ("end_last_line", Vec::new(), Vec::new()),
        };
        let place = edit
            .place()
            .map(|place| self.place(place))
            .unwrap_or_default();
        let sections = self.sections(edit.sections());
        let under = (!sections.is_empty()).then(|| format!("under {}", sections.join(" ")));
        let call = [vec![function.to_owned()], place, rest, body]
            .concat()
            .join(" ");
        under.into_iter().chain([call]).collect()
    }
}
