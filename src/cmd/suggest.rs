//! `skillrec suggest`.

use std::path::PathBuf;

use library::chores::{History, Survey};
use library::suggest::{self, Sources, Suggestion};

use crate::error::{Result, Status};
use crate::settings::{DraftsArg, LibraryArgs, Settings};
use crate::ui::{self, note, out};

/// Find the tasks that you have done at least three times, and that may be worth a skill
///
/// Reads, and never runs or stores, shell histories, Atuin's database, agents' transcripts, and skillrec's own journals
/// and recordings; or, with --commits, the history of the repository around this folder.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec suggest\n  skillrec suggest --commits\n  skillrec suggest ~/.zsh_history transcripts/ --json"
)]
pub(crate) struct Args {
    /// Histories, transcripts, or folders of them [default: your own]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Find the chores among this repository's commits
    #[arg(long, conflicts_with = "files")]
    commits: bool,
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
    let (library, redactor) = (settings.library(&args.library).ok(), settings.redactor()?);
    let (tasks, [found, read]) = if args.commits {
        let survey = Survey::of(
            &History::around(&std::env::current_dir()?)?,
            library.as_ref(),
        )?;
        survey.warnings.iter().for_each(ui::warn);
        let chores = survey.suggestions(&redactor, args.limit);
        let counts = [(chores.len(), "chore"), (survey.commits(), "commit")];
        (chores, counts)
    } else {
        let sources = sources(&args.files, &settings)?;
        let tasks = suggest::tasks(&sources, library.as_ref(), &redactor, args.limit);
        let counts = [
            (tasks.len(), "repeated task"),
            (sources.commands(), "command"),
        ];
        (tasks, counts)
    };
    if args.json {
        ui::json(&serde_json::json!({"tasks": tasks}))?;
        return Ok(Status::Success);
    }
    (1..)
        .zip(&tasks)
        .for_each(|(number, task)| print(number, task));
    let [found, read] = [found, read].map(|(number, noun)| ui::count(number, noun));
    note!("Found {found} in {read}.");
    if args.commits && tasks.iter().any(|task| task.skill.is_none()) {
        note!("Next: {}", ui::paint(ui::CODE, "skillrec import --chores"));
    }
    Ok(Status::Success)
}

fn sources(files: &[PathBuf], settings: &Settings) -> Result<Sources> {
    let (sources, mut unread) = if files.is_empty() {
        suggest::own_sources(settings)?
    } else {
        suggest::read_files(files)
    };
    if sources.commands() == 0 && !files.is_empty() && !unread.is_empty() {
        return Err(unread.remove(0));
    }
    unread.iter().for_each(|error| ui::warn(&error.message));
    Ok(sources)
}

fn print(number: usize, task: &Suggestion) {
    // A commit's time is already that of its author's own clock.
    let zone = match task.chore {
        Some(_) => jiff::tz::TimeZone::UTC,
        None => jiff::tz::TimeZone::system(),
    };
    let day = |time: jiff::Timestamp| time.to_zoned_datetime(zone.clone()).date();
    let dates = task
        .first
        .zip(task.last)
        .map(|(first, last)| format!(", from {} to {}", day(first), day(last)))
        .unwrap_or_default();
    let is_bots = task.chore.as_ref().is_some_and(|chore| chore.bot);
    out!(
        "{number}. {}: done {} times{dates}{}",
        ui::paint(ui::BOLD, &task.name),
        task.count,
        if is_bots { "; a bot does this" } else { "" }
    );
    match &task.chore {
        Some(chore) => {
            out!("     latest: {}", ui::line(&chore.subject, 100));
            out!("     changes {}", ui::line(&chore.files.join(", "), 100));
        }
        None => (task.commands.iter()).for_each(|command| out!("     {}", ui::line(command, 110))),
    }
    for values in &task.varies {
        let values: Vec<String> = values.iter().map(|value| ui::line(value, 32)).collect();
        out!("   varies: {}", ui::line(&values.join(", "), 100));
    }
    match &task.skill {
        Some(skill) => out!("   The library has this as {}.", ui::paint(ui::BOLD, skill)),
        None => task
            .next
            .iter()
            .for_each(|command| out!("   {}", ui::paint(ui::CODE, command))),
    }
    out!();
}
