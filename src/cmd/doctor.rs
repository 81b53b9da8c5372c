//! `skillrec doctor`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use model::{Client, Config};
use recorder::Shell;
use rustix::fs::Access;
use serde::Serialize;
use verifier::sandbox::{self, Choice, Kind, Sandbox};

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, LibraryArgs, ModelArgs, Settings};
use crate::ui::{self, out};

/// Seconds for the model's one short answer, unless the settings say otherwise.
const MODEL_PATIENCE: u64 = 60;

/// Try each shell and sandbox, the model and the library, and say how to fix what does not work
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec doctor\n  skillrec doctor --offline --json\n\n\
    A model that you have set is asked one fixed question, which holds nothing of yours.\n\
    Exit status: 0 ready, 1 something that skillrec needs does not work"
)]
pub(crate) struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
    #[command(flatten)]
    library: LibraryArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    /// Missing or broken, but skillrec works without it.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Check {
    area: &'static str,
    name: String,
    state: Health,
    detail: String,
    remedies: Vec<String>,
}

impl Check {
    /// `needed` says whether a failure stops skillrec.
    fn of(area: &'static str, name: impl Display, needed: bool, result: Result<String>) -> Self {
        let (state, detail, remedies) = match result {
            Ok(detail) => (Health::Ok, detail, Vec::new()),
            Err(error) => (
                if needed {
                    Health::Problem
                } else {
                    Health::Note
                },
                error.sentence(),
                error.hints,
            ),
        };
        Self {
            area,
            name: name.to_string(),
            state,
            detail,
            remedies,
        }
    }
}

pub(crate) fn run(args: Args) -> Result {
    let progress = ui::progress("checking", None);
    let mut checks = shells();
    // Broken settings are one more finding, and the shells and sandboxes can still be tried.
    let settings = args
        .drafts
        .settings()
        .and_then(|settings| settings.with_model(&args.model));
    checks.extend(sandboxes());
    match settings {
        Ok(settings) => checks.extend([
            replays(&settings),
            model(settings.model.clone(), args.model.offline),
            Check::of(
                "store",
                "recordings",
                true,
                writable(&settings.home, "set SKILLREC_HOME to another folder"),
            ),
            Check::of(
                "store",
                "drafts",
                true,
                writable(&settings.drafts, "choose another folder with --drafts DIR"),
            ),
            library(&settings, &args.library),
        ]),
        Err(error) => checks.push(Check::of("store", "settings", true, Err(error))),
    }
    progress.finish_and_clear();

    let problems = checks
        .iter()
        .filter(|check| check.state == Health::Problem)
        .count();
    if args.json {
        ui::json(&serde_json::json!({ "ready": problems == 0, "checks": checks }))?;
    } else {
        print(&checks, problems);
    }
    Ok(if problems == 0 {
        Status::Success
    } else {
        Status::CheckFailed
    })
}

/// Records a command in each. Scripts need bash, and recording needs the user's own shell.
fn shells() -> Vec<Check> {
    let own = std::env::var_os("SHELL")
        .filter(|shell| !shell.is_empty())
        .map(PathBuf::from);
    let own_kind = own.as_deref().and_then(Shell::of);
    let check = |shell: Shell| {
        let is_own = own_kind == Some(shell);
        let result = match own
            .clone()
            .filter(|_| is_own)
            .or_else(|| sandbox::find_program(shell.name()))
        {
            None => Err(Error::new("not installed")
                .hint(format!("install {} to record in it", shell.name()))),
            Some(program) => recorder::live::probe(&program)
                .map(|version| {
                    format!(
                        "{version} records{}",
                        if is_own { "; it is your shell" } else { "" }
                    )
                })
                .map_err(|why| {
                    Error::new(why)
                        .hint("install a newer version, or record with `--shell` and another")
                }),
        };
        Check::of(
            "shell",
            shell.name(),
            is_own || shell == Shell::Bash,
            result,
        )
    };
    let unknown = own.as_ref().filter(|_| own_kind.is_none()).map(|program| {
        let error = Error::new(format!("{} cannot be recorded", program.display()));
        Check::of(
            "shell",
            "$SHELL",
            false,
            Err(error.hint("record with `skillrec record --shell bash`")),
        )
    });
    Shell::ALL.into_iter().map(check).chain(unknown).collect()
}

