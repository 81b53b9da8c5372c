//! File trees, their content store, diffs and restores. Internal to skillrec: no stable interface.

pub mod archive;
mod error;
#[cfg_attr(target_os = "linux", path = "events/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "events/elsewhere.rs")]
mod events;
mod filtered;
mod hash;
mod ingest;
mod kinds;
mod pack;
mod path;
mod restore;
mod rules;
mod scan;
mod store;
pub mod tar_walk;
mod tree;
mod watcher;

pub use error::{Error, Result};
pub use hash::Hash;
pub use kinds::is_cache;
pub use path::{RelPath, path_text};
pub use restore::{remove_all, restore, write_changes};
pub use rules::{Filter, Limits, Rules};
pub use scan::{Capture, Progress, Skip, Skipped, capture, capture_file, rescan, rescan_paths};
pub use store::Store;
pub use tree::{Change, Entry, Tree, apply, below, diff, net};
pub use watcher::Watcher;
