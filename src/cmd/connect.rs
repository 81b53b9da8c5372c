//! `skillrec connect`.

use std::path::PathBuf;

use library::git::Repository;
use recorder::agents::Agent;
use recorder::agents::install::{self, FileChange};

use crate::error::{Error, Result, Status};
use crate::output::connection;
use crate::ui::{self, note};

/// Keep a private journal of what a coding agent does in this project, so that `capture` can make a skill of it
///
/// Adds hooks to the agent's settings in this folder, and a skill with which the agent can use skillrec. Nothing is
/// recorded for another user, or in another clone.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec connect claude")]
pub(crate) struct Args {
    /// claude, codex, gemini or opencode
    agent: Agent,
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Also change a settings file that git tracks. The hooks hold paths of this machine, so do not commit them
    #[arg(long)]
    edit_tracked: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let Args { agent, yes, .. } = args;
    let project = crate::settings::project()?;
    let folder = std::env::current_dir()?.canonicalize()?;
    let chosen_home = std::env::var_os("SKILLREC_HOME")
        .filter(|home| !home.is_empty())
        .map(std::path::absolute)
        .transpose()?;
    let command = install::hook_command(agent, &program()?, chosen_home.as_deref());
    let plan = install::connect(&project, agent, &folder, &command)?;
    connection::show(&plan.changes);
    note!(
        "Each request, command and changed file of {agent} in {} will be kept, redacted, for up to 14 days in {}.",
        ui::text(&project.root.to_string_lossy()),
        ui::path(&project.journal_folder())
    );
    if !args.edit_tracked {
        ask_about_tracked_files(&plan.changes, yes)?;
    }
    if !(yes
        || (plan.changes.is_empty() && project.is_connected(agent))
        || ui::confirm(&format!("Connect {agent}?"))?)
    {
        return Err(Error::new("nothing was changed"));
    }
    plan.apply()?;
    note!(
        "Connected. Start {agent} anew. It must be version {} or later. After a task, ask it to make a skill, or run {}.",
        agent.oldest_version(),
        ui::paint(ui::CODE, "skillrec capture NAME")
    );
    match agent {
        Agent::Codex => ui::hint(
            "Codex skips new hooks until you approve them with /hooks, in a project that you trust",
        ),
        Agent::Gemini => {
            ui::hint("Gemini CLI runs a project's hooks only in a folder that you trust")
        }
        Agent::Claude | Agent::OpenCode => {}
    }
    Ok(Status::Success)
}

/// A change to such a file would slip into the next `git commit -a`, so `--yes` does not cover it.
fn ask_about_tracked_files(changes: &[FileChange], yes: bool) -> Result<()> {
    let is_tracked = |change: &&FileChange| {
        let file = skill::places::resolve(&change.path);
        let tracked = Repository::around(&file).and_then(|repository| repository.tracked(&file));
        tracked.is_ok_and(|files| !files.is_empty())
    };
    for change in changes.iter().filter(is_tracked) {
        let file = ui::path(&change.path);
        let question = format!("git tracks {file}, so the change could be committed. Make it?");
        if yes || !ui::is_interactive() || !ui::confirm(&question)? {
            return Err(
                Error::new(format!("nothing was changed: git tracks {file}"))
                    .because("the hooks hold paths of this machine, and could be committed")
                    .hint("pass --edit-tracked to change it all the same"),
            );
        }
    }
    Ok(())
}

/// The name on `PATH` if that is this program, since an upgrade may move the file that it links to.
fn program() -> Result<PathBuf> {
    let this = std::env::current_exe()?.canonicalize()?;
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("skillrec"))
        .collect::<Vec<_>>();
    Ok(on_path
        .into_iter()
        .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == this))
        .unwrap_or(this))
}
