//! Whether a cut case behaves as the whole one did.
//!
//! The same result is not enough: behind `| tail` or `|| true`, a check that lost its files gives that too. So no
//! program may newly fail, none may miss what was cut away, and without a file that it read, it must print the same.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use regex::Regex;
use skill::secrets::Dummies;
use snapshot::RelPath;

use super::Cutter;
use super::abridge::is_abridged;
use super::choice::{Choice, Part, Place};
use super::whole::{WholeCase, is_bookkeeping};
use crate::cases::{Case, Suite};
use crate::replay::{End, Location, Run};
use crate::verify::{CaseRun, Trial, Trials};
use crate::{Error, Result};

/// git looks for these everywhere, and does without.
pub(super) const GIT_FILES: [&str; 4] = [".gitignore", ".gitattributes", ".gitmodules", ".mailmap"];
/// A start state with more entries than this is laid over the whole one, and not copied.
const MOST_COPIED: usize = 500;

/// What can be seen of a run, beyond its result.
pub(super) struct Behaviour {
    end: End,
    /// The paths at which it fails its case, one on each line. A path may hold the time of day.
    mismatched: String,
    /// How often each program ended with each status but 0.
    failures: BTreeMap<(String, i32), usize>,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

pub(super) enum Likeness {
    Same,
    /// It looked for these, which the whole start state has.
    Lacks(Vec<Part>),
    Differs,
}

impl Behaviour {
    pub(super) fn of(ran: &CaseRun) -> Self {
        let (run, mismatches) = (&ran.run, ran.mismatches());
        let paths = BTreeSet::from_iter(mismatches.iter().map(|it| it.path.as_str()));
        let mut failures = BTreeMap::new();
        for (program, effects) in &run.effects {
            let of_program = effects.failures.iter();
            failures.extend(of_program.map(|(status, count)| ((program.clone(), *status), *count)));
        }
        let text = |bytes: &[u8]| {
            let workspace = run.places.workspace.to_string_lossy();
            String::from_utf8_lossy(bytes).replace(&*workspace, ".")
        };
        Self {
            end: run.end,
            mismatched: paths.into_iter().flat_map(|path| [path, "\n"]).collect(),
            failures,
            stdout: text(&run.stdout),
            stderr: text(&run.stderr),
        }
    }

    pub(super) fn passes(&self) -> bool {
        self.mismatched.is_empty()
    }
}

/// The lines of `printed`, in any order and without what differs from run to run: times, ids and temporary paths.
fn steady_lines(printed: &str) -> Vec<String> {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u:[!-~]*(?:[0-9][.:][0-9]|[0-9] ?ms\b|[0-9a-f]{7}|[0-9]{4}|dummy|tmp[./]|skillrec)[!-~]*)|(?:^|[ \t])/[!-~]*";
        Regex::new(pattern).expect("a valid pattern")
    });
    let steady = |line| VARYING.replace_all(line, "#").into_owned();
    let mut lines: Vec<_> = printed.lines().map(steady).collect();
    lines.sort();
    lines
}

/// A case as `choice` has it, ready to run.
pub(super) struct Staged<'a> {
    cutter: &'a Cutter<'a>,
    pub(super) dummies: Dummies,
    pub(super) trials: Trials,
    suite: Suite,
    pub(super) case: Case,
}

impl Staged<'_> {
    pub(super) fn trial(&self) -> Trial<'_> {
        let is_large = self
            .case
            .start
            .as_ref()
            .is_some_and(|start| start.len() > MOST_COPIED);
        Trial {
            stage: if is_large {
                self.cutter.whole_stage
            } else {
                &self.cutter.empty_stage
            },
            suite: &self.suite,
            case: &self.case,
        }
    }
}

