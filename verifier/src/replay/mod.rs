//! Runs scripts on private copies of a start state.

mod job;

pub use job::{Attempt, End, Job, Limit, Limits, Pins, Places, Reach, Run, Start};

use crate::sandbox::{self, Sandbox};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// A start state made ready for many runs, each on a fresh copy.
#[derive(Debug)]
pub struct Stage {
    sandbox: Sandbox,
    start: Start,
}

impl Stage {
    pub fn new(sandbox: &Sandbox, start: Start) -> Result<Self> {
        Ok(Self { sandbox: sandbox.clone(), start })
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub fn run(&self, _job: &Job) -> Result<Run> {
        Err(sandbox::Error::Unavailable.into())
    }
}
