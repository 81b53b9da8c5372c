//! `skillrec disconnect`.

use recorder::agents::{Agent, install};

use crate::error::{Result, Status};
use crate::output::connection;
use crate::ui::{self, note};

/// Stop recording a coding agent in this project, and take out what `connect` added
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec disconnect claude")]
pub(crate) struct Args {
    /// claude, codex, gemini or opencode
    agent: Agent,
}

pub(crate) fn run(Args { agent }: Args) -> Result {
    let project = crate::settings::project()?;
    if !project.is_connected(agent) {
        note!("{agent} is not connected here.");
        return Ok(Status::Success);
    }
    let plan = install::disconnect(&project, agent)?;
    connection::show(&plan.changes);
    let project = plan.apply()?;
    note!("Disconnected {agent}.");
    if project.journal_folder().exists() {
        ui::hint("the journal stays until you run `skillrec remove --journal`");
    }
    Ok(Status::Success)
}
