//! Static checks on anyone's skills. Nothing here runs a skill's code or follows a link out of it.

mod format;
mod imports;
mod library;
mod links;
mod plumbing;
mod rule;
#[cfg(test)]
mod tests;
mod text;
mod trigger;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

pub use plumbing::has_old_plumbing;
pub use rule::{Finding, Level, Rule, Severity, UnknownRule};

use crate::files::is_litter;
use crate::header::{Fault, Header, scalar};
use crate::secrets::Finder;
use crate::{SKILL_FILE, TOKEN_BUDGET};

/// Larger files are data. The gate still scans them for secrets.
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// How many findings of one rule a file gets.
const MOST_PER_FILE: usize = 10;
const NOT_TEXT: &[&str] = &[
    "gif", "gz", "ico", "jpeg", "jpg", "mp4", "otf", "pdf", "png", "ttf", "webp", "woff2", "zip",
];

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub strict: bool,
    pub disabled: Vec<Rule>,
    pub secrets: Finder,
}

impl Options {
    fn wants(&self, rule: Rule) -> bool {
        !self.disabled.contains(&rule) && (self.strict || rule.level != Level::Strict)
    }
}

/// One skill, and what is wrong with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Linted {
    #[serde(with = "snapshot::path_text")]
    pub path: PathBuf,
    pub name: Option<String>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    description: String,
    #[serde(skip)]
    name_line: usize,
    #[serde(skip)]
    description_line: usize,
    /// Skills inside this one, which some agents load as well.
    #[serde(skip)]
    nested: Vec<PathBuf>,
}

/// A text file of a skill.
struct Text {
    path: PathBuf,
    content: String,
}

/// Checks each skill, and then all of them as one library.
pub fn check(skills: &[PathBuf], options: &Options) -> Vec<Linted> {
    let mut linted: Vec<Linted> = skills
        .par_iter()
        .map(|folder| Linted::alone(folder, options))
        .collect();
    let named: HashSet<&PathBuf> = skills.iter().collect();
    let nested: BTreeSet<&PathBuf> = linted.iter().flat_map(|skill| &skill.nested).collect();
    let nested = nested
        .into_par_iter()
        .filter(|folder| !named.contains(folder));
    linted.extend(
        nested
            .map(|folder| Linted::alone(folder, options))
            .collect::<Vec<_>>(),
    );
    library::compare(&mut linted, options);
    linted.iter_mut().for_each(|skill| skill.settle(options));
    linted
}

/// Checks `skills`, which are to join the skills in `others`.
pub fn check_among(skills: &[PathBuf], others: &[PathBuf], options: &Options) -> Vec<Linted> {
    let mut all: Vec<Linted> = others
        .par_iter()
        .filter_map(|folder| Linted::header_only(folder))
        .collect();
    let known = all.len();
    all.par_extend(skills.par_iter().map(|skill| Linted::alone(skill, options)));
    library::compare(&mut all, options);
    let mut linted = all.split_off(known);
    linted.iter_mut().for_each(|skill| skill.settle(options));
    linted
}

impl Linted {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    fn alone(folder: &Path, options: &Options) -> Self {
        let mut linted = Self {
            path: folder.to_owned(),
            ..Self::default()
        };
        let (file_name, content) = match read_main(folder) {
            Ok(main) => main,
            Err(fault) => {
                return Self {
                    findings: vec![Finding::new(
                        Rule::SKILL_FILE,
                        1,
                        fault.message,
                        fault.remedy,
                    )],
                    ..linted
                };
            }
        };
        let main = Text {
            path: file_name,
            content,
        };
        let reads_content = Rule::content().iter().any(|rule| options.wants(*rule));
        let paths = other_paths(folder, &main.path);
        let others: Vec<Text> = paths
            .iter()
            .filter(|_| reads_content)
            .filter_map(|path| Text::read(folder, path))
            .collect();
        let (mut findings, header) = linted.check_format(&main);
        if reads_content {
            findings.extend(linted.check_body(&main, header.as_ref(), &others));
        }
        findings
            .iter_mut()
            .for_each(|finding| finding.file.clone_from(&main.path));
        for inner in paths.into_iter().filter(|path| path.ends_with(SKILL_FILE)) {
            if is_fixture(&inner) {
                let (message, remedy) = (
                    "agents load this as a skill of its own",
                    "put it in an archive, or rename it",
                );
                findings.push(Finding {
                    file: inner,
                    ..Finding::new(Rule::FIXTURE_SKILL, 1, message, remedy)
                });
            } else {
                linted
                    .nested
                    .extend(inner.parent().map(|inner| folder.join(inner)));
            }
        }
        findings.extend(imports::check(&main, &others));
        let name = folder_name(folder);
        findings.extend(
            others
                .iter()
                .filter_map(|file| plumbing::check(file, &name)),
        );
        for file in [&main].into_iter().chain(&others).filter(|_| reads_content) {
            findings.extend(text::check(file, options));
        }
        Self { findings, ..linted }
    }

