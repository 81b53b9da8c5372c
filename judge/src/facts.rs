//! What the judge knows before it runs anything. All of it comes from the task, but for the list of inputs.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobSet};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use pruner::evidence::{GIT_FOLDER, in_git, in_workspace, text_of, workspace_path};
use pruner::table::{Role, TABLE};
use pruner::{Example, Program, Replayer, Runner, Step, Task};
use rayon::prelude::*;
use skill::manifest::Manifest;
use snapshot::{Change, Entry, RelPath};
use verifier::outcome::{OLD_COMMIT, has_clock};
use verifier::replay::Location;

use crate::Result;
use crate::documents;
use crate::edits::{Edit, Writer};
use crate::forms::{self, Kind};
use crate::fresh::Setting;
use crate::inputs::{self, Input, Replaced};
use crate::renaming::{Move, Renaming};

/// How much of the start state is searched for values. The files that the steps use come first.
const MOST_BYTES: u64 = 64 << 20;

pub(crate) struct Facts<'a> {
    pub(crate) task: &'a Task<'a>,
    pub(crate) program: &'a Program,
    pub(crate) replayer: &'a Replayer<'a>,
    pub(crate) example: &'a Example,
    pub(crate) inputs: Vec<Input>,
    /// The text files of the start state.
    pub(crate) texts: BTreeMap<RelPath, String>,
    /// Those that a step reads for their own sake, or changes.
    pub(crate) used: BTreeSet<RelPath>,
    /// The names of its files, folders, branches and tags.
    pub(crate) names: Vec<String>,
    /// The paths with wildcards that the commands name.
    pub(crate) wildcards: GlobSet,
    pub(crate) edits: Vec<Edit>,
    /// The same for the text of each document.
    pub(crate) documents: Vec<Edit>,
    pub(crate) other_files: documents::Inputs,
    /// What the person typed: the commands, and the new lines of each edit.
    pub(crate) typed: String,
    /// All that is new in the outcome and in the calls.
    pub(crate) written: String,
    pub(crate) now: ZonedDateTime,
    is_dated: bool,
    earlier_days: Vec<Replaced>,
    /// The recorded spellings that an input or the date explains.
    pub(crate) explained: Renaming,
}

impl<'a> Facts<'a> {
    pub(crate) fn of(
        task: &'a Task<'a>,
        replayer: &'a Replayer<'a>,
        manifest: &Manifest,
        fixed: &BTreeSet<String>,
    ) -> Result<Self> {
        let (program, example) = (&task.program, &*replayer.example);
        let (mut edits, documents) = (edits(task, example)?, documents::edits(example)?);
        // A PDF may be plain text too.
        let opened: BTreeSet<&RelPath> = documents.iter().map(|it| &it.path).collect();
        edits.retain(|edit| !opened.contains(&edit.path));
        let inputs = manifest.inputs.iter().map(|it| Input::of(it, &edits));
        let inputs: Vec<Input> = inputs.collect();
        let used = used(program, example);
        let written = written(replayer, program, &edits);

        let (pins, zone) = (
            &example.suite.pins,
            example.suite.pins.time_zone.trim_start_matches(':'),
        );
        let zone = TimeZone::get(zone).or_else(|_| TimeZone::posix(zone));
        let now = pins.clock.unwrap_or(example.truth.started);
        let now = now.to_zoned_datetime(zone.unwrap_or(TimeZone::UTC));
        let today = now.date().to_string();
        let days = inputs::long_spellings(Kind::Period, &today);
        let typed = typed(program, &edits);
        let is_shown = |day: &String| forms::holds(&written, day);
        let is_dated = (has_clock(&written) || days.iter().any(is_shown))
            && !days.iter().any(|day| fixed.contains(day));
        let earlier_days = inputs::replaced(Kind::Period, &today, &edits);

        let same = |kind, value: &String| Move {
            kind,
            old: value.clone(),
            new: value.clone(),
        };
        let mut known = Vec::from_iter(is_dated.then(|| same(Kind::Period, &today)));
        for input in &inputs {
            known.push(same(input.kind, &input.recorded));
            known.extend(input.replaced.iter().map(|it| same(input.kind, &it.old)));
        }
        Ok(Self {
            task,
            program,
            replayer,
            example,
            inputs,
            texts: texts(example, &used)?,
            other_files: documents::Inputs::read(example, &used)?,
            documents,
            used,
            names: names(example)?,
            wildcards: wildcards(program),
            edits,
            typed,
            written,
            now,
            is_dated,
            earlier_days,
            explained: Renaming::of(&known),
        })
    }

    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting {
            inputs: &self.inputs,
            today: self.now.date(),
            is_dated: self.is_dated,
            earlier_days: &self.earlier_days,
            names: &self.names,
        }
    }

    /// The inputs for which the judge can choose a value.
    pub(crate) fn given(&self) -> impl Iterator<Item = &Input> {
        let inputs = self.inputs.iter();
        inputs.filter(|input| input.is_given && !input.is_switch())
    }

    /// What `input` names in the start state.
    pub(crate) fn place_of(&self, input: &Input) -> Option<Location> {
        let roots = &self.program.roots;
        let place = roots.resolve(&input.recorded, &roots.first_folder);
        self.example.at_start(&place).map(|_| place)
    }

    /// Whether `input` is in the name of a file, a branch or a tag at the start.
    pub(crate) fn is_a_name(&self, input: &Input) -> bool {
        let holds = |name: &String| match input.kind {
            Kind::Name => input.is_in(name),
            _ => forms::holds(name, &input.recorded),
        };
        self.place_of(input).is_some() || self.names.iter().any(holds)
    }

    /// Whether the order of a result's lines is the task's doing.
    pub(crate) fn sorts(&self) -> bool {
        forms::holds(&self.typed.to_lowercase(), "sort")
    }

    pub(crate) fn used_texts(&self) -> impl Iterator<Item = &String> {
        self.used.iter().filter_map(|path| self.texts.get(path))
    }

    /// `path` is spelled as in an expected result.
    pub(crate) fn edit(&self, path: &str) -> Option<&Edit> {
        self.edits.iter().find(|edit| edit.name() == path)
    }
}

