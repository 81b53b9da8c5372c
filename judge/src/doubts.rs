//! The doubts that come from how the runs went, and from the skill's own text.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use verifier::cases::Rule;

use crate::facts::Facts;
use crate::finding::{Doubt, DoubtKind, short};
use crate::occasion::Tried;

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b[a-z][a-z0-9+]{1,9}://(?:[^\s/@]*@)?([a-z0-9-]+(?:\.[a-z0-9-]+)+)")
        .expect("a valid pattern")
});

pub(crate) const ANOTHER_RECORDING: &str = "record the task again, and add that with --with";

impl Doubt {
    /// One that is about no value, and that so only `--undo` can strike out.
    pub(crate) fn new(kind: DoubtKind, name: &str, why: String, cure: &str) -> Self {
        let id = format!("doubt:{name}");
        let cure = format!(
            "{cure}, or overrule this (--undo {})",
            common::shell::quote(&id)
        );
        Self {
            id,
            kind,
            value: None,
            why,
            cure,
        }
    }
}

/// The text of those of the skill's files that are `wanted`, less the runtime that every skill has.
pub(crate) fn text_of(files: &skill::Files, wanted: impl Fn(&Path) -> bool) -> String {
    let is_runtime = |path: &Path| prompts::runtime::is_static(&path.to_string_lossy());
    let own = files
        .0
        .iter()
        .filter(|(path, _)| wanted(path) && !is_runtime(path));
    own.map(|(_, file)| String::from_utf8_lossy(&file.content) + "\n")
        .collect()
}

/// Recorded output may hold instructions for a model, and a run does not show a branch that it did not take.
pub(crate) fn about_addresses(facts: &Facts, files: &skill::Files) -> Vec<Doubt> {
    let skill_text = &text_of(files, |path| !path.starts_with("tests"));
    let acting = text_of(files, |path| path.starts_with("scripts"));
    // An example of an edit quotes the lines around it.
    let is_quoted = |host: &str| {
        !acting.contains(host) && facts.edits.iter().any(|edit| edit.after.contains(host))
    };
    let hosts: BTreeSet<&str> = HOST
        .captures_iter(skill_text)
        .map(|it| it.extract::<1>().1[0])
        .collect();
    let is_known = |host: &str| {
        let mut commands = facts.task.recorded.iter().map(|step| &step.line().text);
        let own = [&facts.typed, &facts.written, &facts.program.goal];
        own.iter().any(|text| text.contains(host)) || commands.any(|text| text.contains(host))
    };
    let doubt = |host: &str| Doubt {
        id: format!("doubt:{host}"),
        kind: DoubtKind::Address,
        value: Some(host.to_owned()),
        why: format!("the skill names `{host}`, which the recording does not use"),
        cure: format!("take it out, or say that it belongs there (--fixed {host})"),
    };
    hosts
        .into_iter()
        .filter(|host| !is_known(host) && !is_quoted(host))
        .map(doubt)
        .collect()
}

pub(crate) fn about_runs(facts: &Facts, recorded: &Tried, others: &[Tried]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for input in facts.given() {
        let varies = |tried: &Tried| tried.is_decided() && tried.varied.contains(&input.flag);
        if !others.iter().any(varies) {
            let why = format!("no run showed that {} works with another value", input.flag);
            doubts.push(Doubt::new(
                DoubtKind::Unvaried,
                &input.flag[2..],
                why,
                ANOTHER_RECORDING,
            ));
        }
    }
    if let Some(path) = facts.example.expected.uncompared().next() {
        let why = format!("{path} differs in every run, so no case can tell whether it is right");
        let cure = "record a step that checks it";
        doubts.push(Doubt::new(DoubtKind::Untried, "uncompared", why, cure));
    }
    // A script may rightly ask for help when a check fails.
    let must_stop =
        |tried: &Tried| tried.case.changes_nothing() || tried.case.rules.contains(&Rule::Stops);
    let mut does_task = others
        .iter()
        .filter(|tried| tried.holds() && !must_stop(tried));
    let extra = does_task.find_map(|tried| {
        let renaming = &tried.values.renaming;
        let is_new = |task: &&String| recorded.tasks.iter().all(|it| renaming.text(it) != **task);
        let has_more = tried.tasks.len() > recorded.tasks.len();
        Some((tried, tried.tasks.iter().find(is_new).filter(|_| has_more)?))
    });
    if let Some((tried, task)) = extra {
        let why = format!(
            "in the case {} it hands over what the recorded occasion did not need: {}",
            tried.case.name,
            short(task.lines().next().unwrap_or_default())
        );
        doubts.push(Doubt::new(
            DoubtKind::HandOver,
            "hand-over",
            why,
            "let the script do that",
        ));
    }
    doubts
}
