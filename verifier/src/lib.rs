//! Replay, comparison and test cases. Internal to skillrec: no stable interface.

pub mod cases;
pub mod cassette;
mod error;
pub mod hook;
pub mod outcome;
pub mod replay;
pub mod verify;

pub use error::{Error, Result};
pub use outcome::content::document;
pub use sandbox;
pub use verify::{CaseReport, Options, Report, Verdict, verify, verify_on};
