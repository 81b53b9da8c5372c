//! The Python and Node packages that the steps load, told from the files that they read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use verifier::cases::{Language, Package};
use verifier::replay::Location;

use crate::mentions::Mentions;
use crate::program::{Program, Step};
use crate::shell::quote;
use crate::table::TABLE;

/// The installed packages that the steps' own code loads, and for Python's a line of
/// `requirements.txt`.
pub(super) fn loaded(program: &Program, mentions: &Mentions) -> Vec<(Package, Option<String>)> {
    let mut found = BTreeMap::new();
    for step in &program.steps {
        let is_called = |name: &str| step.known().any(|known| known.call.program() == name);
        for file in step
            .effects
            .read
            .iter()
            .filter(|at| matches!(at, Location::Home(_) | Location::Elsewhere(_)))
        {
            let Some((folder, language, name)) = package_of(&program.roots.absolute(file)) else {
                continue;
            };
            if !found.contains_key(&name) && !is_called(&name) && mentions.has(step, &name) {
                let installed = (language == Language::Python)
                    .then(|| distribution(&folder, &name).unwrap_or((name.clone(), None)));
                let install = match &installed {
                    Some((distribution, _)) => format!("pip install {}", quote(distribution)),
                    None => format!("npm install {}", quote(&name)),
                };
                let requirement = installed.map(|(name, version)| {
                    version.map_or(name.clone(), |version| format!("{name}>={version}"))
                });
                found.insert(
                    name.clone(),
                    (
                        Package {
                            language,
                            name,
                            program: interpreter(step, language),
                            install,
                        },
                        requirement,
                    ),
                );
            }
        }
    }
    found.into_values().collect()
}

/// The folder of packages that `file` lies in, and the name by which its package is imported.
fn package_of(file: &Path) -> Option<(PathBuf, Language, String)> {
    let top = file.ancestors().find(|above| {
        above
            .parent()
            .and_then(|folder| TABLE.package_folders.get(folder.file_name()?.to_str()?))
            .is_some()
    })?;
    let folder = top.parent()?;
    let name = top.file_name()?.to_str()?;
    let name = if name == "__pycache__" {
        file.file_name()?.to_str()?
    } else {
        name
    };
    let is_about_a_package =
        name.ends_with("-info") || name.ends_with(".pth") || name.starts_with(['_', '.']);
    (!is_about_a_package).then(|| {
        (
            folder.to_owned(),
            TABLE.package_folders[&*folder.file_name().unwrap_or_default().to_string_lossy()],
            name.split('.').next().unwrap_or(name).to_owned(),
        )
    })
}

/// The name under which the Python module `module` in `folder` was installed, such as `PyYAML` for
/// `yaml`, and its version.
fn distribution(folder: &Path, module: &str) -> Option<(String, Option<String>)> {
    let lists_it = |about: &std::fs::DirEntry| {
        let lists = ["top_level.txt", "RECORD"]
            .map(|file| std::fs::read_to_string(about.path().join(file)).unwrap_or_default());
        lists
            .iter()
            .flat_map(|list| list.lines())
            .any(|line| line.split(['/', '.', ',']).next() == Some(module))
    };
    let about = folder
        .read_dir()
        .ok()?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().ends_with("-info"))
        .find(lists_it)?;
    let about = about.path().file_stem()?.to_string_lossy().into_owned();
    let mut parts = about.split('-').map(str::to_owned);
    Some((parts.next()?, parts.next()))
}

/// The interpreter of `language` that the step ran: its name if every `PATH` finds it, and else its
/// path.
fn interpreter(step: &Step, language: Language) -> Option<String> {
    let start = format!("{language:?}").to_lowercase();
    let program = step.effects.programs.iter().find(|at| {
        at.path()
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&start))
    })?;
    let name = program.path().file_name()?.to_str()?;
    let is_by_name = matches!(program, Location::Elsewhere(_))
        && !step.line().text.contains(&program.to_string());
    Some(if is_by_name {
        name.to_owned()
    } else {
        program.to_string()
    })
}
