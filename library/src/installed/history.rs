//! The versions that a skill has had. They are `.skill` archives in the library's `.history/NAME/`:
//! they move with the project, and no agent finds a SKILL.md there. A clone lacks that folder, and
//! has the versions in git.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skill::version::Version;
use skill::{Files, Receipt, SKILL_FILE, archive, version};

use crate::error::Doing;
use crate::git::Repository;
use crate::{Error, Result};

const FOLDER: &str = ".history";
const EDITED: &str = "+edited";
/// How many of the commits that touched a skill are searched for its versions.
const MOST_COMMITS: usize = 100;

/// One archive, named `ORDER_LABEL_ID.skill`, or the skill's folder in one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Kept {
    /// The version, with `+edited` if the files are not those that were promoted.
    pub label: String,
    pub path: PathBuf,
    /// If only git has it. `path` is then the skill's folder.
    pub commit: Option<String>,
    #[serde(skip)]
    order: u32,
    #[serde(skip)]
    id: String,
    /// A commit holds it without its receipt, or edited, so `verify --gate` would refuse it.
    #[serde(skip)]
    bypassed_gate: bool,
}

impl Kept {
    fn at(path: PathBuf) -> Option<Self> {
        let mut parts = path
            .file_name()?
            .to_str()?
            .strip_suffix(".skill")?
            .split('_');
        let order = parts.next()?.parse().ok()?;
        let label = parts.next()?.to_owned();
        let id = parts.next()?.to_owned();
        Some(Self {
            label,
            path,
            commit: None,
            order,
            id,
            bypassed_gate: false,
        })
    }

    pub(super) fn version(&self) -> Option<Version> {
        version::parse(self.label.trim_end_matches(EDITED))
    }

    pub(super) fn read(&self) -> Result<Files> {
        if let Some(commit) = &self.commit {
            return Repository::around(&self.path)?.files(commit, &self.path);
        }
        archive::read(&self.path)
            .ok()
            .filter(|files| short(files.id()) == self.id)
            .ok_or_else(|| {
                Error::new(format!("{} is damaged", self.path.display()))
                    .hint("choose another version with --version, or restore the skill from git")
            })
    }
}

pub(super) struct History<'a> {
    dir: PathBuf,
    folder: PathBuf,
    name: &'a str,
}

impl<'a> History<'a> {
    pub(super) fn of(library: &Path, name: &'a str) -> Self {
        Self {
            dir: library.join(FOLDER).join(name),
            folder: library.join(name),
            name,
        }
    }

