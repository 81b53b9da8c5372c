//! The task: the kept actions, and all that has been learned about them. Each part of a draft is made from it.

use std::collections::BTreeMap;

use recorder::Recording;
use snapshot::{Change, Entry, RelPath, Tree};
use verifier::cases::{Borrowed, Case};

use crate::action::{Action, Line, in_git};
use crate::outputs;
use crate::parameter::{Parameter, with_variables};
use crate::report::{Generalisation, Ruling};
use crate::shell::quote;

#[derive(Debug, Clone, Default)]
pub(crate) struct Task {
    pub(crate) goal: String,
    /// The script's steps, with the recorded values still in them.
    pub(crate) actions: Vec<Action>,
    /// Every action of the recording, as it was before pruning.
    pub(crate) recorded: Vec<Action>,
    /// By the recording's step.
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) generalisations: Vec<Generalisation>,
    /// Further calls that the script makes before any step, with the recorded values in them.
    pub(crate) checks: Vec<String>,
    pub(crate) tools: Vec<Tool>,
    /// The dependency folders that the steps use.
    pub(crate) borrowed: Vec<Borrowed>,
    /// Python packages, as `requirements.txt` names them.
    pub(crate) packages: Vec<String>,
    /// Environment variables that hold secrets.
    pub(crate) secrets: Vec<String>,
    /// Other inputs that generalisations were proven on, which become cases.
    pub(crate) variations: Vec<Variation>,
    /// Boundary and error cases.
    pub(crate) cases: Vec<Case>,
    pub(crate) limits: Vec<String>,
    pub(crate) second_run: Option<SecondRun>,
    pub(crate) runbook: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    /// A step that runs in a replay uses it.
    pub(crate) replayed: bool,
}

/// An input that was never recorded.
#[derive(Debug, Clone, Default)]
pub(crate) struct Variation {
    pub(crate) name: String,
    pub(crate) about: String,
    pub(crate) files: BTreeMap<RelPath, Vec<u8>>,
    /// Bash that changes the start state, once `files` are written.
    pub(crate) setup: Option<String>,
    /// Files that it adds to the home folder.
    pub(crate) home: Vec<Change>,
    /// The parameters' other values, by their recorded ones.
    pub(crate) values: BTreeMap<String, String>,
}

impl Variation {
    pub(crate) fn case(&self) -> Case {
        let Self { name, about, files, setup, .. } = self.clone();
        Case { name, about, files, setup, ..Case::default() }
    }
}

/// What running the script again in the same folder does.
#[derive(Debug, Clone, Default)]
pub(crate) struct SecondRun {
    pub(crate) overwrites: Vec<RelPath>,
    pub(crate) adds_to: Vec<RelPath>,
    /// Patterns, of which it makes one more.
    pub(crate) makes: Vec<RelPath>,
    /// It refuses to begin while these exist.
    pub(crate) refuses: Vec<RelPath>,
    /// The step at which it stops.
    pub(crate) stops_at: Option<usize>,
}

impl Task {
    /// The kept actions, with their changes told against what the kept ones before them left.
    pub(crate) fn keep(&mut self, actions: impl IntoIterator<Item = Action>, recording: &Recording) {
        let mut now: BTreeMap<RelPath, Option<Entry>> = BTreeMap::new();
        for mut action in actions {
            for change in &mut action.changes {
                let at_start = || recording.start.as_ref()?.get(&change.path).cloned();
                change.before = now.insert(change.path.clone(), change.after.clone()).unwrap_or_else(at_start);
            }
            action.changes.retain(|change| change.before != change.after);
            self.actions.push(action);
        }
    }

    /// Bash text as the script has it, with variables in place of the recorded values.
    pub(crate) fn spell(&self, text: &str) -> String {
        with_variables(&Line::new(text), &self.parameters).text
    }

    /// The word by which the script names a path of the workspace.
    pub(crate) fn word(&self, path: &RelPath) -> String {
        let inside = |parameter: &&Parameter| {
            parameter.kind.is_output() && std::path::Path::new(&parameter.value).parent() == Some(path.as_path())
        };
        let literal = match self.parameters.iter().find(inside) {
            Some(output) => format!("\"$(dirname {})\"", quote(&output.value)),
            None => path_word(path),
        };
        self.spell(&format!(": {literal}"))[2..].to_owned()
    }

    /// What the kept actions change, less git's own files.
    pub(crate) fn changes(&self) -> Vec<Change> {
        snapshot::net(self.actions.iter().flat_map(Action::file_changes))
    }

    pub(crate) fn changes_git(&self) -> bool {
        self.actions
            .iter()
            .flat_map(|action| &action.changes)
            .any(|change| in_git(&change.path) && change.path.name() != "index")
    }

    pub(crate) fn outputs(&self, recording: &Recording) -> Vec<RelPath> {
        outputs::places(&self.changes(), self, |path| self.actions.iter().any(|action| action.names(path, recording)))
    }

    /// The files and folders of the start state that `action` names.
    pub(crate) fn inputs_of(&self, action: &Action, recording: &Recording) -> Vec<RelPath> {
        let inside =
            action.named.iter().filter_map(|path| RelPath::new(path.strip_prefix(&recording.workspace).ok()?).ok());
        let exists = |path: &RelPath| recording.start.as_ref().is_some_and(|start| start.contains_key(path));
        let mut paths: Vec<RelPath> = inside
            .filter(|path| exists(path) && !action.overwrites.contains(&recording.workspace.join(path.as_path())))
            .collect();
        paths.sort_by_key(|path| action.line.text.find(&*path.name().to_string_lossy()));
        paths
    }

    /// Bash that commits a case's other `files`, so that a task which looks at git does not take them for work in progress.
    pub(crate) fn commit(&self, files: &BTreeMap<RelPath, Vec<u8>>, start: &Tree) -> Option<String> {
        let uses_git =
            self.actions.iter().flat_map(|action| &action.line.parsed.calls).any(|call| call.program() == "git");
        let paths: Vec<String> = files.keys().map(path_word).collect();
        let applies = uses_git && !paths.is_empty() && RelPath::new(".git").is_ok_and(|git| start.contains_key(&git));
        applies.then(|| format!("git commit -qm 'Other data' -- {} || true", paths.join(" ")))
    }

    /// Whether a step runs `path`, or a program below it.
    pub(crate) fn runs(&self, path: &RelPath, recording: &Recording) -> bool {
        let absolute = recording.workspace.join(path.as_path());
        let files = |action: &Action| {
            action.line.known().filter_map(|known| action.resolve(known.program_file()?, recording)).collect::<Vec<_>>()
        };
        self.actions.iter().flat_map(files).any(|file| file.starts_with(&absolute))
    }

    pub(crate) fn parameter_for(&self, path: &RelPath) -> Option<&Parameter> {
        self.parameters
            .iter()
            .find(|parameter| parameter.kind.is_path() && path.as_bytes() == parameter.value.as_bytes())
    }

    /// The numbers of the steps that use `parameter`.
    pub(crate) fn users(&self, parameter: &Parameter) -> Vec<usize> {
        let numbered = (1..).zip(&self.actions);
        numbered.filter(|(_, action)| !parameter.sites(&action.line).is_empty()).map(|(number, _)| number).collect()
    }
}

pub(crate) fn path_word(path: &RelPath) -> String {
    let text = path.as_path().to_string_lossy();
    quote(&if text.starts_with(['-', '~']) { format!("./{text}") } else { text.into_owned() })
}
