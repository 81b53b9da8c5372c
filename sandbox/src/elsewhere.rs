//! A system that has no sandbox yet.

use crate::spec::{Ending, Spec};
use crate::{Backend, Error, Kind, Result};

pub(crate) const BACKENDS: &[&dyn Backend] = &[
    &Absent(Kind::Bubblewrap),
    &Absent(Kind::Landlock),
    &Absent(Kind::None),
];

#[derive(Debug)]
struct Absent(Kind);

impl Backend for Absent {
    fn kind(&self) -> Kind {
        self.0
    }

    fn run(&self, _: &Spec) -> Result<Ending> {
        Err(Error::Setup("replays need Linux".into()))
    }

    fn remedy(&self, _why: &str) -> &'static str {
        "verify on Linux, for example in CI or in a virtual machine"
    }
}

/// No backend here has overlays, so no folder is ever a layer.
pub mod layers {
    use std::path::Path;

    pub fn is_opaque(_dir: &Path) -> bool {
        false
    }

    pub fn mark_deleted(_path: &Path) -> bool {
        false
    }

    pub fn flush(_dir: &Path) -> std::io::Result<()> {
        Ok(())
    }
}
