//! `skillrec archive`.

use crate::error::{Result, Status};
use crate::settings::{self, LibraryArgs};
use crate::ui::{self, out};

/// Take a skill out of the agents' sight; `skillrec rollback` brings it back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec archive sales-report")]
pub(crate) struct Args {
    /// The installed skill
    name: String,
    /// Accepted for scripts: archiving loses nothing, so it never asks
    #[arg(long, short, hide = true)]
    yes: bool,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let (name, library) = (&args.name, settings::load(None)?.library(&args.library)?);
    library::callers::remove(&library, name)?;
    if args.json {
        ui::json(
            &serde_json::json!({"archived": name, "path": library.folder(name)?.to_string_lossy()}),
        )?;
    } else {
        out!("Archived {}.", ui::paint(ui::BOLD, name));
        out!(
            "To undo: {}",
            ui::paint(
                ui::CODE,
                format!("skillrec rollback {name}{}", args.library.flags())
            )
        );
    }
    Ok(Status::Success)
}
