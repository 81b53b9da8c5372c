//! The objects that a clone made with `--shared` or `--reference` borrows. A replay cannot see the
//! lender.

use std::path::{Path, PathBuf};

use snapshot::{RelPath, Result, Rules, Store, Tree, Watcher};

/// Names the lenders, from the top of a workspace.
pub(crate) const LIST: &str = ".git/objects/info/alternates";
/// git follows no longer a chain of lenders.
const DEEPEST: usize = 6;

/// What the repository in `git_folder` borrows, at the paths that it would have as its own.
pub(crate) fn borrowed_objects(git_folder: &Path, store: &Store) -> Result<Tree> {
    let (mut tree, mut seen) = (Tree::new(), vec![git_folder.join("objects")]);
    let (mut borrowers, place) = (seen.clone(), RelPath::new(".git/objects")?);
    let rules = Rules {
        borrowed: vec![
            RelPath::new("info")?,
            RelPath::new("pack/multi-pack-index")?,
        ],
        ..Rules::default()
    };
    for _ in 0..DEEPEST {
        borrowers = borrowers.iter().flat_map(|it| lenders(it)).collect();
        borrowers.retain(|lender| !seen.contains(lender));
        for lender in &borrowers {
            let found = Watcher::start(lender, store.clone(), rules.clone(), |_| {})?;
            for (path, entry) in found.tree() {
                tree.insert(place.join(path)?, entry.clone());
            }
        }
        seen.extend(borrowers.iter().cloned());
    }
    Ok(tree)
}

fn lenders(objects: &Path) -> Vec<PathBuf> {
    let list = common::text::read(&objects.join("info/alternates")).unwrap_or_default();
    let named = list
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    named
        .filter_map(|line| objects.join(line).canonicalize().ok())
        // The list may have come with the folder, and must not bring other files into a recording.
        .filter(|lender| lender.ends_with("objects") && lender.with_file_name("HEAD").is_file())
        .collect()
}
