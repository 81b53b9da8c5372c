//! The checks that replay the skill.

use std::path::{Path, PathBuf};

use common::Hint;
use skill::{Files, Receipt, Trials};
use verifier::cases::{self, Case, Suite};
use verifier::replay::{Job, Stage, Start};
use verifier::sandbox::{Kind, Scratch};
use verifier::{Options, Report, Verdict};

use super::{Allowances, Check, Checked, Refusal};
use crate::callers;
use crate::error::Result;
use crate::eval::Standing;
use crate::settings::{Policy, Settings};
use crate::verify::{self, failed_cases};
use common::display;

impl Checked {
    /// Verifies `copy`, which holds the files that were read from `source`, and then the skills
    /// that call it.
    pub(super) fn prove(
        &mut self,
        settings: &Settings,
        source: &Path,
        copy: &Path,
        callees: Vec<PathBuf>,
        allow: Allowances,
    ) -> Result<()> {
        // Having no sandbox is no fault of the skill's, so it is an error and not a refusal.
        settings.sandbox()?;
        let options = Options {
            repeat: settings.policy.replays,
            callees: callees.clone(),
            ..Options::default()
        };
        let mut verified = verify::check_with(settings, copy, options.clone());
        let inherited = verified.as_ref().map_or(Ok(Vec::new()), |report| {
            self.inherited_failures(copy, report)
        })?;
        if !inherited.is_empty() {
            self.retire(copy, inherited, allow)?;
            verified = verify::check_with(settings, copy, options);
        }
        match verified {
            Ok(report) => self.judge(
                Report {
                    path: source.to_owned(),
                    ..report
                },
                &settings.policy,
                allow,
            ),
            Err(error) => {
                let reason = error
                    .sentence()
                    .replace(&*copy.to_string_lossy(), &display::path(source));
                self.refuse(Check::Verify, reason, error.hints.join("; "));
                return Ok(());
            }
        }
        self.run_earlier_cases(settings, copy, callees, allow)?;
        for reason in callers::broken_callers(settings, &self.library, copy)? {
            let remedy = "keep the caller working, or `skillrec archive` it until it has a version that fits";
            self.refuse(Check::Calls, reason, remedy);
        }
        Ok(())
    }

    /// The failed cases that the draft took over from the installed version. They show a break, and
    /// no fault.
    fn inherited_failures(&self, copy: &Path, report: &Report) -> Result<Vec<String>> {
        let Some(previous) = self
            .previous
            .as_ref()
            .filter(|_| report.verdict == Verdict::Fail)
        else {
            return Ok(Vec::new());
        };
        let (scratch, store) = (Scratch::new()?, snapshot::Store::temporary()?);
        previous.write(scratch.path())?;
        let [old, new] =
            [scratch.path(), copy].map(|folder| cases::read(folder, &store).unwrap_or_default());
        // A taken-over case may have another name and kind, and more arguments, which spell out the
        // old defaults.
        let is_inherited = |case: &Case| {
            let is_same = |old: &Case| {
                (&old.expected, &old.files, &old.setup)
                    == (&case.expected, &case.files, &case.setup)
                    && case.args.starts_with(&old.args)
            };
            case.kind != cases::Kind::Normal && old.cases.iter().any(is_same)
        };
        let (failed, passed): (Vec<_>, Vec<_>) = report
            .cases
            .iter()
            .partition(|case| case.verdict == Verdict::Fail);
        let find = |name: &str| new.cases.iter().find(|case| case.name == name);
        let only_inherited_fail = failed
            .iter()
            .all(|failed| find(&failed.name).is_some_and(is_inherited));
        let has_own_proof = passed.iter().any(|case| case.kind == cases::Kind::Normal);
        let names = failed.iter().map(|case| case.name.clone());
        Ok(if only_inherited_fail && has_own_proof {
            names.collect()
        } else {
            Vec::new()
        })
    }