pub(crate) fn reads_git(step: &Step) -> bool {
    step.effects.read.iter().any(|at| in_git(at.path()))
}

pub(crate) fn has_ending(path: &RelPath, endings: &[impl AsRef<str>]) -> bool {
    let ending = path.as_path().extension().unwrap_or_default();
    endings
        .iter()
        .any(|it| ending.eq_ignore_ascii_case(it.as_ref()))
}

/// Whether a file says how the work is done, and is not what is worked on.
pub(crate) fn is_code(path: &RelPath) -> bool {
    has_ending(path, &TABLE.code_endings)
        || has_ending(
            path,
            &["awk", "bash", "jq", "mjs", "mk", "pl", "r", "sed", "sql"],
        )
}

/// The files that `step` reads for their own sake. Git reads all of them.
pub(crate) fn read_by(step: &Step) -> impl Iterator<Item = RelPath> {
    let reads_all = reads_git(step);
    let read = step.effects.read.iter();
    read.filter(move |at| !in_git(at.path()) && (!reads_all || step.evidence.named.contains(at)))
        .filter_map(workspace_path)
}

pub(crate) fn file_changes(changes: &[Change]) -> impl Iterator<Item = &Change> {
    let changes = changes.iter();
    changes.filter(|change| !in_git(change.path.as_path()) && !snapshot::is_cache(&change.path))
}

fn wildcards(program: &Program) -> GlobSet {
    let named = program.steps.iter().flat_map(|step| &step.evidence.named);
    let paths = named.filter_map(workspace_path).map(|it| it.to_string());
    let globs = paths.filter(|path| path.contains(['*', '?']));
    let globs = globs.flat_map(|it| GlobBuilder::new(&it).literal_separator(true).build());
    GlobSet::new(globs).unwrap_or_default()
}

fn used(program: &Program, example: &Example) -> BTreeSet<RelPath> {
    let changed = file_changes(&example.changes).map(|change| change.path.clone());
    let read = program.steps.iter().flat_map(read_by);
    read.chain(changed).collect()
}

