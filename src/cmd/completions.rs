//! `skillrec completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::error::{Result, Status};
use crate::ui::out;

/// Print the script that lets a shell complete skillrec's commands and options
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 'source <(skillrec completions bash)' >> ~/.bashrc
  skillrec completions zsh > ~/.zfunc/_skillrec
  skillrec completions fish > ~/.config/fish/completions/skillrec.fish")]
pub(crate) struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub(crate) fn run(args: Args) -> Result {
    // The generator panics when a write fails, as it would on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "skillrec", &mut script);
    out!("{}", String::from_utf8_lossy(&script).trim_end());
    Ok(Status::Success)
}
