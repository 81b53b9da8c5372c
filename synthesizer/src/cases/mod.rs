//! A draft's test cases. No expected result comes from a model, or from the script under test.

mod boundary;
mod errors;
mod previous;
mod services;
mod strength;

use std::collections::BTreeSet;

use verifier::cases::{Case, Kind, Suite};

pub(crate) use previous::{add_own, carry_over, flags as previous_flags};
pub(crate) use strength::strength;

use crate::Result;
use crate::generalise::in_parallel;
use crate::judge::{Judge, Occasion};
use crate::study::Study;

/// An input on which the script cannot do the task.
pub(crate) struct Limit {
    pub(crate) about: String,
    pub(crate) why: String,
}

pub(crate) fn suite(study: &Study, judge: &Judge) -> Result<(Suite, Vec<Limit>)> {
    let (program, example) = (study.program(), &*judge.example);
    let mut normal = Occasion::new("normal", "the recording");
    (normal.case.kind, normal.case.expected) = (Kind::Normal, Some(example.expected.clone()));
    let (mut occasions, mut limits) = (vec![normal], Vec::new());
    let mut doubts = Vec::new();
    if let Some(generalised) = study.generalised() {
        occasions.extend(generalised.occasions.iter().cloned());
        doubts.clone_from(&generalised.doubts);
        let others = boundary::occasions(program, judge)?;
        let tried = |occasion: &Occasion| {
            judge
                .budget
                .has_time()
                .then(|| judge.agreement(program, program, occasion))
                .transpose()
        };
        let (agreements, refusals) = rayon::join(
            || in_parallel(&others, tried),
            || errors::occasions(program, judge),
        );
        for (occasion, agreement) in others.iter().zip(agreements?) {
            match agreement {
                // A case that expects nothing would let any script pass.
                Some(Ok(proven)) => occasions.extend(Some(proven).filter(|proven| {
                    proven
                        .case
                        .expected
                        .as_ref()
                        .is_some_and(|expected| !expected.is_empty())
                })),
                Some(Err(why)) => limits.push(Limit {
                    about: occasion.case.about.clone(),
                    why,
                }),
                None => {}
            }
        }
        let (with_services, shortfalls) = services::occasions(program, judge)?;
        occasions.extend(with_services);
        limits.extend(shortfalls);
        let mut dry_run = Occasion::new("dry-run", "--dry-run must change nothing");
        dry_run.case.dry_run = true;
        occasions.extend(refusals?.into_iter().chain([dry_run]));
    } else if study.report.unreproduced.is_empty() {
        doubts.push("no replay reproduced the recording when it was drafted".to_owned());
    }

    let mut names = BTreeSet::new();
    let case = |occasion: &Occasion| {
        let mut case: Case = judge.case(program, occasion);
        let numbered = (2..).map(|number| format!("{}-{number}", occasion.case.name));
        case.name = [case.name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| names.insert(name.clone()))
            .unwrap_or_default();
        case.stand_ins
            .iter_mut()
            .for_each(|step| step.title = program.steps[step.step - 1].key().unwrap_or_default());
        case
    };
    let mut suite = Suite {
        start: Some(example.start().clone()),
        tools: program
            .needs
            .tools
            .iter()
            .filter(|tool| tool.replayed)
            .map(|tool| tool.name.clone())
            .collect(),
        packages: program.needs.packages.clone(),
        borrowed: program.needs.borrowed.clone(),
        steps: program.steps.len(),
        cassette: judge.recorded_cassette(program),
        cases: occasions.iter().map(case).collect(),
        doubts,
        ..example.suite.clone()
    };
    // The tools are prerequisites, to be found wherever the machine that verifies has them.
    suite.env.remove("PATH");
    Ok((suite, limits))
}
