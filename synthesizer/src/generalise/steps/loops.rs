//! One command that was repeated over every file of a kind becomes a loop.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use verifier::replay::Location;

use crate::evidence::{beside, parents};
use crate::generalise::Author;
use crate::program::{Command, Step};
use crate::shell::{Edge, Insert, Line, Site, filled, quote, sites};

/// Two files may well be all there are by chance, so they make a loop only if the goal names neither.
const REPEATS: usize = 3;

/// The files of one folder with one ending, and a command with variables where it named one of them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    folder: Location,
    ending: String,
    body: String,
}

fn folder_of(file: &Location) -> Location {
    parents(file).next().unwrap_or_else(|| beside(file, ""))
}

impl Author<'_> {
    pub(super) fn roll_loops(&mut self) {
        let variables = ["file", "name", "stem"].map(|name| self.program.free_name(name));
        let mut patterns: BTreeMap<Pattern, Vec<(Step, Location)>> = BTreeMap::new();
        let is_simple = |step: &&Step| {
            let is_one_line = !step.line().parsed.compound && !step.line().text.contains('\n');
            let is_local = !step.is_stood_in()
                && !step.is_edit()
                && !step.is_answer()
                && step.background.is_none();
            is_one_line
                && is_local
                && step.worked()
                && step.evidence.cwd == self.program.roots.first_folder
        };
        for step in self.program.steps.iter().filter(is_simple) {
            let is_made_here = |at: &Location| {
                step.evidence
                    .changes
                    .iter()
                    .any(|it| it.at == *at && it.creates())
            };
            for file in step
                .evidence
                .named
                .iter()
                .filter(|at| matches!(at, Location::Workspace(_)) && !is_made_here(at))
            {
                if let Some(ending) = file.path().extension().and_then(|ending| ending.to_str()) {
                    let pattern = Pattern {
                        folder: folder_of(file),
                        ending: ending.to_owned(),
                        body: self.over(step, file, &variables).text,
                    };
                    patterns
                        .entry(pattern)
                        .or_default()
                        .push((step.clone(), file.clone()));
                }
            }
        }
        let mut patterns = Vec::from_iter(patterns);
        patterns.sort_by_key(|(_, members)| members[0].0.id);
        for (pattern, members) in patterns {
            let (steps, files): (Vec<Step>, BTreeSet<Location>) = members.into_iter().unzip();
            let what = format!(
                "{} commands became a loop over {}/*.{}",
                steps.len(),
                self.program.roots.spell(&pattern.folder),
                pattern.ending
            );
            if self.covers(&pattern, &steps, &files)
                && self.allows(format!("loop:{}", steps[0].index()), what)
            {
                self.roll(&pattern, &steps, &variables);
            }
        }
    }

    /// Whether `files` are all of their kind, and `steps` can run together without a step between them missing anything.
    fn covers(&self, pattern: &Pattern, steps: &[Step], files: &BTreeSet<Location>) -> bool {
        let (first, last) = (&steps[0], &steps[steps.len() - 1]);
        let is_alike = |at: &Location| {
            folder_of(at) == pattern.folder
                && at
                    .path()
                    .extension()
                    .is_some_and(|it| *it == *pattern.ending)
        };
        let mut all: BTreeSet<Location> = files
            .first()
            .into_iter()
            .flat_map(|file| self.siblings(file))
            .collect();
        let is_member = |step: &Step| steps.iter().any(|it| it.id == step.id);
        let others = || {
            self.program
                .steps
                .iter()
                .filter(|step| step.id < last.id && !is_member(step))
        };
        for change in others()
            .flat_map(|step| &step.evidence.changes)
            .filter(|change| is_alike(&change.at))
        {
            match change.after {
                Some(_) => all.insert(change.at.clone()),
                None => all.remove(&change.at),
            };
        }
        let read: BTreeSet<&Location> = steps
            .iter()
            .flat_map(|step| step.effects.read.iter().chain(&step.evidence.named))
            .collect();
        let feeds_them = |step: &Step| {
            step.id > first.id && step.evidence.changes.iter().any(|it| read.contains(&it.at))
        };
        let goal = self.program.goal.to_lowercase();
        let is_named = |file: &Location| {
            Edge::Word.is_in(
                &goal,
                &file
                    .path()
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .to_lowercase(),
            )
        };
        let has_own_folder =
            pattern.folder.path().file_name().is_some() && !files.iter().any(is_named);
        (steps.len() >= REPEATS || has_own_folder && steps.len() > 1)
            && steps.len() == files.len()
            && all == *files
            && steps.iter().all(|step| {
                self.program
                    .step(step.id)
                    .is_some_and(|now| now.line().text == step.line().text)
            })
            && !others().any(feeds_them)
    }

    /// The step's line with variables for the path, the name and the stem of `file`.
    fn over(&self, step: &Step, file: &Location, variables: &[String; 3]) -> Line {
        let spelled = self.program.roots.spell(file);
        let path = Path::new(&spelled);
        let texts = [Some(path.as_os_str()), path.file_name(), path.file_stem()]
            .map(|it| it.unwrap_or_default().to_string_lossy());
        let mut found: Vec<(Site, Insert)> = Vec::new();
        for ((text, edge), variable) in texts
            .iter()
            .zip([Edge::File, Edge::Word, Edge::Word])
            .zip(variables)
        {
            for site in sites(step.line(), text, edge) {
                // A short stem turns up by chance, so it counts only in a path that the step changed.
                let named = self
                    .program
                    .roots
                    .resolve_word(site.word, &step.evidence.cwd);
                let is_changed = step
                    .evidence
                    .changes
                    .iter()
                    .any(|change| Some(&change.at) == named.as_ref());
                let is_meant = edge == Edge::File || text.len() > 3 || is_changed;
                let is_free = found.iter().all(|(it, _)| {
                    it.range.end <= site.range.start || site.range.end <= it.range.start
                });
                found.extend(
                    (is_meant && is_free && !site.escaped)
                        .then(|| (site, Insert::Variable(variable.clone()))),
                );
            }
        }
        step.line().spliced(filled(step.line(), found))
    }

    fn roll(&mut self, pattern: &Pattern, steps: &[Step], [file, name, stem]: &[String; 3]) {
        let (folder, uses) = (
            self.program.roots.spell(&pattern.folder),
            Line::new(&pattern.body).parsed.uses,
        );
        let lines = [
            (uses.contains(name) || uses.contains(stem)).then(|| format!("{name}=${{{file}##*/}}")),
            uses.contains(stem)
                .then(|| format!("{stem}=${{{name}%.*}}")),
            Some(pattern.body.clone()),
        ];
        let body: String = lines
            .into_iter()
            .flatten()
            .map(|line| format!("  {line}\n"))
            .collect();
        let glob = beside(
            &pattern.folder,
            pattern.folder.path().join(format!("*.{}", pattern.ending)),
        );
        let mut rolled = Step::merged(steps).with_evidence(|evidence| {
            // Only what every round names is named by the loop.
            evidence
                .named
                .retain(|named| steps.iter().all(|step| step.evidence.named.contains(named)));
            evidence.named.insert(glob);
            (evidence.targets, evidence.overwrites) = Default::default();
        });
        rolled.command = Command::new(format!(
            "for {file} in {}/*.{}; do\n{body}done",
            quote(&folder),
            quote(&pattern.ending)
        ));
        self.program.replace(steps, rolled);
    }
}
