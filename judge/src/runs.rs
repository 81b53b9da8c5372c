//! Running the skill, and the recorded commands, on an occasion.

use std::collections::BTreeSet;

use pruner::Trial;
use snapshot::RelPath;
use verifier::cases::{Case, Kind, Rule, StandIn, StandInKind};
use verifier::hook::handed_over;
use verifier::outcome::Expected;
use verifier::replay::End;
use verifier::verify::{CaseRun, Tester};

use crate::Result;
use crate::facts::Facts;
use crate::fresh::Values;
use crate::occasion::{Agent, Occasion};
use crate::random::Random;
use crate::state::State;
use crate::suspects::Suspect;

/// A script that hands over more often than this is going round in circles.
const MOST_HAND_OVERS: usize = 12;

pub(crate) struct Judge<'a> {
    pub(crate) facts: &'a Facts<'a>,
    /// The skill's files.
    pub(crate) files: &'a skill::Files,
    pub(crate) tester: Tester<'a>,
    /// The script's mocked steps, on the recorded occasion.
    pub(crate) mocked: &'a [StandIn],
    /// The files of the start state that are as git's last commit has them.
    pub(crate) committed: BTreeSet<RelPath>,
    pub(crate) suspects: Vec<Suspect>,
    /// The values that a person called fixed.
    pub(crate) fixed: &'a BTreeSet<String>,
    pub(crate) seed: u64,
    /// The tasks that the script handed over on the recorded occasion.
    pub(crate) tasks: Vec<String>,
    /// The files that the agent wrote there.
    pub(crate) handed: BTreeSet<String>,
    /// The task's helper scripts that the skill does not leave behind.
    pub(crate) excused: BTreeSet<String>,
}

