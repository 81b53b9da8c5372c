//! Other systems give no events yet, so the watcher rescans each time.

use std::collections::BTreeSet;
use std::path::Path;

use crate::RelPath;

pub(crate) enum Events {}

impl Events {
    pub(crate) fn start() -> Option<Self> {
        None
    }

    pub(crate) fn watch(&mut self, _root: &Path, _folder: Option<&RelPath>) -> bool {
        match *self {}
    }

    pub(crate) fn take(&mut self) -> Option<BTreeSet<RelPath>> {
        match *self {}
    }
}
