//! Copies a file that a replay missed, after the recording is over.

use std::path::{Path, PathBuf};

use snapshot::{Entry, RelPath, Rules, Store, Tree};

use super::{LARGEST_FILE, Places, capture, follow_links, has_changed_since};
use crate::redact::Redactor;
use crate::{Origin, Recording, Result};

/// What became of a path that a replay looked for.
#[derive(Debug, Clone, PartialEq)]
pub enum Fetched {
    /// Its content, redacted, is in the store. A link was followed.
    File(Entry),
    /// All that it holds, credentials aside, by paths relative to it.
    Folder(Tree),
    /// It is on the list of credentials, or is otherwise not ours to copy.
    Credential,
    /// It may no longer be what the recorded steps saw.
    ChangedSince,
    TooLarge,
    /// This machine has no such file, or the recording was not made here.
    Absent,
}

/// Copies the user's file or folder at the absolute `path`, if it has not changed since `recording`
/// began.
///
/// `secret_patterns` are the user's own, as for [`Redactor::new`].
pub fn fetch(
    recording: &Recording,
    path: &Path,
    store: &Store,
    secret_patterns: &[String],
) -> Result<Fetched> {
    let (links, target) = follow_links(path);
    let Some(found) = target
        .symlink_metadata()
        .ok()
        .filter(|_| recording.origin == Origin::Recorded)
    else {
        return Ok(Fetched::Absent);
    };
    let skillrec_home =
        std::env::var_os("SKILLREC_HOME").map_or_else(|| "/dev/null".into(), PathBuf::from);
    let places = Places {
        workspace: recording.workspace.clone(),
        home: recording.home.clone(),
        skillrec_home: follow_links(&skillrec_home).1,
    };
    if places.is_credential(path)
        || links.iter().any(|link| places.is_credential(link))
        || !places.may_copy(&target)
    {
        return Ok(Fetched::Credential);
    }
    let content = if found.is_dir() {
        places.below(&target)
    } else {
        Some(Default::default())
    };
    let Some(content) = content.filter(|_| found.len() <= LARGEST_FILE) else {
        return Ok(Fetched::TooLarge);
    };
    if links
        .iter()
        .chain([&target])
        .chain(&content)
        .any(|path| has_changed_since(path, recording.started))
    {
        return Ok(Fetched::ChangedSince);
    }

    let redactor = Redactor::new([], secret_patterns)?;
    redactor.resume(&recording.secrets);
    redactor.learn_process_env();
    let rules = Rules {
        filter: Some(redactor.filter()),
        ..Rules::default()
    };
    if !found.is_dir() {
        return Ok(capture(&target, store, &rules)?.map_or(Fetched::Absent, Fetched::File));
    }
    let mut tree = Tree::new();
    for inner in &content {
        let relative = RelPath::new(inner.strip_prefix(&target).unwrap_or(inner))?;
        tree.extend(capture(inner, store, &rules)?.map(|entry| (relative, entry)));
    }
    Ok(Fetched::Folder(tree))
}
