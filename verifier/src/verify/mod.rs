//! Replays a skill's cases against its files as they are now, and gives the verdict.

mod absent;
mod cache;
mod digest;
mod harness;
mod report;
mod runner;
mod tested;
mod tester;
mod trial;
mod unrun;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use harness::Harness;
pub use report::{CaseReport, CassetteReport, Report, StoodIn, Verdict};
use runner::CaseRunner;
pub use runner::{CaseRun, ending};
pub(crate) use tested::files_of;
pub use tested::support_of;
use tested::{SCRIPT, TestedSkill};
pub use tester::Tester;
pub(crate) use trial::{Trial, Trials};

use crate::cases::{self, Borrowed, Case, Kind, StandInKind, Suite};
use crate::outcome::Mismatch;
use crate::replay::{Stage, Start};
use crate::{Error, Result};
use sandbox::Sandbox;

/// The name of the case that runs the command given in SKILL.md.
pub const DOCUMENTED: &str = "SKILL.md";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A folder that holds the borrowed folders and their lock files, or one such folder itself.
    pub deps: Option<PathBuf>,
    /// The recording's workspace. It is hidden from replays, and lends its folders when `deps` is not given.
    pub recorded_path: Option<PathBuf>,
    /// How often to run each case; 0 means once.
    pub repeat: usize,
    pub only_case: Option<String>,
    /// Another skill, such as the installed version, whose cases are run in place of this one's.
    pub cases_from: Option<PathBuf>,
    /// The [`Report::partial_digest`] that was accepted at promotion.
    pub accepted: Option<String>,
    /// Fills [`CaseReport::proposed`].
    pub update: bool,
    pub time_limit: Option<Duration>,
    /// When all cases are ended. If that comes, nothing is verified.
    pub deadline: Option<Instant>,
    /// The folders of the skills that it calls. A replay has each beside the skill.
    pub callees: Vec<PathBuf>,
    /// A new folder in which the workspace is left as the case left it. It goes with `only_case`.
    pub keep: Option<PathBuf>,
    /// A folder of earlier reports. One that still holds is given in place of a replay.
    pub cache: Option<PathBuf>,
}

pub fn verify(skill_dir: &Path, sandbox: &Sandbox, options: &Options) -> Result<Report> {
    let entry = cache::Entry::of(skill_dir, sandbox, options);
    if let Some(report) = entry.as_ref().and_then(|entry| entry.load(skill_dir)) {
        return Ok(report);
    }
    match Harness::open(skill_dir, sandbox, options)? {
        Some(harness) => run(skill_dir, &harness.runner())
            .inspect(|report| entry.iter().for_each(|entry| entry.store(report, &harness))),
        None if cases::exist(options.cases_from.as_deref().unwrap_or(skill_dir)) => {
            Ok(unverified(skill_dir, NO_START))
        }
        None => Ok(unverified(skill_dir, "it has no tests/cases.yaml")),
    }
}

/// Like [`verify`], on a stage that is already made. Its start state need not be quite the suite's.
pub fn verify_on(
    stage: &Stage,
    skill_dir: &Path,
    suite: &Suite,
    options: &Options,
) -> Result<Report> {
    let tested = TestedSkill::load(
        skill_dir,
        &tested::document(skill_dir)?,
        &stage.start().store,
    )?;
    let tested = tested.with_callees(&options.callees, &stage.start().store)?;
    let Some(start) = &suite.start else {
        return Ok(unverified(skill_dir, NO_START));
    };
    let base = &snapshot::diff(&stage.start().tree, start);
    run(
        skill_dir,
        &CaseRunner {
            stage,
            suite,
            tested: &tested,
            options,
            base,
        },
    )
}

const NO_START: &str = "its start state is not known, so nothing can be replayed";

fn name_of(skill_dir: &Path) -> String {
    let real = skill_dir
        .canonicalize()
        .unwrap_or_else(|_| skill_dir.to_owned());
    real.file_name()
        .map_or("skill".into(), |name| name.to_string_lossy().into())
}

fn unverified(skill_dir: &Path, why: &str) -> Report {
    Report {
        name: name_of(skill_dir),
        path: skill_dir.to_owned(),
        notes: vec![why.into()],
        ..Report::default()
    }
}

