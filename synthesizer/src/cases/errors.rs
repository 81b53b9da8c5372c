//! Error cases: occasions on which the script must stop and change nothing. A replay confirms each.

use snapshot::Entry;
use verifier::cases::Kind as CaseKind;
use verifier::replay::{End, Location};

use crate::Result;
use crate::evidence::{in_git, workspace_path};
use crate::generalise::in_parallel;
use crate::judge::{Judge, Occasion};
use crate::program::{Kind, Program, Runner, Shape, Source, Step};
use crate::script::Mode;

/// How many steps get a case that makes them fail, and in how many ways that is tried.
const MOST_STEPS: usize = 5;
const MOST_TRIES: usize = 3;
const REFUSED: i32 = 2;
const NO_CONSENT: i32 = 3;

/// Occasions that test one refusal, of which the first that the script refuses is taken.
struct Refusal {
    tries: Vec<Occasion>,
    /// The position of the step that must be the one to fail.
    step: Option<usize>,
}

pub(super) fn occasions(program: &Program, judge: &Judge) -> Result<Vec<Occasion>> {
    let mut refusals: Vec<Refusal> = guarded(program)
        .into_iter()
        .map(|occasion| Refusal {
            tries: vec![occasion],
            step: None,
        })
        .collect();
    let undoable = program
        .steps
        .iter()
        .enumerate()
        .take_while(|(_, step)| !step.needs_consent() || !step.is_stood_in());
    let stoppers =
        undoable.filter(|(_, step)| !step.is_stood_in() && (step.is_check() || step.must_change));
    refusals.extend(stoppers.take(MOST_STEPS).map(|(at, step)| Refusal {
        tries: failing(at, step, program, judge),
        step: Some(at),
    }));
    let confirmed = in_parallel(&refusals, |refusal| {
        for occasion in refusal.tries.iter().take_while(|_| judge.budget.has_time()) {
            let trial = match judge.replay(program, occasion, Mode::Observed) {
                Err(crate::Error::Pruner(pruner::Error::Verifier(verifier::Error::Setup {
                    ..
                }))) => continue,
                trial => trial?,
            };
            if let (End::Exited(status), true) = (
                &trial.end,
                trial.stopped_cleanly() && trial.stopped_at == refusal.step,
            ) {
                let mut occasion = occasion.clone();
                occasion.case.status = Some(*status);
                return Ok(Some(occasion));
            }
        }
        Ok(None)
    })?;
    Ok(incomplete(program, judge)
        .into_iter()
        .chain(confirmed.into_iter().flatten())
        .collect())
}

fn refused(name: &str, about: String, program: &Program) -> Occasion {
    let mut occasion = Occasion::new(name, about);
    occasion.case.kind = CaseKind::Error;
    occasion.case.args.extend(
        program
            .steps
            .iter()
            .any(|step| step.needs_consent())
            .then(|| "--yes".to_owned()),
    );
    occasion
}

fn word(at: &Location, program: &Program) -> String {
    program.roots.word_from(at, &program.roots.first_folder)
}

/// Calls that lack something which the script checks for before any step.
fn incomplete(program: &Program, judge: &Judge) -> Vec<Occasion> {
    let mut found = Vec::new();
    let mut add = |name: &str, about: String, change: &dyn Fn(&mut Occasion)| {
        let mut occasion = refused(name, about, program);
        occasion.case.status = Some(REFUSED);
        change(&mut occasion);
        found.push(occasion);
    };
    let mut named = program
        .needs
        .files
        .iter()
        .filter(|at| matches!(at, Location::Workspace(_)) && program.word(at).holes.is_empty());
    if let Some((flag, input)) = program.flags().find(|(_, value)| value.kind.is_input()) {
        add(
            "missing-input",
            format!("{flag} names nothing"),
            &|occasion| occasion.given = [(input.name.clone(), "no-such-file".to_owned())].into(),
        );
    } else if let Some(file) =
        named.find(|at| judge.example.at_start(at).is_some_and(Entry::is_file))
    {
        add("missing-input", format!("{file} is missing"), &|occasion| {
            occasion.case.setup = Some(format!("rm {}", word(file, program)))
        });
    }
    if let Some(tool) = program.needs.tools.iter().rfind(|tool| tool.replayed) {
        add(
            "missing-tool",
            format!("{} is not installed", tool.name),
            &|occasion| occasion.case.without_tools = vec![tool.name.clone()],
        );
    }
    if let Some((flag, value)) = program.flags().find(|(_, value)| value.is_required()) {
        add(
            "missing-value",
            format!("{flag} is not given"),
            &|occasion| occasion.left_out = Some(value.name.clone()),
        );
    }
    let is_strict = |shape: &Shape| {
        matches!(
            shape,
            Shape::Version | Shape::Date | Shape::Whole | Shape::Number
        )
    };
    if let Some((flag, value)) = program
        .flags()
        .find(|(_, it)| it.is_chosen() && it.shapes.iter().any(is_strict))
    {
        add(
            "wrong-value",
            format!("{flag} is given a word"),
            &|occasion| occasion.given = [(value.name.clone(), "word".to_owned())].into(),
        );
    }
    if program.steps.iter().any(|step| step.needs_consent()) {
        add("no-consent", "--yes is not given".to_owned(), &|occasion| {
            (occasion.case.args, occasion.case.status) = (Vec::new(), Some(NO_CONSENT))
        });
    }
    found
}

