//! The files that a model, an agent or a person wrote for a skill. The plan keeps them.

mod declared;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use prompts::model::Excerpt;
use prompts::runtime;
use pruner::script::SCRIPT;
use serde::{Deserialize, Serialize};
use skill::secrets::Dummies;
use skill::{Files, SKILL_FILE, manifest};
use snapshot::{Hash, RelPath};

pub(crate) use declared::Declared;

use crate::{Error, Report, Result};

/// The author of a proposal that names none.
pub(crate) const PROPOSER: &str = "the proposer";
pub const BUILT_IN: &str = "built-in";
/// Holds a folder for each further start state, with the files that differ from the recorded one.
pub(crate) const TEST_INPUTS: &str = "tests/inputs/";
/// Where an author's own `run.sh` goes, so that the wrapper can have that name.
const OWN_SCRIPT: &str = "scripts/task.sh";
const MOST_BYTES: usize = 8 << 20;
const MOST_FILES: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub author: String,
    /// By their path in the skill.
    #[serde(with = "stored")]
    pub(crate) files: BTreeMap<String, Vec<u8>>,
}

impl Proposal {
    /// The files in `folder`. `draft` is the report of the draft that is there now, whose unchanged files are no
    /// part of a proposal.
    pub fn read(folder: &Path, draft: Option<&Report>) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::Answer(folder.to_owned()));
        }
        let mut files = texts_of(Files::read(folder)?);
        if files.is_empty() {
            return Err(Error::Proposal(format!(
                "{} holds no files",
                common::display::path(folder)
            )));
        }
        let written = draft.map(|report| report.files.clone()).unwrap_or_default();
        let is_new = |path: &String, content: &Vec<u8>| {
            written.get(path) != Some(&Hash::of(content).to_string())
        };
        let has_new = |holds: &dyn Fn(&str) -> bool| {
            files
                .iter()
                .any(|(path, content)| holds(path) && is_new(path, content))
        };
        let is_in_place = draft.is_some_and(|report| report.is_at(folder));
        // A wrapper is written anew for each proposal, unless it was edited where it stands.
        let is_wrapper = !is_in_place
            && files.get(SCRIPT).is_some_and(|script| is_drafted(script))
            && files
                .get(manifest::FILE)
                .is_some_and(|json| Declared::names_a_command(json));
        let has_script = !is_wrapper
            && has_new(&|path| path == SCRIPT || is_in_place && runtime::is_static(path))
            && files.get(SCRIPT).is_some_and(|script| is_drafted(script));
        let has_cases = is_in_place && has_new(&is_case_file);
        // A script that is kept as it stands needs its own manifest and files, as cases need theirs.
        files.retain(|path, content| match path.as_str() {
            path if is_case_file(path) => has_cases,
            path if has_script && serves_script(path) => true,
            SCRIPT if is_wrapper => false,
            _ => is_new(path, content) && !runtime::is_static(path),
        });
        Self::new(PROPOSER, files)
    }

    /// All of the skill in `folder` but its cases, as it stands.
    pub fn of_skill(folder: &Path) -> Result<Self> {
        let mut files = texts_of(Files::read(folder)?);
        files.retain(|path, _| !is_case_file(path));
        let manifest = manifest::Manifest::read(folder).map_err(skill::Error::Manifest)?;
        let author = manifest.and_then(|manifest| manifest.author);
        Ok(Self {
            author: author.unwrap_or(BUILT_IN.to_owned()),
            files,
        })
    }

    /// The files of a model's reply.
    pub(crate) fn of_reply(author: &str, files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        if let Some(path) = files
            .keys()
            .find(|path| is_case_file(path) || runtime::is_static(path))
        {
            return Err(Error::Proposal(format!(
                "skillrec writes {path} itself; test inputs go into {TEST_INPUTS}CASE/"
            )));
        }
        Self::new(author, files)
    }

    fn new(author: &str, files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        let mut tidy = BTreeMap::new();
        for (path, content) in files {
            let path = inner_path(&path)?;
            let is_read_as_text = [SKILL_FILE, manifest::FILE].contains(&path.as_str())
                || path.starts_with("scripts/");
            tidy.insert(
                path,
                if is_read_as_text {
                    with_unix_ends(content)
                } else {
                    content
                },
            );
        }
        let proposal = Self {
            author: author.to_owned(),
            files: tidy,
        };
        proposal.check()?;
        Ok(proposal)
    }

    /// Whether its files can be written into a skill's folder. A plan may have been edited, or come from elsewhere.
    pub(crate) fn check(&self) -> Result<()> {
        if self.files.len() > MOST_FILES
            || self.files.values().map(Vec::len).sum::<usize>() > MOST_BYTES
        {
            return Err(Error::Proposal(format!(
                "it has more than {MOST_FILES} files or {} MiB",
                MOST_BYTES >> 20
            )));
        }
        for path in self.files.keys() {
            inner_path(path)?;
            let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            let is_file = |folder: &&str| {
                self.files.contains_key(*folder)
                    || [SKILL_FILE, SCRIPT, manifest::FILE].contains(folder)
            };
            if let Some(file) = folders.find(is_file) {
                return Err(Error::Proposal(format!(
                    "{file} cannot be both a file and a folder"
                )));
            }
        }
        Ok(())
    }

    /// These files, with those of `earlier` that they lack. A script or an asset that nothing names any more goes.
    pub(crate) fn over(mut self, earlier: &Self) -> Self {
        let is_rewritten = self.has_command();
        let mut left = earlier.files.clone();
        left.retain(|path, _| !self.files.contains_key(path));
        if is_rewritten && earlier.has_drafted_script() {
            left.retain(|path, _| path != SCRIPT && !runtime::is_static(path));
        }
        let own_count = self.files.len();
        let may_go = |path: &str| is_rewritten && serves_script(path);
        while let Some(path) = left
            .keys()
            .find(|path| !may_go(path) || self.names(path))
            .cloned()
        {
            self.files.extend(left.remove_entry(&path));
        }
        let adds_an_author = earlier.author != BUILT_IN && !earlier.author.ends_with(&self.author);
        if self.files.len() > own_count && !earlier.author.is_empty() && earlier.author != BUILT_IN
        {
            self.author = match adds_an_author {
                true => format!("{}, then {}", earlier.author, self.author),
                false => earlier.author.clone(),
            };
        }
        self
    }

    /// Whether one of its files names the file at `path`, or imports it by its name without the ending.
    pub(crate) fn names(&self, path: &str) -> bool {
        let file = Path::new(path);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        self.files
            .iter()
            .filter(|(own, _)| *own != path)
            .any(|(own, content)| {
                let text = String::from_utf8_lossy(content);
                let is_import = |line: &str| {
                    (line.contains("import") || line.contains("require"))
                        && pruner::shell::Edge::Word.is_in(line, &stem)
                };
                text.contains(&*name) || own.starts_with("scripts/") && text.lines().any(is_import)
            })
    }

    pub(crate) fn has_command(&self) -> bool {
        self.files
            .get(manifest::FILE)
            .is_some_and(|json| Declared::names_a_command(json))
    }

    /// Whether one of its scripts holds `word`.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        let mut scripts = self
            .files
            .iter()
            .filter(|(path, _)| path.starts_with("scripts/") && !runtime::is_static(path));
        scripts.any(|(_, content)| {
            pruner::shell::Edge::Word.is_in(&String::from_utf8_lossy(content), word)
        })
    }

    /// Whether it has a `run.sh` that skillrec once wrote. That has all that a wrapper would add.
    pub(crate) fn has_drafted_script(&self) -> bool {
        self.files
            .get(SCRIPT)
            .is_some_and(|script| is_drafted(script))
    }

    /// Takes a `run.sh` of the author's own out of the wrapper's way, and gives its new path.
    pub(crate) fn move_own_script(&mut self) -> Option<String> {
        let script = self.files.remove(SCRIPT)?;
        let numbered = (2..).map(|number| OWN_SCRIPT.replace(".sh", &format!("-{number}.sh")));
        let path = [OWN_SCRIPT.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|path| !self.files.contains_key(path))?;
        self.files.insert(path.clone(), script);
        Some(path)
    }

    /// The same without its script, and without all that only serves that.
    pub(crate) fn words(&self) -> Self {
        let mut words = self.clone();
        words
            .files
            .retain(|path, _| !serves_script(path) && !path.starts_with("tests/"));
        for (path, content) in self
            .files
            .iter()
            .filter(|(path, _)| path.starts_with("assets/"))
        {
            if words.names(path) {
                words.files.insert(path.clone(), content.clone());
            }
        }
        words
    }

    /// With the real tokens in place of the brief's dummies.
    pub(crate) fn restored(&self, dummies: &Dummies) -> Self {
        let mut restored = self.clone();
        for content in restored.files.values_mut() {
            if let Ok(text) = str::from_utf8(content) {
                *content = dummies.restore(text).into();
            }
        }
        restored
    }

    /// Its text files, for the brief.
    pub(crate) fn excerpts(&self) -> Vec<Excerpt> {
        let is_shown = |path: &str| {
            !is_case_file(path) && !runtime::is_static(path) && !path.starts_with("evals/")
        };
        let files = self.files.iter().filter(|(path, _)| is_shown(path));
        files
            .filter_map(|(path, content)| Some(Excerpt::new(path, str::from_utf8(content).ok()?)))
            .collect()
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        self.files
            .get(path)
            .map(|content| common::text::normalise(&String::from_utf8_lossy(content)))
    }
}

