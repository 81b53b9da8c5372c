//! `verify --here`: whether a skill still fits today's project, which its frozen test cases cannot
//! tell.
//!
//! Today's result is not compared with anything, since nobody knows what it should be. What the
//! manifest lists must be there, and the script must run to its end on a copy.

mod needs;
mod trial;

use std::path::{Path, PathBuf};

use common::{display, shell};
use recorder::Present;
use serde::Serialize;
use skill::manifest::Manifest;
use skill::places::resolve;
use snapshot::{RelPath, Store, Tree};
use verifier::replay::{Stage, Start};
use verifier::verify::Harness;

use crate::git::Repository;
use crate::{Error, Result, Settings, Status};

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// It has no manifest or no cases, so nothing says what it depends on.
    Skipped,
    #[default]
    Fits,
    /// The script stopped for a reason that is no fault of the skill's, such as a failing check.
    Untried,
    Drifted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Assumption {
    File,
    Edit,
    Step,
    Tool,
    Package,
    Variable,
}

/// An assumption that no longer holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Broken {
    pub kind: Assumption,
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Drift {
    pub name: String,
    #[serde(with = "snapshot::path_text")]
    pub path: PathBuf,
    pub fit: Fit,
    pub broken: Vec<Broken>,
    pub notes: Vec<String>,
    /// The commands that make its next version, if the project has moved on.
    pub next_version: Option<String>,
}

impl Drift {
    fn breaks(&mut self, kind: Assumption, text: String) {
        self.fit = Fit::Drifted;
        if self.broken.iter().all(|broken| broken.text != text) {
            self.broken.push(Broken { kind, text });
        }
    }

    fn ends(&mut self, fit: Fit, why: impl Into<String>) {
        self.fit = fit;
        self.notes.insert(0, why.into());
    }
}

/// A run in which every skill was skipped has proven nothing.
pub fn status(all: &[Drift]) -> Status {
    match all.iter().map(|drift| drift.fit).max() {
        None | Some(Fit::Fits) => Status::Success,
        Some(Fit::Skipped | Fit::Untried) => Status::Unproven,
        Some(Fit::Drifted) => Status::CheckFailed,
    }
}

/// A copy of today's project, on which any number of skills can be tried.
pub struct Project<'a> {
    settings: &'a Settings,
    top: PathBuf,
    repository: Option<Repository>,
    stage: Stage,
}

/// One skill, with all that says what it expects of the project.
struct Subject<'a> {
    project: &'a Project<'a>,
    folder: &'a Path,
    manifest: Manifest,
    harness: Harness,
}

impl<'a> Project<'a> {
    pub fn copy(settings: &'a Settings) -> Result<Self> {
        let (sandbox, store) = (settings.sandbox()?, Store::temporary()?);
        if sandbox.kind() == verifier::sandbox::Kind::None {
            return Err(Error::new("--here needs a sandbox")
                .hint("unset SKILLREC_SANDBOX, or `sandbox` in skillrec.toml"));
        }
        let [folder, home, own] = [
            &settings.project,
            &dirs::home_dir().unwrap_or("/".into()),
            &settings.home,
        ]
        .map(|path| resolve(path));
        let Present {
            top,
            tree,
            borrowed,
        } = Present::take(&folder, &home, &own, &store, &settings.redactor()?)?;
        let start = Start {
            tree,
            store,
            folder: top
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            recorded_path: Some(top.clone()),
            borrowed: borrowed
                .into_iter()
                .map(|path| (path.clone(), top.join(path)))
                .collect(),
        };
        Ok(Self {
            settings,
            repository: Repository::around(&top).ok(),
            top,
            stage: Stage::new(&sandbox, start)?,
        })
    }

    pub fn try_skill(&self, folder: &Path) -> Drift {
        let name = resolve(folder)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut drift = Drift {
            name,
            path: folder.to_owned(),
            ..Drift::default()
        };
        if let Err(error) = self.examine(folder, &mut drift) {
            drift.ends(drift.fit.max(Fit::Untried), error.sentence());
        }
        let is_of_project = |broken: &Broken| {
            matches!(
                broken.kind,
                Assumption::File | Assumption::Edit | Assumption::Step
            )
        };
        if drift.broken.iter().any(is_of_project) {
            drift.next_version = Some(self.next_version(&drift.name, folder));
        }
        drift
    }

    fn examine(&self, folder: &Path, drift: &mut Drift) -> Result<()> {
        let Some(manifest) = Manifest::read(folder).map_err(skill::Error::Manifest)? else {
            drift.ends(Fit::Skipped, format!("it has no {}", skill::manifest::FILE));
            return Ok(());
        };
        let callees = crate::calls::resolve(self.settings, folder, &[])?;
        let options = verifier::Options {
            callees,
            deps: Some(self.top.clone()),
            ..verifier::Options::default()
        };
        let Some(harness) = Harness::open_in(
            self.stage.start().store.clone(),
            folder,
            self.stage.sandbox(),
            &options,
        )?
        else {
            drift.ends(Fit::Skipped, "it has no cases with a start state");
            return Ok(());
        };
        let subject = Subject {
            project: self,
            folder,
            manifest,
            harness,
        };
        let supplied = subject.check_needs(drift);
        if drift.broken.is_empty() {
            subject.try_script(supplied, drift)
        } else {
            Ok(())
        }
    }

    fn next_version(&self, name: &str, folder: &Path) -> String {
        let is_free = |name: &String| !self.settings.home.join("recordings").join(name).exists();
        let stem = name[..name.floor_char_boundary(56)].trim_end_matches('-');
        let recording = (2..)
            .map(|number| format!("{stem}-{number}"))
            .find(is_free)
            .unwrap_or_default();
        let is_in_library = self
            .settings
            .libraries()
            .first()
            .is_some_and(|library| resolve(&library.dir().join(name)) == resolve(folder));
        let skill = if is_in_library {
            name.to_owned()
        } else {
            display::path(folder)
        };
        format!(
            "skillrec record {0} --no-draft && skillrec draft {0} --as {1}",
            shell::quote(&recording),
            shell::quote(&skill)
        )
    }

    fn tree(&self) -> &Tree {
        &self.stage.start().tree
    }
}

impl Subject<'_> {
    /// The start state of its cases.
    fn fixture(&self) -> &Tree {
        &self.harness.stage().start().tree
    }

    /// A path of the manifest, from the top of the project. `None` for one outside it.
    fn place(&self, path: &str) -> Option<RelPath> {
        let mut whole = self
            .harness
            .suite()
            .subfolder
            .as_ref()
            .map(|folder| folder.as_path().to_owned())
            .unwrap_or_default();
        for part in Path::new(path).iter().filter(|part| *part != ".") {
            match part.to_str()? {
                "/" | "~" => return None,
                ".." => whole.pop().then_some(())?,
                name => whole.push(name),
            }
        }
        RelPath::new(whole).ok()
    }
}
