//! A check fails, an input is missing, or a service answers with an error. The script must stop.

use pruner::evidence::{GIT_FOLDER, in_git, in_workspace, workspace_path};
use pruner::table::{Role, Trait};
use pruner::{Program, Step};
use snapshot::{Entry, RelPath};
use verifier::cases::{Kind, Rule};
use verifier::cassette::Cassette;

use crate::Result;
use crate::facts::{read_by, reads_git};
use crate::occasion::{Agent, Occasion, Tried};
use crate::runs::Judge;

const MOST_STEPS: usize = 8;

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    let steps = judge.facts.program.steps.iter().enumerate();
    let checks = steps
        .filter(|(_, step)| step.is_check() && !step.is_stood_in() && step.evidence.succeeded());
    let checks: Vec<usize> = checks.map(|(at, _)| at).take(MOST_STEPS).collect();
    let mut tried = Vec::from_iter(missing_input(judge)?);
    for &at in checks.iter().take_while(|_| judge.has_time()) {
        tried.extend(failing_check(judge, at)?);
    }
    tried.extend(idle_agent(judge, &checks)?);
    tried.extend(services_down(judge)?);
    Ok(tried)
}

/// The script must stop at the step at `position`. It undoes its changes, unless the agent or a service has seen them.
fn must_stop(judge: &Judge, occasion: &mut Occasion, position: usize) {
    let earlier = &judge.facts.program.steps[..position];
    let is_agents =
        |step: &verifier::cases::StandIn| step.kind == verifier::cases::StandInKind::Agent;
    let has_agent = !judge.tasks.is_empty() || judge.mocked.iter().any(is_agents);
    let is_lasting = |step: &Step| {
        step.needs_consent() && step.is_stood_in() || step.runner == pruner::Runner::Person
    };
    if !has_agent && !earlier.iter().any(is_lasting) {
        occasion.case.kind = Kind::Error;
        return;
    }
    occasion.case.rules.push(Rule::Stops);
    let mut changes = earlier.iter().flat_map(|step| &step.evidence.changes);
    if !changes.any(|change| in_git(change.at.path())) && judge.facts.program.changes_git() {
        let path = GIT_FOLDER.to_owned();
        occasion.case.rules.push(Rule::Untouched { path });
    }
}

fn missing_input(judge: &Judge) -> Result<Option<Tried>> {
    let facts = judge.facts;
    let files = facts
        .given()
        .filter_map(|input| workspace_path(&facts.place_of(input)?));
    let mut files =
        files.filter(|path| facts.example.start().get(path).is_some_and(Entry::is_file));
    let Some(file) = files.next() else {
        return Ok(None);
    };
    let mut occasion = Occasion::new(
        "missing-input",
        "with a missing input",
        format!("{file} is missing"),
    );
    let mut state = judge.state();
    state.put(&file, None, &file);
    state.begin(&mut occasion.case)?;
    let reader = facts
        .program
        .steps
        .iter()
        .position(|step| step.effects.read.contains(&in_workspace(&file)));
    must_stop(judge, &mut occasion, reader.unwrap_or(0));
    let tried = judge.insist(&occasion)?;
    // The recorded commands may do without it.
    let is_needed = || {
        judge
            .typed(&occasion)
            .map(|typed| !typed.failures.is_empty())
    };
    Ok((tried.holds() || is_needed()?).then_some(tried))
}

fn failing_check(judge: &Judge, at: usize) -> Result<Option<Tried>> {
    let (facts, steps) = (judge.facts, &judge.facts.program.steps);
    let is_intact = |path: &RelPath| {
        let is_agents =
            !judge.tasks.is_empty() && facts.edits.iter().any(|edit| edit.path == *path);
        facts.example.start().get(path).is_some_and(Entry::is_file) && !is_agents
    };
    let mut own: Vec<RelPath> = read_by(&steps[at]).filter(is_intact).collect();
    own.extend(
        steps[at]
            .effects
            .examined
            .iter()
            .filter_map(workspace_path)
            .filter(|it| is_intact(it) && !in_git(it.as_path())),
    );
    // What an earlier step reads would make that step fail first.
    own.sort_by_cached_key(|path| {
        let file = in_workspace(path);
        (
            steps[..at].iter().any(|it| it.effects.read.contains(&file)),
            !steps[at].evidence.named.contains(&file),
        )
    });
    let upstream = steps[..at].iter().flat_map(read_by).find(is_intact);
    let files = own.into_iter().take(1).chain(upstream);
    // The first can be parsed as a script, and so shows a check that is only parsed.
    let texts = ["other text\n", "other text (\n", ""];
    for (file, text) in files.flat_map(|file| texts.map(|text| (file.clone(), text))) {
        let command =
            crate::finding::short(steps[at].line().text.lines().next().unwrap_or_default());
        let about = format!("{file} is broken, so that `{command}` fails");
        let mut occasion = Occasion::new(
            &format!("failing-check-{}", at + 1),
            "with a failing check",
            about,
        );
        let mut state = judge.state();
        let broken = Some(state.file(text, &file)?);
        match reads_git(&steps[at]) {
            true => state.put_uncommitted(&file, broken),
            false => state.put(&file, broken, &file),
        }
        state.begin(&mut occasion.case)?;
        if judge.typed(&occasion)?.failed.first() == Some(&at) {
            must_stop(judge, &mut occasion, at);
            return judge.insist(&occasion).map(Some);
        }
    }
    Ok(None)
}

