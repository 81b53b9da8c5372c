//! Cuts a suite down to what its results depend on.
//!
//! Each case is traced once on its whole start state (`whole`). A `Choice` of parts is built into smaller cases
//! (`build`, `abridge`, `retell`, `tokens`), which must behave as the whole ones did (`strict`). The first choice holds only
//! what the trace points to (`offers`), and it grows only when a case fails on it (`search`). Of a large input that
//! is needed, a sample is carried (`sample`).

mod abridge;
mod build;
mod choice;
mod offers;
mod packed;
mod repository;
mod retell;
mod sample;
mod search;
mod strict;
mod tokens;
mod whole;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use common::display::count;
use rayon::prelude::*;
use snapshot::{Hash, Store, Tree};

use self::choice::Choice;
use self::repository::Repository;
use self::tokens::Tokens;
use self::whole::WholeCase;
use super::Suite;
use crate::replay::{Run, Stage, Start};
use crate::verify::Trials;
use crate::{Options, Result};

const SCRIPT: &str = "scripts/run.sh";

pub struct Cutting<'a> {
    /// As for `verify`. After its deadline, a choice that works is made no smaller.
    pub options: &'a Options,
    /// A `scripts/run.sh`, with what it needs, that runs the recorded commands as they were typed. It says what is
    /// right for a sample.
    pub recorded: &'a skill::Files,
    /// The task in the user's words, which a script may quote in its help.
    pub goal: &'a str,
    /// The traced runs that there are already of cases on their whole start state, by the case's name.
    pub runs: &'a HashMap<String, Arc<Run>>,
    /// Only the history and the tokens are replaced.
    pub keeps_all_files: bool,
}

pub struct Cut {
    pub suite: Suite,
    /// What a reviewer should know.
    pub notes: Vec<String>,
}

/// A smaller suite, whose cases end as those of `whole` do. Generated-looking tokens that no result depends on become
/// dummies, in the cases and in the files of the skill in `skill_dir`.
///
/// `stage` has the suite's start state, or nearly, and its store has all the content. It is `None` if that is unknown.
pub fn cut(
    skill_dir: &Path,
    whole: &Suite,
    stage: Option<&Stage>,
    cutting: &Cutting,
) -> Result<Cut> {
    let tokens = Tokens::of(skill_dir, whole, cutting)?;
    let Some(stage) = stage.filter(|_| !whole.cases.is_empty()) else {
        tokens.hide_in_pages()?;
        return Ok(Cut {
            suite: whole.clone(),
            notes: Vec::new(),
        });
    };
    let mut cutter = Cutter::trace(skill_dir, whole, stage, cutting, tokens)?;
    if !cutting.keeps_all_files {
        let abridged = cutter.find_abridged()?;
        cutter
            .cases
            .iter_mut()
            .zip(abridged)
            .for_each(|(case, files)| case.abridged = files);
    }
    let mut choice = cutter.first_choice()?;
    if cutter.has_large_input() {
        choice = cutter.settle(choice)?;
        choice = cutter.sample(choice)?;
    }
    choice.swaps_tokens = true;
    choice = cutter.settle(choice)?;

    let dummies = cutter.dummies(&choice)?;
    cutter.notes.extend(cutter.tokens.rewrite_skill(&dummies)?);
    if choice.real_git.is_some() {
        let note = "the tests carry real git history, since a made-up one does not give the result";
        cutter.notes.push(note.into());
    }
    if !cutter.left_out.is_empty() {
        cutter.notes.push(format!(
            "the tests leave out {}, tried on the whole project and too large to carry: {}",
            count(cutter.left_out.len(), "case"),
            cutter.left_out.join(", ")
        ));
    }
    Ok(Cut {
        suite: cutter.suite(&choice, &dummies)?,
        notes: cutter.notes,
    })
}

struct Cutter<'a> {
    cutting: &'a Cutting<'a>,
    /// Without its start state and the dependency folders that no case uses.
    suite: Suite,
    /// For trials that have most of the project.
    whole_stage: &'a Stage,
    /// For all other trials, which bring their own files.
    empty_stage: Stage,
    trials: Trials,
    /// The first is the recorded one.
    cases: Vec<WholeCase<'a>>,
    /// The real repositories that the cases begin with, each once.
    repositories: Vec<Repository>,
    tokens: Tokens,
    /// The sample of each large content, if it is text.
    samples: Mutex<HashMap<Hash, Option<Vec<u8>>>>,
    left_out: Vec<String>,
    notes: Vec<String>,
}

impl<'a> Cutter<'a> {
    fn trace(
        skill_dir: &Path,
        whole: &Suite,
        stage: &'a Stage,
        cutting: &'a Cutting<'a>,
        tokens: Tokens,
    ) -> Result<Self> {
        let start = stage.start();
        // A cut that ran out of time would look like one that lacks a file.
        let options = Options {
            deadline: None,
            ..cutting.options.clone()
        };
        let trials = Trials::of(skill_dir, options, &start.store)?;
        let cases = whole.cases.par_iter().map(|case| {
            let known = cutting.runs.get(&case.name).map(Arc::as_ref);
            WholeCase::trace(case, whole, stage, &trials, known)
        });
        let mut cases = cases.collect::<Result<Vec<_>>>()?;
        let repositories = repository::read_all(&mut cases, stage)?;

        let is_used =
            |folder: &snapshot::RelPath| cases.iter().any(|case| case.uses_folder(folder));
        let mut suite = Suite {
            start: None,
            cases: Vec::new(),
            ..whole.clone()
        };
        suite.borrowed.retain(|borrowed| is_used(&borrowed.path));
        suite
            .toolchains
            .retain(|folder| cases.iter().any(|case| case.uses_toolchain(folder)));
        // Whether any case has a mocked step decides whether all get the hook.
        let mocking = whole
            .cases
            .iter()
            .find(|case| case.mocked().next().is_some());
        suite.cases.extend(mocking.cloned());
        let empty = Start {
            tree: Tree::new(),
            store: start.store.clone(),
            folder: start.folder.clone(),
            recorded_path: start.recorded_path.clone(),
            borrowed: start
                .borrowed
                .iter()
                .filter(|(path, _)| is_used(path))
                .cloned()
                .collect(),
        };
        Ok(Self {
            cutting,
            suite,
            whole_stage: stage,
            empty_stage: Stage::new(stage.sandbox(), empty)?,
            trials,
            cases,
            repositories,
            tokens,
            samples: Mutex::default(),
            left_out: Vec::new(),
            notes: Vec::new(),
        })
    }

    fn store(&self) -> &Store {
        &self.whole_stage.start().store
    }

    fn repository(&self, case: &WholeCase) -> Option<&Repository> {
        case.repository.map(|at| &self.repositories[at])
    }

    /// The cases that `choice` gives. The first one's start state and home are the suite's.
    fn suite(&self, choice: &Choice, dummies: &skill::secrets::Dummies) -> Result<Suite> {
        let mut suite = self.surroundings(choice, dummies)?;
        let cases = self
            .cases
            .iter()
            .map(|case| self.build(case, choice, dummies));
        suite.cases = cases.collect::<Result<_>>()?;
        suite.start = suite.cases[0].start.clone();
        suite.home = suite.cases[0].home.clone().unwrap_or_default();
        for case in &mut suite.cases {
            case.start
                .take_if(|own| Some(&*own) == suite.start.as_ref());
            case.home.take_if(|own| *own == suite.home);
        }
        Ok(suite)
    }
}
