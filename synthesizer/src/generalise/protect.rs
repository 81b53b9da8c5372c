//! The files that a script must never replace, and the work that it must never commit.

use std::collections::BTreeSet;

use verifier::replay::Location;

use super::{Facts, sturdy};
use crate::evidence::{FileChange, in_git, parents};
use crate::judge::Proposal;
use crate::program::{Command, Guard, Kind, Program, Step, Work};
use crate::table::Trait;

pub(super) fn guards(facts: &Facts) -> Vec<Proposal> {
    let program = facts.program;
    let mut proposals: Vec<Proposal> = sturdy::matching_globs(facts)
        .into_iter()
        .map(|guard| guarding("", "", guard))
        .collect();
    let copies = only_copies(program);
    let mut seen = BTreeSet::new();
    for proposal in copies
        .iter()
        .map(|at| only_copy(at, program))
        .chain(scaffolds(program))
        .chain(working_files(facts))
    {
        proposals.extend(seen.insert(proposal.id.clone()).then_some(proposal));
    }
    proposals.extend(own_changes_only(program));
    proposals
}

pub(super) fn guarding(id: impl Into<String>, what: impl Into<String>, guard: Guard) -> Proposal {
    Proposal::new(id, what, move |program| program.guards.push(guard.clone()))
}

/// The new files that hold what the task took from files which it then deleted or moved.
pub(super) fn only_copies(program: &Program) -> BTreeSet<Location> {
    let changes = program.changes();
    let is_used_up = |change: &&FileChange| {
        change.after.is_none() && change.before.as_ref().is_some_and(|entry| entry.is_file())
    };
    let mut holders: BTreeSet<Location> = changes
        .iter()
        .filter(is_used_up)
        .map(|change| change.at.clone())
        .collect();
    for step in &program.steps {
        let is_read = |at: &Location| {
            [at.clone()]
                .into_iter()
                .chain(parents(at))
                .any(|at| step.effects.read.contains(&at))
        };
        if holders.iter().any(is_read) {
            holders.extend(
                step.evidence
                    .file_changes()
                    .filter(|change| change.leaves_file())
                    .map(|change| change.at.clone()),
            );
        }
    }
    let is_lasting = |change: &&FileChange| {
        change.creates() && matches!(change.at, Location::Workspace(_) | Location::Home(_))
    };
    changes
        .iter()
        .filter(is_lasting)
        .map(|change| change.at.clone())
        .filter(|at| holders.contains(at))
        .collect()
}

fn only_copy(at: &Location, program: &Program) -> Proposal {
    let maker = program
        .steps
        .iter()
        .find(|step| step.evidence.changes.iter().any(|change| change.at == *at));
    let what = |place: &str| {
        format!("{place} is never replaced, since the task deletes or moves what it is made from")
    };
    let is_named = maker.is_some_and(|step| step.evidence.named.contains(at));
    if is_named {
        return guarding(
            format!("fresh:{at}"),
            what(&at.to_string()),
            Guard::Absent(program.word(at)),
        );
    }
    if let Some((id, word)) = maker.and_then(|step| Some((step.id, computed_name(step, at)?))) {
        let change = move |program: &mut Program| {
            program.change_step(id, |step| step.absent.push(word.clone()))
        };
        return Proposal::new(format!("fresh:{at}"), what(&program.pattern(at)), change);
    }
    let ending = at.path().extension().map_or(String::new(), |ending| {
        format!(".{}", ending.to_string_lossy())
    });
    let folder = parents(at)
        .next()
        .unwrap_or_else(|| crate::evidence::beside(at, ""));
    let glob = format!("{}/*{ending}", program.pattern(&folder));
    guarding(
        format!("fresh:{glob}"),
        what(&glob),
        Guard::Spared(program.glob(&glob)),
    )
}

/// The word by which a step works the name `at` out, as in `logs-$(date +%F).tar.gz`.
fn computed_name(step: &Step, at: &Location) -> Option<Command> {
    let (line, name) = (step.line(), at.path().file_name()?.to_string_lossy());
    let spells_it = |word: &&crate::shell::Word| {
        let last = word
            .pieces
            .last()
            .filter(|_| !word.literal && !word.glob && word.delimiter.is_none());
        let is_own = word
            .text
            .split('$')
            .skip(1)
            .all(|rest| rest.starts_with('(') || line.parsed.sets.is_empty());
        is_own
            && last
                .and_then(|piece| line.text.get(piece.range.clone()))
                .is_some_and(|end| end.len() > 1 && name.ends_with(end))
    };
    let word = line
        .parsed
        .words
        .iter()
        .rfind(spells_it)
        .filter(|_| !line.parsed.compound && !step.has(Trait::Moves))?;
    Some(step.command.part(word.range.clone()))
}

