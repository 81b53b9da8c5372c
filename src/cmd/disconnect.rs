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
    let (mut is_done, mut has_journal) = (false, false);
    // A worktree is also connected through its main checkout.
    for project in [Some(&project), project.main.as_deref()]
        .into_iter()
        .flatten()
    {
        let plan = install::disconnect(project, agent)?;
        if project.is_connected(agent) || !plan.changes.is_empty() {
            connection::show(&plan.changes);
            has_journal |= plan.apply()?.has_journal();
            is_done = true;
        }
    }
    if is_done {
        note!("Disconnected {agent}.");
    } else {
        note!("{agent} is not connected here.");
    }
    if has_journal {
        ui::hint("the journal stays until you run `skillrec remove --journal`");
    }
    Ok(Status::Success)
}
