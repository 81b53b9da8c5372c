//! A task and a skill's folder in; findings and test cases out. Internal to skillrec: no stable interface.
//!
//! The judge sees a skill only as a program to run, and what it expects comes from the task. [`judge`] reads the
//! `facts` off the task, makes the `occasions`, `runs` the skill on each, and `weigh`s what came of it.

mod agent;
mod data;
mod documents;
mod doubts;
mod edits;
mod facts;
mod finding;
pub mod forms;
mod fresh;
mod inputs;
mod looks;
mod occasion;
mod occasions;
mod random;
mod renaming;
mod runs;
mod state;
mod suspects;
mod weigh;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pruner::{Replayer, Task};
use skill::manifest::Manifest;
use verifier::cases::{StandIn, Suite};
use verifier::verify::Tester;

pub use finding::{Answer, Doubt, DoubtKind, Finding, Judgement, tested};
pub use occasions::Real;
pub use pruner::{Error, Result};

use facts::Facts;
use occasion::Tried;
use runs::Judge;

/// The skill to judge: SKILL.md, scripts/run.sh, and skillrec.json with its inputs.
#[derive(Clone, Copy)]
pub struct Skill<'a> {
    pub folder: &'a Path,
    /// The steps of its script that a replay must not run, as they were on the recorded occasion.
    pub stand_ins: &'a [StandIn],
    /// The folders of the skills that it calls.
    pub callees: &'a [PathBuf],
}

/// What only a person, or a second real occasion, can say.
#[derive(Clone, Copy)]
pub struct Settled<'a> {
    /// The values that rightly stay the same.
    pub fixed: &'a BTreeSet<String>,
    /// The ids of the findings and the doubts that are struck out.
    pub undone: &'a BTreeSet<String>,
    pub others: &'a [Real],
}

pub fn judge(task: &Task, skill: &Skill, settled: &Settled) -> Result<Judgement> {
    let files = skill::Files::read(skill.folder)?;
    let manifest = Manifest::of(&files)?.unwrap_or_default();
    let mut judgement = Judgement {
        seed: seed(task),
        ..Judgement::default()
    };
    judgement.suite.steps = manifest.steps.len();
    let Some(replayer) = &task.replayer else {
        return Ok(judgement);
    };
    let example = &replayer.example;
    judgement.suite = Suite {
        steps: manifest.steps.len(),
        cassette: replayer.cassette(&task.program),
        ..example.suite.clone()
    };
    let facts = Facts::of(task, replayer, &manifest, settled.fixed)?;
    let mut suspects = suspects::find(&facts, &files);
    suspects.retain(|suspect| !settled.fixed.contains(&suspect.value));
    let mut judge = Judge {
        facts: &facts,
        files: &files,
        tester: Tester::new(
            &example.stage,
            skill.folder,
            judgement.suite.clone(),
            options(task, replayer, skill),
        )?,
        mocked: skill.stand_ins,
        committed: state::committed(example)?,
        suspects,
        fixed: settled.fixed,
        seed: judgement.seed,
        tasks: Vec::new(),
        handed: BTreeSet::new(),
        excused: BTreeSet::new(),
    };

    let recorded = occasions::recorded(&mut judge)?;
    if let Some(task) = looks::with_look(task, &recorded.unanswered)? {
        return self::judge(&task, skill, settled);
    }
    let mut others = Vec::new();
    let mut doubts = doubts::about_addresses(&facts, &files);
    if recorded.holds() && task.reproduced {
        let had_time;
        (others, had_time) = occasions::others(&judge, settled.others)?;
        doubts.extend(open_doubts(&judge, &recorded, &others, settled.others));
        if !had_time {
            let why = "the judge ran out of time before it had tried every occasion".to_owned();
            doubts.push(Doubt::new(
                DoubtKind::Untried,
                "time",
                why,
                "give more with --budget",
            ));
        }
    } else if !task.reproduced && task.mismatches.is_empty() || recorded.holds() {
        let why = "no replay reproduced the recording when it was drafted".to_owned();
        doubts.push(Doubt::new(
            DoubtKind::Untried,
            "replay",
            why,
            "record the task again",
        ));
    }
    doubts.extend(task.doubts().into_iter().map(Doubt::from));
    let is_fixed = |value: &String| settled.fixed.contains(value);
    doubts.retain(|doubt| !doubt.value.as_ref().is_some_and(is_fixed));

    judgement.suite.start = Some(example.start().clone());
    // The tools are prerequisites, to be found wherever the machine that verifies has them.
    judgement.suite.env.remove("PATH");
    for tried in [recorded].into_iter().chain(others) {
        judgement.add(tried, settled.undone);
    }
    doubts
        .into_iter()
        .for_each(|doubt| judgement.doubt(doubt, settled.undone));
    Ok(judgement)
}

