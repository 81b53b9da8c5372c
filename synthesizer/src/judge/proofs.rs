//! The independent proofs of a value. None takes its expected result from the substitution that it tests.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::{Change, Entry, RelPath, Tree};
use verifier::cassette::Recorded;
use verifier::outcome::Expected;

use super::proposal::proven;
use super::{Finding, Judge, Occasion, Trial, respell};
use crate::Result;
use crate::evidence::{GIT_FOLDER, in_git, in_workspace, is_id, text_of};
use crate::program::{Program, Source, Value, Values};
use crate::script::Mode;
use crate::shell::quote;

/// How long after the recording's end the next time begins.
const NEXT_TIME_SECONDS: i64 = 2;

/// A run of the script on the recording's end state.
pub(crate) struct Succession {
    pub(crate) occasion: Occasion,
    pub(crate) trial: Trial,
}

impl<'a> Judge<'a> {
    /// With `others` for some values, and a start state to match, the result must be the recorded outcome with those
    /// values swapped in all their forms, and no form of an old one may be left in it.
    pub(crate) fn rename(&self, program: &Program, others: &Values) -> Result<Finding<'a>> {
        let is_chosen = |name: &String| program.value(name).is_some_and(Value::is_chosen);
        let (given, computed) = others
            .clone()
            .into_iter()
            .partition(|(name, _)| is_chosen(name));
        let about = "other values, which give the recorded outcome with those values swapped in";
        let mut occasion = Occasion {
            given,
            computed,
            ..Occasion::new("other-values", about)
        };
        let values = occasion.values(program);
        let forth = respell::forth(program, &values);
        let days_later = |value: &Value| {
            let day = |text: &String| {
                text.parse::<jiff::civil::Date>()
                    .ok()
                    .filter(|_| matches!(value.source, Source::Clock { .. }))
            };
            Some(
                day(others.get(&value.name)?)?
                    .duration_since(day(&value.recorded)?)
                    .as_secs(),
            )
        };
        occasion.case.clock = program
            .values
            .iter()
            .find_map(days_later)
            .and_then(|seconds| self.example.suite.pins.later(seconds).clock);
        self.respell_start(program, &forth, &mut occasion)?;
        let trial = match self.replay(program, &occasion, Mode::Observed) {
            Err(crate::Error::Pruner(pruner::Error::Verifier(verifier::Error::Setup {
                why,
                ..
            }))) => {
                return Ok(Finding::Untested(why));
            }
            trial => trial?,
        };
        if let Some(why) = trial.fault() {
            return Ok(Finding::Refuted(why));
        }
        let expected = self.expect(&trial, program, &occasion, Mode::Observed)?;
        let back = respell::back(program, &values);
        // A long file may hold a new value by chance, so both sides are spelled back.
        let (wanted, found) = (
            words_by_path(&self.example.expected, &back),
            words_by_path(&expected, &back),
        );
        if let Some(path) = wanted
            .keys()
            .chain(found.keys())
            .find(|path| wanted.get(*path) != found.get(*path))
        {
            return Ok(Finding::Refuted(format!(
                "{path} is not the recorded result with the value swapped"
            )));
        }
        // What a mocked step brought from outside is as it was recorded, whatever the values.
        let mocked = program
            .steps
            .iter()
            .filter(|step| step.is_mocked() && step.runner == crate::program::Runner::Outside);
        let brought = mocked
            .flat_map(|step| &step.evidence.changes)
            .map(|change| forth.text(&change.at.to_string()));
        let brought: Vec<String> = brought.collect();
        for (path, text) in expected
            .texts()
            .filter(|(path, _)| !brought.iter().any(|file| file == path))
        {
            // What the history already held may well name the old value.
            let new_lines = text
                .unwrap_or_default()
                .lines()
                .filter(|line| !line.contains(verifier::outcome::OLD_COMMIT));
            if let Some(old) = new_lines
                .chain([path])
                .find_map(|line| forth.leftover(line))
            {
                return Ok(Finding::Stale(format!("`{old}` is still in {path}")));
            }
        }
        occasion.case.cassette = self.own_cassette(&trial, program);
        let recorded = self.recorded_cassette(program).calls;
        let sent = occasion
            .case
            .cassette
            .as_ref()
            .map_or(&recorded, |own| &own.calls);
        let is_swapped = |(old, new): (&Recorded, &Recorded)| {
            words(&forth.text(&old.request)) == words(&new.request)
                || words(&old.request) == words(&back.text(&new.request))
                    && forth.leftover(&new.request).is_none()
        };
        if sent.len() != recorded.len() || !recorded.iter().zip(sent).all(is_swapped) {
            return Ok(Finding::Refuted(
                "the calls are not the recorded ones with the value swapped".to_owned(),
            ));
        }
        occasion.case.expected = Some(expected);
        Ok(proven("", vec![occasion]))
    }

    /// Makes `occasion` begin from the start state with the other values in its names and its files.
    fn respell_start(
        &self,
        program: &Program,
        respelling: &pruner::Swaps,
        occasion: &mut Occasion,
    ) -> Result<()> {
        let (example, roots) = (&*self.example, &program.roots);
        let word = |path: &RelPath| roots.word_from(&in_workspace(path), &roots.first_folder);
        let (mut moves, mut touched) = (Vec::new(), BTreeSet::new());
        for (path, entry) in example
            .start()
            .iter()
            .filter(|(path, _)| !in_git(path.as_path()))
        {
            let text = text_of(Some(entry), example.store())?;
            if let Some(new) = text
                .as_ref()
                .map(|text| respelling.content(text))
                .filter(|new| Some(new) != text.as_ref())
            {
                occasion.case.files.insert(path.clone(), new.into_bytes());
                touched.insert(word(path));
            }
            // Its folder has moved by then.
            let new = respelling.path(path, roots);
            let old = new.parent().map_or_else(
                || RelPath::new(path.name()),
                |folder| folder.join(path.name()),
            )?;
            if new != old {
                moves.push(format!("mv {} {}", word(&old), word(&new)));
                touched.extend([word(path), word(&new)]);
            }
        }
        let setup: Vec<String> = moves
            .into_iter()
            .chain(self.commit(program, touched))
            .collect();
        occasion.case.setup = Some(setup.join("\n")).filter(|setup| !setup.is_empty());
        let mut home = Tree::new();
        for (path, entry) in &example.suite.home {
            let moved = respelling.text(&format!("~/{path}"));
            let after = match (text_of(Some(entry), example.store())?, entry) {
                (Some(text), Entry::File { mode, .. }) if respelling.leftover(&text).is_some() => {
                    example
                        .store()
                        .file(respelling.content(&text).as_bytes(), *mode)?
                }
                _ => entry.clone(),
            };
            snapshot::apply(
                &mut home,
                &[Change {
                    path: RelPath::new(moved.trim_start_matches("~/"))?,
                    before: None,
                    after: Some(after),
                }],
            );
        }
        occasion.case.home = Some(home).filter(|home| *home != example.suite.home);
        Ok(())
    }

    /// Bash that puts a case's changes to `paths` into the last commit, so that a task which looks at git does not take
    /// them for work in progress.
    pub(crate) fn commit(&self, program: &Program, paths: BTreeSet<String>) -> Option<String> {
        let uses_git = program
            .steps
            .iter()
            .flat_map(|step| &step.effects.read)
            .any(|at| in_git(at.path()));
        let has_git = self
            .example
            .start()
            .keys()
            .any(|path| path.as_bytes() == GIT_FOLDER.as_bytes());
        let paths = Vec::from_iter(paths).join(" ");
        (uses_git && has_git && !paths.is_empty()).then(|| {
            prompts::draft::COMMIT_DATA
                .trim_end()
                .replace("PATHS", &paths)
        })
    }

    /// With one of `others` for a value that selects data, the result must differ, not be empty, and be what the
    /// recorded commands give.
    pub(crate) fn vary(
        &self,
        program: &Program,
        value: &Value,
        others: &[String],
    ) -> Result<Finding<'a>> {
        let flag = value.flag.as_deref().unwrap_or_default();
        let mut finding =
            Finding::Untested("no other value that was tried changes the result".to_owned());
        for other in others.iter().take_while(|_| self.budget.has_time()) {
            let mut occasion = Occasion::new(
                &format!("other{}", &flag[1..]),
                format!(
                    "{flag} {}, with the result that the recorded commands give",
                    quote(other)
                ),
            );
            occasion.given.insert(value.name.clone(), other.clone());
            let typed = self.replay(program, &occasion, Mode::AsTyped)?;
            let reaches_outside = program
                .steps
                .iter()
                .any(|step| step.is_mocked() && step.uses(&value.name))
                || self.own_cassette(&typed, program).is_some();
            let differs = !self.mismatches(&typed).is_empty() || reaches_outside;
            if typed.fault().is_some() || !differs || is_empty(&typed) && !reaches_outside {
                continue;
            }
            match self.agreement_after(program, program, &occasion, [Some(typed), None])? {
                Ok(case) => return Ok(proven(quote(other), vec![case])),
                Err(why) => finding = Finding::Refuted(why),
            }
        }
        Ok(finding)
    }

    /// Runs the script where the recording ended, with the `next` values.
    pub(crate) fn succession(&self, program: &Program, next: Values) -> Result<Succession> {
        let example = &*self.example;
        let about = "the next time, which begins where the recording ended";
        let mut occasion = Occasion {
            given: next,
            ..Occasion::new("next-time", about)
        };
        // Within the recording's own second, a result that holds the time would be the same only by chance.
        let took = example
            .truth
            .ended
            .duration_since(example.truth.started)
            .as_secs();
        occasion.case.clock = example
            .suite
            .pins
            .later(took.max(0) + NEXT_TIME_SECONDS)
            .clock;
        (occasion.case.start, occasion.case.home) = (Some(example.end()), example.home_at_end());
        let trial = self.replay(program, &occasion, Mode::Observed)?;
        let computed = program
            .values
            .iter()
            .filter(|value| !value.is_chosen() && !value.kind.is_path());
        occasion.computed = computed
            .filter_map(|value| Some((value.name.clone(), trial.values.get(&value.name)?.clone())))
            .collect();
        Ok(Succession { occasion, trial })
    }
}

/// Whether a replay printed nothing, and left nothing but empty files and folders.
fn is_empty(trial: &Trial) -> bool {
    let is_blank = |change: &Change| change.after.as_ref().is_some_and(|entry| entry.size() == 0);
    trial.observed.outcome.is_empty()
        || trial
            .changes
            .iter()
            .chain(&trial.home_changes)
            .all(is_blank)
            && trial
                .observed
                .outcome
                .answer
                .as_deref()
                .is_none_or(|answer| answer.trim().is_empty())
}

/// The words of each path's content, respelled. Binary content is left out.
fn words_by_path(expected: &Expected, respelling: &pruner::Swaps) -> BTreeMap<String, Vec<String>> {
    expected
        .texts()
        .map(|(path, text)| {
            (
                respelling.text(path),
                words(&respelling.text(text.unwrap_or_default())),
            )
        })
        .collect()
}

/// In no order, since another name may sort elsewhere or shift a column. Ids and checksums are left out.
fn words(text: &str) -> Vec<String> {
    let all = text.split(|c: char| !c.is_alphanumeric());
    let mut words: Vec<String> = all
        .filter(|word| !word.is_empty() && !is_id(word))
        .map(str::to_owned)
        .collect();
    words.sort();
    words
}
