//! The drafts, with the state of each, in the order in which they are best read.

use std::cmp::Reverse;
use std::path::PathBuf;

use common::shell;
use rayon::prelude::*;
use serde_json::{Value, json};
use skill::manifest::Manifest;
use skill::{Files, Receipt};
use snapshot::Hash;
use synthesizer::Report;
use verifier::Verdict;

use super::concerns;
use super::likeness::{Fingerprint, Groups};
use crate::drafts::Rejection;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::{Library, verify};

/// A task that was done this often is worth a skill more than the others.
pub const OFTEN: usize = 3;
/// Each further example makes drafting and verifying slower, and tells less than the one before.
const MOST_EXAMPLES: usize = 4;

#[derive(Debug, Default)]
pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    /// Where it was recorded, if its recording is on this machine.
    pub project: Option<PathBuf>,
    /// None for a draft that was written by hand.
    pub report: Option<Report>,
    /// Of the files as they are now. None after an edit, until they are verified again.
    pub verification: Option<verifier::Report>,
    /// The files that were changed by hand.
    pub edited: Vec<String>,
    /// What could not be read or run.
    pub faults: Vec<String>,
    /// The reason.
    pub rejected: Option<String>,
    /// The library holds these very files.
    pub promoted: bool,
    /// The library holds other files under this name.
    pub replaces: bool,
    pub group: Group,
    pub digest: Option<Hash>,
    pub manifest: Option<Manifest>,
    fingerprint: Fingerprint,
}

/// A draft's near-duplicates.
#[derive(Debug, Clone, Default)]
pub struct Group {
    /// The best draft of the group.
    pub first: String,
    /// How many drafts the group has.
    pub seen: usize,
    /// A library skill that does much the same.
    pub skill: Option<String>,
    /// For the best draft: the recordings of others that could be further examples of it, and are
    /// not yet.
    pub examples: Vec<String>,
}

/// Every draft, promoted and rejected ones too.
pub fn read(settings: &Settings, library: &Library) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = settings
        .draft_names()
        .into_par_iter()
        .map(|name| Entry::read(settings, library, name))
        .collect();
    // `--drafts .` makes every folder of a project look like a draft.
    entries.retain(|entry| entry.report.is_some() || entry.path.join(skill::SKILL_FILE).exists());
    entries.sort_by_key(|entry| {
        (
            !entry.waits(),
            entry.verdict().unwrap_or_default(),
            Reverse(entry.worth()),
        )
    });

    let skills = library.list()?;
    let (mut of_skills, mut of_drafts) = (Groups::default(), Groups::default());
    for (at, skill) in skills.iter().enumerate() {
        of_skills.found(
            at,
            Fingerprint::of(&Files::read(&skill.path).unwrap_or_default(), &[]),
        );
    }
    let firsts: Vec<usize> = entries
        .iter()
        .enumerate()
        .map(|(at, entry)| of_drafts.join(at, &entry.fingerprint))
        .collect();
    let mut sizes = vec![0; entries.len()];
    firsts.iter().for_each(|&first| sizes[first] += 1);
    for (at, &first) in firsts.iter().enumerate() {
        let skill = of_skills
            .nearest(&entries[at].fingerprint)
            .map(|nearest| skills[nearest].name.clone());
        entries[at].group = Group {
            first: entries[first].name.clone(),
            seen: sizes[first],
            skill,
            examples: Vec::new(),
        };
    }
    for (at, &first) in firsts.iter().enumerate().filter(|(at, first)| at != *first) {
        let is_wanted = entries[first].group.examples.len() < MOST_EXAMPLES
            && entries[first].example().is_some();
        let example = entries[at]
            .example()
            .filter(|other| is_wanted && !entries[first].has_example(settings, other));
        let example = example.map(str::to_owned);
        entries[first].group.examples.extend(example);
    }
    let worths: Vec<i32> = entries.iter().map(Entry::worth).collect();
    let mut ranked: Vec<_> = firsts.into_iter().zip(entries).collect();
    ranked.sort_by_key(|(first, _)| (Reverse(worths[*first]), *first));
    Ok(ranked.into_iter().map(|(_, entry)| entry).collect())
}

/// Replays the drafts whose stored verdict is not about their present files.
pub fn verify_stale<'a>(settings: &Settings, entries: impl IntoIterator<Item = &'a mut Entry>) {
    for entry in entries
        .into_iter()
        .filter(|entry| entry.verification.is_none() && entry.faults.is_empty())
    {
        // That is no fault of the draft's.
        if matches!(settings.sandbox_if_any(), Ok(None)) {
            return;
        }
        entry.verification = entry.unless_faulty(verify::check(settings, &entry.path));
    }
}

