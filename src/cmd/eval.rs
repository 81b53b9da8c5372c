//! `skillrec eval`.

use std::path::{Path, PathBuf};

use library::eval::{self, Arm, Doing, Listed, Rate, Results, Task, Triggering, Tuner, Tuning};
use library::{drafts, verify};
use model::{Client, Tokens};
use verifier::verify::Harness;
use verifier::{Options, Verdict};

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, LibraryArgs, ModelArgs, Settings};
use crate::ui::{self, out};

/// Test a draft's words, with a model as the agent: does it pick the skill, and does it then get the task done?
#[derive(clap::Args)]
#[command(
    mut_arg("offline", |arg| arg.hide(true)),
    mut_arg("language", |arg| arg.hide(true)),
    after_help = "Examples:\n  skillrec eval sales-report --model ollama/qwen3:8b --trials 10\n  \
    skillrec eval sales-report --tune\n\n\
    Exit status: 0 every query and every trial with the skill went right, 1 one did not, 2 an error"
)]
pub(crate) struct Args {
    /// The draft's name
    name: String,
    /// Run only one of the two tests
    #[arg(long, value_name = "TEST")]
    only: Option<Test>,
    /// Rewrite the name and description, and keep the change if it does better on queries held back from the tuning
    #[arg(long, conflicts_with_all = ["only", "case", "trials", "turns"])]
    tune: bool,
    /// With --tune, how many proposals to try
    #[arg(long, value_name = "N", default_value_t = 3, requires = "tune", value_parser = clap::value_parser!(u16).range(1..=20))]
    rounds: u16,
    /// How many trials to run with the skill, and as many without
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=1000))]
    trials: u16,
    /// The most commands that the agent may run in a trial
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=100))]
    turns: u16,
    /// The case whose start state and expected result the trials use [default: the next occasion's, or the normal one]
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    library: LibraryArgs,
    #[command(flatten)]
    drafts: DraftsArg,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Test {
    /// Which skill the model picks for each query of evals/triggers.json
    Triggering,
    /// Whether it gets the task done in the sandbox
    Doing,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?.with_model(&args.model)?;
    let folder = settings.draft(&args.name)?;
    let config = settings.model.as_ref().ok_or_else(|| {
        Error::new("`eval` needs a model to play the agent, and none is set").hint(
            "add --model PROVIDER/NAME, or save one with `skillrec config model PROVIDER/NAME`",
        )
    })?;
    let client = Client::new(config)?;
    let (skill, digest) = (skill::Document::read(&folder)?, skill::digest(&folder)?);
    if args.tune {
        return tune(&settings, &client, &folder, &args);
    }
    let mut results = Results::begin(&folder, &digest, client.name())?;

    // All that can be wrong on this side is found before the first request is paid for.
    let triggers = (args.only != Some(Test::Doing))
        .then(|| eval::triggers(&folder))
        .transpose()?;
    let trials = match args.only {
        Some(Test::Triggering) => None,
        _ => Some((eval::prompt(&folder)?, harness(&settings, &folder, &args)?)),
    };
    let task = trials.as_ref().map(|(prompt, harness)| {
        let (trials, turns) = (args.trials.into(), args.turns.into());
        Task {
            harness,
            skill: &skill,
            prompt,
            case: args.case.as_deref(),
            trials,
            turns,
        }
    });
    task.as_ref().map(Task::case).transpose()?;

    if let Some(mut triggers) = triggers {
        let (own, (folders, rivals)) = (listed(&skill), rivals(&settings, &args)?);
        triggers.extend(eval::rivals_queries(&triggers, &folders));
        let progress = ui::progress("asking which skill fits", Some(2 * triggers.len() as u64));
        let asked = || progress.inc(1);
        results.triggering = Some(Triggering::run(&client, &own, &rivals, &triggers, &asked)?);
        results.triggering_by_name = Some(Triggering::by_name(
            &client, &own, &rivals, &triggers, &asked,
        )?);
        results.save(&folder)?;
    }
    if let Some(task) = task {
        let progress = ui::progress("running trials", Some(2 * u64::from(args.trials)));
        results.add(Doing::run(&client, &task, &|| progress.inc(1))?);
        results.save(&folder)?;
    }
    if args.json {
        ui::json(&results)?;
    } else {
        print(&args.name, &results, &folder);
    }
    Ok(if results.is_perfect() {
        Status::Success
    } else {
        Status::CheckFailed
    })
}