impl Cutter<'_> {
    pub(super) fn stage(&self, whole: &WholeCase, choice: &Choice) -> Result<Staged<'_>> {
        let dummies = self.dummies(choice)?;
        let mut trials = self.trials.clone();
        self.tokens
            .swap_in_support(trials.support(), &dummies, self.store())?;
        Ok(Staged {
            cutter: self,
            suite: self.surroundings(choice, &dummies)?,
            case: self.build(whole, choice, &dummies)?,
            trials,
            dummies,
        })
    }

    /// Runs the case as `choice` has it.
    pub(super) fn compare(&self, whole: &WholeCase, choice: &Choice) -> Result<Likeness> {
        let staged = self.stage(whole, choice)?;
        let job = staged.trials.job(staged.trial(), None)?.traced();
        let ran = match staged.trials.run(staged.trial(), &job) {
            Err(Error::Git { .. }) => return Ok(Likeness::Differs),
            other => other?,
        };
        let lacking = lacking(whole, choice, &ran.run, &staged.dummies);
        if !lacking.is_empty() {
            return Ok(Likeness::Lacks(lacking));
        }
        let (was, is) = (&whole.behaviour, Behaviour::of(&ran));
        let swapped = |text: &String| staged.dummies.swap_text(text);
        let fails_anew =
            |(failure, count)| was.failures.get(failure).is_none_or(|known| known < count);
        let is_whole = |place: &Place| {
            choice.has_content(place)
                && !(whole.abridged.contains_key(&place.path) && is_abridged(&place.path, choice))
        };
        let has_all_it_read = choice.samples || whole.read.iter().all(is_whole);
        let prints_the_same = || {
            steady_lines(&swapped(&was.stdout)) == steady_lines(&is.stdout)
                && steady_lines(&swapped(&was.stderr)) == steady_lines(&is.stderr)
        };
        let reason =
            |stderr: &str| steady_lines(stderr.trim_end().lines().last().unwrap_or_default());
        let stops_for_the_same_reason = || reason(&swapped(&was.stderr)) == reason(&is.stderr);
        let has_same_result = is.end == was.end
            && steady_lines(&is.mismatched) == steady_lines(&swapped(&was.mismatched));
        let behaves_the_same = || {
            !is.failures.iter().any(fails_anew)
                && (has_all_it_read || prints_the_same())
                && (!whole.case.must_stop() || choice.samples || stops_for_the_same_reason())
        };
        let is_same = match whole.is_unsteady.load(Ordering::Relaxed) {
            true => has_same_result && has_all_it_read,
            false => has_same_result && behaves_the_same(),
        };
        Ok(if is_same {
            Likeness::Same
        } else {
            Likeness::Differs
        })
    }
}

/// What `run` looked for in vain, or read although it was emptied, and the whole case had.
fn lacking(whole: &WholeCase, choice: &Choice, run: &Run, dummies: &Dummies) -> Vec<Part> {
    let start = whole.start();
    let real = |at: &Location| {
        let place = Place::of(at)?;
        let path = place
            .path
            .as_path()
            .to_str()
            .map(|path| dummies.restore(path));
        let place = path
            .and_then(|path| RelPath::new(path).ok())
            .map_or(place.clone(), |path| place.with(path));
        let is_cache = place
            .path
            .as_path()
            .iter()
            .any(|name| name == "__pycache__");
        (start.get(&place).is_some() && !place.is_history() && !is_cache).then_some(place)
    };
    let mut lacking = BTreeSet::new();
    for (program, effects) in &run.effects {
        let is_optional = |place: &Place| {
            is_bookkeeping(program) && GIT_FILES.iter().any(|name| place.path.name() == *name)
        };
        for place in effects
            .missed
            .iter()
            .filter_map(real)
            .filter(|place| !is_optional(place))
        {
            lacking.insert(if whole.read.contains(&place) {
                Part::Content(place)
            } else {
                Part::Name(place)
            });
        }
        // What the whole case read too was emptied on purpose: it is only saved before it is deleted, or a bystander.
        let read = effects
            .read
            .iter()
            .filter(|_| !is_bookkeeping(program))
            .filter_map(real);
        let emptied = read.filter(|place| {
            !whole.read.contains(place) && start.get(place).is_some_and(|entry| entry.size() > 0)
        });
        lacking.extend(emptied.map(Part::Content));
    }
    lacking
        .into_iter()
        .filter(|part| !choice.has(part))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_differ_only_in_the_time_of_day_are_the_same_failure() {
        let failure = steady_lines("log\nnotes/fix_20310102190219.md\n");
        assert_eq!(failure, steady_lines("log\nnotes/fix_20310102190220.md\n"));
        assert_ne!(failure, steady_lines("log\n"));
    }
}
