//! The checks that replay the skill.

use std::path::Path;

use common::Hint;
use skill::Files;
use verifier::cases::Suite;
use verifier::replay::{Job, Stage, Start};
use verifier::sandbox::{Kind, Scratch};
use verifier::{Options, Report, Verdict};

use super::{Allowances, Check, Checked};
use crate::error::Result;
use crate::eval::Standing;
use crate::settings::{Policy, Settings};
use crate::verify;
use common::display;

impl Checked {
    /// Verifies `copy`, which holds the files that were read from `source`.
    pub(super) fn prove(&mut self, settings: &Settings, source: &Path, copy: &Path, allow: Allowances) -> Result<()> {
        // Having no sandbox is no fault of the skill's, so it is an error and not a refusal.
        settings.sandbox()?;
        match verify::check_with(settings, copy, Options { repeat: settings.policy.replays, ..Options::default() }) {
            Ok(report) => self.judge(Report { path: source.to_owned(), ..report }, &settings.policy, allow),
            Err(error) => {
                let reason = error.sentence().replace(&*copy.to_string_lossy(), &display::path(source));
                self.refuse(Check::Verify, reason, error.hints.join("; "));
                return Ok(());
            }
        }
        self.run_earlier_cases(settings, copy, allow)
    }

    fn judge(&mut self, report: Report, policy: &Policy, allow: Allowances) {
        let notes = report.notes.join("; ");
        match report.verdict {
            Verdict::Fail => {
                let reason = format!("verification failed in {}", failed_cases(&report));
                self.refuse(Check::Verify, reason, format!("fix it until `skillrec verify {}` passes", self.name));
            }
            Verdict::Partial | Verdict::Unverified if policy.require_pass => {
                let reason = format!("the verdict is {}, and skillrec.toml has `require_pass`", report.verdict);
                self.refuse(Check::Policy, reason, "make every step run in a replay, or change the policy");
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
        if report.verdict == Verdict::Unverified && policy.replays > 0 && !policy.require_pass {
            let reason = format!("skillrec.toml asks for {} steady replays, and none proved anything", policy.replays);
            self.refuse(Check::Policy, reason, "add cases to tests/cases.yaml, or change the policy");
        }
        self.verdict = report.verdict;
        self.verification = Some(report);
    }

    /// Asks each tool that the cases need for its version. A stranger's skill may list any program, so only in a sandbox.
    pub(super) fn note_tool_versions(&mut self, settings: &Settings, suite: &Suite) -> Result<()> {
        let sandbox = settings.sandbox()?;
        if !self.refusals.is_empty() || sandbox.kind() == Kind::None {
            return Ok(());
        }
        let tools: Vec<&str> = suite.tools.iter().map(String::as_str).chain(["bash"]).collect();
        let script = format!("set -- {}\n{}", common::shell::join(&tools), include_str!("versions.sh"));
        let store = snapshot::Store::temporary()?;
        let start = Start { tree: [].into(), store, folder: "empty".into(), recorded_path: None, borrowed: Vec::new() };
        let run = Stage::new(&sandbox, start)?.run(&Job { script, env: suite.env.clone(), ..Job::default() })?;
        for (index, tool) in tools.into_iter().enumerate() {
            let said = run.notes.get(&format!("version-{index}")).map(|said| String::from_utf8_lossy(said));
            // Some tools add where they are installed, which would put a home folder into the receipt.
            let line = said.as_deref().unwrap_or_default().lines().find(|line| line.contains(char::is_numeric));
            let version = line.and_then(|line| line.split(" from /").next()).unwrap_or("unknown");
            self.tools.insert(tool.to_owned(), version.trim().chars().filter(|c| !c.is_control()).take(80).collect());
        }
        Ok(())
    }

    /// Compares what `skillrec eval` found for these very bytes with what the policy asks.
    pub(super) fn weigh_trials(&mut self, policy: &Policy, source: &Path) {
        if policy.eval_runs == 0 && policy.eval_score == 0.0 {
            return;
        }
        let trials = if policy.eval_runs > 0 { policy.eval_runs } else { 10 };
        let remedy = format!("run `skillrec eval {} --trials {trials}` after the last edit", self.name);
        let standing = match Standing::read(source, &self.files.digest()) {
            Ok(Some(standing)) => standing,
            Ok(None) => {
                return self.refuse(
                    Check::Policy,
                    "skillrec.toml asks for `eval` trials, and these files have had none",
                    remedy,
                );
            }
            Err(error) => return self.refuse(Check::Policy, common::sentence(&error), error.hints().join("; ")),
        };
        if standing.streak < policy.eval_runs {
            let reason = format!(
                "skillrec.toml asks for {} good trials in a row, and there are {}",
                policy.eval_runs, standing.streak
            );
            self.refuse(Check::Policy, reason, &remedy);
        }
        if standing.rate() < policy.eval_score {
            let Standing { successes, trials, .. } = standing;
            let reason = format!(
                "skillrec.toml asks for an `eval` score of {}, and {successes} of {trials} trials succeeded",
                policy.eval_score
            );
            self.refuse(Check::Policy, reason, format!("make SKILL.md clearer, then {remedy}"));
        }
    }

    /// Whether the same unproven steps were accepted for the installed version.
    fn was_accepted(&self, report: &Report) -> bool {
        report.partial_digest.is_some() && report.partial_digest == skill::accepted_partial(&self.path)
    }

    fn run_earlier_cases(&mut self, settings: &Settings, copy: &Path, allow: Allowances) -> Result<()> {
        let same_cases = |installed: &&Files| tests(installed).eq(tests(&self.files));
        let Some(installed) = self.installed.as_ref().filter(|installed| !same_cases(installed)) else { return Ok(()) };
        let scratch = Scratch::new()?;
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
                let cause = error.sentence().replace(&*scratch.path().to_string_lossy(), &display::path(&self.path));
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
