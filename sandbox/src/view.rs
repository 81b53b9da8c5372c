//! What of the machine a replay may read: the system's programs and the user's toolchains, and nothing else.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::ops::Bound;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Sandbox;

pub const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/gnu/store",
    "/snap",
    "/home/linuxbrew/.linuxbrew",
    "/sys/devices/system/cpu",
    "/sys/kernel/mm",
    "/var/cache/fontconfig",
    "/var/lib/dpkg",
    "/var/lib/ghostscript",
    "/var/lib/texmf",
];

/// Root owns these, so it reads them even with no capabilities.
const SYSTEM_CREDENTIALS: &[&str] = &[
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/krb5.keytab",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/pki/tls/private",
    "/etc/letsencrypt",
    "/etc/wireguard",
    "/etc/kubernetes",
    "/etc/rancher",
    "/etc/credstore",
    "/etc/apt/auth.conf.d",
    "/etc/NetworkManager/system-connections",
];

/// Hidden even if a `PATH` entry leads into them.
const HOME_CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".password-store",
];

/// Shown, and linked from the private home, where they exist in the real one.
pub const TOOLCHAINS: &[&str] = &[
    ".cargo/bin",
    ".cargo/env",
    ".cargo/git",
    ".cargo/registry",
    ".rustup",
    ".pyenv",
    ".nvm",
    ".volta",
    ".bun",
    ".deno/bin",
    ".asdf",
    ".tool-versions",
    ".rbenv",
    ".sdkman",
    ".ghcup",
    ".local/bin",
    ".local/lib",
    ".local/pipx",
    ".local/share/pipx",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/mise",
    ".local/share/fnm",
    "go/bin",
    "go/pkg/mod",
];

/// A folder that holds one of these beside its `bin` is one installation: a virtual environment, conda, pyenv, Node,
/// a JDK or Go.
const INSTALLATION_MARKS: &[&str] = &[
    "pyvenv.cfg",
    "conda-meta",
    "versions",
    "include/node",
    "jmods",
    "pkg/tool",
];

/// Paths that are shown or hidden with all below them. The deepest rule decides; with none, a path is hidden.
#[derive(Debug, Clone, Default)]
pub struct View {
    rules: BTreeMap<PathBuf, bool>,
    /// Shown paths that are, or lead through, a link: the path as programs name it, and its target.
    pub aliases: BTreeMap<PathBuf, PathBuf>,
    hidden: Vec<PathBuf>,
    credentials: Vec<PathBuf>,
    home: Option<PathBuf>,
}

impl View {
    pub fn new(sandbox: &Sandbox, also_hidden: &[&Path]) -> Self {
        let homes = || sandbox.home.iter();
        let mut view = Self {
            home: sandbox.home.clone(),
            ..Self::default()
        };
        view.hidden.extend(
            sandbox
                .hidden
                .iter()
                .cloned()
                .chain(also_hidden.iter().map(|path| real(path))),
        );
        view.credentials
            .extend(SYSTEM_CREDENTIALS.iter().map(|path| real(Path::new(path))));
        view.credentials.extend(
            homes().flat_map(|home| HOME_CREDENTIALS.iter().map(|name| real(&home.join(name)))),
        );
        view.hidden.extend(view.credentials.iter().cloned());
        // Nothing could run with one of these hidden.
        view.hidden.retain(|path| {
            !["/usr/bin", "/usr/lib", "/etc"]
                .iter()
                .any(|p| Path::new(p).starts_with(path))
        });
        view.rules.extend(
            view.hidden
                .iter()
                .chain(homes())
                .map(|path| (path.clone(), false)),
        );
        SYSTEM.iter().for_each(|path| view.offer(Path::new(path)));
        homes()
            .flat_map(|home| TOOLCHAINS.iter().map(|name| home.join(name)))
            .for_each(|path| view.offer(&path));
        view
    }

    /// Shows the programs on `path`, and what they need to run.
    ///
    /// A skill's test case sets `PATH` too, so it must not open a way to read any folder that it names.
    pub fn show_programs(&mut self, path: &OsStr) {
        let own: Vec<PathBuf> = env::split_paths(&host_path()).collect();
        for dir in env::split_paths(path).filter(|dir| dir.is_absolute()) {
            let target = real(&dir);
            if self.holds_home(&target) || !(is_for_programs(&target) || own.contains(&dir)) {
                continue;
            }
            self.offer(&dir);
            self.show_installation(&target);
            // What a package manager installs stays within the system's folders.
            if self.shows(&target)
                && !["/usr/bin", "/usr/sbin"]
                    .iter()
                    .any(|packaged| target == Path::new(packaged))
            {
                let entries = fs::read_dir(&target).into_iter().flatten().flatten();
                let links =
                    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
                links.for_each(|link| self.show_linked_program(&link.path()));
            }
        }
    }

