//! `clients.toml`: which calls of a client only read, and what a call needs in a script.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Pattern;
use super::arguments::Arguments;
use super::sql::Sql;
use crate::shell::{Call, Word};

pub(super) static CLIENTS: LazyLock<Clients> =
    LazyLock::new(|| toml::from_str(include_str!("clients.toml")).expect("a test reads it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Clients {
    pub sql: Sql,
    pub client: Vec<Client>,
}

/// The table explains the fields of this and the next two types.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Client {
    names: Vec<String>,
    options: String,
    other_options: String,
    values: BTreeMap<String, Pattern>,
    never: Option<Pattern>,
    options_end: Option<Pattern>,
    runs: Option<Pattern>,
    variables_may_be_options: bool,
    sql_options: String,
    sql_operands_from: Option<usize>,
    asks_for_status: Option<Pattern>,
    tests_status: Option<Pattern>,
    error: Option<Pattern>,
    read: Vec<Read>,
    adjust: Vec<Adjustment>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Read {
    operands: Option<Pattern>,
    options: String,
    with: Option<Pattern>,
    guards: bool,
}

/// A change to a call by which it behaves in a script as it did at the terminal, or stops where a
/// person would have.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    pub id: String,
    pub what: String,
    add: String,
    after_operands: usize,
    turn_off: Option<[String; 2]>,
    operands: Option<Pattern>,
    with: Option<Pattern>,
    unless: Option<Pattern>,
    pub when: Vec<Condition>,
}

/// The table explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Fed,
    NotFed,
    Changes,
    NoError,
    NoRedirect,
    StatusUnused,
    NoNumberedCopy,
}

/// How well the table knows a call to be a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    Whole,
    /// It is made for its status.
    Guard,
    /// But for a variable, which may hold any option.
    ButForVariables,
}

/// What an adjustment does to the word of a call at some position.
#[derive(Debug, Clone, PartialEq)]
pub enum WordEdit {
    AddAfter(Vec<&'static str>),
    Replace(String),
}

fn fits(pattern: &Option<Pattern>, text: &str) -> Option<bool> {
    pattern.as_ref().map(|pattern| pattern.is_match(text))
}

impl Client {
    pub fn of(call: &Call) -> Option<&'static Self> {
        let mut clients = CLIENTS.client.iter();
        clients.find(|client| client.names.iter().any(|name| name == call.program()))
    }

    fn arguments(&self, words: &[Word], more_options: &str) -> Arguments {
        Arguments::of(words, &[more_options, &self.options], |operands| {
            fits(&self.options_end, operands) == Some(true)
        })
    }

    /// None unless the table knows every option, operand and statement of `call` to only read.
    pub fn reading(&self, call: &Call) -> Option<Reading> {
        let is_barred = |word: &Word| fits(&self.never, &word.text) == Some(true);
        if call.words.iter().any(is_barred) {
            return None;
        }
        self.read
            .iter()
            .find_map(|read| self.reading_as(read, call))
    }

    fn reading_as(&self, read: &Read, call: &Call) -> Option<Reading> {
        let mut arguments = self.arguments(&call.words, &read.options);
        let is_variable = |word: &Word| !word.literal && word.pieces.is_empty();
        // A lone operand must be the address or the database.
        let is_open = |position: &usize| {
            self.variables_may_be_options
                && arguments.operands.len() > 1
                && is_variable(&call.words[*position])
        };
        let open: Vec<usize> = arguments.operands.iter().copied().filter(is_open).collect();
        let mut words = call.words.clone();
        if !open.is_empty() {
            open.iter()
                .rev()
                .for_each(|&position| _ = words.remove(position));
            arguments = self.arguments(&words, &read.options);
        }
        let is_read = fits(&read.operands, &arguments.operand_text) != Some(false)
            && fits(&read.with, &arguments.option_lines()) != Some(false)
            && self.knows_options(&arguments)
            && self.knows_statements(&arguments, &words)
            && !self.sends_its_input(call, &arguments);
        is_read.then_some(match (open.is_empty(), read.guards) {
            (false, _) => Reading::ButForVariables,
            (true, true) => Reading::Guard,
            (true, false) => Reading::Whole,
        })
    }

    fn knows_options(&self, arguments: &Arguments) -> bool {
        arguments.options.iter().all(|given| {
            let mut limits = self.values.iter();
            let limit = limits.find(|(names, _)| names.split(' ').any(|name| name == given.name));
            let value = given.value.as_deref().unwrap_or_default();
            given.is_listed && limit.is_none_or(|(_, allowed)| allowed.is_match(value))
        })
    }

