//! `skillrec show`.

use std::path::Path;

use library::drafts::Draft;
use recorder::{Mode, Origin, Recording, Step};
use serde_json::{Value, json};
use snapshot::{Change, Entry};

use crate::error::{Result, Status};
use crate::output::{self, local_time};
use crate::settings::DraftsArg;
use crate::ui::{self, out};

/// Lines of a step's output, and of its changes, that are shown without `--full`.
const SHORT: usize = 6;

/// Show a recording's steps, with their output and the files they changed, and the state of its draft
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillrec show sales-report\n  skillrec show sales-report --json"
)]
pub(crate) struct Args {
    /// A recording, or a draft
    name: String,
    /// Show all output and every changed file
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let recordings = settings.recordings()?;
    let mut drafts = Draft::all(&settings);
    let name = match drafts.iter().find(|draft| draft.name == args.name) {
        Some(draft) if !recordings.has(&args.name) => {
            draft.recording.clone().filter(|name| recordings.has(name))
        }
        _ => Some(args.name.clone()),
    };
    drafts.retain(|draft| {
        draft.name == args.name || name.as_ref().is_some_and(|name| draft.is_from(name))
    });
    let recording = name.map(|name| recordings.outline(&name)).transpose()?;

    if args.json {
        let mut shown = recording
            .as_ref()
            .map_or_else(|| json!({"name": args.name, "steps": []}), describe);
        shown["drafts"] = serde_json::to_value(&drafts)?;
        ui::json(&shown)?;
        return Ok(Status::Success);
    }
    match &recording {
        Some(recording) => print(recording, if args.full { usize::MAX } else { SHORT }),
        None => out!("The recording of this draft is not here."),
    }
    out!();
    for draft in &drafts {
        out!(
            "Draft {}: {}, in {}",
            ui::paint(ui::BOLD, &draft.name),
            output::draft::state(draft),
            ui::path(&draft.path)
        );
    }
    if drafts.is_empty() {
        out!(
            "Not drafted yet: {}",
            ui::paint(ui::CODE, format!("skillrec draft {}", args.name))
        );
    }
    Ok(Status::Success)
}

fn describe(recording: &Recording) -> Value {
    let step = |step: &Step| {
        let change = |change: &Change| {
            json!({
                "path": change.path.to_string(),
                "change": verb(&change.before, &change.after),
            })
        };
        let outside = |file: &recorder::Outside| {
            json!({
                "path": file.path.to_string_lossy(),
                "change": verb(&file.before, &file.after),
            })
        };
        json!({
            "index": step.index,
            "command": step.command,
            "exit": step.exit,
            "output": step.output,
            "output_cut": step.output_cut,
            "cwd": step.cwd.to_string_lossy(),
            "ended_in": step.ended_in.as_deref().map(Path::to_string_lossy),
            "exported": step.exported,
            "typed": step.typed,
            "started": step.started,
            "seconds": step.duration.as_secs_f64(),
            "mode": step.mode,
            "answers": step.answers,
            "asked_password": step.asked_password,
            "changes": step.changes.iter().map(change).collect::<Vec<_>>(),
            "outside": step.outside.iter().map(outside).collect::<Vec<_>>(),
        })
    };
    json!({
        "name": recording.name,
        "goal": recording.goal,
        "origin": recording.origin,
        "shell": recording.shell,
        "workspace": recording.workspace.to_string_lossy(),
        "began_in": recording.began_in,
        "started": recording.started,
        "has_start_state": recording.start.is_some(),
        "borrowed": recording.borrowed,
        "secrets": recording.secrets,
        "warnings": recording.warnings,
        "steps": recording.steps.iter().map(step).collect::<Vec<_>>(),
    })
}

