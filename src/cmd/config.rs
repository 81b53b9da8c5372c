//! `skillrec config`: shows the settings, saves a model, and takes consent for a project's file.

use library::settings::{self, FILE_NAME};
use library::usage::Log;
use model::Config;
use serde_json::json;
use synthesizer::model::Writer;

use crate::error::{Result, Status};
use crate::settings::{LibraryArgs, ModelArgs, Settings, load};
use crate::ui::{self, note, out};

/// Show the settings, save a model, switch the usage log on, or agree to a project's skillrec.toml
#[derive(clap::Args)]
#[command(after_help = include_str!("config.txt"))]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    Model(ModelChoice),
    Trust(Trust),
    Usage(Usage),
}

/// Log each run of a skill's script in a private file on this machine, for `skillrec usage`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec config usage on")]
struct Usage {
    /// Switching it off keeps what was logged
    #[arg(value_parser = ["on", "off"], ignore_case = true)]
    state: String,
}

/// Save the model that writes drafts. Keys stay in each provider's usual environment variable
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillrec config model openai/qwen3-8b --base-url http://127.0.0.1:8080/v1"
)]
struct ModelChoice {
    /// openai/NAME, anthropic/NAME, ollama/NAME, agent/NAME or command/PROGRAM; `none` goes back to the built-in writer
    #[arg(value_name = "PROVIDER/NAME")]
    model: String,
    /// Where the model is served, if not at its provider's own address
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The language that the model writes in [default: the goal's]
    #[arg(long)]
    language: Option<String>,
}

/// Let this project's skillrec.toml choose the model, the sandbox and folders outside the project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec config trust")]
struct Trust {
    /// Agree without being asked
    #[arg(long, short)]
    yes: bool,
    /// Take the consent back
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

pub(crate) fn run(args: Args) -> Result {
    match &args.action {
        Some(Action::Model(choice)) => save_model(choice)?,
        Some(Action::Usage(usage)) => switch_usage(usage.state.eq_ignore_ascii_case("on"))?,
        Some(Action::Trust(trust)) if trust.revoke => revoke()?,
        Some(Action::Trust(trust)) if !ask_for_trust(trust.yes)? => return Ok(Status::CheckFailed),
        Some(Action::Trust(_)) | None => {}
    }
    if args.action.is_none() || args.json {
        show(args.json)?;
    }
    Ok(Status::Success)
}

fn switch_usage(on: bool) -> Result<()> {
    let log = Log::in_home(&settings::home()?);
    log.switch(on)?;
    match on {
        true => note!(
            "Each run of a skill is now logged in {}. Nothing leaves this machine.",
            ui::path(&log.file())
        ),
        false => note!(
            "Nothing more is logged. What was logged stays in {}.",
            ui::path(&log.file())
        ),
    }
    Ok(())
}

fn save_model(choice: &ModelChoice) -> Result<()> {
    let path = settings::home()?.join(FILE_NAME);
    if choice.model.eq_ignore_ascii_case("none") {
        settings::save_model(&path, &[("name", None), ("base_url", None)])?;
        note!("No model is saved now, so the built-in writer makes the drafts.");
    } else {
        let config = Config {
            model: choice.model.clone(),
            base_url: choice.base_url.clone(),
            ..Config::default()
        };
        Writer::new(config)?;
        let mut values = vec![
            ("name", Some(choice.model.as_str())),
            ("base_url", choice.base_url.as_deref()),
        ];
        values.extend(
            choice
                .language
                .as_deref()
                .map(|language| ("language", Some(language))),
        );
        settings::save_model(&path, &values)?;
        note!(
            "Saved {} in {}.",
            ui::paint(ui::BOLD, &choice.model),
            ui::path(&path)
        );
        note!(
            "Drafting now sends it the pruned, redacted recording; `skillrec draft NAME --show-prompt` shows what."
        );
    }
    if let Some(used) = load(None)?.model.filter(|used| used.model != choice.model) {
        ui::warn(format!(
            "here, SKILLREC_MODEL or the project's {FILE_NAME} chooses {} instead",
            used.model
        ));
    }
    Ok(())
}

/// Whether the project's file counts in full afterwards.
fn ask_for_trust(yes: bool) -> Result<bool> {
    let Settings { request, home, .. } = load(None)?;
    if request.values.is_empty() {
        note!("Nothing here needs your consent.");
        return Ok(true);
    }
    note!("{} asks for:", ui::path(&request.file));
    for (key, value) in &request.values {
        note!("  {key} = {value:?}");
    }
    note!(
        "A model is sent your recordings and your API key; a `command/` model runs on this machine."
    );
    let agreed = yes || ui::confirm("Agree to these values?")?;
    if agreed {
        request.grant(&home)?;
        note!("Agreed. If they change, they are ignored until you agree again.");
    }
    Ok(agreed)
}

fn revoke() -> Result<()> {
    let Settings { request, home, .. } = load(None)?;
    let was = if request.revoke(&home)? {
        "is no longer"
    } else {
        "was not"
    };
    note!("{} {was} trusted.", ui::path(&request.file));
    Ok(())
}

fn show(json: bool) -> Result<()> {
    let settings = load(None)?.with_model(&ModelArgs::default())?;
    settings.warn_if_withheld("sandbox");
    let model = settings.model.as_ref();
    let shown = json!({
        "home": settings.home,
        "user_file": settings.home.join(FILE_NAME),
        "project_file": settings.request.file.exists().then_some(&settings.request.file),
        "drafts": settings.drafts,
        "library": settings.library(&LibraryArgs::default())?.dir(),
        "sandbox": settings.sandbox_name(),
        "templates": settings.templates,
        "model": model.map(|model| &model.model),
        "base_url": model.and_then(|model| model.base_url.as_deref()).map(without_credentials),
        "language": model.and_then(|model| model.language.as_ref()),
        "usage": Log::in_home(&settings.home).is_on(),
        "lint": {"strict": settings.lint_strict, "disable": settings.lint_disabled},
        "gate": settings.policy,
    });
    if json {
        return ui::json(&shown);
    }
    let rows = shown
        .as_object()
        .into_iter()
        .flatten()
        .flat_map(|(key, value)| match value.as_object() {
            Some(table) => table
                .iter()
                .map(|(inner, value)| row(&format!("{key}.{inner}"), value))
                .collect(),
            None => vec![row(key, value)],
        });
    out!("{}", ui::table(&[], rows));
    Ok(())
}

fn row(key: &str, value: &serde_json::Value) -> [String; 2] {
    let value = match value {
        serde_json::Value::Null => ui::paint(ui::DIM, "none"),
        serde_json::Value::String(text) => ui::text(text).into_owned(),
        other => ui::text(&other.to_string()).into_owned(),
    };
    [key.to_owned(), value]
}

/// A gateway's address may hold a password before its host, or a key in its query.
fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}"),
        _ => url.to_owned(),
    }
}
