//! Pruning: which steps the task needs. One traced replay shows what each step does, the outcome is
//! followed backwards through that, and a second replay confirms the result. A step is dropped only
//! on evidence.

mod baseline;
mod calls;
mod ending;
mod faithful;
mod hidden_failures;
mod history;
mod leftovers;
mod purpose;
mod reasons;
mod requests;
mod search;
mod slice;
mod unrelated;

use std::collections::{BTreeMap, BTreeSet};

use recorder::Recording;
use verifier::replay::Location;

use baseline::Baseline;
pub use ending::{doubts, never_succeeded};
pub use requests::notes as notes_on_calls;
use search::{Replayed, Selection, Space, Steps, search};
use slice::{Care, Slicer};

use crate::Decisions;
use crate::example::Example;
use crate::mentions::Mentions;
use crate::program::Program;
use crate::replay::{Budget, Replayer};
use crate::shell::Line;
use crate::{Result, Task, needs};

/// `whole` has every step of the recording.
pub fn prune<'a>(
    whole: Program,
    example: Example,
    recording: &'a Recording,
    decisions: &Decisions,
    budget: &'a Budget<'a>,
) -> Result<Task<'a>> {
    let mut baseline = established(whole, &example, recording, decisions, budget)?;
    let (steps, working) = (baseline.whole.steps.clone(), baseline.working.clone());
    let mentions = Mentions::read(&steps, &baseline.example)?;
    let slicer = Slicer::new(
        &steps,
        &working,
        &baseline.leftovers,
        &baseline.example,
        &mentions,
    )?;
    let found = match baseline.reproduced {
        true => confirm(&mut baseline, &slicer, &mentions)?,
        false => {
            // The rest of the environment is the user's own, and must not reach the skill.
            let (kept, env) = (only(&baseline.whole, &working), &baseline.example.suite.env);
            baseline.example.suite.env = needs::used_variables(&kept, recording, env, &mentions);
            Selection {
                in_doubt: &working - &slicer.fixed(),
                kept: working.clone(),
            }
        }
    };
    if baseline.reproduced && !found.in_doubt.is_empty() {
        let count = common::display::count(found.in_doubt.len(), "step");
        baseline.notes.push(format!(
            "the time ran out, so {count} still in doubt stayed; `--budget` gives more"
        ));
    }
    // A file that a kept step makes was needed after all.
    let made: BTreeSet<&Location> = found
        .kept
        .iter()
        .flat_map(|&at| &steps[at].evidence.changes)
        .map(|change| &change.at)
        .collect();
    let leftovers: BTreeSet<Location> = baseline
        .leftovers
        .iter()
        .filter(|at| !made.contains(at))
        .cloned()
        .collect();
    let rulings = reasons::rule(&steps, &found, &slicer.purposes, &leftovers, recording);
    let mut program = only(&baseline.whole, &found.kept);
    let mut replayer = Replayer::new(baseline.example, budget);
    if baseline.reproduced {
        replayer = settle(
            replayer,
            &mut program,
            decisions,
            leftovers.len() < baseline.leftovers.len(),
        )?;
    }
    let Baseline {
        reproduced,
        mismatches,
        notes,
        ..
    } = baseline;
    Ok(Task {
        recording,
        for_agent: BTreeSet::new(),
        store: replayer.example.store().clone(),
        program,
        recorded: steps,
        rulings,
        leftovers,
        replayer: Some(replayer),
        reproduced,
        mismatches,
        notes,
    })
}

/// Makes the baseline, and makes it again whenever its replay corrects the outcome: the step
/// taken for the answer had failed, or a change from another window is no part of the task.
fn established<'a, 'b>(
    mut whole: Program,
    example: &Example,
    recording: &'b Recording,
    decisions: &Decisions,
    budget: &'a Budget<'a>,
) -> Result<Baseline<'a, 'b>> {
    let mut unrelated = BTreeSet::new();
    loop {
        let left_out = &leftovers::find(&whole, decisions) | &unrelated;
        let mut baseline = Baseline::new(
            whole.clone(),
            example.clone(),
            recording,
            decisions,
            left_out,
            budget,
        )?;
        baseline.establish()?;
        let is_false_answer =
            |step: &crate::Step| step.is_answer() && step.evidence.failed && step.planned.is_none();
        let false_answer = baseline.whole.steps.iter().position(is_false_answer);
        let found = unrelated::find(&baseline.whole, recording, decisions, example.store())?;
        match false_answer.filter(|&at| !whole.steps[at].evidence.failed) {
            Some(at) => whole.steps[at].evidence = baseline.whole.steps[at].evidence.clone(),
            None if baseline.reproduced && budget.has_time() && !found.is_subset(&unrelated) => {
                unrelated.extend(found)
            }
            None => {
                baseline.notes.extend(unrelated.iter().map(|path| {
                    format!("{path} changed between commands and is left out, since nothing ties it to the task; if it is part of it, draft with `--undo leftover:{path}`")
                }));
                return Ok(baseline);
            }
        }
    }
}

