//! Where agents look for skills.

use std::path::{Component, Path, PathBuf};

/// Folders whose `skills` some agent loads, in a project or a home. Some load a SKILL.md at any depth below.
const AGENT_HOMES: &[&str] =
    &[".agents", ".claude", ".codex", ".copilot", ".cursor", ".gemini", ".github", ".opencode", ".windsurf", "opencode"];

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
