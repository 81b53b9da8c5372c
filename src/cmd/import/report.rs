//! What `import` says about each file.

use std::path::Path;

use library::chores;
use recorder::Recording;
use serde::Serialize;
use synthesizer::rehearse::Finding;

use crate::ui::{self, out};

/// More steps than this are rarely one task.
const MANY_STEPS: usize = 200;

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub(super) recordings: Vec<Imported>,
    pub(super) refused: Vec<Refused>,
}

#[derive(Serialize)]
pub(super) struct Refused {
    pub(super) file: String,
    pub(super) error: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stored {
    New,
    /// An earlier import of the same steps is left as it is.
    Before,
    /// An earlier import had no start state, and now has.
    GivenStart,
}

#[derive(Serialize)]
pub(super) struct Rehearsed {
    pub(super) index: usize,
    #[serde(flatten)]
    pub(super) finding: Finding,
}

#[derive(Serialize)]
pub(super) struct Imported {
    pub(super) name: String,
    file: String,
    format: &'static str,
    stored: Stored,
    steps: usize,
    goal: Option<String>,
    pub(super) has_start: bool,
    rehearsal: Option<Vec<Rehearsed>>,
    warnings: Vec<String>,
    /// For a commit: the number of earlier instances that were stored with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<usize>,
}

impl Imported {
    pub(super) fn new(
        file: &Path,
        format: &'static str,
        recording: &Recording,
        stored: Stored,
        rehearsal: Option<Vec<Rehearsed>>,
    ) -> Self {
        Self {
            name: recording.name.clone(),
            file: file.display().to_string(),
            format,
            stored,
            steps: recording.steps.len(),
            goal: recording.goal.clone(),
            has_start: recording.start.is_some(),
            rehearsal,
            warnings: recording.warnings.clone(),
            earlier: None,
        }
    }

    pub(super) fn of_commit(imported: &chores::Imported) -> Self {
        let ids = imported.source.split("..").map(|id| format!("{id:.12}"));
        let source = Vec::from_iter(ids).join("..");
        let stored = match imported.is_new {
            true => Stored::New,
            false => Stored::Before,
        };
        let recording = &imported.recording;
        Self {
            earlier: Some(imported.examples),
            ..Self::new(Path::new(&source), chores::FORMAT, recording, stored, None)
        }
    }

    pub(super) fn print(&self) {
        let file = ui::line(&self.file, usize::MAX);
        let name = ui::paint(ui::BOLD, &self.name);
        let steps = ui::count(self.steps, "step");
        match self.stored {
            Stored::New => out!("Imported {file} ({}, {steps}) as {name}.", self.format),
            Stored::GivenStart => {
                out!("{file} was already imported as {name}, which now has a start state.")
            }
            Stored::Before => {
                out!(
                    "{file} was already imported as {name}; `skillrec remove {name}` lets you import it anew."
                );
            }
        }
        if let Some(earlier) = self.earlier.filter(|_| self.stored == Stored::New) {
            let goal = ui::line(self.goal.as_deref().unwrap_or_default(), 80);
            out!(
                "  \"{goal}\", with {}",
                ui::count(earlier, "earlier instance")
            );
        }
        if let Some(steps) = self
            .rehearsal
            .as_ref()
            .filter(|_| self.has_start && self.stored != Stored::Before)
        {
            let count = |wanted: &[Finding]| {
                steps
                    .iter()
                    .filter(|step| wanted.contains(&step.finding))
                    .count()
            };
            let same = count(&[Finding::Same]);
            let compared = count(&[Finding::Same, Finding::Differs]);
            let comparison = if compared > 0 {
                format!("; {same} of {compared} printed what the file shows")
            } else {
                String::new()
            };
            out!(
                "  {} ran in the sandbox{comparison}.",
                ui::count(compared + count(&[Finding::Ran]), "step")
            );
            out!("  A draft's expected results will come from that run.");
        }
        self.warnings
            .iter()
            .for_each(|warning| ui::warn(format!("{}: {warning}", self.name)));
        if self.steps > MANY_STEPS {
            ui::hint(
                "a skill is one task; `--steps 120-140`, `--steps last:20` or `--split` takes a part of a file",
            );
        }
    }
}