fn texts(example: &Example, used: &BTreeSet<RelPath>) -> Result<BTreeMap<RelPath, String>> {
    let files = example.start().iter();
    let mut files: Vec<(&RelPath, &Entry)> = files
        .filter(|(path, entry)| entry.is_file() && !in_git(path.as_path()))
        .collect();
    files.sort_by_key(|(path, entry)| (!used.contains(path), entry.size()));
    let mut bytes = 0;
    files.retain(|(_, entry)| {
        bytes += entry.size();
        bytes <= MOST_BYTES
    });
    let read = |(path, entry): (&RelPath, &Entry)| {
        let text = text_of(Some(entry), example.store()).transpose()?;
        Some(text.map(|text| (path.clone(), text)))
    };
    files.into_par_iter().filter_map(read).collect()
}

fn names(example: &Example) -> Result<Vec<String>> {
    let refs = format!("{GIT_FOLDER}/refs");
    let paths = example.start().keys();
    let own = paths.filter(|path| !in_git(path.as_path()) || path.as_path().starts_with(&refs));
    let mut names: BTreeSet<String> = own.map(|it| it.name().to_string_lossy().into()).collect();
    let packed = example
        .start()
        .get(&RelPath::new(GIT_FOLDER)?.join("packed-refs")?);
    let packed = text_of(packed, example.store())?.unwrap_or_default();
    names.extend(
        packed
            .lines()
            .filter_map(|line| Some(line.rsplit_once('/')?.1.to_owned())),
    );
    Ok(names.into_iter().collect())
}

fn edits(task: &Task, example: &Example) -> Result<Vec<Edit>> {
    let program = &task.program;
    let mut writers: BTreeMap<&Location, (Writer, usize)> = BTreeMap::new();
    for (position, step) in program.steps.iter().enumerate() {
        let writer = match (step.runner, step.role) {
            _ if task.for_agent.contains(&step.index()) => Writer::Agent,
            (Runner::Agent, _) => Writer::Agent,
            (_, Role::Editor) => Writer::Hand,
            _ => Writer::Command,
        };
        for change in step.evidence.file_changes() {
            let known = writers.entry(&change.at).or_insert((writer, position));
            known.0 = known.0.max(writer);
        }
    }
    let mut edits = Vec::new();
    for change in file_changes(&example.changes) {
        let text = |entry: &Option<Entry>| text_of(entry.as_ref(), example.store());
        let Some(after) = text(&change.after)? else {
            continue;
        };
        let mut edit = Edit::new(change.path.clone(), text(&change.before)?, after);
        let at = in_workspace(&change.path);
        if let Some(&(writer, position)) = writers.get(&at) {
            let runs_it = |step: &Step| {
                let is_fed = is_code(&change.path) && step.evidence.named.contains(&at);
                let is_run = step.effects.programs.contains(&at)
                    || is_fed && step.effects.read.contains(&at) && !reads_git(step);
                is_run && !step.is_check() && step.role != Role::Editor
            };
            edit.writer = writer;
            edit.is_helper =
                edit.before.is_none() && program.steps[position + 1..].iter().any(runs_it);
        }
        edits.push(edit);
    }
    Ok(edits)
}

pub(crate) fn typed_in(task: &Task) -> Result<String> {
    let edits = task.example().map(|example| edits(task, example));
    Ok(typed(
        &task.program,
        &edits.transpose()?.unwrap_or_default(),
    ))
}

fn typed(program: &Program, edits: &[Edit]) -> String {
    let steps = program
        .steps
        .iter()
        .filter(|step| step.role != Role::Editor);
    let commands = steps.map(|step| step.line().text.as_str());
    let by_hand = edits.iter().filter(|edit| edit.writer != Writer::Command);
    let lines = commands.chain(by_hand.flat_map(Edit::new_lines));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn written(replayer: &Replayer, program: &Program, edits: &[Edit]) -> String {
    let example = &replayer.example;
    let edited: BTreeSet<String> = (edits.iter())
        .filter(|edit| edit.before.is_some())
        .map(Edit::name)
        .collect();
    let cassette = replayer.cassette(program);
    let mut parts: Vec<&str> = edits.iter().flat_map(Edit::new_lines).collect();
    for (path, text) in example.expected.texts() {
        let lines = text.unwrap_or_default().lines();
        if edited.contains(path) {
            parts.extend(lines.filter(|line| has_clock(line)));
        } else {
            parts.push(path);
            parts.extend(lines.filter(|line| !line.contains(OLD_COMMIT)));
        }
    }
    parts.extend(cassette.calls.iter().map(|call| call.request.as_str()));
    parts.join("\n")
}
