//! Changing the user's `skillrec.toml`, keeping its comments.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table};

use super::file::{File, read_text, unreadable};
use crate::error::Result;

/// Gives keys of the `[model]` table a value, or removes those that have none.
pub fn save_model(path: &Path, values: &[(&str, Option<&str>)]) -> Result<()> {
    let mut document: DocumentMut = read_text(path)?
        .parse()
        .map_err(|error| unreadable(path, error))?;
    let model = document.entry("model").or_insert(Item::Table(Table::new()));
    let model = model
        .as_table_like_mut()
        .ok_or_else(|| unreadable(path, "`model` is not a table"))?;
    for (key, value) in values {
        match value {
            Some(value) => model.insert(key, toml_edit::value(*value)),
            None => model.remove(key),
        };
    }
    let text = document.to_string();
    File::parse(&text).map_err(|cause| unreadable(path, cause))?;
    super::save(path, &text)
}
