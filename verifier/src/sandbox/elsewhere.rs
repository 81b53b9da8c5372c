//! The platform seam on a system that has no sandbox yet.

use std::path::Path;

use super::cell::{Cell, Ending};
use super::{Error, Kind, Result};

pub(crate) const SANDBOXES: &[Kind] = &[];

pub(crate) fn run(_: &Cell) -> Result<Ending> {
    Err(Error::Setup("replays need Linux".into()))
}

pub(crate) fn remedy(_: Kind, _why: &str) -> &'static str {
    "run skillrec on Linux, for example in a virtual machine"
}

pub(crate) fn layers_work(_scratch: &Path) -> bool {
    false
}

pub(crate) fn is_opaque(_dir: &Path) -> bool {
    false
}

pub(crate) fn mark_deleted(_path: &Path) -> bool {
    false
}

pub(crate) fn flush(_dir: &Path) -> std::io::Result<()> {
    Ok(())
}
