//! What one way of confining a process has to offer. A port to another system is one more implementation.

use std::fmt::Debug;
use std::path::Path;

use crate::spec::{Ending, Spec};
use crate::{Kind, Result};

pub trait Backend: Debug + Sync {
    fn kind(&self) -> Kind;

    /// Runs the script of `spec` until it and every process that it started have ended.
    fn run(&self, spec: &Spec) -> Result<Ending>;

    /// What the user can do when the probe fails for the reason `why`.
    fn remedy(&self, why: &str) -> &'static str;

    /// What this machine keeps the backend from doing, although it confines as it should.
    fn limitation(&self) -> Option<Limitation> {
        None
    }

    /// Whether a run can see a folder through an overlay. It may try that in the folder `scratch`.
    fn has_layers(&self, _scratch: &Path) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limitation {
    pub what: &'static str,
    pub remedy: &'static str,
}
