//! `skillrec verify --here`.

use std::path::PathBuf;

use library::verify::drift::{self, Drift, Fit, Project};
use rayon::prelude::*;

use crate::error::Result;
use crate::settings::Settings;
use crate::ui::{self, out};

pub(super) fn run(settings: &Settings, skills: &[PathBuf], json: bool) -> Result {
    let copying = ui::progress("copying the project", None);
    let project = Project::copy(settings)?;
    drop(copying);
    let progress = ui::progress("trying the skills", Some(skills.len() as u64));
    let all: Vec<Drift> = skills
        .par_iter()
        .map(|skill| project.try_skill(skill))
        .inspect(|_| progress.inc(1))
        .collect();
    progress.finish_and_clear();
    if json {
        ui::json(
            &serde_json::json!({"fit": all.iter().map(|drift| drift.fit).max(), "skills": all}),
        )?;
    } else {
        all.iter().for_each(print);
        out!("{}", tally(&all));
    }
    Ok(drift::status(&all))
}

fn word(fit: Fit) -> (&'static str, anstyle::Style) {
    match fit {
        Fit::Skipped => ("skipped", ui::DIM),
        Fit::Fits => ("fits", ui::GOOD),
        Fit::Untried => ("untried", ui::WARN),
        Fit::Drifted => ("drifted", ui::BAD),
    }
}

fn print(drift: &Drift) {
    let (word, style) = word(drift.fit);
    out!(
        "{}: {}",
        ui::paint(ui::BOLD, &drift.name),
        ui::paint(style.bold(), word)
    );
    drift
        .broken
        .iter()
        .for_each(|broken| out!("  - {}", ui::line(&broken.text, 300)));
    drift
        .notes
        .iter()
        .for_each(|note| out!("  {}", ui::paint(ui::DIM, ui::line(note, 300))));
    if let Some(commands) = &drift.next_version {
        out!(
            "  To record its next version: {}",
            ui::paint(ui::CODE, commands)
        );
    }
}

fn tally(all: &[Drift]) -> String {
    let counted = |fit: Fit| {
        let count = all.iter().filter(|drift| drift.fit == fit).count();
        let word = if fit == Fit::Fits && count != 1 {
            "fit"
        } else {
            word(fit).0
        };
        (count > 0).then(|| format!("{count} {word}"))
    };
    let counts: Vec<String> = [Fit::Fits, Fit::Skipped, Fit::Untried, Fit::Drifted]
        .into_iter()
        .filter_map(counted)
        .collect();
    if all.is_empty() {
        "no skill to try".into()
    } else {
        format!("{}: {}", ui::count(all.len(), "skill"), counts.join(", "))
    }
}
