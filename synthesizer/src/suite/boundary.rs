//! Boundary cases: other inputs, with the results that the recorded commands give on them.

use snapshot::RelPath;

use crate::Result;
use crate::lab::{Disagreement, Lab};
use crate::parameter::Kind;
use crate::prepare::text_of;
use crate::prose::ProposedCase;
use crate::task::{Task, Variation};

/// How many of the input files get cases of their own.
const INPUTS: usize = 2;

pub(super) fn add(task: &mut Task, lab: &mut Lab, proposed: &[ProposedCase]) -> Result<()> {
    let mut variations = task.variations.clone();
    variations.extend(short_inputs(task, lab)?);
    for case in proposed {
        let path =
            RelPath::new(&case.file).ok().filter(|path| lab.start().get(path).is_some_and(|entry| entry.is_file()));
        let name = skill::name::slug(&case.name).unwrap_or_else(|| "proposed".to_owned());
        let about = format!("proposed by the model: {}", crate::assemble::one_line(&case.about));
        variations.extend(path.map(|path| Variation {
            name,
            about,
            files: [(path, case.content.clone().into_bytes())].into(),
            ..Variation::default()
        }));
    }
    for variation in variations {
        if !lab.has_time() {
            break;
        }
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
            Err(Disagreement::Fails(step)) => task
                .limits
                .push(format!("{}: the recorded commands fail at step {step} of the script", variation.about)),
            _ => {}
        }
    }
    Ok(())
}

/// Each data file empty, and with one row.
fn short_inputs(task: &Task, lab: &Lab) -> Result<Vec<Variation>> {
    const CODE: [&str; 10] = ["c", "h", "cc", "cpp", "rs", "go", "java", "py", "js", "sh"];
    let inputs = task.parameters.iter().filter(|parameter| parameter.kind == Kind::InputFile);
    let inputs = inputs.filter_map(|parameter| Some((parameter, RelPath::new(&parameter.value).ok()?)));
    let mut variations = Vec::new();
    for (parameter, path) in inputs
        .filter(|(_, path)| !CODE.iter().any(|ending| path.as_path().extension() == Some(ending.as_ref())))
        .take(INPUTS)
    {
        let Some(text) = text_of(lab.start().get(&path), lab.store())? else { continue };
        let rows = if parameter.about.contains("columns") { 2 } else { 1 };
        let one_row: String = text.split_inclusive('\n').take(rows).collect();
        let is_table = !text.trim_start().starts_with(['{', '[', '<']);
        let contents = [
            Some(("empty-input", "is empty", String::new())),
            Some(("one-row", "has one row", one_row)).filter(|_| is_table),
        ];
        for (name, what, content) in contents.into_iter().flatten().filter(|(.., content)| *content != text) {
            variations.push(Variation {
                name: name.to_owned(),
                about: format!("{path} {what}"),
                files: [(path.clone(), content.into_bytes())].into(),
                ..Variation::default()
            });
        }
    }
    Ok(variations)
}