/// For each kind of guard that protects the user's data, an occasion on which it has to.
fn guarded(program: &Program) -> Vec<Occasion> {
    let mut found = Vec::new();
    let of_kind = |kind: Kind| program.flags().find(|(_, value)| value.kind == kind);
    if let Some(((_, input), (flag, output))) =
        of_kind(Kind::InputFile).zip(of_kind(Kind::OutputFile))
    {
        let mut occasion = refused(
            "output-is-input",
            format!("{flag} names the input"),
            program,
        );
        occasion
            .given
            .insert(output.name.clone(), input.recorded.clone());
        found.push(occasion);
    }
    found
}

/// Changes to the start state, or to what the agent wrote, that may make `step` fail.
fn failing(at: usize, step: &Step, program: &Program, judge: &Judge) -> Vec<Occasion> {
    let name = format!(
        "{}-{}",
        if step.must_change {
            "edit-misfit"
        } else {
            "guard"
        },
        at + 1
    );
    let occasion = || {
        refused(
            &name,
            format!("step {} must stop the script", at + 1),
            program,
        )
    };
    if let Some((agent, writing)) = program.steps[..at]
        .iter()
        .enumerate()
        .rfind(|(_, step)| step.runner == Runner::Agent)
    {
        // The agent goes on without having done its step.
        let mut idle = occasion();
        idle.case
            .args
            .extend(["--from".to_owned(), (agent + 2).to_string()]);
        idle.case.files = writing
            .evidence
            .changes
            .iter()
            .filter(|change| change.creates())
            .filter_map(|change| workspace_path(&change.at))
            .map(|path| (path, Vec::new()))
            .collect();
        return vec![idle];
    }
    let is_start_file = |file: &&Location| {
        matches!(file, Location::Workspace(_))
            && !in_git(file.path())
            && judge.example.at_start(file).is_some_and(Entry::is_file)
    };
    let mut own: Vec<&Location> = step
        .effects
        .read
        .iter()
        .chain(&step.effects.examined)
        .filter(is_start_file)
        .collect();
    // What an earlier step edits would make that step fail first.
    own.sort_by_key(|file| {
        (
            program.steps[..at]
                .iter()
                .any(|earlier| earlier.effects.read.contains(file)),
            !step.evidence.named.contains(file),
        )
    });
    let upstream = program.steps[..at]
        .iter()
        .flat_map(|earlier| &earlier.effects.read)
        .filter(is_start_file);
    let uses_git = step.effects.read.iter().any(|file| in_git(file.path()));
    let damage = |file: &Location, content: &str| {
        let mut occasion = occasion();
        occasion
            .case
            .files
            .extend(workspace_path(file).map(|path| (path, content.into())));
        occasion.case.setup = judge
            .commit(program, [word(file, program)].into())
            .filter(|_| !uses_git);
        occasion
    };
    let mut dirty = occasion();
    dirty.case.setup = Some(prompts::draft::OTHER_WORK.trim_end().to_owned());
    let damaged = own
        .into_iter()
        .take(1)
        .chain(upstream.take(1))
        .flat_map(|file| [damage(file, "other text (\n"), damage(file, "")]);
    // With other content the look-up of the text to replace would fail first, so its flag names one that is not there.
    let looked_up = program
        .flags()
        .find(|(_, it)| matches!(it.source, Source::Found(_)) && step.uses(&it.name));
    let absent = looked_up
        .filter(|_| step.must_change)
        .map(|(_, value)| Occasion {
            given: [(value.name.clone(), format!("{}99", value.recorded))].into(),
            ..occasion()
        });
    absent
        .into_iter()
        .chain(damaged.take(MOST_TRIES))
        .chain(uses_git.then_some(dirty))
        .collect()
}
