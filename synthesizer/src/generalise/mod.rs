//! The built-in author: a task and its plan in, a program out. It replays nothing, and proves nothing.
//!
//! It does what is certain by four mechanisms: `inputs`, `forms`, `edits` and `guesses`. It hands the rest to the `agent`.

mod agent;
mod edits;
mod fixes;
mod forms;
mod guards;
mod guesses;
mod inputs;
mod steps;
#[cfg(test)]
mod tests;
mod uses;

use std::collections::{BTreeMap, BTreeSet};

use pruner::Task;
use recorder::Recording;
use similar::TextDiff;
use snapshot::{Entry, Store, Tree};
use verifier::replay::Location;

pub(crate) use guards::columns;
pub(crate) use guesses::heading_above;

use crate::Result;
use crate::earlier::Earlier;
use crate::evidence::{FileChange, in_git, in_workspace, parents, workspace_path};
use crate::example::Example;
use crate::plan::Plan;
use crate::program::{Program, Source, Step, Value};
use crate::report::{Generalisation, Reason, Ruling};
use crate::table::Known;
use forms::Spellings;

/// A larger file is never read as text.
const LARGEST_TEXT: u64 = 4 << 20;

/// What the author goes by, beside the task.
#[derive(Clone, Copy)]
pub(crate) struct Guidance<'a> {
    /// Further recordings of the task.
    pub(crate) others: &'a [Author<'a>],
    pub(crate) earlier: &'a Earlier,
    /// The commands stay as they were typed, and only their last statuses count: a stricter script gave another result.
    pub(crate) is_lenient: bool,
}

/// A program, and the account of how it differs from the task.
#[derive(Clone, Default)]
pub(crate) struct Written {
    pub(crate) program: Program,
    /// By the recording's step.
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    pub(crate) made: Vec<Generalisation>,
    pub(crate) notes: Vec<String>,
    /// The texts in the commands that look like data, and that no flag changes.
    pub(crate) fixed: Vec<String>,
    /// For each further recording, which optional steps it has, by their flags.
    pub(crate) switches: Vec<BTreeMap<String, String>>,
}

#[derive(Clone)]
pub(crate) struct Author<'a> {
    recording: &'a Recording,
    plan: &'a Plan,
    store: &'a Store,
    /// None if the recording has no start state.
    example: Option<&'a Example>,
    start: &'a Tree,
    /// Every step of the recording.
    recorded: Vec<Step>,
    program: Program,
    rulings: BTreeMap<usize, Ruling>,
    made: Vec<Generalisation>,
    notes: Vec<String>,
    switches: Vec<BTreeMap<String, String>>,
    /// The files that the steps read or change.
    touched: BTreeSet<Location>,
    /// The names of the values that the person stated, and must give anew each time.
    stated: BTreeSet<String>,
    /// The words that the person used for the task, in lower case.
    said: BTreeSet<String>,
    earlier: Option<&'a Earlier>,
}

impl<'a> Author<'a> {
    pub(crate) fn of(task: &'a Task, plan: &'a Plan) -> Result<Self> {
        Self::new(
            task.recording,
            plan,
            &task.store,
            task.example(),
            task.program.clone().into(),
        )
        .shaped(
            task.recorded.iter().cloned().map(Step::from).collect(),
            task.rulings.clone(),
        )
    }

    pub(crate) fn new(
        recording: &'a Recording,
        plan: &'a Plan,
        store: &'a Store,
        example: Option<&'a Example>,
        program: Program,
    ) -> Self {
        static NOTHING: Tree = Tree::new();
        Self {
            recording,
            plan,
            store,
            example,
            start: example.map_or(&NOTHING, Example::start),
            recorded: Vec::new(),
            program,
            rulings: BTreeMap::new(),
            made: Vec::new(),
            notes: Vec::new(),
            switches: Vec::new(),
            touched: BTreeSet::new(),
            stated: BTreeSet::new(),
            said: BTreeSet::new(),
            earlier: None,
        }
    }

