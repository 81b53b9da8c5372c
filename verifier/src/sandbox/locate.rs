//! Turns a path that a confined program used into a [`Location`], which does not depend on the sandbox.

use std::path::{Path, PathBuf};

use super::Location;
use super::cell::{Cell, MOUNTS};
use super::zones;

/// What the program can do with the file at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visibility {
    /// It is in one of the replay's own folders.
    Own,
    ReadOnly,
    /// A folder that leads to something visible, and whose other entries are hidden.
    OnTheWay,
    Hidden,
}

/// `path` is absolute, without links, and as the program sees it. The kernel's and skillrec's own files have no location.
pub(crate) fn locate(cell: &Cell, path: &Path) -> Option<(Location, Visibility)> {
    let below = |root: &Path| path.strip_prefix(root).ok().map(PathBuf::from);
    if let Some(rest) = below(&cell.workspace.seen) {
        return Some((Location::Workspace(rest), Visibility::Own));
    }
    let left_out = [&cell.notes.seen, &cell.kit.seen, Path::new("/proc"), Path::new("/dev"), Path::new("/sys")];
    if left_out.iter().any(|folder| path.starts_with(folder)) {
        return None;
    }
    if let Some(rest) = below(&cell.home.seen) {
        return Some((Location::Home(rest), Visibility::Own));
    }
    if let Some((loan, rest)) = cell.loans.iter().find_map(|loan| Some((loan, below(&loan.real)?))) {
        let folder = loan.seen.strip_prefix(&cell.workspace.seen).ok()?;
        return Some((Location::Workspace(join(folder, &rest)), Visibility::ReadOnly));
    }

    let in_temp = below(&cell.temp.seen).map(|rest| join(Path::new("/tmp"), &rest));
    let is_in_temp = in_temp.is_some();
    let location = on_real_machine(cell, in_temp.or_else(|| above_copy(cell, path)).unwrap_or_else(|| path.into()));
    let visibility = if cell.view.shows(path) {
        Visibility::ReadOnly
    } else if is_in_temp && matches!(location, Location::Temp(_)) {
        Visibility::Own
    } else if cell.writable().iter().any(|own| own.seen.starts_with(path)) || cell.view.shows_something_below(path) {
        Visibility::OnTheWay
    } else {
        Visibility::Hidden
    };
    Some((location, visibility))
}

/// Where the copy is not at the real workspace's path, `../x` is named as it would be from there.
fn above_copy(cell: &Cell, path: &Path) -> Option<PathBuf> {
    let private = if cell.kind.has_mounts() { Path::new(MOUNTS) } else { cell.scratch.path() };
    let mut folders_above = cell.workspace.seen.ancestors().take_while(|above| above.starts_with(private)).enumerate();
    let (levels, rest) = folders_above.find_map(|(levels, above)| Some((levels, path.strip_prefix(above).ok()?)))?;
    let real = match &cell.recorded_path {
        Some(recorded) => recorded.ancestors().nth(levels).unwrap_or(Path::new("/")).into(),
        None => std::iter::repeat_n("..", levels).collect::<PathBuf>(),
    };
    Some(join(&real, rest))
}

fn on_real_machine(cell: &Cell, path: PathBuf) -> Location {
    let below = |root: &Path| path.strip_prefix(root).ok().map(PathBuf::from);
    // Some users' home is `/` or `/tmp`, which would claim every path.
    let home = cell.real_home.as_deref().filter(|home| !Path::new("/tmp").starts_with(home));
    if let Some(rest) = cell.recorded_path.as_deref().filter(|real| real.parent().is_some()).and_then(below) {
        Location::Workspace(rest)
    } else if let Some(rest) = home.and_then(below) {
        Location::Home(rest)
    } else if let Some(rest) = below(Path::new("/tmp")).filter(|_| !zones::is_near_workspace(cell, &path)) {
        Location::Temp(rest)
    } else {
        Location::Elsewhere(path)
    }
}

/// `Path::join` would leave a slash at the end for an empty `rest`.
fn join(folder: &Path, rest: &Path) -> PathBuf {
    folder.components().chain(rest.components()).collect()
}
