//! Small changes that make a command do the same on the recording, and fail loudly or succeed quietly elsewhere.

use std::path::Path;

use crate::Result;
use crate::evidence::net;
use crate::generalise::Author;
use crate::lower::{Editing, with_quoted_variables};
use crate::program::{Program, Step, TOP_DIR, WORK_DIR};
use crate::script::changed_in_place;
use crate::shell::{Splice, Word, double_quoted, quote};
use crate::table::{TABLE, Trait, is_steered_by, look_up};

impl Author<'_> {
    /// Changes each step by what `splices` gives for it, if that is anything.
    fn rewrite(&mut self, id: &str, what: &str, splices: impl Fn(&Step, &Program) -> Vec<Splice>) {
        for at in 0..self.program.steps.len() {
            let step = &self.program.steps[at];
            let (splices, index) = (splices(step, &self.program), step.index());
            if !splices.is_empty()
                && self.allows(format!("{id}:{index}"), format!("step {index} {what}"))
            {
                self.program.steps[at].command.splice(splices);
            }
        }
    }

    pub(super) fn tidy(&mut self) {
        self.rewrite(
            "relative",
            "names the workspace by a relative path",
            |step, program| relative(step, &program.roots),
        );
        self.rewrite(
            "copy-name",
            "gives its copy the recorded name, whatever the input is called",
            |step, program| named_copy(step, &program.roots),
        );
        self.rewrite(
            "callers-variable",
            "leaves a variable as the caller has set it",
            |step, program| {
                let sets = step.line().parsed.sets.iter();
                as_default(
                    step,
                    &sets
                        .filter(|name| steers_a_client(name, step, program))
                        .cloned()
                        .collect::<Vec<_>>(),
                )
            },
        );
        self.rewrite(
            "range",
            "counts with `seq`, so that its end can be a value",
            |step, _| counted_by_seq(step),
        );
        for addition in &TABLE.sturdier {
            self.rewrite(&addition.id, &addition.what, |step, _| {
                let places = step
                    .line()
                    .parsed
                    .calls
                    .iter()
                    .filter_map(|call| addition.place(&look_up(call)));
                places
                    .map(|end| (end..end, format!(" {}", addition.add)))
                    .collect()
            });
        }
    }

    /// Edits of one file, with no other step between them, become one.
    pub(super) fn join_edits(&mut self) -> Result<()> {
        let editing = Editing {
            recording: self.recording,
            store: self.store,
            roots: self.program.roots.clone(),
        };
        for run in self
            .program
            .steps
            .clone()
            .chunk_by(|a, b| a.is_edit() && b.is_edit())
        {
            for change in net(run.iter().flat_map(|step| &step.evidence.changes)) {
                let edits: Vec<Step> = run
                    .iter()
                    .filter(|step| step.evidence.targets.contains(&change.at))
                    .cloned()
                    .collect();
                if edits.len() > 1 {
                    let joined = editing.step(&Step::merged(&edits).typed(), change)?;
                    self.program.replace(&edits, joined.into());
                }
            }
        }
        Ok(())
    }

    /// Makes a step stop where it would have split a word, gone on after a failure, or done nothing.
    pub(in crate::generalise) fn make_strict(&mut self, is_lenient: bool) {
        self.program.ignores_pipe_failures = self.plan.undo.contains("pipefail");
        if is_lenient {
            let is_typed = |step: &&mut Step| !step.is_edit() && !step.is_mocked();
            self.program
                .steps
                .iter_mut()
                .filter(is_typed)
                .for_each(|step| step.lenient = true);
            self.notes.push("a stricter script gave another result than the recording, so only each step's last status is checked".to_owned());
            return;
        }
        let is_piped = |step: &Step| step.line().parsed.calls.iter().any(|call| call.piped);
        if self.program.steps.iter().any(is_piped) {
            self.allows(
                "pipefail",
                "a failure anywhere in a pipeline stops the script",
            );
        }
        self.rewrite(
            "quote",
            "quotes its variables, so that a space cannot split them",
            quoted,
        );
        for mut step in self.program.steps.clone() {
            // An edit of a file that the task itself made is a filter, which may well find nothing to do.
            let edits_old_file = step
                .evidence
                .changes
                .iter()
                .any(|change| self.at_start(&change.at).is_some());
            let edits = step
                .line()
                .parsed
                .running()
                .any(|call| !changed_in_place(&step, call).is_empty());
            let what = format!("step {} stops if its edit matches nothing", step.index());
            step.must_change = edits
                && edits_old_file
                && !step.is_mocked()
                && self.allows(format!("must-match:{}", step.index()), what);
            self.program.insert(step);
        }
    }
}

/// A variable that held several words, a wildcard or nothing is meant to be split.
fn quoted(step: &Step, program: &Program) -> Vec<Splice> {
    let variables = program
        .steps
        .iter()
        .flat_map(|step| &step.evidence.variables)
        .chain(&program.needs.defaults);
    let mut used = variables.filter(|(name, _)| step.line().parsed.uses.contains(*name));
    let is_split =
        used.any(|(_, value)| value.is_empty() || value.contains([' ', '\t', '\n', '*', '?']));
    if is_split || step.is_mocked() {
        Vec::new()
    } else {
        with_quoted_variables(step.line())
    }
}

