//! `skillrec verify`.

mod show;
mod targets;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use verifier::sandbox::Sandbox;
use verifier::{Options, Report, Verdict};

pub(crate) use show::{print, verdict};

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, Settings};
use crate::ui;

/// Replay a draft, a skill, or every skill in a folder, and compare what it does with what was recorded
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillrec verify sales-report\n  skillrec verify .agents/skills\n\n\
    Exit status: 0 pass or an accepted partial, 1 fail, 2 an error, 3 unverified or partial")]
pub(crate) struct Args {
    /// A draft's name, a skill's folder, or a folder of skills
    #[arg(required = true, value_name = "NAME|PATH")]
    targets: Vec<PathBuf>,
    /// Run only this case
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

/// One skill of many, with its report or with what kept it from having one.
struct Checked {
    path: PathBuf,
    result: Result<Report>,
}

impl Checked {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into()
    }

    fn verdict(&self) -> Verdict {
        self.result.as_ref().map_or(Verdict::Fail, |report| report.verdict)
    }

    fn status(&self) -> Status {
        self.result.as_ref().map_or(Status::CheckFailed, status)
    }
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let found = targets::resolve(&args.targets, &settings)?;
    let options = Options { only_case: args.case.clone(), ..Options::default() };
    let sandbox = settings.sandbox()?;
    let progress = ui::progress("verifying", (!found.single).then_some(found.skills.len() as u64));
    let mut checked: Vec<_> = (found.skills.into_par_iter())
        .map(|path| Checked { result: check_in(&sandbox, &settings, &path, options.clone()), path })
        .inspect(|_| progress.inc(1))
        .collect();
    progress.finish_and_clear();
    if found.single
        && let Some(only) = checked.pop()
    {
        let report = only.result?;
        if args.json {
            ui::json(&report)?
        } else {
            print(&report)
        }
        return Ok(status(&report));
    }
    if args.json {
        ui::json(&Many::of(&checked))?
    } else {
        show::print_many(&checked)
    }
    Ok(checked.iter().map(Checked::status).max().unwrap_or(Status::Success))
}

pub(crate) fn status(report: &Report) -> Status {
    match report.verdict {
        Verdict::Pass => Status::Success,
        Verdict::Partial if report.accepted => Status::Success,
        Verdict::Partial | Verdict::Unverified => Status::Unproven,
        Verdict::Fail => Status::CheckFailed,
    }
}

pub(crate) fn check(settings: &Settings, skill_dir: &Path) -> Result<Report> {
    check_with(settings, skill_dir, Options::default())
}

pub(crate) fn check_with(settings: &Settings, skill_dir: &Path, options: Options) -> Result<Report> {
    let _progress = ui::progress("verifying", None);
    check_in(&settings.sandbox()?, settings, skill_dir, options)
}

fn check_in(sandbox: &Sandbox, settings: &Settings, skill_dir: &Path, asked: Options) -> Result<Report> {
    let known = options(settings, skill_dir);
    let recorded_path = asked.recorded_path.or(known.recorded_path);
    let options = Options { recorded_path, accepted: asked.accepted.or(known.accepted), ..asked };
    verifier::verify(skill_dir, sandbox, &options).map_err(explain)
}

/// What this machine knows of a skill: where it was recorded, and what was accepted at its promotion.
pub(crate) fn options(settings: &Settings, skill_dir: &Path) -> Options {
    let recorded_path = targets::workspace(skill_dir, settings);
    Options { recorded_path, accepted: skill::accepted_partial(skill_dir), ..Options::default() }
}

pub(crate) fn explain(error: verifier::Error) -> Error {
    error.hint().into_iter().fold(Error::from(error), Error::hint)
}

/// The JSON for several skills. Its verdict is the worst of theirs.
#[derive(Serialize)]
struct Many<'a> {
    verdict: Verdict,
    skills: Vec<Listed<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Listed<'a> {
    Report(&'a Report),
    Broken { verdict: Verdict, name: String, path: String, error: String },
}

impl<'a> Many<'a> {
    fn of(checked: &'a [Checked]) -> Self {
        let listed = |skill: &'a Checked| match &skill.result {
            Ok(report) => Listed::Report(report),
            Err(error) => Listed::Broken {
                verdict: Verdict::Fail,
                name: skill.name(),
                path: skill.path.to_string_lossy().into(),
                error: show::error_text(error),
            },
        };
        let verdict = checked.iter().map(Checked::verdict).max().unwrap_or(Verdict::Pass);
        Self { verdict, skills: checked.iter().map(listed).collect() }
    }
}
