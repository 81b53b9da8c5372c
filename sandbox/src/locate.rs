//! Turns a path that a confined program used into a [`Location`], which does not depend on the sandbox.

use std::path::{Path, PathBuf};

use super::Location;
use super::spec::{MOUNTS, Spec};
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
pub(crate) fn locate(spec: &Spec, path: &Path) -> Option<(Location, Visibility)> {
    let below = |root: &Path| path.strip_prefix(root).ok().map(PathBuf::from);
    if let Some(rest) = below(&spec.workspace.seen) {
        return Some((Location::Workspace(rest), Visibility::Own));
    }
    let left_out = [
        &spec.notes.seen,
        &spec.read_only.seen,
        Path::new("/proc"),
        Path::new("/dev"),
        Path::new("/sys"),
    ];
    if left_out.iter().any(|folder| path.starts_with(folder)) {
        return None;
    }
    if let Some(rest) = below(&spec.home.seen) {
        return Some((Location::Home(rest), Visibility::Own));
    }
    if let Some((folder, rest)) = spec
        .borrowed
        .iter()
        .find_map(|folder| Some((folder, below(&folder.real)?)))
    {
        let folder = folder.seen.strip_prefix(&spec.workspace.seen).ok()?;
        return Some((
            Location::Workspace(join(folder, &rest)),
            Visibility::ReadOnly,
        ));
    }

    let in_temp = below(&spec.temp.seen).map(|rest| join(Path::new("/tmp"), &rest));
    let is_in_temp = in_temp.is_some();
    let location = on_real_machine(
        spec,
        in_temp
            .or_else(|| above_copy(spec, path))
            .unwrap_or_else(|| path.into()),
    );
    let visibility = if spec.view.shows(path) {
        Visibility::ReadOnly
    } else if is_in_temp && matches!(location, Location::Temp(_)) {
        Visibility::Own
    } else if spec.writable().iter().any(|own| own.seen.starts_with(path))
        || spec.view.shows_something_below(path)
    {
        Visibility::OnTheWay
    } else {
        Visibility::Hidden
    };
    Some((location, visibility))
}

/// Where the copy is not at the real workspace's path, `../x` is named as it would be from there.
fn above_copy(spec: &Spec, path: &Path) -> Option<PathBuf> {
    let private = if spec.kind.has_mounts() {
        Path::new(MOUNTS)
    } else {
        spec.scratch.path()
    };
    let mut folders_above = spec
        .workspace
        .seen
        .ancestors()
        .take_while(|above| above.starts_with(private))
        .enumerate();
    let (levels, rest) =
        folders_above.find_map(|(levels, above)| Some((levels, path.strip_prefix(above).ok()?)))?;
    let real = match &spec.recorded_path {
        Some(recorded) => recorded
            .ancestors()
            .nth(levels)
            .unwrap_or(Path::new("/"))
            .into(),
        None => std::iter::repeat_n("..", levels).collect::<PathBuf>(),
    };
    Some(join(&real, rest))
}

fn on_real_machine(spec: &Spec, path: PathBuf) -> Location {
    let below = |root: &Path| path.strip_prefix(root).ok().map(PathBuf::from);
    // Some users' home is `/` or `/tmp`, which would claim every path.
    let home = spec
        .real_home
        .as_deref()
        .filter(|home| !Path::new("/tmp").starts_with(home));
    if let Some(rest) = spec
        .recorded_path
        .as_deref()
        .filter(|real| real.parent().is_some())
        .and_then(below)
    {
        Location::Workspace(rest)
    } else if let Some(rest) = home.and_then(below) {
        Location::Home(rest)
    } else if let Some(rest) =
        below(Path::new("/tmp")).filter(|_| !zones::is_near_workspace(spec, &path))
    {
        Location::Temp(rest)
    } else {
        Location::Elsewhere(path)
    }
}

/// `Path::join` would leave a slash at the end for an empty `rest`.
fn join(folder: &Path, rest: &Path) -> PathBuf {
    folder.components().chain(rest.components()).collect()
}
