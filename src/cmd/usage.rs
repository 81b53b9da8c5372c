//! `skillrec usage`.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use jiff::Timestamp;
use library::usage::{Advice, Log, SkillUsage, Tally};
use serde::Serialize;

use crate::error::{Error, Result, Status};
use crate::output::local_time;
use crate::settings::{self, LibraryArgs};
use crate::ui::{self, out};

/// Show how often each skill ran, where it failed, and which are unused
///
/// It reads the log that `skillrec config usage on` switches on. Nothing leaves this machine.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec usage\n  skillrec usage team-logs/a.jsonl team-logs/b.jsonl --to skills"
)]
pub(crate) struct Args {
    /// Logs to add up, such as those of a team [default: your own]
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Also list the logged skills that are not in the library
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    usage: SkillUsage,
    advice: Vec<Advice>,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = settings::load(None)?;
    let own = Log::in_home(&settings.home);
    let logs = if args.logs.is_empty() {
        Vec::from_iter(Some(own.file()).filter(|log| log.exists()))
    } else {
        args.logs
    };
    let mut tally = Tally::default();
    for log in &logs {
        File::open(log)
            .and_then(|file| tally.add(BufReader::new(file)))
            .map_err(Error::io("read", log))?;
    }
    let (now, mut rows) = (Timestamp::now(), Vec::new());
    for folder in settings.library(&args.library)?.folders()? {
        let name = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let usage = tally.skills.remove(&name).unwrap_or_default();
        // Without a log, nothing is known of any skill.
        let advice = if logs.is_empty() {
            Vec::new()
        } else {
            usage.advice(folder.join("scripts/run.sh").exists(), now)
        };
        rows.push(Row {
            name,
            usage,
            advice,
        });
    }
    if args.all || rows.is_empty() {
        rows.extend(tally.skills.into_iter().map(|(name, usage)| Row {
            name,
            usage,
            advice: Vec::new(),
        }));
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row.usage.runs));
    if args.json {
        ui::json(&serde_json::json!({
            "skills": rows,
            "skipped_lines": tally.skipped,
            "logging": own.is_on(),
        }))?;
        return Ok(Status::Success);
    }
    match rows.is_empty() {
        true => out!("No skill is installed, and none was logged."),
        false => {
            out!(
                "{}",
                ui::table(
                    &["skill", "runs", "failures", "loads", "last used", ""],
                    rows.iter().map(cells)
                )
            )
        }
    }
    if tally.skipped > 0 {
        ui::warn(format!(
            "skipped {} that could not be read",
            ui::count(tally.skipped as usize, "line")
        ));
    }
    if logs.iter().all(|log| *log == own.file()) && !own.is_on() {
        ui::hint("logging is off; `skillrec config usage on` switches it on");
    } else if rows.iter().any(|row| row.advice.contains(&Advice::Unused)) {
        ui::hint(format!(
            "`skillrec archive NAME{}` takes a skill out of the agents' sight",
            args.library.flags()
        ));
    }
    Ok(Status::Success)
}

fn cells(
    Row {
        name,
        usage,
        advice,
    }: &Row,
) -> [String; 6] {
    let steps: Vec<String> = usage
        .failed_steps
        .iter()
        .map(|(step, count)| format!("{count} at step {step}"))
        .collect();
    let steps = if steps.is_empty() {
        String::new()
    } else {
        format!(" ({})", steps.join(", "))
    };
    let words = |advice: &Advice| match advice {
        Advice::Unused if usage.last_used.is_some() => "unused for 30 days",
        Advice::Unused => "unused",
        Advice::OftenFails => "often fails",
        Advice::LoadedNotRun => "loaded, and then not run",
    };
    [
        ui::line(name, 64),
        usage.runs.to_string(),
        ui::line(&format!("{}{steps}", usage.failures), 48),
        usage.loads.to_string(),
        usage.last_used.map_or("never".to_owned(), local_time),
        ui::paint(
            ui::WARN,
            Vec::from_iter(advice.iter().map(words)).join("; "),
        ),
    ]
}
