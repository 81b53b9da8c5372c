//! Where a called skill handed a step to the person, the caller hands it to the agent, and then lets that skill go on.

use super::agent::{agent_step, indices};
use super::{Facts, ids};
use crate::Result;
use crate::judge::Proposal;
use crate::program::{Condition, Output, Program, Step};
use crate::report::{Reason, Ruling};

/// The status with which a skill's script hands over.
const WAITING: i32 = 4;

pub(super) fn pass_up(facts: &Facts) -> Result<Vec<Proposal>> {
    let waits = |step: &&Step| step.evidence.exit == Some(WAITING) && step.only_callee().is_some();
    let mut proposals = Vec::new();
    for waiting in facts.recorded.iter().filter(waits) {
        let mut later = facts.recorded.iter().filter(|step| step.id > waiting.id);
        let is_taken_up = |step: &&Step| step.evidence.succeeded() || waits(step);
        let next =
            later.find(|step| step.only_callee() == waiting.only_callee() && is_taken_up(step));
        if let Some(resumed) = next.filter(|step| goes_on(step)) {
            proposals.push(resuming(facts, waiting, resumed)?);
        }
    }
    Ok(proposals)
}

fn goes_on(step: &Step) -> bool {
    step.line()
        .parsed
        .words
        .iter()
        .any(|word| word.text.split('=').next() == Some("--from"))
}

/// All that was done between the two calls is the agent's. The second call is the first again: the script adds the
/// words that the callee asks for, with the values that it has worked out this time.
fn resuming(facts: &Facts, waiting: &Step, resumed: &Step) -> Result<Proposal> {
    let is_between =
        |step: &&Step| waiting.id < step.id && step.id < resumed.id && step.leaves_a_trace();
    let work: Vec<&Step> = facts.program.steps.iter().filter(is_between).collect();
    let nothing = waiting
        .with_evidence(|it| it.changes.clear())
        .with(|it| it.id = (waiting.id.0, waiting.id.1 + 1));
    let by_agent = agent_step(
        &if work.is_empty() {
            vec![&nothing]
        } else {
            work.clone()
        },
        facts,
    )?;
    let (name, gone, condition) = (
        waiting.only_callee().unwrap_or_default(),
        ids(&work),
        Some(Condition::AfterFailure(waiting.id)),
    );
    let (first, second) = (waiting.clone(), resumed.clone());
    let change = move |program: &mut Program| {
        // A skill that hands over twice has had its second call changed already.
        let first = program
            .steps
            .iter()
            .find(|step| step.id == first.id)
            .unwrap_or(&first)
            .clone();
        let command = first.command.clone();
        program.steps.retain(|step| !gone.contains(&step.id));
        program.insert(first.with(|it| {
            it.output = Output::Findings;
            it.tolerated = Default::default();
        }));
        program.insert(by_agent.with(|it| it.condition = condition.clone()));
        program.insert(second.with(|it| {
            it.condition = condition.clone();
            it.command = command;
        }));
    };
    let what = format!("the agent does the step that the skill `{name}` leaves to it");
    Ok(
        Proposal::new(format!("agent:{}", waiting.index()), what, change)
            .ruling(
                indices(&work),
                Ruling::kept(
                    Reason::Needed,
                    format!("the skill `{name}` leaves it to the agent"),
                ),
            )
            .ruling(
                indices(&[waiting, resumed]),
                Ruling::kept(Reason::Needed, format!("it calls the skill `{name}`")),
            ),
    )
}