    pub(crate) fn write(mut self, guidance: Guidance<'a>) -> Result<Written> {
        self.earlier = Some(guidance.earlier);
        let varying = self.align(guidance.others)?;
        self.touched = self.touched_files();
        self.find_stated(guidance, &varying)?;
        self.find_guesses(guidance)?;
        let files = self.edited_files()?;
        self.add_old_values(&files);
        self.add_replacing_values(&files);
        self.hand_over_fixes()?;
        let handed = self.type_edits(&self.edited_files()?)?;
        self.hand_over(&handed)?;
        self.program.needs =
            crate::needs::find(&self.program.typed(), self.recording, self.example)?;
        self.touched.extend(self.touched_files());
        self.find_branches();
        self.fill_commands(&self.spellings());
        self.find_arguments();
        self.fill_helpers();
        self.drop_unused_values();
        self.give_lone_name_a_default();
        self.describe_hand_overs();
        self.add_guards()?;
        self.make_strict(guidance.is_lenient);
        Ok(Written {
            fixed: self.fixed_data(),
            program: self.program,
            rulings: self.rulings,
            made: self.made,
            notes: self.notes,
            switches: self.switches,
        })
    }

    fn spellings(&self) -> Spellings {
        Spellings::of(&self.program.values)
    }

    /// Tells the reviewer of a change that `--undo ID` takes back.
    fn note(&mut self, id: impl Into<String>, what: impl Into<String>) {
        self.made.push(Generalisation {
            id: id.into(),
            what: what.into(),
            proof: "the script is judged with it".to_owned(),
        });
    }

    /// The same, unless the plan takes that change back. Says whether it is to be made.
    fn allows(&mut self, id: impl Into<String>, what: impl Into<String>) -> bool {
        let id = id.into();
        let is_allowed = !self.plan.undo.contains(&id);
        if is_allowed {
            self.note(id, what);
        }
        is_allowed
    }

