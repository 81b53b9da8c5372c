//! Verifying skills with what this machine knows of them.

pub mod changed;
pub mod drift;
pub mod targets;

use std::path::{Path, PathBuf};

use verifier::{Options, Report, Verdict};

use crate::{Result, Settings, Status};

pub fn status(report: &Report) -> Status {
    match report.verdict {
        Verdict::Pass => Status::Success,
        Verdict::Partial if report.accepted => Status::Success,
        Verdict::Partial | Verdict::Unverified => Status::Unproven,
        Verdict::Fail => Status::CheckFailed,
    }
}

pub fn check(settings: &Settings, skill_dir: &Path) -> Result<Report> {
    check_with(settings, skill_dir, Options::default())
}

/// The `callees` that are `asked` for take the place of the library's skills of their names.
pub fn check_with(settings: &Settings, skill_dir: &Path, asked: Options) -> Result<Report> {
    crate::installed::refuse_newer_receipt(skill_dir)?;
    let known = options(settings, skill_dir);
    let callees = crate::calls::resolve(settings, skill_dir, &asked.callees)?;
    let recorded_path = asked.recorded_path.or(known.recorded_path);
    let options = Options {
        recorded_path,
        callees,
        accepted: asked.accepted.or(known.accepted),
        ..asked
    };
    Ok(verifier::verify(skill_dir, &settings.sandbox()?, &options)?)
}

/// What this machine knows of a skill: where it was recorded, and what was accepted at its
/// promotion.
pub fn options(settings: &Settings, skill_dir: &Path) -> Options {
    let recorded_path = workspace(skill_dir, settings).filter(|workspace| workspace.is_dir());
    let receipt = skill::Receipt::read(skill_dir).ok().flatten();
    Options {
        recorded_path,
        accepted: receipt.and_then(|receipt| receipt.accepted_partial),
        ..Options::default()
    }
}

/// The project in which the skill was recorded. For a worktree that is its main checkout.
pub(crate) fn project(skill_dir: &Path, settings: &Settings) -> Option<PathBuf> {
    let workspace = workspace(skill_dir, settings).filter(|path| path.is_absolute())?;
    Some(recorder::main_checkout(&workspace))
}

/// Where the skill was recorded, if its recording is still here.
fn workspace(skill_dir: &Path, settings: &Settings) -> Option<PathBuf> {
    let name = skill_dir.file_name()?.to_str()?;
    // The draft's report may have come with a clone, so it only says which of this user's
    // recordings to ask.
    let report = std::fs::read(settings.drafts.join(format!("{name}.json"))).ok();
    let report = report
        .and_then(|json| serde_json::from_slice::<serde_json::Value>(&json).ok())
        .unwrap_or_default();
    let name = report["recording"].as_str().unwrap_or(name);
    let recordings = settings
        .home
        .is_dir()
        .then(|| recorder::Recordings::open(&settings.home))?
        .ok()?;
    Some(recordings.outline(name).ok()?.workspace)
}

/// Such as "cases `a`, `b`".
pub(crate) fn failed_cases(report: &Report) -> String {
    let failed = report
        .cases
        .iter()
        .filter(|case| case.verdict == Verdict::Fail);
    let names: Vec<&str> = failed.map(|case| case.name.as_str()).collect();
    format!(
        "case{} `{}`",
        if names.len() == 1 { "" } else { "s" },
        names.join("`, `")
    )
}