    /// The one that was installed last comes last.
    fn list(&self) -> Result<Vec<Kept>> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.doing("read", &self.dir)?,
        };
        let mut kept: Vec<Kept> = entries
            .flatten()
            .filter_map(|entry| Kept::at(entry.path()))
            .collect();
        kept.sort_by_key(|kept| kept.order);
        Ok(kept)
    }

    /// The versions that only git has, oldest first, and then the archives.
    pub(super) fn with_git(&self) -> Result<Vec<Kept>> {
        let mut all = self.list()?;
        let Ok(repository) = Repository::around(&self.folder) else {
            return Ok(all);
        };
        for commit in repository
            .commits(&self.folder, MOST_COMMITS)
            .unwrap_or_default()
        {
            let Ok(files) = repository.files(&commit, &self.folder) else {
                continue;
            };
            let id = short(files.id());
            if files.get(SKILL_FILE).is_some() && all.iter().all(|kept| kept.id != id) {
                let (label, path) = (label(&files), self.folder.clone());
                let receipt = Receipt::of(&files).ok().flatten();
                all.insert(
                    0,
                    Kept {
                        label,
                        path,
                        commit: Some(commit),
                        order: 0,
                        id,
                        bypassed_gate: receipt.is_none_or(|it| it.digest != files.digest()),
                    },
                );
            }
        }
        Ok(all)
    }

    /// Saves `files` as the last entry, in place of any earlier entry with the same content.
    pub(super) fn keep(&self, files: &Files) -> Result<Kept> {
        self.prepare()?;
        let earlier = self.list()?;
        let id = short(files.id());
        let label = label(files);
        let order = earlier
            .last()
            .map_or(1, |last| last.order.saturating_add(1));
        let path = self.dir.join(format!("{order:04}_{label}_{id}.skill"));
        archive::write(self.name, files, &path)?;
        for twin in earlier
            .iter()
            .filter(|kept| kept.id == id && kept.path != path)
        {
            fs::remove_file(&twin.path).doing("remove", &twin.path)?;
        }
        Ok(Kept {
            label,
            path,
            commit: None,
            order,
            id,
            bypassed_gate: false,
        })
    }

    /// What a rollback from `current` restores.
    pub(super) fn choose(&self, current: Option<&Files>, wanted: Option<&str>) -> Result<Kept> {
        let mut kept = self.with_git()?;
        let current_id = current.map(|files| short(files.id()));
        kept.retain(|kept| wanted.is_some() || Some(&kept.id) != current_id.as_ref());
        // Each search below takes the last that fits.
        kept.sort_by_key(|kept| !kept.bypassed_gate);
        let labelled = |label: &str| {
            let label =
                version::parse(label).map_or(label.to_owned(), |version| version.to_string());
            kept.iter().rfind(|kept| kept.label == label)
        };
        let chosen = match (wanted, current) {
            (Some(label), _) => labelled(label),
            (None, None) => kept.last(),
            (None, Some(files)) => match Receipt::of(files)? {
                Some(Receipt {
                    replaces: Some(id),
                    version,
                    ..
                }) => {
                    // What it replaced may never have been committed, or be the edit that it was
                    // made of.
                    let is_earlier = |kept: &&Kept| {
                        !kept.label.ends_with(EDITED) && kept.version() < version::parse(&version)
                    };
                    let earlier = kept
                        .iter()
                        .filter(|kept| kept.commit.is_some())
                        .rfind(is_earlier);
                    let replaced = kept.iter().find(|kept| kept.id == short(id));
                    let mut choices = replaced.into_iter().chain(earlier);
                    choices
                        .clone()
                        .find(|kept| !kept.bypassed_gate)
                        .or(choices.next())
                }
                // A first version has nothing before it, but edits by hand can be undone.
                Some(first) => labelled(&first.version),
                None => None,
            },
        };
        chosen.cloned().ok_or_else(|| {
            let name = self.name;
            let labels = Vec::from_iter(kept.iter().map(|kept| kept.label.as_str()));
            let wanted = wanted.map_or("an earlier version".to_owned(), |label| {
                format!("version {label}")
            });
            let hint = match labels[..] {
                [] => format!(
                    "`skillrec remove {name} --skill` takes the skill out; \
                     a shallow clone needs `git fetch --unshallow`"
                ),
                _ => format!("choose one with --version: {}", labels.join(", ")),
            };
            Error::new(format!(
                "{wanted} of `{name}` is not in the library's history"
            ))
            .hint(hint)
        })
    }

    /// A new history is hidden from git: a secret in an archive would pass any review unseen.
    fn prepare(&self) -> Result<()> {
        let all = self.dir.with_file_name("");
        if fs::read_dir(&all).map_or(true, |mut entries| entries.next().is_none()) {
            let ignore = all.join(".gitignore");
            let written = fs::create_dir_all(&all).and_then(|()| fs::write(&ignore, "*\n"));
            written
                .inspect_err(|_| drop(fs::remove_file(&ignore)))
                .doing("write", &ignore)?;
        }
        fs::create_dir_all(&self.dir).doing("make", &self.dir)
    }
}

fn short(id: snapshot::Hash) -> String {
    format!("{id:.32}")
}

fn label(files: &Files) -> String {
    let promoted = Receipt::of(files).ok().flatten();
    let stated = || version::read(&files.text(SKILL_FILE)?);
    let version = promoted
        .as_ref()
        .and_then(|receipt| version::parse(&receipt.version))
        .or_else(stated);
    let mark = if promoted.is_some_and(|receipt| receipt.digest != files.digest()) {
        EDITED
    } else {
        ""
    };
    version.map_or("unversioned".to_owned(), |version| {
        format!("{version}{mark}")
    })
}
