//! Files that an abandoned attempt left behind. In doubt a file is no leftover.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use recorder::Recording;
use regex::Regex;
use snapshot::RelPath;

use crate::action::Action;
use crate::plan::Plan;
use crate::programs::Role;
use crate::similarity::similarity;

static SCRATCH_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:.*[-_.])?(try|attempt|tmp|temp|scratch|junk|foo|bar|asdf|oops|wrong|bad)[-_]?\w?\d*$|^(test|t|x+|out|draft)[-_]?\d+$|^(test|t|x+)$")
        .expect("the pattern is valid")
});

/// How alike a failed command and a later one must be for the later to count as its retry.
const RETRY: f32 = 0.8;

/// One action that made one new file, which nothing changed afterwards.
struct Attempt<'a> {
    at: usize,
    path: &'a RelPath,
    /// Its text without the file's name.
    method: String,
    /// The files that were there before it and that it names.
    inputs: BTreeSet<&'a std::path::PathBuf>,
}

pub(super) fn find(actions: &[Action], recording: &Recording, plan: &Plan) -> BTreeSet<RelPath> {
    let attempts = attempts(actions, recording);
    let goal = format!("{} {}", plan.goal, recording.goal.as_deref().unwrap_or_default()).to_lowercase();
    let same_task = |a: &Attempt, b: &Attempt| {
        a.path != b.path && a.inputs == b.inputs && actions[a.at].line.key() == actions[b.at].line.key()
    };
    let mut leftovers = BTreeSet::new();
    for (index, attempt) in attempts.iter().enumerate() {
        let (action, later) = (&actions[attempt.at], &attempts[index + 1..]);
        let stem = attempt.path.as_path().file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let absolute = recording.workspace.join(attempt.path.as_path());
        let mut users = actions[attempt.at + 1..].iter().filter(|other| other.named.contains(&absolute));
        let asked_for = goal.split(|c: char| !c.is_alphanumeric()).any(|word| word == stem && word.len() > 4)
            || goal.contains(&attempt.path.to_string().to_lowercase());
        let undone = plan.undo.contains(&format!("leftover:{}", attempt.path));
        if asked_for
            || undone
            || action.planned == Some(true)
            || users.any(|other| {
                other.is_stood_in()
                    || other.planned == Some(true)
                    || other.changes.iter().any(|change| change.path == *attempt.path)
            })
        {
            continue;
        }
        let retries = || {
            later.iter().filter(|other| {
                actions[other.at].succeeded() || actions[other.at].exit == actions[other.at].quiet_status()
            })
        };
        let scratch = SCRATCH_NAME.is_match(&stem)
            && retries().any(|other| same_task(attempt, other) || !attempt.inputs.is_disjoint(&other.inputs));
        let is_empty = action
            .changes
            .iter()
            .any(|change| change.path == *attempt.path && change.after.as_ref().is_some_and(|file| file.size() == 0));
        let failed = !action.succeeded()
            && is_empty
            && retries().any(|other| match action.exit == action.quiet_status() {
                // Finding nothing is a result too, unless the same search came again.
                true => other.method.to_lowercase() == attempt.method.to_lowercase(),
                false => similarity(&other.method, &attempt.method) >= RETRY,
            });
        // Of a series of tries, one was then done again for good under another name.
        let series = || {
            attempts
                .iter()
                .filter(|other| same_task(attempt, other) && other.path.parent() == attempt.path.parent())
                .chain([attempt])
        };
        let tried_out = later.iter().filter(|chosen| same_task(attempt, chosen)).any(|chosen| {
            let tries = || series().filter(|other| other.at < chosen.at);
            tries().any(|other| other.method == chosen.method) && tries().any(|other| other.method != chosen.method)
        });
        if scratch || failed || tried_out {
            leftovers.insert(attempt.path.clone());
        }
    }
    leftovers
}

fn attempts<'a>(actions: &'a [Action], recording: &Recording) -> Vec<Attempt<'a>> {
    let mut tree = recording.start.clone().unwrap_or_default();
    let mut attempts = Vec::new();
    for (at, action) in actions.iter().enumerate() {
        if let [change] = action.changes.as_slice()
            && change.after.as_ref().is_some_and(|entry| entry.is_file())
            && !recording.start.as_ref().is_some_and(|start| start.contains_key(&change.path))
            && action.role != Role::Editor
            && action.names(&change.path, recording)
        {
            let absolute = recording.workspace.join(change.path.as_path());
            let is_input = |path: &&std::path::PathBuf| {
                let inside = path.strip_prefix(&recording.workspace).ok().and_then(|rest| RelPath::new(rest).ok());
                **path != absolute && inside.is_some_and(|inside| tree.contains_key(&inside))
            };
            let words = action
                .line
                .parsed
                .words
                .iter()
                .filter(|word| action.resolve(word, recording).as_ref() != Some(&absolute));
            let method = words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
            attempts.push(Attempt {
                at,
                path: &change.path,
                method,
                inputs: action.named.iter().filter(is_input).collect(),
            });
        }
        snapshot::apply(&mut tree, &action.changes);
    }
    attempts.retain(|attempt| tree.contains_key(attempt.path));
    attempts
}