impl Entry {
    pub fn read(settings: &Settings, library: &Library, name: String) -> Self {
        let mut entry = Self {
            path: settings.drafts.join(&name),
            name,
            ..Self::default()
        };
        entry.report = entry.unless_faulty(Report::read(&entry.path)).flatten();
        entry.project = verify::project(&entry.path, settings);
        entry.rejected = entry
            .unless_faulty(Rejection::read(&entry.path))
            .flatten()
            .map(|it| it.reason);
        if entry.report.is_none() && !entry.path.join(skill::SKILL_FILE).exists() {
            return entry;
        }
        let Some(files) = entry.unless_faulty(Files::read(&entry.path)) else {
            return entry;
        };
        if let Some(edited) = entry.report.as_ref().map(Report::edited) {
            entry.edited = entry.unless_faulty(edited).unwrap_or_default();
        }
        let unedited = entry.report.as_ref().filter(|_| entry.edited.is_empty());
        entry.verification = unedited.map(|report| report.verification.clone());
        entry.manifest = entry.unless_faulty(Manifest::of(&files)).flatten();
        let kept = entry
            .report
            .iter()
            .flat_map(|report| &report.steps)
            .filter(|step| step.ruling.kept);
        let kept: Vec<&str> = kept.filter_map(|step| step.command.as_deref()).collect();
        entry.fingerprint = Fingerprint::of(&files, &kept);
        entry.digest = Some(files.digest());
        if let Ok(Some(installed)) = library.current(&entry.name) {
            entry.promoted = Receipt::of(&installed)
                .ok()
                .flatten()
                .map(|receipt| receipt.checked)
                == entry.digest;
            entry.replaces = !entry.promoted;
        }
        entry
    }

    pub fn unless_faulty<T>(
        &mut self,
        result: std::result::Result<T, impl Into<Error>>,
    ) -> Option<T> {
        result
            .map_err(|fault| self.faults.push(Error::sentence(&fault.into())))
            .ok()
    }

    /// How much a reviewer's time on it is likely to pay: it is proven, the task recurs, and it is
    /// more than a one-liner with fixed values. Only the order of two such numbers means anything.
    fn worth(&self) -> i32 {
        let proof = match self.verdict() {
            _ if !self.faults.is_empty() => -4,
            Some(Verdict::Pass) => 6,
            Some(Verdict::Partial) => 4,
            // Someone has worked on it.
            None => 3,
            Some(Verdict::Unverified) => 0,
            Some(Verdict::Fail) => -2,
        };
        let repeats = 2 * self.group.seen.saturating_sub(1).min(2 * OFTEN) as i32;
        let substance = self.report.as_ref().map_or(0, |report| {
            let kept = report.steps.iter().filter(|step| step.ruling.kept).count();
            [
                !report.goal.is_empty(),
                !report.parameters.is_empty(),
                kept > 1,
            ]
            .into_iter()
            .map(i32::from)
            .sum()
        });
        let is_in_library = self
            .group
            .skill
            .as_ref()
            .is_some_and(|skill| *skill != self.name);
        proof + repeats + substance - if is_in_library { 6 } else { 0 }
    }

    /// Its recording, if a replay has reproduced that.
    fn example(&self) -> Option<&str> {
        let report = self
            .report
            .as_ref()
            .filter(|report| self.waits() && report.verdict <= Verdict::Partial)?;
        Some(&report.recording)
    }

    /// Also true if its recording is not on this machine, since it can then take no more.
    fn has_example(&self, settings: &Settings, other: &str) -> bool {
        let plan = || {
            let recordings = settings.recordings().ok().filter(|it| it.has(other))?;
            let own = self.example()?;
            synthesizer::Plan::load(&recordings.folder(own), &recordings.outline(own).ok()?).ok()
        };
        plan().is_none_or(|plan| plan.with.iter().any(|known| known == other))
    }

    /// The command that makes one skill of it and its near-duplicates.
    pub fn merge_command(&self) -> Option<String> {
        let own = self.example().filter(|_| !self.group.examples.is_empty())?;
        Some(format!(
            "skillrec draft {} --with {}",
            shell::quote(own),
            shell::join(&self.group.examples)
        ))
    }

    pub fn waits(&self) -> bool {
        !self.promoted && self.rejected.is_none()
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.verification
            .as_ref()
            .map(|verification| verification.verdict)
    }

    /// The verdict, or why there is none.
    pub fn standing(&self) -> String {
        match self.verdict() {
            _ if !self.faults.is_empty() => "broken".to_owned(),
            Some(verdict) => verdict.to_string(),
            None if self.report.is_some() => "edited".to_owned(),
            None => "not run".to_owned(),
        }
    }

    /// `3 of 11`.
    pub fn kept(&self) -> String {
        let Some(Report { steps, .. }) = &self.report else {
            return String::new();
        };
        format!(
            "{} of {}",
            steps.iter().filter(|step| step.ruling.kept).count(),
            steps.len()
        )
    }

    pub fn json(&self) -> Value {
        let steps = self.report.as_ref().map(|report| &report.steps);
        json!({
            "name": self.name,
            "path": self.path.to_string_lossy(),
            "recording": self.report.as_ref().map(|report| &report.recording),
            "project": self.project.as_ref().map(|project| project.to_string_lossy()),
            "goal": self.report.as_ref().map(|report| &report.goal),
            "verdict": self.verdict(),
            "steps_kept": steps.map(|steps| steps.iter().filter(|step| step.ruling.kept).count()),
            "steps_recorded": steps.map(Vec::len),
            "edited": self.edited,
            "rejected": self.rejected,
            "promoted": self.promoted,
            "group": self.group.first,
            "seen": self.group.seen,
            "with": self.group.examples,
            "like_skill": self.group.skill,
            "concerns": concerns::of(self),
        })
    }
}
