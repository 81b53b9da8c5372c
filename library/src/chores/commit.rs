//! What the log says of a commit, and how that is read.

use std::io::{self, BufRead};

/// The options of `git log` whose output [`parse`] reads.
pub(super) const LOG_OPTIONS: [&str; 6] = [
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--date=raw",
    "--format=%H %ad%x00%an%x00%s",
];
const SUBMODULE_MODE: &str = "160000";
pub(super) const DAY: i64 = 86_400;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Commit {
    pub(super) id: String,
    /// Seconds since the epoch on the author's own clock, since that gave the dates in the files.
    pub(super) time: i64,
    pub(super) author: String,
    pub(super) subject: String,
    pub(super) files: Vec<File>,
    pub(super) moves_submodule: bool,
}

/// One changed file, with the ids of its content.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
}

impl File {
    /// The ids that it has, the later first.
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        [&self.after, &self.before]
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    pub(super) fn is_modified(&self) -> bool {
        self.before.is_some() && self.after.is_some()
    }
}

impl Commit {
    pub(super) fn is_by_bot(&self) -> bool {
        let mut words = self.author.split(|c: char| !c.is_alphanumeric());
        words.any(|word| {
            let names = ["bot", "dependabot", "renovate", "actions", "automation"];
            names.iter().any(|name| word.eq_ignore_ascii_case(name))
        })
    }
}

/// Reads as many whole commits as there are.
pub(super) fn parse(log: impl BufRead) -> io::Result<Vec<Commit>> {
    let mut fields = log.split(0);
    let mut next = || -> io::Result<Option<String>> {
        let field = fields.next().transpose()?;
        Ok(field.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    };
    let mut commits: Vec<Commit> = Vec::new();
    while let Some(field) = next()? {
        let field = field.trim_start_matches('\n');
        if let Some(change) = field.strip_prefix(':') {
            if let (Some(path), Some(commit)) = (next()?, commits.last_mut()) {
                add_file(commit, change, path);
            }
        } else if let (Some(author), Some(subject)) = (next()?, next()?) {
            let (id, date) = field.split_once(' ').unwrap_or((field, ""));
            commits.push(Commit {
                id: id.to_owned(),
                time: local_time(date).unwrap_or_default(),
                author,
                subject,
                ..Commit::default()
            });
        }
    }
    Ok(commits)
}

/// Reads what `git diff-tree -r -z` prints, which is a log's entry without its three first fields.
pub(super) fn parse_difference(listed: &[u8]) -> io::Result<Commit> {
    let mut commits = parse(io::Read::chain(&b"\0\0\0"[..], listed))?;
    Ok(commits.pop().unwrap_or_default())
}

/// `change` is `MODE MODE ID ID STATUS`.
fn add_file(commit: &mut Commit, change: &str, path: String) {
    let mut parts = change.split(' ');
    let modes = [parts.next(), parts.next()];
    commit.moves_submodule |= modes.contains(&Some(SUBMODULE_MODE));
    let mut id = || {
        let id = parts.next().filter(|id| id.bytes().any(|b| b != b'0'));
        id.map(str::to_owned)
    };
    commit.files.push(File {
        path,
        before: id(),
        after: id(),
    });
}

/// `date` is `SECONDS +HHMM`.
fn local_time(date: &str) -> Option<i64> {
    let (seconds, zone) = date.split_once(' ')?;
    let zone = i64::from(zone.parse::<i16>().ok()?);
    let seconds = i64::from(seconds.parse::<u32>().ok()?);
    Some(seconds + zone / 100 * 3600 + zone % 100 * 60)
}
