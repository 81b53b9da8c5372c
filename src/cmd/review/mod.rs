//! `skillrec review`: the queue of drafts as a screen, a table, JSON or a page.

mod page;
mod screen;

use std::io::IsTerminal;
use std::path::PathBuf;

use library::review::queue::{self, Entry};
use serde_json::json;

use crate::error::{Result, Status};
use crate::output::queue as table;
use crate::settings::{DraftsArg, LibraryArgs, ModelArgs};
use crate::ui::{self, out};

/// Go through the drafts that wait: read each, then fix, promote or reject it
///
/// Without a terminal it prints the queue. On the screen, `?` lists the keys and the plain command behind each.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec review\n  skillrec review sales-report --to skills\n  \
    skillrec review --html review.html"
)]
pub(crate) struct Args {
    /// Only these drafts, even if they were promoted or rejected
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Write one self-contained page, in place of the screen
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the queue as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    library: LibraryArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?.with_model(&args.model)?;
    let library = settings.library(&args.library)?;
    args.names
        .iter()
        .try_for_each(|name| settings.draft(name).map(drop))?;
    let mut queue = queue::read(&settings, &library)?;
    let drafts = queue.len();
    queue.retain(|entry| {
        if args.names.is_empty() {
            entry.waits()
        } else {
            args.names.contains(&entry.name)
        }
    });

    if let Some(file) = &args.html {
        queue::verify_stale(&settings, &mut queue);
        page::write(&settings, &args, &queue, file)?;
    }
    if args.json {
        let page = args.html.map(|file| file.to_string_lossy().into_owned());
        ui::json(
            &json!({"queue": queue.iter().map(Entry::json).collect::<Vec<_>>(), "page": page}),
        )?;
    } else if let Some(file) = &args.html {
        out!(
            "Wrote {}, with {}.",
            ui::paint(ui::BOLD, ui::path(file)),
            ui::count(queue.len(), "draft")
        );
    } else if drafts == 0 {
        out!("There is no draft in {}.", ui::path(&settings.drafts));
        ui::hint("`skillrec draft --all` drafts what was recorded or imported");
    } else if queue.is_empty() {
        out!("No draft waits: each was promoted or rejected.");
        ui::hint("`skillrec list` shows them, and `skillrec review NAME` opens one all the same");
    } else if has_screen() {
        screen::run(&settings, &library, queue)?;
    } else {
        out!("{}", table::lay_out(table::rows(&queue)));
        table::offer_merges(&queue);
    }
    Ok(Status::Success)
}

fn has_screen() -> bool {
    ui::is_interactive()
        && std::io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
