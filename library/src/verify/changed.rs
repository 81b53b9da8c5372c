//! Which skills a branch touched, by asking the user's own repository.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::targets::Found;
use crate::error::{Error, Result};
use common::display;

/// Keeps the skills with a file that differs from where HEAD left `base`, committed or not.
pub fn keep(found: &mut Found, base: &str) -> Result<()> {
    let (mut roots, mut touched) = (BTreeSet::new(), BTreeSet::new());
    for folder in &found.folders {
        let root = git(folder, base, &["rev-parse", "--show-toplevel"])?;
        roots.insert(PathBuf::from(OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root))));
    }
    for root in roots {
        let diff = ["diff", "--name-only", "-z", "--no-renames", "--merge-base", "--end-of-options", base, "--"];
        let names =
            [git(&root, base, &diff)?, git(&root, base, &["ls-files", "-z", "--others", "--exclude-standard"])?]
                .concat();
        touched.extend(
            names
                .split(|&byte| byte == 0)
                .filter(|name| !name.is_empty())
                .map(|name| root.join(OsStr::from_bytes(name))),
        );
    }
    let is_touched = |skill: &Path| {
        let inside = touched.range(skill.to_owned()..).next().is_some_and(|file| file.starts_with(skill));
        // Git names a changed submodule or link, and not what is below it.
        inside || skill.ancestors().any(|above| touched.contains(above))
    };
    found.skills.retain(|skill| is_touched(skill) || skill.canonicalize().is_ok_and(|real| is_touched(&real)));
    Ok(())
}

fn git(folder: &Path, base: &str, args: &[&str]) -> Result<Vec<u8>> {
    let failed = || Error::new(format!("cannot tell what changed in {} since `{base}`", display::path(folder)));
    let output = Command::new("git").args(["-c", "core.fsmonitor=false", "-C"]).arg(folder).args(args).output();
    match output.map_err(|cause| failed().because(format!("git: {cause}")).hint("install git"))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(failed()
            .because(String::from_utf8_lossy(&output.stderr).trim())
            .hint("name a branch or commit of that repository; a shallow checkout needs `fetch-depth: 0`")),
    }
}