fn run(skill_dir: &Path, runner: &CaseRunner) -> Result<Report> {
    let CaseRunner {
        stage,
        suite,
        tested,
        options,
        ..
    } = runner;
    if suite.cases.is_empty() {
        return Ok(unverified(skill_dir, "it has no cases"));
    }
    let stand_ins = suite.cases.iter().flat_map(|case| &case.stand_ins);
    let mut stood_in: Vec<_> = stand_ins
        .map(|step| StoodIn {
            step: step.step,
            kind: step.kind,
            title: step.title.clone(),
            reason: step.reason.clone(),
        })
        .collect();
    stood_in.sort_by_key(|step| step.step);
    stood_in.dedup_by_key(|step| step.step);
    let is_step = |step: &&StoodIn| step.kind != StandInKind::HandOver;
    let mocked = stood_in.iter().filter(is_step).count();
    let mut report = Report {
        name: name_of(skill_dir),
        path: skill_dir.to_owned(),
        sandbox: Some(stage.sandbox().kind()),
        steps: suite.steps,
        steps_run: suite.steps.saturating_sub(mocked),
        stood_in,
        ..Report::default()
    };
    if !tested.has_script {
        report
            .cases
            .push(refused(SCRIPT, "is missing, so no case can run"));
    } else {
        let (runs, undocumented) = plan(runner)?;
        let judged = runs
            .par_iter()
            .map(|(case, script)| runner.judge(case, script))
            .collect::<Result<Vec<_>>>()?;
        let (cases, missing): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
        report.cases = cases.into_iter().chain(undocumented).collect();
        report.missing = missing
            .into_iter()
            .flatten()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
    }
    absent::excuse_failures(&mut report, suite, stage)?;
    conclude(&mut report, suite, tested, stage.start())?;
    unrun::check(&mut report, runner)?;
    if options
        .deadline
        .is_some_and(|deadline| Instant::now() >= deadline)
    {
        return Ok(unverified(
            skill_dir,
            "the time ran out before its cases had run; `skillrec verify` runs them",
        ));
    }
    report.accepted = report.partial_digest.is_some() && report.partial_digest == options.accepted;
    Ok(report)
}

/// A case, and the bash that calls the script for it.
type Planned = (Case, String);

/// What to run, and the failure of a SKILL.md that gives no command.
fn plan(
    CaseRunner {
        suite,
        tested,
        options,
        ..
    }: &CaseRunner,
) -> Result<(Vec<Planned>, Option<CaseReport>)> {
    let call = |case: &Case| (case.clone(), tested.call_for(case));
    if let Some(name) = &options.only_case {
        let case = suite.cases.iter().find(|case| case.name == *name);
        let known = suite.cases.iter().map(|case| case.name.clone()).collect();
        return Ok((
            vec![call(case.ok_or(Error::UnknownCase {
                name: name.clone(),
                known,
            })?)],
            None,
        ));
    }
    let mut runs: Vec<_> = suite.cases.iter().map(call).collect();
    // Another version's SKILL.md gives the values of its own recording, which these cases know nothing of.
    let own = suite.cases.iter().find(|case| case.kind == Kind::Normal);
    // A version that was kept for a new recording still shows the values of an earlier one.
    let shown = |case: &&Case| {
        let command = tested.documented(&case.args);
        command.is_some_and(|command| command.has_words_of(&case.args))
    };
    let has_result = |case: &&Case| case.expected.is_some() && !case.changes_nothing();
    let earlier = suite.cases.iter().filter(has_result);
    let normal = (own.into_iter().chain(earlier).find(shown))
        .or(own)
        .filter(|_| options.cases_from.is_none());
    match (
        normal,
        normal.and_then(|normal| tested.documented(&normal.args)),
    ) {
        (Some(_), None) => {
            return Ok((
                runs,
                Some(refused(
                    DOCUMENTED,
                    "has no fenced block that runs scripts/run.sh",
                )),
            ));
        }
        (Some(normal), Some(command)) if !command.is_call_with(&normal.args) && !options.update => {
            let about = "the command that SKILL.md gives".into();
            runs.push((
                Case {
                    name: DOCUMENTED.into(),
                    about,
                    ..normal.clone()
                },
                crate::hook::with_agent(&command.script, normal),
            ));
        }
        _ => {}
    }
    Ok((runs, None))
}

