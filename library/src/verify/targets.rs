//! From names and paths to the skills that they mean.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::settings::Settings;
use common::display;

/// How far below a folder skills are looked for.
const DEEPEST: usize = 6;

pub struct Targets {
    pub skills: Vec<PathBuf>,
    /// What each target turned out to be.
    pub folders: Vec<PathBuf>,
    /// Whether one skill was named, as opposed to a folder that happens to hold one.
    pub single: bool,
}

/// How the targets are taken.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    /// Skills in hidden and deep folders count too, since some agents load those.
    pub thorough: bool,
    /// The targets are the files of a commit, and those that belong to no skill in a library are
    /// passed over.
    pub staged: bool,
}

pub fn resolve(targets: &[PathBuf], settings: &Settings, reading: Reading) -> Result<Targets> {
    let staged = targets.iter().filter_map(|file| {
        let file = std::path::absolute(file).ok()?;
        let is_in_library = |folder: &Path| {
            folder
                .ancestors()
                .skip(1)
                .any(|above| above.ends_with("skills"))
        };
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&settings.project));
        folders
            .filter(|folder| is_skill(folder) && is_in_library(folder))
            .last()
            .map(Path::to_owned)
    });
    let targets = &if reading.staged {
        staged.collect()
    } else {
        targets.to_vec()
    };
    let mut found = Targets {
        skills: Vec::new(),
        folders: Vec::new(),
        single: targets.len() == 1,
    };
    for target in targets {
        let path = locate(target, settings)?;
        let before = found.skills.len();
        collect(&path, DEEPEST, &mut found.skills)?;
        if reading.thorough && !is_skill(&path) {
            found.skills.extend(skill::find(&path)?);
        }
        if found.skills.len() == before {
            return Err(
                Error::new(format!("there is no skill in {}", display::path(&path)))
                    .because("a skill is a folder with a SKILL.md")
                    .hint("`skillrec list` shows the drafts and the library"),
            );
        }
        found.single &= found.skills.first() == Some(&path);
        found.folders.push(path);
    }
    // One skill may be linked into the folders of several agents.
    let mut seen = BTreeSet::new();
    let real = |skill: &Path| {
        skill
            .join(skill::SKILL_FILE)
            .canonicalize()
            .unwrap_or_else(|_| skill.to_owned())
    };
    found
        .skills
        .sort_by_cached_key(|skill| skill.join(skill::SKILL_FILE).is_symlink());
    found.skills.retain(|skill| seen.insert(real(skill)));
    Ok(found)
}

fn locate(target: &Path, settings: &Settings) -> Result<PathBuf> {
    let path = std::path::absolute(target)?;
    if let Some(name) = target
        .to_str()
        .filter(|name| !name.contains('/') && !name.starts_with('.'))
    {
        match settings.draft(name) {
            Ok(draft) => {
                if is_skill(&path) && path != draft {
                    let warning = format!(
                        "`{name}` is taken to mean the draft; write ./{name} for the folder here"
                    );
                    settings.warn(Error::new(warning));
                }
                return Ok(draft);
            }
            Err(_) if path.exists() => {}
            Err(unknown) => {
                let library = settings
                    .library
                    .clone()
                    .unwrap_or_else(|| settings.project.join(skill::places::LIBRARY));
                return Some(library.join(name))
                    .filter(|installed| is_skill(installed))
                    .ok_or(unknown);
            }
        }
    }
    match fs::metadata(&path) {
        Ok(about) if about.is_dir() => Ok(path),
        Ok(_) => path
            .ancestors()
            .skip(1)
            .find(|above| is_skill(above))
            .map(Path::to_owned)
            .ok_or_else(|| {
                Error::new(format!(
                    "{} is a file that belongs to no skill",
                    display::path(&path)
                ))
                .hint("name a skill's folder")
            }),
        Err(cause) => Err(Error::new(format!("cannot read {}", display::path(&path)))
            .because(cause)
            .hint("give a draft's name, a skill's folder, or a folder of skills")),
    }
}

/// A folder that lost its SKILL.md still counts, so that it is reported and not passed over.
fn is_skill(folder: &Path) -> bool {
    let has = |name| folder.join(name).symlink_metadata().is_ok();
    has(skill::SKILL_FILE)
        || has("skill.md")
        || (has("scripts/run.sh") && verifier::cases::exist(folder))
}

fn collect(folder: &Path, depth: usize, skills: &mut Vec<PathBuf>) -> Result<()> {
    if is_skill(folder) {
        skills.push(folder.to_owned());
        return Ok(());
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| {
        Error::new(format!("cannot read {}", display::path(folder))).because(cause)
    })?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        // Hidden folders hold earlier versions and work in progress, apart from those that agents
        // load from.
        let passed_over =
            (name.starts_with('.') && !path.join("skills").is_dir()) || name == "node_modules";
        if !passed_over && depth > 0 && (entry.file_type()?.is_dir() || is_skill(&path)) {
            collect(&path, depth - 1, skills)?;
        }
    }
    Ok(())
}
