//! From the files under `tests/` to a [`Suite`]. They may come from a stranger, so no name leads outside the folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use snapshot::{Change, Entry, RelPath, Store, Tree};

use super::cassette::{self, CassetteFile};
use super::format::{self, CaseFile, ExpectedFile, ItemFile, StandInFile, SuiteFile, Versioned};
use super::results::{ResultsFile, text_at};
use super::starts::Stored;
use super::{Case, Kind, StandIn, Suite, diff};
use crate::cassette::Cassette;
use crate::error::Context;
use crate::outcome::compare::tidy_answer;
use crate::outcome::{Expected, Form, Ignored, Item, mask, text};
use crate::replay::Pins;
use crate::{Error, Result, hook};

const LARGEST_YAML: u64 = 16 << 20;
const LARGEST_FILE: u64 = 1 << 30;
const DEEPEST: usize = 200;

/// Whether the skill has a cases file.
pub fn exist(skill_dir: &Path) -> bool {
    skill_dir
        .join(format::FOLDER)
        .join(format::CASES)
        .symlink_metadata()
        .is_ok()
}

pub fn read(skill_dir: &Path, store: &Store) -> Result<Suite> {
    read_around(skill_dir, store, None)
}

/// Reads a suite whose start state, if given, need not be unpacked.
pub(super) fn read_around(skill_dir: &Path, store: &Store, start: Option<Tree>) -> Result<Suite> {
    Reader::of(skill_dir, store)?.suite(start)
}

pub(super) fn results(skill_dir: &Path, store: &Store) -> Result<ResultsFile> {
    Reader::of(skill_dir, store)?.results()
}

/// Whether a case's expected result stands in `cases.yaml` itself, where it wins over any other.
pub fn expects_inline(skill_dir: &Path, case: &str) -> Result<bool> {
    let store = Store::temporary()?;
    let reader = Reader::of(skill_dir, &store)?;
    let file: SuiteFile = reader.parse(&reader.yaml(format::CASES)?)?;
    Ok(file
        .cases
        .iter()
        .any(|found| found.name == case && found.expect.is_some()))
}

/// What a case is read against.
struct Shared<'a> {
    pins: &'a Pins,
    stored: Option<Stored>,
    /// With its repository.
    start: Option<Tree>,
    results: ResultsFile,
}

struct Reader<'a> {
    /// The YAML file being read, and the folder that its names are relative to.
    file: PathBuf,
    folder: PathBuf,
    /// The real path of `tests/`.
    root: PathBuf,
    store: &'a Store,
}

impl<'a> Reader<'a> {
    fn of(skill_dir: &Path, store: &'a Store) -> Result<Self> {
        let tests = skill_dir.join(format::FOLDER);
        let root = skill_dir
            .canonicalize()
            .doing("read", skill_dir)?
            .join(format::FOLDER);
        Ok(Self {
            file: tests.join(format::CASES),
            folder: tests,
            root,
            store,
        })
    }

    fn broken(&self, why: impl ToString) -> Error {
        Error::broken(&self.file, why)
    }

    fn locate(&self, name: &str) -> Result<PathBuf> {
        let real = self.folder.join(name).canonicalize();
        match real.map_err(|cause| self.broken(format!("cannot read `{name}`: {cause}")))? {
            real if real.starts_with(&self.root) => Ok(real),
            _ => Err(self.broken(format!("`{name}` leads outside the tests folder"))),
        }
    }

    fn bytes(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let path = self.locate(name)?;
        match fs::metadata(&path).doing("read", &path)? {
            about if !about.is_file() => Err(self.broken(format!("`{name}` is not a file"))),
            about if about.len() > limit => {
                Err(self.broken(format!("`{name}` is over {} MiB", limit >> 20)))
            }
            _ => fs::read(&path).doing("read", &path),
        }
    }

    /// Carriage returns and byte order marks that matter are escaped, so bare ones are an editor's or git's.
    fn text(&self, name: &str, limit: u64) -> Result<String> {
        let text = String::from_utf8(self.bytes(name, limit)?);
        let text =
            text.map_err(|_| self.broken(format!("`{name}` is not UTF-8; save it as UTF-8")))?;
        Ok(common::text::normalise(&text))
    }

    fn yaml(&self, name: &str) -> Result<String> {
        let text = self.text(name, LARGEST_YAML)?;
        if format::nests_deeper(text.as_bytes(), DEEPEST) {
            return Err(self.broken(format!("brackets nest more than {DEEPEST} deep")));
        }
        Ok(text)
    }

