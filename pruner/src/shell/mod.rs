//! Reading and rewriting bash commands. Everything works on the parsed command, so quoting is never
//! guessed.

mod fill;
mod find;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

pub use fill::{Insert, Splice, double_quoted, filled, quote, splice, variable};
pub use find::{Edge, Site, ends_in_address, is_wide, site_at, sites};
pub use parse::{parse, split_list, trailing_comment};

/// Bash text, and what it holds.
#[derive(Debug, Clone, Default)]
pub struct Line {
    pub text: String,
    pub parsed: Parsed,
}

impl Line {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            parsed: parse(&text),
            text,
        }
    }

    /// The same line with each range replaced.
    pub fn spliced(&self, edits: Vec<Splice>) -> Self {
        if edits.is_empty() {
            self.clone()
        } else {
            Self::new(splice(&self.text, edits))
        }
    }

    /// A word as it was typed, with its quotes.
    pub fn source(&self, word: &Word) -> &str {
        self.text.get(word.range.clone()).unwrap_or_default()
    }

    /// The call that `word` belongs to, and its position among the call's words if it is one of
    /// them.
    pub fn call_of(&self, word: &Word) -> Option<(&Call, Option<usize>)> {
        let is_it = |other: &Word| other.range == word.range;
        self.parsed.calls.iter().find_map(|call| {
            let position = call.words.iter().position(is_it);
            let mut others = call
                .assignments
                .iter()
                .chain(call.redirects.iter().map(|redirect| &redirect.target));
            let feeds = call.input.as_ref() == Some(&word.range);
            (position.is_some() || feeds || others.any(is_it)).then_some((call, position))
        })
    }
}

/// What one command line holds, substitutions and function bodies included.
#[derive(Debug, Clone, Default)]
pub struct Parsed {
    /// False for a syntax error, another shell's syntax, or text past the parser's limits.
    pub valid: bool,
    pub calls: Vec<Call>,
    /// Every word, with those of loops, tests and here-documents.
    pub words: Vec<Word>,
    /// Variables that it sets in the shell itself, and functions that it defines.
    pub sets: BTreeSet<String>,
    /// Variables that it expands.
    pub uses: BTreeSet<String>,
    /// It has a loop, a branch, a group or a function.
    pub compound: bool,
    /// It ends with `&`.
    pub background: bool,
}

/// One simple command. A redirection on a loop or group is a call with no words.
#[derive(Debug, Clone, Default)]
pub struct Call {
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub assignments: Vec<Word>,
    /// Its output goes into a pipe.
    pub piped: bool,
    /// Its input is a pipe, a file or a here-document, its own or that of a loop around it.
    pub fed: bool,
    /// Its output is thrown away.
    pub silenced: bool,
    /// It is inside `$(…)` or `<(…)`.
    pub substituted: bool,
    /// It is in the body of a function, so the line does not run it.
    pub deferred: bool,
    pub status: Status,
    /// The word of its here-document or here-string.
    pub input: Option<Range<usize>>,
}

/// What becomes of the status of a call's pipeline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Nothing tests it, so bash reports a failure.
    #[default]
    Reported,
    /// It stands before `&&`, in the line's last list. A failure becomes the line's status.
    EndsLine,
    /// It stands before `&&`, and more follows the list. A failure would go unseen.
    Lost,
    /// It decides a branch or a loop, or stands before `||` or after `!`.
    Tested,
}

#[derive(Debug, Clone)]
pub struct Redirect {
    pub flow: Flow,
    pub target: Word,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Read,
    Write,
    Append,
}

#[derive(Debug, Clone, Default)]
pub struct Word {
    /// Bytes of the whole command line.
    pub range: Range<usize>,
    /// Unquoted, with expansions as they were written and the home folder as `~`.
    pub text: String,
    /// It has no expansion other than a leading home folder.
    pub literal: bool,
    pub glob: bool,
    pub pieces: Vec<Piece>,
    /// Its variables and substitutions, quoted or not.
    pub expansions: Vec<Range<usize>>,
    /// The variables in it that no quotes protect.
    pub bare_variables: Vec<Range<usize>>,
    /// The same for `$(…)`.
    pub bare_substitutions: Vec<Range<usize>>,
    /// For the body of a here-document, its delimiter.
    pub delimiter: Option<Range<usize>>,
}

/// A stretch of plain text inside a word.
#[derive(Debug, Clone)]
pub struct Piece {
    pub range: Range<usize>,
    pub quoting: Quoting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Bare,
    Single,
    Double,
    Heredoc,
    QuotedHeredoc,
}

impl Parsed {
    /// The calls that run when the line does.
    pub fn running(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| !call.deferred)
    }

    pub fn redirects(&self) -> impl Iterator<Item = &Redirect> {
        self.running().flat_map(|call| &call.redirects)
    }

    /// Whether a redirection adds to a file, so that running the line twice differs from running it
    /// once.
    pub fn appends(&self) -> bool {
        self.redirects()
            .any(|redirect| redirect.flow == Flow::Append)
    }

    /// The line's call, if it has just one, substitutions aside.
    pub fn only_call(&self) -> Option<&Call> {
        let mut calls = self.calls.iter().filter(|call| !call.substituted);
        calls
            .next()
            .filter(|_| calls.next().is_none() && !self.compound)
    }
}

impl Call {
    /// The program's name without its folder; empty for a bare assignment or redirection.
    pub fn program(&self) -> &str {
        self.words
            .first()
            .map_or("", |word| word.text.rsplit('/').next().unwrap_or_default())
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        let words = self.arguments();
        let options_end = words.iter().position(|word| word.text == "--");
        let (before, after) = words.split_at(options_end.unwrap_or(words.len()));
        let plain = before.iter().filter(|word| !word.text.starts_with('-'));
        plain.chain(after.iter().skip(1))
    }
}

impl Word {
    /// Its plain text up to `offset` in `line`, without quotes and expansions.
    pub fn text_before(&self, offset: usize, line: &str) -> String {
        let pieces = self
            .pieces
            .iter()
            .filter(|piece| piece.range.start < offset);
        pieces
            .filter_map(|piece| line.get(piece.range.start..piece.range.end.min(offset)))
            .collect()
    }

    /// The word's value, when the shell passes it on as it stands.
    pub fn value(&self) -> Option<&str> {
        (self.literal && !self.glob && self.delimiter.is_none()).then_some(&self.text)
    }
}
