//! The place of a changed file: its path, without what differs from one instance of a chore to the
//! next.

use std::collections::HashSet;

use super::commit::{Commit, File};
use super::text::shape;

/// One place for each file of each commit. `commits` are the newest first.
pub(super) fn of_history(commits: &[Commit]) -> Vec<Vec<String>> {
    let mut known = HashSet::<&str>::new();
    let mut all = Vec::new();
    for commit in commits.iter().rev() {
        let (added, others): (Vec<&File>, Vec<&File>) =
            commit.files.iter().partition(|file| file.before.is_none());
        known.extend(others.iter().flat_map(|file| folders(&file.path)));
        let of_file = |file| place(file, |folder| known.contains(folder));
        all.push(commit.files.iter().map(of_file).collect());
        known.extend(added.iter().flat_map(|file| folders(&file.path)));
    }
    all.reverse();
    all
}

/// A file that comes or goes is known by its folder and ending, and one in a new folder by its path
/// below that.
pub(super) fn place(file: &File, had_folder: impl Fn(&str) -> bool) -> String {
    let path = file.path.as_str();
    let sign = match (&file.before, &file.after) {
        (None, _) => '+',
        (_, None) => '-',
        _ => return shape(path),
    };
    let new_folder = folders(path).find(|folder| sign == '+' && !had_folder(folder));
    let (named, rest) = match new_folder {
        Some(folder) => path.split_at(folder.len()),
        None => {
            let ending = name(path).rfind('.').map_or("", |dot| &name(path)[dot..]);
            (path, ending)
        }
    };
    let above = &named[..named.len() - name(named).len()];
    shape(&format!("{sign}{above}*{rest}"))
}

/// The folders above a file, the outermost first.
pub(super) fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

pub(super) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
