//! The guards that go with the inputs: a table's header, and a result that is named for the recorded value.

use std::sync::LazyLock;

use regex::Regex;

use super::Author;
use crate::Result;
use crate::program::{Guard, Kind, Step};
use crate::shell::Flow;
use crate::table::Known;

const LONGEST_HEADER: usize = 400;

/// A number or a month in a file's name.
static OCCASION: LazyLock<Regex> = LazyLock::new(|| {
    let months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
    Regex::new(&format!(
        r"(?i)\d\d|月|(^|[^a-z])({months})(uary|ruary|ch|il|e|y|ust|t?ember|ober)?([^a-z]|$)"
    ))
    .expect("a valid pattern")
});
static FIELD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$[1-9]").expect("a valid pattern"));
static SKIPS_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"NR *(> *1|== *1|!= *1|>= *2)|tail +(-n *)?\+2|\b1d\b").expect("a valid pattern")
});

/// The first line of a table, if it could be a header.
pub(crate) fn columns(text: &str) -> Option<String> {
    let header = common::text::normalise(text.lines().next()?)
        .trim()
        .to_owned();
    let is_name = |cell: &str| {
        cell.trim_start_matches(['"', ' '])
            .starts_with(char::is_alphabetic)
    };
    let cells = header.split([',', ';', '\t']);
    let is_header =
        cells.clone().count() > 1 && cells.clone().all(is_name) && !header.contains(", ");
    (header.len() < LONGEST_HEADER && is_header).then_some(header)
}

fn counts_columns(known: &Known) -> bool {
    let mut words = known.call.arguments().iter().map(|word| word.text.as_str());
    match known.call.program() {
        "awk" | "gawk" | "mawk" => words.any(|word| FIELD.is_match(word)),
        "cut" | "join" => true,
        "sort" => words.any(|word| word.starts_with("-k") || word.starts_with("--key")),
        _ => false,
    }
}

impl Author<'_> {
    pub(super) fn add_guards(&mut self) -> Result<()> {
        self.guard_headers()?;
        self.guard_names();
        Ok(())
    }

    /// A first line is taken for a header only if the task skips it, or a column of numbers lies below one of its names.
    fn guard_headers(&mut self) -> Result<()> {
        let counting = |step: &&Step| step.known().any(|known| counts_columns(&known));
        let mut guards = Vec::new();
        let skips = self
            .program
            .steps
            .iter()
            .any(|step| SKIPS_HEADER.is_match(&step.line().text));
        let is_counted = self.program.steps.iter().any(|step| counting(&step));
        for at in self.program.needs.files.iter().filter(|_| is_counted) {
            let text = self.text(self.at_start(at))?.unwrap_or_default();
            let Some(header) = columns(&text) else {
                continue;
            };
            let is_number = |cell: &str| {
                cell.trim_matches(['"', ' ', '\r'])
                    .starts_with(|c: char| c.is_ascii_digit())
            };
            let has_numbers = text
                .lines()
                .nth(1)
                .is_some_and(|row| row.split([',', ';', '\t']).any(is_number));
            let is_read =
                |step: &Step| {
                    step.effects.read.contains(at)
                        && !step.is_edit()
                        && step.line().parsed.redirects().all(|it| {
                            it.flow != Flow::Append || !step.evidence.targets.contains(at)
                        })
                };
            if (has_numbers || skips) && self.program.steps.iter().any(is_read) {
                guards.push((
                    at.clone(),
                    Guard::Header {
                        file: self.program.word(at),
                        header,
                    },
                ));
            }
        }
        for (at, guard) in guards {
            if self.allows(
                format!("header:{at}"),
                format!("{at} must have the recorded columns, since the steps count them"),
            ) {
                self.program.guards.push(guard);
            }
        }
        Ok(())
    }

    /// A new file whose name holds a number or a month that follows no input belongs to the recorded inputs alone.
    fn guard_names(&mut self) {
        let inputs = self
            .program
            .values
            .iter()
            .filter(|it| it.is_chosen() && (it.is_required() || it.kind == Kind::InputFile));
        let inputs: Vec<String> = inputs.map(|value| value.name.clone()).collect();
        for change in self
            .program
            .changes()
            .iter()
            .filter(|it| it.creates() && it.leaves_file() && !inputs.is_empty())
        {
            let (at, file) = (&change.at, self.program.word(&change.at));
            let is_own = |hole: &crate::program::Hole| {
                self.program
                    .value_for(at)
                    .is_some_and(|it| it.name == hole.value && it.is_chosen())
            };
            let name = at.path().file_stem().unwrap_or_default().to_string_lossy();
            let is_typed = self
                .program
                .steps
                .iter()
                .any(|step| step.evidence.named.contains(at));
            if is_typed
                && OCCASION.is_match(&name)
                && file.holes.iter().all(is_own)
                && self.allows(
                    format!("name:{at}"),
                    format!("{at} is never replaced by the result of other inputs"),
                )
            {
                let recorded = file.line.text.clone();
                let guard = |value: &String| Guard::OwnName {
                    file: file.clone(),
                    recorded: recorded.clone(),
                    value: value.clone(),
                };
                self.program.guards.extend(inputs.iter().map(guard));
            }
        }
    }
}
