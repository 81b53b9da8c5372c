//! The facts of one repository, read by git inside the sandbox, since git obeys a repository's own config.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use snapshot::{Change, Hash, RelPath};

use crate::outcome::{View, text};
use crate::replay::{End, Job, Stage};
use crate::{Error, Result};

/// Pruning meets the same few states again and again, the start state in every replay.
const MOST_CACHED: usize = 32;

static CACHE: LazyLock<Mutex<HashMap<Hash, Arc<State>>>> = LazyLock::new(Mutex::default);

#[derive(Debug, Default)]
pub(super) struct State {
    /// A ref's name, or a commit's id.
    pub(super) head: String,
    pub(super) refs: BTreeMap<String, Ref>,
    pub(super) settings: BTreeSet<String>,
    /// How the index differs from HEAD.
    pub(super) staged: Vec<FileChange>,
    /// The commits that refs name, the new ones, and their parents.
    pub(super) commits: HashMap<String, Commit>,
    /// The commits that the earlier state did not have, with their changes where those were read.
    pub(super) new: HashMap<String, Option<Vec<FileChange>>>,
    pub(super) blobs: HashMap<String, Vec<u8>>,
    pub(super) authors: BTreeSet<String>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Ref {
    /// Another ref's name, or the id of what this one finally names.
    pub(super) target: String,
    /// The message of an annotated tag.
    pub(super) annotation: Option<String>,
}

#[derive(Debug)]
pub(super) struct Commit {
    pub(super) tree: String,
    pub(super) parents: Vec<String>,
    pub(super) author: String,
    pub(super) committer: (String, String),
    pub(super) message: String,
}

#[derive(Debug, PartialEq)]
pub(super) struct FileChange {
    pub(super) path: String,
    pub(super) status: String,
    pub(super) mode: String,
    pub(super) blob: String,
}

impl State {
    /// The repository at `folder` in `view`, with what it has gained since `earlier`. `None` if git rejects it.
    pub(super) fn read(
        stage: &Stage,
        view: &View,
        folder: &RelPath,
        earlier: Option<&State>,
    ) -> Result<Option<Arc<Self>>> {
        let tips: BTreeSet<_> = earlier
            .iter()
            .flat_map(|state| state.commits.keys())
            .map(|id| format!("^{id}\n"))
            .collect();
        let tips: String = tips.into_iter().collect();
        let mut key = blake3::Hasher::new();
        key.update(&[u8::from(earlier.is_some())])
            .update(tips.as_bytes());
        for (path, hash) in view
            .below(folder)
            .into_iter()
            .filter_map(|(path, entry)| Some((path, entry.hash()?)))
        {
            key.update(path.as_bytes())
                .update(format!("\0{hash}").as_bytes());
        }
        let key = key.finalize().into();
        let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(state) = cache().get(&key) {
            return Ok(Some(Arc::clone(state)));
        }
        let matters =
            |change: &&Change| change.path.starts_with(folder) || folder.starts_with(&change.path);
        let history = if earlier.is_some() { "history" } else { "''" };
        let run = stage.run(&Job {
            script: format!(
                "set -- {} {history}\n{}",
                common::shell::quote_bytes(folder.as_bytes()),
                include_str!("read.sh")
            ),
            before: view.changes().filter(matters).cloned().collect(),
            support: [(
                RelPath::new("old")?,
                stage.start().store.file(tips.as_bytes(), 0o644)?,
            )]
            .into(),
            ..Job::default()
        })?;
        let state = match run.end {
            End::Exited(0) => Arc::new(Self::parse(&run.notes)),
            End::Exited(127) => {
                return Err(Error::Git {
                    repository: folder.to_string(),
                    why: "git was not found".into(),
                });
            }
            _ => return Ok(None),
        };
        let mut cache = cache();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.insert(key, Arc::clone(&state));
        Ok(Some(state))
    }

    fn parse(notes: &BTreeMap<String, Vec<u8>>) -> Self {
        let note = |name: &str| notes.get(name).map_or(&[][..], Vec::as_slice);
        let lines = |name| {
            text::escape(note(name))
                .lines()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let fields = |name| {
            note(name)
                .split(|&byte| byte == 0)
                .map(text::escape)
                .collect::<Vec<_>>()
        };
        let mut state = Self {
            head: lines("head").concat(),
            settings: lines("settings").into_iter().collect(),
            staged: lines("staged")
                .iter()
                .filter_map(|line| FileChange::parse(line))
                .collect(),
            authors: fields("authors").into_iter().skip(1).step_by(2).collect(),
            new: lines("new")
                .iter()
                .filter_map(|line| Some((line.split(' ').next()?.into(), None)))
                .collect(),
            ..Self::default()
        };
        for [_, name, symbolic, id, peeled, message] in fields("refs").as_chunks().0 {
            let target = [symbolic, peeled]
                .into_iter()
                .find(|target| !target.is_empty())
                .unwrap_or(id)
                .clone();
            state.refs.insert(
                name.clone(),
                Ref {
                    target,
                    annotation: (!peeled.is_empty()).then(|| message.clone()),
                },
            );
        }
        for [_, id, tree, parents, author, address, name, email, message] in
            fields("known").as_chunks().0
        {
            let commit = Commit {
                tree: tree.clone(),
                parents: parents.split_whitespace().map(String::from).collect(),
                author: format!("{author} <{address}>"),
                committer: (name.clone(), email.clone()),
                message: format!("{}\n", message.trim_end()),
            };
            state.commits.insert(id.clone(), commit);
        }
        for commit in lines("changes").chunk_by(|_, next| next.starts_with(':')) {
            let changes = commit
                .iter()
                .filter_map(|line| FileChange::parse(line))
                .collect();
            state
                .new
                .entry(commit[0].clone())
                .and_modify(|known| *known = Some(changes));
        }
        let mut batch = note("blobs");
        while let Some((id, content, rest)) = next_blob(batch) {
            state.blobs.insert(id.into(), content.into());
            batch = rest;
        }
        state
    }
}

impl FileChange {
    /// A line of git's raw diff format.
    fn parse(line: &str) -> Option<Self> {
        let (about, path) = line.strip_prefix(':')?.split_once('\t')?;
        let [_, mode, _, blob, status] = about.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            path: path.into(),
            status: status.into(),
            mode: mode.into(),
            blob: blob.into(),
        })
    }
}

fn next_blob(batch: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (header, rest) = batch.split_at(batch.iter().position(|&byte| byte == b'\n')? + 1);
    let (id, size) = str::from_utf8(header)
        .ok()?
        .trim_end()
        .split_once(" blob ")?;
    let (content, rest) = rest.split_at_checked(size.parse().ok()?)?;
    Some((id, content, rest.get(1..)?))
}