    fn rule<'s>(&mut self, steps: impl IntoIterator<Item = &'s Step>, ruling: Ruling) {
        let indices = steps.into_iter().flat_map(|step| &step.evidence.steps);
        self.rulings
            .extend(indices.map(|&index| (index, ruling.clone())));
    }

    /// The recording's steps that were dropped since they only looked.
    fn looks(&self) -> Vec<Step> {
        let is_look = |ruling: &Ruling| !ruling.kept && ruling.reason == Reason::Look;
        let looks = self
            .recorded
            .iter()
            .filter(|step| self.rulings.get(&step.index()).is_some_and(is_look));
        looks.cloned().collect()
    }

    fn at_start(&self, at: &Location) -> Option<&'a Entry> {
        self.example?.at_start(at)
    }

    /// The files of the start state that lie beside `at`, and have its ending.
    fn siblings(&self, at: &Location) -> impl Iterator<Item = Location> + use<'a> {
        let folder = parents(at)
            .next()
            .and_then(|folder| workspace_path(&folder));
        let paths: Vec<Location> = match (&folder, at) {
            (Some(folder), _) => snapshot::below(self.start, folder)
                .map(|(path, _)| in_workspace(path))
                .collect(),
            (None, Location::Workspace(_)) => self
                .start
                .keys()
                .filter(|path| path.parent().is_none())
                .map(in_workspace)
                .collect(),
            _ => Vec::new(),
        };
        let own = at.path().to_owned();
        paths.into_iter().filter(move |other| {
            let (path, name) = (other.path(), other.path().file_name().unwrap_or_default());
            path.parent() == own.parent()
                && path.extension() == own.extension()
                && !name.as_encoded_bytes().starts_with(b".")
        })
    }

    /// The content of a text file, in which what is not UTF-8 has become U+FFFD.
    fn text(&self, entry: Option<&Entry>) -> Result<Option<String>> {
        let Some(hash) = entry
            .filter(|entry| entry.size() <= LARGEST_TEXT)
            .and_then(Entry::hash)
        else {
            return Ok(None);
        };
        let content = self.store.read(hash)?;
        Ok(common::text::is_text(&content).then(|| String::from_utf8_lossy(&content).into_owned()))
    }

    fn diff<'c>(&self, changes: impl IntoIterator<Item = &'c FileChange>) -> Result<String> {
        let mut diff = String::new();
        for change in changes {
            let old = self.text(change.before.as_ref())?.unwrap_or_default();
            let new = self.text(change.after.as_ref())?.unwrap_or_default();
            let name = self.program.roots.spell(&change.at);
            diff += &TextDiff::from_lines(&old, &new)
                .unified_diff()
                .header(&name, &name)
                .to_string();
        }
        Ok(diff)
    }

    /// The file whose program a call of `step` runs.
    fn program_file(&self, known: &Known, step: &Step) -> Option<Location> {
        self.program
            .roots
            .resolve_word(known.program_file()?, &step.evidence.cwd)
    }

    fn touched_files(&self) -> BTreeSet<Location> {
        let mut touched = BTreeSet::new();
        for step in &self.program.steps {
            touched.extend(step.evidence.file_changes().map(|change| &change.at));
            touched.extend(&step.evidence.targets);
            touched.extend(
                step.evidence
                    .named
                    .iter()
                    .filter(|at| self.at_start(at).is_some()),
            );
            // A commit reads every tracked file, which does not make them the task's data.
            if !step.changes_git() {
                touched.extend(step.effects.read.iter().chain(&step.effects.listed));
            }
        }
        touched.retain(|at| !in_git(at.path()) && !matches!(at, Location::Elsewhere(_)));
        touched.into_iter().cloned().collect()
    }

    /// A value whose every place went to the agent, or to another value, needs no flag.
    fn drop_unused_values(&mut self) {
        let mut used = BTreeSet::new();
        for value in self.program.values.iter().rev() {
            if used.contains(&value.name)
                || self.program.steps.iter().any(|step| step.uses(&value.name))
            {
                used.insert(value.name.clone());
                used.extend(value.source.needs());
            }
        }
        let is_asked = |value: &Value| {
            self.plan
                .parameters
                .get(&value.recorded)
                .is_some_and(|flag| !flag.is_empty())
        };
        let is_for_agent =
            |value: &Value| self.program.has(crate::program::Runner::Agent) && is_asked(value);
        used.extend(
            self.program
                .values
                .iter()
                .filter(|it| is_for_agent(it))
                .map(|it| it.name.clone()),
        );
        self.program
            .values
            .retain(|value| used.contains(&value.name));
        if self.program.flags().all(|(flag, _)| flag != "--date") {
            let today = self
                .program
                .values
                .iter_mut()
                .find(|it| it.flag.as_deref() == Some("--today"));
            today
                .into_iter()
                .for_each(|value| value.flag = Some("--date".to_owned()));
        }
        let sources: Vec<Source> = self
            .program
            .values
            .iter()
            .map(|value| value.source.clone())
            .collect();
        let prints = |step: &Step| {
            sources
                .iter()
                .any(|it| matches!(it, Source::Printed { step: id, .. } if *id == step.id))
        };
        self.program
            .steps
            .retain(|step| step.output != crate::program::Output::Captured || prints(step));
        for (text, flag) in self
            .plan
            .parameters
            .iter()
            .filter(|(_, flag)| !flag.is_empty())
        {
            let at = self
                .program
                .roots
                .resolve(text, &self.program.roots.first_folder);
            if self.program.values.iter().all(|it| it.recorded != *text)
                && self.program.value_for(&at).is_none()
            {
                self.notes.push(format!("the plan asks for {flag}, but no kept step has `{text}` where another value would be mere text"));
            }
        }
    }
}
