//! What a cut suite keeps of the whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use snapshot::{RelPath, Tree};

use crate::replay::Location;

/// A path in one of the trees that a case begins with.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) root: Root,
    pub(super) path: RelPath,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Root {
    Workspace,
    Home,
    Temp,
}

impl Place {
    pub(super) fn in_workspace(path: &RelPath) -> Self {
        Self {
            root: Root::Workspace,
            path: path.clone(),
        }
    }

    /// `None` for a root itself, and for what lies outside them.
    pub(super) fn of(location: &Location) -> Option<Self> {
        let path = RelPath::new(location.path()).ok()?;
        Root::of(location).map(|root| Self { root, path })
    }

    pub(super) fn with(&self, path: RelPath) -> Self {
        Self {
            root: self.root,
            path,
        }
    }

    /// Whether it is in the workspace's own repository, which is replaced as a whole. Its hooks are ordinary files.
    pub(super) fn is_history(&self) -> bool {
        let path = self.path.as_path();
        let is_hook = path.parent() == Some(".git/hooks".as_ref())
            && path.extension().is_none_or(|ending| ending != "sample");
        self.root == Root::Workspace && path.starts_with(".git") && !is_hook
    }
}

impl Root {
    pub(super) fn of(location: &Location) -> Option<Self> {
        match location {
            Location::Workspace(_) => Some(Self::Workspace),
            Location::Home(_) => Some(Self::Home),
            Location::Temp(_) => Some(Self::Temp),
            Location::Elsewhere(_) => None,
        }
    }
}

/// One thing of the user's that a suite may carry.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// A folder, a link, or a file that is emptied.
    Name(Place),
    Content(Place),
    /// A long file of the workspace that is edited, in place of the lines around the edits.
    AllLines(RelPath),
    /// A generated-looking token, in place of its dummy.
    Token(String),
    /// One of git's settings, by its name.
    Setting(String),
    /// A branch or a tag, by its name below `refs/`.
    Ref(RelPath),
    /// The messages and dates of the commits that were written in this second. An amended commit keeps its time.
    Message(i64),
    /// Who wrote those commits.
    Authors,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Choice {
    pub(super) parts: BTreeSet<Part>,
    /// The first case's real `.git`, in place of a made-up one.
    pub(super) real_git: Option<Arc<Tree>>,
    pub(super) swaps_tokens: bool,
    /// Large files are cut to a sample.
    pub(super) samples: bool,
}

impl Choice {
    pub(super) fn has(&self, part: &Part) -> bool {
        self.parts.contains(part)
    }

    pub(super) fn has_content(&self, place: &Place) -> bool {
        self.has(&Part::Content(place.clone()))
    }

    pub(super) fn places(&self) -> impl Iterator<Item = &Place> {
        self.parts.iter().filter_map(|part| match part {
            Part::Name(place) | Part::Content(place) => Some(place),
            _ => None,
        })
    }

    pub(super) fn without(&self, parts: &[Part]) -> Self {
        let mut smaller = self.clone();
        parts.iter().for_each(|part| _ = smaller.parts.remove(part));
        smaller
    }
}
