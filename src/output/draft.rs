//! What the user is told about a draft: each decision, the verdict, and what to type next.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use library::drafts::{Draft, DraftOptions, Drafted, Drafter, Question};
use library::verify::status;
use signal_hook::consts::SIGINT;
use synthesizer::Report;
use synthesizer::report::{Doubt, Step};
use verifier::Verdict;

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::ui::{self, out};

const COMMAND_COLUMNS: usize = 52;
/// In a longer recording, the looks and failures are counted and not listed.
const LISTED_STEPS: usize = 40;
const LISTED_DIFFERENCES: usize = 5;

/// Drafts a recording that was just saved.
pub(crate) fn after_recording(settings: &Settings, name: &str) -> Result {
    draft_and_print(
        &Drafter::new(settings)?,
        name,
        &DraftOptions::default(),
        false,
    )
}

pub(crate) fn draft_patiently(
    drafter: &Drafter,
    name: &str,
    options: &DraftOptions,
    json: bool,
) -> Result {
    listen_for_hurry(drafter)?;
    draft_and_print(drafter, name, options, json)
}

/// The first Ctrl-C finishes the draft with what is proven so far, and a second ends skillrec.
fn listen_for_hurry(drafter: &Drafter) -> Result<()> {
    signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&drafter.hurried))?;
    signal_hook::flag::register(SIGINT, Arc::clone(&drafter.hurried))?;
    Ok(())
}

fn draft_and_print(drafter: &Drafter, name: &str, options: &DraftOptions, json: bool) -> Result {
    let report = draft_with_progress(drafter, name, options)?;
    if json {
        ui::json(&report)?;
    } else {
        print(&report, drafter.settings, options.propose.is_some());
    }
    Ok(status(&report.verification))
}

/// At a terminal, shows the inputs and asks what only the person knows. None if nothing was
/// answered.
fn ask_about(report: &Report) -> Result<Option<DraftOptions>> {
    let (questions, mut options) = (Question::about(report), DraftOptions::default());
    if questions.is_empty() || !ui::is_interactive() {
        return Ok(None);
    }
    let inputs: Vec<String> = report
        .parameters
        .iter()
        .map(|it| format!("{} {}", it.flag, it.recorded))
        .collect();
    ui::note!(
        "Inputs: {}",
        ui::text(&if inputs.is_empty() {
            "none".to_owned()
        } else {
            inputs.join(", ")
        })
    );
    for question in questions {
        let answer = ui::ask(&ui::text(&format!("{question} [y/n, Enter skips]")))?;
        match answer.unwrap_or_default().to_lowercase().as_str() {
            "y" | "yes" => question.answer(true, &mut options),
            "n" | "no" => question.answer(false, &mut options),
            _ => {}
        }
    }
    Ok(Some(options).filter(|options| *options != DraftOptions::default()))
}

fn draft_with_progress(drafter: &Drafter, name: &str, options: &DraftOptions) -> Result<Report> {
    let bar = ui::progress(format!("drafting {name}"), None);
    let hurry = || {
        if drafter.hurried.load(Ordering::Relaxed) {
            " (finishing; Ctrl-C again to give up)"
        } else {
            ""
        }
    };
    let drafted = drafter.draft(name, options, &|doing| {
        bar.set_message(format!("drafting {name}: {doing}{}", hurry()))
    });
    drop(bar);
    Ok(match drafted? {
        Drafted::Written(report) => report,
        Drafted::UpToDate(report) => {
            return Err(
                Error::new(format!("draft `{}` exists already", report.name))
                    .because("neither its recording nor its plan has changed since it was written")
                    .hint(format!("run `skillrec draft {name} --force` to replace it")),
            );
        }
        Drafted::Edited(report, files) => {
            let folder = common::shell::quote(&ui::path(&report.path));
            return Err(
                Error::new(format!("draft `{}` was edited by hand", report.name))
                    .because(format!("{} would be lost", files.join(", ")))
                    .hint(format!(
                        "keep the edits with `skillrec draft {name} --propose {folder}`, \
                         or add `--force` to replace it all the same"
                    )),
            );
        }
    })
}

