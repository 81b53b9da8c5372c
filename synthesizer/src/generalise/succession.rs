//! The next time begins where the recording ended. There the script must succeed and spare what is protected, or stop
//! having changed nothing.

use snapshot::Change;
use verifier::cases::Kind as CaseKind;
use verifier::replay::{End, Location};

use super::{Generalised, values};
use crate::Result;
use crate::evidence::FileChange;
use crate::judge::Succession;
use crate::program::{Program, Proof};

/// What running the script again in the same folder does.
#[derive(Debug, Clone, Default)]
pub(crate) struct SecondRun {
    pub(crate) overwrites: Vec<Location>,
    pub(crate) adds_to: Vec<Location>,
    /// It stops, because its work is done or its results are in the way.
    pub(crate) stops: bool,
}

pub(super) fn study(this: &mut Generalised) -> Result<()> {
    let changes_nothing = this.program.changes().is_empty() && !this.program.changes_git();
    if changes_nothing || !this.judge.budget.has_time() {
        return Ok(());
    }
    let next = values::next(&this.program);
    let succession = this.judge.succession(&this.program, next)?;
    let Succession {
        mut occasion,
        trial,
    } = succession;
    if trial.stopped_cleanly() {
        this.second_run = occasion.given.is_empty().then(|| SecondRun {
            stops: true,
            ..SecondRun::default()
        });
        occasion.case.kind = CaseKind::Error;
        occasion.case.about += ": the script must stop";
        occasion.case.args = this
            .program
            .steps
            .iter()
            .any(|step| step.needs_consent())
            .then(|| "--yes".to_owned())
            .into_iter()
            .collect();
        this.add_occasions(vec![occasion]);
    } else if trial.fault().is_none() {
        let rewritten = |grows: bool| {
            let is_it = |at: &&Location| grown(&this.program, at, &trial.changes) == grows;
            this.program
                .outputs()
                .iter()
                .filter(|at| this.program.pattern(at) == this.program.roots.spell(at))
                .filter(is_it)
                .cloned()
                .collect()
        };
        this.second_run = occasion.given.is_empty().then(|| SecondRun {
            overwrites: rewritten(false),
            adds_to: rewritten(true),
            stops: false,
        });
        // A mocked step and a cassette follow the computed values, which that run had yet to find.
        let script =
            Some(trial).filter(|_| !this.program.steps.iter().any(|step| step.is_stood_in()));
        match this
            .judge
            .agreement_after(&this.program, &this.program, &occasion, [None, script])?
        {
            Ok(case) => {
                for (name, text) in occasion.given.iter().chain(&occasion.computed) {
                    if this
                        .program
                        .value(name)
                        .is_some_and(|value| value.recorded != *text)
                    {
                        this.credit(name, Proof::Succession, format!("succession, with {text}"));
                    }
                }
                // A run that changes nothing is no case, since an empty script would pass it too.
                this.add_occasions(
                    Some(case)
                        .filter(|case| {
                            case.case
                                .expected
                                .as_ref()
                                .is_some_and(|expected| !expected.is_empty())
                        })
                        .into_iter()
                        .collect(),
                );
            }
            // As typed, the steps that wait for a failure run whether or not there was one.
            Err(_)
                if this
                    .program
                    .steps
                    .iter()
                    .any(|step| step.condition.is_some()) => {}
            Err(why) => this.notes.push(format!(
                "on the recording's end state, the script and the recorded commands disagree: {why}"
            )),
        }
    } else if trial.end != End::Exited(4)
        && !this.program.steps.iter().any(|step| step.is_stood_in())
    {
        this.doubts.push(format!(
            "on the recording's end state, {}, and not all is put back",
            trial.fault().unwrap_or_default()
        ));
    }
    Ok(())
}

/// Whether a second run read `at` and made more of it, where no step writes it anew.
fn grown(program: &Program, at: &Location, second: &[Change]) -> bool {
    let first = program
        .steps
        .iter()
        .find(|step| step.evidence.changes.iter().any(|change| change.at == *at));
    let is_anew = first.is_some_and(|step| {
        step.line().parsed.redirects().any(|redirect| {
            redirect.flow == crate::shell::Flow::Write
                && program
                    .roots
                    .resolve_word(&redirect.target, &step.evidence.cwd)
                    .as_ref()
                    == Some(at)
        })
    });
    let keeps_content = first
        .is_some_and(|step| step.effects.missed.contains(at) || step.effects.read.contains(at));
    let has_more = |change: &Change| matches!((&change.before, &change.after), (Some(old), Some(new)) if new.is_file() && new.size() >= old.size());
    !is_anew
        && keeps_content
        && second
            .iter()
            .any(|change| FileChange::in_workspace(change).at == *at && has_more(change))
}
