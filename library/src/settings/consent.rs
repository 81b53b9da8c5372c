//! A project's `skillrec.toml` may have come with a clone. What it says about where recordings are
//! sent, what is run, what counts as no secret and what is written outside the project counts only
//! once the user has agreed to those very values.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skill::places::resolve;
use snapshot::Hash;

use super::file::File;
use crate::error::Result;

/// The settings of one project's file that need consent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub file: PathBuf,
    pub values: BTreeMap<&'static str, String>,
}

impl Request {
    /// Parts `file`, which was read from `path`, into what needs consent and what does not.
    pub(super) fn split(path: &Path, mut file: File) -> (Self, File) {
        let project = resolve(&path.with_file_name(""));
        let outside = |folder: &mut Option<PathBuf>| {
            folder.take_if(|folder| !resolve(folder).starts_with(&project))
        };
        let shown = |folder: PathBuf| resolve(&folder).display().to_string();
        // A pattern with `!` lets values through, so it could switch redaction off.
        let exemptions: Vec<String> = file
            .secrets
            .patterns
            .extract_if(.., |pattern| pattern.starts_with('!'))
            .collect();
        let values = [
            (
                "secrets.patterns",
                (!exemptions.is_empty()).then(|| exemptions.join("\n")),
            ),
            ("model.name", file.model.name.take()),
            ("model.base_url", file.model.base_url.take()),
            ("templates", file.templates.take().map(shown)),
            ("sandbox", file.sandbox.take()),
            ("drafts", outside(&mut file.drafts).map(shown)),
            ("library", outside(&mut file.library).map(shown)),
        ];
        let values = values
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect();
        (
            Self {
                file: path.to_owned(),
                values,
            },
            file,
        )
    }

    pub fn is_granted(&self, home: &Path) -> bool {
        self.values.is_empty()
            || std::fs::read_to_string(self.record(home)).is_ok_and(|agreed| agreed == self.terms())
    }

    pub fn grant(&self, home: &Path) -> Result<()> {
        super::save(&self.record(home), &self.terms())
    }

    /// Whether there was consent to take back.
    pub fn revoke(&self, home: &Path) -> Result<bool> {
        let record = self.record(home);
        Ok(record.exists() && std::fs::remove_file(record).map(|()| true)?)
    }

    fn record(&self, home: &Path) -> PathBuf {
        home.join("trusted").join(format!(
            "{:.32}.json",
            Hash::of(self.file.as_os_str().as_encoded_bytes())
        ))
    }

    /// Compared as text, so a record in any other format grants nothing.
    fn terms(&self) -> String {
        format!(
            "{:#}\n",
            serde_json::json!({
                "format": 1,
                "file": self.file.to_string_lossy(),
                "values": self.values,
            })
        )
    }
}
