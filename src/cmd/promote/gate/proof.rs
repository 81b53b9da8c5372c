//! The checks that replay the skill.

use std::path::Path;

use skill::Files;
use verifier::{Options, Report, Verdict};

use super::{Allowances, Check, Checked};
use crate::cmd::verify;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::ui;

impl Checked {
    /// Verifies `copy`, which holds the files that were read from `source`.
    pub(super) fn prove(&mut self, settings: &Settings, source: &Path, copy: &Path, allow: Allowances) -> Result<()> {
        // Having no sandbox is no fault of the skill's, so it is an error and not a refusal.
        settings.sandbox()?;
        match verify::check_with(settings, copy, Options { repeat: settings.policy.replays, ..Options::default() }) {
            Ok(report) => self.judge(Report { path: source.to_owned(), ..report }, allow),
            Err(error) => {
                let reason = sentence(&error).replace(&*copy.to_string_lossy(), &ui::path(source));
                self.refuse(Check::Verify, reason, error.hints.join("; "));
                return Ok(());
            }
        }
        self.run_earlier_cases(settings, copy, allow)
    }

    fn judge(&mut self, report: Report, allow: Allowances) {
        let notes = report.notes.join("; ");
        match report.verdict {
            Verdict::Fail => {
                let reason = format!("verification failed in {}", failed_cases(&report));
                self.refuse(Check::Verify, reason, format!("mend it until `skillrec verify {}` passes", self.name));
            }
            Verdict::Partial if !allow.accept_partial && !self.was_accepted(&report) => {
                let ran = format!("{} of {} steps ran", report.steps_run, report.steps);
                let reason =
                    format!("it is only partly proven: {}", if report.stood_in.is_empty() { notes } else { ran });
                self.refuse(Check::Partial, reason, "read what was not proven, then pass --accept-partial");
            }
            Verdict::Unverified if !allow.accept_unverified => {
                let remedy = "add cases to tests/cases.yaml, or pass --accept-unverified";
                self.refuse(Check::Unverified, format!("it is unverified: {notes}"), remedy);
            }
            _ => {}
        }
        self.verdict = report.verdict;
        self.verification = Some(report);
    }

    /// Whether the same unproven steps were accepted for the installed version.
    fn was_accepted(&self, report: &Report) -> bool {
        report.partial_digest.is_some() && report.partial_digest == skill::accepted_partial(&self.path)
    }

    fn run_earlier_cases(&mut self, settings: &Settings, copy: &Path, allow: Allowances) -> Result<()> {
        let same_cases = |installed: &&Files| tests(installed).eq(tests(&self.files));
        let Some(installed) = self.installed.as_ref().filter(|installed| !same_cases(installed)) else { return Ok(()) };
        let scratch = tempfile::Builder::new().prefix("skillrec-gate-").tempdir()?;
        installed.write(scratch.path())?;
        if !verifier::cases::exist(scratch.path()) {
            return Ok(());
        }
        let options = Options { cases_from: Some(scratch.path().to_owned()), ..Options::default() };
        let result = verify::check_with(settings, copy, options);
        let reason = match &result {
            Ok(report) if report.verdict == Verdict::Fail => {
                Some(format!("it fails the installed version's {}", failed_cases(report)))
            }
            Ok(report) if !report.missing.is_empty() => {
                Some(format!("the installed version's cases cannot run without {}", report.missing.join(", ")))
            }
            Ok(_) => None,
            Err(error) => {
                let cause = sentence(error).replace(&*scratch.path().to_string_lossy(), &ui::path(&self.path));
                Some(format!("the installed version's cases cannot run: {cause}"))
            }
        };
        self.earlier_cases = result.ok().map(|report| Report { path: self.path.clone(), ..report });
        self.breaks = reason.is_some();
        match reason {
            Some(reason) if allow.accept_break => self.warnings.push(reason),
            Some(reason) => {
                self.refuse(Check::Break, reason, "keep them passing, or pass --accept-break for a major version")
            }
            None => {}
        }
        Ok(())
    }
}

fn tests(files: &Files) -> impl Iterator<Item = impl PartialEq + '_> {
    files.own().filter(|(path, _)| path.starts_with("tests"))
}

fn failed_cases(report: &Report) -> String {
    let failed = report.cases.iter().filter(|case| case.verdict == Verdict::Fail);
    let names: Vec<&str> = failed.map(|case| case.name.as_str()).collect();
    format!("case{} `{}`", if names.len() == 1 { "" } else { "s" }, names.join("`, `"))
}

fn sentence(error: &Error) -> String {
    std::iter::once(&error.message).chain(&error.causes).map(String::as_str).collect::<Vec<_>>().join(": ")
}
