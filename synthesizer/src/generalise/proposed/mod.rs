//! Judges what a model, an agent or a person proposed. Its author may have obeyed text that was planted in the
//! recording, so a proposed command must do nothing new, by its words and by its trace.

mod harmless;
mod unseen;

use verifier::cases::Kind as CaseKind;

use super::{Generalised, values};
use crate::Result;
use crate::judge::{Occasion, described};
use crate::program::{Command, Program, Runner, Step};
use crate::proposed::Proposed;
use crate::script::Mode;
use crate::table::Role;

/// The evidence for a proposal, or the reason against it.
type Fate = std::result::Result<String, String>;

/// Ends the judging of a proposal if there is a reason against it.
macro_rules! refuse_if {
    ($why:expr) => {
        if let Some(why) = $why {
            return Ok(Err(why));
        }
    };
}

/// The proposals about values, which the guards and the later proofs build on.
pub(super) fn judge_values(this: &mut Generalised) -> Result<()> {
    for proposed in this.plan.proposals.clone() {
        if let Proposed::Flag { value, flag } = &proposed {
            let fate = make_flag(this, value, flag)?;
            this.judged.push(proposed.judged(fate));
        }
    }
    for proposed in this.plan.proposals.clone() {
        if let Proposed::Computed {
            value,
            flag,
            command,
            step,
        } = &proposed
        {
            let fate = compute(this, value, flag, command, *step)?;
            this.judged.push(proposed.judged(fate));
        }
    }
    Ok(())
}

/// The proposals about steps. They come last, so that they must hold on every occasion that a proof has used.
pub(super) fn judge_steps(this: &mut Generalised) -> Result<()> {
    for proposed in this.plan.proposals.clone() {
        let has_step = |index: &usize, holds: &dyn Fn(&Step) -> bool| {
            this.program
                .steps
                .iter()
                .any(|step| step.evidence.steps.contains(index) && holds(step))
        };
        let fate = match &proposed {
            Proposed::Rewrite { step, old, command } => rewrite(this, *step, old, command)?,
            Proposed::Guard { step, command } => guard(this, *step, command)?,
            Proposed::Agent { step } if has_step(step, &|step| step.runner == Runner::Agent) => {
                Ok("with the recorded work in its place, a replay gives the same outcome".to_owned())
            }
            Proposed::Agent { .. } => Err("without that step, a replay does not give the outcome".to_owned()),
            Proposed::Loop { step } if has_step(step, &|step| this.made.iter().any(|made| made.id == format!("loop:{}", step.index()))) => {
                Ok("with a file added, it does what one more such command does".to_owned())
            }
            Proposed::Loop { .. } => {
                Err("the recording does not run that command for every file of one folder and ending, or a loop gives another result".to_owned())
            }
            Proposed::Flag { .. } | Proposed::Computed { .. } | Proposed::Case(_) => continue,
        };
        this.judged.push(proposed.judged(fate));
    }
    Ok(())
}

fn make_flag(this: &mut Generalised, text: &str, flag: &str) -> Result<Fate> {
    let noted = this.notes.len();
    values::prove_more(this, &[(text.to_owned(), flag.to_owned())].into())?;
    let why = this.notes.split_off(noted).pop();
    let made = this
        .program
        .flags()
        .find(|(_, value)| value.recorded == text);
    Ok(match made {
        Some((_, value)) => Ok(this
            .evidence
            .get(&value.name)
            .cloned()
            .unwrap_or_default()
            .join("; ")),
        None => Err(why.unwrap_or_else(|| {
            "no step has that text outside another value, or the plan says that it is none"
                .to_owned()
        })),
    })
}

fn compute(
    this: &mut Generalised,
    text: &str,
    flag: &str,
    command: &str,
    only_in: Option<usize>,
) -> Result<Fate> {
    let Some((changed, name)) = values::computed(&this.facts(), text, flag, command, only_in)?
    else {
        return Ok(Err("no step has that text outside another value".to_owned()));
    };
    let others = changed.values.iter().take_while(|value| value.name != name);
    let known: Vec<_> = others
        .filter(|value| !matches!(value.source, crate::program::Source::Printed { .. }))
        .collect();
    let look = Step::default().with(|it| {
        it.command = Command::new(command);
        it.role = Role::Look;
    });
    refuse_if!(harmless::only_reads(look.line(), &known));
    refuse_if!(harmless::only_read_in_a_replay(this, &look, 0)?);
    refuse_if!(this.judge.objection(&changed)?);

    let mut following = None;
    for occasion in this
        .occasions
        .iter()
        .filter(|one| one.case.kind != CaseKind::Error)
        .cloned()
        .chain(unseen::occasions(this, this.program.steps.len())?)
    {
        let occasion = this
            .judge
            .with_computed(&changed, &without(&occasion, &name))?;
        if occasion
            .computed
            .get(&name)
            .is_some_and(|other| !other.is_empty() && other != text)
        {
            following = this.judge.agreement(&changed, &changed, &occasion)?.ok();
        }
        if following.is_some() || !this.judge.budget.has_time() {
            break;
        }
    }
    let Some(mut case) = following else {
        return Ok(Err(
            "it prints no other value that works, with other flags, other input or on another day"
                .to_owned(),
        ));
    };
    // The earlier cases expect the recorded text where the script now computes another.
    let mut occasions = Vec::new();
    for occasion in &this.occasions {
        match this
            .judge
            .agreement(&changed, &changed, &without(occasion, &name))?
        {
            Ok(occasion) => occasions.push(occasion),
            Err(why) => return Ok(Err(format!("with {}: {why}", occasion.case.about))),
        }
    }
    let evidence = format!(
        "it prints the recorded value, and `{}` with {}",
        case.computed[&name], case.case.about
    );
    let is_new = occasions
        .iter()
        .all(|other| other.case.name != case.case.name);
    case.case.name = format!("computed-{}", name.replace('_', "-"));
    (this.program, this.occasions) = (changed, occasions);
    this.add_occasions(is_new.then_some(case).into_iter().collect());
    this.evidence.insert(name, vec![evidence.clone()]);
    Ok(Ok(evidence))
}

