//! Writes the agents' events into the journal.
//!
//! A call is stored when it begins and revised as more becomes known, so one that never ends loses
//! nothing. The files are looked at on every event. With several calls open, a change goes to the
//! one that names its file, or else to the likeliest writer.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use snapshot::Change;

use super::event::{Action, CallResult, Event, EventKind};
use super::hook::PATIENCE;
use super::{Project, Turn, TurnKind, trim};
use crate::import::agent::rendered;
use crate::journal::Journal;
use crate::live::surroundings;
use crate::outside::{Before, Places};
use crate::redact::Redactor;
use crate::tables::TABLES;
use crate::words::{self, Simple};
use crate::{Outside, Recording, Result, Step};

/// A call that has begun and not ended.
struct Open {
    id: String,
    conversation: String,
    step: usize,
    commands: Vec<Simple>,
    /// The files that its words name, or that it edits.
    named: Vec<PathBuf>,
    /// Whether it may write files that it does not name.
    may_write: bool,
    is_background: bool,
    outside: Before,
}

pub(super) struct Calls {
    journal: Journal,
    places: Places,
    open: Vec<Open>,
    /// The steps whose exit status is still to be read in a transcript, by the ids of their calls.
    awaiting_exit: HashMap<String, usize>,
    /// How far each transcript has been read.
    read_up_to: HashMap<PathBuf, u64>,
    env: BTreeMap<String, String>,
}

impl Calls {
    pub(super) fn open(
        project: &Project,
        secret_patterns: &[String],
        first: &Event,
    ) -> Result<Self> {
        let home = first.env.get("HOME").map(PathBuf::from).unwrap_or_default();
        let home = home.canonicalize().unwrap_or(home);
        let fresh = || Recording {
            workspace: project.root.clone(),
            home: home.clone(),
            started: first.time,
            ..Recording::default()
        };
        let recording = project.whole_journal()?.unwrap_or_else(fresh);
        let redactor = Redactor::new([], secret_patterns)?;
        redactor.resume(&recording.secrets);
        redactor.learn_env(&first.env);
        let skillrec_home = project
            .skillrec_home
            .canonicalize()
            .unwrap_or_else(|_| project.skillrec_home.clone());
        let mut journal = Journal::open(
            project.journal_folder(),
            recording,
            project.store()?,
            &skillrec_home,
            redactor,
            |_| {},
        )?;
        journal.begin(|recording| {
            // Each request holds the environment that it had.
            surroundings::describe_environment(recording, first.env.clone());
            recording.env.clear();
            recording.umask = surroundings::own_umask();
        })?;
        let places = Places {
            workspace: project.root.clone(),
            home,
            skillrec_home,
        };
        Ok(Self {
            journal,
            places,
            open: Vec::new(),
            awaiting_exit: HashMap::new(),
            read_up_to: HashMap::new(),
            env: BTreeMap::new(),
        })
    }

    pub(super) fn take(&mut self, event: &Event) -> Result<()> {
        if self.env != event.env {
            self.journal.redactor.learn_env(&event.env);
            self.env.clone_from(&event.env);
        }
        if let EventKind::Before {
            action: Action::Command(text),
            ..
        } = &event.kind
        {
            self.journal.redactor.learn(text);
        }
        let ending = match &event.kind {
            EventKind::After { id, result } => self.open_call(id, result.done.as_ref(), event),
            EventKind::BackgroundEnded { id, .. } => self.open_call(id, None, event),
            _ => None,
        };
        self.look_at_files(ending);
        match (&event.kind, ending) {
            (EventKind::Request(text), _) => {
                self.add_request(text, event);
                let dropped = trim::trim(&mut self.journal, event.time)?;
                let renumber = |step: &mut usize| {
                    step.checked_sub(dropped + 1)
                        .map(|at| *step = at + 1)
                        .is_some()
                };
                self.open.retain_mut(|call| renumber(&mut call.step));
                self.awaiting_exit.retain(|_, step| renumber(step));
            }
            (EventKind::Before { id, action }, _) => self.begin_call(id, action, event),
            (EventKind::After { result, .. }, Some(at)) => self.end_call(at, result, event),
            (EventKind::BackgroundEnded { exit, .. }, Some(at)) => {
                self.end_background(at, *exit, event)
            }
            // A call that was refused, or an edit that did not fit, has no end.
            (EventKind::Idle, _) => {
                self.open
                    .retain(|call| call.is_background || call.conversation != event.conversation);
                self.add_answer(event);
            }
            _ => {}
        }
        event
            .transcript
            .iter()
            .for_each(|transcript| self.read_exits(transcript));
        // There is nobody to show them to; what was lost is among the journal's warnings.
        self.journal.take_notices();
        Ok(())
    }

