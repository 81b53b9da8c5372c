//! Boundary cases: other inputs, on which a careless script would not do what the recorded commands do.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use snapshot::{Entry, RelPath};
use verifier::replay::Location;

use crate::Result;
use crate::evidence::{in_git, parents, text_of, workspace_path};
use crate::judge::{Judge, Occasion};
use crate::program::{Encoding, Kind, Program, Step};
use crate::shell::quote;
use crate::table::{Role, Setting, TABLE, setting};

/// How many input files, folders, limits or columns are tried.
const MOST: usize = 2;
const ADDED: &str = "zz-added";

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b[0-9]+(\.[0-9]+)?\b").expect("the pattern is valid"));
static COMPARED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[<>]=? *([0-9]{1,12})\b").expect("the pattern is valid"));

struct Inputs<'a> {
    program: &'a Program,
    judge: &'a Judge<'a>,
}

pub(super) fn occasions(program: &Program, judge: &Judge) -> Result<Vec<Occasion>> {
    let inputs = Inputs { program, judge };
    let mut found = Vec::new();
    for (file, text) in inputs.data_files()? {
        let name = program.roots.spell(&file);
        let is_table = !text.trim_start().starts_with(['{', '[', '<']);
        let one_row: String = text
            .split_inclusive('\n')
            .take(1 + usize::from(crate::writer::columns(&text).is_some()))
            .collect();
        let at_limits = rows_at_limits(program, &file, &text).filter(|_| is_table);
        let contents = [
            ("empty-input", "is empty", Some(String::new())),
            ("one-row", "has one row", is_table.then_some(one_row)),
            (
                "at-the-limit",
                "has rows on both sides of a limit",
                at_limits,
            ),
        ];
        for (case, what, content) in contents {
            let content = content.filter(|content| *content != text);
            found.extend(
                content
                    .map(|content| {
                        inputs.with_content(
                            Occasion::new(case, format!("{name} {what}")),
                            &file,
                            &content,
                        )
                    })
                    .transpose()?,
            );
        }
    }
    found.extend(inputs.more_files().into_iter().chain(inputs.old_outputs()));
    // At the recording's own moment, a script that has that day written into it would pass.
    let requests = judge.recorded_cassette(program).calls;
    let results = judge
        .example
        .expected
        .texts()
        .flat_map(|(path, text)| [path, text.unwrap_or_default()]);
    if results
        .chain(requests.iter().map(|call| call.request.as_str()))
        .any(verifier::outcome::has_clock)
    {
        found.push(judge.another_day("later-date"));
    }
    Ok(found)
}

