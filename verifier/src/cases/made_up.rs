//! A git repository that is made up from a few lines of `cases.yaml`, so that a skill need not carry a real one.
//!
//! Every commit holds the files of the start state. The formats are in gitformat-index(5) and gitrepository-layout(5).

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use snapshot::{Change, Entry, RelPath, Store, Tree};

use super::format::is_default;
use crate::Result;
use crate::replay::git_setting;

/// A made-up repository holds its own description, by which it is told from a real one when it is written.
const DESCRIPTION: &str = ".git/made-up.json";
const AUTHOR: &str = "Test <test@example.com>";
const FIRST_SECOND: i64 = 981_173_106;
/// What git has of a file that was changed since.
const EARLIER_CONTENT: &[u8] = b"earlier content\n";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a made-up history")]
pub(super) struct History {
    /// `None` detaches HEAD.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) branch: Option<String>,
    /// Oldest first. HEAD is the last.
    pub(super) commits: Vec<Commit>,
    /// The two letters of `git status --short`, for each path that is not committed as it is.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) status: BTreeMap<RelPath, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) settings: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a commit")]
pub(super) struct Commit {
    pub(super) message: String,
    /// `Name <address>`.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) author: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) date: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) is_merge: bool,
    /// The refs that name it, below `refs/`, each with its message if it is an annotated tag.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) refs: BTreeMap<RelPath, Option<String>>,
}

type Id = [u8; 20];
/// Each path's mode and content, in git's order.
type Listing = BTreeMap<Vec<u8>, (u32, Id)>;

impl History {
    /// Adds the repository to `tree`, and gives the ids of its commits.
    pub(super) fn add_to(&self, tree: &mut Tree, store: &Store) -> Result<Vec<String>> {
        let mut repository = Repository::default();
        let ids = self.make(tree, store, &mut repository)?;
        for (path, content) in repository.files {
            let (path, after) = (RelPath::new(path)?, Some(store.file(&content, 0o644)?));
            snapshot::apply(
                tree,
                &[Change {
                    path,
                    before: None,
                    after,
                }],
            );
        }
        for folder in [
            ".git/objects",
            ".git/refs",
            ".git/refs/heads",
            ".git/refs/tags",
        ] {
            tree.entry(RelPath::new(folder)?)
                .or_insert(Entry::Dir { mode: 0o755 });
        }
        Ok(ids)
    }

    /// Takes a made-up repository out of `tree`. What else lies in `.git`, such as a hook, stays.
    pub(super) fn take_from(tree: &mut Tree, store: &Store) -> Result<Option<Self>> {
        let Some(hash) = tree.get(&RelPath::new(DESCRIPTION)?).and_then(Entry::hash) else {
            return Ok(None);
        };
        let Ok(history) = serde_json::from_slice::<Self>(&store.read(hash)?) else {
            return Ok(None);
        };
        let mut repository = Repository::default();
        history.make(tree, store, &mut repository)?;
        let is_made = |path: &RelPath, entry: &Entry| match path.as_path().to_str() {
            Some(path) if entry.is_dir() => {
                let is_below = |top| std::path::Path::new(path).starts_with(top);
                is_below(".git/objects") || is_below(".git/refs") || path == ".git/info"
            }
            Some(path) => repository.files.contains_key(path),
            None => false,
        };
        let mut rest = tree.clone();
        rest.retain(|path, entry| !is_made(path, entry));
        let git = RelPath::new(".git")?;
        if snapshot::below(&rest, &git).count() == 1 {
            rest.remove(&git);
        }
        // One that was committed to since is no longer what it describes.
        let mut again = rest.clone();
        history.add_to(&mut again, store)?;
        Ok((again == *tree).then(|| {
            *tree = rest;
            history
        }))
    }

    fn make(&self, tree: &Tree, store: &Store, repository: &mut Repository) -> Result<Vec<String>> {
        let (committed, staged) = self.listings(tree, store, repository)?;
        let top = hex(&repository.tree(&Vec::from_iter(&committed), 0));
        let mut ids: Vec<String> = Vec::new();
        for (second, commit) in (FIRST_SECOND..).zip(&self.commits) {
            let who = format!(
                "{} {} +0000",
                commit.author.as_deref().unwrap_or(AUTHOR),
                commit.date.map_or(second, Timestamp::as_second)
            );
            let parents = ids.iter().rev().take(1 + usize::from(commit.is_merge));
            let parents: String = parents.map(|id| format!("parent {id}\n")).collect();
            let message = commit.message.trim_end();
            let text = format!("tree {top}\n{parents}author {who}\ncommitter {who}\n\n{message}\n");
            let id = hex(&repository.object("commit", text.as_bytes()));
            for (name, annotation) in &commit.refs {
                let target = annotation.as_ref().map_or(id.clone(), |message| {
                    let (tag, message) = (name.to_string(), message.trim_end());
                    let tag = tag.trim_start_matches("tags/");
                    let text =
                        format!("object {id}\ntype commit\ntag {tag}\ntagger {who}\n\n{message}\n");
                    hex(&repository.object("tag", text.as_bytes()))
                });
                repository.line(&format!("refs/{name}"), &target);
            }
            ids.push(id);
        }
        match (&self.branch, ids.last()) {
            (Some(branch), head) => {
                let name = format!("refs/heads/{}", RelPath::new(branch)?);
                head.inspect(|id| repository.line(&name, id));
                repository.line("HEAD", &format!("ref: {name}"));
            }
            (None, head) => repository.line("HEAD", head.map_or("ref: refs/heads/main", |id| id)),
        }
        let settings = self.settings.iter();
        let settings: String = settings
            .filter_map(|(name, value)| git_setting(name, value))
            .collect();
        repository.line(
            "config",
            &format!("[core]\n\trepositoryformatversion = 0\n{settings}"),
        );
        let ignored = self.status.iter().filter(|(_, status)| *status == "!!");
        let ignored: String = ignored
            .map(|(path, _)| format!("/{}\n", globset::escape(&path.to_string())))
            .collect();
        repository.line("info/exclude", &ignored);
        repository.files.insert(".git/index".into(), index(&staged));
        repository.files.insert(
            DESCRIPTION.into(),
            serde_json::json!(self).to_string().into(),
        );
        Ok(ids)
    }