    /// Takes cases out of the files that will be installed. Only an accepted break lets those
    /// through.
    fn retire(&mut self, copy: &Path, names: Vec<String>, allow: Allowances) -> Result<()> {
        let store = snapshot::Store::temporary()?;
        let mut suite = cases::read(copy, &store)?;
        suite.cases.retain(|case| !names.contains(&case.name));
        snapshot::remove_all(&copy.join("tests"))?;
        cases::write(copy, &suite, &store)?;
        self.files = Files::read(copy)?;
        self.note_break(
            format!(
                "it fails `{}`, taken over from the installed version",
                names.join("`, `")
            ),
            allow,
        );
        self.retired = names;
        Ok(())
    }

    fn note_break(&mut self, reason: String, allow: Allowances) {
        if allow.accept_break {
            self.warnings.push(reason);
        } else if !self.breaks {
            self.refuse(
                Check::Break,
                reason,
                "keep them passing, or pass --accept-break for a major version",
            );
        }
        self.breaks = true;
    }

    fn judge(&mut self, report: Report, policy: &Policy, allow: Allowances) {
        let notes = report.notes.join("; ");
        match report.verdict {
            Verdict::Fail => {
                let reason = format!("verification failed in {}", failed_cases(&report));
                self.refuse(
                    Check::Verify,
                    reason,
                    format!("fix it until `skillrec verify {}` passes", self.name),
                );
            }
            Verdict::Partial | Verdict::Unverified if policy.require_pass => {
                let reason = format!(
                    "the verdict is {}, and skillrec.toml has `require_pass`",
                    report.verdict
                );
                self.refuse(
                    Check::Policy,
                    reason,
                    "make every step run in a replay, or change the policy",
                );
            }
            Verdict::Partial if !allow.accept_partial && !self.was_accepted(&report) => {
                let ran = format!("{} of {} steps ran", report.steps_run, report.steps);
                let reason = format!(
                    "it is only partly proven: {}",
                    if report.stood_in.is_empty() {
                        notes
                    } else {
                        ran
                    }
                );
                self.refuse(
                    Check::Partial,
                    reason,
                    "read what was not proven, then pass --accept-partial",
                );
            }
            Verdict::Unverified if !allow.accept_unverified => {
                let remedy = "add cases to tests/cases.yaml, or pass --accept-unverified";
                self.refuse(
                    Check::Unverified,
                    format!("it is unverified: {notes}"),
                    remedy,
                );
            }
            _ => {}
        }
        if report.verdict == Verdict::Unverified && policy.replays > 0 && !policy.require_pass {
            let reason = format!(
                "skillrec.toml asks for {} steady replays, and none proved anything",
                policy.replays
            );
            self.refuse(
                Check::Policy,
                reason,
                "add cases to tests/cases.yaml, or change the policy",
            );
        }
        self.verdict = report.verdict;
        self.verification = Some(report);
    }

    /// Asks each tool that the cases need for its version. A stranger's skill may list any program,
    /// so only in a sandbox.
    pub(super) fn note_tool_versions(&mut self, settings: &Settings, suite: &Suite) -> Result<()> {
        let sandbox = settings.sandbox()?;
        if !self.refusals.is_empty() || sandbox.kind() == Kind::None {
            return Ok(());
        }
        let tools: Vec<&str> = suite
            .tools
            .iter()
            .map(String::as_str)
            .chain(["bash"])
            .collect();
        let script = format!(
            "set -- {}\n{}",
            common::shell::join(&tools),
            include_str!("versions.sh")
        );
        let store = snapshot::Store::temporary()?;
        let start = Start {
            tree: [].into(),
            store,
            folder: "empty".into(),
            recorded_path: None,
            borrowed: Vec::new(),
        };
        let run = Stage::new(&sandbox, start)?.run(&Job {
            script,
            env: suite.env.clone(),
            ..Job::default()
        })?;
        for (index, tool) in tools.into_iter().enumerate() {
            let said = run
                .notes
                .get(&format!("version-{index}"))
                .map(|said| String::from_utf8_lossy(said));
            // Some tools add where they are installed, which would put a home folder into the
            // receipt.
            let line = said
                .as_deref()
                .unwrap_or_default()
                .lines()
                .find(|line| line.contains(char::is_numeric));
            let version = line
                .and_then(|line| line.split(" from /").next())
                .unwrap_or("unknown");
            self.tools.insert(
                tool.to_owned(),
                version
                    .trim()
                    .chars()
                    .filter(|c| !c.is_control())
                    .take(80)
                    .collect(),
            );
        }
        Ok(())
    }

