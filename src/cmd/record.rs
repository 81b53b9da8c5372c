//! `skillrec record`.

use std::path::PathBuf;

use indicatif::ProgressBar;
use recorder::Recording;
use recorder::live::{self, Event, Finished, Request, Services, Target};

use crate::error::{self, Error, Result, Status};
use crate::settings::{DraftsArg, Settings};
use crate::ui::{self, note};

/// A smaller first snapshot is over before a bar could be read.
const FILES_WORTH_A_BAR: u64 = 1000;

/// Record a task in your shell, then draft a skill from it and verify that
#[derive(clap::Args)]
#[command(after_help = "\
While recording:
  exit                 save, draft and verify
  # any text           leave a note for the draft
  COMMAND # keep       keep this step; `# drop` leaves it out
  COMMAND # agent      leave this step to the agent's judgement
  # pause, # resume    stop and go on recording commands and output

Example:
  skillrec record sales-report --goal \"Total the sales per region\"")]
pub(crate) struct Args {
    /// The name of the recording and its skill: lower-case letters, digits and hyphens [default: recording-N]
    name: Option<String>,
    /// What the task achieves, in one sentence [default: asked on exit]
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// Add steps to an existing recording, in its own workspace
    #[arg(long = "continue", value_name = "NAME", conflicts_with = "name")]
    continued: Option<String>,
    /// The shell to record: bash, zsh or fish, or a path to one [default: $SHELL]
    #[arg(long, value_name = "PROGRAM")]
    shell: Option<PathBuf>,
    /// Also record the HTTP and HTTPS of any program that honours the proxy variables
    #[arg(long)]
    proxy: bool,
    /// A private certificate authority, in PEM form, whose servers the proxy is to trust
    #[arg(long, value_name = "FILE", requires = "proxy", value_parser = certificate_file)]
    proxy_ca: Vec<PathBuf>,
    /// Only save the recording
    #[arg(long)]
    no_draft: bool,
    #[command(flatten)]
    drafts: DraftsArg,
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?;
    let own_shell = || {
        std::env::var_os("SHELL")
            .filter(|shell| !shell.is_empty())
            .map(PathBuf::from)
    };
    let example = args
        .name
        .as_deref()
        .map(|name| further_example(&settings, name))
        .transpose()?
        .flatten();
    let (first, name) = if example.is_some() {
        (args.name, example)
    } else {
        (None, args.name)
    };
    let request = Request {
        target: args
            .continued
            .map(Target::Continue)
            .or(name.map(Target::New))
            .unwrap_or_default(),
        goal: args.goal.filter(|goal| !goal.trim().is_empty()),
        shell: args
            .shell
            .or_else(own_shell)
            .unwrap_or_else(|| "bash".into()),
        workspace: std::env::current_dir()?,
        home: dirs::home_dir().unwrap_or_else(|| "/".into()),
        secret_patterns: settings.secret_patterns.clone(),
        services: Services {
            shim: std::env::current_exe().ok(),
            clients: settings.clients.clone(),
            proxy: args.proxy,
            authorities: args.proxy_ca,
        },
    };
    let mut bar = None;
    let mut finished = live::record(&settings.recordings()?, &request, |event| {
        show(event, &mut bar)
    })?;
    save(&mut finished)?;
    let Recording { name, steps, .. } = finished.recording();
    let name = name.clone();
    note!("Saved {} as `{name}`.", ui::count(steps.len(), "step"));

    if finished.recording().goal.is_none() && first.is_none() && !finished.interrupted {
        let answer = ui::ask("What did this task achieve? (one sentence, or Enter to skip)")
            .unwrap_or_default();
        if let Some(goal) = answer.filter(|goal| !goal.is_empty()) {
            finished.set_goal(&goal);
            save(&mut finished)?;
        }
    }
    let is_wanted = !args.no_draft && !finished.interrupted;
    drop(finished);
    crate::output::draft::draft_or_point_to_it(&settings, &name, first.as_deref(), is_wanted);
    Ok(Status::Success)
}

fn certificate_file(name: &str) -> std::result::Result<PathBuf, &'static str> {
    Some(PathBuf::from(name))
        .filter(|file| recorder::proxy::has_certificate(file))
        .ok_or("it is no file with a certificate in PEM form")
}

/// A name for a further recording of the task `name`, if that has a draft and the user wants one.
fn further_example(settings: &Settings, name: &str) -> Result<Option<String>> {
    let recordings = settings.recordings()?;
    let has_draft = recordings.has(name) && settings.draft(name).is_ok();
    let question =
        format!("`{name}` has a draft. Record the task once more, as a further example for it?");
    let is_wanted = has_draft && ui::is_interactive() && ui::confirm(&question)?;
    Ok((2..)
        .map(|number| format!("{name}-{number}"))
        .find(|other| !recordings.has(other))
        .filter(|_| is_wanted))
}

fn show(event: Event, bar: &mut Option<ProgressBar>) {
    match event {
        Event::Snapshot(progress) if progress.total < FILES_WORTH_A_BAR => {}
        Event::Snapshot(progress) => {
            let bar = bar.get_or_insert_with(|| {
                ui::progress("files in the first snapshot", Some(progress.total))
            });
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        }
        Event::Starting(recording @ Recording { name, steps, .. }) => {
            *bar = None;
            let place = ui::text(&recording.first_folder().to_string_lossy()).into_owned();
            let exit = ui::paint(ui::CODE, "exit");
            match steps.len() {
                0 => note!(
                    "Recording `{name}` in {place}. Do the task, mistakes and all, then type {exit}."
                ),
                steps => note!(
                    "Continuing `{name}` after step {steps}, in {place}. Type {exit} when you are done."
                ),
            }
        }
        Event::Notice(notice) => note!(
            "{} {}\r",
            ui::paint(ui::WARN, "skillrec:"),
            ui::text(notice)
        ),
    }
}

/// Steps that a full disk refused are only in memory, so the user gets the chance to make room.
fn save(finished: &mut Finished) -> Result<()> {
    while let Err(error) = finished.save() {
        if matches!(error, recorder::Error::Deleted(_)) {
            return Err(error.into());
        }
        let error = Error::from(error).hint("the steps before the disk refused more are saved");
        if finished.interrupted {
            return Err(error);
        }
        error::report(&error);
        let answer = ui::ask(
            "Make room from another window and press Enter, or type `q` to lose the rest:",
        )?;
        if answer.is_none_or(|answer| answer.eq_ignore_ascii_case("q")) {
            return Err(Error::new("the end of the recording was not saved"));
        }
    }
    Ok(())
}
