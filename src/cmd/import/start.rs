//! The start state that `--start` names, a folder or a commit, or that a transcript and its
//! repository point to.

use std::path::{Path, PathBuf};
use std::process::Command;

use recorder::Recording;
use recorder::import::Transcript;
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
pub(super) struct StartState {
    pub(super) tree: Tree,
    pub(super) borrowed: Vec<RelPath>,
}

impl Start {
    pub(super) fn find(given: &Path, settings: &Settings) -> Result<Self> {
        Self::find_from(Path::new("."), given, settings)
    }

    /// The commit at which a transcript began, if that can be told. A warning then says how sure it
    /// is.
    pub(super) fn guess(transcript: &mut Transcript, settings: &Settings) -> Option<Self> {
        let workspace = transcript.workspace.as_deref()?;
        let here = if workspace.is_dir() {
            workspace
        } else {
            Path::new(".")
        };
        let top = PathBuf::from(git(here, &["rev-parse", "--show-toplevel"]).ok()?);
        let (commit, evidence) = match &transcript.commit {
            Some(named) if top.file_name() == workspace.file_name() => {
                (named.clone(), "the transcript names it")
            }
            None if top == workspace => commit_at(&top, transcript.items.first()?.step.started?)?,
            _ => return None,
        };
        let start = Self::find_from(&top, Path::new(&commit), settings).ok()?;
        transcript.warnings.push(format!(
            "commit {commit:.12} is taken for the start state, since {evidence}; changes that were not committed then are missing"
        ));
        Some(start)
    }

    /// A commit is sought in the repository around `here`.
    fn find_from(here: &Path, given: &Path, settings: &Settings) -> Result<Self> {
        let sandbox = settings.sandbox()?;
        if sandbox.kind() == Kind::None {
            return Err(Error::new(
                "`--start` needs a sandbox: nothing that is imported runs outside one",
            )
            .hint("unset SKILLREC_SANDBOX, or import without --start"));
        }
        let (folder, checkout) = if given.is_dir() {
            (given.canonicalize()?, None)
        } else {
            check_out(here, given)?
        };
        if folder.parent().is_none()
            || dirs::home_dir().is_some_and(|home| home.starts_with(&folder))
        {
            return Err(Error::new(format!(
                "{} is too wide a folder to start from: all that it holds would be copied",
                folder.display()
            ))
            .hint("give the folder that the task worked on"));
        }
        Ok(Self {
            sandbox: sandbox.hiding(&folder),
            folder,
            checkout,
        })
    }

    pub(super) fn is_at(&self, folder: Option<&Path>) -> bool {
        folder == Some(&self.folder)
    }

    /// Moves `recording` to this machine's folder, unless its commands name the one that it had.
    pub(super) fn place(&self, recording: &mut Recording, is_named: bool) {
        if !is_named {
            let old = recording.workspace.to_string_lossy();
            let new = self.folder.to_string_lossy();
            recording
                .steps
                .iter_mut()
                .for_each(|step| step.output = step.output.replace(&*old, &new));
            recording.workspace.clone_from(&self.folder);
            recording.home = dirs::home_dir().unwrap_or_else(|| recording.home.clone());
        }
    }

    /// Dependency folders are borrowed from the workspace, so that has to be this folder.
    pub(super) fn capture(
        &self,
        store: &Store,
        redactor: &Redactor,
        borrows: bool,
    ) -> Result<StartState> {
        let rules = Rules {
            filter: Some(redactor.filter()),
            find_borrowed: borrows && self.checkout.is_none(),
            ..Rules::workspace()
        };
        let capture = snapshot::capture(
            self.checkout.as_ref().map_or(&self.folder, TempDir::path),
            store,
            &rules,
            |_| {},
        )?;
        for skipped in &capture.skipped {
            crate::ui::warn(format!(
                "{} is left out of the start state: it is {}",
                skipped.path, skipped.why
            ));
        }
        Ok(StartState {
            tree: capture.tree,
            borrowed: capture.borrowed,
        })
    }
}

/// The commit that was checked out at `time`, and the evidence for that.
fn commit_at(repository: &Path, time: jiff::Timestamp) -> Option<(String, &'static str)> {
    let moves = git(
        repository,
        &[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--date=unix",
            "--format=%H %gd",
        ],
    )
    .ok()?;
    let is_earlier = |entry: &str| {
        entry
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .is_ok_and(|moved: i64| moved < time.as_second())
    };
    if let Some((commit, _)) = moves
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(_, entry)| is_earlier(entry))
    {
        return Some((
            commit.to_owned(),
            "git's reflog shows that it was checked out then",
        ));
    }
    let before = format!("--before=@{}", time.as_second() - 1);
    let commit = git(
        repository,
        &["rev-list", "-1", "--first-parent", &before, "HEAD"],
    )
    .ok()
    .filter(|id| !id.is_empty())?;
    Some((
        commit,
        "it is this branch's last before then, which is only a guess",
    ))
}

/// The repository's own folder, and a new one at `commit` with the history up to there.
fn check_out(here: &Path, commit: &Path) -> Result<(PathBuf, Option<TempDir>)> {
    let name = format!("{}^{{commit}}", commit.display());
    let id = git(here, &["rev-parse", "--verify", "--end-of-options", &name]).map_err(|_| {
        Error::new(format!("`{}` is neither a folder nor a commit of a repository here", commit.display()))
            .hint("give --start the folder as it was before the first step, or run this in the repository")
    })?;
    let top = git(here, &["rev-parse", "--show-toplevel"])?;
    let branch =
        git(here, &["symbolic-ref", "--short", "HEAD"]).unwrap_or_else(|_| "main".to_owned());
    let copy = tempfile::tempdir()?;
    git(
        copy.path(),
        &["init", "--template=", "--initial-branch", &branch],
    )?;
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
    command
        .current_dir(folder)
        .args(args)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    let output = command
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .output()?;
    if !output.status.success() {
        return Err(Error::new("cannot check the commit out")
            .because(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim_end()
        .to_owned())
}
