//! The file that remembers why a draft was turned down.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use common::version;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Settings};
use common::display;

const VERSION: u64 = 1;
const MOST_REASON_CHARS: usize = 2000;

/// It lies beside the draft, so that it travels with a repository of drafts and outlasts a redraft.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    version: u64,
    pub reason: String,
    pub rejected: Timestamp,
}

impl Rejection {
    pub fn file_of(draft: &Path) -> PathBuf {
        draft.with_added_extension("rejected.json")
    }

    /// The rejection of the draft in the folder `draft`, if there is one.
    pub fn read(draft: &Path) -> Result<Option<Self>> {
        let file = Self::file_of(draft);
        version::read_json(&file, "version", VERSION).map_err(|why| {
            Error::new(format!(
                "the rejection {} cannot be read",
                display::path(&file)
            ))
            .because(why)
            .hint("fix that file, or delete it to put the draft back in the queue")
        })
    }

    pub fn store(settings: &Settings, draft: &Path, reason: &str) -> Result<Self> {
        if reason.trim().is_empty() {
            return Err(Error::new("the reason is empty")
                .hint("say in a few words why the draft is not wanted"));
        } else if reason.chars().count() > MOST_REASON_CHARS {
            return Err(Error::new(format!(
                "the reason is longer than {MOST_REASON_CHARS} characters"
            ))
            .hint("shorten it"));
        }
        let rejection = Self {
            version: VERSION,
            reason: settings.redactor()?.text(reason.trim()),
            rejected: Timestamp::now().round(jiff::Unit::Second)?,
        };
        // A file of that name that is no rejection is not ours to replace.
        Self::read(draft)?;
        let file = Self::file_of(draft);
        let text = serde_json::to_string_pretty(&rejection)?;
        atomic::write(&file, text + "\n", Access::Shared).map_err(Error::io("write", &file))?;
        Ok(rejection)
    }

    pub fn take_back(draft: &Path) -> Result<()> {
        let file = Self::file_of(draft);
        // Nor is it ours to delete.
        Self::read(draft)?;
        std::fs::remove_file(&file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(format!("{} was not rejected", display::path(draft)))
                .hint("`skillrec list` shows each draft's state"),
            _ => Error::new(format!("cannot delete {}", display::path(&file))).because(error),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Rejection> {
        let drafts = tempfile::tempdir().unwrap();
        std::fs::write(drafts.path().join("a.rejected.json"), text).unwrap();
        Rejection::read(&drafts.path().join("a")).map(Option::unwrap)
    }

    const FROZEN_V1: &str = "{\n  \"version\": 1,\n  \"reason\": \"重复\",\n  \"rejected\": \"2026-03-02T09:30:00Z\"\n}";

    #[test]
    fn version_1_reads_however_an_editor_saved_it_and_a_newer_one_is_refused() {
        let rejection = parse(FROZEN_V1).unwrap();
        assert_eq!(serde_json::to_string_pretty(&rejection).unwrap(), FROZEN_V1);
        assert_eq!(
            parse(&format!("\u{feff}{}\r\n", FROZEN_V1.replace('\n', "\r\n"))).unwrap(),
            rejection
        );
        assert!(
            parse(r#"{"version": 2}"#)
                .unwrap_err()
                .sentence()
                .contains("newer skillrec")
        );
    }
}
