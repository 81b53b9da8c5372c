//! Recognises the secrets of an earlier sitting, whose values were never stored.
//!
//! Each leaves a fingerprint: its length, the sum of its bytes, and a short salted hash.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::Path;

use common::atomic::{self, Access};
use serde::{Deserialize, Serialize};
use snapshot::Hash;

use crate::{Error, Result};

const FILE: &str = "fingerprints-1.json";
const HEX_DIGITS: usize = 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprints {
    salt: [u8; 16],
    secrets: Vec<Fingerprint>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    dummy: String,
    length: usize,
    /// Rules out most places in a text without hashing them.
    sum: u8,
    hash: String,
}

impl Fingerprints {
    /// These, and those of `values`, each of which comes with its dummy.
    pub(super) fn with<'a>(&self, values: impl Iterator<Item = (&'a [u8], &'a str)>) -> Self {
        let mut all = self.clone();
        for (value, dummy) in values {
            all.secrets.push(Fingerprint {
                dummy: dummy.to_owned(),
                length: value.len(),
                sum: sum(value),
                hash: self.hash(value),
            });
        }
        all
    }

    /// Those in a recording's `folder`. A new recording has none yet, and neither has one of an
    /// earlier release.
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let file = folder.join(FILE);
        let read = || -> io::Result<Self> {
            let Some(text) = common::text::read_if_present(&file)? else {
                let mut fresh = Self::default();
                getrandom::getrandom(&mut fresh.salt)?;
                return Ok(fresh);
            };
            Ok(serde_json::from_str(&text)?)
        };
        read().map_err(Error::io("read", &file))
    }

    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        let (file, text) = (folder.join(FILE), serde_json::json!(self).to_string());
        atomic::write(&file, text, Access::Private).map_err(Error::io("write", &file))
    }

    /// The dummy of `value`, if it is one of the secrets. That one is not looked for again.
    pub(super) fn take(&mut self, value: &[u8]) -> Option<String> {
        let at = self.position(value)?;
        Some(self.secrets.remove(at).dummy)
    }

    /// Where the secrets stand in `text`, other than inside a word.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut sums = BTreeMap::<usize, BTreeSet<u8>>::new();
        for secret in &self.secrets {
            sums.entry(secret.length).or_default().insert(secret.sum);
        }
        let is_edge = |at: usize| {
            let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
            !is_word(text[..at].last()) || !is_word(text.get(at))
        };
        let mut found = Vec::new();
        for (length, sums) in sums.into_iter().filter(|(length, _)| *length <= text.len()) {
            let mut running = sum(&text[..length]);
            for start in 0..=text.len() - length {
                let end = start + length;
                if is_edge(start)
                    && is_edge(end)
                    && sums.contains(&running)
                    && self.position(&text[start..end]).is_some()
                {
                    found.push(start..end);
                }
                if let (Some(old), Some(new)) = (text.get(start), text.get(end)) {
                    running = running.wrapping_sub(*old).wrapping_add(*new);
                }
            }
        }
        found
    }

    fn position(&self, value: &[u8]) -> Option<usize> {
        self.secrets
            .iter()
            .position(|secret| secret.length == value.len() && secret.hash == self.hash(value))
    }

    fn hash(&self, value: &[u8]) -> String {
        let hash = Hash::of(&[&self.salt[..], value].concat());
        hash.to_string()[..HEX_DIGITS].to_owned()
    }
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}
