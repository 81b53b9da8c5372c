//! Puts borrowed dependency folders into a copy, in the cheapest form that leaves the real ones unchanged.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use snapshot::{Entry, RelPath, Tree};
use walkdir::WalkDir;

use super::{Result, Stage};
use crate::sandbox::cell::{Cell, Loan, LoanForm, Need};
use crate::sandbox::{Doing, Kind};

pub(super) fn lend(stage: &Stage, tree: &Tree, met: &BTreeSet<Need>, cell: &mut Cell) -> Result<()> {
    let mut lent: Vec<&RelPath> = Vec::new();
    for (index, (path, real)) in stage.start.borrowed.iter().enumerate() {
        // Only real folders may lead to the place, and it must be empty: a stranger's link would lead out of the copy.
        let has_place = path.parents().all(|parent| tree.get(&parent).is_some_and(Entry::is_dir))
            && snapshot::below(tree, path).all(|(inner, entry)| inner == path && entry.is_dir())
            && !lent.iter().any(|other| other.starts_with(path) || path.starts_with(other));
        let Some(real) = real.canonicalize().ok().filter(|real| has_place && real.is_dir() && cell.view.lend(real))
        else {
            continue;
        };
        lent.push(path);

        let place = cell.workspace.host.join(path);
        let form = if met.contains(&Need::Own(real.clone())) || cell.kind == Kind::None {
            LoanForm::Copied
        } else if stage.sandbox.has_layers() {
            LoanForm::Layered(cell.temp.host.with_file_name(format!("loan-{index}")))
        } else {
            LoanForm::ReadOnly
        };
        let made = fs::create_dir_all(&place).and_then(|()| match &form {
            LoanForm::Copied => copy_tree(&real, &place),
            LoanForm::Layered(upper) => fs::create_dir(upper),
            LoanForm::ReadOnly if cell.kind.has_mounts() => Ok(()),
            LoanForm::ReadOnly => link_content(&real, &place),
        });
        made.doing(&format!("borrow {}", real.display()))?;
        // A virtual environment's Python is a link to an installation.
        for python in ["bin/python", "bin/python3"] {
            cell.view.show_linked_program(&real.join(python));
        }
        cell.loans.push(Loan { real, seen: cell.workspace.seen.join(path), form });
    }
    Ok(())
}

/// A real folder of links, since to git one link is a file, which `node_modules/` in `.gitignore` does not match.
fn link_content(real: &Path, place: &Path) -> io::Result<()> {
    fs::read_dir(real)?.try_for_each(|entry| {
        let entry = entry?;
        let to = place.join(entry.file_name());
        if entry.file_type()?.is_dir() { symlink(entry.path(), to) } else { copy_entry(&entry.path(), &to) }
    })
}

fn copy_tree(real: &Path, place: &Path) -> io::Result<()> {
    WalkDir::new(real).min_depth(1).into_iter().try_for_each(|entry| {
        let entry = entry?;
        copy_entry(entry.path(), &place.join(entry.path().strip_prefix(real).map_err(io::Error::other)?))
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
