//! The refs of a linked worktree in the reftable format, as the plain files that every git reads.
//!
//! Such a worktree has two stacks of tables, its own and the shared one, and an ordinary `.git` has
//! room for one.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use snapshot::{Entry, RelPath, Store, Tree};

use super::Detached;

/// In a git folder: the tables, and the stubs that keep an older git out.
pub(crate) fn is_replaced(path: &RelPath) -> bool {
    ["reftable", "refs", "HEAD"]
        .iter()
        .any(|name| path.as_path().starts_with(name))
}

/// `HEAD`, `packed-refs` and the folders for further refs, below `.git`. `None` if git cannot tell
/// them.
pub(crate) fn as_files(repository: &Detached, store: &Store) -> Option<Tree> {
    let ask = |args: &[&str]| ask(&repository.own, args).ok().flatten();
    let branch = ask(&["symbolic-ref", "-q", "HEAD"]).map(|name| [b"ref: ", &name[..]].concat());
    let head = branch.or_else(|| ask(&["rev-parse", "HEAD"]))?;
    let refs = ask(&["for-each-ref", "--format=%(objectname) %(refname)"])?;
    let mut tree = Tree::new();
    for (path, content) in [(".git/HEAD", head), (".git/packed-refs", refs)] {
        tree.insert(RelPath::new(path).ok()?, store.file(&content, 0o644).ok()?);
    }
    for folder in [".git/refs", ".git/refs/heads", ".git/refs/tags"] {
        tree.insert(RelPath::new(folder).ok()?, Entry::Dir { mode: 0o755 });
    }
    Some(tree)
}

/// These commands read refs alone, and no setting makes them run a program.
fn ask(git_folder: &Path, args: &[&str]) -> io::Result<Option<Vec<u8>>> {
    let output = Command::new("git")
        .env("GIT_DIR", git_folder)
        .env("GIT_NO_LAZY_FETCH", "1")
        .args(args)
        .stdin(Stdio::null())
        .output()?;
    Ok(output.status.success().then_some(output.stdout))
}
