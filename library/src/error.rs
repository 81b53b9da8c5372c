//! How an operation ends: with a status, or with an error that says what happened, why, and what to
//! do.

use std::any::Any;
use std::fmt::Display;
use std::process::ExitCode;

use common::Hint;

/// The exit codes of the fixed interface, other than 2, which is an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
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

/// Something that stopped an operation.
#[derive(Debug, Clone)]
pub struct Error {
    pub message: String,
    pub causes: Vec<String>,
    pub hints: Vec<String>,
}

pub type Result<T = Status> = std::result::Result<T, Error>;

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            causes: Vec::new(),
            hints: Vec::new(),
        }
    }

    /// For `map_err`: says what could not be done to which file.
    pub fn io(action: &str, path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| {
            Self::new(format!("cannot {action} {}", common::display::path(path))).because(cause)
        }
    }

    pub fn because(mut self, cause: impl Display) -> Self {
        self.causes.push(cause.to_string());
        self
    }

    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// What happened and why, on one line.
    pub fn sentence(&self) -> String {
        [std::slice::from_ref(&self.message), &self.causes]
            .concat()
            .join(": ")
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self {
            hints: hints_of(&error),
            ..causes.fold(Self::new(&error), Self::because)
        }
    }
}

/// The crates' errors know their own remedies; this lets `?` keep them.
fn hints_of(error: &dyn Any) -> Vec<String> {
    macro_rules! hint_of {
        ($($kind:ty),+) => {$(
            if let Some(error) = error.downcast_ref::<$kind>() {
                return error.hints();
            }
        )+};
    }
    hint_of!(
        skill::Error,
        recorder::Error,
        verifier::Error,
        model::Error,
        synthesizer::Error,
        crate::eval::Error
    );
    hint_of!(
        common::version::Newer,
        common::version::Unreadable,
        verifier::sandbox::Error
    );
    Vec::new()
}

/// Says of an I/O error what was being done, and to which file.
pub(crate) trait Doing<T> {
    fn doing(self, action: &str, path: &std::path::Path) -> Result<T>;
}

impl<T, E: Into<std::io::Error>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, action: &str, path: &std::path::Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path)(cause.into()))
    }
}
