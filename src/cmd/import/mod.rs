//! `skillrec import`.

mod importer;
mod report;
mod start;

use std::path::PathBuf;

use recorder::import::{Format, Range};
use regex::Regex;

use self::importer::Importer;
use self::report::{Imported, Refused, Report};
use crate::error::{Error, Result, Status};
use crate::settings::DraftsArg;
use crate::ui::{self, note};

/// Make recordings from asciicasts, typescripts, shell histories, Atuin, and transcripts of Claude Code and Codex
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skillrec import release.cast --name release --start HEAD~1
  skillrec import ~/.zsh_history --steps last:12 --goal \"Resize the photos\"
  skillrec import transcripts/ --split")]
pub(crate) struct Args {
    /// A file, a folder of them, or `-` for standard input
    #[arg(value_name = "FILE|FOLDER", required = true)]
    paths: Vec<PathBuf>,
    /// The name of the recording and its skill [default: from the file's name]
    #[arg(long)]
    name: Option<String>,
    /// What the task achieves, in one sentence [default: the user's request, or the cast's title]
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
    let is_single = matches!(&args.paths[..], [only] if !only.is_dir());
    match &args.name {
        Some(_) if !is_single => {
            return Err(Error::new("`--name` names one file's recording")
                .hint("leave it out, and each is named after its file"));
        }
        Some(name) => skill::name::check(name).map_err(|why| recorder::Error::BadName {
            name: name.clone(),
            why: why.to_string(),
        })?,
        None => {}
    }
    let settings = args.drafts.settings()?;
    let (mut importer, mut report) = (Importer::new(&args, &settings)?, Report::default());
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
    if args.json {
        ui::json(&report)?;
    }
    if report.recordings.is_empty() {
        return Err(Error::new("none of the files could be imported")
            .hint("import one alone to see how to fix it"));
    }
    if !args.json {
        advise(&report, args.start.is_some());
    }
    Ok(if !report.refused.is_empty() {
        Status::CheckFailed
    } else if args.start.is_some() && report.recordings.iter().any(|imported| !imported.has_start) {
        Status::Unproven
    } else {
        Status::Success
    })
}

fn advise(report: &Report, was_given_start: bool) {
    if !report.refused.is_empty() {
        note!(
            "{} from the other files; {} not imported.",
            ui::count(report.recordings.len(), "recording"),
            ui::count(report.refused.len(), "file")
        );
    }
    if report.recordings.iter().any(|imported| !imported.has_start) {
        ui::hint(if was_given_start {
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
