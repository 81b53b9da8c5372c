//! File trees, their content store, diffs and restores. Internal to skillrec: no stable interface.

mod error;
mod hash;
mod pack;
mod path;
mod store;
mod tree;

pub use error::{Error, Result};
pub use hash::Hash;
pub use path::{RelPath, path_text};
pub use store::Store;
pub use tree::{Change, Entry, Tree, apply, below, diff, net};
