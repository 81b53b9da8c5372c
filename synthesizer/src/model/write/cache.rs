//! Replies kept on disk, so that drafting again costs nothing. Prompts are not kept, only their hashes.
//! Each recording has a folder of its own, so that its replies can go with it.

use std::io;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use serde::{Deserialize, Serialize};

use model::json::Object;

const VERSION: u32 = 1;

pub(super) struct Cache(PathBuf);

/// A reply's path in the cache.
pub(super) struct Key(PathBuf);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    reply: Object,
}

impl Key {
    pub fn of(recording: &str, parts: &[&str]) -> Self {
        Self(Path::new(recording).join(format!(
            "{}.json",
            blake3::hash(parts.join("\0").as_bytes())
        )))
    }
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// A file that is damaged, or of a newer version, is a miss: the reply can always be had again.
    pub fn get(&self, key: &Key) -> Option<Object> {
        let stored: Stored =
            common::version::read_json(&self.path(key), "version", VERSION).ok()??;
        Some(stored.reply)
    }

    pub fn put(&self, key: &Key, reply: &Object) -> io::Result<()> {
        let stored = serde_json::to_vec(&Stored {
            version: VERSION,
            reply: reply.clone(),
        })?;
        atomic::write(&self.path(key), stored, Access::Private)
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.0.join(&key.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_file_of_this_version_is_a_hit() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (
            Cache::new(folder.path().to_owned()),
            Key::of("sort", &["model", "prompt"]),
        );
        cache.put(&key, &Object::new()).unwrap();
        for (stored, is_hit) in [
            (r#"{"version":1,"reply":{"title":"Sort"}}"#, true),
            (r#"{"version":2,"reply":{"title":"Sort"}}"#, false),
            (r#"{"version":1,"reply":{"tit"#, false),
        ] {
            std::fs::write(cache.path(&key), stored).unwrap();
            assert_eq!(
                cache
                    .get(&key)
                    .is_some_and(|reply| reply["title"] == "Sort"),
                is_hit,
                "{stored}"
            );
        }
    }
}
