//! Counts and paths as messages give them.

use std::path::{Path, PathBuf};

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path as the user would type it: from the current folder or from `~` where it lies below them.
pub fn path(path: &Path) -> String {
    let below = |base: Option<PathBuf>| {
        path.strip_prefix(base.filter(|base| base.parent().is_some())?)
            .ok()
    };
    let short = match (
        below(std::env::current_dir().ok()),
        below(std::env::home_dir()),
    ) {
        (Some(rest), _) if rest.as_os_str().is_empty() => ".".into(),
        (Some(rest), _) => rest.to_owned(),
        (None, Some(rest)) => Path::new("~").join(rest),
        (None, None) => path.to_owned(),
    };
    short.to_string_lossy().into_owned()
}
