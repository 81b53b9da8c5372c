//! Reads a repository through an empty one that borrows its objects.
//!
//! So none of its settings apply: no hook, filter or helper runs, a partial clone fetches nothing,
//! and nothing is written to it.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use tempfile::TempDir;

use super::commit::{self, Commit, File, LOG_OPTIONS};
use super::edit::Edit;
use super::find::{Edits, Log};
use crate::{Error, Result, git};

pub(super) const SHALLOW: &str =
    "this clone is shallow; `git fetch --unshallow` brings the older commits";
pub(super) const NO_FETCH: &str =
    "skillrec fetches nothing; if this is a partial clone, use one made without --filter";

/// How much of each commit is read: its smallest files, each of another place.
#[derive(Clone, Copy)]
pub(super) struct Depth {
    files: usize,
    /// Before and after together. The first file may be larger.
    bytes: u64,
}

pub(super) const QUICKLY: Depth = Depth {
    files: 8,
    bytes: 512 << 10,
};
pub(super) const THOROUGHLY: Depth = Depth {
    files: 200,
    bytes: 16 << 20,
};

pub struct History {
    top: PathBuf,
    pub(super) object_format: String,
    pub(super) is_shallow: bool,
    scratch: TempDir,
}

impl History {
    /// Of the repository that holds `folder`.
    pub fn around(folder: &Path) -> Result<Self> {
        let repository = git::Repository::around(folder).map_err(|error| Error {
            hints: vec!["run this in a clone of the project".to_owned()],
            ..error
        })?;
        let top = repository.top().to_owned();
        let path = |name: &str| -> Result<PathBuf> {
            let path = git::run(git::git(&top).args(["rev-parse", "--git-path", name]), &top)?;
            Ok(top.join(git::path_of(path.trim_ascii_end())))
        };
        let (objects, shallow) = (path("objects")?, path("shallow")?);
        let history = Self {
            object_format: rev_parse(&top, &["--show-object-format"])?,
            is_shallow: shallow.is_file(),
            scratch: tempfile::tempdir()?,
            top,
        };
        fs::create_dir(history.work_tree())?;
        history.ask(&[
            "init",
            "--template=",
            "--object-format",
            &history.object_format,
        ])?;
        let alternates = history.git_folder().join("objects/info/alternates");
        fs::write(alternates, objects.as_os_str().as_encoded_bytes())?;
        if history.is_shallow {
            fs::copy(shallow, history.git_folder().join("shallow"))?;
        }
        Ok(history)
    }

    pub(super) fn top(&self) -> &Path {
        &self.top
    }

    pub(super) fn work_tree(&self) -> PathBuf {
        self.scratch.path().join("work")
    }

    pub(super) fn git_folder(&self) -> PathBuf {
        self.scratch.path().join("git")
    }

    /// The id of the commit that a user names.
    pub(super) fn resolve(&self, name: &str) -> Result<String> {
        let commit = format!("{name}^{{commit}}");
        rev_parse(&self.top, &["--verify", "--end-of-options", &commit]).map_err(|_| {
            self.hinting_at_depth(Error::new(format!(
                "`{name}` is no commit of this repository"
            )))
        })
    }

    /// For an error about a commit that is not there.
    pub(super) fn hinting_at_depth(&self, error: Error) -> Error {
        error.hint(match self.is_shallow {
            true => SHALLOW,
            false => "`git log --oneline` lists the commits",
        })
    }

    pub(super) fn fork_point(&self, one: &str, other: &str) -> Option<String> {
        let id = self.ask(&["merge-base", one, other]).ok()?;
        Some(String::from_utf8_lossy(&id).trim().to_owned())
    }

    /// A commit that has only the files in which two commits differ.
    pub(super) fn difference(&self, from: &str, to: &str) -> Result<Commit> {
        let listed = self.ask(&["diff-tree", "-r", "-z", from, to])?;
        Ok(commit::parse_difference(&listed)?)
    }

    /// The commits that `git log` gives for these arguments.
    pub(super) fn log(&self, args: &[&str]) -> Result<Vec<Commit>> {
        let mut log = self.git();
        log.arg("log").args(LOG_OPTIONS).args(args);
        self.stream(&mut log, commit::parse)
    }

    pub(super) fn files_at(&self, commit: &str) -> Result<HashSet<String>> {
        let listed = self.ask(&["ls-tree", "-r", "-z", "--name-only", commit])?;
        let text = |path| String::from_utf8_lossy(path).into_owned();
        Ok(git::fields(&listed).map(text).collect())
    }

    /// Whether the file at `path` holds `text` after `commit`.
    pub(super) fn has(&self, commit: &Commit, path: &str, text: &str) -> bool {
        let content = self.ask(&["cat-file", "blob", &format!("{}:{path}", commit.id)]);
        content.is_ok_and(|content| String::from_utf8_lossy(&content).contains(text))
    }

