//! What steps were seen to do, in words. Nothing here is guessed from a program's name.

use std::collections::BTreeSet;

use prompts::words::Words;
use snapshot::Entry;
use verifier::replay::Location;

use crate::evidence::{FileChange, in_git, net, parents};
use crate::markdown::code;
use crate::program::{Condition, Output, Program, Runner, Source, Step};
use crate::table::{Role, Trait};

/// The paths that some steps use, by what they do to them.
#[derive(Debug, Default)]
pub(crate) struct Doings {
    pub(crate) reads: Vec<Target>,
    pub(crate) creates: Vec<Target>,
    pub(crate) changes: Vec<Target>,
    pub(crate) moves: Vec<Target>,
    pub(crate) deletes: Vec<Target>,
    /// A step is there to delete these, and they were not there when it was recorded.
    pub(crate) may_delete: Vec<Target>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    /// A path or a glob.
    Path(Location),
    /// Some of the files below this folder; which ones depends on the data.
    FilesIn(Location),
}

fn is_users(at: &Location) -> bool {
    !in_git(at.path()) && !at.is_cache() && !matches!(at, Location::Temp(_))
}

impl Doings {
    /// What `steps` come to when they have all run.
    pub(crate) fn of(steps: &[Step]) -> Self {
        let all = net(steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .filter(|change| is_users(&change.at)));
        let hash = |entry: &Option<Entry>| entry.as_ref().and_then(Entry::hash).copied();
        let arrived: BTreeSet<_> = all
            .iter()
            .filter_map(|change| hash(&change.after))
            .collect();
        let is_kept =
            |change: &FileChange| hash(&change.before).is_none_or(|hash| arrived.contains(&hash));
        let is_moved = |gone: &FileChange| {
            let inside = || all.iter().filter(|change| change.at.is_within(&gone.at));
            // An empty folder has no content to find again, but only a rename reads it.
            let is_renamed = steps
                .iter()
                .any(|step| step.effects.read.contains(&gone.at));
            inside().all(is_kept)
                && (is_renamed || inside().any(|change| hash(&change.before).is_some()))
        };
        let those = |holds: &dyn Fn(&FileChange) -> bool| {
            grouped(
                all.iter()
                    .filter(|change| holds(change))
                    .map(|change| &change.at)
                    .collect(),
                steps,
            )
        };
        let is_read = |at: &&Location| {
            is_users(at)
                && !matches!(at, Location::Elsewhere(_))
                && all.iter().all(|change| change.at != **at)
        };
        let reading = steps.iter().flat_map(|step| {
            let is_named = |at: &&Location| {
                step.evidence.named.iter().any(|named| {
                    at.is_within(named) && named.path().file_name().is_some() || fits(named, at)
                })
            };
            let is_passing =
                |at: &&Location| steps.iter().any(|step| step.effects.replaced.contains(at));
            step.effects.read.iter().filter(is_read).filter(move |at| {
                is_named(at) && !is_passing(at) && !step.effects.written.contains(at)
            })
        });
        let idle = steps
            .iter()
            .filter(|step| step.has(Trait::Removes) && step.evidence.changes.is_empty())
            .flat_map(|step| &step.evidence.targets);
        let is_absent =
            |at: &&Location| is_users(at) && all.iter().all(|change| !change.at.is_within(at));
        Self {
            reads: grouped(reading.collect(), steps),
            creates: those(&FileChange::creates),
            changes: those(&|change| change.before.is_some() && change.after.is_some()),
            moves: those(&|change| change.after.is_none() && is_moved(change)),
            deletes: those(&|change| change.after.is_none() && !is_moved(change)),
            may_delete: idle.filter(is_absent).cloned().map(Target::Path).collect(),
        }
    }

    /// One clause for each thing that is done, with each target as `name` gives it.
    pub(crate) fn clauses(&self, say: Words, name: &dyn Fn(&Target) -> String) -> Vec<String> {
        let harmless = [
            ("reads", &self.reads),
            ("creates", &self.creates),
            ("changes", &self.changes),
            ("moves", &self.moves),
        ];
        harmless
            .into_iter()
            .filter_map(|(key, targets)| clause(key, targets, say, name))
            .chain(self.losses(say, name))
            .collect()
    }

    pub(crate) fn losses(&self, say: Words, name: &dyn Fn(&Target) -> String) -> Vec<String> {
        [("deletes", &self.deletes), ("may_delete", &self.may_delete)]
            .into_iter()
            .filter_map(|(key, targets)| clause(key, targets, say, name))
            .collect()
    }
}

fn clause(
    key: &str,
    targets: &[Target],
    say: Words,
    name: &dyn Fn(&Target) -> String,
) -> Option<String> {
    let mut names: Vec<String> = targets.iter().map(name).collect();
    names.dedup();
    (!names.is_empty()).then(|| say.with(key, &[&say.list(&names)]))
}

/// Whether `named` is a glob that `at` fits.
fn fits(named: &Location, at: &Location) -> bool {
    let glob = || {
        globset::GlobBuilder::new(&named.to_string())
            .literal_separator(true)
            .build()
            .ok()
    };
    named.to_string().contains('*')
        && glob().is_some_and(|glob| glob.compile_matcher().is_match(at.to_string()))
}

