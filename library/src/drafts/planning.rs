//! Loads a recording, and lays the user's options and proposals over its plan.

use std::path::{Path, PathBuf};

use recorder::Recording;
use snapshot::{Hash, Store};
use synthesizer::earlier::Earlier;
use synthesizer::{BUILT_IN, Language, Plan, Proposal, Report, Source};

use super::{DraftOptions, Drafter, own_report};
use crate::error::{Error, Result};
use crate::settings::Place;

/// A recording, and the plan that it is to be drafted by.
pub(super) struct Planned {
    pub(super) recording: Recording,
    pub(super) store: Store,
    pub(super) plan: Plan,
    pub(super) feedback: Option<String>,
    /// What `--propose` gave, and whether that is the draft itself.
    pub(super) proposed: Option<Proposal>,
    pub(super) is_in_place: bool,
    /// Its draft is one that skillrec 0.1 made from an answer, and that is now its proposal.
    pub(super) is_adopted: bool,
    pub(super) previous: Option<PathBuf>,
    /// Why its start state was taken away, so that nothing is replayed.
    pub(super) unreplayed: Option<Unreplayed>,
    /// The further recordings that the plan names.
    pub(super) others: Vec<Planned>,
    /// Empty until a draft is really made.
    pub(super) earlier: Earlier,
}

#[derive(Clone, Copy)]
pub(super) enum Unreplayed {
    NoSandbox,
    OutOfTime,
}

impl Unreplayed {
    /// The reason, and what to do about it.
    pub(super) fn explained(self, name: &str) -> (&'static str, String) {
        match self {
            Self::NoSandbox => (
                "no sandbox works here, so nothing was replayed",
                format!(
                    "`skillrec doctor` says why, and `skillrec pack {name}` takes the recording to another machine"
                ),
            ),
            Self::OutOfTime => (
                "the budget ran out before a replay could show what the steps do",
                format!("`skillrec draft {name} --budget SECONDS` gives more"),
            ),
        }
    }
}

