//! One case on its whole start state: what it begins with, and what the skill did there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use snapshot::{Change, Entry, RelPath, Tree};

use super::abridge::Abridged;
use super::choice::{Place, Root};
use super::strict::Behaviour;
use crate::Result;
use crate::cases::{Case, Suite};
use crate::outcome::View;
use crate::replay::{Effects, Location, Run, Stage};
use crate::verify::{Trial, Trials};

/// A program that opens more files than this searches or copies a folder. Few of them matter to the result.
const MOST_READ_FOR_USE: usize = 50;

pub(super) struct WholeCase<'a> {
    /// Without its start state, files and setup, which `before` holds.
    pub(super) case: Case,
    stage: &'a Stage,
    /// What turns the stage's start state into this case's.
    pub(super) before: Vec<Change>,
    home: Tree,
    temp: Tree,
    pub(super) abridged: BTreeMap<RelPath, Abridged>,
    /// Its place among the cutter's.
    pub(super) repository: Option<usize>,
    pub(super) run: Run,
    pub(super) behaviour: Behaviour,
    /// Set once it turns out to behave otherwise from run to run, so that only its result can be compared.
    pub(super) is_unsteady: AtomicBool,
    /// The files that the steps' programs, other than git, read.
    pub(super) read: BTreeSet<Place>,
}

/// git looks at every file to tell whether it has changed, and the wrapper to be able to put it back. So their reading
/// one says nothing. A trace names a program by its phase, a space and its own name.
pub(super) fn is_bookkeeping(program: &str) -> bool {
    let (phase, name) = program.split_once(' ').unwrap_or_default();
    phase == "wrapper" || name == "git" || name.starts_with("git-")
}

impl<'a> WholeCase<'a> {
    pub(super) fn trace(
        case: &Case,
        suite: &Suite,
        stage: &'a Stage,
        trials: &Trials,
        known: Option<&Run>,
    ) -> Result<Self> {
        let own_start = case.start.clone().or_else(|| suite.start.clone());
        let case = &Case {
            start: own_start,
            ..case.clone()
        };
        let trial = Trial { stage, suite, case };
        let job = trials.job(trial, None)?.traced();
        let run = known.cloned().map_or_else(|| stage.run(&job), Ok)?;
        let ran = trials.assess(trial, &job, run)?;
        let mut whole = Self {
            case: Case {
                start: None,
                home: None,
                setup: None,
                files: [].into(),
                ..case.clone()
            },
            stage,
            before: job.before,
            home: job.home,
            temp: job.temp,
            abridged: BTreeMap::new(),
            repository: None,
            behaviour: Behaviour::of(&ran),
            run: ran.run,
            is_unsteady: false.into(),
            read: BTreeSet::new(),
        };
        let read = whole
            .effects(|program, _| !is_bookkeeping(program))
            .flat_map(|effects| &effects.read);
        let read = read.filter_map(Place::of).map(source_of_bytecode);
        whole.read = whole.files_within(read);
        Ok(whole)
    }

