//! `expected.yaml`: every case's result in one file. A changed text is written as its difference from the start state.

use std::collections::BTreeMap;
use std::path::Path;

use snapshot::{RelPath, Store, Tree};

use super::format::{self, ExpectedFile, ItemFile};
use super::write::{Writer, octal, put_yaml};
use super::{Case, Suite, diff, read};
use crate::Result;
use crate::outcome::{Expected, Form, Item, text};

const HEADER: &str =
    "# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.\n";

/// By the case's name.
pub(super) type ResultsFile = BTreeMap<String, ExpectedFile>;

/// The text file at `path` of a start state, as an expected result would spell it.
pub(super) fn text_at(start: &Tree, path: &str, store: &Store) -> Result<Option<String>> {
    let entry = RelPath::new(text::unescape_name(path))
        .ok()
        .and_then(|path| start.get(&path));
    let content = entry
        .and_then(|entry| entry.hash())
        .map(|hash| store.read(hash))
        .transpose()?;
    let content = content.filter(|content| common::text::is_text(content));
    Ok(content.map(|content| text::escape(&content)))
}

/// Replaces one case's expected result. `cases.yaml`, and so any comment in it, is not touched.
pub fn write_expected(skill_dir: &Path, case: &str, expected: &Expected) -> Result<()> {
    let store = Store::temporary()?;
    let writer = Writer::in_skill(skill_dir, &store)?;
    if !writer.tests.join(format::RESULTS).exists() {
        return writer.expected_folder(case, expected);
    }
    let (suite, mut results) = (read(skill_dir, &store)?, read::results(skill_dir, &store)?);
    let own = suite.cases.iter().find(|own| own.name == case);
    let start = own
        .and_then(|case| case.start.as_ref())
        .or(suite.start.as_ref());
    results.insert(case.into(), writer.expected(expected, start)?);
    put_yaml(&writer.tests.join(format::RESULTS), HEADER, &results)
}

impl Writer<'_> {
    pub(super) fn results(&self, suite: &Suite) -> Result<()> {
        let result = |case: &Case| {
            let start = case.start.as_ref().or(suite.start.as_ref());
            let file = self.expected(case.expected.as_ref()?, start);
            Some(file.map(|file| (case.name.clone(), file)))
        };
        let results: ResultsFile = suite
            .cases
            .iter()
            .filter_map(result)
            .collect::<Result<_>>()?;
        put_yaml(&self.tests.join(format::RESULTS), HEADER, &results)
    }

    fn expected(&self, expected: &Expected, start: Option<&Tree>) -> Result<ExpectedFile> {
        let item = |item: &Item| {
            let old = start
                .filter(|_| item.form == Form::Text)
                .map(|start| text_at(start, &item.path, self.store));
            let mut file = ItemFile {
                path: item.path.clone(),
                is: item.form,
                mode: item.mode.map(octal),
                ..ItemFile::default()
            };
            self.spell(&mut file, old.transpose()?.flatten().as_deref(), &item.text)?;
            Ok(file)
        };
        let answer_from = expected
            .answer
            .as_ref()
            .map(|answer| self.apart("answer", answer))
            .transpose()?
            .flatten();
        Ok(ExpectedFile {
            changes: expected.items.iter().map(item).collect::<Result<_>>()?,
            answer: expected.answer.clone().filter(|_| answer_from.is_none()),
            answer_from,
        })
    }

    /// Gives `file` the escaped text `new`: as a difference from `old` where that is shorter, and apart where it is long.
    pub(super) fn spell(&self, file: &mut ItemFile, old: Option<&str>, new: &str) -> Result<()> {
        let diff = old.and_then(|old| diff::between(old, new));
        if let Some(diff) = diff.filter(|diff| super::write::fits_inline(diff.as_bytes())) {
            file.diff = Some(diff);
            return Ok(());
        }
        file.from = self.apart(&file.path, new)?;
        if file.from.is_none() {
            file.text = new.into();
        }
        Ok(())
    }
}
