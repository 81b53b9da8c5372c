//! Where agents look for skills.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::error::Doing;
use crate::{Result, SKILL_FILE};

const UNSEARCHED: &[&str] = &[".git", ".venv", "node_modules", crate::library::STAGING];

/// Folders whose `skills` some agent loads, in a project or a home. Some load a SKILL.md at any depth below.
const AGENT_HOMES: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".copilot",
    ".cursor",
    ".gemini",
    ".github",
    ".opencode",
    ".windsurf",
    "opencode",
];

/// The folder that agents load and that `path` is or lies in, by its name or through a link. It need not exist.
pub fn loaded_by_agents(path: &Path) -> Option<PathBuf> {
    let is_loaded = |folder: &&Path| {
        let parent = folder.parent().and_then(Path::file_name).unwrap_or_default();
        let is_skills = folder.ends_with("skills") || folder.ends_with("skill");
        is_skills && AGENT_HOMES.iter().any(|home| parent == *home)
    };
    let real = resolve(path);
    if let Some(found) = real.ancestors().find(is_loaded) {
        return Some(found.to_owned());
    }
    // The link may point the other way: `.claude/skills` -> `../skills`.
    let nearby = real.ancestors().flat_map(|root| AGENT_HOMES.iter().map(move |home| root.join(home).join("skills")));
    nearby.into_iter().find(|loaded| loaded.canonicalize().is_ok_and(|target| real.starts_with(target)))
}

/// The skills at or below `path`, sorted: the folders that hold a SKILL.md in any letter case. Links are followed,
/// and a skill that is reached twice is listed once. What lies inside a skill is not searched.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = VecDeque::from([path.to_owned()]);
    while let Some(folder) = waiting.pop_front() {
        let about = fs::metadata(&folder).doing("read", &folder)?;
        if !seen.insert((about.dev(), about.ino())) {
            continue;
        }
        let mut entries =
            fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).doing("read", &folder)?;
        if entries.iter().any(|entry| entry.file_name().eq_ignore_ascii_case(SKILL_FILE)) {
            found.push(folder);
            continue;
        }
        entries.retain(|entry| !UNSEARCHED.iter().any(|name| entry.file_name() == *name));
        entries.sort_by_key(DirEntry::file_name);
        // Links wait until last, so that a skill is known by its real place.
        for entry in entries.into_iter().rev() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => waiting.push_front(entry.path()),
                Ok(kind) if kind.is_symlink() && leads_to_skills(&entry.path()) => waiting.push_back(entry.path()),
                _ => {}
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Any other link could lead the search through the whole machine.
fn leads_to_skills(link: &Path) -> bool {
    link.join(SKILL_FILE).exists() || (link.ends_with("skills") && link.is_dir())
}

/// An absolute path without links or `..`, for a file that may not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_loaded_folder_is_known_by_name_and_through_links() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in [".agents/skills", ".claude", "shared"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        symlink(".agents/skills", at("shortcut")).unwrap();
        symlink("../shared", at(".claude/skills")).unwrap();
        for loaded in [".agents/skills", ".codex/skills/a/b", "shortcut/drafts", "shared/drafts", "x/../shared"] {
            assert!(loaded_by_agents(&at(loaded)).is_some(), "{loaded}");
        }
        for free in ["drafts", ".agents/drafts", ".agents/skills/../drafts", "skills"] {
            assert_eq!(loaded_by_agents(&at(free)), None, "{free}");
        }
    }
}
