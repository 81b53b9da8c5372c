//! Where agents look for skills.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::error::Doing;
use crate::{Result, SKILL_FILE};

const UNSEARCHED: &[&str] = &[".git", ".venv", "node_modules", STAGING];

/// Where a skill is promoted to, in a project or a home, unless the user says otherwise.
pub const LIBRARY: &str = ".agents/skills";

/// The folder in which skills are put together before they are moved into a library.
pub const STAGING: &str = ".skillrec-staging";

/// The folders that some agent loads, in a project or a home. Some load a SKILL.md at any depth below.
fn loaded_folders() -> impl Iterator<Item = &'static str> {
    include_str!("agent-folders.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
}

/// The folder that agents load and that `path` is or lies in, by its name or through a link. It need not exist.
pub fn loaded_by_agents(path: &Path) -> Option<PathBuf> {
    let real = resolve(path);
    if let Some(found) = real
        .ancestors()
        .find(|folder| loaded_folders().any(|loaded| folder.ends_with(loaded)))
    {
        return Some(found.to_owned());
    }
    // The link may point the other way: `.claude/skills` -> `../skills`.
    let mut nearby = real
        .ancestors()
        .flat_map(|root| loaded_folders().map(move |loaded| root.join(loaded)));
    nearby.find(|loaded| {
        loaded.is_dir()
            && loaded
                .canonicalize()
                .is_ok_and(|target| real.starts_with(target))
    })
}

/// The skills at or below `path`, sorted: the folders that hold a SKILL.md in any letter case. Links are followed,
/// and a folder or a SKILL.md that is reached twice is listed once. What lies inside a skill is not searched.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut linked, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut waiting = VecDeque::from([path.to_owned()]);
    while let Some(folder) = waiting.pop_front() {
        let about = fs::metadata(&folder).doing("read", &folder)?;
        if !seen.insert((about.dev(), about.ino())) {
            continue;
        }
        let mut entries = fs::read_dir(&folder)
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .doing("read", &folder)?;
        if let Some(main) = entries
            .iter()
            .find(|entry| entry.file_name().eq_ignore_ascii_case(SKILL_FILE))
        {
            if main.file_type().is_ok_and(|kind| kind.is_symlink()) {
                linked.push(main.path());
            } else {
                found.push(folder);
            }
            continue;
        }
        entries.retain(|entry| !UNSEARCHED.iter().any(|name| entry.file_name() == *name));
        entries.sort_by_key(DirEntry::file_name);
        // Links wait until last, so that a skill is known by its real place.
        for entry in entries.into_iter().rev() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => waiting.push_front(entry.path()),
                Ok(kind) if kind.is_symlink() && leads_to_skills(&entry.path()) => {
                    waiting.push_back(entry.path())
                }
                _ => {}
            }
        }
    }
    if !linked.is_empty() {
        let real = |file: PathBuf| file.canonicalize().unwrap_or(file);
        let mut files: HashSet<PathBuf> = found
            .iter()
            .map(|folder| real(folder.join(SKILL_FILE)))
            .collect();
        linked.retain(|link| files.insert(real(link.clone())));
        found.extend(
            linked
                .iter()
                .filter_map(|link| link.parent().map(Path::to_owned)),
        );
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
    for part in std::path::absolute(path)
        .unwrap_or_else(|_| path.to_owned())
        .components()
    {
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
    fn one_file_is_one_skill_however_many_links_lead_to_it() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in [".a/sort", "real/sort", "z/sort"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        fs::write(at("real/sort/SKILL.md"), "").unwrap();
        for link in [".a/sort/SKILL.md", "z/sort/SKILL.md"] {
            symlink("../../real/sort/SKILL.md", at(link)).unwrap();
        }
        assert_eq!(find(root.path()).unwrap(), [at("real/sort")]);
        assert_eq!(find(&at("z")).unwrap(), [at("z/sort")]);
    }

    #[test]
    fn a_loaded_folder_is_known_by_name_and_through_links() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in [".agents/skills", ".claude", "shared"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        symlink(".agents/skills", at("shortcut")).unwrap();
        symlink("../shared", at(".claude/skills")).unwrap();
        for loaded in [
            ".agents/skills",
            ".codex/skills/a/b",
            ".kiro/skills",
            ".codeium/windsurf/skills",
            "shortcut/drafts",
            "shared/drafts",
            "x/../shared",
        ] {
            assert!(loaded_by_agents(&at(loaded)).is_some(), "{loaded}");
        }
        for free in [
            "drafts",
            ".agents/drafts",
            ".agents/skills/../drafts",
            "skills",
        ] {
            assert_eq!(loaded_by_agents(&at(free)), None, "{free}");
        }
    }
}