    /// A reader for another YAML file of `tests/`.
    fn of_file(&self, name: &str) -> Self {
        Reader {
            file: self.folder.join(name),
            folder: self.folder.clone(),
            root: self.root.clone(),
            ..*self
        }
    }

    fn results(&self) -> Result<ResultsFile> {
        let reader = self.of_file(format::RESULTS);
        if reader.file.symlink_metadata().is_err() {
            return Ok(ResultsFile::new());
        }
        reader.parse(&reader.yaml(format::RESULTS)?)
    }

    fn parse<T: DeserializeOwned>(&self, yaml: &str) -> Result<T> {
        serde_yaml::from_str(yaml).map_err(|error| self.broken(error))
    }

    fn octal(&self, text: &str) -> Result<u32> {
        let mode = u32::from_str_radix(text.trim_start_matches("0o"), 8)
            .ok()
            .filter(|&mode| mode <= 0o777);
        mode.ok_or_else(|| self.broken(format!("`{text}` is not an octal mode such as 644")))
    }

    fn tree(&self, name: Option<&str>) -> Result<Tree> {
        let Some(name) = name else {
            return Ok(Tree::new());
        };
        match self.locate(name)? {
            folder if folder.is_dir() => crate::verify::files_of(&folder, self.store, |_| true),
            archive if archive.is_file() => Ok(snapshot::archive::unpack(&archive, self.store)?),
            _ => Err(self.broken(format!("`{name}` is neither an archive nor a folder"))),
        }
    }

    fn suite(&self, known_start: Option<Tree>) -> Result<Suite> {
        let yaml = self.yaml(format::CASES)?;
        let parsed = self.parse::<SuiteFile>(&yaml);
        // A newer file may well have keys that this version does not know.
        let version = match &parsed {
            Ok(file) => Some(file.version),
            Err(_) => self.parse::<Versioned>(&yaml).ok().map(|file| file.version),
        };
        match version {
            Some(0) => {
                return Err(
                    self.broken(format!("it lacks the line `version: {}`", format::VERSION))
                );
            }
            Some(found) => {
                common::version::check(found, format::VERSION).map_err(|_| Error::Newer {
                    file: self.file.clone(),
                    found,
                })?
            }
            None => {}
        }
        let file = parsed?;
        Ignored::new(&file.ignore).map_err(|error| self.broken(error))?;
        let usual = Pins::default();
        let pins = Pins {
            locale: file.locale.unwrap_or(usual.locale),
            time_zone: file.time_zone.unwrap_or(usual.time_zone),
            umask: file
                .umask
                .map_or(Ok(usual.umask), |umask| self.octal(&umask))?,
            clock: file.clock,
        };
        let start = match (file.start.as_deref(), known_start) {
            (Some(format::UNKNOWN), _) => None,
            (_, Some(known)) => Some(known),
            (name, None) => Some(self.tree(name)?),
        };
        let stored = start.map(|files| Stored {
            files,
            history: file.history,
        });
        let mut shared = Shared {
            pins: &pins,
            start: stored
                .clone()
                .map(|stored| stored.into_tree(self.store))
                .transpose()?,
            stored,
            results: self.results()?,
        };
        let mut cases = Vec::new();
        let mut names = BTreeSet::new();
        for case in file.cases {
            if case.name.trim().is_empty() {
                return Err(self.broken(format!("case number {} has no `name`", cases.len() + 1)));
            }
            if !names.insert(format::slug(&case.name).to_lowercase()) {
                return Err(self.broken(format!("two cases are called `{}`", case.name)));
            }
            cases.push(self.case(case, cases.first(), &mut shared)?);
        }
        Ok(Suite {
            start: shared.start,
            folder: if file.folder.is_empty() {
                "workspace".into()
            } else {
                file.folder
            },
            pins,
            cassette: file
                .cassette
                .map(|name| self.cassette(&name))
                .transpose()?
                .unwrap_or_default(),
            is_version_1: file.version == 1,
            subfolder: file.subfolder,
            git: file.git,
            tests_home: file.tests_home,
            toolchains: file.toolchains,
            packages: file.packages,
            doubts: file.doubts,
            overruled: file.overruled,
            env: file.env,
            home: self.tree(file.home.as_deref())?,
            temp: self.tree(file.temp.as_deref())?,
            ignore: file.ignore,
            tools: file.tools,
            borrowed: file.borrowed,
            steps: file.steps,
            cases,
        })
    }

