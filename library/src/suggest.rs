//! The tasks that repeat in what the user and their agents did, and the way from each to a skill.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use common::shell::quote;
use jiff::Timestamp;
use recorder::agents::{self, Project};
use recorder::import::{self, Fault, Options};
use recorder::redact::Redactor;
use recorder::tasks::{self, Command, History, Task};
use serde::Serialize;
use skill::manifest::Manifest;

use crate::chores::{self, ChoreFacts};
use crate::{Error, Library, Result, Settings};

/// What varies is judged by a task's latest occurrences, and a draft is given its latest examples.
const MOST_COMPARED: usize = 20;
pub(crate) const MOST_VALUES: usize = 5;
pub(crate) const MOST_EXAMPLES: usize = 3;
/// The share of a task's kinds of command that a skill must have to be that task.
pub(crate) const SAME_TASK: f64 = 0.75;

/// Two records of one command differ by no more than about this many seconds.
const SAME_TIME: i64 = 5;

#[derive(Debug, Clone, PartialEq)]
enum Source {
    /// It holds no start state.
    File,
    Recording(String),
    /// A project's root, and the number of a request in its journal.
    Request(PathBuf, u32),
}

#[derive(Default)]
pub struct Sources {
    histories: Vec<History>,
    sources: Vec<Source>,
    /// What was asked for, where a history is that of one request or recording.
    goals: HashMap<usize, String>,
}

#[derive(Debug, Serialize)]
pub struct Suggestion {
    pub name: String,
    /// As they were last run, redacted.
    pub commands: Vec<String>,
    pub count: usize,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    /// Some of the values of each word that varies.
    pub varies: Vec<Vec<String>>,
    /// The library's skill for it.
    pub skill: Option<String>,
    /// The commands that lead to a skill.
    pub next: Vec<String>,
    /// Only for a chore in a repository's history.
    #[serde(flatten)]
    pub chore: Option<ChoreFacts>,
}

impl Sources {
    pub fn commands(&self) -> usize {
        self.histories.iter().map(Vec::len).sum()
    }

    /// Tells whether a command is here already: the same text, at about the same time.
    fn known(&self) -> impl Fn(&Command) -> bool + use<> {
        let key = |command: &Command| {
            Some((
                command
                    .text
                    .trim_matches(['(', ')', '\n', '&', ' '])
                    .to_owned(),
                command.time?.as_second() / SAME_TIME,
            ))
        };
        let known: HashSet<_> = self.histories.iter().flatten().filter_map(key).collect();
        move |command| {
            key(command).is_some_and(|(text, time)| {
                (time - 1..=time + 1).any(|time| known.contains(&(text.clone(), time)))
            })
        }
    }

    fn add(&mut self, history: History, source: Source, goal: Option<String>) {
        self.goals
            .extend(goal.map(|goal| (self.histories.len(), goal)));
        self.histories.push(history);
        self.sources.push(source);
    }

    /// Adds the commands of `file` that `is_wanted` accepts.
    fn read(
        &mut self,
        file: &Path,
        is_wanted: impl Fn(&recorder::Step) -> bool,
    ) -> std::result::Result<(), Fault> {
        let file = if file == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            file
        };
        let printed_by = if file.is_file() {
            None
        } else {
            recorder::Shell::of_parent()
        };
        let transcript = import::read_file(
            file,
            &Options {
                is_unlimited: true,
                printed_by,
                ..Options::default()
            },
        )?;
        let succeeded =
            |step: &recorder::Step| !step.failed && step.exit.is_none_or(|exit| exit == 0);
        let steps = transcript
            .items
            .into_iter()
            .filter(|item| !item.is_edit)
            .map(|item| item.step)
            .filter(|step| succeeded(step) && is_wanted(step));
        self.add(
            steps
                .filter_map(|step| {
                    Some(Command {
                        text: step.command?,
                        time: step.started,
                    })
                })
                .collect(),
            Source::File,
            None,
        );
        Ok(())
    }
}

/// Also gives why each file that could not be read was passed over.
pub fn read_files(paths: &[PathBuf]) -> (Sources, Vec<Error>) {
    let mut sources = Sources::default();
    let files = paths.iter().flat_map(|path| import::files_in(path));
    let unread = files
        .filter_map(|file| {
            sources
                .read(&file, |_| true)
                .err()
                .and_then(|fault| unreadable(&file, &fault))
        })
        .collect();
    (sources, unread)
}

/// A conversation without commands is no fault.
fn unreadable(file: &Path, fault: &Fault) -> Option<Error> {
    let hints = common::Hint::hints(fault);
    let error = Error {
        hints,
        ..Error::new(format!("cannot read {}: {fault}", file.display()))
    };
    (!matches!(fault, Fault::NoCommands(_) | Fault::Empty)).then_some(error)
}