fn sandboxes() -> [Check; 2] {
    [
        (Choice::Bubblewrap, Kind::Bubblewrap),
        (Choice::Landlock, Kind::Landlock),
    ]
    .map(|(choice, kind)| {
        let result = match Sandbox::select(choice, &[]) {
            Ok(sandbox) => match sandbox.limitation() {
                Some(limit) => {
                    Err(Error::new(format!("confines a replay, but {}", limit.what))
                        .hint(limit.remedy))
                }
                None if kind == Kind::Bubblewrap && !sandbox.has_layers() => Ok(
                    "confines a replay; it has no overlays here, so large projects are copied"
                        .into(),
                ),
                None => Ok("confines a replay".into()),
            },
            Err(sandbox::Error::Unavailable { refusals, .. }) if !refusals.is_empty() => {
                Err(Error::new(&refusals[0].why).hint(&refusals[0].remedy))
            }
            Err(other) => Err(other.into()),
        };
        Check::of("sandbox", kind, false, result)
    })
}

fn replays(settings: &Settings) -> Check {
    let result = settings.sandbox().and_then(|sandbox| match sandbox.kind() {
        Kind::None => Err(Error::new(
            "the sandbox is turned off, so `verify` is unprotected and `draft` refuses",
        )
        .hint("unset SKILLREC_SANDBOX, and `sandbox` in skillrec.toml")),
        kind => Ok(format!("run in {kind}")),
    });
    Check::of("sandbox", "replays", true, result)
}

fn model(config: Option<Config>, offline: bool) -> Check {
    let Some(mut config) = config else {
        let none = Error::new("none is set, so the built-in writer makes the drafts")
            .hint("to set one: skillrec config model PROVIDER/NAME");
        return Check::of(
            "model",
            "model",
            false,
            Err(if offline {
                Error::new("not tried: --offline")
            } else {
                none
            }),
        );
    };
    config.timeout.get_or_insert(MODEL_PATIENCE);
    let answered =
        Client::new(&config)
            .and_then(|client| client.probe())
            .map(|health| match health.key_variable {
                Some(variable) => format!(
                    "{} answers at {}, with the key in {variable}",
                    config.model, health.endpoint
                ),
                None => format!("{} answers at {}", config.model, health.endpoint),
            });
    Check::of("model", "model", true, answered.map_err(Error::from))
}

fn library(settings: &Settings, args: &LibraryArgs) -> Check {
    let mut needed = true;
    let result = settings.library(args).and_then(|library| {
        let place = writable(library.dir(), "choose another folder with --to DIR")?;
        let skills = library.list()?;
        needed = false;
        let unsound = skills
            .iter()
            .filter(|skill| skill.fault.is_some() || !skill.edited.is_empty());
        match unsound
            .map(|skill| skill.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
        {
            names if names.is_empty() => {
                Ok(format!("{} in {place}", ui::count(skills.len(), "skill")))
            }
            names => Err(
                Error::new(format!("edited or damaged since promotion: {names}"))
                    .hint(format!("run `skillrec verify {place}`")),
            ),
        }
    });
    Check::of("library", "library", needed, result)
}

/// Whether `folder` can be written, or made. This makes nothing.
fn writable(folder: &Path, remedy: &str) -> Result<String> {
    let nearest = folder
        .ancestors()
        .find(|above| above.symlink_metadata().is_ok())
        .unwrap_or(Path::new("."));
    match rustix::fs::access(nearest.join("."), Access::WRITE_OK | Access::EXEC_OK) {
        Ok(()) => Ok(ui::path(folder)),
        Err(errno) => Err(Error::new(format!("cannot write in {}", ui::path(nearest)))
            .because(errno)
            .hint(remedy)),
    }
}

fn print(checks: &[Check], problems: usize) {
    let rows = checks.iter().flat_map(|check| {
        let state = match check.state {
            Health::Ok => ui::paint(ui::GOOD, "ok"),
            Health::Note => ui::paint(ui::WARN, "note"),
            Health::Problem => ui::paint(ui::BAD, "problem"),
        };
        let hint = |remedy: &String| {
            format!(
                "{} {}",
                ui::paint(ui::CODE, "hint:"),
                ui::line(remedy, usize::MAX)
            )
        };
        let hints = check
            .remedies
            .iter()
            .map(move |remedy| [String::new(), String::new(), hint(remedy)]);
        [[
            state,
            check.name.clone(),
            ui::line(&check.detail, usize::MAX),
        ]]
        .into_iter()
        .chain(hints)
    });
    out!("{}\n", ui::table(&[], rows));
    match problems {
        0 => out!("skillrec is ready."),
        _ => out!("{} to fix.", ui::count(problems, "problem")),
    }
}
