//! Cuts the recording of one task out of a project's journal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use common::shell::quote;
use snapshot::{Change, Entry, RelPath, Store};

use super::{Project, TurnKind, install};
use crate::git::CLAUDE_WORKTREES;
use crate::import::agent::{edits, own_shell};
use crate::tasks::{self, Command, History};
use crate::{Error, Message, Recording, Recordings, Result, Speaker, Step, log, words};

/// One thing that the user asked an agent for.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub number: u32,
    pub text: String,
    pub commands: History,
    /// The files of the work tree that it changed, and how many of its steps were edits.
    pub changed: BTreeSet<RelPath>,
    pub edits: usize,
    /// When each of its steps began.
    pub times: Vec<jiff::Timestamp>,
    /// False for a chat, and for the request to make a skill.
    pub is_task: bool,
    answer: Option<String>,
    conversation: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// So many of the latest tasks, of the conversation that was active last.
    Latest(usize),
    Number(u32),
}

/// The requests in a journal, oldest first.
pub fn requests(journal: &Recording) -> Vec<Request> {
    let mut by_number = BTreeMap::<u32, Vec<&Step>>::new();
    journal
        .steps
        .iter()
        .filter_map(|step| Some((step.turn.as_ref()?.request, step)))
        .for_each(|(number, step)| by_number.entry(number).or_default().push(step));
    let request = |(number, steps): (u32, Vec<&Step>)| {
        let (first, calls) = steps
            .split_first()
            .filter(|(first, _)| kind(first) == Some(TurnKind::Request))?;
        let (own, work): (Vec<&Step>, Vec<&Step>) =
            calls.iter().partition(|step| runs_skillrec(step));
        let changes = work.iter().flat_map(|step| &step.changes);
        let changes = changes.filter(|change| !crate::journal::is_slight(change));
        let mut changed: BTreeSet<RelPath> = changes.map(|it| it.path.clone()).collect();
        let changes_files = !changed.is_empty();
        changed.retain(|path| !path.as_path().starts_with(".git"));
        let command = |step: &&Step| {
            Some(Command {
                text: step.command.clone()?,
                time: step.started,
            })
        };
        let commands: History = work.iter().filter_map(command).collect();
        let acts = commands
            .iter()
            .any(|command| own.is_empty() || !tasks::is_look(&command.text));
        let conversation = first.turn.as_ref()?.conversation.clone();
        Some(Request {
            number,
            text: first.output.trim().to_owned(),
            edits: work.len() - commands.len(),
            commands,
            answer: first.answers.last().cloned(),
            changed,
            times: work.iter().filter_map(|step| step.started).collect(),
            conversation,
            is_task: changes_files || acts,
        })
    };
    by_number.into_iter().filter_map(request).collect()
}

fn kind(step: &Step) -> Option<TurnKind> {
    step.turn.as_ref().map(|turn| turn.kind)
}

fn runs_skillrec(step: &Step) -> bool {
    let commands = words::commands(words::without_here_document(
        step.command.as_deref().unwrap_or_default(),
    ));
    commands
        .iter()
        .any(|command| command.program_name() == "skillrec")
        && step.command.as_deref().is_some_and(tasks::is_look)
}

/// Stores the selected requests as the recording `name`. `goal` must be redacted.
pub fn capture(
    project: &Project,
    recordings: &Recordings,
    name: &str,
    selection: Selection,
    goal: Option<String>,
) -> Result<(Recording, Vec<Request>)> {
    crate::recordings::check_name(name)?;
    if recordings.has(name) {
        return Err(Error::Taken(name.to_owned()));
    }
    let candidates = journals_to_try(project, selection);
    let mut found = None;
    for candidate in &candidates {
        if let Ok(why) = common::text::read(&candidate.failure_file()) {
            return Err(Error::NoJournal(why));
        }
        let journal = candidate.whole_journal()?.unwrap_or_default();
        if let Some(selected) = select(&journal, selection) {
            found = Some((candidate, journal, selected));
            break;
        }
    }
    let (project, mut journal, selected) = found.ok_or_else(|| match selection {
        _ if project.connections_in_force().next().is_none() => {
            Error::NotConnected(project.root.clone())
        }
        Selection::Latest(_) => Error::NothingToCapture,
        Selection::Number(number) => Error::UnknownRequest(number),
    })?;
    leave_out_worktrees(&mut journal);
    let content = project.store()?;
    let said = conversation(&journal, &selected);
    let mut recording = cut(journal, &selected, &install::installed_paths(project));
    recording.conversation = said;
    recording.steps = in_one_shell(
        std::mem::take(&mut recording.steps),
        &recording.first_folder(),
        &content,
    )?;
    recording.name = name.to_owned();
    recording.named = true;
    recording.goal = goal.or_else(|| {
        selected
            .iter()
            .find_map(|request| crate::import::transcript::goal(&request.text))
    });
    recording.ended_in = recording
        .steps
        .last()
        .and_then(|step| step.ended_in.clone());
    recordings.save_with_content(&recording, &content)?;
    Ok((recording, selected))
}

