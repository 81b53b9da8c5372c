//! The library's skills that a program calls. A step names one as in `use_skill NAME --flag VALUE`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skill::manifest::{Manifest, StepKind};
use snapshot::Tree;

use crate::shell::Line;
use crate::table::USE_SKILL;

/// The script's function that prints another skill's folder.
pub const SKILL_FOLDER: &str = "skill_folder";

#[derive(Debug, Default)]
pub struct Callee {
    pub version: Option<String>,
    /// Its own, then those of all that it calls. None for a skill that has no manifest.
    pub manifests: Vec<Option<Manifest>>,
    /// In the same order.
    pub folders: Vec<PathBuf>,
    /// The files of all those skills, as a replay has them beside the caller.
    pub support: Tree,
}

impl Callee {
    pub fn known(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests.iter().flatten()
    }

    pub fn has(&self, kinds: &[StepKind]) -> bool {
        self.known()
            .flat_map(|manifest| &manifest.steps)
            .any(|step| kinds.contains(&step.kind))
    }
}

/// By name.
#[derive(Debug, Default)]
pub struct Callees(pub BTreeMap<String, Callee>);

impl Callees {
    /// Those that `line` calls.
    pub fn of<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = (&'a String, &'a Callee)> {
        let calls = line
            .parsed
            .calls
            .iter()
            .filter(|call| [USE_SKILL, SKILL_FOLDER].contains(&call.program()));
        calls.filter_map(|call| self.0.get_key_value(&call.arguments().first()?.text))
    }
}

impl super::Program {
    pub fn called(&self) -> impl Iterator<Item = &Callee> {
        self.steps
            .iter()
            .flat_map(|step| self.callees.of(step.line()))
            .map(|(_, callee)| callee)
    }

    pub fn callee_names(&self) -> BTreeSet<&String> {
        self.steps
            .iter()
            .flat_map(|step| self.callees.of(step.line()))
            .map(|(name, _)| name)
            .collect()
    }

    /// The folders of all the skills that it calls, directly or not.
    pub fn callee_folders(&self) -> Vec<PathBuf> {
        self.called()
            .flat_map(|callee| callee.folders.clone())
            .collect()
    }
}

impl<C: AsRef<Line>> super::Step<C> {
    /// The skill whose script it runs, if it does nothing else. Only such a step can be taken up
    /// again in its middle.
    pub fn only_callee(&self) -> Option<&str> {
        let call = self
            .line()
            .parsed
            .only_call()
            .filter(|call| call.program() == USE_SKILL)?;
        Some(&call.arguments().first()?.text)
    }
}

/// Whether a parameter may have this flag.
pub fn is_flag(flag: &str) -> bool {
    const TAKEN: [&str; 7] = [
        "help",
        "dry-run",
        "json",
        "yes",
        "from",
        "step",
        "time-limit",
    ];
    flag.strip_prefix("--").is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.len() <= 32
            && name
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
            && !TAKEN.contains(&name)
    })
}
