//! Whether the inputs explain new text. What they do not explain belonged to one occasion, and is the agent's.

use std::collections::BTreeSet;

use super::document::Document;
use super::tokens::{Class, tokens};
use super::{Edit, Misfit};
use crate::earlier::Earlier;
use crate::generalise::forms::Spellings;
use crate::shell::is_wide;

/// So many new words are a body, and so many in a row are a sentence.
const BODY: usize = 8;
const SENTENCE: usize = 4;
const SWITCHES: [&str; 8] = ["0", "1", "true", "false", "on", "off", "yes", "no"];

pub(crate) struct Explainer<'a> {
    pub(crate) spellings: &'a Spellings,
    /// The names of the values that the person stated and must give anew. With none, the task is the same each time.
    pub(crate) stated: &'a BTreeSet<String>,
    /// The words of the goal and of the commit messages, and the values that the person called fixed, in lower case.
    pub(crate) said: &'a BTreeSet<String>,
    pub(crate) earlier: Option<&'a Earlier>,
    /// The plan has the text repeated as it is.
    pub(crate) is_overruled: bool,
}

impl Explainer<'_> {
    pub(super) fn is_stated(&self, value: &str) -> bool {
        self.stated.contains(value)
    }

    fn unless(&self, is_unexplained: bool) -> Result<(), Misfit> {
        match is_unexplained && !self.is_overruled {
            true => Err(Misfit::Unexplained),
            false => Ok(()),
        }
    }

    /// The words and the data of `text`, less the values.
    fn own_words(&self, text: &str) -> Vec<String> {
        let tokens = tokens(text, self.spellings).into_iter();
        let own = tokens.filter(|token| matches!(token.class, Class::Word | Class::Data));
        own.map(|token| text[token.range].to_lowercase()).collect()
    }

    /// Whether earlier commits wrote other words than one of these lines has, so that it is new each time.
    fn is_changing(&self, lines: &[String]) -> bool {
        let mut words = lines.iter().flat_map(|line| self.own_words(line));
        words.any(|word| self.earlier.is_some_and(|it| it.has_changing(&word)))
    }

    /// Two Chinese characters count as a word.
    fn length(&self, text: &str) -> usize {
        let words = self.own_words(text).into_iter();
        words
            .map(|word| (word.matches(is_wide).count() / 2).max(1))
            .sum()
    }

    fn is_sentence(&self, line: &str) -> bool {
        let breaks = |c: char| !c.is_alphabetic() && !" ,'’，".contains(c);
        let values = self
            .spellings
            .find(line)
            .into_iter()
            .map(|(range, _)| (range, "\n".to_owned()));
        let line = crate::shell::splice(line, values.collect());
        let is_unsaid = |run: &str| {
            self.own_words(run)
                .iter()
                .any(|word| !self.said.contains(word))
        };
        line.split(breaks)
            .any(|run| self.length(run) >= SENTENCE && is_unsaid(run))
    }

    /// A date, a version or a long number, which was this occasion's.
    fn has_data(&self, line: &str) -> bool {
        let is_data = |word: &String| word.len() > 3 && word.contains(|c: char| c.is_ascii_digit());
        self.own_words(line)
            .iter()
            .any(|word| is_data(word) && !self.said.contains(word))
    }

    /// An entry may hold, beside the values, only what its neighbours all have.
    pub(super) fn entry(&self, lines: &[String], neighbours: &[String]) -> Result<(), Misfit> {
        let theirs: Vec<Vec<String>> = neighbours.iter().map(|text| self.own_words(text)).collect();
        // `Route` stands beside the value in `CartRoute`, and inside the neighbour's `UserRoute`.
        let is_in = |word: &str, other: &String| {
            other == word || !word.contains(char::is_numeric) && other.contains(word)
        };
        let is_known = |word: &String| {
            self.said.contains(word)
                || theirs
                    .iter()
                    .all(|it| it.iter().any(|other| is_in(word, other)))
        };
        self.unless(self.is_changing(lines))?;
        self.unless(!self.own_words(&lines.join("\n")).iter().all(is_known))
    }

    /// Each of `lines` must hold a value, or be one that `is_old` knows. A short section of fixed text is a marker.
    pub(crate) fn body(
        &self,
        lines: &[String],
        is_old: &dyn Fn(&str) -> bool,
    ) -> Result<(), Misfit> {
        self.unless(self.is_changing(lines))?;
        let is_old =
            |line: &str| is_old(line) || self.earlier.is_some_and(|it| it.fixed.contains(line));
        let filled: Vec<&str> = lines
            .iter()
            .map(|line| line.trim())
            .filter(|line| !line.is_empty())
            .collect();
        let fresh: Vec<&str> = filled
            .iter()
            .copied()
            .filter(|line| self.length(line) > 0 && !is_old(line))
            .collect();
        let is_body = fresh.iter().map(|line| self.length(line)).sum::<usize>() >= BODY;
        let is_underline = |line: &&str| line.len() > 2 && line.chars().all(|c| "=-~^".contains(c));
        let is_section = filled.first().is_some_and(|it| it.starts_with('#'))
            || filled.get(1).is_some_and(is_underline);
        let has_value = |line: &&str| self.spellings.are_in(line);
        let has_items = fresh
            .iter()
            .any(|line| line.starts_with("- ") || line.starts_with("* "));
        let is_marker = is_section && !is_body && !has_items && !filled.iter().any(has_value);
        let has_sentence = fresh.iter().any(|line| self.is_sentence(line));
        self.unless(match self.stated.is_empty() {
            true => {
                is_body && (has_sentence || !fresh.iter().all(has_value))
                    || has_sentence && has_items
            }
            false => {
                !is_marker
                    && (has_sentence || !fresh.iter().all(|it| has_value(it) && !self.has_data(it)))
            }
        })
    }

    /// A new file of one line that holds an input is a template.
    pub(crate) fn new_file(
        &self,
        lines: &[String],
        is_old: &dyn Fn(&str) -> bool,
    ) -> Result<(), Misfit> {
        match lines {
            [line] if self.spellings.are_in(line) => {
                self.unless(self.has_data(line) || self.is_changing(lines))
            }
            _ => self.body(lines, is_old),
        }
    }

    /// A file in which no edit has to do with an input was edited for a reason of that day, unless a switch was set.
    pub(super) fn file(&self, edits: &[Edit], old: &Document) -> Result<(), Misfit> {
        let swapped = edits.iter().filter_map(|edit| match edit {
            Edit::Set { new, .. } => Some(new.text.as_str()),
            _ => None,
        });
        let is_rewritten = swapped.clone().map(|text| self.length(text)).sum::<usize>() >= BODY
            || !self.stated.is_empty() && swapped.clone().any(|text| self.is_sentence(text));
        let is_routine = |edit: &Edit| match edit {
            Edit::Set { new, .. } => SWITCHES.contains(&new.text.to_lowercase().as_str()),
            // `body` has looked at these.
            Edit::AddLines { lines, .. } => !lines.iter().all(|line| old.has_line(line)),
            _ => false,
        };
        let is_explained =
            edits.iter().any(|edit| edit.has_value(self.spellings)) || edits.iter().all(is_routine);
        self.unless(is_rewritten || !self.stated.is_empty() && !is_explained)
    }
}
