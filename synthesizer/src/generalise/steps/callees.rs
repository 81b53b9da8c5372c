//! Where a called skill handed a step to the person, the caller hands it to the agent, and then lets that skill go on.

use crate::Result;
use crate::generalise::Author;
use crate::program::{Command, Condition, Step};
use crate::report::{Reason, Ruling};

fn waits(step: &Step) -> bool {
    step.evidence.exit == Some(4) && step.only_callee().is_some()
}

fn goes_on(step: &Step) -> bool {
    step.line()
        .parsed
        .words
        .iter()
        .any(|word| word.text.split('=').next() == Some("--from"))
}

impl Author<'_> {
    pub(super) fn pass_hand_overs_up(&mut self) -> Result<()> {
        let recorded = self.recorded.clone();
        for waiting in recorded.iter().filter(|step| waits(step)) {
            let mut calls = recorded
                .iter()
                .filter(|it| it.id > waiting.id && it.only_callee() == waiting.only_callee());
            let name = waiting.only_callee().unwrap_or_default();
            let what = format!("the agent does the step that the skill `{name}` leaves to it");
            if let Some(resumed) = calls
                .find(|it| it.evidence.succeeded() || waits(it))
                .filter(|it| goes_on(it))
                && self.allows(format!("agent:{}", waiting.index()), what)
            {
                self.resume(waiting, resumed, name)?;
            }
        }
        Ok(())
    }

    /// All that was done between the two calls is the agent's. The second call is the first again: the script adds the
    /// words that the callee asks for, with the values that it has worked out this time.
    fn resume(&mut self, waiting: &Step, resumed: &Step, name: &str) -> Result<()> {
        let is_between =
            |step: &&Step| waiting.id < step.id && step.id < resumed.id && step.leaves_a_trace();
        let work: Vec<Step> = self
            .program
            .steps
            .iter()
            .filter(is_between)
            .cloned()
            .collect();
        let mut nothing = waiting.with_evidence(|evidence| evidence.changes.clear());
        nothing.id.1 += 1;
        let mut by_agent = self.agent_step(if work.is_empty() {
            std::slice::from_ref(&nothing)
        } else {
            &work
        })?;
        (by_agent.command, by_agent.condition) =
            (Command::new(":"), Some(Condition::AfterFailure(waiting.id)));
        // A skill that hands over twice has had its second call changed already.
        let first = self
            .program
            .step(waiting.id)
            .unwrap_or(waiting)
            .as_findings();
        let second = resumed.with(|step| {
            (step.command, step.condition) = (first.command.clone(), by_agent.condition.clone())
        });
        self.rule(
            &work,
            Ruling::kept(
                Reason::Needed,
                format!("the skill `{name}` leaves it to the agent"),
            ),
        );
        self.rule(
            [waiting, resumed],
            Ruling::kept(Reason::Needed, format!("it calls the skill `{name}`")),
        );
        self.program.replace(&work, by_agent);
        self.program.insert(first);
        self.program.insert(second);
        Ok(())
    }
}
