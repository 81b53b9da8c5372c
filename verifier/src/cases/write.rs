//! From a [`Suite`] to the files under `tests/`.
//!
//! Nothing here depends on what git drops or reinterprets: modes, links and empty folders are written down in YAML,
//! and content goes into flat `.txt` files that no agent takes for a skill.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use snapshot::{Change, Entry, Hash, Store, Tree};

use super::cassette::{self, CassetteFile};
use super::format::{self, CaseFile, ExpectedFile, ItemFile, StandInFile, SuiteFile};
use super::{Case, Kind, StandIn, Suite, fixture, read};
use crate::cassette::Cassette;
use crate::error::Context;
use crate::outcome::{Expected, Form, text};
use crate::{Error, Result};

/// Longer input goes into a file of its own, to keep `cases.yaml` readable.
const LONGEST_INLINE: usize = 2000;
const CASSETTES: &str = "cassettes";
const CASSETTE: &str = "cassettes/recorded.yaml";
const INPUTS: &str = "inputs";

/// Writes the suite, and returns it as a later [`read`](super::read()) will find it.
pub fn write(skill_dir: &Path, suite: &Suite, store: &Store) -> Result<Suite> {
    let writer = Writer {
        tests: skill_dir.join(format::FOLDER),
        store,
    };
    for stale in [format::EXPECTED, INPUTS, CASSETTES] {
        clear(&writer.tests.join(stale))?;
    }
    put(
        &writer.tests.join(".gitignore"),
        include_bytes!("gitignore"),
    )?;
    let start = suite
        .start
        .as_ref()
        .map(|tree| fixture(tree, store))
        .transpose()?;
    let inherits = suite
        .cases
        .first()
        .is_some_and(|first| !first.stand_ins.is_empty());
    let file = SuiteFile {
        version: if suite.is_version_1 {
            1
        } else {
            format::VERSION
        },
        cassette: (!suite.cassette.is_empty())
            .then(|| writer.cassette(CASSETTE.into(), &suite.cassette))
            .transpose()?,
        start: start
            .as_ref()
            .map_or(Ok(Some(format::UNKNOWN.into())), |tree| {
                writer.archive("start", tree)
            })?,
        home: writer.archive("home", &fixture(&suite.home, store)?)?,
        temp: writer.archive("temp", &fixture(&suite.temp, store)?)?,
        folder: suite.folder.clone(),
        subfolder: suite.subfolder.clone(),
        tests_home: suite.tests_home,
        clock: suite.pins.clock,
        packages: suite.packages.clone(),
        toolchains: suite.toolchains.clone(),
        git: suite.git.clone(),
        doubts: suite.doubts.clone(),
        locale: Some(suite.pins.locale.clone()),
        time_zone: Some(suite.pins.time_zone.clone()),
        umask: Some(octal(suite.pins.umask)),
        env: suite.env.clone(),
        ignore: suite.ignore.clone(),
        tools: suite.tools.clone(),
        borrowed: suite.borrowed.clone(),
        steps: suite.steps,
        cases: suite
            .cases
            .iter()
            .map(|case| writer.case(case, inherits))
            .collect::<Result<_>>()?,
    };
    for case in &suite.cases {
        if let Some(expected) = &case.expected {
            write_expected(skill_dir, &case.name, expected)?;
        }
    }
    put_yaml(
        &writer.tests.join(format::CASES),
        include_str!("header.yaml"),
        &file,
    )?;
    read::read_around(skill_dir, store, start)
}

/// Replaces one case's expected result. `cases.yaml`, and so any comment in it, is not touched.
pub fn write_expected(skill_dir: &Path, case: &str, expected: &Expected) -> Result<()> {
    let tests = skill_dir.join(format::FOLDER);
    let parent = tests.join(format::EXPECTED);
    if let Some(link) = [&tests, &parent]
        .into_iter()
        .find(|folder| folder.is_symlink())
    {
        return Err(Error::broken(
            link,
            "it is a link, so writing to it would leave the skill",
        ));
    }
    fs::create_dir_all(&parent).doing("create", &parent)?;
    let work = tempfile::tempdir_in(&parent).doing("write in", &parent)?;
    let new = work.path().join("new");
    let mut taken = BTreeSet::new();
    let mut store = |name: &str, text: &str| {
        let stem = format::slug(name.strip_suffix(".txt").unwrap_or(name));
        let mut name = format!("{stem}.txt");
        if !taken.insert(name.to_lowercase()) {
            name = format!("{stem}~{}.txt", taken.len());
            taken.insert(name.to_lowercase());
        }
        put(&new.join(&name), text.as_bytes()).map(|()| Some(name))
    };
    let mut index = ExpectedFile::default();
    for item in &expected.items {
        let mut file = ItemFile {
            path: item.path.clone(),
            is: item.form,
            mode: item.mode.map(octal),
            ..Default::default()
        };
        if item.form == Form::Link || item.text.is_empty() {
            file.text.clone_from(&item.text);
        } else {
            file.from = store(&item.path, &item.text)?;
        }
        index.changes.push(file);
    }
    if let Some(answer) = &expected.answer {
        index.answer_from = store("answer", answer)?;
    }
    put_yaml(&new.join(format::INDEX), "", &index)?;
    let folder = parent.join(format::slug(case));
    if folder.symlink_metadata().is_ok() {
        fs::rename(&folder, work.path().join("old")).doing("replace", &folder)?;
    }
    fs::rename(&new, &folder).doing("write", &folder)
}

struct Writer<'a> {
    tests: PathBuf,
    store: &'a Store,
}

