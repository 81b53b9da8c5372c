//! The drafts folder. A draft is a skill's folder, `NAME/`, with its report beside it as
//! `NAME.json`.

pub mod bulk;
mod drafter;
mod journals;
mod lock;
mod planning;
mod questions;
mod rejection;
mod repeats;
mod reword;
pub mod triage;

use std::path::{Path, PathBuf};

use serde::Serialize;
use synthesizer::Report;
use verifier::Verdict;

pub use drafter::{DraftOptions, Drafted, Drafter};
pub use questions::Question;
pub use rejection::Rejection;
pub use reword::{is_free, reword};

use crate::{Error, Result, Settings};
use common::display;

/// A draft, as its report describes it. One that was copied in has no report.
#[derive(Serialize, Default)]
pub struct Draft {
    pub name: String,
    pub path: PathBuf,
    pub recording: Option<String>,
    /// When it was drafted.
    pub verdict: Option<Verdict>,
    /// The files that changed since.
    pub edited: Vec<String>,
    /// The reviewer's reason.
    pub rejected: Option<String>,
    pub fault: Option<String>,
}

impl Draft {
    pub fn all(settings: &Settings) -> Vec<Self> {
        settings
            .draft_names()
            .into_iter()
            .map(|name| Self::read(&settings.drafts, name))
            .collect()
    }

    fn read(drafts: &Path, name: String) -> Self {
        let mut draft = Self {
            path: drafts.join(&name),
            name,
            ..Self::default()
        };
        draft.fault = draft.fill().err().map(|error| error.message);
        draft
    }

    fn fill(&mut self) -> Result<()> {
        self.rejected = Rejection::read(&self.path)?.map(|rejection| rejection.reason);
        if let Some(report) = Report::read(&self.path)? {
            self.recording = Some(report.recording.clone());
            self.verdict = Some(report.verdict);
            self.edited = report.edited()?;
        }
        Ok(())
    }

    pub fn is_from(&self, recording: &str) -> bool {
        self.recording.as_deref() == Some(recording)
    }
}

/// The report beside `folder`, if skillrec wrote it. Another JSON file of that name parses too, but
/// names no files.
fn own_report(folder: &Path) -> Result<Option<Report>> {
    Ok(Report::read(folder)?
        .filter(|report| !report.recording.is_empty() && !report.files.is_empty()))
}

/// Deletes a draft with the files that skillrec keeps beside it, and gives its folder.
pub fn remove(settings: &Settings, name: &str) -> Result<PathBuf> {
    let folder = settings.draft(name)?;
    // `--drafts .` makes every folder of a project look like a draft.
    if !folder.join(skill::SKILL_FILE).exists() {
        return Err(
            Error::new(format!("{} is not a draft", display::path(&folder)))
                .because(format!("it has no {}", skill::SKILL_FILE))
                .hint("check the drafts folder, or delete it by hand"),
        );
    }
    let own_files = [
        own_report(&folder)
            .is_ok_and(|report| report.is_some())
            .then(|| Report::file_of(&folder)),
        Rejection::read(&folder)
            .is_ok()
            .then(|| Rejection::file_of(&folder)),
    ];
    snapshot::remove_all(&folder)?;
    own_files
        .iter()
        .flatten()
        .try_for_each(|file| snapshot::remove_all(file))?;
    Ok(folder)
}