/// `occasion` with no text for the value called `name`, so that the script works it out.
fn without(occasion: &Occasion, name: &str) -> Occasion {
    let mut occasion = occasion.clone();
    occasion.given.remove(name);
    occasion.computed.remove(name);
    occasion
}

fn rewrite(this: &mut Generalised, index: usize, old: &str, command: &str) -> Result<Fate> {
    let Some(at) = this
        .program
        .steps
        .iter()
        .position(|step| step.index() == index && step.line().text == old)
    else {
        return Ok(Err(
            "the script no longer has the command that it replaces".to_owned()
        ));
    };
    let original = &this.program.steps[at];
    if original.is_stood_in() || original.role >= Role::Either || original.writes_home() {
        return Ok(Err(
            "a step that reaches outside, or that is not the script's, is never rewritten"
                .to_owned(),
        ));
    }
    let step = original.with(|it| {
        it.command = with_holes(command, &this.program, Some(original));
        it.tolerated = Default::default();
    });
    refuse_if!(harmless::does_nothing_new(
        step.line(),
        original,
        &this.program
    ));
    let mut changed = this.program.clone();
    changed.steps[at] = step;
    refuse_if!(harmless::did_nothing_new_in_a_replay(this, &changed, at)?);
    refuse_if!(disagreement(this, &changed)?);

    let mut telling = Vec::new();
    for occasion in unseen::occasions(this, at + 1)? {
        if unseen::changes_result(this, at, &occasion)? {
            match this.judge.agreement(&changed, &this.program, &occasion)? {
                Ok(case) => telling.push(case),
                Err(why) => {
                    return Ok(Err(format!(
                        "with {}, it differs from the recorded command: {why}",
                        occasion.case.about
                    )));
                }
            }
        }
    }
    if telling.is_empty() {
        return Ok(Err(
            "no other input that was tried changes that step's result, so nothing can prove it"
                .to_owned(),
        ));
    }
    let evidence = format!(
        "it agrees with the recorded command on every case, and on {} that its author never saw",
        common::display::count(telling.len(), "input")
    );
    this.program = changed;
    this.add_occasions(telling.into_iter().take(1).collect());
    Ok(Ok(evidence))
}

fn guard(this: &mut Generalised, index: usize, command: &str) -> Result<Fate> {
    let Some(at) = this
        .program
        .steps
        .iter()
        .position(|step| step.evidence.steps.contains(&index))
    else {
        return Ok(Err("the script no longer has that step".to_owned()));
    };
    // A guard is written as the steps are, with the recorded values, and gets its holes from those.
    let typed = |text: String, value: &crate::program::Value| {
        text.replace(
            &format!("\"${}\"", value.name),
            &crate::shell::quote(&value.recorded),
        )
    };
    let command = &this.program.values.iter().fold(command.to_owned(), typed);
    let next = &this.program.steps[at];
    let evidence = crate::evidence::Evidence {
        exit: Some(0),
        cwd: next.evidence.cwd.clone(),
        ends_in: next.evidence.cwd.clone(),
        ..Default::default()
    };
    let id = (next.id.0, next.id.1 + 2000 + this.judged.len());
    let mut step = Step::default().with(|it| {
        it.id = id;
        it.evidence = evidence.into();
        it.command = with_holes(command, &this.program, None);
        it.role = Role::Guard;
    });
    refuse_if!(harmless::only_reads(step.line(), &[]));
    refuse_if!(harmless::only_read_in_a_replay(this, &step, at)?);
    let mut changed = this.program.clone();
    changed.steps.insert(at, step.clone());
    refuse_if!(disagreement(this, &changed)?);
    // What it reads tells the error cases how to make it fail.
    step.effects = this
        .judge
        .trace(&changed)?
        .effects
        .remove(&at)
        .unwrap_or_default()
        .into();
    changed.steps[at] = step;
    this.program = changed;
    Ok(Ok("it holds on the recording and on every case".to_owned()))
}

/// `text` with a hole wherever it has a value of `like`, or of any step.
fn with_holes(text: &str, program: &Program, like: Option<&Step>) -> Command {
    let is_wanted = |value: &&crate::program::Value| {
        like.map_or(value.recorded.len() > 2 && value.flag.is_some(), |step| {
            step.uses(&value.name)
        })
    };
    Command::with_holes(text, program.values.iter().filter(is_wanted))
}

/// How `changed` falls short on the recording, or on an occasion that a proof has used.
fn disagreement(this: &Generalised, changed: &Program) -> Result<Option<String>> {
    if let Some(why) = this.judge.objection(changed)? {
        return Ok(Some(why));
    }
    let fault = |occasion: &Occasion| {
        let trial = this.judge.replay(changed, occasion, Mode::Observed)?;
        let why = match &occasion.case.expected {
            Some(expected) => trial
                .fault()
                .or(expected.compare(&trial.observed).first().map(described)),
            None => (!trial.stopped_cleanly()).then(|| "the script does not stop".to_owned()),
        };
        Ok(why.map(|why| format!("with {}: {why}", occasion.case.about)))
    };
    Ok(super::in_parallel(&this.occasions, fault)?
        .into_iter()
        .flatten()
        .next())
}