/// All that was said from the first of `selected` to the last. A chat between them may hold a rule.
fn conversation(journal: &Recording, selected: &[Request]) -> Vec<Message> {
    let Some((first, last)) = selected.first().zip(selected.last()) else {
        return Vec::new();
    };
    let mut messages = Vec::new();
    for request in requests(journal) {
        let is_between = (first.number..=last.number).contains(&request.number);
        if is_between && request.conversation == first.conversation {
            messages.push(Message::new(Speaker::Person, &request.text));
            messages.extend(
                request
                    .answer
                    .map(|text| Message::new(Speaker::Agent, &text)),
            );
        }
    }
    messages.retain(|message| !message.text.is_empty());
    messages
}

/// The project and its worktrees, the latest to be worked in first. One that still exists comes
/// after the rest, since another agent may be at work there.
fn journals_to_try(project: &Project, selection: Selection) -> Vec<Project> {
    let mut all = vec![project.clone()];
    if let Selection::Latest(_) = selection {
        all.extend(project.worktrees());
    }
    all.sort_by_cached_key(|other| {
        let is_in_use = other.root != project.root && other.root.exists();
        (is_in_use, Reverse(log::written(&other.journal_folder())))
    });
    all
}

/// Each has a journal of its own.
fn leave_out_worktrees(journal: &mut Recording) {
    let is_own = |path: &RelPath| !path.as_path().starts_with(CLAUDE_WORKTREES);
    if let Some(start) = &mut journal.start {
        start.retain(|path, _| is_own(path));
    }
    journal.borrowed.retain(is_own);
    for step in &mut journal.steps {
        step.changes.retain(|change| is_own(&change.path));
    }
}

fn select(journal: &Recording, selection: Selection) -> Option<Vec<Request>> {
    let mut tasks = requests(journal);
    match selection {
        Selection::Number(number) => tasks.retain(|request| request.number == number),
        Selection::Latest(count) => {
            tasks.retain(|request| request.is_task);
            // An agent that runs `capture` has just reported that call, so its conversation is the
            // last.
            let mut active = journal
                .steps
                .iter()
                .rev()
                .filter_map(|step| Some(&step.turn.as_ref()?.conversation));
            let conversation = active.find(|conversation| {
                tasks
                    .iter()
                    .any(|request| request.conversation == **conversation)
            })?;
            tasks.retain(|request| request.conversation == *conversation);
            tasks.drain(..tasks.len().saturating_sub(count));
        }
    }
    Some(tasks).filter(|tasks| !tasks.is_empty())
}