/// What is named after something new belongs to whoever goes on to fill it in.
fn scaffolds(program: &Program) -> Vec<Proposal> {
    let names: Vec<&str> = program
        .values
        .iter()
        .filter(|value| value.kind == Kind::Name)
        .flat_map(|value| program.family(value))
        .map(|value| value.name.as_str())
        .collect();
    let is_named = |at: &Location| {
        program
            .word(at)
            .holes
            .iter()
            .any(|hole| names.contains(&hole.value.as_str()))
    };
    let changes = program.changes();
    let made: Vec<&Location> = changes
        .iter()
        .filter(|change| change.creates() && !names.is_empty())
        .map(|change| &change.at)
        .filter(|at| is_named(at))
        .collect();
    let outermost = made.iter().filter(|at| {
        !parents(at).any(|above| made.contains(&&above))
            && program.pattern(at) == program.roots.spell(at)
    });
    let guard = |at: &&Location| {
        guarding(
            format!("fresh:{at}"),
            format!("{at}, under the name that is given, must not exist yet"),
            Guard::Absent(program.word(at)),
        )
    };
    outermost.map(guard).collect()
}

/// A working file that the task makes and deletes again must not take the place of one of the user's.
fn working_files(facts: &Facts) -> Vec<Proposal> {
    let (program, lasting) = (facts.program, facts.program.changes());
    let passing = program.steps.iter().flat_map(|step| {
        let written = step
            .effects
            .replaced
            .iter()
            .chain(&step.evidence.overwrites)
            .chain(
                step.evidence
                    .file_changes()
                    .filter(|change| change.creates())
                    .map(|change| &change.at),
            );
        written.filter(|at| step.evidence.named.contains(at))
    });
    let is_gone = |at: &&Location| {
        matches!(at, Location::Workspace(_))
            && facts.example.at_start(at).is_none()
            && lasting.iter().all(|change| change.at != **at)
    };
    let working: BTreeSet<&Location> = passing.filter(is_gone).collect();
    let outermost = working
        .iter()
        .filter(|at| !parents(at).any(|above| working.contains(&above)));
    outermost
        .map(|at| {
            guarding(
                format!("fresh:{at}"),
                format!("{at} must not exist yet, since the task writes it and deletes it"),
                Guard::Absent(program.word(at)),
            )
        })
        .collect()
}

/// A commit must not take unrelated work along. If the recording itself began with some, the judge refutes this.
fn own_changes_only(program: &Program) -> Option<Proposal> {
    let calls = || program.steps.iter().flat_map(|step| step.known());
    let among = match calls()
        .filter(|known| known.has(Trait::TakesAll))
        .map(|known| known.has(Trait::Commits))
        .min()
    {
        _ if !program.has_call(Trait::Commits) => return None,
        Some(false) => Work::Any,
        Some(true) => Work::Tracked,
        None => Work::Staged,
    };
    // What the task reads its data from, or writes anew, is its own business.
    let uses_git = |step: &&Step| step.effects.read.iter().any(|at| in_git(at.path()));
    let edited: BTreeSet<&Location> = program
        .steps
        .iter()
        .flat_map(|step| {
            step.effects
                .written
                .iter()
                .filter(|at| step.effects.read.contains(at))
        })
        .collect();
    let own = program
        .steps
        .iter()
        .filter(|step| !uses_git(step) && !step.is_check())
        .flat_map(|step| {
            let used = step
                .effects
                .read
                .iter()
                .chain(&step.effects.listed)
                .chain(&step.effects.replaced);
            used.filter(|at| {
                step.evidence.named.contains(at)
                    && matches!(at, Location::Workspace(path) if path.file_name().is_some())
            })
        });
    let except = own
        .filter(|at| !edited.contains(at))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|at| program.word(at))
        .collect();
    Some(guarding(
        "own-changes",
        "unrelated work in the repository stops the script, so that it is never committed",
        Guard::NoOtherWork { among, except },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at, program};

    #[test]
    fn what_is_made_from_deleted_files_is_their_only_copy() {
        let steps = [
            ("cat a.log > all", "<a.log +all"),
            ("gzip -k all", "<all +all.gz"),
            ("date > stamp", "+stamp"),
            ("rm a.log", "-a.log"),
        ];
        assert_eq!(
            only_copies(&program(&steps)),
            [at("all"), at("all.gz")].into()
        );
        assert_eq!(only_copies(&program(&steps[..3])), [].into());
    }

    #[test]
    fn a_commit_is_guarded_against_the_work_that_it_would_take_along() {
        let guarded = |text: &str| {
            let mut program = program(&[(text, "")]);
            own_changes_only(&program)?.apply(&mut program);
            if let Guard::NoOtherWork { among, .. } = program.guards[0] {
                Some(among)
            } else {
                None
            }
        };
        let lines = [
            "git add -A && git commit -m x",
            "git commit -am x",
            "git add a && git commit -m x",
            "git add -A",
        ];
        assert_eq!(
            lines.map(guarded),
            [
                Some(Work::Any),
                Some(Work::Tracked),
                Some(Work::Staged),
                None
            ]
        );
    }
}