    fn knows_statements(&self, arguments: &Arguments, words: &[Word]) -> bool {
        let in_options = arguments
            .options
            .iter()
            .filter(|given| self.sql_options.split(' ').any(|name| name == given.name))
            .filter_map(|given| given.value.as_deref());
        let in_operands = arguments
            .operands
            .iter()
            .skip(self.sql_operands_from.unwrap_or(usize::MAX))
            .map(|&position| words[position].text.as_str());
        let statements: Vec<&str> = in_options.chain(in_operands).collect();
        statements.is_empty() || CLIENTS.sql.only_reads(&statements)
    }

    /// Whether `call` sends its stdin, which makes it a change. That is so for a client such as
    /// `http`, to which the table adds `--ignore-stdin` when nothing feeds it.
    fn sends_its_input(&self, call: &Call, arguments: &Arguments) -> bool {
        call.fed
            && self.adjust.iter().any(|adjustment| {
                adjustment.when.contains(&Condition::NotFed) && adjustment.suits(arguments)
            })
    }

    /// Whether the word after `option` is known to be no value of it.
    pub fn takes_no_value(&self, option: &str) -> bool {
        super::arguments::takes_no_value(option, &self.options)
    }

    /// Whether `call` prints the status of the reply, as `curl -I` does.
    pub fn asks_for_status(&self, call: &Call) -> bool {
        self.has_options(call, &self.asks_for_status)
    }

    /// Whether `call` was told to fail on an error, as by `curl -f`.
    pub fn tests_status(&self, call: &Call) -> bool {
        self.has_options(call, &self.tests_status)
    }

    fn has_options(&self, call: &Call, pattern: &Option<Pattern>) -> bool {
        let arguments = self.arguments(&call.words, &self.other_options);
        fits(pattern, &arguments.option_lines()) == Some(true)
    }

    /// The line of `output` that tells of an error which the client's status hides.
    pub fn hidden_error<'a>(&self, output: &'a str) -> Option<&'a str> {
        let error = self.error.as_ref()?;
        output.lines().find(|line| error.is_match(line))
    }

    /// The position of the program that `call` runs in turn, as `sudo` and `docker exec` do.
    pub fn inner_program(&self, call: &Call) -> Option<usize> {
        let arguments = self.arguments(&call.words, &self.other_options);
        let before = self.runs.as_ref()?.regex().find(&arguments.operand_text)?;
        let skipped = before.as_str().split_whitespace().count();
        arguments.operands.get(skipped).copied()
    }

    /// The adjustments that the words of `call` ask for, each with the position and the edit of a
    /// word.
    pub fn adjustments(&'static self, call: &Call) -> Vec<(&'static Adjustment, usize, WordEdit)> {
        let arguments = self.arguments(&call.words, &self.other_options);
        let suited = self.adjust.iter().filter(|one| one.suits(&arguments));
        let with_edit = |adjustment: &'static Adjustment| {
            let (position, edit) = adjustment.edit(call, &arguments)?;
            Some((adjustment, position, edit))
        };
        suited.filter_map(with_edit).collect()
    }

    #[cfg(test)]
    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let own = [
            &self.never,
            &self.options_end,
            &self.runs,
            &self.asks_for_status,
            &self.tests_status,
            &self.error,
        ];
        let of_reads = self
            .read
            .iter()
            .flat_map(|read| [&read.operands, &read.with]);
        let of_adjustments = self
            .adjust
            .iter()
            .flat_map(|one| [&one.operands, &one.with, &one.unless]);
        let optional = own.into_iter().chain(of_reads).chain(of_adjustments);
        optional.flatten().chain(self.values.values())
    }
}

impl Adjustment {
    fn suits(&self, arguments: &Arguments) -> bool {
        let options = arguments.option_lines();
        fits(&self.operands, &arguments.operand_text) != Some(false)
            && fits(&self.with, &options) != Some(false)
            && fits(&self.unless, &options) != Some(true)
    }

    fn edit(&'static self, call: &Call, arguments: &Arguments) -> Option<(usize, WordEdit)> {
        if let Some([short, long]) = &self.turn_off {
            let mut options = arguments.options.iter();
            let given = options.find(|given| given.name == *short || given.name == *long)?;
            let word = call.words[given.position].value()?;
            let without = match word == given.name {
                true => format!("{long}=false"),
                false => word.replacen(&short[1..], "", 1),
            };
            return given
                .value
                .is_none()
                .then_some((given.position, WordEdit::Replace(without)));
        }
        let must_stay_first = |word: &Word| {
            recorder::cassette::client(call.program())
                .first
                .contains(&word.text)
        };
        let position = match self.after_operands.checked_sub(1) {
            Some(operand) => *arguments.operands.get(operand)?,
            None => usize::from(call.words.get(1).is_some_and(must_stay_first)),
        };
        Some((position, WordEdit::AddAfter(self.add.split(' ').collect())))
    }
}
