//! An error says what happened and why. Its hints say what to do about it.

use std::error::Error;

/// An error that may know its remedy. An error that wraps another passes that one's hints on.
pub trait Hint: Error {
    /// What the user can do about it.
    fn hint(&self) -> Option<String> {
        None
    }

    /// Everything to show. Only an error with several remedies implements this.
    fn hints(&self) -> Vec<String> {
        self.hint().into_iter().collect()
    }
}

impl Hint for std::io::Error {}
impl Hint for serde_json::Error {}

/// An error and its causes on one line.
pub fn sentence(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
