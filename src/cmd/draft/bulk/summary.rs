//! How a run over several recordings ends: its errors, the table, and the exit status.

use std::collections::HashMap;

use library::drafts::bulk::{DraftStatus, Finished};
use library::drafts::triage::{Fate, Undrafted};
use library::review::queue::{self, Entry};
use library::verify;
use serde_json::{Value, json};

use crate::error::{Error, Result, Status};
use crate::output::queue as table;
use crate::settings::{LibraryArgs, Settings};
use crate::ui::{self, out};

struct Summary {
    /// In the order of the review queue.
    drafts: Vec<(DraftStatus, Entry)>,
    /// By recording.
    errors: Vec<(String, Error)>,
    undrafted: Vec<Undrafted>,
}

pub(super) fn print(
    settings: &Settings,
    outcomes: Vec<Finished>,
    undrafted: Vec<Undrafted>,
    json: bool,
) -> Result {
    let (mut states, mut errors) = (HashMap::new(), Vec::new());
    for Finished { recording, result } in outcomes {
        match result {
            Ok((state, draft)) => _ = states.insert(draft, state),
            Err(error) => errors.push((recording, error)),
        }
    }
    let queue = queue::read(settings, &settings.library(&LibraryArgs::default())?)?;
    let mut drafts: Vec<_> = queue
        .into_iter()
        .filter_map(|entry| Some((*states.get(&entry.name)?, entry)))
        .collect();
    queue::verify_stale(
        settings,
        drafts
            .iter_mut()
            .map(|(_, entry)| entry)
            .filter(|entry| entry.rejected.is_none()),
    );
    let summary = Summary {
        drafts,
        errors,
        undrafted,
    };
    if json {
        ui::json(&summary.json())?;
    } else {
        summary.print();
    }
    Ok(summary.status())
}

impl Summary {
    /// The worst verdict. A reviewer has already answered for a draft that was rejected, or
    /// promoted as it is.
    fn status(&self) -> Status {
        let waiting = self
            .drafts
            .iter()
            .map(|(_, entry)| entry)
            .filter(|entry| entry.waits());
        let statuses = waiting.map(|entry| {
            entry
                .verification
                .as_ref()
                .map_or(Status::CheckFailed, verify::status)
        });
        statuses
            .chain(self.errors.iter().map(|_| Status::CheckFailed))
            .max()
            .unwrap_or(Status::Success)
    }

    fn json(&self) -> Value {
        let drafts = self.drafts.iter().map(|(state, entry)| {
            let mut draft = entry.json();
            draft["state"] = json!(state);
            draft["steps"] = json!(entry.report.as_ref().map(|report| &report.steps));
            draft["parameters"] = json!(entry.report.as_ref().map(|report| &report.parameters));
            draft
        });
        let errors = self.errors.iter().map(|(recording, error)| {
            json!({
                "recording": recording,
                "state": "error",
                "error": error.sentence(),
                "hints": error.hints,
            })
        });
        json!({"drafts": drafts.chain(errors).collect::<Vec<_>>(), "undrafted": self.undrafted})
    }

    fn print(&self) {
        if !self.undrafted.is_empty() {
            let row = |it: &Undrafted| {
                [
                    ui::line(&it.recording, 64),
                    word(it.state).to_owned(),
                    ui::line(&it.reason, 200),
                ]
            };
            out!(
                "{}",
                ui::table(&["recording", "", "why"], self.undrafted.iter().map(row))
            );
            out!("`skillrec draft NAME` drafts any of these all the same.\n");
        }
        if self.drafts.is_empty() && self.errors.is_empty() && !self.undrafted.is_empty() {
            return out!("{}", self.tally());
        } else if self.drafts.is_empty() && self.errors.is_empty() {
            out!("There is no recording to draft.");
            return ui::hint(
                "make one with `skillrec record NAME`, or with `skillrec import FILE`",
            );
        }
        for (recording, error) in &self.errors {
            out!(
                "{} {}",
                ui::paint(ui::BAD.bold(), format!("{recording}:")),
                ui::text(&error.sentence())
            );
            error
                .hints
                .iter()
                .for_each(|hint| out!("  hint: {}", ui::text(hint)));
            out!();
        }
        let mut rows = table::rows(self.drafts.iter().map(|(_, entry)| entry));
        let row = |(name, error): &(String, Error)| {
            [
                name.clone(),
                String::new(),
                "error".into(),
                String::new(),
                error.message.clone(),
            ]
        };
        rows.extend(self.errors.iter().map(row));
        out!("{}\n\n{}", table::lay_out(rows), self.tally());
        if self.drafts.iter().any(|(_, entry)| entry.waits()) {
            out!("Next: {}", ui::paint(ui::CODE, "skillrec review"));
        }
    }

    fn tally(&self) -> String {
        let count = |wanted| {
            self.drafts
                .iter()
                .filter(|(state, _)| *state == wanted)
                .count()
        };
        let counts = [
            (count(DraftStatus::Drafted), "drafted"),
            (count(DraftStatus::UpToDate), "up to date"),
            (count(DraftStatus::Edited), "left as edited"),
            (count(DraftStatus::Rejected), "rejected"),
            (self.errors.len(), "not drafted"),
        ];
        let with_fate = |fate| {
            (
                self.undrafted.iter().filter(|it| it.state == fate).count(),
                word(fate),
            )
        };
        let counts = [
            &counts[..],
            &[Fate::Split, Fate::Merged, Fate::SetAside].map(with_fate),
        ]
        .concat();
        let parts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"));
        let total = ui::count(
            self.drafts.len() + self.errors.len() + self.undrafted.len(),
            "recording",
        );
        format!("{total}: {}", parts.collect::<Vec<_>>().join(", "))
    }
}

fn word(fate: Fate) -> &'static str {
    match fate {
        Fate::Split => "split",
        Fate::Merged => "merged",
        Fate::SetAside => "set aside",
    }
}