    /// What the `wanted` commits of a log changed. One of which git lacks a file is left out.
    pub(super) fn edits(&self, log: &Log, wanted: &[usize], depth: Depth) -> Result<Edits> {
        let changed = |at: &usize| log.commits[*at].files.iter().zip(&log.places[*at]);
        let ids = wanted
            .iter()
            .flat_map(changed)
            .flat_map(|(file, _)| file.ids());
        let sizes = self.sizes(ids.collect())?;
        let mut files: Vec<(usize, &File, &String)> = Vec::new();
        for at in wanted {
            let sized = changed(at).map(|(file, place)| {
                let size: Option<u64> = file.ids().map(|id| sizes.get(id)).sum();
                Some((size?, place, file))
            });
            let chosen = depth.choose(sized.collect::<Option<_>>().unwrap_or_default());
            files.extend(chosen.map(|(place, file)| (*at, file, place)));
        }
        // One file's versions are stored as differences from each other, so git reads them fastest
        // together.
        files.sort_by_key(|(at, file, _)| (&file.path, *at));
        let ids = files.iter().flat_map(|(_, file, _)| file.ids());
        let mut command = self.git();
        command.args(["cat-file", "--buffer", "--batch=%(objectsize)"]);
        self.stream(command.stdin(lines(ids)?), |mut output| {
            let mut edits = Edits::new();
            for (at, file, place) in files {
                let mut content = |id: &Option<String>| match id {
                    Some(_) => next_content(&mut output),
                    None => Ok(Vec::new()),
                };
                let (after, before) = (content(&file.after)?, content(&file.before)?);
                let edit = Edit::between(place.clone(), &before, &after);
                edits.entry(at).or_default().push(edit);
            }
            Ok(edits)
        })
    }

    /// The sizes of those objects that git has.
    fn sizes<'a>(&self, ids: Vec<&'a str>) -> Result<HashMap<&'a str, u64>> {
        let mut command = self.git();
        command.args(["cat-file", "--buffer", "--batch-check=%(objectsize)"]);
        let said = self.run(command.stdin(lines(ids.iter().copied())?))?;
        let said = String::from_utf8_lossy(&said);
        let sized = |(id, size): (&'a str, &str)| Some((id, size.parse().ok()?));
        Ok(ids
            .into_iter()
            .zip(said.lines())
            .filter_map(sized)
            .collect())
    }

    pub(super) fn git(&self) -> Command {
        let mut command = Command::new("git");
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_LITERAL_PATHSPECS", "1")
            // Otherwise each commit of a log is a write of its own.
            .env("GIT_FLUSH", "0")
            .env("GIT_DIR", self.git_folder())
            .env("GIT_WORK_TREE", self.work_tree())
            .current_dir(self.work_tree())
            .stdin(Stdio::null());
        command
    }

    pub(super) fn ask(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.run(self.git().args(args))
    }

    pub(super) fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.stream(command, |mut output| {
            let mut all = Vec::new();
            output.read_to_end(&mut all).map(|_| all)
        })
    }

    fn stream<T>(
        &self,
        command: &mut Command,
        read: impl FnOnce(BufReader<ChildStdout>) -> io::Result<T>,
    ) -> Result<T> {
        let mut errors = tempfile::tempfile()?;
        command.stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut child = command.spawn()?;
        let output = child.stdout.take().expect("it is piped");
        let read = read(BufReader::with_capacity(1 << 16, output));
        if child.wait()?.success() {
            return Ok(read?);
        }
        let mut said = Vec::new();
        errors
            .rewind()
            .and_then(|()| errors.read_to_end(&mut said))?;
        let top = common::display::path(&self.top);
        Err(
            Error::new(format!("git cannot read all of the history of {top}"))
                .because(
                    String::from_utf8_lossy(&said)
                        .lines()
                        .next()
                        .unwrap_or_default(),
                )
                .hint(NO_FETCH),
        )
    }
}

impl Depth {
    /// Each file is given with its size and its place.
    fn choose<T>(self, mut files: Vec<(u64, &String, T)>) -> impl Iterator<Item = (&String, T)> {
        files.sort_by_key(|(size, ..)| *size);
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        let distinct = (files.into_iter()).filter(move |(_, place, _)| seen.insert(*place));
        let fitting = distinct.take(self.files).take_while(move |(size, ..)| {
            let limit = if bytes == 0 { THOROUGHLY } else { self };
            bytes += size;
            bytes <= limit.bytes
        });
        fitting.map(|(_, place, file)| (place, file))
    }
}

/// For a program's standard input. With a file, unlike a pipe, neither side can wait for the other.
pub(super) fn lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> io::Result<fs::File> {
    let text: String = lines.into_iter().flat_map(|line| [line, "\n"]).collect();
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind().map(|()| file)
}

fn rev_parse(top: &Path, args: &[&str]) -> Result<String> {
    let mut command = git::git(top);
    // With no protocol allowed, a partial clone cannot fetch the commit that is asked for.
    command.env("GIT_ALLOW_PROTOCOL", "").arg("rev-parse");
    let answer = git::run(command.args(args), top)?;
    Ok(String::from_utf8_lossy(&answer).trim().to_owned())
}

/// The next answer of `git cat-file --batch`.
fn next_content(output: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size: usize = header.trim().parse().map_err(io::Error::other)?;
    let mut content = vec![0; size + 1];
    output.read_exact(&mut content)?;
    content.pop();
    Ok(content)
}
