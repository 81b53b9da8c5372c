//! `skillrec lint`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use library::settings::Place;
use serde::Serialize;
use skill::lint::{self, Level, Linted, Rule, Severity};

use crate::error::{Error, Result, Status};
use crate::settings::{DraftsArg, Settings};
use crate::ui::{self, out};

/// Check anyone's skills without running them: the format, the content, and clashes between them
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec lint .agents/skills\n  skillrec lint --strict --disable too-long skills\n\n\
    Exit status: 0 no errors (warnings do not count), 1 a skill has an error, 2 wrong usage"
)]
pub(crate) struct Args {
    /// A skill's folder, a file in it, a folder of skills, or a draft's name [default: the skill that you are in, or
    /// else the library, or else this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Make errors of what only some agents accept, as the format's reference validator does
    #[arg(long)]
    strict: bool,
    /// Turn a rule off, like `disable` under [lint] in skillrec.toml
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    disable: Vec<String>,
    /// Check only each SKILL.md's frontmatter, which is all that the reference validator does
    #[arg(long)]
    format_only: bool,
    /// List the rules
    #[arg(long, conflicts_with = "paths")]
    rules: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

#[derive(Serialize)]
struct Summary<'a> {
    errors: usize,
    warnings: usize,
    skills: &'a [Linted],
}

pub(crate) fn run(mut args: Args) -> Result {
    if args.rules {
        return list_rules(args.json);
    }
    let mut settings = args.drafts.settings()?;
    settings.lint_strict |= args.strict;
    settings.lint_disabled.extend(args.disable);
    if args.format_only {
        settings
            .lint_disabled
            .extend(Rule::content().iter().map(|rule| rule.name.to_owned()));
    }
    if args.paths.is_empty() {
        args.paths.push(default_path(&settings)?);
    }
    let mut skills = Vec::new();
    for path in &args.paths {
        skills.extend(skills_at(path, &settings)?);
    }
    if args.paths.len() > 1 {
        let mut seen = HashSet::new();
        skills.retain(|skill| seen.insert(skill.canonicalize().unwrap_or_else(|_| skill.clone())));
    }
    let skills = lint::check(&skills, &settings.lint_options()?);
    let total = |severity| skills.iter().map(|skill| skill.count(severity)).sum();
    let summary = Summary {
        errors: total(Severity::Error),
        warnings: total(Severity::Warning),
        skills: &skills,
    };
    if args.json {
        ui::json(&summary)?
    } else {
        print(&summary)
    }
    Ok(if summary.errors == 0 {
        Status::Success
    } else {
        Status::CheckFailed
    })
}

fn default_path(settings: &Settings) -> Result<PathBuf> {
    let library = settings.library(Place::Default)?.dir().to_owned();
    let library = Some(library).filter(|library| library.is_dir());
    let found = skill_around(Path::new("."))?.or(library);
    Ok(found.unwrap_or_else(|| ".".into()))
}

fn skill_around(path: &Path) -> Result<Option<PathBuf>> {
    let is_skill = |folder: &&Path| {
        folder.join(skill::SKILL_FILE).exists() || folder.join("skill.md").exists()
    };
    let path = std::path::absolute(path)?;
    Ok(path.ancestors().find(is_skill).map(Path::to_owned))
}

/// A folder without any skill is returned itself, so that it is reported as lacking its SKILL.md.
fn skills_at(path: &Path, settings: &Settings) -> Result<Vec<PathBuf>> {
    if path.is_dir() {
        return Ok(Some(skill::find(path)?)
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| vec![path.to_owned()]));
    }
    let skill = if path.exists() {
        skill_around(path)?
    } else {
        settings.draft(&path.to_string_lossy()).ok()
    };
    let unknown = || Error::new(format!("there is no skill at {}", path.display()));
    Ok(vec![skill.ok_or_else(|| {
        unknown().hint("give a skill's folder, a folder of skills, or a draft's name")
    })?])
}

fn print(summary: &Summary) {
    let mut lines = Vec::new();
    for skill in summary.skills {
        for finding in &skill.findings {
            let (style, word) = if finding.severity == Severity::Error {
                (ui::BAD, "error")
            } else {
                (ui::WARN, "warning")
            };
            let place = ui::paint(
                ui::BOLD,
                format!(
                    "{}:{}:",
                    skill.path.join(&finding.file).display(),
                    finding.line
                ),
            );
            let rule = ui::paint(style.bold(), format!("{word}[{}]:", finding.rule.name));
            lines.push(format!(
                "{place} {rule} {}",
                ui::line(&finding.message, 300)
            ));
            lines.push(format!(
                "  {} {}",
                ui::paint(ui::CODE, "hint:"),
                ui::text(&finding.remedy)
            ));
        }
    }
    let [skills, errors, warnings] = [
        (summary.skills.len(), "skill"),
        (summary.errors, "error"),
        (summary.warnings, "warning"),
    ]
    .map(|(number, noun)| ui::count(number, noun));
    lines.push(format!("{skills}: {errors}, {warnings}"));
    out!("{}", lines.join("\n"));
}

fn list_rules(json: bool) -> Result {
    let row = |rule: &Rule| {
        let level = match rule.level {
            Level::Error => "error",
            Level::Portability => "portability",
            Level::Warning => "warning",
            Level::Strict => "strict",
        };
        [rule.name, level, rule.finds].map(str::to_owned)
    };
    let rows = Rule::ALL.iter().map(row);
    if json {
        let rules: Vec<_> = rows
            .map(|[name, level, finds]| {
                serde_json::json!({
                    "name": name,
                    "level": level,
                    "finds": finds,
                })
            })
            .collect();
        ui::json(&serde_json::json!({"rules": rules}))?;
    } else {
        out!("{}", ui::table(&["rule", "level", "finds"], rows));
    }
    Ok(Status::Success)
}