    /// What HEAD holds, and what the index does.
    fn listings(
        &self,
        tree: &Tree,
        store: &Store,
        repository: &mut Repository,
    ) -> Result<(Listing, Listing)> {
        let (mut committed, mut staged) = (Listing::new(), Listing::new());
        let gone = self.status.keys().filter(|path| !tree.contains_key(*path));
        for path in tree.keys().chain(gone).filter(|path| !is_in_git(path)) {
            let status =
                status_of(&self.status, path).map_or(&b"  "[..], |(_, status)| status.as_bytes());
            let &[in_index, in_tree] = status else {
                continue;
            };
            let (mode, content) = match tree.get(path) {
                _ if b"?!".contains(&in_index) => continue,
                Some(Entry::Dir { .. }) => continue,
                Some(Entry::File { hash, mode, .. }) if mode & 0o100 == 0 => {
                    (0o100644, store.read(hash)?)
                }
                Some(Entry::File { hash, .. }) => (0o100755, store.read(hash)?),
                Some(Entry::Link { target }) => (0o120000, target.as_os_str().as_bytes().into()),
                None => (0o100644, Vec::new()),
            };
            let earlier = |content: Vec<u8>, status: u8| match status {
                b' ' => content,
                _ => [&content, EARLIER_CONTENT].concat(),
            };
            let indexed = earlier(content, in_tree);
            if in_index != b'D' {
                staged.insert(
                    path.as_bytes().into(),
                    (mode, repository.object("blob", &indexed)),
                );
            }
            if in_index != b'A' {
                let id = repository.object("blob", &earlier(indexed, in_index));
                committed.insert(path.as_bytes().into(), (mode, id));
            }
        }
        Ok((committed, staged))
    }
}

/// The entry of `status` for `path`, or for a folder above it.
pub(super) fn status_of<'a>(
    status: &'a BTreeMap<RelPath, String>,
    path: &RelPath,
) -> Option<(&'a RelPath, &'a String)> {
    let mut places = [path.clone()].into_iter().chain(path.parents());
    places.find_map(|place| status.get_key_value(&place))
}

/// Whether `path` is a repository's own folder, or lies in one.
pub(super) fn is_in_git(path: &RelPath) -> bool {
    path.as_path().iter().any(|name| name == OsStr::new(".git"))
}

/// The files of a repository, by their path from the workspace.
#[derive(Default)]
struct Repository {
    files: BTreeMap<String, Vec<u8>>,
}

impl Repository {
    fn line(&mut self, name: &str, text: &str) {
        self.files.insert(
            format!(".git/{name}"),
            format!("{}\n", text.trim_end()).into(),
        );
    }

    fn object(&mut self, kind: &str, content: &[u8]) -> Id {
        let whole = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let id: Id = Sha1::digest(&whole).into();
        let (folder, name) = (hex(&id[..1]), hex(&id[1..]));
        self.files
            .entry(format!(".git/objects/{folder}/{name}"))
            .or_insert_with(|| {
                let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
                let written = encoder.write_all(&whole).and_then(|()| encoder.finish());
                written.expect("writing to memory cannot fail")
            });
        id
    }

    /// The tree of `files`, whose paths all begin with one folder's, of `skipped` bytes.
    fn tree(&mut self, files: &[(&Vec<u8>, &(u32, Id))], skipped: usize) -> Id {
        fn first_name(path: &[u8]) -> &[u8] {
            path.split_inclusive(|byte| *byte == b'/')
                .next()
                .unwrap_or(path)
        }
        let mut content = Vec::new();
        for group in files.chunk_by(|(one, _), (next, _)| {
            first_name(&one[skipped..]) == first_name(&next[skipped..])
        }) {
            let name = first_name(&group[0].0[skipped..]);
            let (name, (mode, id)) = match name.strip_suffix(b"/") {
                Some(folder) => (folder, (0o40000, self.tree(group, skipped + name.len()))),
                None => (name, *group[0].1),
            };
            content.extend([format!("{mode:o} ").as_bytes(), name, b"\0", &id].concat());
        }
        self.object("tree", &content)
    }
}

/// With no times or sizes in it, so that git compares each file's content.
fn index(staged: &Listing) -> Vec<u8> {
    let mut index = [
        *b"DIRC",
        2_u32.to_be_bytes(),
        (staged.len() as u32).to_be_bytes(),
    ]
    .concat();
    for (path, (mode, id)) in staged {
        let length = (path.len().min(0xfff) as u16).to_be_bytes();
        let mut entry = [
            &[0; 24][..],
            &mode.to_be_bytes(),
            &[0; 12],
            id,
            &length,
            path,
        ]
        .concat();
        entry.resize((entry.len() + 1).next_multiple_of(8), 0);
        index.extend(entry);
    }
    index.extend(Sha1::digest(&index));
    index
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
