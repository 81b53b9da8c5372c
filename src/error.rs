//! How a verb ends: with a status, or with an error on stderr.

use std::process::ExitCode;

pub(crate) use library::{Error, Result, Status};

use crate::ui::{self, note};

/// Prints the error with its causes and hints, and gives the exit code of an error.
pub(crate) fn report(error: &Error) -> ExitCode {
    note!(
        "{} {}",
        ui::paint(ui::BAD.bold(), "error:"),
        ui::text(&error.message)
    );
    error
        .causes
        .iter()
        .flat_map(|cause| cause.lines())
        .for_each(|line| note!("  {}", ui::text(line)));
    error.hints.iter().for_each(ui::hint);
    ExitCode::from(2)
}