impl Drafter<'_> {
    pub(super) fn plan(&self, name: &str, options: &DraftOptions) -> Result<Planned> {
        let mut planned = self.plan_alone(name, options)?;
        planned.others = planned
            .plan
            .with
            .iter()
            .map(|other| self.plan_alone(other, &DraftOptions::default()))
            .collect::<Result<_>>()?;
        Ok(planned)
    }

    fn plan_alone(&self, name: &str, options: &DraftOptions) -> Result<Planned> {
        let mut recording = self.recordings.load(name)?;
        let unreplayed = recording
            .start
            .take_if(|_| self.lacks_sandbox)
            .map(|_| Unreplayed::NoSandbox);
        let folder = self.recordings.folder(name);
        let mut plan = Plan::load(&folder, &recording)?;
        if let Some(why) = plan.fault(&recording) {
            return Err(synthesizer::Error::Plan {
                path: Plan::path(&folder),
                why,
            }
            .into());
        }
        if options.feedback.is_some() && self.writer.is_none() {
            return Err(no_model("--feedback"));
        }
        options.drop.iter().for_each(|&step| plan.set(step, false));
        plan.keep.extend(&options.keep);
        plan.drop
            .retain(|step| !options.keep.contains(step) || options.drop.contains(step));
        plan.undo.extend(options.undo.iter().cloned());
        plan.fixed.extend(options.fixed.iter().cloned());
        plan.confirmed.extend(options.confirm.iter().cloned());
        plan.agent.extend(&options.agent);
        plan.agent
            .retain(|step| !options.drop.contains(step) && !options.scripted.contains(step));
        for other in options.with.iter().filter(|other| *other != name) {
            plan.with
                .extend((!plan.with.contains(other)).then(|| other.clone()));
        }
        options.params.iter().for_each(|param| plan.ask_for(param));
        plan.name = options.name.clone().unwrap_or(plan.name);
        plan.language = self
            .settings
            .language
            .as_deref()
            .and_then(Language::named)
            .or(plan.language);
        let redacted = |text: &String| {
            self.settings
                .redactor()
                .map(|redactor| redactor.request(text))
        };
        if let Some(goal) = options
            .goal
            .as_ref()
            .or(Some(&plan.goal))
            .filter(|goal| !goal.is_empty())
        {
            plan.goal = redacted(goal)?;
        }
        if let Some(skill) = &options.as_skill {
            plan.name = Path::new(skill)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            plan.version_of = Some(self.installed(skill)?);
        }
        if let Some(why) = plan.fault(&recording) {
            return Err(Error::new(why).hint(format!("`skillrec show {name}` numbers the steps")));
        }
        let feedback = options.feedback.as_ref().map(redacted).transpose()?;
        let previous = plan.version_of.clone();
        let mut planned = Planned {
            store: self.recordings.store(name)?,
            recording,
            plan,
            feedback,
            proposed: None,
            is_in_place: false,
            is_adopted: false,
            previous,
            unreplayed,
            others: Vec::new(),
            earlier: Earlier::default(),
        };
        self.read_proposals(&mut planned, options)?;
        planned.plan.keep_cached_reply(&self.settings.replies(name));
        Ok(planned)
    }

    fn read_proposals(&self, planned: &mut Planned, options: &DraftOptions) -> Result<()> {
        let folder = planned
            .source()
            .chosen_name()
            .map(|name| self.settings.drafts.join(name));
        // A report that cannot be read is told of where it would be replaced.
        let report = folder.and_then(|folder| own_report(&folder).ok().flatten());
        let report = report
            .filter(|report| report.recording == planned.recording.name && report.path.is_dir());
        let has_an_author = |report: &&Report| {
            report.author != BUILT_IN || report.proposals.iter().any(|fate| fate.accepted)
        };
        let is_earlier = |report: &&Report| {
            report
                .files
                .keys()
                .all(|path| path != prompts::runtime::RUNTIME)
        };
        if let Some(report) = report
            .as_ref()
            .filter(has_an_author)
            .filter(is_earlier)
            .filter(|_| !planned.plan.has_proposal())
        {
            let mut proposal = Proposal::of_skill(&report.path)?;
            proposal.author.clone_from(&report.author);
            planned.plan.keep_proposal(proposal);
            planned.plan.undo.extend(options.undo.iter().cloned());
            planned.is_adopted = *options == DraftOptions::default()
                && report.steps.len() == planned.recording.steps.len();
        }
        if let Some(folder) = &options.propose {
            planned.proposed = Some(Proposal::read(folder, report.as_ref())?);
            planned.is_in_place = report.is_some_and(|report| report.is_at(folder));
        }
        Ok(())
    }

    /// The folder of a skill that is given by its path, or by its name in the library.
    fn installed(&self, skill: &str) -> Result<PathBuf> {
        let library = self.settings.library(Place::Default)?.dir().to_owned();
        let mut folders = [library.join(skill), PathBuf::from(skill)].into_iter();
        let folder = folders
            .find(|folder| folder.join(skill::SKILL_FILE).is_file())
            .ok_or_else(|| {
                Error::new(format!(
                    "there is no skill `{skill}` in {}",
                    common::display::path(&library)
                ))
                .hint("give its name in the library, or the path of its folder")
            })?;
        Ok(std::path::absolute(folder)?)
    }
}

impl Planned {
    pub(super) fn source(&self) -> Source<'_> {
        Source {
            recording: &self.recording,
            store: &self.store,
            plan: &self.plan,
        }
    }

    pub(super) fn others(&self) -> Vec<Source<'_>> {
        self.others.iter().map(Self::source).collect()
    }

    /// Steps are only ever added to a recording, so its start and their number tell its state.
    pub(super) fn digest(&self) -> Result<String> {
        let Recording {
            started,
            steps,
            goal,
            ..
        } = &self.recording;
        Ok(Hash::of(&serde_json::to_vec(&(
            started,
            steps.len(),
            goal,
            &self.plan,
        ))?)
        .to_string())
    }
}

fn no_model(flag: &str) -> Error {
    Error::new(format!("`{flag}` needs a model, and none is set"))
        .hint("add `--model PROVIDER/NAME`, or save one with `skillrec config model PROVIDER/NAME`")
}