fn print_steps(report: &Report) {
    let kept = report.steps.iter().filter(|step| step.ruling.kept).count();
    out!(
        "{}",
        ui::paint(
            ui::BOLD,
            format!("Kept {kept} of {}", ui::count(report.steps.len(), "step"))
        )
    );
    let listed: Vec<&Step> = report
        .steps
        .iter()
        .filter(|step| step.ruling.kept || report.steps.len() <= LISTED_STEPS)
        .collect();
    out!(
        "{}",
        ui::table(
            &["", "", "command", "why"],
            listed.iter().map(|step| row(step))
        )
    );
    if listed.len() < report.steps.len() {
        out!(
            "`--json` gives the reason for each of the {} dropped steps.",
            report.steps.len() - kept
        );
    }
}

/// Whoever proposed the files has seen the steps already, and is told only what the judge found.
fn print(report: &Report, settings: &Settings, is_proposed: bool) {
    let notes = print_difference(report);
    if !is_proposed {
        print_steps(report);
    }
    let parameters = report
        .parameters
        .iter()
        .filter(|_| !is_proposed)
        .map(ToString::to_string);
    section("Parameters", parameters);
    section(
        "Generalised",
        report
            .generalisations
            .iter()
            .map(|made| format!("{} [{}]", made.what, made.id)),
    );
    section("The model", report.rounds.iter().cloned());
    section("Masked", report.masks.iter().map(ToString::to_string));
    section("Not proven", report.limits.iter().cloned());
    section("Notes", notes.iter().cloned());
    let used = report.tokens.input + report.tokens.output;
    let cost = if used == 0 {
        String::new()
    } else {
        format!(
            " ({} tokens in, {} out)",
            report.tokens.input, report.tokens.output
        )
    };
    let author = if report.author == "built-in" {
        "the built-in writer"
    } else {
        &report.author
    };
    out!(
        "\nDraft {}, written by {}{cost}",
        ui::paint(ui::BOLD, ui::path(&report.path)),
        ui::text(author)
    );
    print_verdict(report, is_proposed);
    next(report, settings, is_proposed);
}

/// The verdict, what it rests on, and what would make it better.
fn print_verdict(report: &Report, is_brief: bool) {
    let mut verification = report.verification.clone();
    let doubts: Vec<String> = report.doubts.iter().map(ToString::to_string).collect();
    verification.notes.retain(|note| !doubts.contains(note));
    let refuted: Vec<_> = report
        .findings
        .iter()
        .filter(|it| it.is_refuted())
        .collect();
    for case in &mut verification.cases {
        if refuted.iter().any(|finding| finding.case() == case.name) {
            case.mismatches.clear();
            case.stderr.clear();
        }
    }
    super::verification::print_with(&verification, |case| {
        !is_brief || case.verdict == Verdict::Fail
    });
    if report.verdict <= Verdict::Partial {
        out!("{}", ui::text(&report.tested()));
    }
    for finding in refuted {
        let again = format!(
            "skillrec verify {} --case {} --keep NEW_FOLDER",
            report.name,
            common::shell::quote(finding.case())
        );
        out!(
            "\n{}\n  to see it: {}",
            ui::text(&finding.to_string()),
            ui::paint(ui::CODE, again)
        );
    }
    let with_cure = |doubt: &Doubt| [doubt.why.clone(), format!("  {}", doubt.cure)];
    section("Open doubts", report.doubts.iter().flat_map(with_cure));
}

/// If the recording does not reproduce, that comes first, with the note that gives the cause. Gives
/// the other notes.
fn print_difference(report: &Report) -> &[String] {
    let Some((cause, others)) = report
        .notes
        .split_first()
        .filter(|_| !report.unreproduced.is_empty())
    else {
        return &report.notes;
    };
    out!(
        "{}",
        ui::paint(
            ui::BAD,
            "Even the whole recording does not give its outcome in a replay:"
        )
    );
    out!("  {}", ui::text(cause));
    for mismatch in report.unreproduced.iter().take(LISTED_DIFFERENCES) {
        out!(
            "  {} {}",
            ui::text(&mismatch.path),
            ui::text(&mismatch.summary)
        );
    }
    out!("");
    others
}

fn row(step: &Step) -> [String; 4] {
    let edit = match step.edited.is_empty() {
        true => "(files changed by another program)".to_owned(),
        false => format!("(edit of {})", step.edited.join(", ")),
    };
    let command = ui::line(step.command.as_deref().unwrap_or(&edit), COMMAND_COLUMNS);
    let why = ui::line(
        &format!("{}: {}", step.ruling.reason, step.ruling.detail),
        80,
    );
    match step.ruling.kept {
        true => [
            step.index.to_string(),
            ui::paint(ui::GOOD, "kept"),
            command,
            why,
        ],
        false => [step.index.to_string(), "dropped".to_owned(), command, why]
            .map(|cell| ui::paint(ui::DIM, cell)),
    }
}