fn refused(file: &str, why: &str) -> CaseReport {
    let mismatches = vec![Mismatch::new(file, why)];
    CaseReport {
        name: file.into(),
        kind: Kind::Normal,
        verdict: Verdict::Fail,
        mismatches,
        ..CaseReport::default()
    }
}

/// Sets the verdict from the cases' and from what was borrowed.
fn conclude(report: &mut Report, suite: &Suite, tested: &TestedSkill, start: &Start) -> Result<()> {
    let lent = |wanted: &Borrowed| {
        start
            .borrowed
            .iter()
            .find(|(path, _)| *path == wanted.path)
            .map(|(_, real)| real)
    };
    let failed = |case: &CaseReport| case.verdict == Verdict::Fail;
    if !report.missing.is_empty() {
        report.notes.insert(
            0,
            format!("missing prerequisites: {}", report.missing.join(", ")),
        );
    }
    let unlocked = suite.borrowed.iter().filter(|wanted| {
        let project = lent(wanted).map(|real| {
            real.ancestors()
                .nth(wanted.path.as_path().components().count())
        });
        project.is_some_and(|project| !project.is_some_and(|project| wanted.is_locked_in(project)))
    });
    let unlocked: Vec<_> = unlocked.map(|wanted| wanted.path.to_string()).collect();
    let is_dry_run = |ran: &CaseReport| {
        suite
            .cases
            .iter()
            .any(|case| case.dry_run && case.name == ran.name)
    };
    let does_task = |ran: &CaseReport| ran.kind != Kind::Error && !is_dry_run(ran);
    // That a script spares other files does not show that it does its task. Where the agent does that, nothing more can.
    let has_agent = (suite.cases.iter().flat_map(|case| &case.stand_ins))
        .any(|step| matches!(step.kind, StandInKind::Agent | StandInKind::HandOver));
    let rests_on_rules = |ran: &CaseReport| {
        let mut cases = suite.cases.iter();
        ran.kind != Kind::Normal
            && cases.any(|case| case.name == ran.name && !case.rules.is_empty())
    };
    let proven = report.cases.iter().any(|case| {
        does_task(case) && case.verdict <= Verdict::Partial && (has_agent || !rests_on_rules(case))
    });
    let pending = suite.cases.iter().any(|case| {
        !case.changes_nothing()
            && case.expected.is_none()
            && case.rules.is_empty()
            && report.cases.iter().any(|ran| ran.name == case.name)
    });
    report.verdict = if report.cases.iter().any(failed) {
        Verdict::Fail
    } else if !proven || pending || !report.missing.is_empty() {
        if !report.cases.iter().any(does_task) {
            report
                .notes
                .push("error cases alone do not show that the skill does its task".into());
        }
        Verdict::Unverified
    } else if report.stood_in.is_empty()
        && unlocked.is_empty()
        && suite.doubts.is_empty()
        && suite.changing_calls().next().is_none()
    {
        Verdict::Pass
    } else {
        report.notes.extend(
            unlocked
                .iter()
                .map(|path| format!("{path} was borrowed without a matching lock file")),
        );
        report.partial_digest = Some(digest::of_unproven(suite, &unlocked, tested, &start.store)?);
        Verdict::Partial
    };
    report.cassette = suite.cassettes().next().map(CassetteReport::of);
    report
        .notes
        .extend(report.cassette.iter().flat_map(CassetteReport::notes));
    let unexplained = report
        .stood_in
        .iter()
        .filter(|step| !step.reason.is_empty());
    report
        .notes
        .extend(unexplained.map(|step| format!("step {} was not run: {}", step.step, step.reason)));
    report.notes.extend(suite.doubts.iter().cloned());
    report.overruled.clone_from(&suite.overruled);
    let overruled = suite.overruled.iter();
    report
        .notes
        .extend(overruled.map(|id| format!("`{id}` was overruled with --undo")));
    let unpinned: BTreeSet<_> = report
        .cases
        .iter()
        .flat_map(|case| case.unpinned.iter().cloned())
        .collect();
    if !unpinned.is_empty() {
        let programs = Vec::from_iter(unpinned).join(", ");
        report.notes.push(format!(
            "the pinned clock does not reach {programs}, so the verdict may change with the date"
        ));
    }
    Ok(())
}