impl Writer<'_> {
    fn archive(&self, stem: &str, tree: &Tree) -> Result<Option<String>> {
        if tree.is_empty() {
            return Ok(None);
        }
        let name = format!("{stem}.tar.gz");
        snapshot::archive::pack(tree, self.store, &self.tests.join(&name))?;
        Ok(Some(name))
    }

    fn own_archive(&self, stem: &str, tree: &Tree) -> Result<String> {
        let name = format!(
            "{INPUTS}/{stem}-{:.12}.tar.gz",
            Hash::of(format!("{tree:?}").as_bytes()).to_string()
        );
        let folder = self.tests.join(INPUTS);
        fs::create_dir_all(&folder).doing("create", &folder)?;
        snapshot::archive::pack(
            &fixture(tree, self.store)?,
            self.store,
            &self.tests.join(&name),
        )?;
        Ok(name)
    }

    /// Stores content under a name made from its hash, so that cases share it.
    fn input(&self, path: &snapshot::RelPath, content: &[u8]) -> Result<String> {
        let stem = format!(
            "{INPUTS}/{}-{:.12}",
            format::slug(&path.to_string()),
            Hash::of(content).to_string()
        );
        let (name, stored) = match common::text::is_text(content) {
            false => (format!("{stem}.bin"), content.into()),
            true => (format!("{stem}.txt"), text::escape(content).into_bytes()),
        };
        put(&self.tests.join(&name), &stored).map(|()| name)
    }

    /// Writes a cassette, and gives `name` back.
    fn cassette(&self, name: String, cassette: &Cassette) -> Result<String> {
        let label = snapshot::RelPath::new("call")?;
        let apart = |content: &[u8]| {
            (!fits_inline(content))
                .then(|| self.input(&label, content))
                .transpose()
        };
        put_yaml(
            &self.tests.join(&name),
            cassette::HEADER,
            &CassetteFile::of(cassette, self.store, apart)?,
        )?;
        Ok(name)
    }

    fn case(&self, case: &Case, inherits: bool) -> Result<CaseFile> {
        let stand_ins = case
            .stand_ins
            .iter()
            .map(|stand_in| self.stand_in(stand_in))
            .collect::<Result<Vec<_>>>()?;
        let cassette_name = format!("{CASSETTES}/case-{}.yaml", format::slug(&case.name));
        let mut file = CaseFile {
            name: case.name.clone(),
            kind: Some(case.kind),
            about: case.about.clone(),
            start: case
                .start
                .as_ref()
                .map(|tree| self.own_archive("start", tree))
                .transpose()?,
            home: case
                .home
                .as_ref()
                .map(|tree| self.own_archive("home", tree))
                .transpose()?,
            clock: case.clock,
            env: case.env.clone(),
            cassette: case
                .cassette
                .as_ref()
                .map(|own| self.cassette(cassette_name.clone(), own))
                .transpose()?,
            status: case.status,
            dry_run: case.dry_run,
            setup: case.setup.clone(),
            args: case.args.clone(),
            unconfirmed: case.kind == Kind::Error && !case.args.iter().any(|arg| arg == "--yes"),
            without_tools: case.without_tools.clone(),
            stand_ins: (!stand_ins.is_empty() || (inherits && !case.changes_nothing()))
                .then_some(stand_ins),
            ..CaseFile::default()
        };
        for (path, content) in &case.files {
            if !fits_inline(content) {
                file.files_from
                    .insert(path.clone(), self.input(path, content)?);
            } else {
                file.files.insert(path.clone(), text::escape(content));
            }
        }
        Ok(file)
    }

    fn stand_in(&self, stand_in: &StandIn) -> Result<StandInFile> {
        let items = |changes: &[Change]| {
            changes
                .iter()
                .map(|change| self.supplied(change))
                .collect::<Result<_>>()
        };
        Ok(StandInFile {
            step: stand_in.step,
            kind: stand_in.kind,
            title: stand_in.title.clone(),
            reason: stand_in.reason.clone(),
            body: stand_in.body.clone(),
            arguments: stand_in.arguments.clone(),
            stdout: stand_in.stdout.clone(),
            exit: stand_in.exit,
            runs_offline: stand_in.runs_offline,
            files: items(&stand_in.files)?,
            temp_files: items(&stand_in.temp_files)?,
            home_files: items(&stand_in.home_files)?,
            variables: stand_in.variables.clone(),
        })
    }

    fn supplied(&self, change: &Change) -> Result<ItemFile> {
        let item = ItemFile {
            path: text::escape_name(change.path.as_path()),
            ..ItemFile::default()
        };
        Ok(match &change.after {
            None => ItemFile {
                is: Form::Deleted,
                ..item
            },
            Some(Entry::Dir { mode }) => ItemFile {
                is: Form::Folder,
                mode: Some(octal(*mode)),
                ..item
            },
            Some(Entry::Link { target }) => ItemFile {
                is: Form::Link,
                text: text::escape_name(target),
                ..item
            },
            Some(Entry::File { hash, mode, .. }) => {
                let from = Some(self.input(&change.path, &self.store.read(hash)?)?);
                ItemFile {
                    mode: Some(octal(*mode)),
                    from,
                    ..item
                }
            }
        })
    }
}

fn fits_inline(content: &[u8]) -> bool {
    content.len() <= LONGEST_INLINE && common::text::is_text(content)
}

fn octal(mode: u32) -> String {
    format!("{mode:03o}")
}

fn clear(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).doing("remove", folder)
    } else {
        Ok(())
    }
}

fn put(file: &Path, content: &[u8]) -> Result<()> {
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(file, content))
        .doing("write", file)
}

fn put_yaml(file: &Path, header: &str, value: &impl Serialize) -> Result<()> {
    let yaml = serde_yaml::to_string(value).map_err(|error| Error::broken(file, error))?;
    put(file, [header, &yaml].concat().as_bytes())
}
