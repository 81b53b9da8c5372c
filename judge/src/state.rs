//! Another start state, made from the recording's. What git had committed there is committed here too.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use pruner::Example;
use pruner::evidence::GIT_FOLDER;
use snapshot::{Change, Entry, RelPath, Tree};
use verifier::cases::Case;
use verifier::outcome::{Expected, OLD_COMMIT};
use verifier::replay::{End, Job};

use crate::Result;

/// The files of the start state that are as git's last commit has them. Empty without a repository.
pub(crate) fn committed(example: &Example) -> Result<BTreeSet<RelPath>> {
    if !example
        .start()
        .get(&RelPath::new(GIT_FOLDER)?)
        .is_some_and(Entry::is_dir)
    {
        return Ok(BTreeSet::new());
    }
    let run = example.stage.run(&Job {
        script: include_str!("committed.sh").to_owned(),
        git: example.suite.git.clone(),
        ..Job::default()
    })?;
    let listed = |name: &str| -> BTreeSet<RelPath> {
        let list = run.notes.get(name).filter(|_| run.end == End::Exited(0));
        let paths = list
            .into_iter()
            .flat_map(|list| list.split(|&byte| byte == 0));
        paths
            .flat_map(|path| RelPath::new(OsStr::from_bytes(path)))
            .collect()
    };
    Ok(&listed("tracked") - &listed("changed"))
}

pub(crate) struct State<'a> {
    example: &'a Example,
    committed: &'a BTreeSet<RelPath>,
    changes: Vec<Change>,
    to_commit: BTreeSet<RelPath>,
}

impl<'a> State<'a> {
    pub(crate) fn new(example: &'a Example, committed: &'a BTreeSet<RelPath>) -> Self {
        Self {
            example,
            committed,
            changes: Vec::new(),
            to_commit: BTreeSet::new(),
        }
    }

    /// A file with `text`, and with the mode and the age of `like`.
    pub(crate) fn file(&self, text: impl AsRef<[u8]>, like: &RelPath) -> Result<Entry> {
        let mut file = self.example.store().file(text.as_ref(), 0o644)?;
        if let (
            Entry::File { mode, modified, .. },
            Some(Entry::File {
                mode: m,
                modified: t,
                ..
            }),
        ) = (&mut file, self.example.start().get(like))
        {
            (*mode, *modified) = (*m, *t);
        }
        Ok(file)
    }

    /// Changes `path`, and commits that if `like` was committed.
    pub(crate) fn put(&mut self, path: &RelPath, after: Option<Entry>, like: &RelPath) {
        if self.committed.contains(like) {
            self.to_commit.insert(path.clone());
        }
        self.put_uncommitted(path, after);
    }

    pub(crate) fn put_uncommitted(&mut self, path: &RelPath, after: Option<Entry>) {
        let (path, before) = (path.clone(), None);
        self.changes.push(Change {
            path,
            before,
            after,
        });
    }

    pub(crate) fn write(&mut self, path: &RelPath, text: &str, like: &RelPath) -> Result<()> {
        self.put(path, Some(self.file(text, like)?), like);
        Ok(())
    }

    /// Makes `case` begin here.
    pub(crate) fn begin(mut self, case: &mut Case) -> Result<()> {
        if self.changes.is_empty() {
            return Ok(());
        }
        // A path may be vacated and taken by another file.
        self.changes.sort_by_key(|change| change.after.is_some());
        let mut tree: Tree = self.example.start().clone();
        snapshot::apply(&mut tree, &self.changes);
        if !self.to_commit.is_empty() {
            let paths = self.to_commit.iter().map(RelPath::as_bytes);
            let paths: Vec<_> = paths.map(common::shell::quote_bytes).collect();
            let run = self.example.stage.run(&Job {
                script: format!("set -- {}\n{}", paths.join(" "), include_str!("settle.sh")),
                before: snapshot::diff(self.example.start(), &tree),
                git: self.example.suite.git.clone(),
                ..Job::default()
            })?;
            snapshot::apply(&mut tree, &run.changes);
            case.expected = case.expected.as_ref().map(with_any_old_commit);
        }
        case.start = Some(tree);
        Ok(())
    }
}

/// The last commit has another id once it holds other files.
pub(crate) fn with_any_old_commit(expected: &Expected) -> Expected {
    let line = |line: &str| match line.split_once(&format!(" {OLD_COMMIT} ")) {
        Some((start, _)) => format!("{start} {OLD_COMMIT} {{{{@text}}}}\n"),
        None => line.to_owned(),
    };
    expected.rewritten(|path, text| {
        let text = match path {
            GIT_FOLDER => text.split_inclusive('\n').map(line).collect(),
            _ => text.to_owned(),
        };
        Some((path.to_owned(), text))
    })
}