/// Pruning by reading alone, for a recording with no start state: only failures, and what the table
/// knows as looks, go.
pub fn read<'a>(mut whole: Program, recording: &'a Recording, store: &snapshot::Store) -> Task<'a> {
    if !whole
        .steps
        .iter()
        .any(|step| step.role > crate::table::Role::Setting && step.evidence.succeeded())
    {
        ending::mark_last_answer(&mut whole.steps);
    }
    let kept = purpose::candidates(&whole.steps);
    let purposes = purpose::of_all(&whole.steps, &kept, &|_| None);
    let found = Selection {
        in_doubt: kept
            .iter()
            .copied()
            .filter(|at| !purposes.contains_key(at))
            .collect(),
        kept,
    };
    let rulings = reasons::rule(&whole.steps, &found, &purposes, &BTreeSet::new(), recording);
    Task {
        recording,
        for_agent: BTreeSet::new(),
        store: store.clone(),
        program: only(&whole, &found.kept),
        recorded: whole.steps,
        rulings,
        leftovers: BTreeSet::new(),
        replayer: None,
        reproduced: false,
        mismatches: Vec::new(),
        notes: Vec::new(),
    }
}

/// `whole` with only the steps in `kept`. Each change's `before` becomes what the earlier kept
/// steps left, since the dropped ones no longer run.
fn only(whole: &Program, kept: &Steps) -> Program {
    let mut now = BTreeMap::new();
    for change in whole
        .steps
        .iter()
        .rev()
        .flat_map(|step| &step.evidence.changes)
    {
        now.insert(change.at.clone(), change.before.clone());
    }
    let retold = |&at: &usize| {
        let step = &whole.steps[at];
        let is_same =
            |change: &crate::evidence::FileChange| now.get(&change.at) == Some(&change.before);
        let is_told = step.evidence.changes.iter().all(is_same);
        let mut changes = step.evidence.changes.clone();
        changes.iter_mut().for_each(|change| {
            change.before = now
                .insert(change.at.clone(), change.after.clone())
                .flatten()
        });
        // It wrote the same as a dropped attempt had, so the recording saw no change.
        for at in step
            .effects
            .replaced
            .iter()
            .filter(|at| step.evidence.changes.iter().all(|change| change.at != **at))
        {
            let earlier = whole
                .steps
                .iter()
                .take_while(|other| other.id < step.id)
                .flat_map(|other| &other.evidence.changes);
            if let Some(last) = earlier
                .filter(|change| change.at == *at)
                .last()
                .filter(|last| last.after.is_some())
            {
                changes.push(crate::evidence::FileChange {
                    before: now.insert(at.clone(), last.after.clone()).flatten(),
                    ..last.clone()
                });
            }
        }
        changes.retain(|change| change.before != change.after);
        if is_told && changes.len() == step.evidence.changes.len() {
            step.clone()
        } else {
            step.with_evidence(|evidence| evidence.changes = changes)
        }
    };
    Program {
        steps: kept.iter().map(retold).collect(),
        ..whole.clone()
    }
}

