//! `skillrec man`.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;

use super::Cli;
use crate::error::{Error, Result, Status};
use crate::ui::{self, out};

/// Write the manual pages: skillrec(1), and one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec man ~/.local/share/man/man1")]
pub(crate) struct Args {
    /// Where to write them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: Args) -> Result {
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
        .map_err(|error| {
            Error::new(format!(
                "cannot write the manual pages to {}",
                folder.display()
            ))
            .because(error)
            .hint("name a folder that you can write, such as ~/.local/share/man/man1")
        })?;
    out!("Wrote the manual pages to {}", ui::path(&folder));
    Ok(Status::Success)
}
