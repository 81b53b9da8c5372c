//! What the person typed at a program's questions, built into the command so that it needs no
//! terminal.

use recorder::Mode;
use snapshot::RelPath;

use super::Lowering;
use crate::Result;
use crate::evidence::{GIT_FOLDER, text_of};
use crate::program::Step;
use crate::shell::{Line, quote};
use crate::table::{TABLE, known};

/// Git ignores all below a line that holds this in a message.
const SCISSORS: &str = "-- >8 --";

pub(super) fn without_prompts(
    line: Line,
    step: &recorder::Step,
    lowering: &Lowering,
) -> Result<Line> {
    let mut splices = Vec::new();
    for (known, addition) in known(&line).flat_map(|known| {
        TABLE
            .unattended
            .iter()
            .find(|one| one.place(&known).is_some())
            .map(|one| (known, one))
    }) {
        let Some(end) = addition.place(&known) else {
            continue;
        };
        let Some(file) = &addition.message else {
            splices.extend((!known.call.fed).then(|| (end..end, format!(" {}", addition.add))));
            continue;
        };
        let folders = step
            .cwd
            .ancestors()
            .filter_map(|folder| folder.strip_prefix(&lowering.roots.workspace).ok());
        let mut files = folders.filter_map(|folder| {
            lowering
                .tree
                .get(&RelPath::new(folder.join(GIT_FOLDER).join(file)).ok()?)
        });
        if let Some(text) = text_of(files.next(), lowering.editing.store)?
            .filter(|_| step.exit.is_none_or(|exit| exit == 0))
        {
            let lines = text
                .lines()
                .take_while(|line| !line.contains(SCISSORS))
                .filter(|line| !line.starts_with('#'));
            splices.push((
                end..end,
                format!(
                    " {} {}",
                    addition.add,
                    quote(lines.collect::<Vec<_>>().join("\n").trim())
                ),
            ));
        }
    }
    let line = line.spliced(splices);
    if step.answers.is_empty() || step.mode != Mode::Plain {
        return Ok(line);
    }
    let grouped = if line.parsed.only_call().is_some() {
        line.text
    } else {
        format!("{{ {}\n}}", line.text)
    };
    Ok(Line::new(with_heredoc(
        &grouped,
        &(step.answers.join("\n") + "\n"),
        "ANSWERS",
    )))
}

/// Whether the table knows how to keep one of the step's calls from opening an editor.
pub(super) fn asks_nothing(step: &Step) -> bool {
    step.known().any(|known| {
        TABLE
            .unattended
            .iter()
            .any(|addition| addition.is_about(&known))
    })
}

pub(super) fn with_heredoc(command: &str, body: &str, label: &str) -> String {
    let mut label = label.to_owned();
    while body.lines().any(|line| line == label) {
        label.push('_');
    }
    format!("{command} <<'{label}'\n{body}{label}")
}