/// The draft's cases, ready for trials. A script that cannot match them would make any agent look bad.
fn harness(settings: &Settings, folder: &Path, args: &Args) -> Result<Harness> {
    let unjudgeable = |why: String| Error::from(eval::Error::Unjudgeable(why));
    let sandbox = settings.sandbox()?;
    if sandbox.kind() == verifier::sandbox::Kind::None {
        return Err(Error::new("a model's commands are never run without a sandbox")
            .hint("choose a sandbox (`skillrec doctor` shows which work), or pass `--only triggering`"));
    }
    let callees = library::calls::resolve(settings, folder, &[])?;
    let options = Options {
        only_case: args.case.clone(),
        callees,
        ..verify::options(settings, folder)
    };
    let report = verify::check_with(settings, folder, options.clone())?;
    if report.verdict == Verdict::Fail {
        return Err(unjudgeable(
            "the draft's own script fails its cases".to_owned(),
        ));
    } else if !report.missing.is_empty() {
        return Err(unjudgeable(format!(
            "the cases need {}",
            report.missing.join(", ")
        )));
    }
    let harness = Harness::open(folder, &sandbox, &options)?;
    harness.ok_or_else(|| unjudgeable("the draft has no cases or no start state".to_owned()))
}

/// The library's other skills, as an agent sees them: one that cannot be loaded competes for no query.
fn rivals(settings: &Settings, args: &Args) -> Result<(Vec<PathBuf>, Vec<Listed>)> {
    let library = settings.library(&args.library)?;
    let folders = if args.library.to.is_some() {
        skill::find(library.dir())?
    } else {
        library.folders()?
    };
    let loaded = folders
        .into_iter()
        .filter_map(|folder| Some((listed(&skill::Document::read(&folder).ok()?), folder)));
    Ok(loaded
        .filter(|(skill, _)| skill.name != args.name)
        .map(|(skill, folder)| (folder, skill))
        .unzip())
}

fn tune(settings: &Settings, client: &Client, folder: &Path, args: &Args) -> Result {
    let files = skill::Files::read(folder)?;
    let library = settings.library(&args.library)?;
    let (mut triggers, (folders, rivals)) = (eval::triggers(folder)?, rivals(settings, args)?);
    triggers.extend(eval::rivals_queries(&triggers, &folders));
    let is_installed = |name: &str| {
        library
            .folder(name)
            .is_ok_and(|installed| installed.exists())
    };
    let progress = ui::progress("tuning", None);
    let tuner = Tuner {
        client,
        page: &files.text(skill::SKILL_FILE).unwrap_or_default(),
        skill: &listed(&skill::Document::read(folder)?),
        manifest: &skill::manifest::Manifest::of(&files)?.unwrap_or_default(),
        rivals: &rivals,
        is_free: &|name| drafts::is_free(settings, name) && !is_installed(name),
        // The next version of an installed skill must keep its name.
        may_rename: !is_installed(&args.name),
        rounds: args.rounds.into(),
        progress: &|| {
            progress.inc(1);
            progress.set_message(format!("tuning: {} queries asked", progress.position()));
        },
    };
    let tuning = tuner.run(&triggers)?;
    progress.finish_and_clear();
    if let Some(words) = tuning.proposal.as_ref().filter(|_| tuning.kept) {
        drafts::reword(
            settings,
            folder,
            &files.digest(),
            &words.name,
            &words.description,
        )?;
    }
    if args.json {
        ui::json(&tuning)?;
    } else {
        print_tuning(&tuning);
    }
    Ok(Status::Success)
}

fn print_tuning(tuning: &Tuning) {
    tuning.tried.iter().for_each(|tried| {
        out!(
            "{} {}",
            ui::paint(ui::DIM, "turned down:"),
            ui::line(tried, 200)
        )
    });
    match tuning.proposal.as_ref().zip(tuning.held_back) {
        None if tuning.tried.is_empty() => {
            out!("Every tuning query went right, so nothing was changed.")
        }
        None => out!("No proposal did better on the tuning queries, so nothing was changed."),
        Some((proposal, scores)) => {
            for ((label, words), score) in [("Before", &tuning.before), ("Proposed", proposal)]
                .into_iter()
                .zip(scores)
            {
                out!(
                    "{}: right in {} of {} held-back tests",
                    ui::paint(ui::BOLD, label),
                    score.right,
                    score.of
                );
                out!(
                    "  {}: {}",
                    ui::text(&words.name),
                    ui::text(&words.description)
                );
            }
            match tuning.kept {
                true => out!(
                    "Kept. Check that it is true: {}",
                    ui::paint(ui::CODE, format!("skillrec review {}", proposal.name))
                ),
                false => out!("It did no better on the held-back queries, so nothing was changed."),
            }
        }
    }
    out!("tokens: {}", tokens(tuning.tokens));
}

