//! Every stored format has a version, and a file of a newer one is refused rather than misread.

use serde::de::DeserializeOwned;

use crate::{Hint, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "a newer skillrec wrote it: it has format version {found}, and this one reads up to {supported}"
)]
pub struct Newer {
    pub found: u64,
    pub supported: u64,
}

impl Hint for Newer {
    fn hint(&self) -> Option<String> {
        Some("upgrade skillrec".to_owned())
    }
}

/// Call it before parsing the rest, since a newer file may have keys that this version does not know.
pub fn check(found: impl Into<u64>, supported: impl Into<u64>) -> Result<(), Newer> {
    let (found, supported) = (found.into(), supported.into());
    if found > supported {
        Err(Newer { found, supported })
    } else {
        Ok(())
    }
}

/// Why a stored JSON file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Newer(#[from] Newer),
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Hint for Unreadable {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Newer(newer) => newer.hint(),
            Self::Malformed(_) | Self::Io(_) => None,
        }
    }
}

/// Parses a JSON object that holds its format's version under `key`.
pub fn parse_json<T: DeserializeOwned>(
    json: &str,
    key: &str,
    supported: impl Into<u64>,
) -> Result<T, Unreadable> {
    let json = text::strip_bom(json);
    let found = serde_json::from_str::<serde_json::Value>(json)?[key].as_u64();
    check(found.unwrap_or_default(), supported)?;
    // Parsed from the text again, so that a fault names its line.
    Ok(serde_json::from_str(json)?)
}

/// [`parse_json`] for a file. One that does not exist is `None`.
pub fn read_json<T: DeserializeOwned>(
    path: &std::path::Path,
    key: &str,
    supported: impl Into<u64>,
) -> Result<Option<T>, Unreadable> {
    text::read_if_present(path)?
        .map(|json| parse_json(&json, key, supported))
        .transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Stored {
        version: u32,
    }

    #[test]
    fn a_newer_file_is_refused_for_its_version_and_not_for_its_new_keys() {
        let parse = |json| parse_json::<Stored>(json, "version", 2_u32);
        assert_eq!(
            parse("\u{feff}{\"version\": 1}\r\n").unwrap(),
            Stored { version: 1 }
        );
        assert!(matches!(
            parse(r#"{"version": 3, "new": 1}"#),
            Err(Unreadable::Newer(Newer { found: 3, .. }))
        ));
        assert!(matches!(
            parse(r#"{"version": 2, "new": 1}"#),
            Err(Unreadable::Malformed(_))
        ));
        assert!(matches!(parse("[]"), Err(Unreadable::Malformed(_))));
    }
}
