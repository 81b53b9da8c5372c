//! A program that the person wrote in an editor and then ran goes into the skill, once and in its final form.

use std::collections::BTreeSet;

use verifier::replay::Location;

use crate::Result;
use crate::generalise::Author;
use crate::program::{Kind, Shape, Step};
use crate::report::{Reason, Ruling};
use crate::shell::{Splice, double_quoted, variable};
use crate::table::{Known, Role};

fn word_for(asset: &str) -> String {
    format!("\"$skill_dir/{}\"", double_quoted(asset))
}

impl Author<'_> {
    pub(super) fn bundle_helpers(&mut self) -> Result<()> {
        let edited = self
            .program
            .steps
            .iter()
            .filter(|step| step.is_edit())
            .flat_map(|step| &step.evidence.changes);
        let is_new =
            |at: &&Location| matches!(at, Location::Workspace(_)) && self.at_start(at).is_none();
        let written: BTreeSet<Location> = edited
            .map(|change| &change.at)
            .filter(is_new)
            .cloned()
            .collect();
        for file in &written {
            self.bundle(file, &written)?;
        }
        Ok(())
    }

    fn bundle(&mut self, file: &Location, written: &BTreeSet<Location>) -> Result<()> {
        let name = file
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let changes = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes);
        let last = changes
            .filter(|change| change.at == *file)
            .filter_map(|change| change.after.as_ref())
            .next_back();
        let Some(source) = self
            .text(last)?
            .filter(|source| !source.contains(char::REPLACEMENT_CHARACTER))
        else {
            return Ok(());
        };
        let is_taken = name == "run.sh" || name.starts_with("runtime");
        let asset = format!("scripts/{}{name}", if is_taken { "helper-" } else { "" });
        let only_changes_it = |step: &&Step| {
            !step.evidence.changes.is_empty()
                && step.evidence.changes.iter().all(|it| it.at == *file)
        };
        let (writing, others): (Vec<&Step>, Vec<&Step>) =
            self.program.steps.iter().partition(only_changes_it);
        let (running, others): (Vec<&Step>, Vec<&Step>) = others.into_iter().partition(|it| {
            !self
                .running_from_skill(it, file, &asset, &source)
                .is_empty()
        });
        // It is the task's result if another step takes it up, and a test if running it gives nothing.
        let is_result = others
            .iter()
            .any(|it| it.effects.read.contains(file) || it.evidence.named.contains(file))
            || self.program.goal.contains(&*name);
        let is_useful = running
            .iter()
            .any(|it| it.leaves_a_trace() || it.is_answer() || it.is_stood_in());
        // A program finds its own modules beside itself.
        let is_module = |at: &Location| {
            at != file
                && at.path().extension() == file.path().extension()
                && (written.contains(at) || self.at_start(at).is_some())
        };
        let has_modules = running
            .iter()
            .flat_map(|it| &it.effects.read)
            .any(is_module);
        let has_secret = self
            .recording
            .secrets
            .iter()
            .any(|secret| source.contains(&secret.dummy));
        let (edits, tweaks): (Vec<Step>, Vec<Step>) = writing
            .into_iter()
            .cloned()
            .partition(|step| step.is_edit());
        let what = format!("{file} is bundled in scripts/, and is not left in the folder");
        if is_result
            || !is_useful
            || has_modules
            || has_secret
            || !self.allows(format!("helper:{file}"), what)
        {
            return Ok(());
        }
        self.rule(
            &tweaks,
            Ruling::dropped(Reason::Superseded, "the helper is bundled in the skill"),
        );
        self.rule(
            &edits,
            Ruling::kept(
                Reason::Needed,
                "it wrote a helper, which is bundled in the skill",
            ),
        );
        self.program
            .steps
            .retain(|step| edits.iter().chain(&tweaks).all(|gone| gone.id != step.id));
        for mut step in self.program.steps.clone() {
            let splices = self.running_from_skill(&step, file, &asset, &source);
            step.assets.extend(
                (!splices.is_empty()).then(|| (asset.clone(), source.clone().into_bytes())),
            );
            step.command.splice(splices);
            self.program.insert(
                step.with_evidence(|evidence| evidence.named.retain(|named| named != file)),
            );
        }
        Ok(())
    }

    /// The splices that make `step` run `file` from the skill.
    fn running_from_skill(
        &self,
        step: &Step,
        file: &Location,
        asset: &str,
        source: &str,
    ) -> Vec<Splice> {
        // Installers drop the run bit, so the interpreter is named.
        let first_line = source
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("#!"))
            .map(str::trim);
        let interpreter = first_line.map_or("bash", |line| {
            line.trim_start_matches("/usr/bin/env ")
                .trim_start_matches("/usr")
                .trim_start_matches("/bin/")
        });
        let splice = |known: Known| {
            let named = known
                .program_file()
                .filter(|_| self.program_file(&known, step).as_ref() == Some(file))?;
            let is_command = known
                .call
                .words
                .first()
                .is_some_and(|first| first.range == named.range);
            let lead = if is_command {
                format!("{interpreter} ")
            } else {
                String::new()
            };
            Some((named.range.clone(), lead + &word_for(asset)))
        };
        step.known()
            .filter(|known| known.rule.role != Role::Check)
            .filter_map(splice)
            .collect()
    }

    /// A helper in which values stand runs from a copy that has this time's.
    pub(in crate::generalise) fn fill_helpers(&mut self) {
        let mut spellings = self.spellings();
        // A file that has a flag must be the same file for the helper.
        let files = self
            .program
            .flags()
            .map(|(_, value)| value)
            .filter(|it| it.kind.noun() == "file" && it.recorded.contains('.'));
        let files: Vec<_> = files
            .cloned()
            .map(|file| crate::program::Value {
                is_placed: false,
                ..file
            })
            .collect();
        spellings
            .0
            .splice(0..0, crate::generalise::forms::Spellings::of(&files).0);
        for mut step in self.program.steps.clone() {
            for (asset, source) in step
                .helpers()
                .map(|(asset, source)| (asset.to_owned(), source.to_owned()))
                .collect::<Vec<_>>()
            {
                let found: BTreeSet<&str> = spellings
                    .find(&source)
                    .into_iter()
                    .map(|(_, it)| it.text.as_str())
                    .collect();
                let mut pairs = String::new();
                for spelling in spellings
                    .0
                    .iter()
                    .filter(|it| !it.is_short && found.contains(it.text.as_str()))
                {
                    let name = self.program.variable_for(spelling);
                    pairs += &format!(
                        " {} {}",
                        common::shell::quote(&spelling.text),
                        variable(&name)
                    );
                    // The helper's language and quoting are not known.
                    for value in self
                        .program
                        .values
                        .iter_mut()
                        .filter(|it| it.name == spelling.value)
                    {
                        let shapes = [
                            (value.kind == Kind::Number).then_some(Shape::Number),
                            Some(Shape::Unquoted),
                        ];
                        value.shapes.extend(
                            shapes
                                .into_iter()
                                .flatten()
                                .find(|it| it.accepts(&value.recorded)),
                        );
                    }
                }
                let word = word_for(&asset);
                let places = step
                    .line()
                    .text
                    .match_indices(&word)
                    .filter(|_| !pairs.is_empty());
                let splices = places
                    .map(|(at, _)| {
                        (
                            at..at + word.len(),
                            format!("\"$(with_values {word}{pairs})\""),
                        )
                    })
                    .collect();
                step.command.splice(splices);
            }
            self.program.insert(step);
        }
    }
}
