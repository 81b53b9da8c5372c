//! The mounts of the bubblewrap sandbox.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::spec::{BorrowMode, Spec};
use crate::view::find_program;
use crate::{Context, Error, Result};

pub(super) const MISSING: &str = "bwrap is not on PATH";

pub(super) const ISOLATION: &[&str] = &[
    "--unshare-user",
    "--unshare-ipc",
    "--unshare-pid",
    "--unshare-net",
    "--unshare-cgroup-try",
    "--cap-drop",
    "ALL",
    "--die-with-parent",
    "--new-session",
];

/// Options, each with the path that it makes in the sandbox.
#[derive(Default)]
struct Mounts(Vec<(PathBuf, Vec<OsString>)>);

impl Mounts {
    fn add(&mut self, options: &[&dyn AsRef<OsStr>], at: impl AsRef<Path>) {
        self.0.push((
            at.as_ref().into(),
            options
                .iter()
                .map(|option| option.as_ref().into())
                .collect(),
        ));
    }

    fn layer(&mut self, lower: &Path, upper: &Path, at: &Path) -> Result<()> {
        let mut work = upper.as_os_str().to_owned();
        work.push(".work");
        fs::create_dir_all(&work).doing("make a folder for a replay")?;
        self.add(&[&"--overlay-src", &lower, &"--overlay", &upper, &work], at);
        Ok(())
    }
}

/// The words that go before the confined command.
pub(super) fn command(spec: &Spec) -> Result<Vec<OsString>> {
    let mut words = vec![
        find_program("bwrap")
            .ok_or(Error::Setup(MISSING.into()))?
            .into_os_string(),
    ];
    words.extend(ISOLATION.iter().map(OsString::from));
    let Mounts(mut mounts) = mounts(spec)?;
    mounts.sort_by_key(|(at, _)| at.components().count());
    // Root could write to some of the kernel's files in /proc, and the others would take writes into memory.
    let fresh = |options: &[OsString]| {
        ["--proc", "--dev", "--tmpfs"]
            .iter()
            .any(|option| options == [*option])
    };
    let sealed = mounts
        .iter()
        .filter(|(_, options)| fresh(options))
        .map(|(at, _)| at.as_path())
        .chain([Path::new("/")]);
    words.extend(
        mounts
            .iter()
            .flat_map(|(at, options)| options.iter().cloned().chain([at.into()])),
    );
    words.extend(sealed.flat_map(|at| ["--remount-ro".into(), at.into()]));
    words.extend(
        spec.env
            .iter()
            .flat_map(|(name, value)| ["--setenv".into(), name.clone(), value.clone()]),
    );
    words.extend([
        "--chdir".into(),
        spec.workspace.seen.clone().into(),
        "--".into(),
    ]);
    Ok(words)
}

fn mounts(spec: &Spec) -> Result<Mounts> {
    let mut mounts = Mounts::default();
    mounts.add(&[&"--proc"], "/proc");
    mounts.add(&[&"--dev"], "/dev");
    // On the disk rather than in memory, so that the disk limit counts it.
    let shared_memory = spec.temp.host.with_file_name("shm");
    fs::create_dir(&shared_memory).doing("make a folder for a replay")?;
    mounts.add(&[&"--bind", &shared_memory], "/dev/shm");
    mounts.add(&[&"--symlink", &"/tmp"], "/var/tmp");

    let covered = |path: &Path| path.starts_with(&spec.workspace.seen);
    for (path, shown) in spec.view.boundaries().filter(|(path, _)| !covered(path)) {
        if shown {
            mounts.add(&[&"--ro-bind", &path], path);
        } else if rustix::fs::access(path, rustix::fs::Access::READ_OK).is_err() {
            continue;
        } else if path.is_dir() {
            mounts.add(&[&"--tmpfs"], path);
        } else {
            mounts.add(&[&"--ro-bind", &"/dev/null"], path);
        }
    }
    let mut linked: Vec<&Path> = Vec::new();
    for (alias, target) in &spec.view.aliases {
        let there = spec.view.shows(alias) || linked.iter().any(|link| alias.starts_with(link));
        if !there
            && !covered(alias)
            && !alias.iter().any(|name| name == "..")
            && !alias.starts_with("/var/tmp")
        {
            mounts.add(
                &[&"--symlink", target],
                alias.components().collect::<PathBuf>(),
            );
            linked.push(alias);
        }
    }

    mounts.add(&[&"--ro-bind", &spec.read_only.host], &spec.read_only.seen);
    for folder in spec.writable() {
        match &folder.lower {
            Some(lower) => mounts.layer(lower, &folder.host, &folder.seen)?,
            None => mounts.add(&[&"--bind", &folder.host], &folder.seen),
        }
    }
    for folder in &spec.borrowed {
        match &folder.form {
            BorrowMode::Layered(upper) => mounts.layer(&folder.real, upper, &folder.seen)?,
            BorrowMode::ReadOnly => mounts.add(&[&"--ro-bind", &folder.real], &folder.seen),
            BorrowMode::Copied => {}
        }
    }
    Ok(mounts)
}
