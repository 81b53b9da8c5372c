//! What the keys do to a draft. Each calls the function of `library` that the plain command calls,
//! so the screen cannot do what the command would refuse.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use library::drafts::{DraftOptions, Drafted, Drafter, Question, Rejection, bulk};
use library::gate::{self, Allowances};
use library::review::queue::Entry;
use library::{Settings, verify};
use ratatui::crossterm::event::Event;
use synthesizer::Plan;
use verifier::Verdict;

use super::view::Pane;
use super::{Screen, stops};
use crate::error::{Error, Result};
use crate::output::promotion;
use crate::ui;

impl Screen<'_> {
    pub(super) fn keep_or_drop(&mut self) -> Result<()> {
        let Some(step) = self.view.details.steps.get(self.view.step) else {
            return Ok(());
        };
        let (index, mut options) = (step.index, DraftOptions::default());
        if step.kept {
            &mut options.drop
        } else {
            &mut options.keep
        }
        .push(index);
        if self.may_redraft()? && self.redraft(options)? {
            let kept = self
                .view
                .details
                .steps
                .iter()
                .any(|step| step.index == index && step.kept);
            let fate = if kept { "kept" } else { "dropped" };
            let verdict = self.view.entry().standing();
            self.say(format!("Redrafted with step {index} {fate}: {verdict}."));
        }
        Ok(())
    }

    pub(super) fn leave_to_agent(&mut self) -> Result<()> {
        let Some(index) = self
            .view
            .details
            .steps
            .get(self.view.step)
            .map(|step| step.index)
        else {
            return Ok(());
        };
        if !self.may_redraft()? {
            return Ok(());
        }
        let (recordings, name) = (self.settings.recordings()?, self.recording());
        let was_agents = Plan::load(&recordings.folder(&name), &recordings.outline(&name)?)?
            .agent
            .contains(&index);
        let mut options = DraftOptions::default();
        if was_agents {
            &mut options.scripted
        } else {
            &mut options.agent
        }
        .push(index);
        if self.redraft(options)? {
            let fate = if was_agents {
                "taken back from"
            } else {
                "left to"
            };
            let verdict = self.view.entry().standing();
            self.say(format!(
                "Redrafted with step {index} {fate} the agent: {verdict}."
            ));
        }
        Ok(())
    }

    pub(super) fn answer_questions(&mut self) -> Result<()> {
        let report = self.view.entry().report.as_ref();
        let questions = report.map(Question::about).unwrap_or_default();
        if questions.is_empty() {
            self.say("This draft has no open question.".to_owned());
        } else if self.may_redraft()? {
            let mut options = DraftOptions::default();
            for question in questions {
                let answer = self.yes_or_no(format!("{question} [y/n, Enter skips]"))?;
                answer
                    .into_iter()
                    .for_each(|is_yes| question.answer(is_yes, &mut options));
            }
            if options != DraftOptions::default() && self.redraft(options)? {
                self.say(format!(
                    "Redrafted with your answers: {}.",
                    self.view.entry().standing()
                ));
            }
        }
        Ok(())
    }

    /// Redrafts the best draft of the group, with the others as further examples.
    pub(super) fn merge(&mut self) -> Result<()> {
        let first = self
            .view
            .queue
            .iter()
            .position(|entry| entry.name == self.view.entry().group.first);
        let Some(first) = first.filter(|&at| self.view.queue[at].merge_command().is_some()) else {
            return Err(Error::new(
                "this draft has no near-duplicate that could be a further example",
            ));
        };
        self.open(first);
        let with = self.view.entry().group.examples.clone();
        if self.may_redraft()?
            && self.redraft(DraftOptions {
                with: with.clone(),
                ..DraftOptions::default()
            })?
        {
            self.view.queue[first].group.examples.clear();
            self.describe();
            self.say(format!(
                "Redrafted with {}: {}.",
                with.join(", "),
                self.view.entry().standing()
            ));
        }
        Ok(())
    }

    /// Asks first if a redraft would lose something.
    fn may_redraft(&mut self) -> Result<bool> {
        self.reload();
        let entry = self.view.entry();
        if entry.report.is_none() || !self.view.details.recorded {
            return Err(Error::new(
                "this draft's recording is not on this machine, so it cannot be drafted again",
            )
            .hint("edit the script itself: 4, then e"));
        }
        if entry.edited.is_empty() {
            return Ok(true);
        }
        let lost = entry.edited.join(", ");
        self.agrees(format!("A redraft loses the edits to {lost}. Go on?"))
    }

    /// False if it was stopped.
    fn redraft(&mut self, options: DraftOptions) -> Result<bool> {
        // Only the edits that the reviewer was asked about may go.
        let (recording, force) = (self.recording(), !self.view.entry().edited.is_empty());
        let drafted = self.in_background("Redrafting", move |settings, stopped| {
            let mut drafter = Drafter::new(settings)?;
            drafter.force = force;
            drafter.stopped = stopped;
            drafter.draft(&recording, &options, &|_| {})
        });
        match drafted.inspect_err(|_| self.reload())? {
            None => return Ok(false),
            // The plan may give the draft another name.
            Some(Drafted::Written(report) | Drafted::UpToDate(report)) => {
                self.view.queue[self.view.at].name = report.name
            }
            Some(Drafted::Edited(_, files)) => {
                return Err(Error::new(format!(
                    "{} was edited meanwhile, and would be lost",
                    files.join(", ")
                )));
            }
        }
        self.reload();
        Ok(true)
    }

    pub(super) fn edit(&mut self) -> Result<()> {
        let is_plan = matches!(self.view.pane, Pane::Steps | Pane::Step);
        if is_plan && !self.may_redraft()? {
            return Ok(());
        }
        let file = self.file_of_pane()?;
        let before = std::fs::read(&file).ok();
        let chosen = ["VISUAL", "EDITOR"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok());
        let editor = chosen
            .into_iter()
            .find(|editor| !editor.trim().is_empty())
            .unwrap_or("vi".to_owned());
        let unusable = || {
            Error::new(format!("cannot run the editor `{editor}`"))
                .hint("set EDITOR to one that you have")
        };
        let words = shlex::split(&editor).unwrap_or_default();
        let (program, flags) = words.split_first().ok_or_else(unusable)?;
        let status = self
            .terminal
            .lend(Command::new(program).args(flags).arg(&file));
        let status = status.map_err(|error| unusable().because(error))?;
        if std::fs::read(&file).ok() == before {
            self.reload();
            self.say(format!(
                "Nothing was changed{}.",
                if status.success() {
                    ""
                } else {
                    "; the editor failed"
                }
            ));
        } else if !is_plan {
            self.verify()?;
        } else if self.redraft(DraftOptions::default())? {
            self.say(format!(
                "Redrafted by the plan: {}.",
                self.view.entry().standing()
            ));
        }
        Ok(())
    }

    fn file_of_pane(&self) -> Result<PathBuf> {
        let inner = match self.view.pane {
            Pane::Steps | Pane::Step => {
                return Ok(Plan::path(
                    &self.settings.recordings()?.folder(&self.recording()),
                ));
            }
            Pane::Script => self
                .view
                .details
                .files
                .first()
                .map_or("scripts/run.sh", |file| &file.title),
            Pane::Cases => "tests/cases.yaml",
            _ => skill::SKILL_FILE,
        };
        Ok(self.view.entry().path.join(inner))
    }

    /// False if it was stopped.
    pub(super) fn verify(&mut self) -> Result<bool> {
        self.reload();
        let path = self.view.entry().path.clone();
        let verified = self.in_background("Verifying", move |settings, _| {
            verify::check(settings, &path)
        })?;
        let Some(verification) = verified else {
            return Ok(false);
        };
        let hint = if verification.verdict == Verdict::Fail {
            " 5 shows the differences."
        } else {
            ""
        };
        self.say(format!("Verified: {}.{hint}", verification.verdict));
        self.view.queue[self.view.at].verification = Some(verification);
        self.describe();
        Ok(true)
    }

    pub(super) fn promote(&mut self) -> Result<()> {
        self.reload();
        if self.view.entry().rejected.is_some() {
            return Err(Error::new("this draft was rejected").hint("u takes that back"));
        } else if self.view.entry().verification.is_none() && !self.verify()? {
            return Ok(());
        }
        let verdict = self.view.entry().verdict();
        let allow = Allowances {
            accept_partial: verdict == Some(Verdict::Partial),
            accept_unverified: verdict == Some(Verdict::Unverified),
            accept_break: false,
        };
        if allow != Allowances::default() {
            let why = if allow.accept_partial {
                "It is only partly proven."
            } else {
                "Nothing of it is proven."
            };
            self.view.show(Pane::Summary);
            if !self.agrees(format!("{why} Accept what is listed above?"))? {
                return Ok(());
            }
        }
        let (path, library) = (self.view.entry().path.clone(), self.library.clone());
        let checked = self.in_background("Checking", move |settings, _| {
            gate::check(settings, &path, &library, allow)
        })?;
        let Some(checked) = checked else {
            return Ok(());
        };
        let (name, is_refused) = (&checked.name, !checked.refusals.is_empty());
        let findings = if is_refused {
            promotion::refusals(&checked.refusals)
        } else {
            crate::output::approval::plan(&checked, crate::output::approval::Detail::All)
        };
        self.view.findings = anstream::adapter::strip_str(&findings).to_string();
        self.view.show(Pane::Gate);
        if is_refused || !self.agrees(format!("Install {name} {}?", checked.version))? {
            return Err(Error::new(format!("{name} was not promoted")));
        }
        checked.install(skill::Approval::Asked, None)?;
        self.reload();
        self.view.show(Pane::Summary);
        self.tell_group();
        self.move_on(&format!(
            "Promoted {name} to {}.",
            ui::path(self.library.dir())
        ));
        Ok(())
    }

    /// The other drafts of the group are now like a library skill.
    fn tell_group(&mut self) {
        let name = self.view.entry().name.clone();
        let first = self.view.entry().group.first.clone();
        let group = self
            .view
            .queue
            .iter_mut()
            .filter(|entry| entry.group.first == first);
        group.for_each(|entry| entry.group.skill = Some(name.clone()));
    }

    pub(super) fn reject(&mut self) -> Result<()> {
        let Some(reason) = self.ask("Why is it rejected? (Esc cancels) ")? else {
            return Ok(());
        };
        Rejection::store(self.settings, &self.view.entry().path, &reason)?;
        self.reload();
        self.move_on(&format!("Rejected {}.", self.view.entry().name));
        Ok(())
    }

    pub(super) fn take_back(&mut self) -> Result<()> {
        Rejection::take_back(&self.view.entry().path)?;
        self.reload();
        self.say(format!("{} is back in the queue.", self.view.entry().name));
        Ok(())
    }

    /// Reads the open draft again. It keeps its place in the queue.
    fn reload(&mut self) {
        let old = &mut self.view.queue[self.view.at];
        let mut new = Entry::read(self.settings, self.library, old.name.clone());
        new.group = std::mem::take(&mut old.group);
        if new.digest == old.digest && old.verification.is_some() {
            new.verification = old.verification.take();
        }
        *old = new;
        self.describe();
    }

    fn recording(&self) -> String {
        self.view
            .entry()
            .report
            .as_ref()
            .map(|report| report.recording.clone())
            .unwrap_or_default()
    }

    /// Runs `work` on a thread while the screen stays alive. `None` if the reviewer stopped it:
    /// `work` then sees its flag set, and its result is dropped.
    fn in_background<T: Send + 'static>(
        &mut self,
        doing: &str,
        work: impl FnOnce(&Settings, Arc<AtomicBool>) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let stopped = Arc::new(AtomicBool::new(false));
        let settings = self.settings.clone();
        let flag = stopped.clone();
        let started = Instant::now();
        let worker = std::thread::Builder::new()
            .stack_size(bulk::STACK_BYTES)
            .spawn(move || work(&settings, flag))?;
        while !worker.is_finished() {
            self.say(format!(
                "{doing}… {} s (Esc stops it)",
                started.elapsed().as_secs()
            ));
            self.draw()?;
            if matches!(self.terminal.event(Duration::from_millis(50))?, Some(Event::Key(key)) if stops(key))
            {
                stopped.store(true, Ordering::SeqCst);
                self.reload();
                self.say("Stopped.".to_owned());
                return Ok(None);
            }
        }
        worker
            .join()
            .map_err(|_| Error::new("skillrec crashed on it, which is a bug"))?
            .map(Some)
    }
}
