//! From the steps that changed files to steps of typed edits, and to the files that are left to the agent.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::Entry;

use super::content::Explainer;
use super::derive::Deriver;
use super::locate::Locator;
use super::script::Writer;
use super::{Changes, Document, Edit, File, Misfit, Shape};
use crate::Result;
use crate::evidence::{FileChange, parents};
use crate::generalise::forms::Spellings;
use crate::generalise::{Author, agent};
use crate::program::{Command, Kind, Lookup, Program, Source, Step, StepId, Value};
use crate::table::{Role, Trait};

/// The edits of more files than this are no example to read.
const EXAMPLE_FILES: usize = 5;
/// So many files beside a new one are searched for its lines.
const SIBLINGS: usize = 20;

/// Files, each with its edits.
type Edited<'a> = Vec<(&'a File, Vec<Edit>)>;

/// Whether all that `step` does is to write text that the person typed into it.
fn only_writes_text(step: &Step) -> bool {
    let is_literal = step.line().parsed.words.iter().all(|word| word.literal);
    let writes = |call: &crate::shell::Call| match call.program() {
        "cat" => call.input.is_some() && call.arguments().is_empty(),
        program => program == "echo" || program == "printf",
    };
    is_literal && !step.is_stood_in() && step.line().parsed.only_call().is_some_and(writes)
}

