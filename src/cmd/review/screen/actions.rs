//! What the keys do to a draft. Whatever replays is the plain command, run as a child: so the screen cannot do
//! what the command would refuse, and the work can be stopped at any moment.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::Event;
use synthesizer::Plan;
use verifier::Verdict;

use super::view::Pane;
use super::{Screen, stops};
use crate::cmd::reject::Rejection;
use crate::cmd::review::queue::Entry;
use crate::error::{Error, Result};
use crate::ui;

impl Screen<'_> {
    pub(super) fn keep_or_drop(&mut self) -> Result<()> {
        let Some(step) = self.view.dossier.steps.get(self.view.step) else { return Ok(()) };
        let (index, flag) = (step.index, if step.kept { "--drop" } else { "--keep" });
        if self.may_redraft()? && self.redraft(&[flag, &index.to_string()])? {
            let kept = self.view.dossier.steps.iter().any(|step| step.index == index && step.kept);
            let (fate, verdict) = (if kept { "kept" } else { "dropped" }, self.view.entry().standing());
            self.say(format!("Redrafted with step {index} {fate}: {verdict}."));
        }
        Ok(())
    }

    /// Asks first if a redraft would lose something.
    fn may_redraft(&mut self) -> Result<bool> {
        self.reload();
        let entry = self.view.entry();
        let Some(report) = entry.report.as_ref().filter(|_| self.view.dossier.recorded) else {
            return Err(Error::new("this draft's recording is not on this machine, so it cannot be drafted again")
                .hint("edit the script itself: 4, then e"));
        };
        let lost = if !entry.edited.is_empty() {
            format!("the edits to {}", entry.edited.join(", "))
        } else if report.author != "built-in" && self.settings.model.is_none() {
            format!("the words of {}, since no model is set", report.author)
        } else {
            return Ok(true);
        };
        self.agrees(format!("A redraft loses {lost}. Go on?"))
    }

    /// False if it was stopped.
    fn redraft(&mut self, flags: &[&str]) -> Result<bool> {
        let (mut command, model) = (self.skillrec("draft")?, &self.args.model);
        command.args(flags).args(model.offline.then_some("--offline"));
        // Only the edits that the reviewer was asked about may go.
        command.args((!self.view.entry().edited.is_empty()).then_some("--force"));
        let valued = [("--model", &model.model), ("--base-url", &model.base_url), ("--language", &model.language)];
        command.args(valued.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?))));
        let answer = self.run_behind("Redrafting", command.args(["--json", "--", &self.recording()]));
        let Some(json) = answer.inspect_err(|_| self.reload())? else { return Ok(false) };
        // The plan may give the draft another name.
        self.view.queue[self.view.at].name = serde_json::from_str::<synthesizer::Report>(&json)?.name;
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
        let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
        let editor = chosen.into_iter().find(|editor| !editor.trim().is_empty()).unwrap_or("vi".to_owned());
        let unusable =
            || Error::new(format!("cannot run the editor `{editor}`")).hint("set EDITOR to one that you have");
        let words = shlex::split(&editor).unwrap_or_default();
        let (program, flags) = words.split_first().ok_or_else(unusable)?;
        let status = self.terminal.lend(Command::new(program).args(flags).arg(&file), None);
        let status = status.map_err(|error| unusable().because(error))?;
        if std::fs::read(&file).ok() == before {
            self.reload();
            self.say(format!("Nothing was changed{}.", if status.success() { "" } else { "; the editor failed" }));
        } else if !is_plan {
            self.verify()?;
        } else if self.redraft(&[])? {
            self.say(format!("Redrafted by the plan: {}.", self.view.entry().standing()));
        }
        Ok(())
    }

    fn file_of_pane(&self) -> Result<PathBuf> {
        let inner = match self.view.pane {
            Pane::Steps | Pane::Step => return Ok(Plan::path(&self.settings.recordings()?.folder(&self.recording()))),
            Pane::Script => self.view.dossier.files.first().map_or("scripts/run.sh", |file| &file.title),
            Pane::Cases => "tests/cases.yaml",
            _ => skill::SKILL_FILE,
        };
        Ok(self.view.entry().path.join(inner))
    }

    /// False if it was stopped.
    pub(super) fn verify(&mut self) -> Result<bool> {
        self.reload();
        let mut command = self.skillrec("verify")?;
        command.arg("--json").arg(&self.view.entry().path);
        let Some(json) = self.run_behind("Verifying", &mut command)? else { return Ok(false) };
        let verification: verifier::Report = serde_json::from_str(&json)?;
        let hint = if verification.verdict == Verdict::Fail { " 5 shows the differences." } else { "" };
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
        let (mut command, library) = (self.skillrec("promote")?, &self.args.library);
        let unproven = match self.view.entry().verdict() {
            Some(Verdict::Partial) => Some(("--accept-partial", "It is only partly proven.")),
            Some(Verdict::Unverified) => Some(("--accept-unverified", "Nothing of it is proven.")),
            _ => None,
        };
        if let Some((flag, why)) = unproven {
            self.view.show(Pane::Summary);
            if !self.agrees(format!("{why} Accept what is listed above?"))? {
                return Ok(());
            }
            command.arg(flag);
        }
        command.args(library.user.then_some("--user"));
        if let Some(folder) = &library.to {
            command.arg("--to").arg(std::path::absolute(folder)?);
        }
        let name = self.view.entry().name.clone();
        let status = self.terminal.lend(command.args(["--", &name]), Some("Press Enter to go back to the review."))?;
        self.reload();
        if !status.success() {
            return Err(Error::new(format!("{name} was not promoted")));
        }
        self.tell_kin();
        self.move_on(&format!("Promoted {name} to {}.", ui::path(self.library.dir())));
        Ok(())
    }

    /// The other drafts of the group are now like a library skill.
    fn tell_kin(&mut self) {
        let (name, group) = (self.view.entry().name.clone(), self.view.entry().kin.first.clone());
        let kin = self.view.queue.iter_mut().filter(|entry| entry.kin.first == group);
        kin.for_each(|entry| entry.kin.skill = Some(name.clone()));
    }

    pub(super) fn reject(&mut self) -> Result<()> {
        let Some(reason) = self.ask("Why is it rejected? (Esc cancels) ")? else { return Ok(()) };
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
        new.kin = std::mem::take(&mut old.kin);
        if new.digest == old.digest && old.verification.is_some() {
            new.verification = old.verification.take();
        }
        *old = new;
        self.describe();
    }

    fn recording(&self) -> String {
        self.view.entry().report.as_ref().map(|report| report.recording.clone()).unwrap_or_default()
    }

    fn skillrec(&self, verb: &str) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(verb).arg("--drafts").arg(&self.settings.drafts);
        Ok(command)
    }

    /// Runs a command while the screen stays, and gives its JSON; None if the reviewer stopped it.
    fn run_behind(&mut self, doing: &str, command: &mut Command) -> Result<Option<String>> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        self.terminal.watch(Some(&child));
        let ended = self.wait(doing, &mut child);
        self.terminal.watch(None);
        child.kill().and_then(|()| child.wait())?;
        let Some(status) = ended? else {
            self.reload();
            self.say("Stopped.".to_owned());
            return Ok(None);
        };
        match (written(stdout)?, written(stderr)?) {
            (json, _) if !json.is_empty() => Ok(Some(json)),
            (_, said) if said.is_empty() => Err(Error::new(format!("{doing} ended with {status}"))),
            (_, said) => Err(Error::new(said.trim_end())),
        }
    }

    fn wait(&mut self, doing: &str, child: &mut Child) -> Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            self.say(format!("{doing}… {} s (Esc stops it)", started.elapsed().as_secs()));
            self.draw()?;
            let event = self.terminal.event(Duration::from_millis(50))?;
            if matches!(event, Some(Event::Key(key)) if stops(key)) {
                return Ok(None);
            } else if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
        }
    }
}

fn written(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