impl Inputs<'_> {
    fn data_files(&self) -> Result<Vec<(Location, String)>> {
        let flagged = self
            .program
            .values
            .iter()
            .filter(|value| value.kind == Kind::InputFile)
            .filter_map(|value| value.location.as_ref());
        let is_code = |at: &&Location| {
            at.path().extension().is_some_and(|ending| {
                TABLE
                    .code_endings
                    .iter()
                    .any(|code| ending == code.as_str())
            })
        };
        let mut files = Vec::new();
        for at in flagged.filter(|at| !is_code(at)).take(MOST) {
            files.extend(
                text_of(self.judge.example.at_start(at), self.judge.example.store())?
                    .map(|text| (at.clone(), text)),
            );
        }
        Ok(files)
    }

    fn word(&self, at: &Location) -> String {
        self.program
            .roots
            .word_from(at, &self.program.roots.first_folder)
    }

    fn with_content(
        &self,
        mut occasion: Occasion,
        file: &Location,
        content: &str,
    ) -> Result<Occasion> {
        if let Some(path) = workspace_path(file) {
            occasion.case.files.insert(path, content.into());
            occasion.case.setup = self.judge.commit(self.program, [self.word(file)].into());
        } else {
            let mut home = self.judge.example.suite.home.clone();
            home.insert(
                RelPath::new(file.path())?,
                self.judge.example.store().file(content.as_bytes(), 0o644)?,
            );
            occasion.case.home = Some(home);
        }
        Ok(occasion)
    }

    /// Where a step takes whatever files a folder holds: a copy of one of them, and copies around each limit of age.
    fn more_files(&self) -> Option<Occasion> {
        let (mut lines, mut folders, mut added) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for step in self.program.steps.iter().filter(|step| {
            step.role != Role::Check && !step.effects.read.iter().any(|at| in_git(at.path()))
        }) {
            let is_listed = |at: &&Location| {
                let is_file = matches!(at, Location::Workspace(_))
                    && self.judge.example.at_start(at).is_some_and(Entry::is_file);
                let folder = parents(at).next().unwrap_or(Location::Workspace("".into()));
                let runs_code = at.path().extension().is_some_and(|ending| {
                    step.role >= Role::Unknown
                        && TABLE
                            .code_endings
                            .iter()
                            .any(|code| ending == code.as_str())
                });
                is_file
                    && step.effects.listed.contains(&folder)
                    && !step.evidence.named.contains(at)
                    && !runs_code
            };
            // A file that the task goes on to use is a better sample than one that was only passed over.
            let later = self
                .program
                .steps
                .iter()
                .filter(|other| other.id >= step.id);
            let used =
                later.flat_map(|other| other.effects.removed.iter().chain(&other.effects.read));
            let Some(sample) = used.chain(&step.effects.examined).find(is_listed) else {
                continue;
            };
            if folders.len() < MOST && folders.insert(parents(sample).next()) {
                let name = sample
                    .path()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy();
                // The copy begins and ends as the sample does, so that a glob for one fits the other.
                let (stem, ending) =
                    name.split_at(name.find('.').filter(|at| *at > 0).unwrap_or(name.len()));
                let ages = ages(step).into_iter().map(Some).chain([None]);
                for (number, minutes) in (1..).zip(ages) {
                    let copy = self.word(&crate::evidence::beside(
                        sample,
                        sample
                            .path()
                            .with_file_name(format!("{stem}-{ADDED}-{number}{ending}")),
                    ));
                    lines.push(format!("cp -p {} {copy}", self.word(sample)));
                    lines.extend(minutes.map(|minutes| {
                        format!(
                            "touch -d {} {copy}",
                            quote(&format!("{minutes} minutes ago"))
                        )
                    }));
                    added.insert(copy);
                }
                // A program that searches by itself must choose as it did among other kinds, and in subfolders.
                if step.line().parsed.words.iter().all(|word| !word.glob) {
                    let beside = |name: String| {
                        self.word(&crate::evidence::beside(
                            sample,
                            sample.path().with_file_name(name),
                        ))
                    };
                    let copies = [format!("{ADDED}.other"), format!("{ADDED}/{name}")].map(beside);
                    lines.push(format!("mkdir -p {}", beside(ADDED.to_owned())));
                    lines.extend(
                        copies
                            .iter()
                            .map(|copy| format!("cp -p {} {copy}", self.word(sample))),
                    );
                    added.extend(copies);
                }
            }
        }
        let mut occasion = Occasion::new("more-files", "there are more files");
        occasion.case.setup = Some(
            lines
                .into_iter()
                .chain(self.judge.commit(self.program, added))
                .collect::<Vec<_>>()
                .join("\n"),
        );
        (!folders.is_empty()).then_some(occasion)
    }

    /// Each file that a step begins anew is there already, with other content.
    fn old_outputs(&self) -> Option<Occasion> {
        let guards = crate::script::protect::guards(self.program);
        let is_protected = |_: &Location| guards.iter().any(|guard| guard.about.is_some());
        let begun = self
            .program
            .steps
            .iter()
            .filter(|step| !step.is_mocked())
            .flat_map(|step| &step.evidence.overwrites);
        let outputs = self.program.changes();
        let stale = begun.filter(|at| {
            outputs
                .iter()
                .any(|change| change.at == **at && change.creates())
                && !is_protected(at)
        });
        let mut occasion = Occasion::new("old-results", "the results of an earlier run are there");
        occasion.case.files = stale
            .filter_map(workspace_path)
            .map(|path| (path, b"an old result\n".to_vec()))
            .collect();
        (!occasion.case.files.is_empty() && !self.program.changes_git()).then_some(occasion)
    }
}

/// Ages in minutes on both sides of each limit of age in `step`.
fn ages(step: &Step) -> Vec<u64> {
    let mut ages = Vec::new();
    for known in step.known() {
        for pair in known.call.arguments().windows(2) {
            let unit = match setting(known.call.program(), &pair[0].text) {
                Some(Setting::Named("days")) => 24 * 60,
                _ => continue,
            };
            let limit = pair[1]
                .text
                .trim_start_matches(['+', '-'])
                .parse::<u32>()
                .into_iter()
                .map(u64::from);
            ages.extend(
                limit
                    .flat_map(|limit| [limit.saturating_sub(1), limit, limit + 1])
                    .map(|count| count * unit + unit / 2),
            );
        }
    }
    ages
}

/// `text` with copies of its last row that have numbers at, and next to, each limit that code compares with. They
/// stand at both ends, where a careless script loses a row.
fn rows_at_limits(program: &Program, file: &Location, text: &str) -> Option<String> {
    let mut limits = BTreeSet::new();
    for step in program
        .steps
        .iter()
        .skip_while(|step| !step.effects.read.contains(file))
    {
        let sites = COMPARED
            .captures_iter(&step.line().text)
            .filter_map(|found| found.get(1));
        let in_code = |site: &regex::Match| {
            crate::shell::site_at(step.line(), &site.range())
                .is_some_and(|site| Encoding::at(step.line(), &site) == Encoding::Code)
        };
        limits.extend(
            sites
                .filter(in_code)
                .filter_map(|site| site.as_str().parse::<u64>().ok())
                .filter(|limit| *limit > 1),
        );
    }
    let last = text.lines().rfind(|line| !line.trim().is_empty())?;
    let mut rows = String::new();
    for field in NUMBER
        .find_iter(last)
        .collect::<Vec<_>>()
        .iter()
        .rev()
        .take(2 * MOST)
    {
        let numbers = limits
            .iter()
            .rev()
            .take(MOST)
            .flat_map(|limit| [limit + 1, *limit, limit - 1]);
        rows.extend(numbers.map(|number| {
            format!(
                "{}{number}{}\n",
                &last[..field.start()],
                &last[field.end()..]
            )
        }));
    }
    let header = text
        .find('\n')
        .filter(|_| crate::writer::columns(text).is_some())
        .map_or(0, |end| end + 1);
    let (header, body) = text.split_at(header);
    (!rows.is_empty()).then(|| format!("{header}{rows}{}\n{rows}", body.trim_end_matches('\n')))
}
