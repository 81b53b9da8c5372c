//! `skillrec list`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use library::drafts::Draft;
use library::installed::Installed;
use recorder::Recordings;
use serde::Serialize;

use crate::error::{Result, Status};
use crate::output::{self, local_time};
use crate::settings::{DraftsArg, LibraryArgs};
use crate::ui::{self, out};

const GOAL_COLUMNS: usize = 48;

/// List the recordings, the drafts and the library's skills, with the state of each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec list\n  skillrec list --user --json")]
pub(crate) struct Args {
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    recordings: Vec<Recorded>,
    drafts: Vec<Draft>,
    library: PathBuf,
    skills: Vec<Installed>,
}

#[derive(Serialize, Default)]
struct Recorded {
    name: String,
    goal: Option<String>,
    started: Option<Timestamp>,
    steps: usize,
    /// The drafts that were made from it.
    drafts: Vec<String>,
    /// Why it cannot be read.
    fault: Option<String>,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let (recordings, library) = (settings.recordings()?, settings.library(&args.library)?);
    let drafts = Draft::all(&settings);
    let listing = Listing {
        recordings: recordings
            .names()?
            .into_iter()
            .map(|name| Recorded::read(&recordings, name, &drafts))
            .collect(),
        drafts,
        library: library.dir().to_owned(),
        skills: library.list()?,
    };
    if args.json {
        ui::json(&listing)?;
    } else {
        listing.print(&settings.drafts);
    }
    Ok(Status::Success)
}

impl Listing {
    fn print(&self, drafts: &Path) {
        let sections = [
            (
                "Recordings".to_owned(),
                ["name", "recorded", "steps", "state", "goal"].as_slice(),
                self.recordings
                    .iter()
                    .map(Recorded::row)
                    .collect::<Vec<_>>(),
            ),
            (
                format!("Drafts in {}", ui::path(drafts)),
                &["name", "from", "state"],
                self.drafts.iter().map(draft_row).collect(),
            ),
            (
                format!("Skills in {}", ui::path(&self.library)),
                &["name", "version", "state"],
                self.skills.iter().map(skill_row).collect(),
            ),
        ];
        let shown: Vec<String> = sections
            .into_iter()
            .filter(|(_, _, rows)| !rows.is_empty())
            .map(|(title, header, rows)| {
                format!(
                    "{}\n  {}",
                    ui::paint(ui::BOLD, title),
                    ui::table(header, rows).replace('\n', "\n  ")
                )
            })
            .collect();
        if shown.is_empty() {
            out!("Nothing is recorded yet.");
            ui::hint("start with `skillrec record NAME`, or watch `skillrec demo`");
        } else {
            out!("{}", shown.join("\n\n"));
        }
    }
}

impl Recorded {
    fn read(recordings: &Recordings, name: String, drafts: &[Draft]) -> Self {
        let drafts = drafts
            .iter()
            .filter(|draft| draft.is_from(&name))
            .map(|draft| draft.name.clone())
            .collect();
        match recordings.outline(&name) {
            Ok(read) => Self {
                name,
                goal: read.goal,
                started: Some(read.started),
                steps: read.steps.len(),
                drafts,
                fault: None,
            },
            Err(error) => Self {
                name,
                drafts,
                fault: Some(error.to_string()),
                ..Self::default()
            },
        }
    }

    fn row(&self) -> Vec<String> {
        let (state, about) = match (&self.fault, self.drafts.is_empty()) {
            (Some(_), _) => (
                ui::paint(ui::BAD, "unreadable"),
                Some(format!("`skillrec show {}` says why", self.name)),
            ),
            (None, true) => (ui::paint(ui::WARN, "not drafted"), self.goal.clone()),
            (None, false) => ("drafted".to_owned(), self.goal.clone()),
        };
        let started = self.started.map(local_time).unwrap_or_default();
        vec![
            self.name.clone(),
            started,
            self.steps.to_string(),
            state,
            ui::line(&about.unwrap_or_default(), GOAL_COLUMNS),
        ]
    }
}

fn draft_row(draft: &Draft) -> Vec<String> {
    let from = draft.recording.as_deref().unwrap_or("-");
    vec![
        ui::line(&draft.name, usize::MAX),
        ui::line(from, usize::MAX),
        output::draft::state(draft),
    ]
}

fn skill_row(skill: &Installed) -> Vec<String> {
    let state = match (&skill.fault, &skill.receipt) {
        (Some(fault), _) => ui::paint(ui::BAD, ui::line(fault, 72)),
        (None, None) => ui::paint(ui::DIM, "not promoted by skillrec"),
        (None, Some(_)) if skill.edited.is_empty() => ui::paint(ui::GOOD, "promoted"),
        (None, Some(_)) => ui::paint(
            ui::WARN,
            ui::line(
                &format!("edited after promotion: {}", skill.edited.join(", ")),
                72,
            ),
        ),
    };
    vec![
        ui::line(&skill.name, usize::MAX),
        skill.version.clone().unwrap_or_else(|| "-".to_owned()),
        state,
    ]
}
