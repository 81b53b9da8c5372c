//! `skillrec reject`, and the file that remembers a rejection.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use recorder::redact::Redactor;
use serde::{Deserialize, Serialize};
use serde_json::json;
use synthesizer::Report;

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, Settings};
use crate::ui::{self, out};

const VERSION: u64 = 1;
const MOST_REASON_CHARS: usize = 2000;

/// Turn a draft down, with a reason
///
/// Its files stay. It leaves the review queue, `draft --all` passes over its recording, and the gate refuses it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillrec reject sales-report --reason \"monthly-totals does this already\"\n  \
    skillrec reject sales-report --undo")]
pub(crate) struct Args {
    /// The draft
    name: String,
    /// Why, for whoever meets the draft next
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take the rejection back
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// It lies beside the draft, so that it travels with a repository of drafts and outlasts a redraft.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rejection {
    version: u64,
    pub(crate) reason: String,
    pub(crate) rejected: Timestamp,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let (name, folder) = (&args.name, settings.draft(&args.name)?);
    let rejection = args.reason.as_deref().map(|reason| Rejection::store(&settings, &folder, reason)).transpose()?;
    if args.undo {
        Rejection::take_back(&folder)?;
    }
    if args.json {
        ui::json(&json!({"name": name, "rejected": rejection.map(|rejection| rejection.reason)}))?;
    } else if args.undo {
        out!("{} is back in the queue.", ui::paint(ui::BOLD, name));
    } else {
        out!("Rejected {}.", ui::paint(ui::BOLD, name));
        out!("To undo: {}", ui::paint(ui::CODE, format!("skillrec reject {name} --undo")));
    }
    Ok(Status::Success)
}

impl Rejection {
    pub(crate) fn file_of(draft: &Path) -> PathBuf {
        draft.with_added_extension("rejected.json")
    }

    /// The rejection of the draft in the folder `draft`, if there is one.
    pub(crate) fn read(draft: &Path) -> Result<Option<Self>> {
        let file = Self::file_of(draft);
        let read = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::new).and_then(|text| Self::parse(&text)),
        };
        read.map(Some).map_err(|why| {
            Error::new(format!("the rejection {} cannot be read", ui::path(&file)))
                .because(why.message)
                .hint("mend that file, or delete it to put the draft back in the queue")
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let value: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        if value["version"].as_u64() > Some(VERSION) {
            return Err(Error::new(format!("a newer skillrec wrote it; this one reads up to version {VERSION}")));
        }
        Ok(serde_json::from_value(value)?)
    }

    pub(crate) fn store(settings: &Settings, draft: &Path, reason: &str) -> Result<Self> {
        if reason.trim().is_empty() {
            return Err(Error::new("the reason is empty").hint("say in a few words why the draft is not wanted"));
        } else if reason.chars().count() > MOST_REASON_CHARS {
            return Err(
                Error::new(format!("the reason is longer than {MOST_REASON_CHARS} characters")).hint("shorten it")
            );
        }
        let rejection = Self {
            version: VERSION,
            reason: redactor(settings)?.text(reason.trim()),
            rejected: Timestamp::now().round(jiff::Unit::Second)?,
        };
        let (file, text) = (Self::file_of(draft), serde_json::to_string_pretty(&rejection)?);
        let written = tempfile::NamedTempFile::new_in(&settings.drafts).and_then(|mut new| {
            writeln!(new, "{text}")?;
            // Whoever may read the draft's report may read this.
            if let Ok(report) = Report::file_of(draft).metadata() {
                new.as_file().set_permissions(report.permissions())?;
            }
            new.persist(&file).map_err(|failure| failure.error)
        });
        written.map_err(|error| Error::new(format!("cannot write {}", ui::path(&file))).because(error))?;
        Ok(rejection)
    }

    pub(crate) fn take_back(draft: &Path) -> Result<()> {
        let file = Self::file_of(draft);
        std::fs::remove_file(&file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(format!("{} was not rejected", ui::path(draft)))
                .hint("`skillrec list` shows each draft's state"),
            _ => Error::new(format!("cannot delete {}", ui::path(&file))).because(error),
        })
    }
}

/// For text that may be committed or passed on.
pub(crate) fn redactor(settings: &Settings) -> Result<Redactor> {
    let env = std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()));
    Ok(Redactor::new(env, &settings.secret_patterns)?)
}

#[cfg(test)]
mod tests {
    use super::Rejection;

    const FROZEN_V1: &str =
        "{\n  \"version\": 1,\n  \"reason\": \"重复\",\n  \"rejected\": \"2026-03-02T09:30:00Z\"\n}";

    #[test]
    fn version_1_reads_however_an_editor_saved_it_and_a_newer_one_is_refused() {
        let rejection = Rejection::parse(FROZEN_V1).unwrap();
        assert_eq!(serde_json::to_string_pretty(&rejection).unwrap(), FROZEN_V1);
        assert_eq!(Rejection::parse(&format!("\u{feff}{}\r\n", FROZEN_V1.replace('\n', "\r\n"))).unwrap(), rejection);
        assert!(Rejection::parse(r#"{"version": 2}"#).unwrap_err().message.contains("newer skillrec"));
    }
}