/// If a check fails without what was written by hand, the script must notice that the agent has done nothing.
/// Otherwise it may: then its own checks are shown to work.
fn idle_agent(judge: &Judge, checks: &[usize]) -> Result<Option<Tried>> {
    let facts = judge.facts;
    if judge.tasks.is_empty() {
        return Ok(None);
    }
    let is_agents = |step: &Step| {
        let is_handed = |change: &pruner::evidence::FileChange| {
            workspace_path(&change.at)
                .is_some_and(|path| judge.handed.contains(&crate::edits::name_of(&path)))
        };
        (step.role == Role::Editor || step.runner == pruner::Runner::Agent)
            && step.evidence.changes.iter().any(is_handed)
    };
    let mut without: Program = facts.program.clone();
    for step in without.steps.iter_mut().filter(|step| is_agents(step)) {
        *step = Step {
            id: step.id,
            command: pruner::shell::Line::new(":"),
            ..Step::default()
        };
    }
    let failed = match checks {
        [] => Vec::new(),
        _ => facts.replayer.run(&without)?.failed,
    };
    let failing = failed.first().filter(|at| checks.contains(at));
    let about = "the agent does nothing, so the checks must fail";
    let mut occasion = Occasion::new(
        "idle-agent",
        "that its checks fail without the agent's work",
        about,
    );
    occasion.agent = Agent::Idle;
    must_stop(judge, &mut occasion, failing.copied().unwrap_or_default());
    let tried = judge.insist(&occasion)?;
    Ok((failing.is_some() || tried.holds()).then_some(tried))
}

fn services_down(judge: &Judge) -> Result<Vec<Tried>> {
    let facts = judge.facts;
    let cassette = facts.replayer.cassette(facts.program);
    let mut firsts: Vec<(usize, usize)> = cassette
        .calls
        .iter()
        .map(|call| call.step)
        .zip(0..)
        .collect();
    firsts.dedup_by_key(|(number, _)| *number);
    // A step that failed in the recording too, or that waits for the service, does not stop for one error.
    firsts.retain(|&(number, call)| {
        let step = &facts.program.steps[number - 1];
        let is_kept = facts
            .task
            .rulings
            .get(&step.index())
            .is_some_and(|it| it.kept);
        let waits = step.has(Trait::Waits) && step.line().parsed.compound;
        !cassette.calls[call].reply.is_failure() && step.worked() && !waits && is_kept
    });
    let firsts = firsts
        .into_iter()
        .take(MOST_STEPS)
        .take_while(|_| judge.has_time());
    firsts
        .filter_map(|(number, call)| service_down(judge, &cassette, number, call).transpose())
        .collect()
}

fn service_down(
    judge: &Judge,
    recorded: &Cassette,
    number: usize,
    call: usize,
) -> Result<Option<Tried>> {
    let about = format!(
        "`{}` is answered with an error",
        crate::finding::short(&recorded.calls[call].title())
    );
    let mut occasion = Occasion::new(
        &format!("service-down-{number}"),
        "with a failing service",
        about,
    );
    must_stop(judge, &mut occasion, number - 1);
    // A change that failed may still have been made, so what led up to it stays.
    if recorded.calls[call].changes && occasion.case.kind == Kind::Error {
        occasion.case.kind = Kind::Boundary;
        occasion.case.rules.push(Rule::Stops);
    }
    // A script may read in another order, and `xargs` makes its other calls before it fails.
    let mut failing = recorded.failing(call, judge.facts.example.store())?;
    let later = recorded.calls[call + 1..].iter();
    failing.calls.extend(
        later
            // A script that tries again must not get a later step's answer.
            .filter(|other| other.request != recorded.calls[call].request)
            .filter(|other| other.step == number || !other.changes)
            .cloned(),
    );
    occasion.case.cassette = Some(failing);
    let tried = judge.insist(&occasion)?;
    // The person may have caught the error, or a program of theirs may go on after it.
    // What follows the step is not on this cassette, so only the step's own failure counts.
    let is_fatal = || {
        judge
            .typed(&occasion)
            .map(|it| it.has_failed_in(number - 1))
    };
    Ok((tried.holds() || is_fatal()?).then_some(tried))
}