    pub(super) fn start(&self) -> Start<'_> {
        Start {
            workspace: View::new(&self.stage.start().tree, &self.before),
            home: View::new(&self.home, []),
            temp: View::new(&self.temp, []),
        }
    }

    /// What the programs did for which `counts` holds.
    pub(super) fn effects(
        &self,
        counts: impl Fn(&str, &Effects) -> bool,
    ) -> impl Iterator<Item = &Effects> {
        let all = self.run.effects.iter();
        all.filter(move |(program, effects)| counts(program, effects))
            .map(|(_, effects)| effects)
    }

    /// What those programs read, ran, wrote or looked at in the start state.
    pub(super) fn seen(&self, counts: impl Fn(&str, &Effects) -> bool) -> BTreeSet<Place> {
        let start = self.start();
        let seen = self.effects(counts).flat_map(touched).filter_map(Place::of);
        seen.filter(|place| start.get(place).is_some() && !place.is_history())
            .collect()
    }

    /// The entries of the folders that they listed.
    pub(super) fn listed(&self, counts: impl Fn(&str, &Effects) -> bool) -> BTreeSet<Place> {
        let listed = self.effects(counts).flat_map(|effects| &effects.listed);
        let folders: BTreeSet<_> = listed.map(|at| (Root::of(at), at.path())).collect();
        let is_listed = |place: &Place| {
            let folder = place.path.as_path().parent().unwrap_or(Path::new(""));
            folders.contains(&(Some(place.root), folder))
        };
        self.start().places().filter(is_listed).collect()
    }

    /// Whether a program reads files to use them, and does not go through all that it finds.
    pub(super) fn reads_for_use(program: &str, effects: &Effects) -> bool {
        let own = effects.read.iter().chain(&effects.examined);
        let own = own.filter(|at| matches!(at, Location::Workspace(_)));
        !is_bookkeeping(program)
            && own.count() <= MOST_READ_FOR_USE * 4
            && effects.read.iter().filter_map(Place::of).count() <= MOST_READ_FOR_USE
    }

    /// The files at or below `places`. A folder is read when it is renamed.
    pub(super) fn files_within(&self, places: impl Iterator<Item = Place>) -> BTreeSet<Place> {
        let start = self.start();
        let within = |place: Place| {
            let below = start.of(place.root).below(&place.path);
            let files = below.into_iter().filter(|(_, entry)| entry.is_file());
            Vec::from_iter(files.map(|(path, _)| place.with(path.clone())))
        };
        places
            .flat_map(within)
            .filter(|place| !place.is_history())
            .collect()
    }

    pub(super) fn is_traced_whole(&self) -> bool {
        self.run.effects.values().all(|effects| !effects.cut_short)
    }

    pub(super) fn uses_git(&self) -> bool {
        self.uses(&Location::Workspace(".git".into()), |_, _| true)
    }

    pub(super) fn uses_folder(&self, folder: &RelPath) -> bool {
        self.uses(
            &Location::Workspace(folder.as_path().into()),
            |program, _| !program.ends_with(" git"),
        )
    }

    pub(super) fn uses_toolchain(&self, folder: &RelPath) -> bool {
        self.uses(&Location::Home(folder.as_path().into()), |_, _| true)
    }

    fn uses(&self, folder: &Location, counts: impl Fn(&str, &Effects) -> bool) -> bool {
        !self.is_traced_whole()
            || self
                .effects(counts)
                .flat_map(touched)
                .any(|at| at.is_within(folder))
    }
}

/// The trees that a case begins with.
pub(super) struct Start<'a> {
    workspace: View<'a>,
    home: View<'a>,
    temp: View<'a>,
}

impl<'a> Start<'a> {
    pub(super) fn of(&self, root: Root) -> &View<'a> {
        match root {
            Root::Workspace => &self.workspace,
            Root::Home => &self.home,
            Root::Temp => &self.temp,
        }
    }

    pub(super) fn get(&self, place: &Place) -> Option<&Entry> {
        self.of(place.root).get(&place.path)
    }

    /// All but git's history.
    pub(super) fn places(&self) -> impl Iterator<Item = Place> {
        let within = move |root| {
            self.of(root).paths().map(move |path| Place {
                root,
                path: path.clone(),
            })
        };
        let all = [Root::Workspace, Root::Home, Root::Temp]
            .into_iter()
            .flat_map(within);
        all.filter(|place| !place.is_history())
    }
}

fn touched(effects: &Effects) -> impl Iterator<Item = &Location> {
    let Effects {
        read,
        examined,
        listed,
        written,
        removed,
        programs,
        ..
    } = effects;
    [read, examined, listed, written, removed, programs]
        .into_iter()
        .flatten()
}

/// Python reads `__pycache__/calc.cpython-312.pyc` in place of `calc.py`. Only the source is worth carrying.
fn source_of_bytecode(place: Place) -> Place {
    let source = || {
        let cache = place
            .path
            .as_path()
            .parent()
            .filter(|folder| folder.ends_with("__pycache__"))?;
        let (module, _) = place.path.name().to_str()?.split_once('.')?;
        RelPath::new(cache.with_file_name(format!("{module}.py"))).ok()
    };
    source().map_or(place.clone(), |path| place.with(path))
}
