//! What the gate found, for a person.

use library::gate::{Checked, Refusal};
use serde::Serialize;
use verifier::Verdict;

use super::approval::{Detail, plan, warnings};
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

pub(crate) fn findings(checked: &Checked, detail: Detail) {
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
        out!("\n{}\n", plan(checked, detail));
    }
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
        // An expected result may be long, but no line of what an agent reads or runs is approved
        // unseen.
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
            warnings(checked, Detail::All)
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
