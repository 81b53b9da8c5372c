//! Values: one search gives each literal a source, and the judge keeps only those that a proof does not refute.
//!
//! Where several sources fit, the order of the search decides: the goal, a form of another value, the start state, the
//! clock, and last what was printed.

mod chosen;
mod fixed;
mod found;
mod goal;
mod names;
mod numbers;
mod others;
mod paths;
mod printed;
mod search;
mod targets;
#[cfg(test)]
mod tests;
mod untested;

pub(crate) use fixed::fixed_data;
pub(super) use goal::marked_in_goal;
pub(crate) use names::{EarlierFlag, heading_above};
pub(super) use others::next;
pub(super) use printed::printing_steps;
use search::{Candidate, Insistence, Search};
pub(crate) use untested::add_untested;

use super::recordings::Differences;
use super::{Facts, Generalised, in_parallel};
use crate::Result;
use crate::judge::{Finding, Judge, Occasion};
use crate::program::{Program, Proof, Source, Values};
use crate::report::{Reason, Ruling};
use crate::shell::quote;

/// The program with every value that the search finds, none of them proven yet.
fn search(facts: &Facts, varying: &Differences) -> Result<(Program, Vec<Candidate>)> {
    let mut search = Search::new(facts)?;
    chosen::asked(&mut search, &facts.plan.parameters);
    chosen::from_goal(&mut search);
    chosen::new_versions(&mut search);
    numbers::from_goal(&mut search);
    found::replaced(&mut search);
    found::counters(&mut search);
    found::refs(&mut search)?;
    found::dates(&mut search);
    printed::printed(&mut search);
    found::replaced(&mut search);
    targets::find(&mut search);
    numbers::settings(&mut search);
    chosen::addresses(&mut search);
    chosen::varying(&mut search, varying);
    paths::find(&mut search);
    Ok(search.finish())
}

pub(super) fn prove(
    this: &mut Generalised,
    varying: &Differences,
    earlier: &[EarlierFlag],
) -> Result<()> {
    let (mut program, candidates) = search(&this.facts(), varying)?;
    let roots = &this.program.roots;
    let is_there = |path: &str| {
        this.facts()
            .example
            .at_start(&roots.resolve(path, &roots.first_folder))
            .is_some()
    };
    names::settle(&mut program, &this.plan.parameters, earlier, &is_there);
    judge_all(this, program, candidates)?;
    for (value, flag) in this
        .plan
        .parameters
        .clone()
        .iter()
        .filter(|(_, flag)| !flag.is_empty())
    {
        let is_made = this
            .program
            .values
            .iter()
            .any(|own| names::is_spelled(own, value, &this.program));
        if !is_made
            && !this
                .notes
                .iter()
                .any(|note| note.starts_with(&format!("`{value}`")))
        {
            this.notes.push(format!(
                "the plan asks for {flag}, but no kept step has `{value}`"
            ));
        }
    }
    Ok(())
}

/// What the proofs made of one candidate.
enum Fate {
    Proven(Proof, String, Vec<Occasion>),
    Untested(String),
    Refuted(Proof, String),
}