/// The selected requests' steps, with the files as they were before the first.
fn cut(mut journal: Recording, selected: &[Request], installed: &[PathBuf]) -> Recording {
    let is_selected = |step: &Step| {
        step.turn.as_ref().is_some_and(|turn| {
            selected
                .iter()
                .any(|request| request.number == turn.request)
        })
    };
    let is_work = |step: &Step| {
        is_selected(step) && kind(step) != Some(TurnKind::Request) && !runs_skillrec(step)
    };
    let mut all = std::mem::take(&mut journal.steps);
    let request = all
        .iter()
        .find(|step| is_selected(step))
        .cloned()
        .unwrap_or_default();
    all.truncate(all.iter().rposition(is_work).map_or(0, |last| last + 1));
    let mut steps = all.split_off(all.iter().position(is_work).unwrap_or(0));
    let start = journal.start.get_or_insert_default();
    all.iter()
        .for_each(|step| snapshot::apply(start, &step.changes));

    let is_concerned = |warning: &String| {
        !warning.starts_with("request ")
            || selected
                .iter()
                .any(|request| warning.starts_with(&format!("request {}:", request.number)))
    };
    journal.warnings.retain(is_concerned);
    // All of a repository's own files stand or fall together.
    let unit = |change: &Change| {
        change
            .path
            .parents()
            .find(|folder| folder.name() == ".git")
            .unwrap_or_else(|| change.path.clone())
    };
    let units = |steps: &[Step]| -> BTreeSet<RelPath> {
        steps
            .iter()
            .filter(|step| is_work(step))
            .flat_map(|step| &step.changes)
            .map(unit)
            .collect()
    };
    for at in 0..steps.len() {
        steps[at].changes.retain(|change| {
            !installed
                .iter()
                .any(|path| change.path.as_path().starts_with(path))
        });
        if steps[at].turn.is_none() || is_work(&steps[at]) {
            continue;
        }
        // Another conversation's change counts only where this task changes the same file
        // afterwards.
        let (earlier, later) = (units(&steps[..at]), units(&steps[at..]));
        let shared = std::mem::take(&mut steps[at].changes)
            .into_iter()
            .filter(|change| later.contains(&unit(change)));
        let (between, before): (Vec<_>, Vec<_>) =
            shared.partition(|change| earlier.contains(&unit(change)));
        snapshot::apply(start, &before);
        if let Some(change) = between
            .iter()
            .find(|change| !crate::journal::is_slight(change))
        {
            journal.warnings.push(format!(
                "another conversation changed {} in the middle of this task; that change is a step too",
                unit(change)
            ));
        }
        steps[at] = Step {
            changes: between,
            cwd: steps[at].cwd.clone(),
            started: steps[at].started,
            ..Step::default()
        };
    }
    for step in steps
        .iter()
        .filter(|step| kind(step) == Some(TurnKind::Open))
    {
        let fate = if step.changes.is_empty() {
            "changed no file, and is left out"
        } else {
            "is kept, with no output or status"
        };
        journal
            .warnings
            .extend(step.command.as_ref().map(|command| {
                format!(
                    "`{}` was refused or cut short; it {fate}",
                    command.lines().next().unwrap_or_default()
                )
            }));
    }
    let writes = |step: &Step| {
        !step.changes.is_empty() || step.outside.iter().any(|file| file.before != file.after)
    };
    steps.retain(|step| {
        writes(step) || (step.command.is_some() && kind(step) != Some(TurnKind::Open))
    });

    let env: BTreeMap<_, _> = request
        .exported
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect();
    let began_in = request
        .cwd
        .strip_prefix(&journal.workspace)
        .ok()
        .and_then(|below| RelPath::new(below).ok());
    let began_in = began_in.filter(|folder| start.get(folder).is_some_and(Entry::is_dir));
    let started = steps
        .iter()
        .find_map(|step| step.started)
        .unwrap_or(journal.started);
    Recording {
        steps,
        env,
        began_in,
        started,
        ..journal
    }
}

/// The steps as one shell that starts in `here` would have to run them. Each of the agent's calls
/// had its own.
fn in_one_shell(calls: Vec<Step>, here: &Path, content: &Store) -> Result<Vec<Step>> {
    let (mut here, mut steps) = (here.to_owned(), Vec::new());
    for mut step in calls {
        if step.command.is_none() {
            step.command = outside_write(&step, content)?;
            step.cwd = here.clone();
            step.exit = step.command.as_ref().map(|_| 0);
            step.ended_in = None;
        }
        if step.cwd != here {
            let command = Some(format!(
                "cd {}",
                quote(&words::way(&here, &step.cwd).to_string_lossy())
            ));
            let cwd = std::mem::replace(&mut here, step.cwd.clone());
            steps.push(Step {
                command,
                cwd,
                ended_in: Some(here.clone()),
                exit: Some(0),
                started: step.started,
                ..Step::default()
            });
        }
        let is_background = kind(&step) == Some(TurnKind::Background);
        if let Some(command) = &mut step.command {
            let moved_to = step.ended_in.take().filter(|folder| *folder != here);
            if is_background {
                *command = format!("{} &", own_shell::in_subshell(command));
            } else if own_shell::leaves_state(command)
                || (moved_to.is_none() && own_shell::moves(command, &here))
            {
                *command = own_shell::in_subshell(command);
            } else if let Some(folder) = moved_to {
                here = folder;
            }
        }
        steps.push(Step {
            ended_in: Some(here.clone()),
            turn: None,
            ..step
        });
    }
    (1..)
        .zip(&mut steps)
        .for_each(|(index, step)| step.index = index);
    Ok(steps)
}

/// An edit outside the workspace, such as a scratch script, as the command that writes that file.
fn outside_write(step: &Step, content: &Store) -> Result<Option<String>> {
    let written = step
        .outside
        .iter()
        .filter(|file| file.before != file.after && step.changes.is_empty());
    let mut commands = Vec::new();
    for (path, hash) in
        written.filter_map(|file| Some((file.path.to_str()?, file.after.as_ref()?.hash()?)))
    {
        commands.push(edits::write(
            path,
            &String::from_utf8_lossy(&content.read(hash)?),
        ));
    }
    Ok(Some(commands.join("\n")).filter(|commands| !commands.is_empty()))
}
