//! `skillrec remove`.

use std::path::PathBuf;

use library::drafts::{self, Draft};
use serde::Serialize;

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, LibraryArgs, Settings};
use crate::ui::{self, out};

/// Delete a recording with all its stored content; or a draft; or a skill; or the agents' journal
///
/// Each is removed alone: a recording's draft stays, and so does a draft's recording. A skill stays in the library's
/// history, from where `skillrec rollback` brings it back.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillrec remove sales-report\n  skillrec remove sales-report --skill --user\n  skillrec remove --journal"
)]
pub(crate) struct Args {
    /// The recording, draft or skill
    #[arg(required_unless_present = "journal")]
    name: Option<String>,
    /// Delete the journal of what agents did in this project
    #[arg(long, conflicts_with_all = ["name", "draft", "skill"])]
    journal: bool,
    /// Delete the draft of this name
    #[arg(long, conflicts_with = "skill")]
    draft: bool,
    /// Take the skill of this name out of the library
    #[arg(long)]
    skill: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Removed {
    removed: &'static str,
    name: String,
    path: PathBuf,
    /// The drafts that still hold files of a removed recording.
    drafts: Vec<String>,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let Some(name) = args.name.as_deref() else {
        return journal(args.json);
    };
    if !args.skill && (args.library.to.is_some() || args.library.user) {
        return Err(Error::new(
            "--to and --user choose a library, and only a skill is removed from one",
        )
        .hint("add --skill, or leave them out to delete the recording"));
    }
    let (removed, path, drafts) = if args.skill {
        let library = settings.library(&args.library)?;
        library::callers::remove(&library, name)?;
        ("skill", library.folder(name)?, Vec::new())
    } else if args.draft {
        ("draft", drafts::remove(&settings, name)?, Vec::new())
    } else {
        let drafts = Draft::all(&settings)
            .into_iter()
            .filter(|draft| draft.is_from(name))
            .map(|draft| draft.name);
        ("recording", recording(&settings, name)?, drafts.collect())
    };
    if !args.skill {
        // Replays keep large start states unpacked, and nothing tells whose they are.
        verifier::replay::clear_cache(&settings.unpacked());
        let _ = std::fs::remove_dir_all(settings.reports());
    }
    if args.json {
        ui::json(&Removed {
            removed,
            name: name.to_owned(),
            path,
            drafts,
        })?;
        return Ok(Status::Success);
    }
    out!("Removed the {removed} {}.", ui::paint(ui::BOLD, name));
    if args.skill {
        ui::hint(format!(
            "`skillrec rollback {name}{}` brings it back",
            args.library.flags()
        ));
    }
    for draft in drafts {
        ui::hint(format!(
            "its draft still holds copies of its files: `skillrec remove {draft} --draft` deletes that"
        ));
    }
    Ok(Status::Success)
}

fn journal(as_json: bool) -> Result {
    let project = crate::settings::project()?;
    let name = project.root.to_string_lossy().into_owned();
    let path = project.journal_folder();
    if !project.has_journal() {
        return Err(Error::new(format!("there is no journal of {name}"))
            .hint("run this in a project that was connected"));
    }
    project.clear_journal()?;
    if as_json {
        ui::json(&Removed {
            removed: "journal",
            name,
            path,
            drafts: Vec::new(),
        })?;
    } else {
        out!("Removed the journal of {}.", ui::paint(ui::BOLD, name));
    }
    Ok(Status::Success)
}

fn recording(settings: &Settings, name: &str) -> Result<PathBuf> {
    let recordings = settings.recordings()?;
    recordings.remove(name).map_err(|error| {
        let is_only_a_draft = !recordings.has(name) && settings.draft(name).is_ok();
        let error = Error::from(error);
        if is_only_a_draft {
            error.hint("add --draft to delete the draft of that name")
        } else {
            error
        }
    })?;
    snapshot::remove_all(&settings.replies(name))?;
    Ok(recordings.folder(name))
}
