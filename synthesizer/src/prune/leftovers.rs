//! Files that an abandoned attempt left behind. In doubt a file is no leftover.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::Glob;
use recorder::Recording;
use regex::Regex;
use snapshot::RelPath;

use crate::action::Action;
use crate::plan::Plan;
use crate::programs::Role;
use crate::similarity::similarity;

/// Names that nobody gives a result.
static THROWAWAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(.*[-_.])?(try|attempt|tmp|scratch|junk|foo|asdf|oops|xx+)([-_]?\d+|[-_][a-z])?$"));
/// Names of attempts that a result may have too: a test set, temperatures, a bar chart, the bad rows.
static CASUAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(test|t|x|temp|bar|baz|bad|wrong)[-_]?\d*$|^(out|output|draft)[-_]?\d+$"));
/// Beside a file with one of these words in its name, a casual name is meant.
static COUNTERPART: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "train|training|val|valid|validation|dev|prod|staging|good|ok|right|y|line|pie|humidity|pressure|rain|wind";
    pattern(&format!(r"(^|[-_.])({words})([-_.\d]|$)"))
});

/// How alike a failed command and a later one must be for the later to count as its retry.
const RETRY: f32 = 0.8;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// One action that made one new file, which is still there at the end.
struct Attempt<'a> {
    at: usize,
    action: &'a Action,
    path: &'a RelPath,
    absolute: PathBuf,
    /// The file's name in lower case, without its ending.
    stem: String,
    program: Option<String>,
    /// Its text without the file's name.
    method: String,
    /// Its text without the name of any file.
    recipe: String,
    /// The files that were there before it and that it names.
    inputs: BTreeSet<&'a PathBuf>,
}

pub(super) fn find(actions: &[Action], recording: &Recording, plan: &Plan) -> BTreeSet<RelPath> {
    let attempts = attempts(actions, recording);
    let goal = format!("{} {}", plan.goal, recording.goal.as_deref().unwrap_or_default()).to_lowercase();
    let is_wanted = |attempt: &Attempt| {
        let mut users = actions[attempt.at + 1..].iter().filter(|other| other.named.contains(&attempt.absolute));
        goal.split(|c: char| !c.is_alphanumeric()).any(|word| word == attempt.stem && word.len() > 3)
            || goal.contains(&attempt.path.to_string().to_lowercase())
            || plan.undo.contains(&format!("leftover:{}", attempt.path))
            || attempt.action.planned == Some(true)
            || users.any(|other| {
                other.is_stood_in()
                    || other.planned == Some(true)
                    || other.changes.iter().any(|change| change.path == *attempt.path)
            })
    };
    let replaced =
        attempts.iter().enumerate().filter(|(at, attempt)| attempt.is_replaced(&attempts[at + 1..], actions));
    let abandoned = replaced.map(|(_, attempt)| attempt).chain(tried_out(&attempts, actions));
    abandoned.filter(|attempt| !is_wanted(attempt)).map(|attempt| attempt.path.clone()).collect()
}

