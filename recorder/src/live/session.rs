//! Turns the hooks' calls into steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;
use snapshot::Change;

use super::background::Jobs;
use super::calls::Calls;
use super::channel::{Call, Message};
use super::history::{self, History};
use super::manner::Manner;
use super::marks::Output;
use super::relay::Relay;
use super::scope::Scope;
use super::{launch, surroundings};
use crate::journal::Journal;
use crate::outside::{Before, Places};
use crate::recording::Amendment;
use crate::tables::TABLES;
use crate::words::{self, REFERENCE, Simple};
use crate::{Definition, Result, Shell, Step};

/// What the prompt begins with, in brackets.
pub(super) const BADGE: &str = "rec";
const INTERRUPTED: i32 = 130;
/// A shorter password is hidden only where it shows up at once: it may well be a word in the
/// project's files.
const DISTINCT_PASSWORD: usize = 8;

/// A command that has started.
struct Running {
    /// `None` if bash kept it out of the history.
    text: Option<String>,
    commands: Vec<Simple>,
    definitions: Vec<Definition>,
    cwd: PathBuf,
    outside: Before,
    started: (Timestamp, Instant),
}

/// A shell that waits while another, started from it, is recorded.
struct Outer {
    process: String,
    history: History,
}

pub(super) struct Session<'a> {
    pub(super) journal: &'a mut Journal,
    relay: &'a Relay,
    places: Places,
    shell: Shell,
    scope: Scope,
    history: History,
    /// The process id of the shell that is being recorded.
    process: String,
    outer: Vec<Outer>,
    jobs: Jobs,
    calls: Option<Calls>,
    running: Option<Running>,
    /// The last step with a command, which gets what the prompt's hooks do to the environment after
    /// it.
    last_step: Option<usize>,
    /// Those of bash's variables that the hooks need and cannot set.
    read_only: String,
    /// Output whose end was marked before the next hook was called.
    ended_output: Option<Output>,
    cwd: PathBuf,
    paused: bool,
    /// The pause that the prompt shows.
    shown_paused: Option<bool>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        journal: &'a mut Journal,
        relay: &'a Relay,
        places: Places,
        calls: Option<Calls>,
    ) -> Self {
        let (shell, cwd) = (journal.recording().shell, places.workspace.clone());
        let scope = Scope::new(shell, calls.as_ref().map(Calls::path_prefix));
        let history = History::default();
        Self {
            journal,
            relay,
            places,
            shell,
            scope,
            history,
            process: String::new(),
            outer: Vec::new(),
            jobs: Jobs::default(),
            calls,
            running: None,
            last_step: None,
            read_only: String::new(),
            ended_output: None,
            cwd,
            paused: false,
            shown_paused: None,
        }
    }

    pub(super) fn has_prompted(&self) -> bool {
        self.shown_paused.is_some()
    }

    /// Serves one hook. Only the first can fail, before there is anything to lose.
    pub(super) fn serve(&mut self, message: &Message, call: &mut Call) -> Result<()> {
        let output = call.output(self.relay);
        let mut output = self.ended_output.take().unwrap_or(output);
        if let Some(depth) = self
            .outer
            .iter()
            .position(|outer| outer.process == message.text("shell"))
        {
            self.leave_nested(depth, message, &mut output, call);
        }
        self.cwd = message.cwd();
        match message.text("kind").as_str() {
            "read-only" => {
                self.note_read_only(message);
                return Ok(());
            }
            "hello" => self.greet(message, call)?,
            "ready" => self.history.at_prompt(message),
            "start" => {
                // In a paste, bash starts each command without a prompt after the one before.
                self.finish(message.status(), &mut output, Some((message, call)));
                self.note_prompt_hooks(message, call);
                self.relay.settle(&mut output);
                self.history.saw_typing(output, self.relay.columns());
                let mut lines = self.typed(message, call);
                let text = lines.pop();
                lines
                    .iter()
                    .filter(|line| is_comment(line))
                    .for_each(|comment| self.add_unstarted(comment, 0, ""));
                self.start(text, message, call);
            }
            "end" => self.end(message, output, call),
            _ => {}
        }
        if self.shown_paused.replace(self.paused) != Some(self.paused) {
            call.ask([format!(
                "badge:{}",
                if self.paused { "paused" } else { BADGE }
            )]);
        }
        Ok(())
    }

    /// Notes that the running command's output is complete.
    pub(super) fn end_output(&mut self, output: Output) {
        if self.running.is_none() || self.ended_output.is_none() {
            self.ended_output = Some(output);
        }
    }

    /// Ends the recording after the shell's last `output`.
    pub(super) fn close(&mut self, status: Option<i32>, output: Output) {
        let mut output = self.ended_output.take().unwrap_or(output);
        self.finish(status, &mut output, None);
        if self.paused {
            self.resume();
        }
        self.add_changes_between();
        self.journal.add_last_changes();
    }

    fn note_read_only(&mut self, message: &Message) {
        self.read_only = message.text("names");
        let has = |name: &str| self.read_only.split_whitespace().any(|found| found == name);
        let remedy =
            "record in zsh or fish with --shell, or skip `readonly` while SKILLREC_SESSION is set";
        if has("PS0") || (has("PROMPT_COMMAND") && has("PS1")) {
            self.journal.tell(format!(
                "no command can be recorded, since these are read-only:{}; {remedy}",
                self.read_only
            ));
        } else if has("PROMPT_COMMAND") {
            self.journal.tell(format!(
                "PROMPT_COMMAND is read-only, so PS1 calls the hooks. If the prompt lacks [{BADGE}], {remedy}"
            ));
        }
    }

    /// Gives the last step what direnv and the like have done to the environment since it ended.
    fn note_prompt_hooks(&mut self, start: &Message, call: &mut Call) {
        let variables = self.scope.refresh(start, BTreeSet::new(), call);
        self.journal.redactor.learn_env(variables);
        let exported = self.scope.take_exported();
        if let Some(step) = self
            .last_step
            .filter(|_| !exported.is_empty() && !self.paused)
        {
            self.journal.amend(Amendment {
                step,
                exported,
                ..Amendment::default()
            });
        }
    }

    /// The workspace's changes since the last look, without those that a background job made.
    fn own_changes(&mut self, foreground: &[Simple], cwd: &Path) -> Vec<Change> {
        let changes = self.journal.changes();
        let authors = self
            .jobs
            .authors(&changes, &self.places.workspace, foreground, cwd);
        self.journal.credit(changes, authors)
    }

    fn add_changes_between(&mut self) {
        let changes = self.own_changes(&[], &self.cwd.clone());
        self.journal.add_changes_between(changes, &self.cwd);
    }

    fn resume(&mut self) {
        self.paused = false;
        let changes = self.own_changes(&[], &self.cwd.clone());
        self.journal.add_paused_changes(changes);
    }

    fn greet(&mut self, message: &Message, call: &mut Call) -> Result<()> {
        let process = std::mem::replace(&mut self.process, message.text("shell"));
        if !process.is_empty() && process != self.process {
            // Starting a nested shell is no step: its commands are.
            self.running = None;
            self.outer.push(Outer {
                process,
                history: std::mem::take(&mut self.history),
            });
        }
        // The shell was replaced by `exec`, and what it printed since is its prompt and the loading
        // of the hooks.
        self.finish(Some(0), &mut Output::default(), None);
        self.shown_paused = None;
        self.history.at_prompt(message);
        self.scope.note_functions(message);
        let exported = self.scope.refresh(message, BTreeSet::new(), call);
        self.journal.redactor.learn_env(exported.clone());
        match self.calls.as_mut().map(|calls| calls.greet(&exported)) {
            Some(Ok(requests)) => drop(call.ask(requests)),
            Some(Err(why)) => self
                .journal
                .warn(format!("the proxy cannot be started: {why}")),
            None => {}
        }
        self.scope.take_exported();
        if self.journal.has_begun() {
            return Ok(());
        }
        self.journal
            .begin(|recording| surroundings::describe(recording, exported, message))
    }

    /// Takes up the shell at `depth` again. A step puts its folder and environment back, as the
    /// nested one's end did.
    fn leave_nested(
        &mut self,
        depth: usize,
        message: &Message,
        output: &mut Output,
        call: &mut Call,
    ) {
        self.finish(message.status(), output, None);
        let Some(Outer { process, history }) = self.outer.drain(depth..).next() else {
            return;
        };
        self.process = process;
        self.history = history;
        self.shown_paused = None;
        let variables = self.scope.refresh(message, BTreeSet::new(), call);
        self.journal.redactor.learn_env(variables);
        let cwd = std::mem::replace(&mut self.cwd, message.cwd());
        let exported = self.scope.take_exported();
        if cwd != self.cwd || !exported.is_empty() {
            let command = Some(format!(
                "cd {}",
                common::shell::quote(&words::way(&cwd, &self.cwd).to_string_lossy())
            ));
            let started = Some(Timestamp::now());
            self.add(
                Step {
                    command,
                    cwd,
                    exit: Some(0),
                    started,
                    exported,
                    ..Step::default()
                },
                &[],
            );
        }
    }

    fn typed(&mut self, message: &Message, call: &mut Call) -> Vec<String> {
        match self.shell {
            Shell::Bash => self.history.take_new(message, call),
            Shell::Zsh | Shell::Fish => {
                vec![message.text("command").trim_end_matches('\n').to_owned()]
            }
        }
    }

    fn start(&mut self, text: Option<String>, message: &Message, call: &mut Call) {
        let mut commands = words::commands(text.as_deref().unwrap_or_default());
        self.journal
            .redactor
            .learn(text.as_deref().unwrap_or_default());
        // Keys that were typed ahead would reach a nested shell first, and might leave it before
        // the hooks are loaded.
        let is_bare = |shell: &Simple| {
            shell
                .arguments
                .iter()
                .all(|flag| TABLES.console_flags.contains(flag))
        };
        let is_nested = self
            .opened_shell(&commands)
            .is_some_and(|shell| shell.leaders.is_empty() && is_bare(shell));
        if self.restarts_shell(&commands) || (is_nested && !self.relay.has_keys_waiting()) {
            self.relay.type_line(&launch::loading_line(self.shell));
        }
        let (mut definitions, mut outside) = (Vec::new(), Default::default());
        if !self.paused {
            self.add_changes_between();
            definitions = self.scope.definitions(&commands, message, call);
            definitions
                .iter()
                .for_each(|definition| self.journal.redactor.learn(&definition.text));
            // An alias such as `py` or `prod` stands for a program and its files.
            let aliases = definitions
                .iter()
                .filter(|definition| definition.kind != crate::DefinitionKind::Function);
            commands
                .extend(aliases.flat_map(|alias| words::commands(&format!("{} ...", alias.text))));
            let named = self
                .places
                .named(&commands, &self.cwd, &self.scope.variables);
            outside = self.journal.outside_before(named);
        }
        if let Some(calls) = &self.calls {
            calls.begin_step(self.scope.variables.get("PATH").map_or("", String::as_str));
        }
        let (cwd, started) = (self.cwd.clone(), (Timestamp::now(), Instant::now()));
        self.running = Some(Running {
            text,
            commands,
            definitions,
            cwd,
            outside,
            started,
        });
    }

    /// Whether this is `exec bash` or the like, as people type to reload their rc file.
    fn restarts_shell(&self, commands: &[Simple]) -> bool {
        self.opened_shell(commands)
            .is_some_and(|shell| shell.leaders == ["exec"])
    }

    /// The one command, if it opens a shell of the kind that is being recorded.
    fn opened_shell<'c>(&self, commands: &'c [Simple]) -> Option<&'c Simple> {
        let [only] = commands else { return None };
        let program = match only.program.as_str() {
            "$SHELL" | "${SHELL}" => self.scope.variables.get("SHELL").unwrap_or(&only.program),
            _ => &only.program,
        };
        (!only.has_operands()
            && only.redirections.is_empty()
            && Shell::of(Path::new(program)) == Some(self.shell))
        .then_some(only)
    }

    fn end(&mut self, message: &Message, mut output: Output, call: &mut Call) {
        let status = message.status();
        let edits_history =
            |command: &Simple| ["history", "fc"].contains(&command.program.as_str());
        if self
            .running
            .as_ref()
            .is_some_and(|running| running.commands.iter().any(edits_history))
        {
            self.history.skip_new(message);
        }
        self.finish(status, &mut output, Some((message, call)));
        let lines = self.typed(message, call);
        let shown = if lines.is_empty() {
            String::new()
        } else {
            output.render(self.relay.columns())
        };
        for line in lines.iter().filter(|line| !line.trim().is_empty()) {
            match (self.shell, status) {
                _ if is_comment(line) => self.add_unstarted(line, 0, ""),
                (_, None | Some(INTERRUPTED)) => {}
                (Shell::Zsh | Shell::Fish, _) => {
                    self.add_unstarted(line, 1, after_echo(&shown, line))
                }
                (Shell::Bash, Some(2 | 258)) => {
                    self.add_unstarted(line, 2, after_echo(&shown, line))
                }
                // An old bash reports no start for some lines, and gives one that was abandoned the
                // status 1.
                (Shell::Bash, Some(status)) if history::is_old(message) => {
                    let output = after_echo(&shown, line);
                    if status != 1 || !output.starts_with(message.text("ps2").trim_end()) {
                        self.add_missed(line, status, output);
                    }
                }
                (Shell::Bash, _) => {}
            }
        }
        self.history.apply_filters(message, call);
    }

    /// Adds a line that ran nothing: a comment or a syntax error.
    fn add_unstarted(&mut self, line: &str, status: i32, output: &str) {
        if !self.paused {
            self.add_changes_between();
        }
        self.add_missed(line, status, output);
    }

    /// Adds a line whose start no hook reported.
    fn add_missed(&mut self, line: &str, status: i32, output: &str) {
        self.journal.redactor.learn(line);
        let (command, started) = (Some(line.to_owned()), Some(Timestamp::now()));
        self.add(
            Step {
                command,
                cwd: self.cwd.clone(),
                exit: Some(status),
                started,
                output: output.into(),
                ..Step::default()
            },
            &words::commands(line),
        );
    }

    /// Adds the running command, if any, and takes `output` as its own. `hook` is `None` if its
    /// shell has gone.
    fn finish(
        &mut self,
        exit: Option<i32>,
        output: &mut Output,
        hook: Option<(&Message, &mut Call)>,
    ) {
        let Some(running) = self.running.take() else {
            return;
        };
        let duration = running.started.1.elapsed();
        let mut output = std::mem::take(output);
        let calls = self
            .calls
            .as_ref()
            .map(|calls| calls.end_step(&output))
            .unwrap_or_default();
        let read = self.relay.settle(&mut output);
        let (manner, output_cut) = (Manner::new(&output, read), output.is_cut());
        let mut typed = manner
            .typed(&running.commands, &output, self.relay.columns())
            .unwrap_or_else(|| {
                self.journal.warn(
                    "a console printed too much for the lines that were typed into it to be kept"
                        .into(),
                );
                Vec::new()
            });
        typed
            .iter()
            .for_each(|typed| self.journal.redactor.learn(&typed.line));
        let field = |name| {
            hook.as_ref()
                .map(|(message, _)| message.text(name))
                .unwrap_or_default()
        };
        let (latest_job, jobs) = (field("latest-job"), field("jobs"));
        let mut output = self
            .jobs
            .without_notices(&output.render(self.relay.columns()), &latest_job);

        let assigned = words::assigned(&running.commands);
        let text = running.text.as_deref().unwrap_or_default();
        let mentioned = REFERENCE
            .captures_iter(text)
            .map(|found| found[1].to_owned())
            .chain(assigned.clone())
            .collect();
        let mut variables = hook.map_or_else(BTreeMap::new, |(message, call)| {
            self.scope.refresh(message, mentioned, call)
        });
        let was_given = |value: &str| text.contains(value) || manner.was_typed(value);
        for (name, value) in variables
            .iter()
            .filter(|(name, value)| assigned.contains(*name) && !was_given(value))
        {
            self.journal.redactor.learn_computed(name, value);
        }
        self.journal.redactor.learn_env(variables.clone());
        let passwords: Vec<_> = manner.passwords().collect();
        for password in &passwords {
            self.hide_password(password, &mut variables, &mut output);
            typed.iter_mut().for_each(|typed| {
                self.hide_password(password, &mut BTreeMap::new(), &mut typed.output)
            });
        }
        let mut exported = self.scope.take_exported();
        // These values have any password hidden.
        exported
            .iter_mut()
            .filter(|(_, value)| value.is_some())
            .for_each(|(name, value)| *value = variables.get(name).cloned());
        variables.retain(|name, _| assigned.contains(name));

        let is_exit = match &running.commands[..] {
            [only] => ["exit", "logout"].contains(&only.program.as_str()),
            _ => false,
        };
        let is_blank = running
            .text
            .as_ref()
            .is_some_and(|text| text.trim().is_empty());
        if is_exit || is_blank {
            return;
        }
        if running.text.is_none() && !self.paused {
            self.journal.warn(match self.read_only.as_str() {
                "" => "while bash's history is off, only file changes are recorded; `set -o history` turns it on".into(),
                names => format!("only the file changes of a command are recorded if bash keeps it out of its history, since these are read-only:{names}"),
            });
            return;
        }
        let is_restart = self.restarts_shell(&running.commands);
        let (mode, answers) = if is_restart {
            Default::default()
        } else {
            manner.judge(&running.commands, &output)
        };
        let named = self
            .places
            .named(&running.commands, &running.cwd, &self.scope.variables);
        let outside = if self.paused {
            Vec::new()
        } else {
            self.journal.outside_after(running.outside, named)
        };
        let calls = if self.paused {
            Vec::new()
        } else {
            self.journal.store_calls(calls)
        };
        // fish gives a comment the status before it, and a job that Ctrl-Z stopped the status 0.
        let is_stopped = self.shell == Shell::Fish && output.ends_with("' has stopped\n");
        self.add(
            Step {
                exit: if is_comment(text) {
                    Some(0)
                } else if is_stopped {
                    Some(crate::resumed::STOPPED)
                } else {
                    exit
                },
                command: running.text,
                cwd: running.cwd.clone(),
                started: Some(running.started.0),
                duration,
                output,
                output_cut,
                outside,
                mode,
                answers,
                typed,
                asked_password: !passwords.is_empty(),
                definitions: running.definitions,
                variables,
                exported,
                calls,
                ..Step::default()
            },
            &running.commands,
        );
        if let Some(step) = self.last_step.filter(|_| !self.paused) {
            self.jobs
                .note_started(step, &running.commands, &running.cwd, &latest_job, &jobs);
        }
    }

    /// Keeps a typed password out of a step that read it into a variable or printed it, and out of
    /// later steps.
    fn hide_password(
        &self,
        password: &str,
        variables: &mut BTreeMap<String, String>,
        output: &mut String,
    ) {
        if password.is_empty() {
            return;
        }
        let redactor = &self.journal.redactor;
        let is_held = variables.values().any(|value| value == password);
        if is_held
            || password.len() >= DISTINCT_PASSWORD
            || output.split_whitespace().any(|word| word == password)
        {
            redactor.learn_variable("PASSWORD", password);
        }
        // The redactor does not search for a very short value, and passes over one that looks like
        // a placeholder.
        let dummy = Some(redactor.text(password))
            .filter(|dummy| dummy != password)
            .unwrap_or_else(|| "***".into());
        variables
            .values_mut()
            .filter(|value| *value == password)
            .for_each(|value| value.clone_from(&dummy));
        let hide = |word: &str| {
            if word.trim_end() == password {
                word.replace(password, &dummy)
            } else {
                word.into()
            }
        };
        *output = output
            .split_inclusive(char::is_whitespace)
            .map(hide)
            .collect();
    }

    fn add(&mut self, step: Step, commands: &[Simple]) {
        let note = step
            .command
            .as_deref()
            .and_then(|line| line.trim().strip_prefix('#'));
        match note.map(|note| note.trim().to_lowercase()).as_deref() {
            Some("pause") => {
                self.paused = true;
                self.journal.tell("paused until you type `# resume`; what you write meanwhile is no part of the task");
            }
            Some("resume") if self.paused => self.resume(),
            _ if self.paused => {}
            _ => {
                let changes = self.own_changes(commands, &step.cwd);
                let ended_in = Some(self.cwd.clone());
                self.journal.add(Step {
                    changes,
                    ended_in,
                    columns: self.relay.columns(),
                    ..step
                });
                self.last_step = Some(self.journal.recording().steps.len());
                self.journal.set_folder(&self.cwd);
            }
        }
    }
}

fn is_comment(text: &str) -> bool {
    text.contains('#')
        && text
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with('#'))
}

/// What was shown after the prompt and the typing of `line`.
fn after_echo<'a>(shown: &'a str, line: &str) -> &'a str {
    let last = line.lines().last().unwrap_or_default().trim_end();
    shown
        .split_once(&format!("{last}\n"))
        .map_or("", |(_, after)| after)
}
