//! `skillrec verify`.

mod ci;
mod here;
mod update;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use library::Shard;
use library::behaviour::Change;
use library::gate::{Audit, Auditor, VerifiedSkill};
use library::verify;
use library::verify::changed::Branch;
use library::verify::targets::{self, Reading};
use rayon::prelude::*;
use serde::Serialize;
use verifier::{Options, Report, Verdict};

use crate::error::{Error, Result, Status};
use crate::output::verification::{print_many, print_one};
use crate::settings::{DraftsArg, Settings};
use crate::ui;

/// Replay a draft, a skill, or every skill in a folder, and compare what it does with what was recorded
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillrec verify sales-report\n  \
    skillrec verify skills/ --gate --changed origin/main --junit report.xml\n  skillrec verify --here\n\n\
    Exit status: 0 pass or an accepted partial, 1 fail, drifted or refused by --gate, 2 an error, 3 unverified or partial")]
pub(crate) struct Args {
    /// A draft's name, a skill's folder, or a folder of skills
    #[arg(required_unless_present = "here", value_name = "NAME|PATH")]
    targets: Vec<PathBuf>,
    /// Also fail a skill that was edited, was never promoted, fails lint or the secret scan, or breaks the policy
    #[arg(long, conflicts_with_all = ["case", "update", "cases_from"])]
    gate: bool,
    /// Try each skill on a copy of today's project, and name what no longer fits [default PATH: the library]
    #[arg(long, conflicts_with_all = ["gate", "case", "repeat", "update", "deps", "cases_from", "timeout", "jobs", "cached", "Outputs"])]
    here: bool,
    /// The paths are the files of a commit: pass over those that belong to no skill below a `skills` folder
    #[arg(long)]
    staged: bool,
    /// Do not replay a skill that has matched on this machine, if nothing that it rests on has changed since
    #[arg(long, conflicts_with_all = ["update", "repeat", "cases_from"])]
    cached: bool,
    /// Run only this case
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Leave the case's folder here, as the script left it
    #[arg(long, value_name = "NEW_FOLDER", requires = "case", conflicts_with_all = ["cached", "update"], value_parser = new_folder)]
    keep: Option<PathBuf>,
    /// Run each case this many times, to tell a flaky skill from a steady one
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    repeat: u16,
    /// Show how each result differs from the expected one, and offer to expect it from now on
    #[arg(long, conflicts_with_all = ["cases_from", "repeat"])]
    update: bool,
    /// With --update, accept without asking
    #[arg(long, requires = "update")]
    yes: bool,
    /// The project folder that holds the skill's dependency folders, such as node_modules, and their lock files
    #[arg(long, value_name = "DIR")]
    deps: Option<PathBuf>,
    /// Run the cases of this other skill, such as the installed version
    #[arg(long, value_name = "DIR")]
    cases_from: Option<PathBuf>,
    /// End a case's script after this long [default: 600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU32>,
    /// How many cases to run at once [default: the number of cores, at least 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Only the skills that changed since the current branch left this git ref, and those that call them
    #[arg(long, value_name = "REF")]
    changed: Option<String>,
    /// Only the I-th of N parts of the skills
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    outputs: ci::Outputs,
}

pub(crate) fn run(mut args: Args) -> Result {
    let mut settings = args.drafts.settings()?;
    if args.targets.is_empty() {
        args.targets.push(
            settings
                .library(library::settings::Place::Default)?
                .dir()
                .to_owned(),
        );
    }
    let found = targets::resolve(
        &args.targets,
        &settings,
        Reading {
            thorough: args.gate,
            staged: args.staged,
        },
    )?;
    let branch = args
        .changed
        .as_ref()
        .map(|base| Branch::since(base, &found.folders))
        .transpose()?;
    if let Some(folder) = found.folders.first().filter(|_| args.gate) {
        settings = settings.for_gate(folder, args.changed.as_deref())?;
    }
    let mut skills = found.skills.clone();
    if let Some(branch) = &branch {
        skills.retain(|skill| {
            branch.affects(skill) || (args.gate && branch.changes_rules_for(skill))
        });
    }
    if let Some(shard) = args.shard {
        skills = shard.select(skills);
    }
    if args.here {
        return here::run(&settings, &skills, args.json);
    }
    let mut checked = check_all(skills, &args, &settings)?;
    // With --gate, a skill that cannot be verified is refused, which is no error of the command's.
    let single =
        found.single && matches!(&checked[..], [only] if only.result.is_ok() || !args.gate);
    if args.gate {
        Auditor {
            settings: &settings,
            library: &found.skills,
        }
        .audit(&mut checked)?;
    }
    if let Some(branch) = &branch {
        checked
            .par_iter_mut()
            .for_each(|skill| skill.changes = branch.changes(&skill.path));
    }
    args.outputs.around(&checked, args.json, || {
        match (checked.first().filter(|_| single), args.json) {
            (Some(only), _) if only.result.is_err() => {}
            (Some(only), true) => ui::json(&Listed::of(only))?,
            (Some(only), false) => print_one(only),
            (None, true) => ui::json(&Many::of(&checked))?,
            (None, false) => print_many(&checked),
        }
        Ok(())
    })?;
    let worst = checked
        .iter()
        .map(VerifiedSkill::status)
        .max()
        .unwrap_or(Status::Success);
    match checked.pop().filter(|_| single) {
        Some(only) => only.result.map(|_| worst),
        None => Ok(worst),
    }
}