impl Judgement {
    fn add(&mut self, mut tried: Tried, undone: &BTreeSet<String>) {
        let is_normal = tried.case.kind == verifier::cases::Kind::Normal;
        let mut finding = tried.finding();
        if undone.contains(&finding.id) && !is_normal {
            finding.result = Answer::Overruled;
            self.suite.overruled.push(finding.id.clone());
        } else if finding.is_refuted() || tried.is_kept && (tried.holds() || is_normal) {
            let traced = tried
                .traced
                .take()
                .map(|run| (tried.case.name.clone(), run));
            self.runs.extend(traced);
            self.suite.cases.push(std::mem::take(&mut tried.case));
        }
        for flag in tried
            .varied
            .iter()
            .filter(|_| finding.result == Answer::Holds)
        {
            let cases = self.varied.entry(flag.clone()).or_default();
            cases.insert(tried.proof);
        }
        self.findings.push(finding);
    }

    fn doubt(&mut self, doubt: Doubt, undone: &BTreeSet<String>) {
        if undone.contains(&doubt.id) {
            self.suite.overruled.push(doubt.id);
        } else if self.doubts.iter().all(|known| known.id != doubt.id) {
            self.suite.doubts.push(doubt.to_string());
            self.doubts.push(doubt);
        }
    }
}

/// The doubts that the runs leave, less those that another real occasion settles by holding.
fn open_doubts(judge: &Judge, recorded: &Tried, others: &[Tried], reals: &[Real]) -> Vec<Doubt> {
    let holds = |real: &&Real| {
        others
            .iter()
            .any(|it| it.case.name == real.name() && it.holds())
    };
    let held: Vec<&Real> = reals.iter().filter(holds).collect();
    let suspects = judge.suspects.iter();
    let open = suspects.filter(|suspect| !held.iter().any(|real| suspect.is_in(real.typed())));
    let of_values = open.filter_map(|suspect| suspect.doubt(recorded, others));
    let is_open = |doubt: &&Doubt| {
        held.is_empty() || !matches!(doubt.kind, DoubtKind::Stop | DoubtKind::Difference)
    };
    let of_runs = others
        .iter()
        .flat_map(|tried| &tried.doubts)
        .filter(is_open)
        .cloned();
    of_values
        .chain(of_runs)
        .chain(doubts::about_runs(judge.facts, recorded, others))
        .collect()
}

fn options(task: &Task, replayer: &Replayer, skill: &Skill) -> verifier::Options {
    verifier::Options {
        callees: skill.callees.to_vec(),
        time_limit: Some(pruner::patience(&task.program) * 4),
        deadline: Some(replayer.budget.end()),
        ..Default::default()
    }
}

/// The same for every draft of one task, so that a refutation can be answered.
fn seed(task: &Task) -> u64 {
    let hash =
        snapshot::Hash::of(format!("{}\0{}", task.recording.name, task.program.goal).as_bytes());
    hash.as_bytes()[..4]
        .iter()
        .fold(0, |seed, &byte| seed << 8 | u64::from(byte))
}
