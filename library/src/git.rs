//! Questions to the git repository that holds a library. Nothing here changes it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use common::display;
use skill::places::resolve;
use skill::{File, Files};

use crate::{Error, Result};

pub struct Repository {
    top: PathBuf,
}

/// One file of a commit.
struct Blob {
    /// From the top of the repository.
    path: PathBuf,
    executable: bool,
    id: String,
}

impl Repository {
    /// The repository that holds `path`, which need not exist.
    pub fn around(path: &Path) -> Result<Self> {
        let path = resolve(path);
        let folder = path
            .ancestors()
            .find(|above| above.is_dir())
            .unwrap_or(&path);
        let top = run(git(folder).args(["rev-parse", "--show-toplevel"]), folder)?;
        Ok(Self {
            top: path_of(top.strip_suffix(b"\n").unwrap_or(&top)).to_owned(),
        })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The commit at which the current branch left `base`.
    pub fn fork_point(&self, base: &str) -> Result<String> {
        let commit = self.ask(&["merge-base", "--end-of-options", base, "HEAD"], None)?;
        Ok(String::from_utf8_lossy(&commit).trim().to_owned())
    }

    /// The files that differ from `commit`, committed or not.
    pub fn changed_since(&self, commit: &str) -> Result<BTreeSet<PathBuf>> {
        let tracked = self.ask(
            &[
                "diff",
                "--name-only",
                "-z",
                "--no-renames",
                "--end-of-options",
                commit,
            ],
            None,
        )?;
        let untracked = self.ask(&["ls-files", "-z", "--others", "--exclude-standard"], None)?;
        Ok(fields(&tracked)
            .chain(fields(&untracked))
            .map(|name| self.top.join(path_of(name)))
            .collect())
    }

    /// The files below `folder` that git tracks.
    pub fn tracked(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.ask(&["ls-files", "-z"], Some(folder))?)
            .map(|name| self.top.join(path_of(name)))
            .collect())
    }

    /// The latest commits of this branch that touched `path`, the newest first.
    pub fn commits(&self, path: &Path, most: usize) -> Result<Vec<String>> {
        let listed = self.ask(
            &["rev-list", &format!("--max-count={most}"), "HEAD"],
            Some(path),
        )?;
        Ok(String::from_utf8_lossy(&listed)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// The plain files below `folder` in a commit. There are none if it had no such folder.
    pub fn files(&self, commit: &str, folder: &Path) -> Result<Files> {
        let (blobs, folder) = (self.blobs(commit, folder)?, resolve(folder));
        let mut files = Files::default();
        for (blob, content) in blobs.iter().zip(self.contents(&blobs)?) {
            let inner = self
                .top
                .join(&blob.path)
                .strip_prefix(&folder)
                .map(snapshot::RelPath::new);
            if let Ok(Ok(inner)) = inner {
                files.0.insert(
                    inner.as_path().to_owned(),
                    File {
                        content,
                        executable: blob.executable,
                    },
                );
            }
        }
        Ok(files)
    }

    /// The text of a file in a commit; empty if it had no such file.
    pub fn text(&self, commit: &str, file: &Path) -> Result<String> {
        let content = self
            .contents(&self.blobs(commit, file)?)?
            .into_iter()
            .next()
            .unwrap_or_default();
        Ok(common::text::strip_bom(&String::from_utf8_lossy(&content)).to_owned())
    }

    fn blobs(&self, commit: &str, path: &Path) -> Result<Vec<Blob>> {
        let listed = self.ask(
            &["ls-tree", "-r", "-z", "--end-of-options", commit],
            Some(path),
        )?;
        let blob = |line: &[u8]| {
            let (about, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
            let [mode, _, id] = str::from_utf8(about).ok()?.split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let path = path_of(&path[1..]).to_owned();
            mode.starts_with("100").then(|| Blob {
                path,
                executable: mode == "100755",
                id: id.to_owned(),
            })
        };
        Ok(fields(&listed).filter_map(blob).collect())
    }

    fn contents(&self, blobs: &[Blob]) -> Result<Vec<Vec<u8>>> {
        let mut ids = tempfile::tempfile()?;
        blobs
            .iter()
            .try_for_each(|blob| writeln!(ids, "{}", blob.id))
            .and_then(|()| ids.rewind())?;
        let output = run(
            git(&self.top)
                .args(["cat-file", "--batch=%(objectsize)"])
                .stdin(ids),
            &self.top,
        )?;
        let mut rest = &output[..];
        let mut next = || {
            let (size, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')?);
            let (content, after) =
                after[1..].split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        let lacks =
            |blob: &Blob| Error::new(format!("git lacks an earlier {}", blob.path.display()));
        blobs
            .iter()
            .map(|blob| next().ok_or_else(|| lacks(blob)))
            .collect()
    }

    fn ask(&self, args: &[&str], path: Option<&Path>) -> Result<Vec<u8>> {
        let mut command = git(&self.top);
        command.args(args);
        if let Some(path) = path {
            // A file's own name is kept: it may be a link by now, and have been a file in the
            // commit.
            let real = if path.is_dir() {
                resolve(path)
            } else {
                resolve(&path.with_file_name("")).join(path.file_name().unwrap_or_default())
            };
            command.arg("--").arg(real);
        }
        run(&mut command, &self.top)
    }
}

/// One of git's settings, as it is in `folder`.
pub fn setting(folder: &Path, key: &str) -> Option<String> {
    let value = run(git(folder).args(["config", "--get", key]), folder).ok()?;
    Some(String::from_utf8_lossy(&value).trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A repository's own settings could make these questions run a program.
    command
        .args(["--literal-pathspecs", "-c", "core.fsmonitor=false", "-C"])
        .arg(folder)
        .stdin(Stdio::null());
    // A commit hook sets these relative to another folder.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE");
    command
}

pub(crate) fn run(command: &mut Command, folder: &Path) -> Result<Vec<u8>> {
    let failed = || {
        Error::new(format!(
            "git cannot tell the history of {}",
            display::path(folder)
        ))
    };
    let not_run = |cause| {
        failed()
            .because(format!("git: {cause}"))
            .hint("install git")
    };
    match command.output().map_err(not_run)? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(failed()
            .because(String::from_utf8_lossy(&output.stderr).trim())
            .hint("name a branch or commit of that repository; a shallow checkout needs `fetch-depth: 0`")),
    }
}

pub(crate) fn fields(listed: &[u8]) -> impl Iterator<Item = &[u8]> {
    listed
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