/// `paths` as the steps know them: by name, by a glob, or as some of the files in a folder.
fn grouped(paths: BTreeSet<&Location>, steps: &[Step]) -> Vec<Target> {
    let named: BTreeSet<&Location> = steps.iter().flat_map(|step| &step.evidence.named).collect();
    let globs: Vec<&Location> = named
        .iter()
        .copied()
        .filter(|named| named.path().to_string_lossy().contains('*'))
        .collect();
    // A folder that is made on the way to a named path is another one when a flag names another
    // path.
    let made = steps
        .iter()
        .flat_map(|step| &step.evidence.changes)
        .filter(|change| change.creates());
    let made: BTreeSet<&Location> = made.map(|change| &change.at).collect();
    let ways: BTreeSet<Location> = named
        .intersection(&made)
        .flat_map(|at| parents(at))
        .collect();
    let is_on_the_way =
        |at: &Location| made.contains(at) && ways.contains(at) && !named.contains(at);
    let paths: BTreeSet<&Location> = paths.into_iter().filter(|at| !is_on_the_way(at)).collect();
    let outermost: Vec<&Location> = paths
        .iter()
        .copied()
        .filter(|at| !parents(at).any(|above| paths.contains(&above)))
        .collect();
    let unnamed = outermost.iter().filter(|at| !named.contains(*at)).count();
    let searches = steps.iter().any(|step| {
        step.line().parsed.compound
            || step
                .effects
                .listed
                .iter()
                .any(|at| matches!(at, Location::Workspace(_)))
    });
    let target = |at: &&Location| match globs.iter().find(|glob| fits(glob, at)) {
        _ if named.contains(at) => Target::Path((*at).clone()),
        Some(glob) => Target::Path((*glob).clone()),
        None if unnamed == 1 && !searches => Target::Path((*at).clone()),
        None => Target::FilesIn(
            parents(at)
                .find(|above| named.contains(above))
                .or(parents(at)
                    .last()
                    .filter(|_| matches!(at, Location::Workspace(_))))
                .or(parents(at).next())
                .unwrap_or_else(|| crate::evidence::beside(at, "")),
        ),
    };
    Vec::from_iter(outermost.iter().map(target).collect::<BTreeSet<_>>())
}

/// `at` with the flags in place, and `*` for what the clock gives.
pub(crate) fn shown(at: &Location, program: &Program) -> String {
    let pattern = program.pattern(at);
    let word = if pattern.contains('*') {
        program.glob(&pattern)
    } else {
        program.word(at)
    };
    let text = word.with_placeholders(program);
    let path = shlex::split(&text)
        .and_then(|mut words| words.pop())
        .unwrap_or(text);
    let visible = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    path.trim_start_matches("./").chars().map(visible).collect()
}

/// `target` for the page.
pub(crate) fn in_markdown(target: &Target, program: &Program, say: Words) -> String {
    match target {
        Target::Path(at) => code(&shown(at, program)),
        Target::FilesIn(at) if program.roots.spell(at) == "." => say.get("files_here"),
        Target::FilesIn(at) => say.with("files_in", &[&code(&shown(at, program))]),
    }
}

/// Whether `step` is there to change files, changed none, and does not say which it would.
pub(super) fn is_idle(step: &Step) -> bool {
    let is_observed = step.effects.programs.iter().next().is_some();
    is_observed
        && step.role == Role::Local
        && step.evidence.changes.is_empty()
        && step.evidence.targets.is_empty()
        && step.background.is_none()
        && step.output == Output::Shown
        && step
            .effects
            .written
            .iter()
            .all(|at| !is_users(at) || matches!(at, Location::Elsewhere(_)))
}

/// All that is known of what `step` does, as a sentence of Markdown. Empty if that is nothing.
pub(crate) fn of_step(step: &Step, program: &Program, say: Words) -> String {
    let mut clauses = Doings::of(std::slice::from_ref(step))
        .clauses(say, &|target| in_markdown(target, program, say));
    let facts = [
        ("changes_git", step.changes_git()),
        ("sends", step.runner == Runner::Outside),
        ("fetches", step.runner == Runner::Download),
        ("not_understood", step.runner == Runner::NotUnderstood),
        ("had_nothing_to_do", is_idle(step)),
        ("starts_job", step.background.is_some()),
        ("checks", step.is_check() && step.output != Output::Findings),
        ("answers", step.output == Output::Answer && !program.runbook),
        ("prints_facts", step.output == Output::Facts),
        ("finds", step.output == Output::Findings),
    ];
    clauses.extend(
        facts
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(key, _)| say.get(key)),
    );
    let printed = program
        .values
        .iter()
        .filter(|value| matches!(value.source, Source::Printed { step: id, .. } if id == step.id));
    clauses.extend(printed.map(|value| say.with("prints_value", &[&code(&value.placeholder())])));
    clauses.extend(
        step.condition
            .as_ref()
            .and_then(|condition| match condition {
                Condition::AfterFailure(id) => Some(say.with(
                    "only_after_failure",
                    &[&program.number_of(*id)?.to_string()],
                )),
                Condition::Switch(name) => Some(say.with(
                    "only_with",
                    &[&code(&format!(
                        "{} yes",
                        program.value(name)?.flag.as_ref()?
                    ))],
                )),
            }),
    );
    if clauses.is_empty() {
        String::new()
    } else {
        super::capitalised(&say.sentence(&clauses))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn a_step_s_words_are_what_it_was_seen_to_do() {
        let said = |text, doings| {
            let program = program(&[(text, doings)]);
            of_step(&program.steps[0], &program, Words::default())
        };
        assert_eq!(said("cp a b", "<a +b"), "Reads `a`; creates `b`.");
        assert_eq!(said("mkdir -p a/b", "+a +a/b"), "Creates `a/b`.");
        assert_eq!(said("./mark", "+Icon\u{7}"), r"Creates `Icon\u{7}`.");
        assert_eq!(
            said("find logs -mtime +3 -exec rm {} ';'", "-logs/a -logs/b"),
            "**Deletes** files in `logs`."
        );
    }
}
