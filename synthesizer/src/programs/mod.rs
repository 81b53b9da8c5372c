//! Looking a call up in `table.toml`, the one place that holds knowledge about programs.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::shell::{Call, Word};

/// What a program does, from the most harmless to the least. A line has the last role of any of its calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Session,
    Look,
    Editor,
    Setting,
    Guard,
    Local,
    Check,
    #[default]
    Unknown,
    Either,
    Fetch,
    Remote,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Writes {
    All,
    Last,
}

/// One row of the table, which explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rule {
    names: Vec<String>,
    args: Option<String>,
    #[serde(skip)]
    pattern: OnceLock<Option<Regex>>,
    pub(crate) role: Role,
    pub(crate) title: Option<String>,
    writes: Option<Writes>,
    pub(crate) in_place: bool,
    pub(crate) quiet: Option<i32>,
    pub(crate) stops: bool,
    pub(crate) runs: bool,
    pub(crate) base: bool,
}

#[derive(Deserialize)]
struct Table {
    wrappers: BTreeMap<String, Vec<String>>,
    environment: BTreeMap<String, String>,
    rule: Vec<Rule>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| toml::from_str(include_str!("table.toml")).expect("a test reads it"));
static UNKNOWN: LazyLock<Rule> = LazyLock::new(Rule::default);
static ASKS_FOR_HELP: LazyLock<Rule> = LazyLock::new(|| Rule { role: Role::Look, ..Rule::default() });

impl Rule {
    fn fits(&self, program: &str, arguments: &str) -> bool {
        let holds =
            |args: &String| self.pattern.get_or_init(|| Regex::new(args).ok()).iter().any(|p| p.is_match(arguments));
        self.names.iter().any(|name| name == program) && self.args.as_ref().is_none_or(holds)
    }
}

/// A call with its wrappers (`env`, `xargs`) taken off, and what is known about it.
pub(crate) struct Known {
    pub(crate) call: Call,
    pub(crate) rule: &'static Rule,
}

impl Known {
    /// The operands that the program creates, changes or deletes.
    pub(crate) fn written(&self) -> Vec<&Word> {
        match self.rule.writes {
            Some(Writes::All) => self.call.operands().collect(),
            Some(Writes::Last) => self.call.operands().last().into_iter().collect(),
            None => Vec::new(),
        }
    }

    /// The file that holds the program, as in `./tool` or `python3 tool.py`.
    pub(crate) fn program_file(&self) -> Option<&Word> {
        let inline = self.call.arguments().iter().any(|word| ["-c", "-m", "-e"].contains(&word.text.as_str()));
        match self.rule.runs {
            true => self.call.operands().next().filter(|_| !inline),
            false => self.call.words.first().filter(|word| word.text.contains('/')),
        }
    }

    /// The program and its subcommand or program file: two calls with one key are attempts at one thing.
    pub(crate) fn key(&self) -> String {
        let plain = |word: &&Word| word.text.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
        let is_tool = !self.rule.base && !self.call.words.first().is_some_and(|word| word.text.contains('/'));
        let subcommands = self.call.operands().take_while(plain).take_while(|_| is_tool);
        let depth = if self.call.operands().next().is_some_and(|word| word.text == "run") { 2 } else { 1 };
        let file = self.program_file().filter(|_| self.rule.runs);
        let words = subcommands.take(depth).chain(file).map(|word| word.text.as_str());
        [self.call.program()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
    }
}

/// Whether `program` goes by the environment variable `name` to reach the outside.
pub(crate) fn is_steered_by(program: &str, name: &str) -> bool {
    TABLE.environment.get(program).is_some_and(|start| name.starts_with(start))
}

pub(crate) fn look_up(call: &Call) -> Known {
    let mut call = call.clone();
    while let Some(inner) = wrapped(&call) {
        call.words.drain(..inner);
    }
    if call.program() == "git" {
        // Its own options stand before the subcommand that the rules go by.
        while let Some(option) = call.words.get(1).filter(|word| word.text.starts_with('-') && call.words.len() > 2) {
            let length = if ["-C", "-c"].contains(&option.text.as_str()) { 2 } else { 1 };
            call.words.drain(1..=length);
        }
    }
    let arguments = call.arguments().iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let rule = match arguments.as_str() {
        "--help" | "--version" | "-h" | "-V" | "-version" => &ASKS_FOR_HELP,
        _ => TABLE.rule.iter().find(|rule| rule.fits(call.program(), &arguments)).unwrap_or(&UNKNOWN),
    };
    Known { call, rule }
}

/// Where the wrapped program's name stands among the words of a wrapper's call.
fn wrapped(call: &Call) -> Option<usize> {
    if call.program() == "must_change" {
        return call
            .words
            .iter()
            .position(|word| word.text == "--")
            .map(|at| at + 1)
            .filter(|at| *at < call.words.len());
    }
    let valued = TABLE.wrappers.get(call.program())?;
    let mut at = 1;
    while let Some(word) = call.words.get(at).map(|word| &word.text) {
        match word {
            _ if call.program() == "command" && word.eq_ignore_ascii_case("-v") => return None,
            _ if valued.contains(word) => at += 2,
            _ if word.starts_with('-') || word.contains('=') => at += 1,
            _ => break,
        }
    }
    // An empty option in the table stands for a value that comes without one, as in `timeout 5`.
    Some(at + usize::from(valued.iter().any(String::is_empty))).filter(|at| *at < call.words.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::parse;

    #[test]
    fn every_pattern_in_the_table_compiles() {
        for args in TABLE.rule.iter().filter_map(|rule| rule.args.as_ref()) {
            Regex::new(args).unwrap();
        }
    }

    #[test]
    fn a_role_depends_on_the_arguments_and_not_on_wrappers() {
        for (line, role) in [
            ("git --no-pager -C sub log -3", Role::Look),
            ("git tag", Role::Look),
            ("git tag v1", Role::Local),
            ("git diff --quiet", Role::Guard),
            ("git push origin main", Role::Either),
            ("tar tzf a.tgz", Role::Look),
            ("tar czf a.tgz test", Role::Local),
            ("curl -fsS http://h/a -o a", Role::Fetch),
            ("curl -s --data-binary @a http://h", Role::Remote),
            ("timeout 5 env A=1 curl -sXPOST http://h", Role::Remote),
            ("psql -c 'select pid from pg_stat_activity'", Role::Fetch),
            ("psql -c 'select pg_terminate_backend(4)'", Role::Remote),
            ("xargs -n 1 rm", Role::Local),
            ("command -v docker", Role::Look),
            ("docker --version", Role::Look),
            ("python3 -m unittest", Role::Check),
            ("python3 -m zipfile -l a.zip", Role::Look),
            ("python3 -m tarfile -v --list a.tar", Role::Look),
            ("python3 -m zipfile -c a.zip src", Role::Unknown),
            ("./deploy.sh", Role::Unknown),
        ] {
            assert_eq!(look_up(&parse(line).calls[0]).rule.role, role, "{line}");
        }
    }
}
