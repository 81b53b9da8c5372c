use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// A path below some root: never empty or absolute, and without `.` or `..`.
///
/// A folder sorts just before its content, so everything below it is one range of a [`crate::Tree`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RelPath(Box<[u8]>);

impl RelPath {
    /// Accepts `./a//b/` as `a/b`.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut names = Vec::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::Normal(name) if !name.as_bytes().contains(&0) => {
                    names.push(name.as_bytes())
                }
                _ => return Err(Error::BadPath(path.to_owned())),
            }
        }
        if names.is_empty() {
            return Err(Error::BadPath(path.to_owned()));
        }
        Ok(Self(names.join(&b'/').into()))
    }

    /// `name` must be one component, as the system gives it.
    pub(crate) fn child(folder: Option<&RelPath>, name: &OsStr) -> Self {
        match folder {
            Some(folder) => Self([&folder.0, &b"/"[..], name.as_bytes()].concat().into()),
            None => Self(name.as_bytes().into()),
        }
    }

    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether this is `base` or lies below it.
    pub fn starts_with(&self, base: &RelPath) -> bool {
        self.0
            .strip_prefix(&*base.0)
            .is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
    }

    /// The part below `base`; `None` for `base` itself and for a path elsewhere.
    pub fn strip_prefix(&self, base: &RelPath) -> Option<RelPath> {
        Some(Self(
            self.0.strip_prefix(&*base.0)?.strip_prefix(b"/")?.into(),
        ))
    }

    pub fn join(&self, rest: impl AsRef<Path>) -> Result<RelPath> {
        Self::new(self.as_path().join(rest))
    }

    /// `None` for a path directly in the root.
    pub fn parent(&self) -> Option<RelPath> {
        self.0
            .iter()
            .rposition(|&byte| byte == b'/')
            .map(|slash| Self(self.0[..slash].into()))
    }

    /// The folders above this path, nearest first.
    pub fn parents(&self) -> impl Iterator<Item = RelPath> + use<> {
        std::iter::successors(self.parent(), RelPath::parent)
    }

    /// The last component.
    pub fn name(&self) -> &OsStr {
        self.as_path().file_name().unwrap_or_default()
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl Ord for RelPath {
    fn cmp(&self, other: &Self) -> Ordering {
        let (a, b) = (&*self.0, &*other.0);
        let mut same = 0;
        while same < a.len() && same < b.len() && a[same] == b[same] {
            same += 1;
        }
        let rank = |byte: &u8| if *byte == b'/' { 0 } else { *byte };
        a.get(same).map(rank).cmp(&b.get(same).map(rank))
    }
}

impl PartialOrd for RelPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_path().fmt(f)
    }
}

impl FromStr for RelPath {
    type Err = Error;

    fn from_str(path: &str) -> Result<Self> {
        Self::new(path)
    }
}

impl Serialize for RelPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        path_text::serialize(self.as_path(), serializer)
    }
}

impl<'de> Deserialize<'de> for RelPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(path_text::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// For `#[serde(with = "snapshot::path_text")]`: any path as a string.
///
/// A byte that is not UTF-8 is written as NUL and two hex digits. No path holds a NUL, so all other names stay as
/// they are.
pub mod path_text {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        let mut text = String::new();
        for chunk in path.as_os_str().as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("\0{byte:02x}")));
        }
        serializer.serialize_str(&text)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        let text = String::deserialize(deserializer)?;
        let mut parts = text.split('\0');
        let mut bytes = Vec::from(parts.next().unwrap_or_default());
        for part in parts {
            let (byte, rest) = part
                .split_at_checked(2)
                .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
                .ok_or_else(|| D::Error::custom(format!("bad escape in the path {text:?}")))?;
            bytes.push(byte);
            bytes.extend(rest.as_bytes());
        }
        Ok(OsString::from_vec(bytes).into())
    }
}