    fn check_format<'a>(&mut self, main: &'a Text) -> (Vec<Finding>, Option<Header<'a>>) {
        let mut findings = format::check_file(main);
        let header = Header::parse(&main.content);
        match &header {
            Err(fault) => findings.push(Finding::new(
                Rule::YAML,
                fault.line,
                &fault.message,
                &fault.remedy,
            )),
            Ok(header) => {
                self.describe(header);
                findings.extend(format::check(header, &folder_name(&self.path)));
            }
        }
        (findings, header.ok())
    }

    fn check_body(&self, main: &Text, header: Option<&Header>, others: &[Text]) -> Vec<Finding> {
        let mut findings =
            Vec::from_iter(header.and_then(|header| trigger::check(header, &self.description)));
        let body_start = header.map_or(0, |header| main.content.len() - header.body.len());
        let tokens = crate::tokens(&main.content);
        if tokens > TOKEN_BUDGET {
            let message = format!("about {tokens} tokens, which an agent reads whole at every use");
            findings.push(Finding::new(
                Rule::TOO_LONG,
                1,
                message,
                "move details to references/, to get under 1,500",
            ));
        }
        findings.extend(links::check(&self.path, main, body_start, others));
        findings
    }

    fn header_only(folder: &Path) -> Option<Self> {
        let mut linted = Self {
            path: folder.to_owned(),
            ..Self::default()
        };
        linted.describe(&Header::parse(&read_main(folder).ok()?.1).ok()?);
        Some(linted)
    }

    fn describe(&mut self, header: &Header) {
        let value = |key| {
            header
                .fields
                .get(key)
                .and_then(scalar)
                .map(|text| text.trim().to_owned())
        };
        self.name = value("name").filter(|name| !name.is_empty());
        self.description = value("description").unwrap_or_default();
        (self.name_line, self.description_line) =
            (header.line_of("name"), header.line_of("description"));
    }

    fn settle(&mut self, options: &Options) {
        self.findings.retain(|finding| options.wants(finding.rule));
        for finding in self
            .findings
            .iter_mut()
            .filter(|it| options.strict && it.rule.level == Level::Portability)
        {
            finding.severity = Severity::Error;
        }
        self.findings
            .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }
}

impl Text {
    fn read(folder: &Path, path: &Path) -> Option<Self> {
        let bytes = read_up_to_limit(&folder.join(path))
            .ok()
            .filter(|bytes| common::text::starts_as_text(bytes))?;
        let content = String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into());
        Some(Self {
            path: path.to_owned(),
            content,
        })
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.content.as_bytes()[..offset]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count()
    }

    fn finding(
        &self,
        rule: Rule,
        offset: usize,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Finding {
        Finding {
            file: self.path.clone(),
            ..Finding::new(rule, self.line_at(offset), message, remedy)
        }
    }

    fn has_extension(&self, any: &[&str]) -> bool {
        has_extension(&self.path, any)
    }
}

/// Test data may hold anything on purpose, and no agent is sent to it.
fn is_fixture(path: &Path) -> bool {
    ["tests", "test", "evals"]
        .iter()
        .any(|folder| path.starts_with(folder))
}

fn has_extension(path: &Path, any: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| any.iter().any(|one| extension.eq_ignore_ascii_case(one)))
}

/// Also for `.`, whose name only the file system knows.
fn folder_name(folder: &Path) -> String {
    let name = |path: &Path| {
        path.file_name()
            .map(OsStr::to_string_lossy)
            .map(String::from)
    };
    name(folder)
        .or_else(|| name(&folder.canonicalize().ok()?))
        .unwrap_or_default()
}

/// The name and text of the folder's SKILL.md.
fn read_main(folder: &Path) -> Result<(PathBuf, String), Fault> {
    let fault = |message: String, remedy| Fault::new(1, message, remedy);
    let Some(name) = [SKILL_FILE, "skill.md"]
        .into_iter()
        .find(|name| folder.join(name).is_file())
    else {
        return Err(fault(
            format!("there is no {SKILL_FILE}"),
            "add one, named in exactly these capitals",
        ));
    };
    let bytes = read_up_to_limit(&folder.join(name));
    let bytes = bytes.map_err(|error| {
        fault(
            format!("it cannot be read: {error}"),
            "make it a readable text file",
        )
    })?;
    let text = String::from_utf8(bytes)
        .map_err(|_| fault("it is not UTF-8".into(), "save it as UTF-8"))?;
    Ok((name.into(), text))
}

/// The skill's other files that may be text.
fn other_paths(folder: &Path, main: &Path) -> Vec<PathBuf> {
    let (mut paths, mut waiting) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = waiting.pop() {
        for entry in fs::read_dir(folder.join(&inner))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name();
            match entry.file_type() {
                _ if is_litter(&name) || name == "node_modules" || name == ".venv" => {}
                Ok(kind) if kind.is_dir() => waiting.push(inner.join(name)),
                Ok(kind) if kind.is_file() && !has_extension(name.as_ref(), NOT_TEXT) => {
                    paths.push(inner.join(name))
                }
                _ => {}
            }
        }
    }
    paths.retain(|path| path.as_os_str() != main);
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// A skill has many small files, so each is read without first asking for its size.
fn read_up_to_limit(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    if fs::File::open(path)?
        .take(MAX_TEXT_BYTES + 1)
        .read_to_end(&mut bytes)? as u64
        > MAX_TEXT_BYTES
    {
        return Err(std::io::Error::other("it is larger than 1 MiB"));
    }
    Ok(bytes)
}

/// Compiles a pattern of this module. ASCII word ends keep the fast engines in use on any text.
fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("a built-in pattern")
}
