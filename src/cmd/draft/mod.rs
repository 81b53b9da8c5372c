//! `skillrec draft`.

mod bulk;
mod drafter;
pub(crate) mod summary;

use std::time::Duration;

pub(crate) use drafter::{Drafted, Drafter, Wishes};

use super::verify::status;
use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, ModelArgs, Settings};
use crate::ui::{self, out};

const BUDGET_SECONDS: u64 = 120;

/// Prune a recording, write a skill from it, and verify that skill
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec draft sales-report\n  skillrec draft sales-report --keep 4 --drop 7\n  skillrec draft --all --jobs 4"
)]
pub(crate) struct Args {
    /// The recordings to draft
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,
    /// Draft every recording that has no up-to-date draft
    #[arg(long, conflicts_with_all = ["names", "Wishes", "show_prompt"])]
    all: bool,
    #[command(flatten)]
    bulk: bulk::Args,
    #[command(flatten)]
    wishes: Wishes,
    /// Replace the draft, even one that is up to date or was edited by hand; with --all, edited drafts stay
    #[arg(long)]
    force: bool,
    /// How long pruning may search; the proofs that follow get as long again
    #[arg(long, value_name = "SECONDS", default_value_t = BUDGET_SECONDS, value_parser = clap::value_parser!(u64).range(..=86_400))]
    budget: u64,
    /// Print exactly what would be sent to the model, and send nothing
    #[arg(long, conflicts_with = "json")]
    show_prompt: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    drafts: DraftsArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?.with_model(&args.model)?;
    let mut drafter = Drafter::new(&settings)?;
    (drafter.force, drafter.budget) = (args.force, Duration::from_secs(args.budget));
    let [name] = args.names.as_slice() else {
        if args.wishes != Wishes::default() || args.show_prompt {
            return Err(Error::new("those flags are about one recording, and several were named")
                .hint("draft them one at a time"));
        }
        return bulk::run(&drafter, args.names, &args.bulk, args.json);
    };
    if args.show_prompt {
        let prompt = drafter.prompt(name, &args.wishes)?;
        out!("{}", ui::text(prompt.strip_suffix('\n').unwrap_or(&prompt)));
        return Ok(Status::Success);
    }
    one(&drafter, name, &args.wishes, args.json)
}

/// What `record` does once a recording is saved.
pub(crate) fn after_recording(settings: &Settings, name: &str) -> Result {
    one(&Drafter::new(settings)?, name, &Wishes::default(), false)
}

fn one(drafter: &Drafter, name: &str, wishes: &Wishes, json: bool) -> Result {
    let bar = ui::progress(format!("drafting {name}"), None);
    let drafted = drafter.draft(name, wishes, &|doing| bar.set_message(format!("drafting {name}: {doing}")));
    drop(bar);
    let report = match drafted? {
        Drafted::Written(report) => report,
        Drafted::UpToDate(report) => {
            return Err(Error::new(format!("draft `{}` exists already", report.name))
                .because("neither its recording nor its plan has changed since it was written")
                .hint(format!("run `skillrec draft {name} --force` to replace it")));
        }
        Drafted::Edited(report, files) => {
            return Err(Error::new(format!("draft `{}` was edited by hand", report.name))
                .because(format!("{} would be lost", files.join(", ")))
                .hint("add `--force` to replace it all the same"));
        }
    };
    if json {
        ui::json(&report)?;
    } else {
        summary::print(&report, drafter.settings);
    }
    Ok(status(&report.verification))
}