fn judge_all(
    this: &mut Generalised,
    mut program: Program,
    mut candidates: Vec<Candidate>,
) -> Result<()> {
    let judge = this.judge.clone();
    if candidates.is_empty() {
        return Ok(());
    }
    let renamed = |candidates: &[Candidate]| {
        candidates
            .iter()
            .filter(|one| one.is_chosen)
            .filter_map(|one| Some((one.name.clone(), one.renames.first()?.clone())))
            .collect::<Values>()
    };
    let together = |program: &Program, others: &Values| {
        if others.is_empty() || !judge.budget.has_time() {
            Ok(None)
        } else {
            judge.rename(program, others).map(Some)
        }
    };
    let (objection, joint) = rayon::join(
        || judge.objection(&program),
        || together(&program, &renamed(&candidates)),
    );
    let mut joint = joint?;
    if objection?.is_some() {
        // Some value does not even stand for the recorded text. Each is tried without the others.
        let alone = |one: &Candidate| judge.objection(&only(&program, &candidates, one));
        let objections = in_parallel(&candidates, alone)?;
        for (candidate, why) in std::mem::take(&mut candidates).into_iter().zip(objections) {
            match why {
                Some(why) => withdraw(
                    this,
                    &mut program,
                    &candidate,
                    &format!("with it as a value, the recording is not reproduced: {why}"),
                ),
                None => candidates.push(candidate),
            }
        }
        if judge.objection(&program)?.is_some() {
            return Ok(());
        }
        joint = together(&program, &renamed(&candidates))?;
    }
    let jointly = match joint {
        Some(Finding::Proven { cases, .. }) => Some(cases),
        _ => None,
    };
    let fate = |one: &Candidate| match one.renames.first() {
        Some(other) if one.is_chosen && jointly.is_some() => {
            Ok(Fate::Proven(Proof::Rename, quote(other), Vec::new()))
        }
        _ => fate(&judge, &program, one),
    };
    let fates = in_parallel(&candidates, fate)?;
    let mut occasions = jointly.unwrap_or_default();
    for (candidate, fate) in candidates.iter().zip(fates) {
        let is_local = program.value(&candidate.name).is_some_and(|value| {
            program
                .users(value)
                .iter()
                .any(|number| !program.steps[number - 1].is_mocked())
        });
        let said = this.evidence.entry(candidate.name.clone()).or_default();
        match fate {
            Fate::Proven(proof, with, cases) => {
                said.push(if is_local {
                    format!("{}, with {with}", proof.name())
                } else {
                    "it reaches the outside step, which no replay runs".to_owned()
                });
                program
                    .values
                    .iter_mut()
                    .filter(|value| is_local && value.name == candidate.name)
                    .for_each(|value| value.proofs.extend([proof]));
                occasions.extend(cases);
            }
            Fate::Untested(why) if candidate.insistence >= Insistence::Wanted => said.push(why),
            // A computed value may still be proven by succession, and an input from elsewhere has no other name.
            Fate::Refuted(..)
                if !candidate.is_chosen || candidate.insistence == Insistence::Necessary => {}
            Fate::Untested(why) => withdraw(this, &mut program, candidate, &why),
            Fate::Refuted(proof, why) => withdraw(
                this,
                &mut program,
                candidate,
                &format!("it failed the {} proof: {why}", proof.name()),
            ),
        }
    }
    for value in &program.values {
        if let Source::Printed { step, .. } = value.source {
            this.rulings.insert(
                step.0,
                Ruling::kept(
                    Reason::Needed,
                    format!(
                        "it prints the value of {}",
                        value.flag.as_deref().unwrap_or_default()
                    ),
                ),
            );
        }
    }
    this.program = program;
    this.add_occasions(occasions);
    Ok(())
}

/// `program` with no candidate's value but `kept`'s.
fn only(program: &Program, candidates: &[Candidate], kept: &Candidate) -> Program {
    candidates
        .iter()
        .filter(|other| other.name != kept.name)
        .fold(program.clone(), |program, other| {
            program.without_value(&other.name)
        })
}

fn fate(judge: &Judge, program: &Program, candidate: &Candidate) -> Result<Fate> {
    let Some(value) = program.value(&candidate.name) else {
        return Ok(Fate::Untested(String::new()));
    };
    let mut fate = Fate::Untested(
        if judge.budget.has_time() {
            "no replay can try another value"
        } else {
            "the time was up"
        }
        .to_owned(),
    );
    for other in candidate
        .renames
        .iter()
        .take_while(|_| judge.budget.has_time())
    {
        fate = match judge.rename(program, &[(candidate.name.clone(), other.clone())].into())? {
            Finding::Proven { mut cases, .. } => {
                cases.iter_mut().for_each(|one| {
                    one.case.name = format!(
                        "other{}",
                        value.flag.as_deref().map_or("", |flag| &flag[1..])
                    )
                });
                return Ok(Fate::Proven(Proof::Rename, quote(other), cases));
            }
            Finding::Untested(why) => Fate::Untested(why),
            Finding::Refuted(why) => Fate::Refuted(Proof::Rename, why),
            Finding::Stale(why) => return Ok(Fate::Refuted(Proof::Rename, why)),
        };
    }
    Ok(match (candidate.siblings.is_empty(), fate) {
        (true, fate) => fate,
        (false, fate) => match judge.vary(program, value, &candidate.siblings)? {
            Finding::Proven {
                evidence, cases, ..
            } => Fate::Proven(Proof::Vary, evidence, cases),
            Finding::Untested(_) if matches!(fate, Fate::Refuted(..)) => fate,
            Finding::Untested(why) => Fate::Untested(why),
            Finding::Refuted(why) | Finding::Stale(why) => Fate::Refuted(Proof::Vary, why),
        },
    })
}

fn withdraw(this: &mut Generalised, program: &mut Program, candidate: &Candidate, why: &str) {
    let is_worth_saying = |value: &&crate::program::Value| match candidate.insistence {
        Insistence::Guessed => false,
        Insistence::Wanted => !value.kind.is_path(),
        _ => true,
    };
    this.notes.extend(
        program
            .value(&candidate.name)
            .filter(is_worth_saying)
            .map(|value| {
                format!(
                    "`{}` stays fixed in the script, since {why}",
                    value.recorded
                )
            }),
    );
    this.evidence.remove(&candidate.name);
    *program = program.without_value(&candidate.name);
}
