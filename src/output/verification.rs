//! The reports of verification, for a person.

use library::gate::VerifiedSkill;
use verifier::cases::StandInKind;
use verifier::{CaseReport, Report, Verdict};

use crate::error::{Error, Status};
use crate::ui::{self, out};

/// More would push the verdict off the screen; `--json` has them all.
const MOST_MISMATCHES: usize = 20;
const MOST_MASKS: usize = 20;

/// A verdict in its colour.
pub(crate) fn verdict(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Pass => ui::GOOD,
        Verdict::Partial | Verdict::Unverified => ui::WARN,
        Verdict::Fail => ui::BAD,
    };
    ui::paint(style.bold(), verdict)
}

pub(crate) fn print(report: &Report) {
    print_with(report, |_| true);
}

/// The same, with only the cases that `is_listed` holds for.
pub(crate) fn print_with(report: &Report, is_listed: impl Fn(&CaseReport) -> bool) {
    for (index, case) in report
        .cases
        .iter()
        .enumerate()
        .filter(|(_, case)| is_listed(case))
    {
        print_case(case, &report.cases[..index]);
    }
    let masks: std::collections::BTreeSet<_> =
        report.cases.iter().flat_map(|case| &case.masks).collect();
    for mask in masks.iter().take(MOST_MASKS) {
        out!("  {}", ui::paint(ui::DIM, format!("masked in {mask}")));
    }
    rest(masks.len(), MOST_MASKS, "masks")
        .iter()
        .for_each(|line| out!("{line}"));
    for step in &report.stood_in {
        if step.kind == StandInKind::HandOver {
            out!("  handed to the agent: {}", ui::line(&step.title, 100));
            continue;
        }
        out!(
            "  step {} was mocked, not run: {}",
            step.step,
            ui::line(&step.title, 100)
        );
    }
    out!(
        "{}: {} ({})",
        ui::paint(ui::BOLD, &report.name),
        verdict(report.verdict),
        ui::text(&summary(report))
    );
    for note in report.notes.iter().filter(|note| **note != summary(report)) {
        out!("  {}", ui::text(note));
    }
}

fn print_case(case: &CaseReport, earlier: &[CaseReport]) {
    let mark = match case.verdict {
        Verdict::Pass | Verdict::Partial => ui::paint(ui::GOOD, "ok  "),
        Verdict::Unverified => ui::paint(ui::WARN, "--  "),
        Verdict::Fail => ui::paint(ui::BAD, "FAIL"),
    };
    let about = match &case.note {
        _ if case.is_flaky() => format!("flaky: {} of {} runs failed", case.failures, case.runs),
        Some(note) => format!("proves nothing: {note}"),
        None => case.about.clone(),
    };
    let about = if about.is_empty() {
        about
    } else {
        format!("  {}", ui::paint(ui::DIM, ui::line(&about, 150)))
    };
    out!("  {mark}  {}{about}", ui::line(&case.name, 60));
    match earlier
        .iter()
        .find(|other| !case.mismatches.is_empty() && other.mismatches == case.mismatches)
    {
        Some(same) => out!(
            "    the same differences as in {}",
            ui::line(&same.name, 60)
        ),
        None => mismatches(case, MOST_MISMATCHES)
            .iter()
            .for_each(|line| out!("{line}")),
    }
}

/// The lines that show a case's first differences, and what its script said.
pub(crate) fn mismatches(case: &CaseReport, most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for mismatch in case.mismatches.iter().take(most) {
        lines.push(format!(
            "    {}: {}",
            ui::paint(ui::BOLD, &mismatch.path),
            ui::text(&mismatch.summary)
        ));
        lines.extend(
            ui::diff(&mismatch.diff)
                .lines()
                .map(|line| format!("      {line}")),
        );
    }
    lines.extend(rest(case.mismatches.len(), most, "differences"));
    if !case.stderr.is_empty() {
        lines.push("    the script said:".into());
        lines.extend(
            case.stderr
                .lines()
                .map(|line| format!("      {}", ui::paint(ui::DIM, line))),
        );
    }
    lines
}

fn rest(total: usize, shown: usize, what: &str) -> Option<String> {
    (total > shown).then(|| {
        format!(
            "    … and {} more {what}; --json lists them all",
            total - shown
        )
    })
}