fn is_drafted(script: &[u8]) -> bool {
    pruner::script::is_drafted(&String::from_utf8_lossy(script))
}

fn serves_script(path: &str) -> bool {
    path == manifest::FILE
        || path.starts_with("scripts/")
        || path.starts_with("assets/")
        || runtime::is_static(path)
}

pub(crate) fn is_case_file(path: &str) -> bool {
    path.starts_with("tests/") && !path.starts_with(TEST_INPUTS)
}

fn texts_of(files: Files) -> BTreeMap<String, Vec<u8>> {
    let own = files.own();
    own.map(|(path, file)| (path.to_string_lossy().into_owned(), file.content.clone()))
        .collect()
}

/// `path` as it is written inside a skill.
fn inner_path(path: &str) -> Result<String> {
    let outside = || Error::Proposal(format!("{path:?} is no path inside the skill's folder"));
    let inner = RelPath::new(path.strip_prefix("./").unwrap_or(path)).map_err(|_| outside())?;
    let is_odd = |name: &std::ffi::OsStr| {
        name.eq_ignore_ascii_case(".git") || name == "~" || name.len() > 255
    };
    if inner.as_path().iter().any(is_odd) || path.contains(|c: char| c.is_control() || c == '\\') {
        return Err(outside());
    }
    let text = inner.as_path().to_string_lossy().into_owned();
    if [skill::RECEIPT_FILE, skill::CHANGELOG_FILE].contains(&text.as_str()) {
        return Err(Error::Proposal(format!(
            "{text} is written when the skill is promoted"
        )));
    }
    let mut known = [SKILL_FILE, manifest::FILE].into_iter();
    Ok(known
        .find(|known| known.eq_ignore_ascii_case(&text))
        .map_or(text, str::to_owned))
}

/// Without what an editor on Windows adds, on which a shell would trip.
fn with_unix_ends(content: Vec<u8>) -> Vec<u8> {
    let Ok(text) = str::from_utf8(&content) else {
        return content;
    };
    let text = text.trim_start_matches('\u{feff}');
    if text.matches("\r\n").count() == text.matches('\n').count() {
        text.replace("\r\n", "\n").into_bytes()
    } else {
        text.into()
    }
}