fn print(recording: &Recording, lines: usize) {
    let goal = recording.goal.as_deref().unwrap_or("(no goal)");
    out!(
        "{}: {}",
        ui::paint(ui::BOLD, &recording.name),
        ui::text(goal)
    );
    let how = match &recording.origin {
        Origin::Recorded => format!("recorded in {}", recording.shell),
        Origin::Imported { format, .. } => format!("imported from {}", ui::text(format)),
    };
    let place = match recording.start {
        Some(_) => format!("in {}", ui::text(&recording.workspace.to_string_lossy())),
        None => "with no start state".to_owned(),
    };
    out!(
        "{}, {how} on {}, {place}",
        ui::count(recording.steps.len(), "step"),
        local_time(recording.started)
    );
    let borrowed: Vec<String> = recording.borrowed.iter().map(ToString::to_string).collect();
    let secrets: Vec<String> = recording
        .secrets
        .iter()
        .map(|secret| secret.variable.clone())
        .collect();
    for (title, items) in [("Borrowed", borrowed), ("Secrets replaced", secrets)] {
        if !items.is_empty() {
            out!(
                "{title}: {}",
                ui::line(&items.join(", "), lines.saturating_mul(16))
            );
        }
    }
    recording.warnings.iter().for_each(ui::warn);
    for step in &recording.steps {
        out!();
        print_step(step, &recording.workspace, lines);
    }
}

fn print_step(step: &Step, workspace: &Path, lines: usize) {
    let command = match &step.command {
        Some(command) => format!(
            "$ {}",
            ui::paint(ui::BOLD, command.replace('\n', "\n       "))
        ),
        None => ui::paint(ui::DIM, "(changed between commands)"),
    };
    let folder = step.cwd.strip_prefix(workspace).unwrap_or(&step.cwd);
    let remarks = [
        step.exit
            .filter(|exit| *exit != 0)
            .map(|exit| ui::paint(ui::BAD, format!("exit {exit}"))),
        (!folder.as_os_str().is_empty())
            .then(|| ui::paint(ui::DIM, format!("in {}", folder.display()))),
        (step.duration.as_secs() > 0)
            .then(|| ui::paint(ui::DIM, format!("{} s", step.duration.as_secs()))),
        (step.mode == Mode::FullScreen).then(|| ui::paint(ui::DIM, "full screen")),
        (step.mode == Mode::Interactive).then(|| ui::paint(ui::WARN, "interactive")),
        step.asked_password
            .then(|| ui::paint(ui::WARN, "asked for a password")),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    out!(
        "{:>3}  {command}{}",
        step.index,
        if remarks.is_empty() {
            remarks
        } else {
            format!("   [{remarks}]")
        }
    );

    let print_output = |text: &str| {
        print_some(
            text.lines()
                .map(|line| ui::text(line).into_owned())
                .collect(),
            lines,
            "line",
        )
    };
    if step.typed.is_empty() {
        print_output(&step.output);
    }
    for typed in &step.typed {
        out!(
            "       {}{}",
            ui::text(&typed.prompt),
            ui::paint(ui::BOLD, &typed.line)
        );
        print_output(&typed.output);
    }
    let inside = step
        .changes
        .iter()
        .map(|change| (change.path.as_path(), &change.before, &change.after));
    let outside = step
        .outside
        .iter()
        .map(|file| (file.path.as_path(), &file.before, &file.after));
    let change = |(path, before, after): (&Path, &Option<Entry>, &Option<Entry>)| {
        let slash = if after
            .as_ref()
            .or(before.as_ref())
            .is_some_and(Entry::is_dir)
        {
            "/"
        } else {
            ""
        };
        ui::paint(
            ui::CODE,
            format!("{} {}{slash}", verb(before, after), path.display()),
        )
    };
    // The user's own files come before git's.
    let mut files: Vec<_> = inside.chain(outside).collect();
    files.sort_by_key(|(path, ..)| path.iter().any(|name| name == ".git"));
    print_some(files.into_iter().map(change).collect(), lines, "file");
}

fn print_some(items: Vec<String>, most: usize, noun: &str) {
    // Saying that one line is left out takes as much room as showing it.
    let shown = if items.len() - items.len().min(most) > 1 {
        most
    } else {
        items.len()
    };
    items[..shown].iter().for_each(|item| out!("       {item}"));
    if shown < items.len() {
        out!(
            "       {}",
            ui::paint(
                ui::DIM,
                format!("… {} more {noun}s (--full shows them)", items.len() - shown)
            )
        );
    }
}

fn verb(before: &Option<Entry>, after: &Option<Entry>) -> &'static str {
    match (before, after) {
        _ if before == after => "named",
        (None, _) => "created",
        (_, None) => "deleted",
        _ => "changed",
    }
}
