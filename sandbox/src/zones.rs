//! What a write means, by where it is aimed. This only gathers evidence: the system is what refuses the write.

use std::path::{Path, PathBuf};

use super::Reach;
use super::spec::{BorrowMode, MOUNTS, Need, Spec};

/// Where tools keep caches, history and first-run settings in a home folder.
const HOME_CACHES: &[&str] = &[
    ".ansible/tmp",
    ".bash_history",
    ".bundle/cache",
    ".cache",
    ".cargo",
    ".ccache",
    ".cmake",
    ".conda",
    ".config/configstore",
    ".config/fish/completions",
    ".config/fish/conf.d",
    ".config/fish/functions",
    ".config/go/telemetry",
    ".config/libreoffice",
    ".config/matplotlib",
    ".config/procps",
    ".dotnet",
    ".duckdb",
    ".gradle",
    ".ipython",
    ".java",
    ".jupyter",
    ".kube/cache",
    ".local/share/fish",
    ".local/share/jupyter",
    ".local/share/nano",
    ".local/share/pnpm",
    ".local/state",
    ".m2",
    ".matplotlib",
    ".node-gyp",
    ".npm",
    ".nuget",
    ".parallel",
    ".terraform.d",
    ".yarn",
    "go/pkg",
];

/// What lies among those caches, and is none.
const INSTALLED: &[&str] = &[
    ".cargo/bin",
    ".cargo/config.toml",
    ".cargo/credentials.toml",
];

/// Caches, by the start of the path, as these are saved through a temporary name.
const HOME_CACHE_PREFIXES: &[&str] = &[
    ".config/fish/fish_variables",
    ".config/fish/config.fish",
    ".lesshs",
    ".node_repl_history",
    ".psql_history",
    ".python_history",
    ".rnd",
    ".sqlite_history",
    ".texlive",
    ".viminfo",
    ".wget-hsts",
    ".zcompdump",
];

/// Programs run by root refresh these in passing, and do without.
const SYSTEM_CACHES: &[&str] = &["/var/cache/fontconfig", "/var/cache/man"];

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning {
    Harmless,
    Reaches(Reach),
    Needs(Need),
}

/// `path` is absolute, without links, and as the replay sees it.
pub fn of_write(spec: &Spec, path: &Path) -> Meaning {
    let read_only = spec
        .borrowed
        .iter()
        .filter(|folder| folder.form == BorrowMode::ReadOnly);
    let in_loan = |real: &Path, seen: &Path| {
        path.starts_with(if spec.kind.has_mounts() { seen } else { real })
    };
    if path.iter().any(|name| name == "__pycache__")
        || SYSTEM_CACHES.iter().any(|cache| path.starts_with(cache))
    {
        Meaning::Harmless
    } else if let Some(folder) = read_only
        .into_iter()
        .find(|folder| in_loan(&folder.real, &folder.seen))
    {
        Meaning::Needs(Need::Own(folder.real.clone()))
    } else if path.starts_with(&spec.workspace.seen) || path.starts_with(&spec.notes.seen) {
        Meaning::Harmless
    } else if !spec.kind.has_mounts()
        && spec
            .borrowed
            .iter()
            .any(|folder| path.starts_with(&folder.real))
    {
        // The folder was copied, but a virtual environment's programs know only its real path.
        needs_mounts(path)
    } else if let Some(rest) = in_home(spec, path) {
        let is_tested = spec.tests_home && path.starts_with(&spec.home.seen);
        if is_tested || is_home_cache(rest) {
            Meaning::Harmless
        } else {
            outside(Path::new("~").join(rest))
        }
    } else if let Ok(rest) = path.strip_prefix(&spec.temp.seen) {
        of_temp_write(spec, rest)
    } else if ["/dev/shm", "/dev/ptmx", "/dev/pts/ptmx", "/var/tmp"]
        .iter()
        .any(|shared| path.starts_with(shared))
    {
        if spec.kind.has_mounts() {
            Meaning::Harmless
        } else {
            needs_mounts(path)
        }
    } else if is_device_or_process(path) {
        Meaning::Harmless
    } else if let Some(neighbour) = beside_copy(spec, path) {
        outside(
            in_home(spec, &neighbour).map_or(neighbour.clone(), |rest| Path::new("~").join(rest)),
        )
    } else if path.starts_with("/tmp") && !path.starts_with(spec.scratch.path()) {
        of_literal_temp_write(spec, path)
    } else {
        outside(path.into())
    }
}

