//! `skillrec import`.

mod commits;
mod importer;
mod report;
mod start;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use recorder::import::{Format, Range};
use regex::Regex;

use self::importer::Importer;
use self::report::{Imported, Refused, Report};
use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, Settings};
use crate::ui::{self, note};

/// Make recordings from commits, asciicasts, typescripts, shell histories, Atuin, and transcripts of Claude Code and Codex
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("from_history")
    .conflicts_with_all(["paths", "start", "no_start", "prompt", "steps", "split", "format"]))]
#[command(after_help = "\
Examples:
  skillrec import --chores
  skillrec import --commit HEAD~3 --name add-endpoint
  skillrec import release.cast --name release --start HEAD~1
  skillrec import ~/.zsh_history --steps last:12 --goal \"Resize the photos\"
  skillrec import transcripts/ --split")]
pub(crate) struct Args {
    /// A file, a folder of them, or `-` for standard input
    #[arg(value_name = "FILE|FOLDER", required_unless_present = "from_history")]
    paths: Vec<PathBuf>,
    /// Take this commit of the repository here, or a range FROM..TO, as one task. Nothing is run
    #[arg(long, value_name = "REV", group = "from_history")]
    commit: Option<String>,
    /// Take the best chores that `suggest --commits` finds, each from its latest commit
    #[arg(long, group = "from_history", conflicts_with_all = ["name", "goal"])]
    chores: bool,
    /// With --chores, take at most this many [default: 8]
    #[arg(long, value_name = "N", conflicts_with_all = ["paths", "commit"])]
    limit: Option<NonZeroUsize>,
    /// The name of the recording and its skill [default: from the file's name, or the commit's subject]
    #[arg(long)]
    name: Option<String>,
    /// What the task achieves, in one sentence [default: the user's request, the cast's title, or the commit's subject]
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// The files before the first step. The steps then run in the sandbox, so that a draft can be verified
    #[arg(long, value_name = "DIR|COMMIT")]
    start: Option<PathBuf>,
    /// Run nothing, even if a transcript's repository is here and shows the start state
    #[arg(long, conflicts_with = "start")]
    no_start: bool,
    /// What the shell's prompt looks like; a command is what follows a match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    prompt: Option<Regex>,
    /// Take only these steps: 12-30, 12-, 12 or last:20
    #[arg(long, value_name = "RANGE")]
    steps: Option<Range>,
    /// Make a recording for each of the user's requests in a transcript
    #[arg(long, conflicts_with = "goal")]
    split: bool,
    /// asciicast, typescript, bash-history, zsh-history, fish-history, atuin, claude-code or codex [default: told from the file]
    #[arg(long)]
    format: Option<Format>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

pub(crate) fn run(args: Args) -> Result {
    if let Some(name) = &args.name {
        skill::name::check(name).map_err(|why| recorder::Error::BadName {
            name: name.clone(),
            why: why.to_string(),
        })?;
    }
    let settings = args.drafts.settings()?;
    let report = match args.paths.is_empty() {
        true => commits::import(&args, &settings)?,
        false => import_files(&args, &settings)?,
    };
    if args.json {
        ui::json(&report)?;
    }
    if report.recordings.is_empty() {
        return Err(match args.chores {
            true => Error::new("no chore was imported").hint(
                "`skillrec suggest --commits` shows what was found, and what the library has",
            ),
            false => Error::new("none of the files could be imported")
                .hint("import one alone to see how to fix it"),
        });
    }
    if !args.json {
        advise(&report, &args);
    }
    Ok(if !report.refused.is_empty() {
        Status::CheckFailed
    } else if args.start.is_some() && report.recordings.iter().any(|imported| !imported.has_start) {
        Status::Unproven
    } else {
        Status::Success
    })
}

fn import_files(args: &Args, settings: &Settings) -> Result<Report> {
    let is_single = matches!(&args.paths[..], [only] if !only.is_dir());
    if args.name.is_some() && !is_single {
        return Err(Error::new("`--name` names one file's recording")
            .hint("leave it out, and each is named after its file"));
    }
    let (mut importer, mut report) = (Importer::new(args, settings)?, Report::default());
    let files: Vec<PathBuf> = args
        .paths
        .iter()
        .flat_map(|path| recorder::import::files_in(path))
        .collect();
    if files.is_empty() {
        return Err(Error::new(format!(
            "there are no files in {}",
            args.paths[0].display()
        )));
    }
    for file in files {
        let outcome = importer.import(&file, &mut |imported: Imported| {
            if !args.json {
                imported.print();
            }
            report.recordings.push(imported);
        });
        match outcome {
            Ok(()) => {}
            Err(error) if is_single => return Err(error),
            Err(error) => {
                ui::warn(&error.message);
                report.refused.push(Refused {
                    file: file.display().to_string(),
                    error: error.message,
                });
            }
        }
    }
    Ok(report)
}

fn advise(report: &Report, args: &Args) {
    if !report.refused.is_empty() && !args.chores {
        note!(
            "{} from the other files; {} not imported.",
            ui::count(report.recordings.len(), "recording"),
            ui::count(report.refused.len(), "file")
        );
    }
    if report.recordings.iter().any(|imported| !imported.has_start) {
        ui::hint(if args.start.is_some() {
            "try another --start, or leave that step out with --steps; as it is, a draft is unverified"
        } else {
            "without a start state a draft is unverified; import again with `--start DIR` to have it proven"
        });
    }
    let which = if let [only] = &report.recordings[..] {
        &only.name
    } else {
        "--all"
    };
    note!(
        "Next: {}",
        ui::paint(ui::CODE, format!("skillrec draft {which}"))
    );
}
