//! `skillrec suggest`.

use std::path::PathBuf;

use library::suggest::{self, Suggestion};

use crate::error::{Result, Status};
use crate::settings::{DraftsArg, LibraryArgs};
use crate::ui::{self, note, out};

/// Find the tasks that you have done at least three times, and that may be worth a skill
///
/// Reads, and never runs or stores, shell histories, Atuin's database, agents' transcripts, and skillrec's own journals
/// and recordings.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec suggest\n  skillrec suggest ~/.zsh_history transcripts/ --json"
)]
pub(crate) struct Args {
    /// Histories, transcripts, or folders of them [default: your own]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show at most this many tasks
    #[arg(long, value_name = "N", default_value_t = 12)]
    limit: usize,
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let (sources, mut unread) = if args.files.is_empty() {
        suggest::own_sources(&settings)?
    } else {
        suggest::read_files(&args.files)
    };
    if sources.commands() == 0 && !args.files.is_empty() && !unread.is_empty() {
        return Err(unread.remove(0));
    }
    unread.iter().for_each(|error| ui::warn(&error.message));
    let library = settings.library(&args.library).ok();
    let tasks = suggest::tasks(
        &sources,
        library.as_ref(),
        &settings.redactor()?,
        args.limit,
    );
    if args.json {
        ui::json(&serde_json::json!({"tasks": tasks}))?;
    } else {
        (1..)
            .zip(&tasks)
            .for_each(|(number, task)| print(number, task));
        note!(
            "Found {} in {}.",
            ui::count(tasks.len(), "repeated task"),
            ui::count(sources.commands(), "command")
        );
    }
    Ok(Status::Success)
}

fn print(number: usize, task: &Suggestion) {
    let day = |time: jiff::Timestamp| time.to_zoned_datetime(jiff::tz::TimeZone::system()).date();
    let dates = task
        .first
        .zip(task.last)
        .map(|(first, last)| format!(", from {} to {}", day(first), day(last)))
        .unwrap_or_default();
    out!(
        "{number}. {}: done {} times{dates}",
        ui::paint(ui::BOLD, &task.name),
        task.count
    );
    task.commands
        .iter()
        .for_each(|command| out!("     {}", ui::line(command, 110)));
    task.varies
        .iter()
        .for_each(|values| out!("   varies: {}", ui::line(&values.join(", "), 100)));
    match &task.skill {
        Some(skill) => out!("   The library has this as {}.", ui::paint(ui::BOLD, skill)),
        None => task
            .next
            .iter()
            .for_each(|command| out!("   {}", ui::paint(ui::CODE, command))),
    }
    out!();
}
