//! `skillrec promote`.

use std::path::{Path, PathBuf};

use library::gate::{self, Allowances, Checked};
use serde::Serialize;
use skill::Approval;

use crate::error::{Error, Result, Status};
use crate::output::approval::{self, Detail};
use crate::output::promotion::{self as show, Ending};
use crate::settings::{DraftsArg, LibraryArgs, Settings};
use crate::ui::{self, note};

/// Take a draft through the gate and install it in the library
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillrec promote sales-report\n  \
    skillrec promote ./by-hand/deploy --to skills --yes --accept-partial\n\n\
    Exit status: 0 installed, 1 refused or declined, 2 an error, 3 partial or unverified and not accepted")]
pub(crate) struct Args {
    /// A draft's name, or the path of any skill's folder
    #[arg(value_name = "NAME|PATH")]
    name: String,
    #[command(flatten)]
    library: LibraryArgs,
    /// Approve without being asked
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    allow: AllowArgs,
    /// A line for the skill's changelog
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    /// The SSH key that signs the receipt, if skillrec.toml lists signers [default: git's user.signingkey]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Check and show, but install nothing
    #[arg(long)]
    dry_run: bool,
    /// List every file that the skill carries, and show its scripts whole
    #[arg(long)]
    all: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

// What the user lets through that the gate would refuse.
#[derive(Clone, Copy, clap::Args)]
struct AllowArgs {
    /// Accept mocked steps, the agent's part and open doubts; `verify` then exits 0 until they change
    #[arg(long)]
    accept_partial: bool,
    /// Accept a skill of which nothing was proven, such as one without test cases
    #[arg(long)]
    accept_unverified: bool,
    /// Accept that the installed version's cases no longer pass, which makes a major version
    #[arg(long)]
    accept_break: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = &mut args.drafts.settings()?;
    settings.signing_key.clone_from(&args.key);
    let AllowArgs {
        accept_partial,
        accept_unverified,
        accept_break,
    } = args.allow;
    let allow = Allowances {
        accept_partial,
        accept_unverified,
        accept_break,
    };
    let progress = ui::progress("verifying", None);
    let checked = gate::check(
        settings,
        &source(settings, &args.name)?,
        &settings.library(&args.library)?,
        allow,
    )?;
    drop(progress);
    // Whoever is asked must see what they approve, even when stdout is for a program.
    let asks = !args.yes && !args.dry_run;
    let detail = if args.all {
        Detail::All
    } else {
        Detail::OneScreen
    };
    if !args.json {
        show::findings(&checked, detail);
    } else if asks && checked.refusals.is_empty() {
        note!("{}", approval::plan(&checked, detail));
    }
    let ending = decide(&checked, &args)?;
    if args.json {
        #[derive(Serialize)]
        struct Json<'a> {
            result: Ending,
            #[serde(flatten)]
            checked: &'a Checked,
        }
        ui::json(&Json {
            result: ending,
            checked: &checked,
        })?;
    } else {
        show::ending(&checked, ending, &args.library.flags());
    }
    Ok(if ending == Ending::Declined {
        Status::CheckFailed
    } else {
        checked.status()
    })
}

fn decide(checked: &Checked, args: &Args) -> Result<Ending> {
    if !checked.refusals.is_empty() {
        return Ok(Ending::Refused);
    } else if args.dry_run {
        return Ok(Ending::DryRun);
    }
    if !checked.unchanged
        && !args.yes
        && !ui::confirm(&format!("Install {} {}?", checked.name, checked.version))?
    {
        return Ok(Ending::Declined);
    }
    checked.install(
        if args.yes {
            Approval::Flag
        } else {
            Approval::Asked
        },
        args.message.as_deref(),
    )?;
    Ok(if checked.unchanged {
        Ending::Unchanged
    } else {
        Ending::Promoted
    })
}

/// The folder of the draft with this name, or else of the skill at this path.
fn source(settings: &Settings, name: &str) -> Result<PathBuf> {
    let path = Path::new(name);
    match settings.draft(name) {
        Err(_) if path.join(skill::SKILL_FILE).exists() => Ok(skill::places::resolve(path)),
        Err(_) if name.contains('/') => Err(Error::new(format!("there is no skill at {name}"))
            .because("a skill is a folder with a SKILL.md")
            .hint("give a draft's name alone, or the path of a skill's folder")),
        draft => draft,
    }
}
