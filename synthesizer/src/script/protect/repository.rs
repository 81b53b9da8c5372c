//! The work that a script must never commit or discard, and the branch that it may publish.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pruner::start::Repository;
use verifier::replay::Location;

use super::Guard;
use crate::evidence::{in_git, parents};
use crate::program::{Command, Output, Program, Runner, Step};
use crate::script::call;
use crate::shell::quote;
use crate::table::{Harm, Trait};

/// More paths than this are given by their top folders.
const MOST_PATHS: usize = 12;

/// The changes in a repository that a step would take along or throw away.
#[derive(Debug, Clone, Copy)]
enum Work {
    Staged,
    Tracked,
    Untracked,
    Ignored,
    Any,
}

impl Work {
    /// Fits the two letters that `git status --porcelain` gives a change. Bash and Rust read it
    /// alike.
    fn pattern(self) -> &'static str {
        match self {
            Self::Staged => "^[^ ?!]",
            Self::Tracked => "^[^?!]",
            Self::Untracked => "^[?]",
            Self::Ignored => "^!",
            Self::Any => "^[^!]",
        }
    }

    /// Such changes as the recording began with, which are therefore the task's own.
    fn at_start(self, repository: &Repository) -> BTreeSet<Location> {
        let pattern = regex::Regex::new(self.pattern()).expect("the pattern is valid");
        let fitting = repository
            .work
            .iter()
            .filter(|(state, _)| pattern.is_match(state));
        fitting.map(|(_, at)| at.clone()).collect()
    }
}

/// One step, in the repository that it works in.
struct InRepository<'a> {
    program: &'a Program,
    number: usize,
    guarded: usize,
    step: &'a Step,
    folder: &'a Location,
    repository: &'a Repository,
}

pub(super) fn guards(program: &Program) -> Vec<Guard> {
    guards_for(program, |number| number)
}

/// `guarded` gives the script's step that does the work of one of the program's.
pub(super) fn guards_for(program: &Program, guarded: fn(usize) -> usize) -> Vec<Guard> {
    let Some(start) = &program.needs.start else {
        return Vec::new();
    };
    let steps = program.numbered().filter_map(|(number, step)| {
        let (folder, repository) = start.repository_of(step, &program.roots)?;
        Some(InRepository {
            program,
            number,
            guarded: guarded(number),
            step,
            folder,
            repository,
        })
    });
    let steps: Vec<InRepository> = steps.collect();
    let mut guards = Vec::new();
    for here in steps.chunk_by(|a, b| a.folder == b.folder) {
        let last_commit = here.iter().rfind(|it| it.step.has(Trait::Commits));
        let last_published = here.iter().rfind(|it| it.may(Harm::Publishes));
        let first_use = here
            .iter()
            .find(|it| it.step.has(Trait::Commits) || it.may(Harm::Publishes));
        if first_use.is_some_and(InRepository::is_on_first_branch) {
            guards.extend(
                last_published
                    .or(last_commit)
                    .and_then(InRepository::branch),
            );
        }
        guards.extend(last_commit.and_then(InRepository::other_work));
        guards.extend(here.iter().flat_map(InRepository::discarded_work));
    }
    guards
}

