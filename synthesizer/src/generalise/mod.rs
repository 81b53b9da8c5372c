//! The second use: what makes the script right on other data. Each change is proven by replay, or not made.

mod agent;
mod helpers;
mod loops;
mod parameters;
mod runbook;
mod samples;
mod second_run;
mod shrink;
mod strictness;

use std::path::Path;

pub(crate) use parameters::{adopt, as_the_script_has_it, values_in_goal, with_values};
pub(crate) use strictness::by_hand;

use crate::Result;
use crate::action::Action;
use crate::lab::{Conditions, Lab};
use crate::plan::Plan;
use crate::prepare::Editing;
use crate::report::{Generalisation, Reason, Ruling};
use crate::task::Task;

const SAME_OUTCOME: &str = "a replay gives the same outcome";

/// Returns what a reviewer should know about the changes that could not be made.
pub(crate) fn generalise(
    task: &mut Task,
    lab: &mut Lab,
    plan: &Plan,
    editing: &Editing,
    previous: Option<&Path>,
) -> Result<Vec<String>> {
    let mut bench = Harness { task, lab, plan, notes: Vec::new() };
    samples::swap(&mut bench)?;
    shrink::start_state(&mut bench)?;
    shrink::borrowed_folders(&mut bench)?;
    strictness::tidy(&mut bench, editing)?;
    helpers::bundle(&mut bench)?;
    agent::hand_over(&mut bench)?;
    runbook::keep_diagnosis(&mut bench)?;
    loops::roll(&mut bench)?;
    strictness::tighten(&mut bench)?;
    second_run::study(&mut bench)?;
    parameters::find(&mut bench, previous)?;
    if !bench.lab.has_time() {
        bench.notes.push(
            "the proofs ran out of time, so some generalisations may be missing; `--budget` gives them more".to_owned(),
        );
    }
    Ok(bench.notes)
}

/// The task that is being changed, and the means to prove a change.
struct Harness<'a, 'b> {
    task: &'a mut Task,
    lab: &'a mut Lab<'b>,
    plan: &'a Plan,
    notes: Vec<String>,
}

impl Harness<'_, '_> {
    fn allows(&self, id: &str) -> bool {
        !self.plan.undo.contains(id)
    }

    /// Takes `actions` for the task's if they give the same outcome.
    fn take(&mut self, actions: Vec<Action>) -> Result<bool> {
        let proven = self.lab.proves(&actions)?;
        if proven {
            self.task.actions = actions;
        }
        Ok(proven)
    }

    /// The same, for a change that is meant to alter the answer or the path `excused`. Its outcome is then expected.
    fn take_altering(&mut self, actions: Vec<Action>, excused: &str) -> Result<bool> {
        if !self.lab.has_time() {
            return Ok(false);
        }
        let trial = self.lab.run(&actions, &Conditions::default())?;
        let proven = trial.is_clean() && self.lab.mismatches(&trial).iter().all(|mismatch| mismatch.path == excused);
        if proven {
            self.lab.adopt(trial, &actions)?;
            self.task.actions = actions;
        }
        Ok(proven)
    }

    fn record(&mut self, id: String, what: String, proof: &str) {
        self.task.generalisations.push(Generalisation { id, what, proof: proof.to_owned() });
    }

    fn rule(&mut self, steps: &[usize], kept: bool, reason: Reason, detail: &str) {
        self.task.rulings.extend(steps.iter().map(|&step| (step, Ruling { kept, reason, detail: detail.to_owned() })));
    }

    /// A name for a shell variable that no step uses.
    fn free_name(&self, wanted: &str) -> String {
        let is_used = |name: &String| {
            let in_step = |action: &Action| {
                action.line.parsed.sets.contains(name)
                    || action.line.parsed.uses.contains(name)
                    || action.line.text.contains(&format!("for {name} "))
            };
            let is_own = ["flag", "work_dir", "skill_dir"].contains(&name.as_str());
            is_own
                || self.task.actions.iter().any(in_step)
                || self.task.parameters.iter().any(|parameter| parameter.variable == *name)
        };
        let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|number| format!("{wanted}_{number}")));
        names.find(|name| !is_used(name)).unwrap_or_default()
    }
}

/// `actions` with `added` among them, in the order of the recording.
fn merged(actions: &[Action], added: impl IntoIterator<Item = Action>) -> Vec<Action> {
    let mut all: Vec<Action> = actions.iter().cloned().chain(added).collect();
    all.sort_by_key(Action::first_step);
    all
}
