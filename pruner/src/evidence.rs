//! What the recording shows of one step. It never changes, whatever becomes of the step's command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use recorder::{Mode, Recording};
use snapshot::{Change, Entry, RelPath, Store};
use verifier::replay::Location;

use crate::Result;
use crate::shell::{Word, quote};

/// A larger file is never read as text.
const LARGEST_TEXT: u64 = 4 << 20;
pub const GIT_FOLDER: &str = ".git";

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// The recording's steps that it stands for.
    pub steps: Vec<usize>,
    pub exit: Option<i32>,
    /// It failed, with a status that is not known.
    pub failed: bool,
    /// The folders in which it began and ended.
    pub cwd: PathBuf,
    pub ends_in: PathBuf,
    pub duration: Duration,
    pub mode: Mode,
    pub output: String,
    /// The terminal's width; 0 if that is not known.
    pub columns: u16,
    pub changes: Vec<FileChange>,
    /// The values afterwards of the variables that it assigns.
    pub variables: BTreeMap<String, String>,
    /// The paths and globs that its words may name.
    pub named: BTreeSet<Location>,
    /// The paths that its text says it writes, and those of them that it begins anew with `>`.
    pub targets: BTreeSet<Location>,
    pub overwrites: BTreeSet<Location>,
}

/// A change to one path in any root.
#[derive(Debug, Clone, PartialEq)]
pub struct FileChange {
    pub at: Location,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Evidence {
    pub fn first_step(&self) -> usize {
        self.steps.first().copied().unwrap_or_default()
    }

    /// An unknown status counts as success.
    pub fn succeeded(&self) -> bool {
        !self.failed && self.exit.is_none_or(|exit| exit == 0)
    }

    pub fn interrupted(&self) -> bool {
        self.exit > Some(128)
    }

    pub fn moves(&self) -> bool {
        self.cwd != self.ends_in
    }

    pub fn printed(&self) -> bool {
        !self.output.trim().is_empty()
    }

    /// Makes it stand for the `later` step too.
    pub fn add(&mut self, later: &Self) {
        let later = later.clone();
        self.changes = net(self.changes.iter().chain(&later.changes));
        self.steps.extend(later.steps);
        self.exit = later.exit;
        self.failed = later.failed;
        self.ends_in = later.ends_in;
        self.duration += later.duration;
        self.output += &later.output;
        self.variables.extend(later.variables);
        self.named.extend(later.named);
        self.targets.extend(later.targets);
    }

    /// Its changes outside git's own folder.
    pub fn file_changes(&self) -> impl Iterator<Item = &FileChange> {
        self.changes
            .iter()
            .filter(|change| !in_git(change.at.path()))
    }
}

impl FileChange {
    pub fn in_workspace(change: &Change) -> Self {
        Self {
            at: in_workspace(&change.path),
            before: change.before.clone(),
            after: change.after.clone(),
        }
    }

    pub fn creates(&self) -> bool {
        self.before.is_none() && self.after.is_some()
    }

    pub fn leaves_file(&self) -> bool {
        self.after.as_ref().is_some_and(Entry::is_file)
    }
}

/// Those of `changes` that lie in `root`, such as `Location::Home`, with their paths from there.
pub fn below<'a>(
    root: fn(PathBuf) -> Location,
    changes: impl IntoIterator<Item = &'a FileChange>,
) -> Vec<Change> {
    let root = root(PathBuf::new());
    let change = |change: &FileChange| {
        Some(Change {
            path: RelPath::new(change.at.path()).ok()?,
            before: change.before.clone(),
            after: change.after.clone(),
        })
    };
    changes
        .into_iter()
        .filter(|change| change.at.is_within(&root))
        .filter_map(change)
        .collect()
}

/// One change for each path, from its first state to its last. Those that cancel out are left out.
pub fn net<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> Vec<FileChange> {
    let mut merged: BTreeMap<&Location, FileChange> = BTreeMap::new();
    for change in changes {
        merged
            .entry(&change.at)
            .or_insert_with(|| change.clone())
            .after
            .clone_from(&change.after);
    }
    merged
        .into_values()
        .filter(|change| change.before != change.after)
        .collect()
}

pub fn in_workspace(path: &RelPath) -> Location {
    Location::Workspace(path.as_path().to_owned())
}

/// The path of `location` from the top of the workspace, if it lies below that.
pub fn workspace_path(location: &Location) -> Option<RelPath> {
    let Location::Workspace(path) = location else {
        return None;
    };
    RelPath::new(path).ok()
}

/// `location`'s root with another path.
pub fn beside(location: &Location, path: impl Into<PathBuf>) -> Location {
    let root = match location {
        Location::Workspace(_) => Location::Workspace,
        Location::Home(_) => Location::Home,
        Location::Temp(_) => Location::Temp,
        Location::Elsewhere(_) => Location::Elsewhere,
    };
    root(path.into())
}

/// The folders above `location`, the nearest first, without its root.
pub fn parents(location: &Location) -> impl Iterator<Item = Location> {
    let above = location
        .path()
        .ancestors()
        .skip(1)
        .filter(|path| path.file_name().is_some());
    above.map(|path| beside(location, path))
}