/// Finds the kept steps, and leaves only the variables that they need in the example's environment.
fn confirm(baseline: &mut Baseline, slicer: &Slicer, mentions: &Mentions) -> Result<Selection> {
    let whole = &baseline.whole;
    let budget = baseline.budget;
    let full = baseline.example.suite.env.clone();
    let holds = |kept: &Steps, env: &BTreeMap<String, String>| -> Result<Replayed> {
        if *kept == baseline.working && *env == full {
            return Ok(Replayed::Same(Steps::new()));
        } else if !budget.has_time() {
            return Ok(Replayed::OutOfBudget);
        }
        let mut example = baseline.example.clone();
        example.suite.env = env.clone();
        let replayer = Replayer::new(example, budget);
        let trial = replayer.run(&only(whole, kept))?;
        let listed = Vec::from_iter(kept.iter().copied());
        let is_same = trial.attempts.is_empty()
            && trial.statuses.iter().all(Option::is_some)
            && replayer.mismatches(&trial).is_empty();
        Ok(if is_same {
            Replayed::Same(trial.failed.iter().map(|&at| listed[at]).collect())
        } else {
            Replayed::Differs
        })
    };
    let is_clean = |replayed: Replayed| replayed == Replayed::Same(Steps::new());
    let used = |kept: &Steps| {
        needs::used_variables(&only(whole, kept), baseline.recording, &full, mentions)
    };
    let kept = slicer.slice(Care::Usual);
    let env = used(&kept);
    if is_clean(holds(&kept, &env)?) {
        // The slice gives the outcome, but may still hold first tries that a later step repeats
        // on more files. Only a replay without them can tell.
        let groups = slicer.commits_taken_back(&kept);
        let mut doubtful = slicer.first_tries(&kept);
        doubtful.extend(groups.iter().flatten());
        let fixed = &kept - &(&doubtful - &slicer.fixed());
        let space = Space {
            working: kept.clone(),
            proposal: kept,
            fixed,
            groups,
        };
        let found = search(&space, |kept| holds(kept, &env))?;
        baseline.example.suite.env = env;
        return Ok(Selection {
            in_doubt: Steps::new(),
            ..found
        });
    }
    let found = match [kept, slicer.slice(Care::Great)] {
        [usual, _] if is_clean(holds(&usual, &full)?) => Selection {
            kept: usual,
            in_doubt: Steps::new(),
        },
        [_, careful] => {
            let space = Space {
                working: baseline.working.clone(),
                proposal: careful,
                fixed: slicer.fixed(),
                groups: slicer.round_trips(),
            };
            search(&space, |kept| holds(kept, &full))?
        }
    };
    let names: Vec<&String> = full.keys().collect();
    let with = |chosen: &Steps| {
        chosen
            .iter()
            .map(|&at| (names[at].clone(), full[names[at]].clone()))
            .collect()
    };
    let env = used(&found.kept);
    let fixed: Steps = (0..names.len())
        .filter(|&at| env.contains_key(names[at]))
        .collect();
    let space = Space {
        working: (0..names.len()).collect(),
        proposal: fixed.clone(),
        fixed,
        groups: Vec::new(),
    };
    let needed = search(&space, |chosen| {
        holds(&found.kept, &with(chosen)).map(|replayed| match replayed {
            Replayed::Same(failed) if !failed.is_empty() => Replayed::Differs,
            other => other,
        })
    })?;
    // With no time to find out, only what is seen to be used goes into the skill, and its verdict
    // tells whether that is all.
    baseline.example.suite.env = with(&(&needed.kept - &needed.in_doubt));
    Ok(found)
}

/// Makes the expected outcome that of the kept steps as a script runs them: with no terminal, and
/// no leftovers.
fn settle<'a>(
    replayer: Replayer<'a>,
    program: &mut Program,
    decisions: &Decisions,
    makes_a_leftover: bool,
) -> Result<Replayer<'a>> {
    let mut example = Example {
        terminal: None,
        ..Example::clone(&replayer.example)
    };
    example.suite.ignore.clone_from(&decisions.ignore);
    let replayer = replayer.of(example);
    if !program.has_answer() && !makes_a_leftover {
        return Ok(replayer);
    }
    let mut trial = replayer.run(program)?;
    if trial
        .observed
        .outcome
        .answer
        .as_ref()
        .is_some_and(|answer| answer.trim().is_empty())
    {
        // All of the answer went to stderr.
        for step in program
            .steps
            .iter_mut()
            .filter(|step| step.is_answer() && !step.is_stood_in())
        {
            let text = &step.line().text;
            let is_simple = step.line().parsed.only_call().is_some() && !text.contains('\n');
            step.command = Line::new(if is_simple {
                format!("{text} 2>&1")
            } else {
                format!("{{ {text}\n}} 2>&1")
            });
        }
        trial = replayer.run(program)?;
    }
    // `ls` and others lay their output out differently for a terminal.
    if replayer.mismatches(&trial).is_empty() {
        Ok(replayer)
    } else {
        replayer.expecting(&trial, program)
    }
}
