//! The `skillrec` command: reads the arguments and hands them to one verb.

mod cmd;
mod error;
mod output;
mod settings;
mod ui;

use std::io::ErrorKind;
use std::process::ExitCode;

use recorder::cassette::shim;

fn main() -> ExitCode {
    if let Some(link) = shim::invoked() {
        let why = shim::run(&link);
        eprintln!("{}: {why}", link.file_name().unwrap_or_default().display());
        return ExitCode::from(if why.kind() == ErrorKind::NotFound {
            127
        } else {
            126
        });
    }
    match cmd::Cli::from_arguments().run() {
        Ok(status) => status.into(),
        Err(error) => error::report(&error),
    }
}