impl InRepository<'_> {
    fn may(&self, harm: Harm) -> bool {
        self.step.known().any(|known| known.may(harm))
    }

    /// The steps up to and with this one.
    fn so_far(&self) -> &[Step] {
        &self.program.steps[..self.number]
    }

    fn guard(&self, check: &str, words: Vec<String>) -> Guard {
        let line = call(check, [self.guarded.to_string()].into_iter().chain(words));
        Guard::first(match self.is_the_project() {
            true => line,
            false => call(
                "in_repository",
                [self.program.word(self.folder).with_variables(), line],
            ),
        })
    }

    fn is_the_project(&self) -> bool {
        *self.folder == Location::Workspace(PathBuf::new())
    }

    fn words(&self, paths: BTreeSet<Location>) -> Vec<String> {
        let is_many = paths.len() > MOST_PATHS;
        let outermost = |at: &Location| {
            parents(at)
                .filter(|above| is_many && above != self.folder && above.is_within(self.folder))
                .last()
        };
        let paths: BTreeSet<Location> = paths
            .iter()
            .map(|at| outermost(at).unwrap_or_else(|| at.clone()))
            .collect();
        paths
            .iter()
            .map(|at| self.program.word(at).with_variables())
            .collect()
    }

    /// Whether the branch that the task began on is still checked out.
    fn is_on_first_branch(&self) -> bool {
        let mut calls = self.so_far().iter().flat_map(|step| step.known());
        !calls.any(|known| known.may(Harm::Switches))
    }

    fn branch(&self) -> Option<Guard> {
        let branch = self.repository.branch.as_ref()?;
        let values = self
            .program
            .values
            .iter()
            .filter(|value| value.flag.is_some() && !value.kind.is_path());
        let name = Command::with_holes(quote(branch), values).with_variables();
        Some(self.guard(
            "need_branch",
            Vec::from_iter(self.may(Harm::Publishes).then_some(name)),
        ))
    }

    /// A commit must not take unrelated work along, unless to commit whatever there is was the
    /// whole task.
    fn other_work(&self) -> Option<Guard> {
        let steps = self.so_far();
        let staging = steps
            .iter()
            .flat_map(|step| step.known())
            .filter(|known| known.has(Trait::TakesAll));
        let work = match staging.map(|known| known.has(Trait::Commits)).min() {
            Some(false) => Work::Any,
            Some(true) => Work::Tracked,
            None => Work::Staged,
        };
        let mut own = work.at_start(self.repository);
        if !own.is_empty()
            && steps
                .iter()
                .all(|step| step.evidence.file_changes().next().is_none())
        {
            return None;
        }
        own.extend(own_data(steps));
        let mut words = [vec![quote(work.pattern())], self.words(own)].concat();
        let later = self.own_after_handing_over();
        if !later.is_empty() {
            words.extend(["--".to_owned()].into_iter().chain(self.words(later)));
        }
        Some(self.guard("need_no_other_work", words))
    }

    /// Where the agent works. The script itself knows what it changed in the project before it
    /// handed over.
    fn own_after_handing_over(&self) -> BTreeSet<Location> {
        let folder_of = |at: &Location| {
            parents(at)
                .next()
                .filter(|folder| folder != self.folder)
                .unwrap_or_else(|| at.clone())
        };
        let mut places = BTreeSet::new();
        for step in self.so_far() {
            let is_handed_over = matches!(step.runner, Runner::Agent | Runner::Person);
            for change in step
                .evidence
                .file_changes()
                .filter(|_| is_handed_over || !self.is_the_project())
            {
                // A new file may get another name next time.
                places.insert(if change.creates() {
                    folder_of(&change.at)
                } else {
                    change.at.clone()
                });
            }
            // A fix may be anywhere among what the failing check reads.
            let read = step.effects.read.iter().filter(|at| {
                step.output == Output::Findings && at.is_within(self.folder) && !in_git(at.path())
            });
            places.extend(read.map(folder_of));
        }
        places.retain(|at| at != self.folder);
        places
    }

    fn discarded_work(&self) -> Vec<Guard> {
        let mut guards = Vec::new();
        for (harm, work) in [
            (Harm::DiscardsChanges, Work::Tracked),
            (Harm::DiscardsNamed, Work::Tracked),
            (Harm::DiscardsUntracked, Work::Untracked),
            (Harm::DiscardsIgnored, Work::Ignored),
        ] {
            for known in self.step.known().filter(|known| known.may(harm)) {
                let here = self.program.roots.locate(&self.step.evidence.cwd);
                let arguments = known.call.arguments();
                let after_dashes = arguments
                    .iter()
                    .position(|word| word.text == "--")
                    .unwrap_or(0)
                    + 1;
                let named = arguments[after_dashes..]
                    .iter()
                    .filter(|word| !word.text.starts_with('-'));
                let named: Option<BTreeSet<Location>> = named
                    .map(|word| {
                        self.program
                            .roots
                            .resolve_word(word, &self.step.evidence.cwd)
                    })
                    .collect();
                let places = match named.filter(|named| !named.is_empty()) {
                    _ if harm == Harm::DiscardsChanges => [self.folder.clone()].into(),
                    Some(named) if named.iter().all(|at| at.is_within(self.folder)) => named,
                    _ => [if here.is_within(self.folder) {
                        here
                    } else {
                        self.folder.clone()
                    }]
                    .into(),
                };
                let own = self.words(work.at_start(self.repository));
                let words = [
                    vec![quote(work.pattern())],
                    own,
                    vec!["--".to_owned()],
                    self.words(places),
                ];
                guards.push(self.guard("need_nothing_to_discard", words.concat()));
            }
        }
        if self.may(Harm::DiscardsCommits)
            && !self.repository.has_unpushed
            && self.is_on_first_branch()
        {
            guards.push(self.guard("need_all_pushed", Vec::new()));
        }
        guards
    }
}