    /// Compares what `skillrec eval` found for these very bytes with what the policy asks.
    pub(super) fn weigh_trials(&mut self, policy: &Policy, source: &Path) {
        match Standing::read(source, &self.source_digest) {
            Ok(standing) => {
                self.trials = standing.map(
                    |Standing {
                         trials,
                         successes,
                         streak,
                         ..
                     }| Trials {
                        trials,
                        successes,
                        streak,
                    },
                );
                self.refusals
                    .extend(unmet_trials(policy, &self.name, self.trials.as_ref()));
            }
            Err(_) if !policy.asks_for_trials() => {}
            Err(error) => self.refuse(
                Check::Policy,
                common::sentence(&error),
                error.hints().join("; "),
            ),
        }
    }

    /// Whether the same unproven steps were accepted for the installed version.
    fn was_accepted(&self, report: &Report) -> bool {
        let accepted = Receipt::read(&self.path)
            .ok()
            .flatten()
            .and_then(|receipt| receipt.accepted_partial);
        accepted.is_some() && accepted == report.partial_digest
    }

    fn run_earlier_cases(
        &mut self,
        settings: &Settings,
        copy: &Path,
        callees: Vec<PathBuf>,
        allow: Allowances,
    ) -> Result<()> {
        let same_cases = |installed: &&Files| tests(installed).eq(tests(&self.files));
        let Some(installed) = self
            .previous
            .as_ref()
            .filter(|installed| !same_cases(installed))
        else {
            return Ok(());
        };
        let scratch = Scratch::new()?;
        installed.write(scratch.path())?;
        if !cases::exist(scratch.path()) {
            return Ok(());
        }
        let options = Options {
            cases_from: Some(scratch.path().to_owned()),
            callees,
            ..Options::default()
        };
        let result = verify::check_with(settings, copy, options);
        let reason = match &result {
            Ok(report) if report.verdict == Verdict::Fail => Some(format!(
                "it fails the installed version's {}",
                failed_cases(report)
            )),
            Ok(report) if !report.missing.is_empty() => Some(format!(
                "the installed version's cases cannot run without {}",
                report.missing.join(", ")
            )),
            Ok(_) => None,
            Err(error) => {
                let cause = error.sentence().replace(
                    &*scratch.path().to_string_lossy(),
                    &display::path(&self.path),
                );
                Some(format!("the installed version's cases cannot run: {cause}"))
            }
        };
        self.earlier_cases = result.ok().map(|report| Report {
            path: self.path.clone(),
            ..report
        });
        reason
            .into_iter()
            .for_each(|reason| self.note_break(reason, allow));
        Ok(())
    }
}

/// What the policy asks of `eval` that these trials do not meet.
pub(super) fn unmet_trials(policy: &Policy, name: &str, trials: Option<&Trials>) -> Vec<Refusal> {
    let Policy {
        eval_runs,
        eval_score,
        ..
    } = *policy;
    let wanted = if eval_runs > 0 { eval_runs } else { 10 };
    let remedy = format!(
        "run `skillrec eval {name} --trials {wanted}` after the last edit, and before promoting"
    );
    let mut unmet = Vec::new();
    let mut refuse = |what: String| {
        unmet.push(Refusal::new(
            Check::Policy,
            format!("skillrec.toml asks for {what}"),
            &remedy,
        ))
    };
    match trials {
        None if policy.asks_for_trials() => {
            refuse("`eval` trials, and these files have had none".into())
        }
        None => {}
        Some(&Trials {
            trials,
            successes,
            streak,
        }) => {
            if streak < eval_runs {
                refuse(format!(
                    "{eval_runs} good trials in a row, and there are {streak}"
                ));
            }
            if (successes as f64 / trials.max(1) as f64) < eval_score {
                refuse(format!(
                    "an `eval` score of {eval_score}, and {successes} of {trials} trials succeeded"
                ));
            }
        }
    }
    unmet
}

fn tests(files: &Files) -> impl Iterator<Item = impl PartialEq + '_> {
    files.own().filter(|(path, _)| path.starts_with("tests"))
}
