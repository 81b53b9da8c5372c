//! How a verb ends: with a status, or with an error that says what happened, why, and what to do.

use std::any::Any;
use std::fmt::Display;
use std::process::ExitCode;

use common::Hint;

use crate::ui::{self, note};

/// The exit codes of the fixed interface, other than 2, which is an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success,
    /// Unverified, or partial and not accepted.
    Unproven,
    CheckFailed,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::CheckFailed => 1,
            Status::Unproven => 3,
        })
    }
}

/// Something that stopped a verb.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) message: String,
    pub(crate) causes: Vec<String>,
    pub(crate) hints: Vec<String>,
}

pub(crate) type Result<T = Status> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), causes: Vec::new(), hints: Vec::new() }
    }

    pub(crate) fn because(mut self, cause: impl Display) -> Self {
        self.causes.push(cause.to_string());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// What happened and why, on one line.
    pub(crate) fn sentence(&self) -> String {
        [std::slice::from_ref(&self.message), &self.causes].concat().join(": ")
    }

    pub(crate) fn report(&self) -> ExitCode {
        note!("{} {}", ui::paint(ui::BAD.bold(), "error:"), ui::text(&self.message));
        self.causes.iter().flat_map(|cause| cause.lines()).for_each(|line| note!("  {}", ui::text(line)));
        self.hints.iter().for_each(ui::hint);
        ExitCode::from(2)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self { hints: hints_of(&error), ..causes.fold(Self::new(&error), Self::because) }
    }
}

/// The crates' errors know their own remedies; this lets `?` keep them.
fn hints_of(error: &dyn Any) -> Vec<String> {
    if let Some(error) = error.downcast_ref::<skill::Error>() {
        error.hint().into_iter().collect()
    } else if let Some(error) = error.downcast_ref::<recorder::Error>() {
        error.hint().into_iter().collect()
    } else if let Some(error) = error.downcast_ref::<verifier::sandbox::Error>() {
        error.hints()
    } else if let Some(error) = error.downcast_ref::<model::Error>() {
        error.hints()
    } else if let Some(error) = error.downcast_ref::<synthesizer::eval::Error>() {
        error.hints()
    } else {
        Vec::new()
    }
}