    pub(super) fn close(mut self) -> Result<()> {
        self.journal.save()
    }

    fn steps(&self) -> &[Step] {
        &self.journal.recording().steps
    }

    /// The call with this id, or else the latest that may have been changed into what was `done`.
    fn open_call(&self, id: &str, done: Option<&Action>, event: &Event) -> Option<usize> {
        let latest = |fits: &dyn Fn(&Open) -> bool| {
            let is_own = |call: &Open| call.conversation == event.conversation;
            self.open
                .iter()
                .rposition(|call| is_own(call) && fits(call))
        };
        latest(&|call| call.id == id).or_else(|| {
            let is_edit = matches!(done?, Action::Edit(_));
            latest(&|call| !call.is_background && call.commands.is_empty() == is_edit)
        })
    }

    /// Gives what changed since the last event to the calls that made it. `ending` is the call that
    /// has just ended.
    fn look_at_files(&mut self, ending: Option<usize>) {
        let changes = self.journal.changes();
        let (ending, newest_first) = (ending.map(|at| &self.open[at]), || self.open.iter().rev());
        let foreground_writer =
            || newest_first().find(|call| call.may_write && !call.is_background);
        let any_writer = || newest_first().find(|call| call.may_write);
        let likeliest = ending
            .filter(|call| call.may_write)
            .or_else(foreground_writer)
            .or_else(any_writer);
        let likeliest = likeliest.or(ending.filter(|call| !call.commands.is_empty()));
        let author = |change: &Change| {
            let path = self.places.workspace.join(&change.path);
            // The folders above a new file are made with it.
            let names_it = |call: &&Open| {
                call.named.iter().any(|named| {
                    *named == path || (change.before.is_none() && named.starts_with(&path))
                })
            };
            let is_writer = |call: &&Open| call.may_write || call.commands.is_empty();
            ending
                .into_iter()
                .chain(newest_first())
                .filter(is_writer)
                .find(names_it)
                .or(likeliest)
                .map(|call| call.step)
        };
        let authors = changes.iter().map(author).collect();
        let others = self.journal.credit(changes, authors);
        self.journal
            .add_changes_between(others, &self.places.workspace);
    }

    fn add_request(&mut self, text: &str, event: &Event) -> Turn {
        let last = self
            .steps()
            .iter()
            .filter_map(|step| step.turn.as_ref())
            .map(|turn| turn.request)
            .max();
        let turn = Turn {
            conversation: event.conversation.clone(),
            request: last.unwrap_or(0) + 1,
            kind: TurnKind::Request,
        };
        let is_private = |name: &String| {
            TABLES.agent_variables.matches(name) || TABLES.encoded_variables.matches(name)
        };
        let exported = event
            .env
            .iter()
            .filter(|(name, _)| !is_private(name))
            .map(|(name, value)| (name.clone(), Some(value.clone())));
        self.journal.add(Step {
            cwd: event.cwd.clone(),
            started: Some(event.time),
            output: rendered(&self.journal.redactor.request(text)).0,
            exported: exported.collect(),
            turn: Some(turn.clone()),
            ..Step::default()
        });
        turn
    }