    fn cassette(&self, name: &str) -> Result<Cassette> {
        let (yaml, path) = (self.yaml(name)?, self.folder.join(name));
        let reader = self.of_file(name);
        let found = reader.parse::<Versioned>(&yaml)?.version;
        common::version::check(found, cassette::VERSION).map_err(|_| Error::Newer {
            file: path.clone(),
            found,
        })?;
        reader
            .parse::<CassetteFile>(&yaml)?
            .open(&path, self.store, |name| reader.content(name))
    }

    /// `None` if the case has the suite's.
    fn own_start(&self, file: &mut CaseFile, shared: &Shared) -> Result<Option<Tree>> {
        let mut own = match &file.start {
            Some(name) => Stored {
                files: self.tree(Some(name))?,
                history: None,
            },
            None if file.differs.is_empty() && file.adds.is_none() && file.history.is_none() => {
                return Ok(None);
            }
            None => shared.stored.clone().unwrap_or_default(),
        };
        let differs = file
            .differs
            .drain(..)
            .map(|item| self.supplied(item, &own.files));
        let differs = differs.collect::<Result<Vec<_>>>()?;
        let adds = snapshot::diff(&Tree::new(), &self.tree(file.adds.as_deref())?);
        snapshot::apply(&mut own.files, &[adds, differs].concat());
        own.history = file.history.take().or(own.history);
        own.into_tree(self.store).map(Some)
    }

    fn case(&self, mut file: CaseFile, first: Option<&Case>, shared: &mut Shared) -> Result<Case> {
        let (own_start, none) = (self.own_start(&mut file, shared)?, Tree::new());
        let start = own_start
            .as_ref()
            .or(shared.start.as_ref())
            .unwrap_or(&none);
        let pins = shared.pins;
        let cassette = match (file.calls, file.cassette) {
            (Some(calls), _) => {
                Some(calls.open(&self.file, self.store, |name| self.content(name))?)
            }
            (None, name) => name.map(|name| self.cassette(&name)).transpose()?,
        };
        let kind = file.kind.unwrap_or(if first.is_none() {
            Kind::Normal
        } else {
            Kind::Boundary
        });
        let mut case = Case {
            name: file.name,
            kind,
            about: file.about,
            home: file.home.map(|name| self.tree(Some(&name))).transpose()?,
            clock: file.clock,
            env: file.env,
            cassette,
            status: file.status,
            dry_run: file.dry_run,
            setup: file.setup,
            files: file
                .files
                .into_iter()
                .map(|(path, content)| (path, text::unescape(&content)))
                .collect(),
            args: file.args,
            rules: file.rules,
            without_tools: file.without_tools,
            ..Case::default()
        };
        for (path, name) in file.files_from {
            case.files.insert(path, self.content(&name)?);
        }
        if kind == Kind::Error && !file.unconfirmed && !case.args.iter().any(|arg| arg == "--yes") {
            case.args.insert(0, "--yes".into());
        }
        if let Some(status) = case
            .status
            .filter(|status| !(i32::from(kind == Kind::Error)..=255).contains(status))
        {
            return Err(self.broken(format!(
                "the case `{}` cannot expect the status {status}",
                case.name
            )));
        }
        let folder = self
            .folder
            .join(format::EXPECTED)
            .join(format::slug(&case.name));
        case.expected = match (kind, file.expect) {
            (Kind::Error, Some(_)) => {
                return Err(self.broken(format!(
                    "the error case `{}` cannot have `expect`",
                    case.name
                )));
            }
            (_, Some(inline)) => Some(self.expected(inline, start, pins)?),
            (Kind::Normal | Kind::Boundary, None) if shared.results.contains_key(&case.name) => {
                let result = shared.results.remove(&case.name).unwrap_or_default();
                Some(
                    self.of_file(format::RESULTS)
                        .expected(result, start, pins)?,
                )
            }
            (Kind::Normal | Kind::Boundary, None) if folder.join(format::INDEX).exists() => {
                let index = Reader {
                    file: folder.join(format::INDEX),
                    folder,
                    root: self.root.clone(),
                    ..*self
                };
                Some(index.expected(index.parse(&index.yaml(format::INDEX)?)?, start, pins)?)
            }
            _ => None,
        };
        case.stand_ins = match (file.stand_ins, first) {
            (Some(own), _) => own
                .into_iter()
                .map(|stand_in| self.stand_in(stand_in, start))
                .collect::<Result<_>>()?,
            // Other inputs give other arguments, so a case that says nothing takes the first one's steps without them.
            (None, Some(first)) if !case.changes_nothing() => first
                .stand_ins
                .iter()
                .map(|step| StandIn {
                    arguments: [].into(),
                    ..step.clone()
                })
                .collect(),
            _ => Vec::new(),
        };
        case.start = own_start;
        Ok(case)
    }

