//! The text of each pane.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use verifier::Verdict;

use super::view::{Pane, View};
use super::wrap::Sheet;
use library::review::concerns::ConcernKind;
use library::review::details::{Case, Details, DiffLine, Excerpt, Step};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dim();
pub(super) const GOOD: Style = Style::new().green();
pub(super) const BAD: Style = Style::new().red();
pub(super) const WARN: Style = Style::new().yellow();
pub(super) const CODE: Style = Style::new().cyan();

pub(super) fn text(view: &View, width: usize) -> Vec<Line<'static>> {
    let (details, mut sheet) = (&view.details, Sheet::new(width));
    match view.pane {
        Pane::Summary | Pane::Queue => summary(&mut sheet, details),
        Pane::Steps | Pane::Step => match details.steps.get(view.step) {
            Some(shown) => step(&mut sheet, shown, details.recorded),
            None => sheet.add(
                DIM,
                "This draft has no report, so its recording is unknown.",
            ),
        },
        Pane::Document => source(&mut sheet, &details.document, BOLD),
        Pane::Script => {
            for file in &details.files {
                sheet.gap();
                sheet.add(CODE.bold(), &format!("── {} ──", file.title));
                source(&mut sheet, &file.text, CODE);
            }
        }
        Pane::Cases => {
            details
                .cases
                .iter()
                .for_each(|shown| case(&mut sheet, shown));
            section(&mut sheet, "Masked", details.masks.iter().cloned());
        }
        Pane::Gate => view
            .findings
            .lines()
            .for_each(|line| sheet.add(diff_style(line.trim_start()), line)),
        Pane::Keys => sheet.add(PLAIN, include_str!("keys.txt")),
    }
    if sheet.rows.is_empty() {
        sheet.add(DIM, "There is nothing to show here.");
    }
    sheet.rows
}

fn summary(sheet: &mut Sheet, details: &Details) {
    for concern in &details.concerns {
        let label = match concern.kind {
            ConcernKind::Outside => Span::styled("OUTSIDE  ", BAD.bold()),
            ConcernKind::Failure => Span::styled("FAILURE  ", BAD.bold()),
            ConcernKind::Doubt => Span::styled("doubt    ", WARN.bold()),
            ConcernKind::Note => Span::styled("note     ", DIM),
        };
        sheet.labelled(label, PLAIN, &concern.text);
    }
    if details.concerns.is_empty() {
        sheet.add(GOOD, "No outside effect and no doubt was found.");
    }
    sheet.gap();
    details.facts.iter().for_each(|fact| sheet.add(PLAIN, fact));
    section(sheet, "What it changes", details.effects.iter().cloned());
    let parameters = details.parameters.iter().map(ToString::to_string);
    section(sheet, "Parameters", parameters);
    section(
        sheet,
        "Generalised",
        details.generalisations.iter().map(|made| made.what.clone()),
    );
    section(
        sheet,
        "Proposed",
        details.proposals.iter().flat_map(|one| one.lines()),
    );
    let kept = details.steps.iter().filter(|step| step.kept);
    section(
        sheet,
        "Kept steps",
        kept.map(|step| format!("{:>2}  {}", step.index, step.command)),
    );
}

fn section(sheet: &mut Sheet, title: &str, lines: impl Iterator<Item = String>) {
    for (at, line) in lines.enumerate() {
        if at == 0 {
            sheet.gap();
            sheet.add(BOLD, title);
        }
        sheet.labelled(Span::raw("  "), PLAIN, &line);
    }
}

fn step(sheet: &mut Sheet, step: &Step, recorded: bool) {
    let (fate, style) = if step.kept {
        ("kept", GOOD)
    } else {
        ("dropped", WARN)
    };
    let exit = step
        .exit
        .filter(|&exit| exit != 0)
        .map(|exit| format!(" (exit {exit})"))
        .unwrap_or_default();
    sheet.add(
        style,
        &format!(
            "Step {}{exit} is {fate}, {}: {}",
            step.index, step.reason, step.detail
        ),
    );
    sheet.labelled(Span::styled("$ ", DIM), BOLD, &step.command);
    if !recorded {
        sheet.add(
            DIM,
            "The recording is not on this machine, so its output and diffs are missing.",
        );
    } else if !step.output.is_empty() {
        sheet.labelled(Span::raw("  "), PLAIN, &step.output);
    }
    step.diffs.iter().for_each(|excerpt| diff(sheet, excerpt));
}

/// `marked` is the style of lines that start with `#`: headings, or comments.
fn source(sheet: &mut Sheet, text: &str, marked: Style) {
    text.split_terminator('\n')
        .for_each(|line| sheet.add(if line.starts_with('#') { marked } else { PLAIN }, line));
}

fn case(sheet: &mut Sheet, case: &Case) {
    let label = match case.verdict {
        Some(Verdict::Pass | Verdict::Partial) => Span::styled("ok    ", GOOD.bold()),
        Some(Verdict::Fail) => Span::styled("FAIL  ", BAD.bold()),
        Some(Verdict::Unverified) | None => Span::styled("--    ", WARN.bold()),
    };
    sheet.gap();
    sheet.labelled(
        label,
        BOLD,
        &format!("{} ({}): {}", case.name, case.kind, case.about),
    );
    case.mismatches
        .iter()
        .for_each(|excerpt| diff(sheet, excerpt));
    if !case.stderr.is_empty() {
        sheet.labelled(Span::styled("  said  ", DIM), PLAIN, &case.stderr);
    }
    sheet.labelled(Span::raw("  "), DIM, case.source);
    for excerpt in &case.expected {
        sheet.labelled(Span::raw("  "), CODE, &excerpt.title);
        sheet.labelled(Span::raw("    "), PLAIN, &excerpt.text);
    }
}

fn diff(sheet: &mut Sheet, excerpt: &Excerpt) {
    sheet.labelled(Span::raw("  "), CODE, &excerpt.title);
    for line in excerpt.text.split_terminator('\n') {
        sheet.labelled(Span::raw("    "), diff_style(line), line);
    }
}

fn diff_style(line: &str) -> Style {
    match DiffLine::of(line) {
        DiffLine::Added => GOOD,
        DiffLine::Removed => BAD,
        DiffLine::Header => DIM,
        DiffLine::Context => PLAIN,
    }
}
