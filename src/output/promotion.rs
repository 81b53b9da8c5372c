//! What the gate found, for a person.

use indicatif::HumanBytes;
use library::gate::{Checked, Refusal};
use serde::Serialize;
use skill::contents::Carried;
use verifier::Verdict;

use super::verification as verify;
use crate::ui::{self, note, out};

/// More would push the question's context off the screen; `--json` has the whole diff.
const MOST_DIFF_LINES: usize = 200;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ending {
    Promoted,
    Unchanged,
    DryRun,
    Declined,
    Refused,
}

pub(crate) fn findings(checked: &Checked) {
    checked.verification.iter().for_each(verify::print);
    if let Some(earlier) = &checked.earlier_cases {
        if earlier.verdict == Verdict::Fail {
            out!("\nThe installed version's cases, with the new files:");
            verify::print(earlier);
        } else {
            out!(
                "The installed version's cases, with the new files: {}",
                verify::verdict(earlier.verdict)
            );
        }
    }
    if checked.refusals.is_empty() && !checked.unchanged {
        out!("\n{}\n", plan(checked));
    }
}

/// What would be installed: all that the user should see before they approve.
pub(crate) fn plan(checked: &Checked) -> String {
    let name = ui::paint(ui::BOLD, format!("{} {}", checked.name, checked.version));
    let place = ui::path(&checked.path);
    let mut parts = vec![match &checked.replaces {
        None => format!("{name} goes to {place}:\n{}", file_table(checked)),
        Some(old) => format!(
            "{name} replaces {old} in {place}:\n{}",
            differences(&checked.differences)
        ),
    }];
    let behaviour: Vec<String> = checked
        .behaviour
        .iter()
        .map(|it| format!("{} {}", it.aspect, it.text))
        .collect();
    parts.extend(list("What it does differently:", &behaviour));
    parts.extend(list(
        "These cases of the version before are left out:",
        &checked.retired,
    ));
    parts.extend(carried(&checked.carried));
    parts.extend(list(
        "Its cases carry these files from your home folder:",
        &checked.home,
    ));
    parts.extend(list(
        "Its cases carry these calls to services, with the replies:",
        &checked.cassettes,
    ));
    parts.extend(warnings(checked));
    parts.join("\n\n")
}

fn list(title: &str, items: &[String]) -> Option<String> {
    let lines = items
        .iter()
        .map(|item| format!("\n  {}", ui::line(item, 160)));
    (!items.is_empty()).then(|| format!("{title}{}", lines.collect::<String>()))
}

fn file_table(checked: &Checked) -> String {
    let is_expected = |path: &std::path::Path| path.starts_with("tests/expected");
    let (expected, rest): (Vec<_>, Vec<_>) = checked
        .files
        .0
        .iter()
        .partition(|(path, _)| is_expected(path));
    let row = |name: &str, bytes: usize| {
        [
            format!("  {}", ui::text(name)),
            HumanBytes(bytes as u64).to_string(),
        ]
    };
    let rows = rest
        .iter()
        .map(|(path, file)| row(&path.to_string_lossy(), file.content.len()));
    let bytes = expected.iter().map(|(_, file)| file.content.len()).sum();
    let folder = format!("tests/expected/ ({})", ui::count(expected.len(), "file"));
    ui::table(
        &[],
        rows.chain((!expected.is_empty()).then(|| row(&folder, bytes))),
    )
}

/// Each file that differs, with its diff.
pub(crate) fn differences(differences: &[skill::Difference]) -> String {
    let mut lines = Vec::new();
    for changed in differences {
        lines.push(format!(
            "  {} {}",
            changed.how.word(),
            ui::paint(ui::BOLD, &changed.path)
        ));
        let coloured = ui::diff(&changed.diff);
        // An expected result may be long, but no line of what an agent reads or runs is approved unseen.
        let most = if changed.path.starts_with("tests/") {
            MOST_DIFF_LINES
        } else {
            usize::MAX
        };
        let mut hunks = coloured.lines().skip(2);
        lines.extend(hunks.by_ref().take(most).map(|line| format!("    {line}")));
        lines.extend(
            Some(hunks.count())
                .filter(|&rest| rest > 0)
                .map(|rest| format!("    … and {}", ui::count(rest, "more line"))),
        );
    }
    if lines.is_empty() {
        "  no file differs".to_owned()
    } else {
        lines.join("\n")
    }
}

/// The flagged files come last, nearest to the question.
fn carried(files: &[Carried]) -> Option<String> {
    let (flagged, plain): (Vec<_>, Vec<_>) = files.iter().partition(|file| !file.flags.is_empty());
    let row = |file: &&Carried| {
        let flags = if file.flags.is_empty() {
            String::new()
        } else {
            ui::paint(ui::WARN, file.flags.join("; "))
        };
        [
            format!("  {}", ui::line(&file.place, usize::MAX)),
            HumanBytes(file.bytes).to_string(),
            flags,
        ]
    };
    let look = if flagged.is_empty() {
        String::new()
    } else {
        format!("; look at the last {}", flagged.len())
    };
    let title = format!(
        "Whoever gets the skill gets this data of yours ({}{look}):",
        ui::count(files.len(), "file")
    );
    (!files.is_empty()).then(|| {
        format!(
            "{title}\n{}",
            ui::table(&[], plain.iter().chain(&flagged).map(row))
        )
    })
}

fn warnings(checked: &Checked) -> Option<String> {
    let line = |warning: &String| {
        format!(
            "{} {}",
            ui::paint(ui::WARN.bold(), "warning:"),
            ui::text(warning)
        )
    };
    (!checked.warnings.is_empty()).then(|| {
        checked
            .warnings
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    })
}

pub(crate) fn ending(checked: &Checked, ending: Ending, library_flags: &str) {
    let Checked { name, version, .. } = checked;
    let place = ui::path(&checked.path);
    match ending {
        Ending::Promoted => {
            let link = checked
                .link
                .as_ref()
                .map(|link| format!(", linked from {}", ui::path(link)));
            out!(
                "{} {name} {version} to {place}{}",
                ui::paint(ui::GOOD.bold(), "Promoted"),
                link.unwrap_or_default()
            );
            let undo = if checked.replaces.is_some() {
                format!("rollback {name}")
            } else {
                format!("remove {name} --skill")
            };
            out!(
                "To undo: {}",
                ui::paint(ui::CODE, format!("skillrec {undo}{library_flags}"))
            );
        }
        Ending::Unchanged => out!("{name} {version} in {place} already has these files."),
        Ending::DryRun => out!("The gate would let {name} through. Nothing was installed."),
        Ending::Declined => note!("Nothing was installed."),
        Ending::Refused => {
            warnings(checked)
                .iter()
                .for_each(|warnings| note!("{warnings}"));
            let reasons = ui::count(checked.refusals.len(), "reason");
            note!(
                "\n{} `{name}` was not promoted, for {reasons}",
                ui::paint(ui::BAD.bold(), "refused:")
            );
            note!("{}", refusals(&checked.refusals));
        }
    }
}

/// Each reason, with its remedy.
pub(crate) fn refusals(refusals: &[Refusal]) -> String {
    let mut lines = Vec::new();
    for refusal in refusals {
        lines.push(format!(
            "  - {}",
            ui::text(&refusal.reason).replace('\n', "\n    ")
        ));
        if !refusal.remedy.is_empty() {
            lines.push(format!(
                "    {} {}",
                ui::paint(ui::CODE.bold(), "hint:"),
                ui::text(&refusal.remedy)
            ));
        }
    }
    lines.join("\n")
}
