//! Drafting several recordings: it goes on past a failure, and ends with a table.

use serde_json::json;

use super::{Drafted, Drafter, Wishes};
use crate::cmd::verify::{status, verdict};
use crate::error::{Result, Status};
use crate::ui::{self, out};

#[derive(clap::Args)]
#[group(id = "Bulk")]
pub(super) struct Args {}

pub(super) fn run(drafter: &Drafter, names: Vec<String>, _: &Args, json: bool) -> Result {
    let names = if names.is_empty() { drafter.recordings.names()? } else { names };
    let bar = ui::progress("drafting", Some(names.len() as u64));
    let (mut rows, mut objects, mut worst) = (Vec::new(), Vec::new(), Status::Success);
    for name in names {
        match drafter.draft(&name, &Wishes::default(), &|_| {}) {
            Ok(Drafted::Written(report) | Drafted::UpToDate(report) | Drafted::Edited(report, _)) => {
                worst = worst.max(status(&report.verification));
                let kept = report.steps.iter().filter(|step| step.ruling.kept).count();
                let look = ui::line(report.notes.first().map_or("", String::as_str), 60);
                rows.push([
                    report.name.clone(),
                    format!("{kept} of {}", report.steps.len()),
                    verdict(report.verdict),
                    look,
                ]);
                objects.push(json!(report));
            }
            Err(error) => {
                worst = Status::CheckFailed;
                rows.push([
                    ui::line(&name, 64),
                    String::new(),
                    ui::paint(ui::BAD, "error"),
                    ui::line(&error.message, 60),
                ]);
                objects.push(json!({"recording": name, "error": error.message}));
            }
        }
        bar.inc(1);
    }
    drop(bar);
    if json {
        ui::json(&json!({"drafts": objects}))?;
    } else {
        out!("{}", ui::table(&["name", "steps kept", "verdict", "needs a look"], rows));
    }
    Ok(worst)
}