/// The user's histories, transcripts, journals and recordings. Work that is in two of them counts
/// once.
pub fn own_sources(settings: &Settings) -> Result<(Sources, Vec<Error>)> {
    let (mut sources, recordings) = (Sources::default(), settings.recordings()?);
    for recording in recordings
        .names()?
        .iter()
        .filter_map(|name| recordings.outline(name).ok())
        .filter(|found| found.start.is_some())
    {
        sources.add(
            tasks::history_of(&recording),
            Source::Recording(recording.name),
            recording.goal,
        );
    }
    let is_recorded = sources.known();
    for project in Project::all(&crate::settings::home()?) {
        for request in project
            .journal()
            .ok()
            .flatten()
            .iter()
            .flat_map(agents::requests)
        {
            if !request.commands.iter().any(&is_recorded) {
                sources.add(
                    request.commands,
                    Source::Request(project.root.clone(), request.number),
                    Some(request.text),
                );
            }
        }
    }
    let (is_known, mut unread) = (sources.known(), Vec::new());
    for file in import::own_files(&std::env::home_dir().unwrap_or_default()) {
        let is_new = |step: &recorder::Step| {
            !is_known(&Command {
                text: step.command.clone().unwrap_or_default(),
                time: step.started,
            })
        };
        unread.extend(
            sources
                .read(&file, is_new)
                .err()
                .and_then(|fault| unreadable(&file, &fault)),
        );
    }
    Ok((sources, unread))
}

/// At most `limit` tasks, the most worth a skill first.
pub fn tasks(
    sources: &Sources,
    library: Option<&Library>,
    redactor: &Redactor,
    limit: usize,
) -> Vec<Suggestion> {
    let skills = library.map(skills).unwrap_or_default();
    let found = tasks::repeated(&sources.histories, tasks::FEWEST_REPEATS);
    found
        .iter()
        .take(limit)
        .map(|task| describe(task, sources, &skills, redactor))
        .collect()
}

/// Each skill that has a manifest, with its commands.
fn skills(library: &Library) -> Vec<(String, History)> {
    let commands = |folder: PathBuf| {
        let manifest = Manifest::read(&folder).ok()??;
        let commands = manifest
            .commands()
            .into_iter()
            .map(|text| Command {
                text: text.to_owned(),
                time: None,
            })
            .collect();
        Some((folder.file_name()?.to_string_lossy().into_owned(), commands))
    };
    library
        .folders()
        .unwrap_or_default()
        .into_iter()
        .filter_map(commands)
        .collect()
}

fn describe(
    task: &Task,
    sources: &Sources,
    skills: &[(String, History)],
    redactor: &Redactor,
) -> Suggestion {
    let commands_of = |found: &tasks::Occurrence| -> History {
        found
            .commands
            .iter()
            .map(|&place| sources.histories[found.history][place].clone())
            .collect()
    };
    let mut occurrences: Vec<_> = task
        .occurrences
        .iter()
        .map(|found| (commands_of(found), &sources.sources[found.history]))
        .collect();
    occurrences.sort_by_key(|(commands, _)| commands[0].time);
    let latest = &occurrences[occurrences.len().saturating_sub(MOST_COMPARED)..];
    latest
        .iter()
        .flat_map(|(commands, _)| commands)
        .for_each(|command| redactor.learn(&command.text));
    let mut texts: Vec<Vec<String>> = latest
        .iter()
        .map(|(commands, _)| {
            commands
                .iter()
                .map(|command| redactor.text(&command.text))
                .collect()
        })
        .collect();
    let mut varies = tasks::varying_words(&texts);
    varies.truncate(MOST_VALUES);
    varies
        .iter_mut()
        .for_each(|values| drop(values.drain(..values.len().saturating_sub(MOST_VALUES))));
    let goals = task
        .occurrences
        .iter()
        .filter_map(|it| sources.goals.get(&it.history));
    let name = name_of(
        &Vec::from_iter(goals.take(MOST_COMPARED).map(String::as_str)),
        &texts,
    );
    let commands = texts.pop().unwrap_or_default();
    let times = || {
        occurrences
            .iter()
            .filter_map(|(commands, _)| commands[0].time)
    };
    Suggestion {
        next: next_commands(&name, occurrences.iter().rev().map(|(_, source)| *source)),
        skill: skills
            .iter()
            .find(|(_, steps)| tasks::share_in(&latest[0].0, steps) >= SAME_TASK)
            .map(|(name, _)| name.clone()),
        count: occurrences.len(),
        first: times().min(),
        last: times().max(),
        name,
        commands,
        varies,
        chore: None,
    }
}

/// A task is named in the words with which it was asked for, or else by what its commands do.
pub(crate) fn name_of(goals: &[&str], occurrences: &[Vec<String>]) -> String {
    let asked = Some(chores::shared_words(goals)).filter(|words| words.len() > 1);
    let asked = asked.and_then(|words| chores::slug(&words.join(" ")));
    asked.unwrap_or_else(|| tasks::name(occurrences))
}

/// `sources` are those of the task's occurrences, the latest first.
fn next_commands<'a>(name: &str, sources: impl Iterator<Item = &'a Source>) -> Vec<String> {
    let mut with_start: Vec<_> = sources.filter(|source| **source != Source::File).collect();
    with_start.dedup();
    let (mut commands, mut recordings) = (Vec::new(), Vec::new());
    for source in with_start.into_iter().take(MOST_EXAMPLES) {
        match source {
            Source::Recording(recording) => recordings.push(recording.clone()),
            Source::Request(root, number) => {
                let recording = if recordings.is_empty() {
                    name.to_owned()
                } else {
                    format!("{name}-{number}")
                };
                commands.push(format!(
                    "(cd {} && skillrec capture {recording} --number {number} --no-draft)",
                    quote(&root.to_string_lossy())
                ));
                recordings.push(recording);
            }
            Source::File => {}
        }
    }
    commands.push(match &recordings[..] {
        [] => format!("skillrec record {name}"),
        [only] => format!("skillrec draft {only}"),
        [first, others @ ..] => format!("skillrec draft {first} --with {}", others.join(" ")),
    });
    commands
}