fn check_all(skills: Vec<PathBuf>, args: &Args, settings: &Settings) -> Result<Vec<VerifiedSkill>> {
    let folder = |flag: &str, path: &Option<PathBuf>| match path {
        Some(path) if !path.is_dir() => {
            Err(Error::new(format!("{} is not a folder", ui::path(path)))
                .hint(format!("`skillrec verify --help` says what {flag} takes")))
        }
        _ => Ok(path.as_ref().map(std::path::absolute).transpose()?),
    };
    let options = Options {
        deps: folder("--deps", &args.deps)?,
        cases_from: folder("--cases-from", &args.cases_from)?,
        repeat: usize::from(args.repeat).max(if args.gate {
            settings.policy.replays
        } else {
            0
        }),
        cache: (args.cached && !args.gate).then(|| settings.reports()),
        only_case: args.case.clone(),
        keep: args.keep.clone(),
        time_limit: args
            .timeout
            .map(|seconds| Duration::from_secs(seconds.get().into())),
        ..Options::default()
    };
    settings.sandbox()?;
    // A replay's thread only waits for it, so even a small machine can run one skill's few cases at
    // once.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(args.jobs.map_or(cores.max(4), usize::from))
        .build()?;
    let check = |path: &Path, update| {
        pool.install(|| {
            verify::check_with(
                settings,
                path,
                Options {
                    update,
                    ..options.clone()
                },
            )
        })
    };
    let progress = ui::progress(
        "verifying",
        (skills.len() > 1).then_some(skills.len() as u64),
    );
    let mut checked: Vec<_> = pool.install(|| {
        let checked = skills
            .into_par_iter()
            .map(|path| VerifiedSkill::new(path.clone(), check(&path, args.update)));
        checked.inspect(|_| progress.inc(1)).collect()
    });
    progress.finish_and_clear();
    for skill in checked.iter_mut().filter(|_| args.update) {
        if let Ok(report) = &skill.result {
            update::offer(&skill.path, report, args.yes)?;
            skill.result = check(&skill.path, false);
        }
    }
    Ok(checked)
}

/// The JSON for several skills. Its verdict is the worst of theirs.
#[derive(Serialize)]
struct Many<'a> {
    verdict: Verdict,
    skills: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    result: ReportOrError<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<&'a Audit>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    changes: &'a [Change],
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReportOrError<'a> {
    Report(&'a Report),
    Broken {
        verdict: Verdict,
        name: String,
        path: String,
        error: String,
    },
}

impl<'a> Listed<'a> {
    fn of(skill: &'a VerifiedSkill) -> Self {
        let result = match &skill.result {
            Ok(report) => ReportOrError::Report(report),
            Err(error) => ReportOrError::Broken {
                verdict: Verdict::Fail,
                name: skill.name(),
                path: skill.path.to_string_lossy().into(),
                error: error.sentence(),
            },
        };
        Self {
            result,
            gate: skill.audit.as_ref(),
            changes: &skill.changes,
        }
    }
}

impl<'a> Many<'a> {
    fn of(checked: &'a [VerifiedSkill]) -> Self {
        let verdict = checked
            .iter()
            .map(VerifiedSkill::verdict)
            .max()
            .unwrap_or(Verdict::Pass);
        Self {
            verdict,
            skills: checked.iter().map(Listed::of).collect(),
        }
    }
}

/// Nothing of the user's may be overwritten.
fn new_folder(text: &str) -> std::result::Result<PathBuf, &'static str> {
    match PathBuf::from(text) {
        path if path.symlink_metadata().is_ok() => Err("it exists already"),
        path => Ok(path),
    }
}
