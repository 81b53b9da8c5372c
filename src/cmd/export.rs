//! `skillrec export`.

use std::path::PathBuf;

use library::export::Export;
use serde_json::json;

use crate::error::{Error, Result, Status};
use crate::settings::{self, LibraryArgs};
use crate::ui::{self, out};

/// Pack an installed skill as a .skill file, or the library as a plugin
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec export sales-report\n  skillrec export sales-report --without-tests -o dist\n  \
    skillrec export --plugin -o ../team-plugin"
)]
pub(crate) struct Args {
    /// The installed skill [default with --plugin: all of them]
    #[arg(required_unless_present = "plugin")]
    name: Option<String>,
    /// Write a folder that Claude Code and Codex install as a plugin
    #[arg(long)]
    plugin: bool,
    /// Add the skills that it calls, each in its own folder of one zip
    #[arg(long, conflicts_with = "plugin")]
    with_callees: bool,
    /// The file to write, or a folder for it; with --plugin, the plugin's folder [default: NAME.skill]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Leave out tests/, which holds the recording's data, and with it the receipt
    #[arg(long)]
    without_tests: bool,
    /// Replace the file if it exists, and pack a skill that was edited after its promotion
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    library: LibraryArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = settings::load(None)?;
    let library = settings.library(&args.library)?;
    let export = Export {
        settings: &settings,
        library: &library,
        without_tests: args.without_tests,
        force: args.force,
    };
    let mut skills = Vec::from_iter(args.name.clone());
    if let Some(name) = &args.name {
        let callees = export.callees(name)?;
        if args.with_callees || args.plugin {
            skills.extend(callees);
        } else if !callees.is_empty() {
            ui::warn(format!(
                "`{name}` calls `{}`, which --with-callees would add",
                callees.join("`, `")
            ));
        }
    } else {
        skills = library
            .list()?
            .into_iter()
            .map(|skill| skill.name)
            .collect();
    }
    if skills.is_empty() {
        return Err(
            Error::new(format!("there is no skill in {}", ui::path(library.dir())))
                .hint("--user and --to name other libraries"),
        );
    }
    let project = settings
        .project
        .file_name()
        .and_then(|folder| skill::name::slug(&format!("{} skills", folder.display())));
    let name = args.name.or(project).unwrap_or("skills".to_owned());
    let (output, files) = if args.plugin {
        let output = std::path::absolute(args.output.unwrap_or(format!("{name}-plugin").into()))?;
        (output.clone(), export.plugin(&name, &skills, &output)?)
    } else {
        let file_name = PathBuf::from(format!(
            "{name}.{}",
            if skills.len() > 1 { "zip" } else { "skill" }
        ));
        let output = args.output.map_or(file_name.clone(), |path| {
            if path.is_dir() {
                path.join(file_name)
            } else {
                path
            }
        });
        let output = std::path::absolute(output)?;
        (output.clone(), export.archive(&skills, &output)?)
    };
    if args.json {
        ui::json(&json!({
            "name": name,
            "path": output.to_string_lossy(),
            "files": files,
            "skills": skills,
        }))?;
        return Ok(Status::Success);
    }
    out!("Wrote {} ({})", ui::path(&output), ui::count(files, "file"));
    if args.plugin {
        let folder = common::shell::quote(&output.to_string_lossy());
        for (agent, add) in [("claude", "install"), ("codex", "add")] {
            let command = format!(
                "{agent} plugin marketplace add {folder} && {agent} plugin {add} {name}@{name}"
            );
            out!("To install: {}", ui::paint(ui::CODE, command));
        }
    }
    Ok(Status::Success)
}