/// The named files that the task only reads, or writes anew. Uncommitted changes to them are
/// expected, and so do not count as someone's other work.
fn own_data(steps: &[Step]) -> BTreeSet<Location> {
    let uses_git = |step: &Step| step.effects.read.iter().any(|at| in_git(at.path()));
    let is_edited = |at: &Location| {
        steps
            .iter()
            .any(|step| step.effects.written.contains(at) && step.effects.read.contains(at))
    };
    let is_in_project =
        |at: &Location| matches!(at, Location::Workspace(path) if path.file_name().is_some());
    let own = steps
        .iter()
        .filter(|step| !uses_git(step) && !step.is_check())
        .flat_map(|step| {
            let used = step
                .effects
                .read
                .iter()
                .chain(&step.effects.listed)
                .chain(&step.effects.replaced);
            used.filter(|at| step.evidence.named.contains(at))
        });
    own.filter(|at| is_in_project(at) && !is_edited(at))
        .cloned()
        .collect()
}

#[cfg(test)]
mod tests {
    use pruner::start::Start;

    use super::*;
    use crate::script::protect::lines;
    use crate::testing::{at, program};

    /// The guards of a task that edits a file and then runs `text`, on the branch `main` with a
    /// stray file.
    fn guarded(text: &str) -> Vec<String> {
        let mut program = program(&[("sort -o a a", "~a"), (text, "")]);
        let repository = Repository {
            branch: Some("main".to_owned()),
            has_unpushed: false,
            work: vec![("??".to_owned(), at("stray"))],
        };
        program.needs.start = Some(Start {
            repositories: [(at(""), repository)].into(),
            ..Start::default()
        });
        lines(guards(&program))
    }

    #[test]
    fn a_commit_is_guarded_against_the_work_that_it_would_take_along() {
        assert_eq!(
            guarded("git add -A && git commit -m x"),
            ["need_branch 2", "need_no_other_work 2 '^[^!]' stray"]
        );
        assert_eq!(
            guarded("git commit -am x")[1],
            "need_no_other_work 2 '^[^?!]'"
        );
        assert_eq!(
            guarded("git add a && git commit -m x")[1],
            "need_no_other_work 2 '^[^ ?!]'"
        );
        assert_eq!(guarded("git add -A"), [""; 0]);
    }

    #[test]
    fn only_the_recorded_branch_is_published_unless_the_task_chooses_one() {
        assert_eq!(guarded("git tag v1"), ["need_branch 2 main"]);
        assert_eq!(guarded("git switch -c fix && git push origin fix"), [""; 0]);
    }

    #[test]
    fn work_is_looked_for_where_a_step_would_discard_it() {
        assert_eq!(
            guarded("git checkout HEAD -- b"),
            ["need_nothing_to_discard 2 '^[^?!]' -- b"]
        );
        assert_eq!(
            guarded("git clean -fd"),
            ["need_nothing_to_discard 2 '^[?]' stray -- ."]
        );
        assert_eq!(
            guarded("git reset --hard origin/main"),
            [
                "need_nothing_to_discard 2 '^[^?!]' -- .",
                "need_all_pushed 2"
            ]
        );
    }
}
