//! `skillrec unpack`.

use std::path::PathBuf;

use crate::error::{Result, Status};
use crate::settings;
use crate::ui::{self, out};

/// Take in a recording that was packed on another machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec unpack sales-report.skillrec")]
pub(crate) struct Args {
    /// The file that `skillrec pack` wrote
    file: PathBuf,
    /// The name of the recording here [default: its own]
    #[arg(long)]
    name: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let recording =
        library::pack::unpack(&settings::load(None)?, &args.file, args.name.as_deref())?;
    let (name, steps) = (&recording.name, recording.steps.len());
    recording.warnings.iter().for_each(ui::warn);
    if args.json {
        ui::json(&serde_json::json!({"name": name, "steps": steps}))?;
    } else {
        out!("Saved {} as `{name}`.", ui::count(steps, "step"));
        out!(
            "Next: {}",
            ui::paint(ui::CODE, format!("skillrec draft {name}"))
        );
    }
    Ok(Status::Success)
}
