//! Tells a call's options from its operands, given the options that its program has.

use crate::shell::Word;

/// A call's arguments, sorted. Positions count the program's name as word 0.
#[derive(Debug, Default)]
pub(super) struct Arguments {
    pub options: Vec<Given>,
    pub operands: Vec<usize>,
    /// The operands on one line. A space inside one is written as `_`.
    pub operand_text: String,
}

/// One option of a call.
#[derive(Debug)]
pub(super) struct Given {
    pub name: String,
    pub value: Option<String>,
    pub position: usize,
    pub is_listed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Nothing,
    Value,
    /// A value only if that stands in the same word, as in `-psecret`.
    JoinedValue,
}

/// What the option `name` takes, if one of `lists` has it. `clients.toml` explains their form.
fn listed(name: &str, lists: &[&str]) -> Option<Takes> {
    let mut entries = lists.iter().flat_map(|list| list.split_whitespace());
    entries.find_map(|entry| {
        let (pattern, takes) = match (entry.strip_suffix('='), entry.strip_suffix('?')) {
            (Some(pattern), _) => (pattern, Takes::Value),
            (_, Some(pattern)) => (pattern, Takes::JoinedValue),
            _ => (entry, Takes::Nothing),
        };
        let fits = match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        };
        fits.then_some(takes)
    })
}

pub(super) fn takes_no_value(name: &str, list: &str) -> bool {
    listed(name, &[list]).is_some_and(|takes| takes != Takes::Value)
}

impl Arguments {
    /// Once the operands so far fit `ends_options`, all further words are operands.
    pub fn of(words: &[Word], lists: &[&str], ends_options: impl Fn(&str) -> bool) -> Self {
        let (mut arguments, mut has_ended) = (Self::default(), false);
        let mut rest = words.iter().map(|word| &word.text).enumerate().skip(1);
        while let Some((position, text)) = rest.next() {
            if has_ended || !text.starts_with('-') || text == "-" {
                arguments.add_operand(position, text);
                has_ended = has_ended || ends_options(&arguments.operand_text);
            } else if text == "--" {
                has_ended = true;
            } else {
                let next_word = || rest.next().map(|(_, value)| value.clone());
                arguments.add_options(position, text, lists, next_word);
            }
        }
        arguments
    }

    fn add_operand(&mut self, position: usize, text: &str) {
        if !self.operands.is_empty() {
            self.operand_text.push(' ');
        }
        self.operand_text += &text.replace(char::is_whitespace, "_");
        self.operands.push(position);
    }

    /// Adds the option in `word`, or the several short ones that are joined in it.
    fn add_options(
        &mut self,
        position: usize,
        word: &str,
        lists: &[&str],
        next_word: impl FnOnce() -> Option<String>,
    ) {
        let mut add = |name: &str, value, takes: Option<Takes>| {
            self.options.push(Given {
                name: name.to_owned(),
                value,
                position,
                is_listed: takes.is_some(),
            })
        };
        let (name, joined) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (word, None),
        };
        let takes = listed(name, lists);
        if word.starts_with("--") || takes.is_some() {
            let needs_next = joined.is_none() && takes == Some(Takes::Value);
            return add(name, if needs_next { next_word() } else { joined }, takes);
        }
        for (at, letter) in word.char_indices().skip(1) {
            let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
            match listed(&name, lists) {
                takes @ Some(Takes::Value) if rest.is_empty() => {
                    return add(&name, next_word(), takes);
                }
                takes @ Some(Takes::Value | Takes::JoinedValue) => {
                    return add(&name, Some(rest.to_owned()), takes);
                }
                takes => add(&name, None, takes),
            }
        }
    }

    /// A line for each option, as `NAME` or `NAME=VALUE`, whichever way it was typed.
    pub fn option_lines(&self) -> String {
        let line = |given: &Given| match &given.value {
            Some(value) => format!("{}={}\n", given.name, value.replace('\n', " ")),
            None => format!("{}\n", given.name),
        };
        self.options.iter().map(line).collect()
    }
}
