//! Small changes that make a command do the same on the recording, and fail loudly or succeed quietly elsewhere.

use std::path::Path;

use super::{Facts, ids};
use crate::Result;
use crate::evidence::net;
use crate::judge::{Claim, Proposal};
use crate::lower::{Editing, with_quoted_variables};
use crate::program::{Program, Runner, Step, TOP_DIR, WORK_DIR};
use crate::script::changed_in_place;
use crate::shell::{Splice, double_quoted, quote};
use crate::table::{Role, TABLE, Trait, is_steered_by};

/// Changes that later proposals build on.
pub(super) fn tidy(facts: &Facts) -> Result<Vec<Proposal>> {
    let program = facts.program;
    let mut proposals = joined_edits(facts)?;
    for step in &program.steps {
        let roots = program.roots.clone();
        proposals.extend(rewrite(
            step,
            "relative",
            "names the workspace by a relative path",
            move |step| relative(step, &roots),
        ));
        let roots = program.roots.clone();
        proposals.extend(rewrite(
            step,
            "copy-name",
            "gives its copy the recorded name, whatever the input is called",
            move |step| named_copy(step, &roots),
        ));
        if !step.is_mocked() {
            proposals.extend(rewrite(
                step,
                "quote",
                "quotes its variables, so that a space cannot split them",
                |step| with_quoted_variables(step.line()),
            ));
        }
        let steered: Vec<String> = step
            .line()
            .parsed
            .sets
            .iter()
            .filter(|name| steers_a_client(name, step, program))
            .cloned()
            .collect();
        proposals.extend(rewrite(
            step,
            "callers-variable",
            "leaves a variable as the caller has set it",
            move |step| as_default(step, &steered),
        ));
        for addition in &TABLE.sturdier {
            // A request that is meant to get an error status is none of its business.
            let applies =
                !step.is_stood_in() || step.runner == Runner::Download || step.role == Role::Remote;
            let splices = |step: &Step| added(step, addition);
            proposals
                .extend(rewrite(step, &addition.id, &addition.what, splices).filter(|_| applies));
        }
        if step.calls.are_played() {
            proposals.extend(rewrite(
                step,
                "range",
                "counts with `seq`, so that its end can be a value",
                counted_by_seq,
            ));
        }
    }
    Ok(proposals)
}

/// Bash expands `{1..9}` before any variable, so a count of pages could not stand there.
fn counted_by_seq(step: &Step) -> Vec<Splice> {
    let is_count = |text: &str| {
        text.parse::<u32>()
            .is_ok_and(|number| number.to_string() == text)
    };
    let splice = |word: &crate::shell::Word| {
        let (first, last) = step
            .line()
            .source(word)
            .strip_prefix('{')?
            .strip_suffix('}')?
            .split_once("..")?;
        (is_count(first) && is_count(last))
            .then(|| (word.range.clone(), format!("$(seq {first} {last})")))
    };
    step.line().parsed.words.iter().filter_map(splice).collect()
}

fn added(step: &Step, addition: &crate::table::Addition) -> Vec<Splice> {
    let places = step
        .line()
        .parsed
        .calls
        .iter()
        .filter_map(|call| addition.place(&crate::table::look_up(call)));
    places
        .map(|end| (end..end, format!(" {}", addition.add)))
        .collect()
}

/// All that the table adds to `step`, for one that joins the program late.
pub(super) fn all_additions(step: &Step) -> Vec<Splice> {
    TABLE
        .sturdier
        .iter()
        .flat_map(|addition| added(step, addition))
        .collect()
}

/// The proposal to change `step` by what `splices` gives for it, if that is anything.
fn rewrite(
    step: &Step,
    id: &str,
    what: &str,
    splices: impl Fn(&Step) -> Vec<Splice> + Send + Sync + 'static,
) -> Option<Proposal> {
    let (step_id, applies) = (step.id, !splices(step).is_empty());
    let change = move |program: &mut Program| {
        program.change_step(step_id, |step| {
            let splices = splices(step);
            step.command.splice(splices)
        })
    };
    let proposal = Proposal::new(
        format!("{id}:{}", step.index()),
        format!("step {} {what}", step.index()),
        change,
    );
    applies.then(|| {
        if step.is_mocked() {
            proposal.claiming(Claim::Untestable("no replay runs that step"))
        } else {
            proposal
        }
    })
}

/// Edits of one file, with no other step between them, become one.
fn joined_edits(facts: &Facts) -> Result<Vec<Proposal>> {
    let editing = Editing {
        recording: facts.recording,
        store: facts.example.store(),
        roots: facts.program.roots.clone(),
    };
    let mut proposals = Vec::new();
    for run in facts
        .program
        .steps
        .chunk_by(|a, b| a.is_edit() && b.is_edit())
    {
        for change in net(run.iter().flat_map(|step| &step.evidence.changes)) {
            let edits: Vec<&Step> = run
                .iter()
                .filter(|step| step.evidence.targets.contains(&change.at))
                .collect();
            let [first, _, ..] = edits[..] else { continue };
            let all = first.with_evidence(|evidence| {
                evidence.steps = edits
                    .iter()
                    .flat_map(|edit| edit.evidence.steps.clone())
                    .collect()
            });
            let (joined, gone) = (Step::from(editing.step(&all.typed(), change)?), ids(&edits));
            proposals.push(Proposal::new("", "", move |program| {
                program.steps.retain(|step| !gone.contains(&step.id));
                program.insert(joined.clone());
            }));
        }
    }
    Ok(proposals)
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

/// Changes that make a step stop where it would have done nothing, or done it twice.
pub(super) fn tighten(facts: &Facts) -> Vec<Proposal> {
    let program = facts.program;
    let mut proposals = Vec::new();
    for step in program.steps.iter().filter(|step| !step.is_mocked()) {
        // An edit of a file that the task itself made is a filter, which may well find nothing to do.
        let edits_own_file = step
            .evidence
            .changes
            .iter()
            .all(|change| facts.example.at_start(&change.at).is_none());
        if !edits_own_file
            && step
                .line()
                .parsed
                .running()
                .any(|call| !changed_in_place(step, call).is_empty())
        {
            let id = step.id;
            let change = move |program: &mut Program| {
                program.change_step(id, |step| step.must_change = true)
            };
            proposals.push(Proposal::new(
                format!("must-match:{}", step.index()),
                format!("step {} stops if its edit matches nothing", step.index()),
                change,
            ));
        }
    }
    proposals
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