fn section(title: &str, lines: impl Iterator<Item = String>) {
    for (at, line) in lines.enumerate() {
        if at == 0 {
            out!("\n{}", ui::paint(ui::BOLD, title));
        }
        out!("  {}", ui::text(&line));
    }
}

fn next(report: &Report, settings: &Settings, is_proposed: bool) {
    let (name, recording) = (&report.name, &report.recording);
    let (command, why) = match report.verdict {
        Verdict::Pass => (format!("skillrec promote {name}"), ""),
        Verdict::Partial => (
            format!("skillrec promote {name} --accept-partial"),
            ", once you have read what was not proven",
        ),
        Verdict::Unverified => (
            format!("skillrec review {name}"),
            ", since no replay could prove it",
        ),
        Verdict::Fail if is_proposed => (
            format!("skillrec draft {recording} --propose FOLDER"),
            " again, once the script is fixed",
        ),
        Verdict::Fail => (
            format!("skillrec draft {recording} --keep N --drop N"),
            " to overrule the pruning, or edit the draft and verify it",
        ),
    };
    out!("\nNext: {}{why}", ui::paint(ui::CODE, command));
    if report.goal.is_empty() {
        out!(
            "Agents choose a skill by its goal: {}",
            ui::paint(ui::CODE, format!("skillrec draft {recording} --goal \"…\""))
        );
    }
    let is_open = !report.doubts.is_empty() || report.findings.iter().any(|it| it.is_refuted());
    if settings.model.is_some() || is_proposed || !is_open {
        return;
    }
    let is_installed = |name: &&str| {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&folders).any(|folder| folder.join(name).is_file())
    };
    let model = model::agents()
        .find(is_installed)
        .map_or("PROVIDER/NAME".to_owned(), |agent| format!("agent/{agent}"));
    out!(
        "A model could write a script that settles this: {}",
        ui::paint(
            ui::CODE,
            format!("skillrec draft {recording} --force --model {model}")
        )
    );
}

/// A draft's state in a few words.
pub(crate) fn state(draft: &Draft) -> String {
    if let Some(reason) = &draft.rejected {
        return ui::paint(
            ui::BAD,
            format!("rejected: {}", ui::line(reason, COMMAND_COLUMNS)),
        );
    }
    match (&draft.fault, draft.verdict) {
        (Some(fault), _) => ui::paint(ui::BAD, fault.replace('\n', " ")),
        (None, None) => ui::paint(ui::WARN, "no report"),
        (None, Some(verdict)) if !draft.edited.is_empty() => {
            ui::paint(ui::WARN, format!("edited (was {verdict})"))
        }
        (None, Some(Verdict::Pass)) => ui::paint(ui::GOOD, Verdict::Pass),
        (None, Some(Verdict::Fail)) => ui::paint(ui::BAD, Verdict::Fail),
        (None, Some(verdict)) => ui::paint(ui::WARN, verdict),
    }
}

/// What follows a new recording, which may be a further example of `first`. It is saved, so a draft
/// that fails is reported and is no error.
pub(crate) fn draft_or_point_to_it(
    settings: &Settings,
    name: &str,
    first: Option<&str>,
    is_wanted: bool,
) {
    let options = DraftOptions {
        with: first.iter().map(|_| name.to_owned()).collect(),
        ..DraftOptions::default()
    };
    let command = first.map_or(format!("skillrec draft {name}"), |first| {
        format!("skillrec draft {first} --with {name}")
    });
    let with_model = || {
        settings
            .clone()
            .with_model(&crate::settings::ModelArgs::default())
    };
    let draft = |settings: Settings| -> Result<()> {
        let (drafter, name) = (Drafter::new(&settings)?, first.unwrap_or(name));
        listen_for_hurry(&drafter)?;
        let mut report = draft_with_progress(&drafter, name, &options)?;
        if let Some(answers) = ask_about(&report)? {
            report = draft_with_progress(&drafter, name, &answers)?;
        }
        print(&report, &settings, false);
        Ok(())
    };
    if !is_wanted {
        ui::note!("Next: {}", ui::paint(ui::CODE, command));
    } else if let Err(error) = with_model().and_then(draft) {
        crate::error::report(
            &error.hint(format!("the recording is saved; `{command}` tries again")),
        );
    }
}
