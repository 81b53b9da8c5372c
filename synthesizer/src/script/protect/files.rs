//! The files that a script must never replace, and last time's files, which it must not pass on.

use std::collections::BTreeSet;

use verifier::replay::Location;

use super::{Guard, wrapped};
use crate::evidence::{FileChange, beside, parents};
use crate::program::{Command, Kind, Program, Step};
use crate::script::call;
use crate::shell::{Flow, Splice, Word};
use crate::table::{Harm, Language, Role, Trait};

pub(super) fn guards(program: &Program) -> Vec<Guard> {
    let copies = only_copies(program);
    let mut guards = Vec::new();
    guards.extend(copies.iter().filter_map(|at| only_copy(at, program)));
    guards.extend(scaffolds(program));
    guards.extend(working_files(program));
    for (number, step) in program.numbered() {
        let made = step
            .evidence
            .file_changes()
            .filter(|change| change.creates() && !copies.contains(&change.at));
        for change in made {
            guards.extend(earlier_result(change, number, step, program));
        }
    }
    guards.extend(leftovers(program, &copies));
    guards
}

/// A move must not replace a file where the recorded one made the only copy of something.
pub(super) fn splices(step: &Step, program: &Program) -> Vec<Splice> {
    if !step.known().any(|known| known.may(Harm::Moves)) {
        return Vec::new();
    }
    let copies = only_copies(program);
    let mut results = step
        .evidence
        .file_changes()
        .filter(|change| change.leaves_file());
    let is_guarded = results
        .all(|change| copies.contains(&change.at) && !program.undone.contains(&id(&change.at)));
    let moved_something = step
        .evidence
        .file_changes()
        .any(|change| change.after.is_none());
    let is_idle = step.evidence.changes.is_empty() && step.line().parsed.compound;
    wrapped(step, "onto_nothing", |known| {
        is_guarded && (moved_something || is_idle) && known.may(Harm::Moves) && !known.is_wrapped
    })
}

fn id(at: &Location) -> String {
    format!("fresh:{at}")
}

fn about(guard: Guard, at: &Location, what: String) -> Guard {
    Guard {
        about: Some((id(at), what)),
        ..guard
    }
}

fn absent(at: &Location, why: &str, program: &Program) -> Guard {
    let guard = Guard::first(call(
        "is_start && need_absent",
        [program.word(at).with_variables()],
    ));
    let is_lasting = program.changes().iter().any(|change| change.at == *at);
    let guard = Guard {
        stops_a_second_run: is_lasting,
        ..guard
    };
    about(guard, at, format!("{at} must not exist yet, since {why}"))
}

/// Whether the script can name `at` before any step has run.
fn is_nameable(at: &Location, program: &Program) -> bool {
    program.pattern(at) == program.roots.spell(at)
}

