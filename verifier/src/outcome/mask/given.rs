//! What the steps were given, searched to tell data from the clock and from chance.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use snapshot::{Entry, RelPath};

use super::{clock, compiled};
use crate::outcome::{Inputs, text};

/// How much of the start state is searched. Files that the commands name come first.
const MOST_BYTES: u64 = 64 << 20;
const MOST_FILES: usize = 5000;
const MOST_SEARCHES: usize = 200;
/// A larger file is data rather than a program that the commands run.
const LARGEST_PROGRAM: u64 = 128 << 10;
const PROGRAMS: [&str; 12] = [
    "sh", "bash", "py", "js", "mjs", "ts", "rb", "pl", "awk", "sql", "mk", "go",
];

static READS_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    compiled(concat!(
        r#"(?m)(^|[(`;|&]|shell)\s*(\w+=\S+\s+)*date(\s+["']?[-+]|\s*[)`|;>]|\s*$)|\)T|EPOCH|new Date\(|'now'|"#,
        r"(?i:current_(date|time))|(now|today|localtime|gmtime|systime|strftime|time)\(|\bnow\s*\||\.[Nn]ow\b",
    ))
});
static ASKS_WHO: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"whoami|hostname|\$\{?(USER|LOGNAME|HOSTNAME)\b|id -un|uname -[an]|ls -\w*l|getuser\(",
    )
});
static WALKS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"\b(find|du|rg|zip|tar) |\bgrep .*-\w*[rR]|\bls -\w*[fU]|listdir|scandir|iterdir|readdir|walk\(|glob\(",
    )
});
static SHIFT: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?i)yesterday|tomorrow|(?:last|next) week|([0-9]{1,4}) ?(day|week)|(day|week)s ?= ?-?([0-9]{1,4})",
    )
});

pub(crate) struct Given<'a> {
    inputs: &'a Inputs<'a>,
    /// The commands, and the programs in the start state that they may run.
    code: String,
    pub(super) formats: Vec<(String, Regex)>,
    /// The numbers of days by which the commands move the clock.
    pub(super) shifts: Vec<i64>,
    pub(super) reads_clock: bool,
    pub(super) asks_who: bool,
    /// Whether the commands list files in the file system's own order, and leave it so.
    pub(super) lists_unsorted: bool,
    data: OnceCell<Data>,
    searches: RefCell<HashMap<(String, bool), bool>>,
}

struct Data {
    /// The files' names and content.
    text: String,
    lines: HashSet<String>,
}

impl<'a> Given<'a> {
    pub(crate) fn new(inputs: &'a Inputs<'a>) -> Self {
        let is_program = |path: &RelPath, size: u64| {
            let name = path.name().to_string_lossy();
            let runs = |file: &str, tool| name == file && inputs.text.contains(tool);
            let script = name
                .rsplit_once('.')
                .is_none_or(|(_, ending)| PROGRAMS.contains(&ending));
            size <= LARGEST_PROGRAM
                && ((script && inputs.text.contains(&*name))
                    || runs("Makefile", "make")
                    || runs("package.json", "npm"))
        };
        let programs = files(inputs)
            .filter(|(path, entry)| is_program(path, entry.size()))
            .take(MOST_FILES);
        let code = programs.fold(inputs.text.to_owned(), |code, (_, entry)| {
            code + "\n" + &content(inputs, entry)
        });
        let reads_clock = READS_CLOCK.is_match(&code);
        let shape = |format: String| {
            Regex::new(&clock::shape(&format))
                .ok()
                .map(|shape| (format, shape))
        };
        Self {
            inputs,
            formats: clock::formats_in(&code)
                .into_iter()
                .filter_map(shape)
                .collect(),
            shifts: if reads_clock {
                shifts(&code)
            } else {
                Vec::new()
            },
            reads_clock,
            lists_unsorted: code
                .lines()
                .any(|line| WALKS.is_match(line) && !line.contains("sort")),
            asks_who: ASKS_WHO.is_match(&code),
            code,
            data: OnceCell::new(),
            searches: RefCell::default(),
        }
    }

    /// Whether `value` stands in the commands or the files.
    pub(super) fn has(&self, value: &str) -> bool {
        self.search(value, true)
    }

    pub(super) fn files_have(&self, value: &str) -> bool {
        self.search(value, false)
    }

    /// Whether a file has this very line.
    pub(super) fn has_line(&self, line: &str) -> bool {
        self.data()
            .lines
            .contains(line.trim_start_matches("  | ").trim())
    }

    fn search(&self, value: &str, code_too: bool) -> bool {
        let mut searches = self.searches.borrow_mut();
        let may_search = searches.len() < MOST_SEARCHES;
        *searches.entry((value.into(), code_too)).or_insert_with(|| {
            may_search
                && ((code_too && self.code.contains(value)) || self.data().text.contains(value))
        })
    }

    fn data(&self) -> &Data {
        self.data.get_or_init(|| {
            let mut files: Vec<_> = files(self.inputs).collect();
            let mut text: String = files.iter().map(|(path, _)| format!("{path}\n")).collect();
            files.sort_by_cached_key(|(path, entry)| {
                (
                    !self.code.contains(&*path.name().to_string_lossy()),
                    entry.size(),
                )
            });
            let (mut lines, mut left) = (HashSet::new(), MOST_BYTES);
            for (_, entry) in files.into_iter().take(MOST_FILES) {
                let Some(rest) = left.checked_sub(entry.size()) else {
                    continue;
                };
                left = rest;
                let content = content(self.inputs, entry);
                // Only a line with a digit or a slash can hold something to mask.
                let maskable = content
                    .lines()
                    .filter(|line| line.bytes().any(|byte| matches!(byte, b'/'..=b'9')));
                lines.extend(maskable.map(|line| text::escape(line.trim().as_bytes())));
                text.extend([&content, "\n"]);
            }
            Data { text, lines }
        })
    }
}

fn files<'a>(inputs: &Inputs<'a>) -> impl Iterator<Item = (&'a RelPath, &'a Entry)> {
    let given = inputs
        .before
        .iter()
        .filter_map(|change| Some((&change.path, change.after.as_ref()?)));
    let all = given.chain(inputs.start.into_iter().flat_map(|start| &start.tree));
    all.filter(|(path, entry)| !entry.is_dir() && !path.as_path().iter().any(|name| name == ".git"))
}

/// A file that cannot be read has failed the replay already; here it merely holds nothing.
fn content(inputs: &Inputs, entry: &Entry) -> String {
    if let Entry::Link { target } = entry {
        return target.to_string_lossy().into();
    }
    let bytes = inputs
        .start
        .zip(entry.hash())
        .and_then(|(start, hash)| start.store.read(hash).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
}

fn shifts(code: &str) -> Vec<i64> {
    let days = SHIFT.captures_iter(code).map(|found| {
        let count = found
            .get(1)
            .or(found.get(4))
            .and_then(|count| count.as_str().parse().ok())
            .unwrap_or(1);
        if found[0].to_lowercase().contains("week") {
            7 * count
        } else {
            count
        }
    });
    days.collect::<BTreeSet<i64>>()
        .into_iter()
        .take(8)
        .flat_map(|days| [-days, days])
        .collect()
}