    /// The bytes that a file holds: escaped in a `.txt` file, and as they are in any other.
    fn content(&self, name: &str) -> Result<Vec<u8>> {
        if name.ends_with(".txt") {
            Ok(text::unescape(&self.text(name, LARGEST_FILE)?))
        } else {
            self.bytes(name, LARGEST_FILE)
        }
    }

    /// The escaped text of an item that is written as a difference from `start`.
    fn patched(&self, item: &ItemFile, start: &Tree) -> Result<Option<String>> {
        let Some(diff) = &item.diff else {
            return Ok(None);
        };
        let old = text_at(start, item.was.as_ref().unwrap_or(&item.path), self.store)?
            .ok_or_else(|| "the start state has no such text".to_owned());
        let new = old.and_then(|old| diff::apply(&old, diff));
        new.map(Some)
            .map_err(|why| self.broken(format!("the `diff` of {}: {why}", item.path)))
    }

    fn expected(&self, file: ExpectedFile, start: &Tree, pins: &Pins) -> Result<Expected> {
        let text = |inline, from: Option<String>| {
            let text = from.map_or(Ok(inline), |name| self.text(&name, LARGEST_FILE))?;
            match mask::unknown_marker(&text) {
                Some(name) => Err(self.broken(format!(
                    "`{}` is not a mask; a literal `{{{{@` is `{{{{@open}}}}`",
                    text::marker(name)
                ))),
                None => Ok(text),
            }
        };
        let mut items = Vec::new();
        for item in file.changes {
            let path = RelPath::new(&item.path)
                .map_err(|error| self.broken(error))?
                .to_string();
            let patched = self.patched(&item, start)?;
            let mode = item.mode.map(|mode| self.octal(&mode)).transpose()?;
            items.push(Item {
                path,
                form: item.is,
                mode,
                text: text(patched.unwrap_or(item.text), item.from)?,
            });
        }
        let answer = match (file.answer, file.answer_from) {
            (None, None) => None,
            (inline, from) => Some(tidy_answer(&text(inline.unwrap_or_default(), from)?)),
        };
        Ok(Expected {
            items,
            answer,
            time_zone: pins.time_zone.clone(),
        })
    }

    fn stand_in(&self, file: StandInFile, start: &Tree) -> Result<StandIn> {
        if let Some(name) = file
            .arguments
            .keys()
            .chain(file.variables.keys())
            .find(|name| !hook::is_variable(name))
        {
            return Err(self.broken(format!("`{name}` is not the name of a shell variable")));
        }
        let none = Tree::new();
        let changes = |items: Vec<ItemFile>, start| {
            items
                .into_iter()
                .map(|item| self.supplied(item, start))
                .collect::<Result<_>>()
        };
        Ok(StandIn {
            step: file.step,
            kind: file.kind,
            title: file.title,
            reason: file.reason,
            body: file.body,
            arguments: file.arguments,
            stdout: file.stdout,
            exit: file.exit,
            runs_offline: file.runs_offline,
            files: changes(file.files, start)?,
            temp_files: changes(file.temp_files, &none)?,
            home_files: changes(file.home_files, &none)?,
            variables: file.variables,
        })
    }

    fn supplied(&self, item: ItemFile, start: &Tree) -> Result<Change> {
        let path =
            RelPath::new(text::unescape_name(&item.path)).map_err(|error| self.broken(error))?;
        let mode = |usual| {
            item.mode
                .as_deref()
                .map_or(Ok(usual), |mode| self.octal(mode))
        };
        let after = match item.is {
            Form::Deleted => None,
            Form::Folder => Some(Entry::Dir { mode: mode(0o755)? }),
            Form::Link => Some(Entry::Link {
                target: text::unescape_name(&item.text),
            }),
            _ => {
                let content = match (self.patched(&item, start)?, &item.from) {
                    (Some(patched), _) => text::unescape(&patched),
                    (None, Some(name)) => self.content(name)?,
                    (None, None) => text::unescape(&item.text),
                };
                let modified = item
                    .modified
                    .and_then(|time| time.as_nanosecond().try_into().ok());
                Some(Entry::File {
                    hash: self.store.put(&content)?,
                    size: content.len() as u64,
                    mode: mode(0o644)?,
                    modified: modified.unwrap_or(0),
                })
            }
        };
        Ok(Change {
            path,
            before: None,
            after,
        })
    }
}