    /// Shows the program that `link` leads to, as `~/bin/tool` does to where the tool was built or unpacked.
    pub fn show_linked_program(&mut self, link: &Path) {
        let Ok(first) = fs::read_link(link).map(|to| link.with_file_name(to)) else {
            return;
        };
        let Some(program) = link
            .canonicalize()
            .ok()
            .filter(|program| is_program(program))
        else {
            return;
        };
        if !self.shows(&program) {
            self.offer(&program);
            self.show_installation(program.parent().unwrap_or(&program));
        }
        if first.is_absolute() && first != program && !self.shows(&first) {
            self.offer(&first);
        }
    }

    fn show_installation(&mut self, bin: &Path) {
        let is_new = |prefix: &&Path| {
            is_for_programs(bin) && !self.holds_home(prefix) && !self.shows(prefix)
        };
        let Some(prefix) = bin.parent().filter(is_new) else {
            return;
        };
        if INSTALLATION_MARKS
            .iter()
            .any(|mark| prefix.join(mark).exists())
        {
            self.offer(prefix);
        } else {
            ["lib", "libexec"]
                .iter()
                .for_each(|name| self.offer(&prefix.join(name)));
        }
    }

    /// Shows `folder` if it is one installation. A skill's test case names it, so no other folder will do.
    pub fn show_toolchain(&mut self, folder: &Path) {
        let target = real(folder);
        if !self.holds_home(&target)
            && INSTALLATION_MARKS
                .iter()
                .any(|mark| target.join(mark).exists())
        {
            self.offer(folder);
            self.show_programs(target.join("bin").as_os_str());
        }
    }

    fn holds_home(&self, dir: &Path) -> bool {
        dir.parent().is_none() || self.home.as_ref().is_some_and(|home| home.starts_with(dir))
    }

    /// Shows `path` if it exists and is not below a hidden one.
    pub fn offer(&mut self, path: &Path) {
        let Ok(target) = path.canonicalize() else {
            return;
        };
        if self.hidden.iter().any(|hidden| target.starts_with(hidden)) {
            return;
        }
        if target != path {
            self.aliases.insert(path.into(), target.clone());
        }
        self.rules.insert(target, true);
    }

    /// Shows a borrowed folder, even inside the hidden workspace, unless it is the home or is among credentials.
    pub fn lend(&mut self, real: &Path) -> bool {
        let allowed = !self.holds_home(real)
            && !self
                .credentials
                .iter()
                .any(|secret| real.starts_with(secret));
        self.rules.extend(allowed.then(|| (real.into(), true)));
        allowed
    }

    pub fn shows(&self, path: &Path) -> bool {
        path.ancestors()
            .find_map(|above| self.rules.get(above))
            .is_some_and(|shown| *shown)
    }

    pub fn shows_something_below(&self, folder: &Path) -> bool {
        let from_folder = self
            .rules
            .range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        from_folder
            .take_while(|(path, _)| path.starts_with(folder))
            .any(|(_, shown)| *shown)
    }

    /// The paths at which the view changes between shown and hidden, with which of the two begins there. Parents come first.
    pub fn boundaries(&self) -> impl Iterator<Item = (&Path, bool)> {
        let rules = self
            .rules
            .iter()
            .map(|(path, shown)| (path.as_path(), *shown));
        rules.filter(|(path, shown)| {
            path.parent()
                .is_some_and(|parent| self.shows(parent) != *shown)
        })
    }
}

/// `path` without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = path.ancestors().find_map(|above| {
        let (base, rest) = (above.canonicalize().ok()?, path.strip_prefix(above).ok()?);
        Some(base.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or(path)
}

pub fn host_path() -> OsString {
    env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into())
}

/// Looks on skillrec's own `PATH`, never on a job's or in the current folder.
pub fn find_program(name: &str) -> Option<PathBuf> {
    env::split_paths(&host_path())
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(name))
        .find(|path| is_program(path))
}

fn is_program(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

fn is_for_programs(dir: &Path) -> bool {
    ["bin", "sbin", "shims", ".bin"]
        .iter()
        .any(|name| dir.ends_with(name))
}
