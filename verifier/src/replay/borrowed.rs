//! Puts borrowed dependency folders into a copy, in the cheapest form that leaves the real ones unchanged.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use snapshot::{Entry, RelPath, Tree};
use walkdir::WalkDir;

use super::{Result, Stage};
use sandbox::spec::{BorrowMode, BorrowedFolder, Need, Spec};
use sandbox::{Context, Kind};

pub(super) fn lend(
    stage: &Stage,
    tree: &Tree,
    met: &BTreeSet<Need>,
    spec: &mut Spec,
) -> Result<()> {
    let mut lent: Vec<&RelPath> = Vec::new();
    for (index, (path, real)) in stage.start.borrowed.iter().enumerate() {
        // The place must be empty, with only real folders above it. A link in a skill's fixture could lead out of the copy.
        let has_place = path
            .parents()
            .all(|parent| tree.get(&parent).is_some_and(Entry::is_dir))
            && snapshot::below(tree, path).all(|(inner, entry)| inner == path && entry.is_dir())
            && !lent
                .iter()
                .any(|other| other.starts_with(path) || path.starts_with(other));
        let Some(real) = real
            .canonicalize()
            .ok()
            .filter(|real| has_place && real.is_dir() && spec.view.lend(real))
        else {
            continue;
        };
        lent.push(path);

        let place = spec.workspace.host.join(path);
        let form = if met.contains(&Need::Own(real.clone())) || spec.kind == Kind::None {
            BorrowMode::Copied
        } else if stage.sandbox.has_layers() {
            BorrowMode::Layered(spec.temp.host.with_file_name(format!("folder-{index}")))
        } else {
            BorrowMode::ReadOnly
        };
        let made = fs::create_dir_all(&place).and_then(|()| match &form {
            BorrowMode::Copied => copy_tree(&real, &place),
            BorrowMode::Layered(upper) => fs::create_dir(upper),
            BorrowMode::ReadOnly if spec.kind.has_mounts() => Ok(()),
            BorrowMode::ReadOnly => link_content(&real, &place),
        });
        made.doing(&format!("borrow {}", real.display()))?;
        // A virtual environment's Python is a link to an installation.
        for python in ["bin/python", "bin/python3"] {
            spec.view.show_linked_program(&real.join(python));
        }
        spec.borrowed.push(BorrowedFolder {
            real,
            seen: spec.workspace.seen.join(path),
            form,
        });
    }
    Ok(())
}

/// A real folder of links, since to git one link is a file, which `node_modules/` in `.gitignore` does not match.
fn link_content(real: &Path, place: &Path) -> io::Result<()> {
    fs::read_dir(real)?.try_for_each(|entry| {
        let entry = entry?;
        let to = place.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            symlink(entry.path(), to)
        } else {
            copy_entry(&entry.path(), &to)
        }
    })
}

fn copy_tree(real: &Path, place: &Path) -> io::Result<()> {
    WalkDir::new(real)
        .min_depth(1)
        .into_iter()
        .try_for_each(|entry| {
            let entry = entry?;
            copy_entry(
                entry.path(),
                &place.join(entry.path().strip_prefix(real).map_err(io::Error::other)?),
            )
        })
}

/// Keeps a file's time, by which build tools tell what is fresh.
fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_dir() {
        fs::create_dir(to)
    } else if metadata.is_symlink() {
        symlink(fs::read_link(from)?, to)
    } else if metadata.is_file() {
        fs::copy(from, to)?;
        File::open(to)?.set_modified(metadata.modified()?)
    } else {
        Ok(())
    }
}
