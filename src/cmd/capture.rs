//! `skillrec capture`.

use std::num::NonZeroUsize;

use recorder::agents::{self, Selection};

use crate::error::{Result, Status};
use crate::settings::DraftsArg;
use crate::ui::{self, note};

/// Make a recording of what a connected agent just did in this project, then draft a skill from it and verify that
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skillrec capture release-notes
  skillrec capture add-endpoint --requests 3 --goal \"Add an endpoint with its test\"")]
pub(crate) struct Args {
    /// The name of the recording and its skill: lower-case letters, digits and hyphens
    name: String,
    /// How many of the conversation's latest requests the task took. A chat, or the request to make a skill, does not count
    #[arg(long, value_name = "N", default_value = "1")]
    requests: NonZeroUsize,
    /// Take the request with this number, as `suggest` gives it
    #[arg(long, value_name = "NUMBER", conflicts_with = "requests")]
    number: Option<u32>,
    /// What the task achieves, in one sentence [default: the first request]
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// Only save the recording
    #[arg(long)]
    no_draft: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let redactor = settings.redactor()?;
    let goal = args
        .goal
        .filter(|goal| !goal.trim().is_empty())
        .map(|goal| redactor.request(&goal));
    let selection = args
        .number
        .map_or(Selection::Latest(args.requests.get()), Selection::Number);
    let (recording, requests) = agents::capture(
        &crate::settings::project()?,
        &settings.recordings()?,
        &args.name,
        selection,
        goal,
    )?;
    note!(
        "Saved {} as `{}`, from:",
        ui::count(recording.steps.len(), "step"),
        args.name
    );
    requests.iter().for_each(|request| {
        note!(
            "  request {}: {}",
            request.number,
            ui::line(&request.text, 100)
        )
    });
    recording.warnings.iter().for_each(ui::warn);
    crate::output::draft::draft_or_point_to_it(&settings, &args.name, None, !args.no_draft);
    Ok(Status::Success)
}
