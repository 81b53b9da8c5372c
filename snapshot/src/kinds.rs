//! What is known about particular files and folders: which are caches, and which hold dependencies or builds.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::RelPath;

const CACHE_FOLDERS: &[&str] = &[
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".sass-cache",
];

/// `.bak` and `.orig` are not here: a task makes those on purpose (`sed -i.bak`).
const CACHE_FILES: &[&str] = &[
    ".*.sw[a-p]",
    ".sw[a-p]",
    "?*~",
    "#*#",
    ".#*",
    ".*.kate-swp",
    "*___jb_{tmp,old}___",
    ".~lock.*#",
    ".nfs[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*",
    ".DS_Store",
    ".eslintcache",
];

static CACHE_NAMES: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = CACHE_FILES
        .iter()
        .map(|pattern| GlobBuilder::new(pattern).build().expect("a built-in glob"));
    GlobSet::new(globs).expect("built-in globs")
});

/// Whether a path is a tool's cache or an editor's swap or backup file, and so never part of an outcome.
pub fn is_cache(path: &RelPath) -> bool {
    path.as_path()
        .iter()
        .any(|name| CACHE_FOLDERS.iter().any(|folder| name == *folder))
        || CACHE_NAMES.is_match(path.name())
}

/// A folder's name (`*` for any) and sets of paths from it, one of which must exist in full. The name alone proves
/// nothing: `target/` or `vendor/` may be the very data that a task works on.
const BORROWED: &[(&str, &[&[&str]])] = &[
    (
        "node_modules",
        &[
            &["../package.json"],
            &[".package-lock.json"],
            &[".modules.yaml"],
            &[".yarn-integrity"],
        ],
    ),
    ("*", &[&["pyvenv.cfg", "bin"]]),
    (
        "target",
        &[
            &["CACHEDIR.TAG"],
            &[".rustc_info.json"],
            &["../Cargo.toml", "debug"],
            &["../Cargo.toml", "release"],
        ],
    ),
    ("vendor", &[&["../composer.json", "autoload.php"]]),
    ("bundle", &[&["../../Gemfile", "ruby"]]),
    (".next", &[&["../package.json"]]),
    (
        ".gradle",
        &[
            &["../build.gradle"],
            &["../build.gradle.kts"],
            &["../settings.gradle"],
            &["../settings.gradle.kts"],
        ],
    ),
    (".terraform", &[&["../.terraform.lock.hcl"]]),
];

pub(crate) fn is_borrowed(folder: &Path) -> bool {
    let all_exist = |signs: &&[&str]| {
        signs
            .iter()
            .all(|sign| folder.join(sign).symlink_metadata().is_ok())
    };
    BORROWED.iter().any(|(name, proofs)| {
        (*name == "*" || folder.ends_with(name)) && proofs.iter().any(all_exist)
    })
}
