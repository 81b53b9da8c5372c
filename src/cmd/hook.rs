//! `skillrec hook`, which the hooks that `connect` adds run. It is not for people.

use std::process::Command;

use recorder::agents::{self, Agent};

use crate::error::{Result, Status};

/// Hand the payload of an agent's hook, on standard input, to the journal
#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Args {
    #[arg(required_unless_present = "serve")]
    agent: Option<Agent>,
    /// Keep the journal of the project in this folder
    #[arg(long)]
    serve: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let Some(agent) = args.agent else {
        let patterns = || {
            crate::settings::load(None)
                .map(|settings| settings.secret_patterns.clone())
                .map_err(|error| error.sentence())
        };
        agents::serve(&crate::settings::project()?, patterns)?;
        return Ok(Status::Success);
    };
    // Whatever goes wrong, the agent must not notice.
    if let (Ok(home), Ok(program)) = (library::settings::home(), std::env::current_exe()) {
        let mut server = Command::new(program);
        server.args(["hook", "--serve"]).env(
            "SKILLREC_HOME",
            std::path::absolute(&home).unwrap_or_else(|_| home.clone()),
        );
        if let Some(skill) = agents::run_hook(&home, agent, std::io::stdin().lock(), server) {
            library::usage::Log::in_home(&home).note_load(&skill, agent.name());
        }
    }
    Ok(Status::Success)
}