/// Pages that were counted out, as `{1..3}` or `1 2 3`, have no place for a value.
fn counted_by_seq(step: &Step) -> Vec<Splice> {
    let (line, mut splices) = (step.line(), Vec::new());
    let count = |text: &str| {
        text.parse::<u32>()
            .ok()
            .filter(|number| number.to_string() == text)
    };
    let is_listed = |word: &&Word| line.call_of(word).is_none() && step.calls.are_played();
    let listed: Vec<&Word> = line.parsed.words.iter().filter(is_listed).collect();
    let follows = |a: &&Word, b: &&Word| {
        a.range.end + 1 == b.range.start
            && count(&a.text).is_some_and(|it| count(&b.text) == Some(it + 1))
    };
    for run in listed.chunk_by(follows) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let braces = line
            .source(first)
            .strip_prefix('{')
            .and_then(|text| text.strip_suffix('}')?.split_once(".."));
        let ends = braces.or((run.len() > 1).then_some((&first.text, &last.text)));
        if let Some((from, to)) =
            ends.filter(|(from, to)| count(from).is_some() && count(to).is_some())
        {
            splices.push((
                first.range.start..last.range.end,
                format!("$(seq {from} {to})"),
            ));
        }
    }
    splices
}

fn relative(step: &Step, roots: &crate::evidence::Roots) -> Vec<Splice> {
    let (line, cwd) = (step.line(), &step.evidence.cwd);
    // A variable or a link outlives the folder in which it was made.
    let makes_link = step
        .evidence
        .changes
        .iter()
        .any(|change| matches!(change.after, Some(snapshot::Entry::Link { .. })));
    if makes_link
        || !line.parsed.sets.is_empty()
        || step.has(Trait::Moves) && line.parsed.only_call().is_none()
        || !cwd.starts_with(&roots.workspace)
    {
        return Vec::new();
    }
    let splice = |word: &crate::shell::Word| {
        let from = |name: &str, folder: &Path| {
            Some((
                word.text.strip_prefix(&format!("${name}"))?.to_owned(),
                folder.to_owned(),
            ))
        };
        let (rest, folder) =
            from(WORK_DIR, &roots.first_folder).or(from(TOP_DIR, &roots.workspace))?;
        let is_plain = (rest.is_empty() || rest.starts_with('/'))
            && !rest.contains(['$', '`'])
            && word.delimiter.is_none();
        let path = roots.spell_from(&roots.resolve(&format!(".{rest}"), &folder), cwd);
        let path = format!(
            "{}{path}{}",
            if path.starts_with('-') { "./" } else { "" },
            if rest.ends_with('/') { "/" } else { "" }
        );
        (is_plain && !(word.glob && path.contains(' '))).then(|| {
            (
                word.range.clone(),
                if word.glob { path } else { quote(&path) },
            )
        })
    };
    line.parsed.words.iter().filter_map(splice).collect()
}

/// `cp ~/Downloads/a.csv .` makes `a.csv` only as long as the input has that name.
fn named_copy(step: &Step, roots: &crate::evidence::Roots) -> Vec<Splice> {
    let splice = || {
        let call = step
            .line()
            .parsed
            .only_call()
            .filter(|_| step.has(Trait::Copies))?;
        let [source, folder] = call.operands().collect::<Vec<_>>()[..] else {
            return None;
        };
        let target = Path::new(folder.value()?)
            .join(source.value()?.rsplit('/').next()?)
            .to_string_lossy()
            .into_owned();
        let copy = roots.resolve(&target, &step.evidence.cwd);
        let is_made = step
            .evidence
            .changes
            .iter()
            .any(|change| change.at == copy && change.leaves_file());
        (is_made && source.text.starts_with('~')).then(|| (folder.range.clone(), quote(&target)))
    };
    splice().into_iter().collect()
}

/// Whether only `setter` sets `name`, and a later step finds its service by it.
fn steers_a_client(name: &str, setter: &Step, program: &Program) -> bool {
    let is_only = program
        .steps
        .iter()
        .all(|step| step.id == setter.id || !step.line().parsed.sets.contains(name));
    let is_exported = setter
        .line()
        .parsed
        .running()
        .any(|call| call.program() == "export");
    let value = setter.evidence.variables.get(name).filter(|_| is_exported);
    let obeys = |step: &Step| {
        step.is_stood_in()
            && step
                .known()
                .any(|known| is_steered_by(known.call.program(), name))
            || value
                .is_some_and(|value| crate::program::targets::is_target_variable(step, name, value))
    };
    is_only && !setter.is_implied && program.steps.iter().any(obeys)
}

fn as_default(step: &Step, names: &[String]) -> Vec<Splice> {
    let splice = |word: &crate::shell::Word| {
        let (name, value) = word
            .value()?
            .split_once('=')
            .filter(|(name, _)| names.iter().any(|own| own == name))?;
        Some((
            word.range.clone(),
            format!(
                "{name}=\"${{{name}:-{}}}\"",
                double_quoted(value).replace('}', "\\}")
            ),
        ))
    };
    step.line().parsed.words.iter().filter_map(splice).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    fn changed(text: &str, splices: impl Fn(&Step, &Program) -> Vec<Splice>) -> String {
        let program = program(&[(text, "")]);
        program.steps[0]
            .line()
            .spliced(splices(&program.steps[0], &program))
            .text
    }

    #[test]
    fn the_workspace_is_named_by_a_relative_path_and_the_caller_s_variable_wins() {
        assert_eq!(
            changed("cat \"$work_dir/-a\"", |step, program| relative(
                step,
                &program.roots
            )),
            "cat ./-a"
        );
        assert_eq!(
            changed("export PGPORT=5", |step, _| as_default(
                step,
                &["PGPORT".into()]
            )),
            "export PGPORT=\"${PGPORT:-5}\""
        );
    }
}