    fn add_answer(&mut self, event: &Event) {
        let is_request = |step: &&Step| {
            step.turn.as_ref().is_some_and(|turn| {
                turn.kind == TurnKind::Request && turn.conversation == event.conversation
            })
        };
        let request = self.steps().iter().rfind(is_request).map(|step| step.index);
        if let Some((index, answer)) = request.zip(event.answer.as_ref()) {
            self.journal
                .revise(index, |step| step.answers = vec![rendered(answer).0]);
        }
    }

    /// The conversation's latest request. Hooks that were connected in mid-turn have seen none.
    fn turn(&mut self, event: &Event, kind: TurnKind) -> Turn {
        let turns = self
            .steps()
            .iter()
            .rev()
            .filter_map(|step| step.turn.as_ref());
        let latest = turns
            .into_iter()
            .find(|turn| turn.conversation == event.conversation && turn.kind == TurnKind::Request)
            .cloned();
        Turn {
            kind,
            ..latest.unwrap_or_else(|| self.add_request("", event))
        }
    }

    fn begin_call(&mut self, id: &str, action: &Action, event: &Event) {
        let (command, commands, files) = match action {
            Action::Command(text) => (
                Some(text.clone()),
                words::commands(words::without_here_document(text)),
                Vec::new(),
            ),
            Action::Edit(files) => (
                None,
                Vec::new(),
                files
                    .iter()
                    .map(|file| file.to_string_lossy().into_owned())
                    .collect(),
            ),
        };
        let as_command = [Simple {
            arguments: files,
            ..Simple::default()
        }];
        let naming = if command.is_some() {
            &commands[..]
        } else {
            &as_command
        };
        let named = naming
            .iter()
            .flat_map(Simple::words)
            .filter(|word| !word.is_empty())
            .map(|word| event.cwd.join(word))
            .collect();
        let turn = Some(self.turn(event, TurnKind::Open));
        if Duration::try_from(Timestamp::now().duration_since(event.time))
            .is_ok_and(|waited| waited > PATIENCE)
        {
            let request = turn.as_ref().map_or(0, |turn| turn.request);
            self.journal.warn(format!(
                "request {request}: a call did not wait for the snapshot, so its changes may be in the start state"
            ));
        }
        let outside = self
            .journal
            .outside_before(self.places.named(naming, &event.cwd, &self.env));
        let unchanged = |(path, entry): (&PathBuf, &snapshot::Entry)| Outside {
            path: path.clone(),
            before: Some(entry.clone()),
            after: Some(entry.clone()),
        };
        self.journal.add(Step {
            command: command.clone(),
            cwd: event.cwd.clone(),
            started: Some(event.time),
            outside: outside.entries.iter().map(unchanged).collect(),
            turn,
            ..Step::default()
        });
        self.open.push(Open {
            id: id.to_owned(),
            conversation: event.conversation.clone(),
            step: self.steps().len(),
            may_write: command.is_some_and(|command| !crate::tasks::is_look(&command)),
            commands,
            named,
            is_background: false,
            outside,
        });
    }

    fn end_call(&mut self, at: usize, result: &CallResult, event: &Event) {
        if let Some(Action::Command(command)) = &result.done {
            self.journal.redactor.learn(command);
            let correct = |step: &mut Step| step.command = Some(command.clone());
            self.journal.revise(self.open[at].step, correct);
        }
        if result.goes_on {
            self.open[at].is_background = true;
            return self.journal.revise(self.open[at].step, |step| {
                step.turn
                    .iter_mut()
                    .for_each(|turn| turn.kind = TurnKind::Background)
            });
        }
        let call = self.open.remove(at);
        if event.transcript.is_some() && !call.commands.is_empty() {
            self.awaiting_exit.insert(call.id.clone(), call.step);
        }
        self.finish(call, TurnKind::Ended, |step| {
            let began = step.started.unwrap_or(event.time);
            step.duration = event.time.duration_since(began).unsigned_abs();
            step.ended_in = Some(event.cwd.clone());
            if step.command.is_some() {
                let (output, is_cut) = rendered(&result.output);
                step.output = output;
                step.output_cut = is_cut || result.output_cut;
                step.exit = result.exit;
                step.failed = result.failed;
            }
        });
    }

