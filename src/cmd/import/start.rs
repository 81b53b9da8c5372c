//! The start state that `--start` names: a folder, or a commit of the repository around the current one.

use std::path::{Path, PathBuf};
use std::process::Command;

use recorder::Recording;
use recorder::redact::Redactor;
use snapshot::{RelPath, Rules, Store, Tree};
use tempfile::TempDir;
use verifier::sandbox::{Kind, Sandbox};

use crate::error::{Error, Result};
use crate::settings::Settings;

pub(super) struct Start {
    /// The real folder that the state stands for.
    folder: PathBuf,
    checkout: Option<TempDir>,
    pub(super) sandbox: Sandbox,
}

/// The files before a recording's first step.
#[derive(Clone)]
pub(super) struct State {
    pub(super) tree: Tree,
    pub(super) borrowed: Vec<RelPath>,
}

impl Start {
    pub(super) fn find(given: &Path, settings: &Settings) -> Result<Self> {
        let sandbox = settings.sandbox()?;
        if sandbox.kind() == Kind::None {
            return Err(Error::new("`--start` needs a sandbox: nothing that is imported runs outside one")
                .hint("unset SKILLREC_SANDBOX, or import without --start"));
        }
        let (folder, checkout) = if given.is_dir() { (given.canonicalize()?, None) } else { check_out(given)? };
        if folder.parent().is_none() || dirs::home_dir().is_some_and(|home| home.starts_with(&folder)) {
            return Err(Error::new(format!(
                "{} is too wide a folder to start from: all that it holds would be copied",
                folder.display()
            ))
            .hint("give the folder that the task worked on"));
        }
        Ok(Self { sandbox: sandbox.hiding(&folder), folder, checkout })
    }

    pub(super) fn is_at(&self, folder: Option<&Path>) -> bool {
        folder == Some(&self.folder)
    }

    /// Moves `recording` to this machine's folder, unless its commands name the one that it had.
    pub(super) fn place(&self, recording: &mut Recording, is_named: bool) {
        if !is_named {
            let (old, new) = (recording.workspace.to_string_lossy(), self.folder.to_string_lossy());
            recording.steps.iter_mut().for_each(|step| step.output = step.output.replace(&*old, &new));
            recording.workspace.clone_from(&self.folder);
            recording.home = dirs::home_dir().unwrap_or_else(|| recording.home.clone());
        }
    }

    /// Dependency folders are borrowed from the workspace, so that has to be this folder.
    pub(super) fn capture(&self, store: &Store, redactor: &Redactor, borrows: bool) -> Result<State> {
        let rules = Rules {
            filter: Some(redactor.filter()),
            find_borrowed: borrows && self.checkout.is_none(),
            ..Rules::workspace()
        };
        let capture =
            snapshot::capture(self.checkout.as_ref().map_or(&self.folder, TempDir::path), store, &rules, |_| {})?;
        for skipped in &capture.skipped {
            crate::ui::warn(format!("{} is left out of the start state: it is {}", skipped.path, skipped.why));
        }
        Ok(State { tree: capture.tree, borrowed: capture.borrowed })
    }
}

/// The repository's own folder, and a new one at `commit` with the history up to there.
fn check_out(commit: &Path) -> Result<(PathBuf, Option<TempDir>)> {
    let (here, name) = (Path::new("."), format!("{}^{{commit}}", commit.display()));
    let id = git(here, &["rev-parse", "--verify", "--end-of-options", &name]).map_err(|_| {
        Error::new(format!("`{}` is neither a folder nor a commit of a repository here", commit.display()))
            .hint("give --start the folder as it was before the first step, or run this in the repository")
    })?;
    let top = git(here, &["rev-parse", "--show-toplevel"])?;
    let branch = git(here, &["symbolic-ref", "--short", "HEAD"]).unwrap_or_else(|_| "main".to_owned());
    let copy = tempfile::tempdir()?;
    git(copy.path(), &["init", "--template=", "--initial-branch", &branch])?;
    git(
        copy.path(),
        &[
            "fetch",
            "--update-head-ok",
            "--no-write-fetch-head",
            "--no-auto-gc",
            &top,
            &format!("{id}:refs/heads/{branch}"),
        ],
    )?;
    git(copy.path(), &["reset", "--hard"])?;
    Ok((Path::new(&top).canonicalize()?, Some(copy)))
}

/// Without the user's settings, whose hooks and filters a checkout would run.
fn git(folder: &Path, args: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    command.current_dir(folder).args(args).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    let output = command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE").output()?;
    if !output.status.success() {
        return Err(Error::new("cannot check the commit out").because(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
