//! The results of `eval`, kept beside the draft and tied to its bytes.

use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use common::version::{self, Unreadable};
use serde::{Deserialize, Serialize};
use snapshot::Hash;

use super::{Doing, Error, Result, Triggering};

const VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    version: u64,
    /// The draft's [`skill::digest`].
    pub digest: String,
    /// The model of the latest run.
    pub model: String,
    pub triggering: Option<Triggering>,
    /// The same queries, put to an agent that sees no descriptions.
    #[serde(default)]
    pub triggering_by_name: Option<Triggering>,
    pub doing: Option<Doing>,
    /// Whether each trial with the skill succeeded, oldest first, over every run on these bytes.
    /// Running again therefore adds to a poor record, and cannot replace it.
    pub record: Vec<bool>,
}

/// What the gate asks of a draft's trials.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standing {
    pub model: String,
    pub trials: usize,
    pub successes: usize,
    /// How many of the latest trials succeeded in a row.
    pub streak: usize,
}

impl Results {
    /// `NAME.eval.json`, beside the draft: inside, it would change the digest that it is tied to.
    pub fn path(skill_dir: &Path) -> PathBuf {
        skill_dir
            .components()
            .as_path()
            .with_added_extension("eval.json")
    }

    /// Results for a new run, which carry on the record of these bytes.
    pub fn begin(skill_dir: &Path, digest: &Hash, model: &str) -> Result<Self> {
        let record = Self::read(skill_dir, digest)?
            .map(|earlier| earlier.record)
            .unwrap_or_default();
        let (digest, model) = (digest.to_string(), model.to_owned());
        Ok(Self {
            version: VERSION,
            digest,
            model,
            triggering: None,
            triggering_by_name: None,
            doing: None,
            record,
        })
    }

    pub fn add(&mut self, doing: Doing) {
        self.record
            .extend(doing.with_skill.trials.iter().map(|trial| trial.success));
        self.doing = Some(doing);
    }

    /// Whether no query went astray where descriptions were shown, and every trial with the skill
    /// succeeded.
    pub fn is_perfect(&self) -> bool {
        self.triggering
            .iter()
            .flat_map(|triggering| &triggering.queries)
            .all(|choice| choice.right)
            && self
                .doing
                .as_ref()
                .is_none_or(|doing| doing.with_skill.rate.is_perfect())
    }

    pub fn standing(&self) -> Option<Standing> {
        (!self.record.is_empty()).then(|| Standing {
            model: self.model.clone(),
            trials: self.record.len(),
            successes: self.record.iter().filter(|&&success| success).count(),
            streak: self
                .record
                .iter()
                .rev()
                .take_while(|&&success| success)
                .count(),
        })
    }

    /// Replaces the file, whole or not at all.
    pub fn save(&self, skill_dir: &Path) -> Result<()> {
        let file = Self::path(skill_dir);
        let write = || {
            atomic::write(
                &file,
                serde_json::to_string_pretty(self)? + "\n",
                Access::Private,
            )
        };
        write().map_err(|error| Error::Results {
            why: error.to_string(),
            file,
        })
    }

    /// `None` if there are no results, or they are for other bytes.
    fn read(skill_dir: &Path, digest: &Hash) -> Result<Option<Self>> {
        let file = Self::path(skill_dir);
        match version::read_json::<Self>(&file, "version", VERSION) {
            Ok(results) => Ok(results.filter(|results| results.digest == digest.to_string())),
            Err(Unreadable::Newer(source)) => Err(Error::Newer { file, source }),
            Err(other) => Err(Error::Results {
                file,
                why: other.to_string(),
            }),
        }
    }
}

impl Standing {
    /// `None` if no trial was run on the draft as it is now.
    pub fn read(skill_dir: &Path, digest: &Hash) -> Result<Option<Self>> {
        Ok(Results::read(skill_dir, digest)?.and_then(|results| results.standing()))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const FROZEN: &str = include_str!("results-v1.json");

    #[test]
    fn the_first_format_is_read_for_its_own_bytes_only_and_a_newer_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (draft, digest) = (folder.path().join("rank/"), Hash::of(b""));
        fs::write(folder.path().join("rank.eval.json"), FROZEN).unwrap();
        let standing = Standing {
            model: "ollama/known".into(),
            trials: 4,
            successes: 3,
            streak: 2,
        };
        assert_eq!(Standing::read(&draft, &digest).unwrap(), Some(standing));
        assert_eq!(Standing::read(&draft, &Hash::of(b"edited")).unwrap(), None);

        fs::write(
            Results::path(&draft),
            FROZEN.replace("\"version\": 1", "\"version\": 2"),
        )
        .unwrap();
        assert!(matches!(
            Standing::read(&draft, &digest),
            Err(Error::Newer { .. })
        ));
        fs::write(Results::path(&draft), &FROZEN[..100]).unwrap();
        assert!(matches!(
            Standing::read(&draft, &digest),
            Err(Error::Results { .. })
        ));
    }
}
