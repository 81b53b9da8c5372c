//! Skills that call other skills. A manifest names its callees, and each lies beside its caller in
//! the library.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skill::SKILL_FILE;
use skill::manifest::Manifest;

use crate::{Error, Result, Settings};

/// The names of the skills that the one in `folder` calls itself.
fn called_by(folder: &Path) -> Result<BTreeSet<String>> {
    let manifest = Manifest::read(folder)
        .map_err(skill::Error::Manifest)?
        .unwrap_or_default();
    for call in &manifest.calls {
        skill::name::check(&call.skill).map_err(|why| skill::Error::Name {
            name: call.skill.clone(),
            why,
        })?;
    }
    Ok(manifest.calls.into_iter().map(|call| call.skill).collect())
}

pub(crate) fn name_of(folder: &Path) -> String {
    skill::places::resolve(folder)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The folders of all that a skill calls, directly or not. Those `given` come before the library's
/// of their names.
///
/// An installed skill's callees lie beside it. A draft's are in the library that it is meant for.
pub fn resolve(settings: &Settings, folder: &Path, given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let folder = skill::places::resolve(folder);
    let mut places = vec![folder.with_file_name("")];
    if !called_by(&folder)?.is_empty() && !folder.join(skill::RECEIPT_FILE).exists() {
        let libraries = settings
            .libraries()
            .into_iter()
            .map(|library| library.dir().to_owned());
        places = libraries.chain(places).collect();
    }
    resolve_in(&places, &folder, given)
}

/// The folder of the library's skill `name`, then those of all that it calls. Nothing if it is not
/// there, or not whole.
pub(crate) fn with_callees(settings: &Settings, name: &str) -> Vec<PathBuf> {
    let folders = settings
        .libraries()
        .into_iter()
        .filter_map(|library| library.folder(name).ok());
    let with_its_own = |folder: PathBuf| {
        Some([vec![folder.clone()], resolve(settings, &folder, &[]).ok()?].concat())
    };
    folders
        .into_iter()
        .find(|folder| folder.join(SKILL_FILE).is_file())
        .and_then(with_its_own)
        .unwrap_or_default()
}

/// Like [`resolve`], with the callees taken from the first of `places` that has each.
pub(crate) fn resolve_in(
    places: &[PathBuf],
    folder: &Path,
    given: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let locate = |name: &str| {
        let given = given
            .iter()
            .filter(|folder| folder.ends_with(name))
            .cloned();
        given
            .chain(places.iter().map(|place| place.join(name)))
            .find(|folder| folder.join(SKILL_FILE).is_file())
    };
    let mut found = Vec::new();
    follow(folder, &mut vec![name_of(folder)], &locate, &mut found)?;
    Ok(found)
}

/// `chain` holds the names from the first caller down to the skill in `folder`.
fn follow(
    folder: &Path,
    chain: &mut Vec<String>,
    locate: &dyn Fn(&str) -> Option<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<()> {
    for name in called_by(folder)? {
        if chain.contains(&name) {
            return Err(Error::new(format!(
                "skills call each other in a circle: {} → {name}",
                chain.join(" → ")
            ))
            .hint("record one of them again without its call"));
        }
        let callee = locate(&name).ok_or_else(|| {
            Error::new(format!("`{}` calls the skill `{name}`, which is not in the library", name_of(folder))).hint(
                format!(
                    "promote `{name}` first, into the same library, or bring it back with `skillrec rollback {name}`"
                ),
            )
        })?;
        if !found.contains(&callee) {
            chain.push(name);
            follow(&callee, chain, locate, found)?;
            chain.pop();
            found.push(callee);
        }
    }
    Ok(())
}

/// The folders beside an installed skill that its calls lead to, whether or not they exist.
pub(crate) fn reached_from(folder: &Path) -> BTreeSet<PathBuf> {
    let (mut reached, mut waiting) = (BTreeSet::new(), vec![folder.to_owned()]);
    while let Some(caller) = waiting.pop() {
        let callees = called_by(&caller)
            .unwrap_or_default()
            .into_iter()
            .map(|name| caller.with_file_name(name));
        waiting.extend(callees.filter(|callee| reached.insert(callee.clone())));
    }
    reached
}
