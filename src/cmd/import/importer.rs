//! From one file to its stored recordings.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use recorder::import::{self, Fault, Options, Transcript};
use recorder::redact::Redactor;
use recorder::{Origin, Recording, Recordings};
use snapshot::Store;
use synthesizer::Plan;
use synthesizer::rehearse::{Finding, rehearse};

use super::Args;
use super::report::{Imported, Rehearsed, Stored};
use super::start::{Start, StartState};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::ui;

/// Leaves room for a number within the 64 characters of a name.
const LONGEST_STEM: usize = 48;

pub(super) struct Importer<'a> {
    args: &'a Args,
    settings: &'a Settings,
    recordings: Recordings,
    start: Option<Rc<Start>>,
    /// The names of the recordings that were imported, by their digests.
    known: HashMap<String, String>,
}

/// The files as the parts of one transcript have left them so far.
struct RehearsedFiles {
    store: Store,
    state: Option<StartState>,
    /// Whether the commands name their workspace by its path.
    is_named: bool,
}

impl<'a> Importer<'a> {
    pub(super) fn new(args: &'a Args, settings: &'a Settings) -> Result<Self> {
        let recordings = settings.recordings()?;
        let start = args
            .start
            .as_deref()
            .map(|given| Start::find(given, settings).map(Rc::new))
            .transpose()?;
        let digest = |name: String| {
            Some((
                digest_of(&recordings.outline(&name).ok()?)?.to_owned(),
                name,
            ))
        };
        let known = recordings.names()?.into_iter().filter_map(digest).collect();
        Ok(Self {
            args,
            settings,
            recordings,
            start,
            known,
        })
    }

    /// Adds each recording to `done` as soon as it is stored.
    pub(super) fn import(&mut self, file: &Path, done: &mut impl FnMut(Imported)) -> Result<()> {
        let refuse = |fault: Fault| Error {
            hints: common::Hint::hints(&fault),
            ..Error::new(format!("cannot import {}: {fault}", file.display()))
        };
        let spinner = ui::progress(file.display(), None);
        let mut transcript = self.read(file).map_err(refuse)?;
        // The user's own secrets are the likeliest to be in the user's own files.
        let redactor = self.settings.redactor()?;
        let may_guess = self.start.is_none() && !self.args.no_start && self.args.steps.is_none();
        let start = self.start.clone().or_else(|| {
            may_guess
                .then(|| Start::guess(&mut transcript, self.settings))?
                .map(Rc::new)
        });
        let mut files = start
            .as_ref()
            .map(|start| RehearsedFiles::new(start, &transcript, &redactor))
            .transpose()?;
        transcript
            .redact(self.args.steps, &redactor)
            .map_err(refuse)?;
        let parts = if self.args.split {
            transcript.split()
        } else {
            vec![transcript]
        };
        for (part, number) in parts.iter().zip(1..) {
            let mut recording = part.recording(&redactor);
            recording.goal = self
                .args
                .goal
                .as_deref()
                .filter(|goal| !goal.trim().is_empty())
                .map(|goal| redactor.request(goal))
                .or(recording.goal);
            let number = Some(number).filter(|_| parts.len() > 1);
            let earlier = digest_of(&recording).and_then(|digest| self.known.get(digest));
            let earlier = earlier
                .map(|name| self.recordings.outline(name))
                .transpose()?;
            (recording.name, recording.named) = match &earlier {
                Some(earlier) => (earlier.name.clone(), earlier.named),
                None => (self.name(file, number)?, self.args.name.is_some()),
            };
            let mut rehearsed = None;
            if let (Some(start), Some(files)) = (&start, &mut files) {
                rehearsed =
                    Some(files.rehearse(start, &mut recording, part, &redactor, &spinner)?);
            }
            let stored = match earlier {
                None => Stored::New,
                Some(earlier) if earlier.start.is_none() && recording.start.is_some() => {
                    recording.goal = if self.args.goal.is_some() {
                        recording.goal
                    } else {
                        earlier.goal
                    };
                    Stored::GivenStart
                }
                Some(earlier) => {
                    let warnings = if earlier.start.is_none() && rehearsed.is_some() {
                        recording.warnings
                    } else {
                        Vec::new()
                    };
                    recording = Recording {
                        warnings,
                        ..earlier
                    };
                    Stored::Before
                }
            };
            if stored != Stored::Before {
                self.save(&recording, files.as_ref().map(|files| &files.store), stored)?;
            }
            spinner.suspend(|| {
                done(Imported::new(
                    file,
                    part.format.name(),
                    &recording,
                    stored,
                    rehearsed,
                ))
            });
        }
        Ok(())
    }