/// The new files that hold what the task took from files which it then deleted or moved.
fn only_copies(program: &Program) -> BTreeSet<Location> {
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

fn only_copy(at: &Location, program: &Program) -> Option<Guard> {
    const WHY: &str = "the task deletes or moves what it is made from";
    let mut steps = program.numbered();
    let maker = steps.find(|(_, step)| step.evidence.changes.iter().any(|change| change.at == *at));
    if maker.is_some_and(|(_, step)| step.evidence.named.contains(at)) {
        return Some(absent(at, WHY, program));
    }
    let what = |place: &str| format!("{place} is never replaced, since {WHY}");
    if let Some((number, word)) =
        maker.and_then(|(number, step)| Some((number, computed_name(step, at)?)))
    {
        let guard = Guard::before(number, call("need_absent", [word.with_variables()]));
        return Some(about(guard, at, what(&program.pattern(at))));
    }
    let ending = at.path().extension().map_or(String::new(), |ending| {
        format!(".{}", ending.to_string_lossy())
    });
    let folder = parents(at).next().unwrap_or_else(|| beside(at, ""));
    let glob = format!("{}/*{ending}", program.pattern(&folder));
    let changes = program.changes();
    // The task itself changes some files of that kind there, so they cannot all be spared.
    let changes_its_like = changes.iter().any(|change| {
        change.before.is_some()
            && change.at.path().extension() == at.path().extension()
            && change.at.path().parent() == at.path().parent()
    });
    let guard = Guard::first(call(
        "is_start && spare",
        [program.glob(&glob).with_variables()],
    ));
    (!changes_its_like).then(|| Guard {
        about: Some((format!("fresh:{glob}"), what(&glob))),
        ..guard
    })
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

/// A new path that is named after a flag's value must not exist yet: someone may have filled in
/// the one that an earlier run made.
fn scaffolds(program: &Program) -> Vec<Guard> {
    let names = program
        .values
        .iter()
        .filter(|value| value.kind == Kind::Name);
    let names: Vec<&String> = names
        .flat_map(|value| program.family(value))
        .map(|value| &value.name)
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let is_named = |at: &&Location| {
        program
            .word(at)
            .holes
            .iter()
            .any(|hole| names.contains(&&hole.value))
    };
    let changes = program.changes();
    let created = changes.iter().filter(|change| change.creates());
    let made: BTreeSet<&Location> = created.map(|change| &change.at).filter(is_named).collect();
    let guarded = outermost(&made).filter(|at| is_nameable(at, program));
    guarded
        .map(|at| absent(at, "it gets the name that is given", program))
        .collect()
}

fn outermost<'a>(all: &'a BTreeSet<&'a Location>) -> impl Iterator<Item = &'a Location> {
    all.iter()
        .copied()
        .filter(|at| !parents(at).any(|above| all.contains(&above)))
}

/// A working file that the task makes and deletes again must not take the place of one of the
/// user's.
fn working_files(program: &Program) -> Vec<Guard> {
    let Some(start) = &program.needs.start else {
        return Vec::new();
    };
    let lasting = program.changes();
    let passing = program.steps.iter().flat_map(|step| {
        let created = step
            .evidence
            .file_changes()
            .filter(|change| change.creates())
            .map(|change| &change.at);
        let written = step
            .effects
            .replaced
            .iter()
            .chain(&step.evidence.overwrites)
            .chain(created);
        written.filter(|at| step.evidence.named.contains(at))
    });
    let is_gone = |at: &&Location| {
        matches!(at, Location::Workspace(_))
            && !start.existing.contains(at)
            && lasting.iter().all(|change| change.at != **at)
    };
    let working: BTreeSet<&Location> = passing.filter(is_gone).collect();
    outermost(&working)
        .map(|at| absent(at, "the task writes it and deletes it", program))
        .collect()
}

/// What becomes of last time's copy of a file that `step` made, where its command would add to
/// that.
///
/// A file that is appended to once is a ledger, and grows. One that is put together from parts, or
/// a database that is filled, would hold everything twice, and may not be cut either. An archive is
/// made anew.
fn earlier_result(
    made: &FileChange,
    number: usize,
    step: &Step,
    program: &Program,
) -> Option<Guard> {
    let at = &made.at;
    let is_lasting = || {
        program
            .changes()
            .iter()
            .any(|change| change.at == *at && change.creates())
    };
    if !made.leaves_file()
        || !step.evidence.named.contains(at)
        || step.evidence.overwrites.contains(at)
    {
        return None;
    }
    let names_it = |step: &Step, word: &Word| {
        program
            .roots
            .resolve_word(word, &step.evidence.cwd)
            .as_ref()
            == Some(at)
    };
    let appends = |step: &Step| {
        let appending = step
            .line()
            .parsed
            .redirects()
            .filter(|redirect| redirect.flow == Flow::Append);
        let count = appending
            .filter(|redirect| names_it(step, &redirect.target))
            .count();
        count * if step.line().parsed.compound { 2 } else { 1 }
    };
    let is_collected = appends(step) > 0 && program.steps.iter().map(appends).sum::<usize>() > 1;
    let is_operand =
        |known: &crate::table::Known| known.call.operands().any(|word| names_it(step, word));
    let is_database = step.known().any(|known| {
        known.rule.language == Some(Language::Sql)
            && is_operand(&known)
            && known.rule.role < Role::Fetch
    });
    if (is_collected || is_database) && is_lasting() {
        return Some(absent(at, "a second run would add to it", program));
    }
    // An archive that gets one chosen file each time is a collection.
    let takes_one_file = step.command.holes.iter().any(|hole| {
        program
            .value(&hole.value)
            .is_some_and(|value| value.kind == Kind::InputFile)
    });
    let is_archive = step
        .known()
        .any(|known| known.may(Harm::UpdatesArchive) && is_operand(&known));
    (is_archive && !takes_one_file).then(|| {
        let guard = Guard::before(
            number,
            call("begin_anew", [program.word(at).with_variables()]),
        );
        about(
            guard,
            at,
            format!("{at} is made anew, so that it holds none of last time's files"),
        )
    })
}

/// A folder that the task makes and fills with many files, and that a later step takes whole, holds
/// only this run's.
fn leftovers(program: &Program, copies: &BTreeSet<Location>) -> Vec<Guard> {
    let changes = program.changes();
    let made = changes.iter().filter(|change| {
        change.creates() && change.after.as_ref().is_some_and(|entry| entry.is_dir())
    });
    let made: BTreeSet<&Location> = made.map(|change| &change.at).collect();
    let mut guards = Vec::new();
    for folder in outermost(&made)
        .filter(|at| is_nameable(at, program) && !copies.iter().any(|copy| copy.is_within(at)))
    {
        let inside = |step: &Step| {
            step.evidence
                .file_changes()
                .filter(|change| change.leaves_file() && change.at.is_within(folder))
                .count()
        };
        let fills = |step: &Step| {
            let parsed = &step.line().parsed;
            let is_repeated = parsed.compound || parsed.words.iter().any(|word| word.glob);
            // A build or a mirror leaves what is up to date as it is.
            let writes_all = step.role == Role::Local
                && !step.known().any(|known| known.call.program() == "rsync")
                || is_repeated;
            writes_all && inside(step) > usize::from(!is_repeated)
        };
        let takes_it = |step: &Step| {
            let has_result = step.leaves_a_trace() || step.is_stood_in() || step.is_answer();
            let lists = step.effects.listed.contains(folder)
                || step.is_mocked() && step.evidence.named.contains(folder);
            lists
                && has_result
                && inside(step) == 0
                && !step.has(Trait::Records)
                && !step.has(Trait::Removes)
        };
        let last_writer = program
            .numbered()
            .filter(|(_, step)| inside(step) > 0)
            .last();
        let later = program
            .numbered()
            .skip(last_writer.map_or(0, |(number, _)| number));
        let taker = later.into_iter().find(|(_, step)| takes_it(step));
        if let Some((number, _)) = taker.filter(|_| program.steps.iter().any(fills)) {
            let words = [number.to_string(), program.word(folder).with_variables()];
            let what = format!(
                "{folder} may hold no files of an earlier run, since step {number} takes all of it"
            );
            guards.push(about(
                Guard::first(call("is_start && remember_files", words.clone())),
                folder,
                what.clone(),
            ));
            guards.push(about(
                Guard::before(number, call("need_no_leftovers", words)),
                folder,
                what,
            ));
        }
    }
    guards
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::body;
    use crate::script::protect::lines;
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
    fn a_ledger_grows_and_a_collection_is_neither_cut_nor_doubled() {
        let guarded = |steps: &[(&str, &str)]| lines(guards(&program(steps)));
        let absent = ["is_start && need_absent all"];
        assert_eq!(guarded(&[("date >> all", "+all")]), [""; 0]);
        assert_eq!(
            guarded(&[("cat a >> all", "+all"), ("cat b >> all", "~all")]),
            absent
        );
        assert_eq!(
            guarded(&[("for f in a b; do cat $f >> all; done", "+all")]),
            absent
        );
        assert_eq!(guarded(&[("sqlite3 all '.import a t'", "+all")]), absent);
        assert_eq!(
            guarded(&[("zip -r all site", "+all")]),
            ["will_run 1 && begin_anew all"]
        );
        assert_eq!(guarded(&[("zip -rm all a", "<a -a +all")]), absent);
    }

    #[test]
    fn a_move_replaces_only_what_the_recorded_one_replaced() {
        let moved = |doings| {
            let program = program(&[("mv a b", doings)]);
            body(&program.steps[0], &program).trim().to_owned()
        };
        assert_eq!(moved("<a -a +b"), "onto_nothing mv a b");
        assert_eq!(moved("<a -a ~b"), "mv a b");
    }
}
