//! What the table knows about the statements that are typed into a console.

use serde::Deserialize;

use super::{Pattern, Role, TABLE, main_call};
use crate::shell::{Flow, Line, quote};

/// One console. The table explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Console {
    names: Vec<String>,
    pub feed: Option<String>,
    query: Option<String>,
    functions: Vec<String>,
    pub echo: Option<String>,
    patterns: std::collections::BTreeMap<Sign, Pattern>,
}

/// What one of a console's patterns tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    GoesOn,
    Failed,
    Aborted,
    Unfinished,
    Quits,
    Unfit,
    Several,
    Sets,
    Acts,
    Prints,
    Redirects,
    Assigns,
    Begins,
    Commits,
    RollsBack,
    Lasts,
}

impl Console {
    pub fn of(program: &str) -> Option<&'static Self> {
        let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        TABLE
            .console
            .iter()
            .find(|console| console.names.iter().any(|known| known == name))
    }

    /// The one that stands for any shell, such as the one behind `ssh`.
    pub fn shell() -> &'static Self {
        TABLE
            .console
            .iter()
            .find(|console| console.feed.is_none())
            .expect("a test uses it")
    }

    pub fn shows(&self, sign: Sign, text: &str) -> bool {
        self.patterns
            .get(&sign)
            .is_some_and(|pattern| pattern.is_match(text))
    }

    /// The variable or file that `statement` fills anew.
    pub fn assigned<'a>(&self, statement: &'a str) -> Option<&'a str> {
        let found = self
            .patterns
            .get(&Sign::Assigns)?
            .regex()
            .captures(statement)?;
        let is_harmless = self.functions.is_empty() || calls_only(statement, &self.functions);
        found
            .get(1)
            .map(|name| name.as_str())
            .filter(|_| is_harmless)
    }

    /// [`Role::Look`] or [`Role::Fetch`], if `statement` is known to only read.
    pub fn reading_role(&self, statement: &str) -> Option<Role> {
        if self.shows(Sign::Acts, statement) {
            return None;
        }
        let line = match (&self.query, &self.feed) {
            (Some(query), _) => Line::new(format!("{query} {}", quote(statement))),
            (None, Some(_)) => return calls_only(statement, &self.functions).then_some(Role::Look),
            (None, None) => Line::new(statement),
        };
        let changes =
            !line.parsed.sets.is_empty() || line.parsed.redirects().any(|to| to.flow != Flow::Read);
        let is_read =
            |role: &Role| *role == Role::Look || *role == Role::Fetch && self.query.is_some();
        let is_plain = line.parsed.running().all(|call| !call.substituted);
        main_call(&line)
            .map(|known| known.rule.role)
            .filter(|role| is_read(role) && is_plain && !changes)
    }

    #[cfg(test)]
    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.patterns.values()
    }
}

/// Whether each name that stands before a `(` in `code` is among `allowed`.
fn calls_only(code: &str, allowed: &[String]) -> bool {
    let before_brackets = code.rsplit('(').skip(1).map(str::trim_end);
    let names = before_brackets.filter_map(|text| {
        text.rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    });
    names
        .filter(|name| !name.is_empty())
        .all(|name| allowed.contains(&name.to_lowercase()))
}
