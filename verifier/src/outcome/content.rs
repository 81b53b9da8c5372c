//! A file's content as text that is equal exactly when the content means the same.

use snapshot::{Hash, Store};

use super::{Form, text};
use crate::Result;

/// A larger file is compared by its hash alone.
const LARGEST: u64 = 32 << 20;

pub(super) fn stored(store: &Store, hash: &Hash, size: u64) -> Result<(Form, String)> {
    if size <= LARGEST {
        let bytes = store.read(hash)?;
        if !bytes.contains(&0) {
            return Ok((Form::Text, text::escape(&bytes)));
        }
    }
    Ok((Form::Binary, format!("{size} bytes, blake3 {hash}\n")))
}