impl Attempt<'_> {
    fn has_same_task(&self, other: &Self) -> bool {
        self.path != other.path && self.inputs == other.inputs && self.program == other.program
    }

    /// Whether its name or its failure says that one of the `later` attempts took its place.
    fn is_replaced(&self, later: &[Self], actions: &[Action]) -> bool {
        let found_nothing = |action: &Action| action.exit == action.quiet_status();
        let retries = || later.iter().filter(|other| other.action.succeeded() || found_nothing(other.action));
        let is_empty = self.action.changes.iter().flat_map(|change| &change.after).all(|file| file.size() == 0);
        let failed = !self.action.succeeded()
            && is_empty
            && retries().any(|other| match found_nothing(self.action) {
                // Finding nothing is a result too, unless the same search came again.
                true => other.method.to_lowercase() == self.method.to_lowercase(),
                false => similarity(&other.method, &self.method) >= RETRY,
            });
        let throwaway = THROWAWAY.is_match(&self.stem)
            && retries().any(|other| self.has_same_task(other) || !self.inputs.is_disjoint(&other.inputs));
        let casual = CASUAL.is_match(&self.stem)
            && !later.iter().any(|other| COUNTERPART.is_match(&other.stem))
            && retries().any(|other| {
                // `out1` and `out2` are parts of one result, unless a proper name follows.
                self.has_same_task(other)
                    && !CASUAL.is_match(&other.stem)
                    && (other.method == self.method || self.is_looked_at(&actions[self.at + 1..other.at]))
            });
        failed || throwaway || casual
    }

    fn is_looked_at(&self, actions: &[Action]) -> bool {
        let fits = |named: &PathBuf| {
            let glob = named.to_str().filter(|text| text.contains(['*', '?'])).and_then(|text| Glob::new(text).ok());
            *named == self.absolute || glob.is_some_and(|glob| glob.compile_matcher().is_match(&self.absolute))
        };
        actions
            .iter()
            .filter(|action| action.role == Role::Look)
            .any(|look| look.named.iter().any(fits) || look.output.contains(&*self.path.name().to_string_lossy()))
    }
}

/// Tries that differ in a setting, one of which was then done again for good under another name. Three sizes of an
/// icon and a favicon are no tries: the person must have compared them, or gone on to use the setting on other files.
fn tried_out<'a, 'b>(attempts: &'a [Attempt<'b>], actions: &[Action]) -> Vec<&'a Attempt<'b>> {
    let mut tasks: BTreeMap<_, Vec<&Attempt>> = BTreeMap::new();
    for attempt in attempts {
        tasks.entry((&attempt.program, &attempt.inputs)).or_default().push(attempt);
    }
    let mut abandoned = Vec::new();
    for task in tasks.values() {
        let mut first_by_method: BTreeMap<&str, &Attempt> = BTreeMap::new();
        for (count, chosen) in task.iter().enumerate() {
            let model = *first_by_method.entry(&chosen.method).or_insert(chosen);
            if model.path == chosen.path {
                continue;
            }
            let is_try = |other: &&Attempt| other.path != chosen.path && other.path.parent() == model.path.parent();
            let tries: Vec<&Attempt> = task[..count].iter().copied().filter(is_try).collect();
            let reuses =
                |other: &Attempt| other.at > model.at && other.recipe == chosen.recipe && other.inputs != chosen.inputs;
            if tries.iter().any(|other| other.method != chosen.method)
                && (tries.iter().any(|other| other.is_looked_at(&actions[other.at + 1..chosen.at]))
                    || attempts.iter().any(reuses)
                        && !attempts.iter().any(|other| repeats_a_try(other, &tries, chosen)))
            {
                abandoned.extend(tries);
            }
        }
    }
    abandoned
}

/// A setting that was used on another file too was not abandoned.
fn repeats_a_try(other: &Attempt, tries: &[&Attempt], chosen: &Attempt) -> bool {
    other.inputs != chosen.inputs && other.recipe != chosen.recipe && tries.iter().any(|one| one.recipe == other.recipe)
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
            let is_input = |path: &Path| {
                let inside = path.strip_prefix(&recording.workspace).ok().and_then(|rest| RelPath::new(rest).ok());
                path != absolute && inside.is_some_and(|inside| tree.contains_key(&inside))
            };
            let without = |is_left_out: &dyn Fn(&Path) -> bool| {
                let words = action.line.parsed.words.iter();
                let words =
                    words.filter(|word| !action.resolve(word, recording).is_some_and(|path| is_left_out(&path)));
                words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
            };
            attempts.push(Attempt {
                at,
                action,
                path: &change.path,
                stem: absolute.file_stem().unwrap_or_default().to_string_lossy().to_lowercase(),
                program: action.line.key(),
                method: without(&|path| path == absolute),
                recipe: without(&|path| path == absolute || is_input(path)),
                inputs: action.named.iter().filter(|path| is_input(path)).collect(),
                absolute,
            });
        }
        snapshot::apply(&mut tree, &action.changes);
    }
    attempts.retain(|attempt| tree.contains_key(attempt.path));
    attempts
}