    /// If nothing else ran meanwhile, it was a command like any other. Otherwise this is where the
    /// agent waited for it.
    fn end_background(&mut self, at: usize, exit: Option<i32>, event: &Event) {
        let call = self.open.remove(at);
        let is_own = |step: &Step| {
            step.turn
                .as_ref()
                .is_some_and(|turn| turn.conversation == event.conversation)
        };
        let ran_alone = !self.steps()[call.step..].iter().any(is_own);
        let kind = if ran_alone {
            TurnKind::Ended
        } else {
            TurnKind::Background
        };
        self.finish(call, kind, |step| {
            step.exit = if ran_alone { exit } else { Some(0) };
            step.output_cut = ran_alone;
        });
        if !ran_alone
            && !self
                .open
                .iter()
                .any(|other| other.is_background && other.conversation == event.conversation)
        {
            let (turn, started) = (Some(self.turn(event, TurnKind::Ended)), Some(event.time));
            self.journal.add(Step {
                command: Some("wait".into()),
                cwd: event.cwd.clone(),
                exit: Some(0),
                started,
                turn,
                ..Step::default()
            });
        }
    }

    fn finish(&mut self, mut call: Open, kind: TurnKind, describe: impl FnOnce(&mut Step)) {
        let stored = &self.steps()[call.step - 1];
        // A secret that was learned meanwhile has changed the stored entries, and not the ones in
        // memory.
        call.outside.entries = stored
            .outside
            .iter()
            .filter_map(|file| Some((file.path.clone(), file.before.clone()?)))
            .collect();
        let named = self.places.named(&call.commands, &stored.cwd, &self.env);
        let outside = self.journal.outside_after(call.outside, named);
        self.journal.revise(call.step, |step| {
            step.outside = outside;
            step.turn.iter_mut().for_each(|turn| turn.kind = kind);
            describe(step);
        });
    }

    fn read_exits(&mut self, transcript: &Path) {
        let Some(file) = Some(transcript)
            .filter(|file| file.is_file())
            .and_then(|file| std::fs::File::open(file).ok())
        else {
            self.read_up_to.insert(transcript.to_owned(), 0);
            return;
        };
        let end = file.metadata().map_or(0, |found| found.len());
        let position = self.read_up_to.entry(transcript.to_owned()).or_insert(end);
        let mut lines = BufReader::new(file);
        let mut line = Vec::new();
        let mut exits = Vec::new();
        let mut next = *position;
        let _ = lines.seek(SeekFrom::Start(next));
        while lines.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            exits.extend(
                serde_json::from_slice(&line)
                    .ok()
                    .as_ref()
                    .and_then(exit_in),
            );
            next += line.len() as u64;
            line.clear();
        }
        // The status of a call whose end has not been reported yet is read again then.
        if !self
            .open
            .iter()
            .any(|call| exits.iter().any(|(id, _)| *id == call.id))
        {
            *position = next;
        }
        for (id, exit) in exits {
            if let Some(step) = self.awaiting_exit.remove(&id) {
                self.journal.revise(step, |step| step.exit = Some(exit));
            }
        }
    }
}

/// The id and exit status of the call that a line of Codex's transcript ends.
fn exit_in(record: &Value) -> Option<(String, i32)> {
    let payload = &record["payload"];
    let item = payload.get("item").unwrap_or(payload);
    let reported = || crate::import::agent::codex::exit_in(item["output"].as_str()?);
    let exit = item["exit_code"]
        .as_i64()
        .and_then(|exit| exit.try_into().ok())
        .or_else(reported)?;
    Some((
        item["call_id"].as_str().or(item["id"].as_str())?.to_owned(),
        exit,
    ))
}