fn outside(path: PathBuf) -> Meaning {
    Meaning::Reaches(Reach::Write(path))
}

fn needs_mounts(path: &Path) -> Meaning {
    Meaning::Reaches(Reach::NeedsBubblewrap(format!(
        "writes to {}",
        path.display()
    )))
}

fn in_home<'a>(spec: &Spec, path: &'a Path) -> Option<&'a Path> {
    // Some users' home is `/` or `/tmp`, which would claim every write.
    let real = spec
        .real_home
        .iter()
        .filter(|home| !spec.temp.seen.starts_with(home) && !path.starts_with(MOUNTS));
    [&spec.home.seen]
        .into_iter()
        .chain(real)
        .find_map(|home| path.strip_prefix(home).ok())
}

/// The folders of the home that hold nothing but caches.
pub fn whole_home_caches() -> impl Iterator<Item = &'static str> {
    HOME_CACHES.iter().copied().filter(|cache| {
        !INSTALLED
            .iter()
            .any(|path| Path::new(path).starts_with(cache))
    })
}

pub fn is_home_cache(rest: &Path) -> bool {
    let text = rest.to_string_lossy();
    let leads_to_cache = HOME_CACHES
        .iter()
        .any(|cache| Path::new(cache).starts_with(rest));
    let in_cache = HOME_CACHES.iter().any(|cache| rest.starts_with(cache))
        || HOME_CACHE_PREFIXES
            .iter()
            .any(|prefix| text.starts_with(prefix));
    let installs = INSTALLED.iter().any(|path| rest.starts_with(path));
    (leads_to_cache || in_cache) && !installs
}

fn is_device_or_process(path: &Path) -> bool {
    let devices = [
        "null", "zero", "full", "random", "urandom", "tty", "pts", "fd",
    ];
    path.strip_prefix("/dev")
        .is_ok_and(|rest| devices.iter().any(|name| rest.starts_with(name)))
        || path.starts_with("/proc") && !path.starts_with("/proc/sys")
}

/// `../x`, named as it would be beside the real workspace.
fn beside_copy(spec: &Spec, path: &Path) -> Option<PathBuf> {
    let parent = spec
        .workspace
        .seen
        .parent()
        .filter(|_| spec.recorded_path.as_ref() != Some(&spec.workspace.seen))?;
    let real_parent = spec
        .recorded_path
        .as_deref()
        .and_then(Path::parent)
        .unwrap_or(Path::new(".."));
    Some(real_parent.join(path.strip_prefix(parent).ok()?))
}

/// A temporary file, unless it is among the workspace's neighbours or in a folder that only the real `/tmp` has.
fn of_temp_write(spec: &Spec, rest: &Path) -> Meaning {
    let literal = Path::new("/tmp").join(rest);
    let only_real =
        |dir: &Path| !spec.temp.host.join(dir).exists() && Path::new("/tmp").join(dir).is_dir();
    if is_near_workspace(spec, &literal) || rest.parent().is_some_and(only_real) {
        outside(literal)
    } else {
        Meaning::Harmless
    }
}

fn of_literal_temp_write(spec: &Spec, path: &Path) -> Meaning {
    if path.to_string_lossy().starts_with("/tmp/hsperfdata_") {
        // Java's counters; it runs on without them.
        Meaning::Harmless
    } else if is_near_workspace(spec, path) {
        outside(path.into())
    } else if spec.can_redirect {
        Meaning::Needs(Need::Redirect)
    } else if path
        .parent()
        .is_some_and(|dir| dir != Path::new("/tmp") && dir.is_dir())
    {
        outside(path.into())
    } else {
        needs_mounts(path)
    }
}

/// Whether `path` is in the folder of `/tmp` that holds the real workspace.
pub fn is_near_workspace(spec: &Spec, path: &Path) -> bool {
    let top = |path: &Path| Some(path.strip_prefix("/tmp").ok()?.iter().next()?.to_owned());
    top(path).is_some_and(|name| spec.recorded_path.as_deref().and_then(top) == Some(name))
}