impl Author<'_> {
    /// The text files in which the person changed something, in an editor or by a command that holds the new text.
    pub(in crate::generalise) fn edited_files(&self) -> Result<Vec<File>> {
        let (mut files, spellings) = (Vec::new(), self.spellings());
        let edits = |step: &&Step| {
            step.is_edit()
                || step.has(Trait::InPlace) && !step.is_stood_in()
                || only_writes_text(step)
        };
        for step in self.program.steps.iter().filter(edits) {
            for change in step
                .evidence
                .file_changes()
                .filter(|change| step.is_edit() || self.at_start(&change.at).is_some())
            {
                let (Some(before), Some(after)) = (
                    self.text(change.before.as_ref())?,
                    self.text(change.after.as_ref())?,
                ) else {
                    continue;
                };
                let [old, new] =
                    [&before, &after].map(|text| Document::new(&change.at.to_string(), text));
                let ends = |text: &str| text.is_empty() || text.ends_with('\n');
                let style = |text: &str| {
                    (
                        text.starts_with('\u{feff}'),
                        text.contains("\r\n"),
                        text.contains('\u{1}'),
                    )
                };
                let mode = |entry: &Option<Entry>| match entry {
                    Some(Entry::File { mode, .. }) => *mode,
                    _ => 0,
                };
                let is_plain =
                    style(&before) == style(&after) && mode(&change.before) == mode(&change.after);
                files.push(File {
                    step: step.id,
                    at: change.at.clone(),
                    changes: Changes::between(&old, &new, &spellings),
                    gains_newline: (is_plain && ends(&before) <= ends(&after))
                        .then(|| !ends(&before) && ends(&after)),
                    old,
                });
            }
        }
        Ok(files)
    }

    /// Each value's name, with a text that it replaced.
    fn replaced(&self, files: &[File]) -> Vec<(String, String)> {
        let spellings = self.spellings();
        let swaps = files.iter().flat_map(|file| &file.changes.swaps);
        let pair = |swap: &super::Swap| {
            let [(_, new)] = spellings.find(&swap.new)[..] else {
                return None;
            };
            let value = self
                .program
                .value(&new.value)
                .filter(|value| value.recorded == new.text)?;
            Shape::of(&swap.old).map(|_| (value.name.clone(), swap.old.clone()))
        };
        swaps.filter_map(pair).collect()
    }

    /// The swaps of `file` whose new text is no form of any value.
    pub(in crate::generalise) fn unexplained<'f>(
        &self,
        files: &'f [File],
    ) -> Vec<(&'f File, &'f super::Swap)> {
        let (spellings, replaced, mut found) = (self.spellings(), self.replaced(files), Vec::new());
        let explainer = self.explainer(&spellings, None);
        for file in files {
            let locator = Locator {
                document: &file.old,
                spellings: &spellings,
            };
            let deriver = Deriver {
                locator,
                explainer: &explainer,
                replaced: &replaced,
            };
            let all: Vec<&super::Swap> = file.changes.swaps.iter().collect();
            let is_new = |swap: &&&super::Swap| {
                !spellings.are_in(&swap.new) && deriver.short_form(swap, &all).is_none()
            };
            found.extend(all.iter().filter(is_new).map(|swap| (file, *swap)));
        }
        found
    }

    /// What a value replaced most often is read where it stands, for the steps that name it.
    pub(in crate::generalise) fn add_old_values(&mut self, files: &[File]) {
        let (spellings, mut counts) =
            (self.spellings(), BTreeMap::<(String, String), usize>::new());
        for pair in self.replaced(files) {
            *counts.entry(pair).or_default() += 1;
        }
        for new in self.program.values.clone() {
            let own = counts.iter().filter(|((value, old), _)| {
                *value == new.name && old.len() > 2 && !spellings.has(old)
            });
            let Some(((_, old), _)) = own.max_by_key(|(_, count)| **count) else {
                continue;
            };
            let is_unchanged = |file: &&File| {
                files
                    .iter()
                    .all(|other| other.at != file.at || other.step >= file.step)
            };
            let found = files.iter().filter(is_unchanged).find_map(|file| {
                let swap = file.changes.swaps.iter().find(|swap| swap.old == *old)?;
                let locator = Locator {
                    document: &file.old,
                    spellings: &spellings,
                };
                Some((file, locator.only(&swap.spot, &Shape::of(old)?)?))
            });
            let Some((file, place)) = found.filter(|(file, _)| self.at_start(&file.at).is_some())
            else {
                continue;
            };
            let mut writer = Writer {
                program: &mut self.program,
                spellings: &spellings,
            };
            let words = [writer.place(&place), writer.sections(&place.sections)];
            let source = Source::Found(Lookup::Token {
                file: file.at.clone(),
                words: words.concat(),
            });
            let flag = format!(
                "old-{}",
                new.flag
                    .as_deref()
                    .unwrap_or_default()
                    .trim_start_matches('-')
            );
            self.add(Value::new(new.kind, old, source), [flag]);
        }
    }

    fn explainer<'e>(
        &'e self,
        spellings: &'e Spellings,
        at: Option<&verifier::replay::Location>,
    ) -> Explainer<'e> {
        let is_overruled = at.is_some_and(|at| self.plan.undo.contains(&format!("agent:{at}")));
        Explainer {
            spellings,
            stated: &self.stated,
            said: &self.said,
            earlier: self.earlier,
            is_overruled,
        }
    }

    /// Makes typed edits of all that can be, and says which steps are the agent's.
    pub(in crate::generalise) fn type_edits(&mut self, files: &[File]) -> Result<BTreeSet<StepId>> {
        let (mut spellings, replaced) = (self.spellings(), self.replaced(files));
        // A stated number of two digits does not turn up by chance in files that did not have it.
        for it in &mut spellings.0 {
            let is_stated = self.stated.contains(&it.value) && it.form == judge::forms::Form::Same;
            let mut lines = files.iter().flat_map(|file| &file.old.lines);
            let is_new = it.text.len() == 2 && !lines.any(|line| it.edge.is_in(line, &it.text));
            it.is_short &= !(is_stated && is_new);
        }
        let (mut typed, mut handed) = (Vec::new(), BTreeSet::new());
        for step in self.program.steps.clone() {
            let own: Vec<&File> = files.iter().filter(|file| file.step == step.id).collect();
            let derive = |file: &'_ &File| {
                let explainer = &self.explainer(&spellings, Some(&file.at));
                let locator = Locator {
                    document: &file.old,
                    spellings: &spellings,
                };
                let mut edits = Deriver {
                    locator,
                    explainer,
                    replaced: &replaced,
                }
                .edits(&file.changes)?;
                let has_odd_bytes = file
                    .changes
                    .written()
                    .any(|text| text.contains(char::REPLACEMENT_CHARACTER));
                edits.extend(
                    file.gains_newline
                        .filter(|_| !has_odd_bytes)
                        .ok_or(Misfit::NoPlace)?
                        .then_some(Edit::EndLastLine),
                );
                Ok(edits)
            };
            let derived: std::result::Result<Vec<Vec<Edit>>, Misfit> =
                own.iter().map(derive).collect();
            let has_value = own
                .iter()
                .flat_map(|file| file.changes.written())
                .any(|text| spellings.are_in(text));
            // The lowered command holds a variable in place of a secret or of the person's own folders.
            let writes_own =
                |text: &str| text.contains("dummy-") || self.program.roots.impersonal(text) != text;
            let is_personal = own
                .iter()
                .flat_map(|file| file.changes.written())
                .any(writes_own);
            match derived {
                _ if self.is_unexplained_file(&step, &spellings)? => handed.extend([step.id]),
                Err(Misfit::Unexplained) if step.is_edit() => handed.extend([step.id]),
                Ok(edits)
                    if !own.is_empty()
                        && (step.is_edit() && !is_personal
                            || self.only_swaps_values(&step, &edits)) =>
                {
                    typed.push((step.id, own.into_iter().zip(edits).collect::<Vec<_>>()));
                }
                _ if step.is_edit() && has_value => handed.extend([step.id]),
                _ => {}
            }
        }
        self.write_steps(typed, &handed, &spellings)?;
        Ok(handed)
    }

    /// Whether `step` is a `sed` or the like that only put values in the place of others which are no inputs.
    fn only_swaps_values(&self, step: &Step, edits: &[Vec<Edit>]) -> bool {
        let spellings = self.spellings();
        let is_stated = |old: &str| {
            let mut values = spellings
                .find(old)
                .into_iter()
                .filter(|(range, _)| range.len() == old.len());
            values.any(|(_, it)| self.program.value(&it.value).is_some_and(Value::is_chosen))
        };
        let swaps_a_value = |edit: &Edit| match edit {
            Edit::Set { old, new, .. } => {
                (new.short.is_some() || spellings.are_in(&new.text)) && !is_stated(old)
            }
            _ => false,
        };
        let parsed = &step.line().parsed;
        let is_unchanged_file = |at: &&_| {
            self.at_start(at).is_some_and(Entry::is_file)
                && step.evidence.changes.iter().all(|change| change.at != **at)
        };
        step.has(Trait::InPlace)
            && step
                .known()
                .all(|known| known.has(Trait::InPlace) || known.rule.role == Role::Look)
            && !parsed.compound
            && parsed.words.iter().all(|word| word.literal)
            && edits.len() == step.evidence.changes.len()
            && !step.evidence.named.iter().any(|at| is_unchanged_file(&at))
            && edits.iter().flatten().all(swaps_a_value)
            && !self.plan.undo.contains(&format!("edit:{}", step.index()))
    }

    /// Whether `step` writes a new file whose content, or the time in whose name, no input explains.
    fn is_unexplained_file(&self, step: &Step, spellings: &Spellings) -> Result<bool> {
        let changes: Vec<&FileChange> = step.evidence.file_changes().collect();
        let ([change], true) = (&changes[..], step.is_edit() || only_writes_text(step)) else {
            return Ok(false);
        };
        let Some(text) = self
            .text(change.after.as_ref())?
            .filter(|_| change.creates())
        else {
            return Ok(false);
        };
        let mut known = BTreeSet::new();
        for sibling in self.siblings(&change.at).take(SIBLINGS) {
            let text = self.text(self.at_start(&sibling))?.unwrap_or_default();
            known.extend(text.lines().map(|line| line.trim().to_owned()));
        }
        let lines = Document::new("", &text).lines;
        let explainer = self.explainer(spellings, Some(&change.at));
        let is_unexplained = explainer
            .new_file(&lines, &|line| known.contains(line))
            .is_err();
        let name = self.program.roots.spell(&change.at);
        if !step.is_edit() {
            // A short line may be a part of any task, and a program that the task goes on to run is its tool.
            let is_run = |later: &Step| {
                later
                    .known()
                    .any(|it| self.program_file(&it, later).as_ref() == Some(&change.at))
            };
            // One that is the whole of a file named after an input is that file's own.
            let is_whole = self
                .program
                .changes()
                .iter()
                .any(|it| it.at == change.at && it.after == change.after);
            let least = if is_whole && spellings.are_in(&name) {
                4
            } else {
                8
            };
            return Ok(is_unexplained
                && text.split_whitespace().count() >= least
                && !self.program.steps.iter().any(is_run));
        }
        let is_stamped =
            agent::without_stamps(&name, spellings) != name && parents(&change.at).next().is_some();
        // No variable can stand in a file that is carried as it is.
        let is_carried = !step.assets.is_empty() && spellings.are_in(&text);
        Ok(is_unexplained || (is_stamped || is_carried) && !explainer.is_overruled)
    }

    /// Edits of different files with no other work between them are one step, so that all are placed before any is made.
    fn write_steps(
        &mut self,
        typed: Vec<(StepId, Edited)>,
        handed: &BTreeSet<StepId>,
        spellings: &Spellings,
    ) -> Result<()> {
        let mut typed: BTreeMap<StepId, _> = typed.into_iter().collect();
        let mut runs: Vec<(Vec<Step>, Edited)> = Vec::new();
        let mut goes_on = false;
        for step in self
            .program
            .steps
            .iter()
            .filter(|step| !handed.contains(&step.id))
        {
            let Some(files) = typed.remove(&step.id) else {
                goes_on = false;
                continue;
            };
            let is_apart = |(steps, earlier): &&mut (Vec<Step>, Edited)| {
                let is_alike = |other: &Step| {
                    other.evidence.cwd == step.evidence.cwd && other.condition == step.condition
                };
                goes_on
                    && steps
                        .iter()
                        .all(|other| is_alike(other) && !is_search(other) && !is_search(step))
                    && files
                        .iter()
                        .all(|(file, _)| earlier.iter().all(|(other, _)| other.at != file.at))
            };
            match runs.last_mut().filter(is_apart) {
                Some((steps, earlier)) => {
                    steps.push(step.clone());
                    earlier.extend(files);
                }
                None => runs.push((vec![step.clone()], files)),
            }
            goes_on = true;
        }
        for (steps, files) in runs {
            self.write_step(&steps, files, spellings)?;
        }
        Ok(())
    }

    fn write_step(
        &mut self,
        steps: &[Step],
        mut files: Edited,
        spellings: &Spellings,
    ) -> Result<()> {
        let is_searched = steps.iter().any(is_search);
        let may_stay = files
            .iter()
            .flat_map(|(_, edits)| edits)
            .all(|edit| may_stay(edit, &self.program, spellings));
        let likes = self.take_like_edits(&mut files, is_searched)?;
        files.retain(|(_, edits)| !edits.is_empty());
        // A list of files would be narrower than the search that found them.
        if is_searched && !files.is_empty() {
            return Ok(());
        }
        let mut step = Step::merged(steps);
        let (roots, cwd) = (self.program.roots.clone(), step.evidence.cwd.clone());
        let example = crate::script::example_file(&step);
        let diff = self.diff(step.evidence.file_changes().take(EXAMPLE_FILES))?;
        let mut writer = Writer {
            program: &mut self.program,
            spellings,
        };
        let mut lines = Vec::new();
        for like in &likes {
            let words = [roots.spell_from(&like.folder, &cwd)]
                .into_iter()
                .chain(like.names.clone());
            let words: Vec<String> = words.map(|text| writer.word(&text)).collect();
            let line = format!("in_files_like {}", words.join(" "));
            let is_open =
                lines.iter().rfind(|it: &&String| it.starts_with("in_file")) == Some(&line);
            lines.extend((!is_open).then_some(line));
            lines.extend(writer.lines(&like.edit));
        }
        for (file, edits) in &files {
            lines.push(format!("in_file {}", roots.word_from(&file.at, &cwd)));
            lines.extend(edits.iter().flat_map(|edit| writer.lines(edit)));
        }
        lines.push(format!(
            "write_edits {example}{}",
            if may_stay { " --may-stay" } else { "" }
        ));
        step.command = Command::new(lines.join("\n"));
        (step.role, step.fallback) = (Role::Editor, None);
        step.assets = [(example, diff.into_bytes())].into();
        if !likes.is_empty() {
            let is_listed = |at: &_| files.iter().any(|(file, _)| file.at == *at);
            step = step.with_evidence(|evidence| evidence.named.retain(is_listed));
        }
        for command in steps.iter().filter(|step| !step.is_edit()) {
            let index = command.index();
            self.note(
                format!("edit:{index}"),
                format!("step {index} sets its value at the recorded place, and nowhere else"),
            );
        }
        self.program.replace(steps, step);
        Ok(())
    }
}

/// Whether a command found the files that it edits, by a wildcard or a search.
fn is_search(step: &Step) -> bool {
    let parsed = &step.line().parsed;
    !step.is_edit()
        && (parsed.words.iter().any(|word| word.glob) || parsed.calls.iter().any(|call| call.piped))
}

/// A part of a version, or a date, may rightly be what it was.
fn may_stay(edit: &Edit, program: &Program, spellings: &Spellings) -> bool {
    let Edit::Set { new, .. } = edit else {
        return false;
    };
    let is_partial = |(_, it): &(_, &crate::generalise::forms::Spelling)| {
        let is_date = |value: &Value| value.kind == Kind::Date && !value.is_chosen();
        matches!(it.form, judge::forms::Form::Parts { .. })
            || program.value(&it.value).is_some_and(is_date)
    };
    let found = spellings.find(&new.text);
    new.short.is_some() || !found.is_empty() && found.iter().all(is_partial)
}
