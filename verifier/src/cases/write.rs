//! From a [`Suite`] to the files under `tests/`.
//!
//! Nothing here depends on what git drops or reinterprets: modes, links and empty folders are written down in YAML,
//! and long content goes into flat `.txt` files that no agent takes for a skill.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_yaml::Value;
use snapshot::{Change, Hash, Store, Tree};

use super::cassette::{self, CassetteFile};
use super::format::{self, CaseFile, ExpectedFile, ItemFile, StandInFile, SuiteFile};
use super::starts::Stored;
use super::{Case, Kind, StandIn, Suite, fixture, read};
use crate::cassette::Cassette;
use crate::error::Context;
use crate::outcome::{Expected, Form, text};
use crate::{Error, Result};

/// Longer text goes into a file of its own, to keep the YAML readable.
const LONGEST_INLINE: usize = 16_000;
const DEEPEST_INLINE: usize = 10;
const CASSETTES: &str = "cassettes";
const CASSETTE: &str = "cassettes/recorded.yaml";
const INPUTS: &str = "inputs";

/// Writes the suite, and returns it as a later [`read`](super::read()) will find it.
pub fn write(skill_dir: &Path, suite: &Suite, store: &Store) -> Result<Suite> {
    let writer = Writer::in_skill(skill_dir, store)?;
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
        .map(|tree| Stored::of(tree, store))
        .transpose()?;
    // A result is written against the start state as it will be read, which has no secrets in it.
    let mut as_read = Suite {
        start: start
            .clone()
            .map(|start| start.into_tree(store))
            .transpose()?,
        cases: suite.cases.clone(),
        ..Suite::default()
    };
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
            .then(|| {
                let file = writer.cassette(&suite.cassette)?;
                put_yaml(&writer.tests.join(CASSETTE), cassette::HEADER, &file)
                    .map(|()| CASSETTE.into())
            })
            .transpose()?,
        start: start
            .as_ref()
            .map_or(Ok(Some(format::UNKNOWN.into())), |start| {
                writer.archive("start", &start.files)
            })?,
        history: start.as_ref().and_then(|start| start.history.clone()),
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
        overruled: suite.overruled.clone(),
        locale: Some(suite.pins.locale.clone()),
        time_zone: Some(suite.pins.time_zone.clone()),
        umask: Some(octal(suite.pins.umask)),
        env: suite.env.clone(),
        ignore: suite.ignore.clone(),
        tools: suite.tools.clone(),
        borrowed: suite.borrowed.clone(),
        steps: suite.steps,
        cases: as_read
            .cases
            .iter_mut()
            .map(|case| writer.case(case, start.as_ref(), inherits))
            .collect::<Result<_>>()?,
    };
    writer.results(&as_read)?;
    put_yaml(
        &writer.tests.join(format::CASES),
        include_str!("header.yaml"),
        &file,
    )?;
    read::read_around(skill_dir, store, start.map(|start| start.files))
}

pub(super) struct Writer<'a> {
    pub(super) tests: PathBuf,
    pub(super) store: &'a Store,
}

impl<'a> Writer<'a> {
    pub(super) fn in_skill(skill_dir: &Path, store: &'a Store) -> Result<Self> {
        let tests = skill_dir.join(format::FOLDER);
        let inner = [format::EXPECTED, format::RESULTS, INPUTS].map(|name| tests.join(name));
        match [tests.clone()]
            .iter()
            .chain(&inner)
            .find(|path| path.is_symlink())
        {
            Some(link) => Err(Error::broken(
                link,
                "it is a link, so writing to it would leave the skill",
            )),
            None => Ok(Self { tests, store }),
        }
    }