    fn read(&self, path: &Path) -> std::result::Result<Transcript, Fault> {
        let path = if path == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            path
        };
        let printed_by = if path.is_file() {
            None
        } else {
            recorder::Shell::of_parent()
        };
        import::read_file(
            path,
            &Options {
                format: self.args.format,
                prompt: self.args.prompt.clone(),
                printed_by,
                ..Options::default()
            },
        )
    }

    fn name(&self, file: &Path, part: Option<usize>) -> Result<String> {
        let numbered =
            |stem: &str| part.map_or_else(|| stem.to_owned(), |part| format!("{stem}-{part}"));
        if let Some(name) = self.args.name.as_deref().map(numbered) {
            let taken = || {
                Error::new(format!("a recording named `{name}` already exists")).hint(format!(
                    "choose another name, or delete it with `skillrec remove {name}`"
                ))
            };
            return if self.recordings.has(&name) {
                Err(taken())
            } else {
                Ok(name)
            };
        }
        let stem: String = file
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .chars()
            .take(LONGEST_STEM)
            .collect();
        let name = numbered(&skill::name::slug(&stem).unwrap_or_else(|| "imported".to_owned()));
        let mut names = [name.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{name}-{number}")));
        Ok(names
            .find(|name| !self.recordings.has(name))
            .unwrap_or_default())
    }

    fn save(
        &mut self,
        recording: &Recording,
        content: Option<&Store>,
        stored: Stored,
    ) -> Result<()> {
        let plan_file = Plan::path(&self.recordings.folder(&recording.name));
        let plan = fs::read(&plan_file).ok();
        if stored == Stored::GivenStart {
            self.recordings.remove(&recording.name)?;
        }
        match content {
            Some(content) => self.recordings.save_with_content(recording, content)?,
            None => self.recordings.save(recording)?,
        }
        plan.map(|plan| fs::write(&plan_file, plan)).transpose()?;
        self.known
            .extend(digest_of(recording).map(|digest| (digest.to_owned(), recording.name.clone())));
        Ok(())
    }
}

impl RehearsedFiles {
    fn new(start: &Start, transcript: &Transcript, redactor: &Redactor) -> Result<Self> {
        let commands = || {
            transcript
                .items
                .iter()
                .filter_map(|item| item.step.command.as_deref())
        };
        commands().for_each(|command| redactor.learn(command));
        let workspace = transcript
            .workspace
            .as_deref()
            .filter(|folder| folder.iter().count() > 2)
            .and_then(Path::to_str);
        let is_named = workspace
            .is_some_and(|workspace| commands().any(|command| command.contains(workspace)));
        let store = Store::temporary()?;
        let state = start.capture(
            &store,
            redactor,
            !is_named || start.is_at(transcript.workspace.as_deref()),
        )?;
        Ok(Self {
            state: Some(state),
            store,
            is_named,
        })
    }

    /// Gives `recording` the effects of its steps, if they can be learned, and warnings about what
    /// was not as in the file.
    fn rehearse(
        &mut self,
        start: &Start,
        recording: &mut Recording,
        part: &Transcript,
        redactor: &Redactor,
        spinner: &indicatif::ProgressBar,
    ) -> Result<Vec<Rehearsed>> {
        let Some(StartState { tree, borrowed }) = self.state.take() else {
            recording.warnings.push(
                "it has no start state, since the steps before it could not be run".to_owned(),
            );
            return Ok(Vec::new());
        };
        let mut placed = Recording {
            start: Some(tree),
            borrowed,
            ..recording.clone()
        };
        start.place(&mut placed, self.is_named);
        let mut rehearsal = rehearse(&placed, part, &self.store, &start.sandbox, &|step| {
            spinner.set_message(step.to_owned())
        })?;
        // A step may print a secret that it decoded, or read in a borrowed folder.
        for finding in &mut rehearsal.findings {
            if let Finding::NotRun(why) | Finding::Diverged(why) = finding {
                *why = redactor.text(why);
            }
        }
        if let Some(mut rehearsed) = rehearsal.recording {
            let texts = rehearsed
                .steps
                .iter_mut()
                .flat_map(|step| step.variables.values_mut().chain([&mut step.output]));
            texts.for_each(|text| *text = redactor.text(text));
            rehearsed.secrets = redactor.secrets();
            self.state = rehearsed.end().map(|tree| StartState {
                tree,
                borrowed: rehearsed.borrowed.clone(),
            });
            *recording = rehearsed;
        }
        let steps: Vec<Rehearsed> = rehearsal
            .findings
            .into_iter()
            .zip(1..)
            .map(|(finding, index)| Rehearsed { index, finding })
            .collect();
        let differing: Vec<String> = steps
            .iter()
            .filter(|step| step.finding == Finding::Differs)
            .map(|step| step.index.to_string())
            .collect();
        if !differing.is_empty() {
            let noun = if differing.len() == 1 {
                "step"
            } else {
                "steps"
            };
            recording.warnings.push(format!("in the sandbox, the output of {noun} {} differs from the file's; the start state may not be the one it was made in", differing.join(", ")));
        }
        let warning = |Rehearsed { index, finding }: &Rehearsed| match finding {
            Finding::NotRun(why) => Some(format!(
                "step {index} is as the file has it, with no effects: {why}"
            )),
            Finding::Diverged(why) => Some(format!(
                "the start state is not used, so nothing can be verified: \
                 step {index} cannot be repeated, as {why}"
            )),
            _ => None,
        };
        recording.warnings.extend(steps.iter().filter_map(warning));
        Ok(steps)
    }
}

fn digest_of(recording: &Recording) -> Option<&str> {
    match &recording.origin {
        Origin::Imported { digest, .. } => Some(digest),
        Origin::Recorded => None,
    }
}