pub fn in_git(path: &Path) -> bool {
    path.iter().any(|name| name == GIT_FOLDER)
}

/// The content of a text file that is not too large to read.
pub fn text_of(entry: Option<&Entry>, store: &Store) -> Result<Option<String>> {
    let Some(Entry::File {
        hash,
        size: ..=LARGEST_TEXT,
        ..
    }) = entry
    else {
        return Ok(None);
    };
    Ok(common::text::from_bytes(store.read(hash)?))
}

/// The folders of the person's machine that paths are told from.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    pub workspace: PathBuf,
    /// Where the task began, and so where the script is run.
    pub first_folder: PathBuf,
    pub home: PathBuf,
}

impl Roots {
    pub fn of(recording: &Recording) -> Self {
        let (workspace, home) = (recording.workspace.clone(), recording.home.clone());
        Self {
            workspace,
            first_folder: recording.first_folder(),
            home,
        }
    }

    /// The workspace may lie in the home folder, and either may lie in `/tmp`, so the order
    /// matters.
    pub fn locate(&self, path: &Path) -> Location {
        let below = |root: &Path| path.strip_prefix(root).ok().map(Path::to_owned);
        let in_home = below(&self.home).filter(|_| self.home.parent().is_some());
        match (below(&self.workspace), in_home, below(Path::new("/tmp"))) {
            (Some(rest), ..) => Location::Workspace(rest),
            (_, Some(rest), _) => Location::Home(rest),
            (.., Some(rest)) if !self.home.starts_with(path) => Location::Temp(rest),
            _ => Location::Elsewhere(path.to_owned()),
        }
    }

    pub fn absolute(&self, location: &Location) -> PathBuf {
        match location {
            Location::Workspace(path) => self.workspace.join(path),
            Location::Home(path) => self.home.join(path),
            Location::Temp(path) => Path::new("/tmp").join(path),
            Location::Elsewhere(path) => path.clone(),
        }
    }

    /// What `text` names from `cwd`, by its letters alone: the folders that it names may be long
    /// gone.
    pub fn resolve(&self, text: &str, cwd: &Path) -> Location {
        let joined = Path::new(text)
            .strip_prefix("~")
            .map_or_else(|_| cwd.join(text), |rest| self.home.join(rest));
        let path = joined
            .components()
            .fold(PathBuf::new(), |mut path, component| {
                match component {
                    Component::ParentDir => drop(path.pop()),
                    other => path.push(other),
                }
                path
            });
        self.locate(&path)
    }

    /// What `word` names from `cwd`, unless that depends on a variable.
    pub fn resolve_word(&self, word: &Word, cwd: &Path) -> Option<Location> {
        (word.literal && word.delimiter.is_none()).then(|| self.resolve(&word.text, cwd))
    }

    /// `location` as someone in `cwd` would type it, without quotes.
    pub fn spell_from(&self, location: &Location, cwd: &Path) -> String {
        let (Location::Workspace(path), Ok(here)) = (location, cwd.strip_prefix(&self.workspace))
        else {
            return location.to_string();
        };
        let shared = path.iter().zip(here).take_while(|(a, b)| a == b).count();
        let up = here
            .iter()
            .skip(shared)
            .map(|_| Component::ParentDir.as_os_str());
        let relative: PathBuf = up.chain(path.iter().skip(shared)).collect();
        if relative.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            relative.to_string_lossy().into_owned()
        }
    }

    /// The same from the folder in which the script is run.
    pub fn spell(&self, location: &Location) -> String {
        self.spell_from(location, &self.first_folder)
    }

    /// `location` as a word of bash in `cwd`, which no program takes for an option.
    pub fn word_from(&self, location: &Location, cwd: &Path) -> String {
        let text = self.spell_from(location, cwd);
        let misleads = matches!(location, Location::Workspace(_)) && text.starts_with(['-', '~']);
        quote(&if misleads { format!("./{text}") } else { text })
    }

    /// `text` without the person's own folders.
    pub fn impersonal(&self, text: &str) -> String {
        let top = self.spell(&Location::Workspace(PathBuf::new()));
        let folders = [
            (&self.first_folder, "."),
            (&self.workspace, &top),
            (&self.home, "~"),
        ];
        let folders = folders
            .into_iter()
            .filter(|(folder, _)| folder.parent().is_some());
        folders.fold(text.to_owned(), |text, (folder, short)| {
            text.replace(&*folder.to_string_lossy(), short)
        })
    }
}

/// Whether `text` looks like a commit's id or a checksum, which other content changes.
pub fn is_id(text: &str) -> bool {
    const SHORTEST: usize = 7;
    text.len() >= SHORTEST && text.chars().all(|c| c.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_told_from_its_root_and_spelled_from_the_first_folder() {
        let roots = Roots {
            workspace: "/h/repo".into(),
            first_folder: "/h/repo/api".into(),
            home: "/h".into(),
        };
        let spelled = |text: &str| roots.spell(&roots.resolve(text, Path::new("/h/repo/docs")));
        assert_eq!(
            ["a", "../api/b", "..", "~/c", "/tmp/d", "/srv/e"].map(spelled),
            ["../docs/a", "b", "..", "~/c", "/tmp/d", "/srv/e"]
        );
    }
}
