//! Git repositories, by what happened to their refs, commits, index and settings.
//!
//! A commit's id depends on the clock and on who made it, so new commits are numbered instead.

mod state;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use snapshot::{Hash, RelPath, Store};

use super::content::{self, indent};
use super::{View, text};
use crate::Result;
use crate::replay::Stage;
use state::{FileChange, State};

/// What `git init` writes by itself, depending on the file system.
const USUAL_SETTINGS: [&str; 6] = [
    "repositoryformatversion",
    "filemode",
    "logallrefupdates",
    "ignorecase",
    "precomposeunicode",
    "symlinks",
];

pub(super) fn is_repository(view: &View, folder: &RelPath) -> bool {
    let has = |name| {
        folder
            .join(name)
            .is_ok_and(|path| view.get(&path).is_some())
    };
    has("HEAD") && has("objects") && has("refs")
}

/// Whether a path inside a repository is the user's own file, and not git's bookkeeping.
pub(super) fn is_plain_file(inner: &RelPath) -> bool {
    let inner = inner.as_bytes();
    (inner.starts_with(b"hooks/") && !inner.ends_with(b".sample")) || inner == b"info/attributes"
}

/// What changed in the repository at `folder`: empty if nothing did, and `None` if git cannot read it.
///
/// `names` gains the values that another run would have otherwise: the new commits' ids and who made them.
pub(super) fn describe(
    stage: &Stage,
    (before, after): (&View, &View),
    folder: &RelPath,
    names: &mut BTreeMap<String, String>,
) -> Result<Option<String>> {
    let old = if is_repository(before, folder) {
        State::read(stage, before, folder, None)?
    } else {
        None
    };
    let old = old.unwrap_or_default();
    let Some(new) = State::read(stage, after, folder, Some(&old))? else {
        return Ok(None);
    };
    let order = new_commits(&new);
    let first = names
        .keys()
        .filter(|name| name.starts_with("commit "))
        .count()
        + 1;
    let numbers = order.iter().copied().zip(first..).collect();
    let mut description = Description {
        old: &old,
        new: &new,
        numbers,
        view: after,
        store: &stage.start().store,
        folder,
        text: String::new(),
    };
    description.refs();
    for id in order {
        description.commit(id);
        names.insert(format!("commit {}", description.numbers[id]), id.into());
        if let Some((name, email)) = new.commits.get(id).map(|commit| commit.committer.clone()) {
            names.extend([("git-name".into(), name), ("git-email".into(), email)]);
        }
    }
    description.settings();
    if !description.text.is_empty() || old.staged != new.staged {
        description.text += if new.staged.is_empty() {
            "index: nothing staged\n"
        } else {
            "index\n"
        };
        description.files(&new.staged);
    }
    Ok(Some(description.text))
}

/// Parents before children, in an order that depends on neither ids nor dates.
fn new_commits(state: &State) -> Vec<&str> {
    let tips = state
        .refs
        .values()
        .map(|found| &found.target)
        .chain([&state.head]);
    let mut stack: Vec<_> = tips.rev().map(|id| (id.as_str(), false)).collect();
    let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
    while let Some((id, parents_done)) = stack.pop() {
        if parents_done {
            order.push(id);
        } else if let Some(commit) = state
            .commits
            .get(id)
            .filter(|_| state.new.contains_key(id) && seen.insert(id))
        {
            stack.push((id, true));
            stack.extend(
                commit
                    .parents
                    .iter()
                    .rev()
                    .map(|parent| (parent.as_str(), false)),
            );
        }
    }
    order
}

struct Description<'a> {
    old: &'a State,
    new: &'a State,
    numbers: HashMap<&'a str, usize>,
    view: &'a View<'a>,
    store: &'a Store,
    folder: &'a RelPath,
    text: String,
}

