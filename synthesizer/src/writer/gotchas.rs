//! Failures whose cause the evidence shows: the same command then worked with a word added, or
//! after one other step.

use std::collections::BTreeSet;

use prompts::words::Words;
use pruner::Step;

use crate::markdown::code;
use crate::program::Program;
use crate::similarity::similarity;
use crate::study::Study;
use crate::table::Role;

/// How alike a failed command and a kept one must be for the kept one to be its cure.
const RELATED: f32 = 0.6;
const LONGEST_WORD: usize = 40;
const LONGEST_SYMPTOM: usize = 90;

pub(super) struct Cured<'a> {
    pub(super) failed: &'a Step,
    /// The script's step that does what the failed one tried.
    number: usize,
    cure: Cure,
}

#[derive(PartialEq)]
enum Cure {
    Words(Vec<String>),
    /// This step of the script, which was the only change between the two tries.
    Step(usize),
}

pub(super) fn cured<'a>(study: &'a Study) -> Vec<Cured<'a>> {
    let (program, recorded) = (study.program(), study.recorded().0);
    let number_of = |step: &Step| {
        program
            .numbered()
            .find(|(_, own)| own.evidence.steps.contains(&step.index()))
            .map(|(number, _)| number)
    };
    let cure_of = |failed: &'a Step| {
        let later = recorded
            .iter()
            .filter(|later| later.id > failed.id && later.evidence.succeeded());
        let mut retries = later.filter(|later| {
            later.key() == failed.key()
                && similarity(&later.line().text, &failed.line().text) >= RELATED
        });
        // The first retry that worked shows the cure, even if a better command replaced it.
        let retry = retries.next()?;
        let (kept, number) = [retry]
            .into_iter()
            .chain(retries)
            .find_map(|step| Some((step, number_of(step)?)))?;
        let (before, after) = (words(failed), words(retry));
        let between: Vec<&Step> = recorded
            .iter()
            .filter(|step| failed.id < step.id && step.id < retry.id && step.leaves_a_trace())
            .collect();
        // A word that took the place of another may only have put a typo right. An option may grow,
        // as `-m` to `-am`.
        let has_grown = |old: &String| {
            after.iter().any(|new| {
                old.starts_with('-')
                    && !old.starts_with("--")
                    && old.chars().all(|c| new.contains(c))
            })
        };
        let added: Vec<String> = after.difference(&before).cloned().collect();
        let cure = match between[..] {
            [step] if before == after => Cure::Step(number_of(step)?),
            [] if !added.is_empty() && before.difference(&after).all(has_grown) => {
                Cure::Words(added)
            }
            _ => return None,
        };
        let is_in_script = |word: &String| {
            word.len() <= LONGEST_WORD
                && words(kept).contains(word)
                && program
                    .values
                    .iter()
                    .all(|value| !word.contains(&value.recorded))
        };
        (!matches!(&cure, Cure::Words(added) if !added.iter().all(is_in_script))).then_some(Cured {
            failed,
            number,
            cure,
        })
    };
    let has_failed = |step: &&Step| {
        !step.worked()
            && !step.evidence.interrupted()
            && number_of(step).is_none()
            && step.role != Role::Guard
            && step.line().parsed.valid
    };
    let mut found: Vec<Cured> = recorded
        .iter()
        .filter(has_failed)
        .filter_map(cure_of)
        .collect();
    found.dedup_by(|a, b| a.number == b.number && a.cure == b.cure);
    found
}

/// The words of its calls. Where the output goes has no bearing on why a command failed.
fn words(step: &Step) -> BTreeSet<String> {
    step.line()
        .parsed
        .calls
        .iter()
        .flat_map(|call| call.words.iter().chain(&call.assignments))
        .map(|word| word.text.clone())
        .collect()
}

impl Cured<'_> {
    pub(super) fn sentence(&self, program: &Program, say: Words) -> Option<String> {
        let (key, number) = (code(&self.failed.key()?), self.number.to_string());
        let output = program.roots.impersonal(&self.failed.evidence.output);
        let last = output.lines().map(str::trim).rfind(|line| !line.is_empty());
        let symptom = last.map_or(String::new(), |line| {
            say.with(
                "gotcha_symptom",
                &[&line
                    .replace('`', "'")
                    .chars()
                    .take(LONGEST_SYMPTOM)
                    .collect::<String>()],
            )
        });
        Some(match &self.cure {
            Cure::Step(cure) => say.with(
                "gotcha_order",
                &[&number, &cure.to_string(), &key, &symptom],
            ),
            Cure::Words(added) => say.with(
                "gotcha_words",
                &[
                    &number,
                    &say.list(&added.iter().map(|word| code(word)).collect::<Vec<_>>()),
                    &key,
                    &symptom,
                ],
            ),
        })
    }
}
