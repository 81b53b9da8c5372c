//! `skillrec reject`.

use library::drafts::Rejection;
use serde_json::json;

use crate::error::{Result, Status};
use crate::settings::DraftsArg;
use crate::ui::{self, out};

/// Turn a draft down, with a reason
///
/// Its files stay. It leaves the review queue, `draft --all` passes over its recording, and the gate refuses it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec reject sales-report --reason \"monthly-totals does this already\"\n  \
    skillrec reject sales-report --undo"
)]
pub(crate) struct Args {
    /// The draft
    name: String,
    /// Why, for whoever meets the draft next
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take the rejection back
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let (name, folder) = (&args.name, settings.draft(&args.name)?);
    let rejection = args
        .reason
        .as_deref()
        .map(|reason| Rejection::store(&settings, &folder, reason))
        .transpose()?;
    if args.undo {
        Rejection::take_back(&folder)?;
    }
    if args.json {
        ui::json(&json!({"name": name, "rejected": rejection.map(|rejection| rejection.reason)}))?;
    } else if args.undo {
        out!("{} is back in the queue.", ui::paint(ui::BOLD, name));
    } else {
        out!("Rejected {}.", ui::paint(ui::BOLD, name));
        out!(
            "To undo: {}",
            ui::paint(ui::CODE, format!("skillrec reject {name} --undo"))
        );
    }
    Ok(Status::Success)
}
