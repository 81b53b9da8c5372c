//! Boundary cases: other inputs, with the results that the recorded commands give on them.

use std::collections::VecDeque;

use snapshot::{Change, Entry, Hash, RelPath};

use crate::Result;
use crate::lab::{Disagreement, Lab};
use crate::parameter::{Kind, Parameter};
use crate::prepare::text_of;
use crate::prose::ProposedCase;
use crate::task::{Task, Variation};

/// How many of the input files get cases of their own.
const INPUTS: usize = 2;

pub(super) fn add(task: &mut Task, lab: &mut Lab, proposed: &[ProposedCase]) -> Result<()> {
    let mut variations = task.variations.clone();
    variations.extend(short_inputs(task, lab)?);
    for case in proposed {
        let name = skill::name::slug(&case.name).unwrap_or_else(|| "proposed".to_owned());
        let about = format!("proposed by the model: {}", crate::assemble::one_line(&case.about));
        variations.extend(with_content(
            task,
            lab,
            &case.file,
            &case.content,
            Variation { name, about, ..Variation::default() },
        )?);
    }
    let mut waiting = VecDeque::from(variations);
    while let Some(variation) = waiting.pop_front().filter(|_| lab.has_time()) {
        match lab.contrast(task, &variation)? {
            Ok(expected) if !expected.is_empty() => {
                let mut case = variation.case();
                let is_free = |name: &String| name != "normal" && task.cases.iter().all(|other| other.name != *name);
                let mut names =
                    [case.name.clone()].into_iter().chain((2..).map(|number| format!("{}-{number}", variation.name)));
                case.name = names.find(is_free).unwrap_or_default();
                case.about += "; the recorded commands gave the expected result";
                (case.args, case.expected) = (super::arguments(task, &variation.values), Some(expected));
                snapshot::apply(&mut lab.suite.home, &variation.home);
                task.cases.push(case);
            }
            // Another number or pattern may select nothing, which any script would match. The paths can still be tried.
            Ok(_) => with_paths_alone(variation, task).into_iter().for_each(|narrower| waiting.push_front(narrower)),
            Err(Disagreement::Fails(step)) => task
                .limits
                .push(format!("{}: the recorded commands fail at step {step} of the script", variation.about)),
            _ => {}
        }
    }
    Ok(())
}

/// `variation` without its values that are no paths, if it has both kinds and changes no file to match.
fn with_paths_alone(mut variation: Variation, task: &Task) -> Option<Variation> {
    let count = variation.values.len();
    variation.values.retain(|value, _| task.parameters.iter().any(|one| one.value == *value && one.kind.is_path()));
    variation.about = "another value for each path, with awkward file names".to_owned();
    ((1..count).contains(&variation.values.len()) && variation.files.is_empty()).then_some(variation)
}

/// The input that the commands call `name`, which lies in the workspace or in the home folder.
fn input<'a>(lab: &'a Lab, name: &str) -> Option<(RelPath, &'a Entry)> {
    let (tree, path) = name.strip_prefix("~/").map_or((lab.start(), name), |path| (&lab.suite.home, path));
    let path = RelPath::new(path).ok()?;
    tree.get(&path).filter(|entry| entry.is_file()).map(|entry| (path, entry))
}

/// `variation`, with `content` in the input called `name`.
fn with_content(
    task: &Task,
    lab: &Lab,
    name: &str,
    content: &str,
    mut variation: Variation,
) -> Result<Option<Variation>> {
    let Some((path, _)) = input(lab, name) else { return Ok(None) };
    if !name.starts_with("~/") {
        variation.files.insert(path, content.into());
        variation.setup = task.commit(&variation.files, lab.start());
        return Ok(Some(variation));
    }
    // All cases share one home folder, so the other content gets a name of its own there.
    let other =
        RelPath::new(format!("inputs/{}", &Hash::of(content.as_bytes()).to_string()[..8]))?.join(path.name())?;
    variation.values.insert(name.to_owned(), format!("~/{other}"));
    variation.home.push(Change {
        path: other,
        before: None,
        after: Some(lab.store().file(content.as_bytes(), 0o644)?),
    });
    Ok(task.parameters.iter().any(|parameter| parameter.value == name).then_some(variation))
}

/// Each data file empty, and with one row.
fn short_inputs(task: &Task, lab: &Lab) -> Result<Vec<Variation>> {
    const CODE: [&str; 10] = [".c", ".h", ".cc", ".cpp", ".rs", ".go", ".java", ".py", ".js", ".sh"];
    let is_data = |parameter: &&Parameter| {
        parameter.kind == Kind::InputFile && !CODE.iter().any(|ending| parameter.value.ends_with(ending))
    };
    let mut variations = Vec::new();
    for Parameter { value, about, .. } in task.parameters.iter().filter(is_data).take(INPUTS) {
        let Some(text) = text_of(input(lab, value).map(|(_, entry)| entry), lab.store())? else { continue };
        let one_row: String = text.split_inclusive('\n').take(if about.contains("columns") { 2 } else { 1 }).collect();
        let is_table = !text.trim_start().starts_with(['{', '[', '<']);
        let contents =
            [Some(("empty-input", "is empty", "")), is_table.then_some(("one-row", "has one row", &one_row))];
        for (name, what, content) in contents.into_iter().flatten().filter(|(.., content)| *content != text) {
            let variation =
                Variation { name: name.to_owned(), about: format!("{value} {what}"), ..Variation::default() };
            variations.extend(with_content(task, lab, value, content, variation)?);
        }
    }
    Ok(variations)
}