/// One line on what the verdict rests on.
pub(crate) fn summary(report: &Report) -> String {
    let cases = ui::count(report.cases.len(), "case");
    let failed = report
        .cases
        .iter()
        .filter(|case| case.verdict == Verdict::Fail);
    let mut parts = match report.verdict {
        Verdict::Fail => vec![format!("{} of {cases} failed", failed.clone().count())],
        Verdict::Unverified => {
            let why = report
                .notes
                .first()
                .or(report.cases.iter().find_map(|case| case.note.as_ref()));
            return why.map_or("nothing was proven".into(), String::clone);
        }
        Verdict::Pass | Verdict::Partial => vec![format!("{cases} matched")],
    };
    let runs = report.cases.iter().map(|case| case.runs).max().unwrap_or(0);
    if report.verdict == Verdict::Fail {
        parts.extend(
            failed
                .clone()
                .all(CaseReport::is_flaky)
                .then(|| "flaky".into()),
        );
    } else {
        parts.extend((runs > 1).then(|| format!("steady over {runs} runs")));
        parts.extend((report.steps > 0).then(|| {
            format!(
                "{} of {} ran",
                report.steps_run,
                ui::count(report.steps, "step")
            )
        }));
    }
    parts.extend(report.cached.then(|| "cached".into()));
    parts.extend(report.accepted.then(|| "accepted at promotion".into()));
    parts.join(", ")
}

/// One line on a skill's verdict, or on what kept it from having one or from passing the gate.
pub(crate) fn why(skill: &VerifiedSkill) -> String {
    let verified = skill.result.as_ref().map_or_else(Error::sentence, summary);
    match (skill.refusals().first(), &skill.audit) {
        (Some(refusal), _) => format!("refused: {}", refusal.reason),
        (None, Some(audit)) if audit.accepted_unverified => {
            format!("accepted at promotion: {verified}")
        }
        (None, _) => verified,
    }
}

/// A skill's report or error, and what `--gate` found.
pub(crate) fn print_one(skill: &VerifiedSkill) {
    match &skill.result {
        Ok(report) => print(report),
        Err(error) => {
            out!("  {}", ui::text(&error.sentence()));
            error
                .hints
                .iter()
                .for_each(|hint| out!("  hint: {}", ui::text(hint)));
        }
    }
    if !skill.refusals().is_empty() {
        out!(
            "{}\n{}",
            ui::paint(ui::BAD.bold(), "The gate refuses it:"),
            super::promotion::refusals(skill.refusals())
        );
    } else if let Some(audit) = &skill.audit {
        let approver = audit.signer.as_ref().or(audit.approver.as_ref());
        let by = approver.map(|name| format!(" by {}", ui::line(name, 120)));
        out!("It is as it was promoted{}.", by.unwrap_or_default());
    }
}

/// What went wrong with each skill, and then a table of them all.
pub(crate) fn print_many(checked: &[VerifiedSkill]) {
    for skill in checked
        .iter()
        .filter(|skill| skill.status() != Status::Success)
    {
        out!("{}", ui::paint(ui::BOLD, ui::path(&skill.path)));
        print_one(skill);
        out!();
    }
    let row = |skill: &VerifiedSkill| {
        [
            ui::line(&skill.name(), 64),
            verdict(skill.verdict()),
            ui::line(&why(skill), 80),
        ]
    };
    if !checked.is_empty() {
        out!(
            "{}",
            ui::table(&["skill", "verdict", "why"], checked.iter().map(row))
        );
    }
    out!("{}", tally(checked));
}

pub(crate) fn tally(checked: &[VerifiedSkill]) -> String {
    let counts = [
        Verdict::Pass,
        Verdict::Partial,
        Verdict::Unverified,
        Verdict::Fail,
    ]
    .into_iter()
    .filter_map(|verdict| {
        let count = checked
            .iter()
            .filter(|skill| skill.verdict() == verdict)
            .count();
        (count > 0).then(|| format!("{count} {verdict}"))
    });
    let refused = checked
        .iter()
        .filter(|skill| !skill.refusals().is_empty())
        .count();
    let refused = if refused > 0 {
        format!("; the gate refuses {refused}")
    } else {
        String::new()
    };
    match checked.len() {
        0 => "no skill to verify".into(),
        total => format!(
            "{}: {}{refused}",
            ui::count(total, "skill"),
            counts.collect::<Vec<_>>().join(", ")
        ),
    }
}
