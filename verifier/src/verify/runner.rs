//! Runs one case, and judges it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Instant;

use rayon::prelude::*;
use snapshot::{Change, Entry, RelPath};

use super::tested::{SCRIPT, TestedSkill};
use super::{CaseReport, DOCUMENTED, Options, Verdict};
use crate::cases::{Case, Kind, Rule, StandIn, StandInKind, Suite};
use crate::outcome::mask::Matcher;
use crate::outcome::{Expected, Form, HOME, Inputs, Mismatch, Observed, text};
use crate::replay::{End, Job, Reach, Run, Stage};
use crate::{Result, hook};

/// Wide enough that rendering an answer breaks no line that a program would print.
const COLUMNS: u16 = 500;

pub(super) struct CaseRunner<'a> {
    pub(super) stage: &'a Stage,
    pub(super) suite: &'a Suite,
    pub(super) tested: &'a TestedSkill,
    pub(super) options: &'a Options,
    /// What turns the stage's start state into the suite's.
    pub(super) base: &'a [Change],
}

/// A case's report, and the prerequisites that it lacked.
pub(super) type Judged = (CaseReport, Vec<String>);

pub struct CaseRun {
    pub run: Run,
    pub observed: Observed,
    /// Faults in how the script ran, which no new expected result would fix.
    pub faults: Vec<Mismatch>,
    pub differences: Vec<Mismatch>,
}

impl CaseRun {
    pub fn mismatches(&self) -> Vec<Mismatch> {
        [&self.faults[..], &self.differences].concat()
    }

    fn failed(&self) -> bool {
        !self.faults.is_empty() || !self.differences.is_empty()
    }
}

/// How a run ended, to follow its subject in a sentence.
pub fn ending(end: &End) -> String {
    match end {
        End::Exited(code) => format!("exited with status {code}"),
        End::TimedOut => "ran out of time".into(),
        End::Limit(limit) => format!("went over a limit: {limit}"),
    }
}

