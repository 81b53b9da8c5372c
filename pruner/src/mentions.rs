//! The words in the files that each step read. They tell which variables and programs a script of
//! the user's may use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use snapshot::Entry;
use verifier::replay::Location;

use crate::Result;
use crate::evidence::{in_git, text_of};
use crate::example::Example;
use crate::program::{Step, StepId};
use crate::table::{Role, Trait, is_steered_by};

/// No more of a step's files are looked into, and no larger ones: a program's source is not that
/// big.
const MOST_FILES: usize = 400;
const LARGEST_FILE: u64 = 512 << 10;
/// How much of what a step printed must be in its files for it to be showing them.
const ECHO_PERCENT: usize = 80;

#[derive(Default)]
pub struct Mentions(BTreeMap<StepId, Vec<Arc<BTreeSet<String>>>>);

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

impl Mentions {
    pub fn read(steps: &[Step], example: &Example) -> Result<Self> {
        let (mut now, mut known, mut mentions) = (
            BTreeMap::<&Location, Option<&Entry>>::new(),
            BTreeMap::new(),
            Self::default(),
        );
        for step in steps {
            let runs_code = step.role >= Role::Check || step.has(Trait::Loads);
            let read = step.effects.read.iter().filter(|at| {
                runs_code && !in_git(at.path()) && !matches!(at, Location::Elsewhere(_))
            });
            for entry in read
                .take(MOST_FILES)
                .filter_map(|at| now.get(at).copied().unwrap_or_else(|| example.at_start(at)))
            {
                let Some(hash) = entry.hash().filter(|_| entry.size() <= LARGEST_FILE) else {
                    continue;
                };
                if !known.contains_key(hash) {
                    let text = text_of(Some(entry), example.store())?.unwrap_or_default();
                    known.insert(
                        *hash,
                        Arc::new(words(&text).map(str::to_owned).collect::<BTreeSet<_>>()),
                    );
                }
                mentions
                    .0
                    .entry(step.id)
                    .or_default()
                    .push(Arc::clone(&known[hash]));
            }
            let bundled = step
                .assets
                .values()
                .filter(|_| runs_code)
                .map(|content| String::from_utf8_lossy(content));
            mentions
                .0
                .entry(step.id)
                .or_default()
                .extend(bundled.map(|text| Arc::new(words(&text).map(str::to_owned).collect())));
            now.extend(
                step.evidence
                    .changes
                    .iter()
                    .map(|change| (&change.at, change.after.as_ref())),
            );
        }
        Ok(mentions)
    }

    /// Whether `word` is in the step's text, or in a file that it read.
    pub fn has(&self, step: &Step, word: &str) -> bool {
        let mut lines = step.functions.iter().chain([step.line()]);
        lines.any(|line| words(&line.text).any(|other| other == word)) || self.in_files(step, word)
    }

    fn in_files(&self, step: &Step, word: &str) -> bool {
        self.0
            .get(&step.id)
            .is_some_and(|files| files.iter().any(|file| file.contains(word)))
    }

    /// Whether the environment variable `name` may change what `step` does.
    pub fn obeys(&self, step: &Step, name: &str) -> bool {
        let run = step
            .effects
            .programs
            .iter()
            .filter_map(|program| program.path().file_name()?.to_str().map(str::to_owned));
        let mut programs = step
            .known()
            .map(|known| known.call.program().to_owned())
            .chain(run);
        self.has(step, name) || programs.any(|program| is_steered_by(&program, name))
    }

    /// Whether the step printed little but the data that it read. A script's own messages are no
    /// data.
    pub fn is_echo(&self, step: &Step) -> bool {
        let printed: Vec<&str> = words(&step.evidence.output).collect();
        let shown = printed
            .iter()
            .filter(|word| self.in_files(step, word))
            .count();
        let runs_a_file = step.known().any(|known| known.program_file().is_some());
        let own_words = if runs_a_file { 5 } else { 0 };
        printed.len() > own_words && shown * 100 >= printed.len() * ECHO_PERCENT
    }
}
