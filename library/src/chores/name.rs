//! A name for a chore, from the words that its subjects share.

use super::commit::Commit;
use super::edit::Edit;
use super::{places, text};

const VERBS: [&str; 8] = [
    "add", "bump", "cut", "prepare", "release", "remove", "update", "upgrade",
];
const MOST_WORDS: usize = 4;
/// Leaves room for a number within the 64 characters of a name.
const LONGEST: usize = 56;

/// Names for the chore, each saying more than the one before. `instances` are the latest first.
pub(super) fn names(instances: &[&Commit], edits: &[Edit]) -> Vec<String> {
    let latest = instances[0];
    let goal = |commit: &&Commit| text::goal(&commit.subject, &commit.author);
    let goals: Vec<String> = instances.iter().map(goal).collect();
    let shared = shared_words(&goals);
    let mut words: Vec<&str> = shared.iter().map(String::as_str).collect();
    let path = latest.files.first().map_or("", |file| &file.path);
    let stem = places::name(path).trim_start_matches('.').split('.').next();
    let stem = stem.unwrap_or_default();
    let writes_version = (edits.iter().flat_map(Edit::written)).any(|value| value.contains('.'));
    let adds_entry = !edits.is_empty() && edits.iter().all(|edit| edit.entry().is_some());
    let is_bare_version = text::words(&goals[0]) == [text::VALUE] && writes_version;
    match words[..] {
        [] if is_bare_version => words.push("release"),
        [] | [_] if !words.iter().any(|word| VERBS.contains(word)) => {
            words.insert(0, if adds_entry { "add" } else { "update" });
        }
        _ => {}
    }
    match words[..] {
        ["release"] => {}
        [_] if adds_entry => words.extend([stem, "entry"]),
        [_] if writes_version => words.push("version"),
        [_] => words.push(stem),
        _ => {}
    }
    let name = words.join(" ");
    let further = [main_folder(latest).unwrap_or(stem), stem].map(|it| format!("{name} {it}"));
    let all = [name].into_iter().chain(further);
    all.map(|name| slug(&name).unwrap_or_else(|| "chore".to_owned()))
        .collect()
}

pub(crate) fn slug(words: &str) -> Option<String> {
    skill::name::slug(&String::from_iter(words.chars().take(LONGEST)))
}

/// The first few words of the first goal that most of the goals have, without values.
pub(crate) fn shared_words(goals: &[impl AsRef<str>]) -> Vec<String> {
    let all: Vec<Vec<String>> = goals.iter().map(|it| text::words(it.as_ref())).collect();
    let mut words = all.first().cloned().unwrap_or_default();
    words.retain(|word| {
        let uses = all.iter().filter(|words| words.contains(word)).count();
        2 * uses > all.len() && !word.contains(text::VALUE)
    });
    // A subject that begins with a package's name has its verb further on.
    if let Some(verb) = words.iter().position(|it| VERBS.contains(&it.as_str())) {
        words[..=verb].rotate_right(1);
    }
    words.truncate(MOST_WORDS);
    words
}

/// The innermost folder that holds most of a commit's files.
fn main_folder(commit: &Commit) -> Option<&str> {
    let paths = || commit.files.iter().map(|file| file.path.as_str());
    let holds_most = |folder: &&str| {
        let inside = paths().filter(|path| places::folders(path).any(|above| above == *folder));
        2 * inside.count() > commit.files.len()
    };
    // A folder with most of a sorted list holds its middle.
    let middle = paths().nth(commit.files.len() / 2)?;
    places::folders(middle)
        .filter(holds_most)
        .last()
        .map(places::name)
}

/// The first of `names` that is free, or else the first with a number.
pub(crate) fn first_free(names: &[String], is_free: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{}-{number}", names[0]));
    let mut all = names.iter().cloned().chain(numbered);
    all.find(|name| is_free(name)).unwrap_or_default()
}