impl CaseRunner<'_> {
    /// Runs `script` as the given case.
    pub(super) fn judge(&self, case: &Case, script: &str) -> Result<Judged> {
        let began = Instant::now();
        let job = self.job(case, script)?;
        let runs = self.options.repeat.max(1);
        let mut attempts = (0..runs)
            .into_par_iter()
            .map(|_| self.attempt(case, &job))
            .collect::<Result<Vec<_>>>()?;
        if case.kind == Kind::Normal
            && case.name != DOCUMENTED
            && !attempts.iter().any(CaseRun::failed)
        {
            let skipped = self.skipped_for_users(case, script)?;
            attempts
                .iter_mut()
                .for_each(|attempt| attempt.faults.clone_from(&skipped));
        }
        let shown = attempts
            .iter()
            .find(|attempt| attempt.failed())
            .unwrap_or(&attempts[0]);
        let mut report = CaseReport {
            name: case.name.clone(),
            kind: case.kind,
            about: case.about.clone(),
            masks: case
                .expected
                .as_ref()
                .map(Expected::masks)
                .unwrap_or_default(),
            runs,
            unpinned: shown.run.unpinned.iter().cloned().collect(),
            seconds: began.elapsed().as_secs_f64(),
            ..CaseReport::default()
        };
        let missing = lacking(&shown.run);
        if !missing.is_empty() {
            report.note = Some(format!("needs {}", missing.join(", ")));
            return Ok((report, missing));
        }
        report.failures = attempts.iter().filter(|attempt| attempt.failed()).count();
        if let Some(folder) = &self.options.keep {
            let mut tree = self.stage.start().tree.clone();
            snapshot::apply(&mut tree, &[&job.before[..], &shown.run.changes].concat());
            snapshot::restore(&tree, &self.stage.start().store, folder)?;
        }
        let has_result =
            !case.changes_nothing() && (case.expected.is_some() || case.rules.is_empty());
        if self.options.update && has_result && shown.faults.is_empty() {
            self.propose(case, &job, shown, &mut report)?;
        }
        if shown.failed() {
            report.verdict = Verdict::Fail;
            report.mismatches = shown.mismatches();
            report.stderr = text::tail(&skill::secrets::with_dummies(
                Path::new(""),
                &shown.run.stderr,
            ));
        } else {
            report.note = self.proves_nothing(case, shown).map(String::from);
            report.verdict = match (
                &report.note,
                case.stand_ins.is_empty() && job.cassette.changes_sent(&shown.run).next().is_none(),
            ) {
                (Some(_), _) => Verdict::Unverified,
                (None, true) => Verdict::Pass,
                (None, false) => Verdict::Partial,
            };
        }
        Ok((report, Vec::new()))
    }

    pub(super) fn job(&self, case: &Case, script: &str) -> Result<Job> {
        let mut job = self.job_without_hook(case, script)?;
        // Even a case with no stand-ins gets the hook, so that it cannot reach an external step unnoticed.
        let mut cases = self.suite.cases.iter().chain([case]);
        let is_hooked = cases.any(|case| case.mocked().next().is_some());
        if is_hooked || !case.stand_ins.is_empty() {
            if !is_hooked {
                job.script.insert_str(0, "unset SKILLREC_HOOK\n");
            }
            hook::supply(&case.stand_ins, &mut job, &self.stage.start().store)?;
        }
        Ok(job)
    }

    /// The mocked steps that a user's run would leave out. The script can tell a replay by its hook, so one more run
    /// goes without. It ends at the first step that is an agent's or a person's.
    fn skipped_for_users(&self, case: &Case, script: &str) -> Result<Vec<Mismatch>> {
        let is_scripted = |stand_in: &&StandIn| {
            matches!(
                stand_in.kind,
                StandInKind::External | StandInKind::NotUnderstood
            )
        };
        let due: Vec<_> = case
            .stand_ins
            .iter()
            .take_while(is_scripted)
            .cloned()
            .collect();
        if due.is_empty() || self.suite.is_version_1 {
            return Ok(Vec::new());
        }
        let mut job = self.job_without_hook(case, script)?;
        hook::supply_unannounced(
            &due,
            &self.tested.tools,
            &mut job,
            &self.stage.start().store,
        )?;
        let run = self.stage.run(&job)?;
        let observed = Observed::of_job(self.stage, &job, &run, &self.suite.ignore)?;
        let matcher = Matcher::of(&observed, &self.suite.pins.time_zone);
        let mut faults = hook::check_unannounced(&due, &hook::calls(&run), |wanted, found| {
            matcher.fits(wanted, found)
        });
        faults
            .iter_mut()
            .for_each(|fault| fault.summary += " when SKILLREC_HOOK is not set, as in a real run");
        Ok(faults)
    }

    fn job_without_hook(&self, case: &Case, script: &str) -> Result<Job> {
        let tools = self
            .suite
            .tools
            .iter()
            .filter(|tool| !case.without_tools.contains(tool));
        let tools = tools
            .map(common::shell::quote_bytes)
            .collect::<Vec<_>>()
            .join(" ");
        let mut job = Job {
            script: format!(
                "set -- {tools}\n{}{script}",
                include_str!("prerequisites.sh")
            ),
            support: self.tested.support.clone(),
            ..case.job_after(self.base, self.stage, self.suite)?
        };
        if let Some(time) = self.options.time_limit {
            job.limits.time = time;
        }
        if let Some(deadline) = self.options.deadline {
            job.limits.time = job
                .limits
                .time
                .min(deadline.saturating_duration_since(Instant::now()));
        }
        Ok(job)
    }

    fn attempt(&self, case: &Case, job: &Job) -> Result<CaseRun> {
        self.assess(case, job, self.stage.run(job)?)
    }

    pub(super) fn assess(&self, case: &Case, job: &Job, run: Run) -> Result<CaseRun> {
        let mut observed = Observed::of_job(self.stage, job, &run, &self.suite.ignore)?;
        if case.expected.as_ref().is_none_or(Expected::has_answer) {
            observed.outcome.answer = Some(recorder::render(&run.stdout, COLUMNS));
        }
        let mut faults = Vec::new();
        let must_stop = case.must_stop();
        match (&run.end, must_stop) {
            (End::Exited(found), _) if case.status.is_some() => {
                let wanted = case.status.filter(|wanted| wanted != found);
                let summary =
                    |wanted| format!("exited with status {found}, but should have with {wanted}");
                faults.extend(wanted.map(|wanted| Mismatch::new(SCRIPT, summary(wanted))));
            }
            (End::Exited(0), true) => {
                faults.push(Mismatch::new(SCRIPT, "succeeded, but should have stopped"))
            }
            (End::Exited(0), _) | (End::Exited(_), true) => {}
            (end, _) => faults.push(Mismatch::new(SCRIPT, ending(end))),
        }
        let reached = run
            .attempts
            .iter()
            .filter(|attempt| !matches!(attempt.what, Reach::NeedsBubblewrap(_)));
        let runs_offline = case.stand_ins.iter().any(|stand_in| stand_in.runs_offline);
        let reached = reached.filter(|attempt| !(runs_offline && attempt.phase == hook::OFFLINE));
        faults
            .extend(reached.map(|attempt| {
                Mismatch::new(SCRIPT, format!("reached outside: {}", attempt.what))
            }));
        let answer = case
            .expected
            .as_ref()
            .filter(|_| case.dry_run)
            .and_then(|expected| expected.answer.clone());
        let nothing = Expected {
            answer,
            time_zone: self.suite.pins.time_zone.clone(),
            ..Expected::default()
        };
        let expected = if case.changes_nothing() {
            Some(&nothing)
        } else {
            case.expected.as_ref()
        };
        let calls = hook::calls(&run);
        // An error case may stop before some of its stand-ins.
        let mut due: Vec<_> = case.mocked().cloned().collect();
        if must_stop {
            due.truncate(calls.len());
        }
        let matcher = Matcher::of(&observed, &self.suite.pins.time_zone);
        if case.dry_run {
            faults.extend(
                calls
                    .iter()
                    .map(|call| Mismatch::new(format!("step {}", call.step), "ran in a dry run")),
            );
        } else {
            faults.extend(hook::check(&due, &calls, |wanted, found| {
                matcher.fits(wanted, found)
            }));
        }
        faults.extend(self.wrong_calls(case, job, &run, &observed));
        let mut differences = expected
            .map(|expected| expected.compare(&observed))
            .unwrap_or_default();
        let broken = |rule: &Rule| rule.check(&observed.outcome);
        differences.extend(case.rules.iter().filter_map(broken));
        Ok(CaseRun {
            run,
            observed,
            faults,
            differences,
        })
    }

    fn wrong_calls(&self, case: &Case, job: &Job, run: &Run, observed: &Observed) -> Vec<Mismatch> {
        let (cassette, zone) = (&job.cassette, &self.suite.pins.time_zone);
        match (case.kind, &case.cassette) {
            _ if case.dry_run => run
                .calls
                .iter()
                .map(|made| made.forbidden("was called in a dry run"))
                .collect(),
            // With a faulty input, a read may well ask for something else.
            (Kind::Error, None) => {
                let unknown = run.calls.iter().filter(|made| made.answer.is_none());
                let sent = cassette.changes_sent(run).chain(unknown);
                sent.map(|made| {
                    made.forbidden("was sent, but the script should have stopped first")
                })
                .collect()
            }
            // It may stop before some of the calls.
            _ if case.kind == Kind::Error || case.rules.contains(&Rule::Stops) => {
                cassette.wrong_calls(run, observed, zone)
            }
            _ => cassette.mismatches(run, observed, zone),
        }
    }

    /// Offers what the script gave as the case's expected result. Two more runs show what varies.
    fn propose(
        &self,
        case: &Case,
        job: &Job,
        first: &CaseRun,
        report: &mut CaseReport,
    ) -> Result<()> {
        if case.expected.is_some() && first.differences.is_empty() {
            return Ok(());
        }
        let second = self.attempt(case, job)?.observed;
        if job.pins.clock.is_none() {
            crate::outcome::wait_for_another_second(&second);
        }
        let third = self
            .attempt(
                case,
                &Job {
                    pins: job.pins.later(1),
                    ..job.clone()
                },
            )?
            .observed;
        let mut runs = [first.observed.clone(), second, third];
        let answers = self
            .suite
            .cases
            .iter()
            .filter_map(|case| case.expected.as_ref())
            .any(Expected::has_answer);
        if case.expected.is_none() && !answers && first.observed.outcome.paths().next().is_some() {
            runs.iter_mut().for_each(|run| run.outcome.answer = None);
        }
        let text = self.tested.text(&self.stage.start().store)? + &case.args.join(" ");
        let start = Some(self.stage.start());
        let inputs = Inputs {
            start,
            before: &job.before,
            text: &text,
            time_zone: &self.suite.pins.time_zone,
        };
        report.proposed = Some(Expected::learn_from(&runs[0], &runs[1..], &inputs));
        if case.expected.is_none() {
            let answer = runs[0].outcome.answer.as_ref().map(|_| String::new());
            report.mismatches = Expected {
                answer,
                ..Expected::default()
            }
            .compare(&runs[0]);
            report
                .mismatches
                .iter_mut()
                .for_each(|new| new.summary = "is new".into());
        }
        Ok(())
    }

    /// Why a case that matched says nothing about the script.
    fn proves_nothing(&self, case: &Case, attempt: &CaseRun) -> Option<&'static str> {
        if case.changes_nothing() || !case.rules.is_empty() {
            return None;
        }
        let Some(expected) = &case.expected else {
            return Some("it has no expected result yet; `skillrec verify --update` offers one");
        };
        if !attempt.run.calls.is_empty() {
            return None;
        }
        if expected.is_empty() {
            return Some("a script that does nothing would match it too");
        }
        if case.stand_ins.is_empty() {
            return None;
        }
        let supplied: Vec<_> = case
            .stand_ins
            .iter()
            .flat_map(|step| in_outcome(&step.files, &step.home_files))
            .collect();
        let supplied: BTreeMap<_, _> = supplied
            .iter()
            .map(|change| (change.path.clone(), &change.after))
            .collect();
        // A supplied file may have been given today's date in its name.
        let undated = |path: &RelPath, after: &Option<Entry>| {
            (
                path.to_string().replace(|c: char| c.is_ascii_digit(), ""),
                after.as_ref().and_then(Entry::hash).copied(),
            )
        };
        let renamed: HashSet<_> = supplied
            .iter()
            .map(|(path, after)| undated(path, after))
            .collect();
        let own: BTreeMap<_, _> = in_outcome(&attempt.run.changes, &attempt.run.home_changes)
            .filter(|change| match supplied.get(&change.path) {
                Some(after) => **after != change.after,
                None => !renamed.contains(&undated(&change.path, &change.after)),
            })
            .map(|change| (change.path.clone(), ()))
            .collect();
        let outcome = &attempt.observed.outcome;
        let own_file = outcome.items.iter().any(|(path, item)| {
            // A folder that only holds supplied files was not made by the script.
            let holder =
                item.form == Form::Folder && snapshot::below(&supplied, path).next().is_some();
            !holder && snapshot::below(&own, path).next().is_some()
        });
        let printed: HashSet<_> = case
            .stand_ins
            .iter()
            .flat_map(|step| step.stdout.lines())
            .map(str::trim)
            .chain([""])
            .collect();
        let own_answer = outcome
            .answer
            .iter()
            .flat_map(|text| text.lines())
            .any(|line| !printed.contains(line.trim()));
        (!own_file && !own_answer).then_some("stand-ins supplied its whole result")
    }
}

/// Changes in the workspace and in the home, by the paths that an outcome gives them.
fn in_outcome(changes: &[Change], home_changes: &[Change]) -> impl Iterator<Item = Change> {
    let moved = home_changes.iter().filter_map(|change| {
        Some(Change {
            path: RelPath::new(Path::new(HOME).join(&change.path)).ok()?,
            ..change.clone()
        })
    });
    changes.iter().cloned().chain(moved)
}

/// The prerequisites that `run` lacked. Without them it says nothing about the script.
fn lacking(run: &Run) -> Vec<String> {
    let tools = String::from_utf8_lossy(run.notes.get("missing").map_or(&[][..], Vec::as_slice));
    let mut missing: Vec<String> = tools.lines().map(String::from).collect();
    missing.extend(run.attempts.iter().find_map(|attempt| match &attempt.what {
        Reach::NeedsBubblewrap(why) => Some(format!("bubblewrap ({why})")),
        _ => None,
    }));
    missing
}