    /// Writes one result in a folder of its own, as a suite without `expected.yaml` has them.
    pub(super) fn expected_folder(&self, case: &str, expected: &Expected) -> Result<()> {
        let parent = self.tests.join(format::EXPECTED);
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

    fn archive(&self, stem: &str, tree: &Tree) -> Result<Option<String>> {
        if tree.is_empty() {
            return Ok(None);
        }
        let name = format!("{stem}.tar.gz");
        snapshot::archive::pack(tree, self.store, &self.tests.join(&name))?;
        Ok(Some(name))
    }

    pub(super) fn own_archive(&self, stem: &str, tree: &Tree) -> Result<String> {
        let name = format!(
            "{INPUTS}/{stem}-{:.7}.tar.gz",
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
    pub(super) fn input(&self, label: &str, content: &[u8]) -> Result<String> {
        match common::text::is_text(content) {
            true => self.input_as(label, "txt", text::escape(content).as_bytes()),
            false => self.input_as(label, "bin", content),
        }
    }

    fn input_as(&self, label: &str, ending: &str, content: &[u8]) -> Result<String> {
        let (stem, hash) = (format::slug(label), Hash::of(content).to_string());
        let name = format!("{INPUTS}/{stem}-{hash:.7}.{ending}");
        put(&self.tests.join(&name), content).map(|()| name)
    }

    /// The name of a file with `escaped` text, unless that fits in the YAML.
    pub(super) fn apart(&self, label: &str, escaped: &str) -> Result<Option<String>> {
        let content = Some(escaped.as_bytes()).filter(|content| !fits_inline(content));
        content
            .map(|content| self.input_as(label, "txt", content))
            .transpose()
    }

    fn cassette(&self, cassette: &Cassette) -> Result<CassetteFile> {
        let apart = |content: &[u8]| {
            (!fits_inline(content))
                .then(|| self.input("call", content))
                .transpose()
        };
        CassetteFile::of(cassette, self.store, apart)
    }

    /// `case` gets its start state as it will be read.
    fn case(&self, case: &mut Case, first: Option<&Stored>, inherits: bool) -> Result<CaseFile> {
        let mut file = CaseFile {
            name: case.name.clone(),
            kind: Some(case.kind),
            about: case.about.clone(),
            home: case
                .home
                .as_ref()
                .map(|tree| self.own_archive("home", tree))
                .transpose()?,
            clock: case.clock,
            env: case.env.clone(),
            calls: case
                .cassette
                .as_ref()
                .map(|own| self.cassette(own))
                .transpose()?,
            status: case.status,
            dry_run: case.dry_run,
            setup: case.setup.clone(),
            args: case.args.clone(),
            rules: case.rules.clone(),
            unconfirmed: case.kind == Kind::Error && !case.args.iter().any(|arg| arg == "--yes"),
            without_tools: case.without_tools.clone(),
            ..CaseFile::default()
        };
        if let Some(own) = &mut case.start {
            *own = self.own_start(&mut file, own, first)?;
        }
        let none = Tree::new();
        let start = case
            .start
            .as_ref()
            .or(first.map(|first| &first.files))
            .unwrap_or(&none);
        if !case.stand_ins.is_empty() || (inherits && !case.changes_nothing()) {
            let stand_ins = case
                .stand_ins
                .iter()
                .map(|stand_in| self.stand_in(stand_in, start));
            file.stand_ins = Some(stand_ins.collect::<Result<_>>()?);
        }
        for (path, content) in &case.files {
            if !fits_inline(content) {
                file.files_from
                    .insert(path.clone(), self.input(&path.to_string(), content)?);
            } else {
                file.files.insert(path.clone(), text::escape(content));
            }
        }
        Ok(file)
    }

    fn stand_in(&self, stand_in: &StandIn, start: &Tree) -> Result<StandInFile> {
        let none = Tree::new();
        let items = |changes: &[Change], start| {
            changes
                .iter()
                .map(|change| self.change(change, start))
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
            files: items(&stand_in.files, start)?,
            temp_files: items(&stand_in.temp_files, &none)?,
            home_files: items(&stand_in.home_files, &none)?,
            variables: stand_in.variables.clone(),
        })
    }
}

pub(super) fn fits_inline(content: &[u8]) -> bool {
    content.len() <= LONGEST_INLINE
        && common::text::is_text(content)
        && !format::nests_deeper(content, DEEPEST_INLINE)
}

pub(super) fn octal(mode: u32) -> String {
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

pub(super) fn put_yaml(file: &Path, header: &str, value: &impl Serialize) -> Result<()> {
    let yaml = serde_yaml::to_value(value).and_then(|value| with_blocks(&value));
    let yaml = yaml.map_err(|error| Error::broken(file, error))?;
    put(file, [header, &yaml].concat().as_bytes())
}

/// The library puts a text on one quoted line as soon as it has a tab or a space at a line's end. YAML allows both in
/// a block, which a person can read, so it is given other characters in their place.
fn with_blocks(value: &Value) -> serde_yaml::Result<String> {
    const TAB: &str = "\u{e000}";
    const LAST_SPACE: &str = "\u{e001}\n";
    fn disguise(value: &mut Value) {
        match value {
            Value::String(text) if text.contains('\n') => {
                *text = text.replace('\t', TAB).replace(" \n", LAST_SPACE)
            }
            Value::Sequence(items) => items.iter_mut().for_each(disguise),
            Value::Mapping(fields) => fields.values_mut().for_each(disguise),
            _ => {}
        }
    }
    let mut disguised = value.clone();
    disguise(&mut disguised);
    let yaml = serde_yaml::to_string(&disguised)?
        .replace(TAB, "\t")
        .replace(LAST_SPACE, " \n");
    match serde_yaml::from_str::<Value>(&yaml) {
        Ok(read) if read == *value => Ok(yaml),
        _ => serde_yaml::to_string(value),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_text_with_tabs_is_a_block() {
        assert_eq!(
            with_blocks(&"all: \n\tmake\n".into()).unwrap(),
            "|\n  all: \n  \tmake\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_back_the_same(text in "[a \t\n#\u{e000}]{0,12}") {
            let read: String = serde_yaml::from_str(&with_blocks(&text.clone().into()).unwrap()).unwrap();
            prop_assert_eq!(read, text);
        }
    }
}
