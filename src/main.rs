//! The `skillrec` command: reads the arguments and hands them to one verb.

mod cmd;
mod error;
mod output;
mod settings;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cmd::Cli::from_arguments().run() {
        Ok(status) => status.into(),
        Err(error) => error::report(&error),
    }
}