fn listed(skill: &skill::Document) -> Listed {
    Listed {
        name: skill.front.name.clone(),
        description: skill.front.description.clone(),
    }
}

fn print(name: &str, results: &Results, folder: &Path) {
    out!(
        "{}, with {} as the agent",
        ui::paint(ui::BOLD, name),
        ui::line(&results.model, 80)
    );
    results
        .triggering
        .iter()
        .for_each(|test| print_triggering("Triggering", test));
    results
        .triggering_by_name
        .iter()
        .for_each(|test| print_triggering("Triggering by the name alone", test));
    results.doing.iter().for_each(print_doing);
    out!("");
    if let Some(standing) = results.standing() {
        let good = standing.successes;
        let all = ui::count(standing.trials, "trial");
        let streak = standing.streak;
        out!("The draft as it is now: {good} of {all} succeeded, the last {streak} in a row.");
    }
    out!("Saved in {}", ui::path(&Results::path(folder)));
}

fn print_triggering(title: &str, triggering: &Triggering) {
    out!(
        "\n{}, among {}",
        ui::paint(ui::BOLD, title),
        ui::count(triggering.skills, "skill")
    );
    let rows = [
        ("should trigger", &triggering.triggered),
        ("should not", &triggering.left_alone),
    ];
    let rows = rows.map(|(queries, rate)| [queries.to_owned(), share(rate), interval(rate)]);
    out!("{}", ui::table(&["queries", "right", "95% interval"], rows));
    for choice in triggering.queries.iter().filter(|choice| !choice.right) {
        let (kind, why) = match (&choice.fault, &choice.chosen) {
            (Some(fault), _) => ("no answer", format!(": {fault}")),
            _ if !choice.should_trigger => ("false trigger", String::new()),
            (None, Some(other)) => ("missed", format!(": {other} took it")),
            (None, None) => ("missed", ": no skill took it".to_owned()),
        };
        out!(
            "  {} \"{}\"{}",
            ui::paint(ui::BAD, kind),
            ui::line(&choice.query, 70),
            ui::line(&why, 90)
        );
    }
    out!("tokens: {}", tokens(triggering.tokens));
}

fn print_doing(doing: &Doing) {
    let (case, turns) = (ui::text(&doing.case), ui::count(doing.turns, "command"));
    out!(
        "\n{}, on the case `{case}`, with at most {turns}",
        ui::paint(ui::BOLD, "Doing")
    );
    let row = |label: &str, arm: &Arm, reads| {
        [
            label.to_owned(),
            share(&arm.rate),
            interval(&arm.rate),
            tokens(arm.tokens),
            reads,
        ]
    };
    let (with, without) = (&doing.with_skill, &doing.without_skill);
    let reads = format!("{} of {}", with.script_reads, with.rate.of);
    let rows = [
        row("with the skill", with, reads),
        row("without it", without, String::new()),
    ];
    out!(
        "{}",
        ui::table(
            &[
                "trials",
                "succeeded",
                "95% interval",
                "tokens",
                "read the script"
            ],
            rows
        )
    );
    for (number, trial) in (1..)
        .zip(&with.trials)
        .filter(|(_, trial)| !trial.success)
        .take(5)
    {
        let why: Vec<_> = trial
            .mismatches
            .iter()
            .take(1)
            .chain(&trial.stopped)
            .map(String::as_str)
            .collect();
        out!(
            "  {} {}",
            ui::paint(ui::BAD, format!("trial {number} with the skill:")),
            ui::line(&why.join("; "), 110)
        );
    }
    if !doing.stood_in.is_empty() {
        let steps = ui::count(doing.stood_in.len(), "step");
        out!(
            "{steps} had a mock, which only the skill's script can reach: the two rates cannot be compared."
        );
    }
}

fn share(rate: &Rate) -> String {
    format!("{} of {}", rate.successes, rate.of)
}

fn interval(rate: &Rate) -> String {
    format!(
        "{:.0}–{:.0}%",
        rate.interval[0] * 100.0,
        rate.interval[1] * 100.0
    )
}

fn tokens(tokens: Tokens) -> String {
    if tokens == Tokens::default() {
        "not reported".to_owned()
    } else {
        format!("{} in, {} out", tokens.input, tokens.output)
    }
}
