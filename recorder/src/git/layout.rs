//! Where a repository keeps its files.

use std::path::{Path, PathBuf};

use snapshot::RelPath;

/// What the worktrees of a repository share, by gitrepository-layout(5). Each has its own copy of
/// the rest.
const SHARED: [&str; 13] = [
    "branches",
    "common",
    "config",
    "description",
    "hooks",
    "info",
    "lfs",
    "logs",
    "objects",
    "packed-refs",
    "refs",
    "rr-cache",
    "shallow",
];
const NOT_SHARED: [&str; 5] = [
    "logs/HEAD",
    "info/sparse-checkout",
    "refs/bisect",
    "refs/rewritten",
    "refs/worktree",
];
/// Where Claude Code keeps a project's worktrees.
pub(crate) const CLAUDE_WORKTREES: &str = ".claude/worktrees";
/// These tie a worktree to its place on this machine.
const LINKS_BACK: [&str; 4] = ["commondir", "gitdir", "locked", "worktrees"];

/// The top of the repository around `folder`. One that holds the whole home folder does not count.
pub(crate) fn top_around<'a>(folder: &'a Path, home: &Path) -> Option<&'a Path> {
    let candidates = folder
        .ancestors()
        .take_while(|top| top.parent().is_some() && !home.starts_with(top));
    candidates
        .into_iter()
        .find(|top| top.join(".git/HEAD").is_file() || Detached::of(top).is_some())
}

/// The checkout that the worktree `top` was added to, or else `top` itself.
pub fn main_checkout(top: &Path) -> PathBuf {
    // An agent removes its worktree when it is done, and the path is all that is left.
    let removed = || {
        let folder = top.parent().filter(|it| it.ends_with(CLAUDE_WORKTREES))?;
        Some(folder.parent()?.parent()?.to_owned())
    };
    let linked = Detached::of(top).and_then(Detached::main_checkout);
    linked.or_else(removed).unwrap_or_else(|| top.to_owned())
}

/// The repository of a linked worktree or a submodule, whose `.git` is only a file that points to
/// it.
#[derive(Debug, Clone)]
pub(crate) struct Detached {
    /// Holds `HEAD` and the index.
    pub(crate) own: PathBuf,
    /// Holds the objects and refs, if another folder than `own` does.
    pub(crate) shared: Option<PathBuf>,
}

impl Detached {
    pub(crate) fn of(top: &Path) -> Option<Self> {
        let own = pointed_to(top, &common::text::read(&top.join(".git")).ok()?)?;
        let shared = common::text::read(&own.join("commondir")).ok();
        let shared = shared.and_then(|relative| own.join(relative.trim_end()).canonicalize().ok());
        own.join("HEAD").is_file().then_some(Self { own, shared })
    }

    /// The checkout that a linked worktree was added to. A bare repository has none.
    pub(crate) fn main_checkout(self) -> Option<PathBuf> {
        let shared = self.shared.filter(|shared| shared.ends_with(".git"))?;
        shared.parent().map(Path::to_owned)
    }

    /// Whether it is a linked worktree whose refs are in the reftable format.
    pub(crate) fn has_split_reftable(&self) -> bool {
        self.shared.is_some() && self.own.join("reftable").is_dir()
    }

    /// Whether a path in an ordinary `.git` folder is to be taken from the shared folder.
    pub(crate) fn is_shared(&self, path: &RelPath) -> bool {
        let lies_in =
            |places: &[&str]| places.iter().any(|place| path.as_path().starts_with(place));
        self.shared.is_some() && lies_in(&SHARED) && !lies_in(&NOT_SHARED)
    }

    /// What need not be read of the own or of the shared folder.
    pub(crate) fn left_out(is_shared: bool) -> Vec<RelPath> {
        let names = LINKS_BACK.iter().chain(is_shared.then_some(&"modules"));
        names.filter_map(|name| RelPath::new(name).ok()).collect()
    }

    /// The file at `path` in the worktree `top` as an ordinary repository would have it, if that
    /// differs.
    pub(crate) fn as_ordinary(
        &self,
        top: &Path,
        path: &RelPath,
        content: &[u8],
    ) -> Option<Vec<u8>> {
        let is_settings = path.as_path().starts_with(".git")
            && ["config", "config.worktree"].contains(&path.name().to_str()?);
        if is_settings {
            let settings = str::from_utf8(content).ok()?;
            return Some(without_layout(settings, self.has_split_reftable()).into_bytes());
        }
        // A submodule's `.git` points into this repository's folder, which is now at the top.
        let folder = path.parent().filter(|_| path.name() == ".git")?;
        let target = pointed_to(&top.join(&folder), str::from_utf8(content).ok()?)?;
        let up = "../".repeat(folder.as_path().iter().count());
        Some(
            format!(
                "gitdir: {up}.git/{}\n",
                target.strip_prefix(&self.own).ok()?.display()
            )
            .into_bytes(),
        )
    }
}

fn pointed_to(folder: &Path, git_file: &str) -> Option<PathBuf> {
    folder
        .join(git_file.strip_prefix("gitdir:")?.trim())
        .canonicalize()
        .ok()
}

/// Drops `core.worktree` and `core.bare = true`, which say that the work lies elsewhere or nowhere.
fn without_layout(settings: &str, drops_ref_format: bool) -> String {
    let mut in_core = false;
    let kept = settings.split_inclusive('\n').filter(|line| {
        let line = line.split_whitespace().collect::<String>().to_lowercase();
        if line.starts_with('[') {
            in_core = line == "[core]";
        }
        let is_elsewhere = in_core && (line.starts_with("worktree=") || line == "bare=true");
        !(is_elsewhere || (drops_ref_format && line == "refstorage=reftable"))
    });
    kept.collect()
}
