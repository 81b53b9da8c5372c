//! A project as it is now, taken as a recording would take its start state.

use std::path::{Path, PathBuf};

use snapshot::{RelPath, Rules, Store, Tree};

use crate::git::{Detached, hide_redaction, top_around};
use crate::redact::Redactor;
use crate::workspace::Workspace;
use crate::{Error, Recording, Result};

pub struct Present {
    /// The folder that was asked for, or the top of the repository around it.
    pub top: PathBuf,
    /// With secrets replaced.
    pub tree: Tree,
    pub borrowed: Vec<RelPath>,
}

impl Present {
    /// `skillrec_home` is left out if it lies inside.
    pub fn take(
        folder: &Path,
        home: &Path,
        skillrec_home: &Path,
        store: &Store,
        redactor: &Redactor,
    ) -> Result<Self> {
        let top = top_around(folder, home).unwrap_or(folder).to_owned();
        if home.starts_with(&top) {
            return Err(Error::TooWide(top));
        }
        let own = skillrec_home
            .strip_prefix(&top)
            .ok()
            .and_then(|inside| RelPath::new(inside).ok());
        let rules = Rules {
            filter: Some(redactor.filter()),
            borrowed: Vec::from_iter(own.clone()),
            ..Rules::workspace()
        };
        let workspace = Workspace::start(&top, Detached::of(&top), store, &rules, |_| {})?;
        let mut recording = Recording {
            start: Some(workspace.tree().into_owned()),
            ..Recording::default()
        };
        hide_redaction(&mut recording, store)?;
        let borrowed = workspace
            .borrowed()
            .into_iter()
            .filter(|path| Some(path) != own.as_ref())
            .collect();
        Ok(Self {
            top,
            tree: recording.start.unwrap_or_default(),
            borrowed,
        })
    }
}