impl Judge<'_> {
    pub(crate) fn state(&self) -> State<'_> {
        State::new(self.facts.example, &self.committed)
    }

    /// Each kind of occasion has a `stream` of its own, so that none depends on what the others drew.
    pub(crate) fn random(&self, stream: u64) -> Random {
        Random(self.seed ^ (stream << 32))
    }

    pub(crate) fn has_time(&self) -> bool {
        self.facts.replayer.budget.has_time()
    }

    /// `expected`, less what the skill need not do.
    pub(crate) fn required(&self, expected: &Expected, renamed: &Values) -> Expected {
        let excused = self.excused.iter().map(|it| renamed.renaming.text(it));
        let excused: BTreeSet<String> = excused.collect();
        expected
            .rewritten(|path, text| (!excused.contains(path)).then(|| (path.into(), text.into())))
    }

    pub(crate) fn recorded_outcome(&self) -> Expected {
        self.required(&self.facts.example.expected, &Values::default())
    }

    /// Gives `occasion` its values, and the clock and the cassette that go with them.
    pub(crate) fn set_values(&self, occasion: &mut Occasion, values: Values) -> Result<()> {
        let Facts {
            replayer,
            program,
            now,
            example,
            ..
        } = self.facts;
        let then = values.day.and_then(|day| now.with().date(day).build().ok());
        occasion.case.clock = then.map(|then| then.timestamp()).or(occasion.case.clock);
        let (cassette, renaming) = (replayer.cassette(program), &values.renaming);
        if !cassette.is_empty() && !renaming.is_empty() {
            // A file that is named after its download does not rename the address.
            let rename = |text: &str| match text.contains("://") && !text.contains(' ') {
                true => renaming.content(text),
                false => renaming.text(text),
            };
            let sent = |text: &str| verifier::outcome::rewrite_plain(text, rename);
            let own = cassette.reworded(sent, |got| renaming.content(got), example.store())?;
            occasion.case.cassette = Some(own).filter(|own| *own != cassette);
        }
        occasion.values = values;
        Ok(())
    }

    /// Runs the skill, and plays the agent whenever it hands over. Gives the case as it was run.
    pub(crate) fn run(&self, occasion: &Occasion) -> Result<(Case, CaseRun, Vec<String>)> {
        let mut case = self.case(occasion)?;
        let mocked = case.stand_ins.len();
        // Most occasions hand over what the recorded one did, which spares a run to find that out.
        let renamed = |task: &String| occasion.values.renaming.text(task);
        let likely: Vec<String> = self.tasks.iter().map(renamed).collect();
        case.stand_ins.extend(self.hand_overs(occasion, &likely)?);
        let mut attempts = 0;
        loop {
            attempts += 1;
            (self.facts.replayer.budget.progress)(&format!("trying it {}", occasion.label));
            let ran = self.tester.run(&case, !occasion.is_passing)?;
            let tasks = handed_over(&ran.run);
            let wanted = self.hand_overs(occasion, &tasks)?;
            let played = case.stand_ins.split_off(mocked);
            let is_as_played = wanted.len() <= played.len()
                && wanted
                    .iter()
                    .zip(&played)
                    .all(|(one, other)| one.files == other.files);
            case.stand_ins.extend(wanted);
            if is_as_played || attempts > MOST_HAND_OVERS {
                return Ok((case, ran, tasks));
            }
        }
    }

    fn case(&self, occasion: &Occasion) -> Result<Case> {
        let mut case = occasion.case.clone();
        for input in &self.facts.inputs {
            let new = occasion.values.given.get(&input.flag).map(|it| &it.new);
            if let Some(value) =
                new.or((input.needs_flag || occasion.gives_all).then_some(&input.recorded))
            {
                case.args.extend([input.flag.clone(), value.clone()]);
            }
        }
        if case.kind == Kind::Error && !occasion.is_unconfirmed {
            case.args.push("--yes".to_owned());
        }
        let own = |step| {
            self.facts
                .stand_in(step, &occasion.values, case.kind == Kind::Normal)
        };
        let mocked = self.mocked.iter().filter(|_| !case.dry_run);
        case.stand_ins = mocked.map(own).collect::<Result<_>>()?;
        let is_outside = |step: &StandIn| step.kind != StandInKind::Agent;
        let theirs = occasion.mocked.iter().filter(|step| is_outside(step));
        for (ours, theirs) in case
            .stand_ins
            .iter_mut()
            .filter(|step| is_outside(step))
            .zip(theirs)
        {
            let ours_only = std::mem::take(ours);
            *ours = StandIn {
                step: ours_only.step,
                title: ours_only.title,
                body: ours_only.body,
                arguments: ours_only.arguments,
                ..theirs.clone()
            };
        }
        if matches!(occasion.agent, Agent::Idle) {
            case.stand_ins
                .iter_mut()
                .for_each(|step| step.files.clear());
        }
        Ok(case)
    }

    /// What the agent does for each of `tasks`, as long as it has something new to give.
    fn hand_overs(&self, occasion: &Occasion, tasks: &[String]) -> Result<Vec<StandIn>> {
        let no_swaps = Values::default();
        let (changes, values) = match &occasion.agent {
            Agent::Recorded => (&self.facts.example.changes[..], &occasion.values),
            Agent::Real(changes) => (&changes[..], &no_swaps),
            Agent::Idle => (&[][..], &no_swaps),
        };
        let most = match occasion.case.changes_nothing() {
            true => 0,
            false if occasion.case.rules.contains(&Rule::Stops) => self.tasks.len(),
            false => MOST_HAND_OVERS,
        };
        let mut played: Vec<StandIn> = Vec::new();
        for (turn, task) in (1..).zip(tasks).take(most) {
            if tasks[..turn - 1].contains(task) {
                break;
            }
            played.push(
                self.facts
                    .hand_over(turn, task, changes, &values.renaming)?,
            );
        }
        Ok(played)
    }

    pub(crate) fn as_typed(&self, occasion: &Occasion) -> pruner::Occasion {
        let mut case = occasion.case.clone();
        // The kind only decides about `--yes`, which the recorded commands always get.
        case.kind = Kind::Boundary;
        let recorded = || self.facts.replayer.cassette(self.facts.program);
        case.cassette = Some(case.cassette.unwrap_or_else(recorded));
        let swaps = occasion.values.renaming.for_commands();
        pruner::Occasion { case, swaps }
    }

    /// What the recorded commands give, with the occasion's values typed in.
    pub(crate) fn typed(&self, occasion: &Occasion) -> Result<Trial> {
        let Facts {
            replayer, program, ..
        } = self.facts;
        replayer.replay(program, &self.as_typed(occasion))
    }
}

pub(crate) fn has_stopped(ran: &CaseRun) -> bool {
    matches!(ran.run.end, End::Exited(1..))
}
