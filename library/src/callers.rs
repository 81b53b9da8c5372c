//! Keeps a skill's callers working when it is replaced, rolled back or taken out.

use std::path::{Path, PathBuf};

use skill::Files;
use skill::manifest::Manifest;
use verifier::sandbox::Scratch;
use verifier::{Options, Verdict};

use crate::calls::{name_of, reached_from, resolve_in};
use crate::{Error, Library, Result, Settings, verify};

/// The library's skills that call `name`, directly or not.
fn callers(library: &Library, name: &str) -> Result<Vec<PathBuf>> {
    let (callee, mut skills) = (library.folder(name)?, library.folders()?);
    skills.retain(|skill| *skill != callee && reached_from(skill).contains(&callee));
    Ok(skills)
}

/// How each caller would break if the skill in `copy` took the place of the library's of its name.
pub(crate) fn broken_callers(
    settings: &Settings,
    library: &Library,
    copy: &Path,
) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    for caller in callers(library, &name_of(copy))? {
        let options = Options {
            callees: vec![copy.to_owned()],
            ..Options::default()
        };
        let why = match verify::check_with(settings, &caller, options) {
            Ok(report) if report.verdict == Verdict::Fail => {
                format!("it fails its {}", verify::failed_cases(&report))
            }
            Ok(_) => continue,
            Err(error) => error.sentence(),
        };
        // A caller that is broken already must not hold back the change.
        if verify::check(settings, &caller).is_ok_and(|now| now.verdict != Verdict::Fail) {
            broken.push(format!(
                "it breaks `{}`, which calls it: {why}",
                name_of(&caller)
            ));
        }
    }
    Ok(broken)
}

/// Takes a skill out of the library, unless another one calls it. It stays in the history.
pub fn remove(library: &Library, name: &str) -> Result<()> {
    let names: Vec<String> = callers(library, name)?
        .iter()
        .map(|caller| name_of(caller))
        .collect();
    if !names.is_empty() && library.folder(name)?.exists() {
        return Err(
            Error::new(format!("`{name}` cannot be taken out of the library"))
                .because(format!("it is called by `{}`", names.join("`, `")))
                .hint("take the callers out first, or promote versions of them that do without it"),
        );
    }
    library.remove(name).map(drop)
}

/// Refuses to restore `files` as the skill `name` if they lack a callee or break a caller.
pub fn check_rollback(
    settings: &Settings,
    library: &Library,
    name: &str,
    files: &Files,
) -> Result<()> {
    let has_calls = Manifest::of(files)?.is_some_and(|manifest| !manifest.calls.is_empty());
    if !has_calls && callers(library, name)?.is_empty() {
        return Ok(());
    }
    let scratch = Scratch::new()?;
    let copy = scratch.path().join(name);
    files.write(&copy)?;
    resolve_in(&[library.dir().to_owned()], &copy, &[])?;
    match broken_callers(settings, library, &copy)?.into_iter().next() {
        None => Ok(()),
        Some(why) => Err(
            Error::new(format!("that version of `{name}` cannot be restored"))
                .because(why)
                .hint("roll the caller back first, or take it out with `skillrec archive`"),
        ),
    }
}