impl Description<'_> {
    fn name(&self, target: &str) -> String {
        match (self.numbers.get(target), self.new.commits.get(target)) {
            (Some(number), _) => format!("new commit {number}"),
            (None, Some(commit)) => format!(
                "{} {target:.12} \"{}\"",
                super::OLD_COMMIT,
                subject(&commit.message)
            ),
            (None, None) => target.into(),
        }
    }

    fn refs(&mut self) {
        if self.old.head != self.new.head {
            self.text += &format!("HEAD\n  is {}\n", self.name(&self.new.head));
        }
        for name in self
            .old
            .refs
            .keys()
            .filter(|name| !self.new.refs.contains_key(*name))
        {
            self.text += &format!("ref {name}\n  is deleted\n");
        }
        for (name, now) in self
            .new
            .refs
            .iter()
            .filter(|(name, now)| self.old.refs.get(*name) != Some(now))
        {
            self.text += &format!("ref {name}\n  is {}\n", self.name(&now.target));
            if let Some(annotation) = &now.annotation {
                self.text += "  annotation\n";
                indent(&mut self.text, annotation);
            }
        }
    }

    fn commit(&mut self, id: &str) {
        let Some(commit) = self.new.commits.get(id) else {
            return;
        };
        self.text += &format!("new commit {}\n", self.numbers[id]);
        for parent in &commit.parents {
            self.text += &format!("  parent {}\n", self.name(parent));
        }
        // An amended or picked commit keeps its author, who is the committer only for the person who recorded it.
        let (name, email) = &commit.committer;
        if commit.author != format!("{name} <{email}>")
            && !self.old.authors.contains(&commit.author)
        {
            self.text += &format!("  author {}\n", commit.author);
        }
        self.text += "  message\n";
        indent(&mut self.text, &commit.message);
        match self.new.new.get(id) {
            Some(Some(changes)) => self.files(changes),
            _ => self.text += &format!("  tree {}\n", commit.tree),
        }
    }

    fn files(&mut self, changes: &[FileChange]) {
        for FileChange {
            path,
            status,
            mode,
            blob,
        } in changes
        {
            let content = self.new.blobs.get(blob);
            self.text += &match (&**status, content) {
                ("D", _) => format!("  deletes {path}\n"),
                ("U", _) => format!("  conflict in {path}\n"),
                (_, None) => format!("  writes {path} ({mode}) as {blob}\n"),
                (_, Some(content)) if self.is_in_workspace(path, content) => {
                    format!("  writes {path} ({mode}) as it is in the workspace\n")
                }
                (_, Some(content)) => {
                    let mut text = format!("  writes {path} ({mode})\n");
                    let content = skill::secrets::with_dummies(path.as_ref(), content);
                    indent(&mut text, &content::describe(&content).1);
                    text
                }
            };
        }
    }

    /// The workspace's files are compared anyway, so what equals one of them need not be spelled out again.
    fn is_in_workspace(&self, path: &str, content: &[u8]) -> bool {
        let work_tree = self
            .folder
            .as_path()
            .parent()
            .filter(|_| self.folder.name() == ".git");
        let path =
            work_tree.and_then(|root| RelPath::new(root.join(text::unescape_name(path))).ok());
        // A recording has dummies in its files, and the real secrets in its commits.
        let is_redacted = |hash| {
            self.store
                .read(hash)
                .is_ok_and(|stored| skill::secrets::is_redacted(&stored, content))
        };
        path.and_then(|path| self.view.get(&path)?.hash())
            .is_some_and(|hash| *hash == Hash::of(content) || is_redacted(hash))
    }

    fn settings(&mut self) {
        let usual = |line: &str| {
            line.strip_prefix("core.")
                .and_then(|rest| rest.split_once('='))
                .is_some_and(|(key, _)| USUAL_SETTINGS.contains(&key))
        };
        let (old, new) = (&self.old.settings, &self.new.settings);
        // A fixture's remotes have lost their credentials, so only the key of a line that went is the same everywhere.
        let removed = old
            .difference(new)
            .map(|line| format!("  removes {}\n", line.split('=').next().unwrap_or(line)));
        let added = new
            .difference(old)
            .filter(|line| !old.is_empty() || !usual(line));
        let lines: String = removed
            .chain(added.map(|line| format!("  sets {line}\n")))
            .collect();
        if !lines.is_empty() {
            self.text.extend(["settings\n", &lines]);
        }
    }
}

fn subject(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}
