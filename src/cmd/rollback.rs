//! `skillrec rollback`.

use library::callers::check_rollback;
use library::installed::Kept;
use serde_json::json;

use crate::error::{Result, Status};
use crate::output::promotion as show;
use crate::settings::{self, LibraryArgs};
use crate::ui::{self, out};

/// Undo a skill's last promotion or removal, or restore any earlier version, byte for byte
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec rollback sales-report\n  skillrec rollback sales-report --list\n  \
    skillrec rollback sales-report --version 1.2.0 --to skills"
)]
pub(crate) struct Args {
    /// The installed skill
    name: String,
    /// The version to restore [default: the one that the installed version replaced]
    #[arg(long)]
    version: Option<String>,
    /// Only list the versions that can be restored
    #[arg(long, conflicts_with = "version")]
    list: bool,
    /// Accepted for scripts: a rollback loses nothing, so it never asks
    #[arg(long, short, hide = true)]
    yes: bool,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = settings::load(None)?;
    let library = settings.library(&args.library)?;
    let (name, path) = (&args.name, library.folder(&args.name)?);
    if args.list {
        let versions = library.history(name)?;
        if args.json {
            ui::json(&json!({"name": name, "versions": versions}))?;
        } else if versions.is_empty() {
            out!(
                "No version of {name} is kept in {}.",
                ui::path(library.dir())
            );
        } else {
            let place = |kept: &Kept| {
                kept.commit
                    .as_ref()
                    .map_or(ui::path(&kept.path), |id| format!("commit {id:.12}"))
            };
            let rows = versions
                .iter()
                .map(|kept| [ui::text(&kept.label).into_owned(), place(kept)]);
            out!("{}", ui::table(&["version", "kept as"], rows));
        }
        return Ok(Status::Success);
    }
    let restored = library.rollback(name, args.version.as_deref(), |files| {
        check_rollback(&settings, &library, name, files)
    })?;
    if args.json {
        let library::installed::Restored {
            from,
            to,
            differences,
        } = restored;
        ui::json(&json!({
            "name": name,
            "path": path.to_string_lossy(),
            "version": to,
            "replaces": from,
            "differences": differences,
        }))?;
        return Ok(Status::Success);
    }
    if restored.from.is_some() {
        out!("{}\n", show::differences(&restored.differences));
    }
    out!(
        "{} {name} {} in {}",
        ui::paint(ui::GOOD.bold(), "Restored"),
        ui::text(&restored.to),
        ui::path(&path)
    );
    if let Some(from) = restored.from {
        out!(
            "To undo: {}",
            ui::paint(
                ui::CODE,
                format!(
                    "skillrec rollback {name} --version {from}{}",
                    args.library.flags()
                )
            )
        );
    }
    Ok(Status::Success)
}
