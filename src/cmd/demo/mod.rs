//! `skillrec demo`.

use std::fs;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use library::drafts::{DraftOptions, Drafted, Drafter};
use library::gate::{self, Allowances};
use recorder::live::{self, Request, Script, Target};
use verifier::sandbox::Scratch;

use crate::error::{Error, Result, Status};
use crate::output::approval::Detail;
use crate::output::draft;
use crate::output::promotion::{self, Ending};
use crate::settings::{self, LibraryArgs, Settings};
use crate::ui::{self, out};

const NAME: &str = "sales-totals";
const GOAL: &str = "Total the sales in sales.csv per region and pick the best region";
const PACE: Duration = Duration::from_millis(7);

/// Watch a messy task become a verified skill, in a temporary folder and with no model or network
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec demo")]
pub(crate) struct Args {
    /// Type without pauses, as it does when the output is not a terminal
    #[arg(long)]
    fast: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let folder = Scratch::inside(&std::env::temp_dir(), "skillrec-demo-")
        .map_err(|error| Error::from(error).hint("set TMPDIR to a folder that you can write"))?;
    furnish(folder.path())?;
    let status = perform(folder.path(), &args)?;
    // Only a demo that ran to its end has something to read afterwards.
    folder.keep();
    Ok(status)
}

fn perform(root: &Path, args: &Args) -> Result {
    let settings = settings_in(root, "drafts")?;

    heading(1, &format!("Record \"{GOAL}\", mistakes and all"));
    let pace = if std::io::stdout().is_terminal() && !args.fast {
        PACE
    } else {
        Duration::ZERO
    };
    record(&settings, root, pace)?;

    heading(2, "Prune by replay, draft and verify");
    let status = draft::after_recording(&settings, NAME)?;
    if status != Status::Success {
        return Ok(status);
    }

    heading(3, "Promote");
    let library = LibraryArgs {
        to: Some(root.join("skills")),
        ..LibraryArgs::default()
    };
    let checked = gate::check(
        &settings,
        &settings.draft(NAME)?,
        &settings.library(&library)?,
        Allowances::default(),
    )?;
    promotion::findings(&checked, Detail::OneScreen);
    let status = checked.status();
    if status == Status::Success {
        checked.install(skill::Approval::Flag, None)?;
    }
    let ending = if status == Status::Success {
        Ending::Promoted
    } else {
        Ending::Refused
    };
    promotion::ending(&checked, ending, &library.flags());
    if status == Status::Success {
        heading(4, "Use it next month, on other data");
        use_again(root)?;
        heading(
            5,
            "Anyone may write the script. This one is right on the recording",
        );
        judge_plausible_script(root)?;
        let skill = ui::path(&root.join("skills").join(NAME));
        out!(
            "\nRead the skill:   {}",
            ui::paint(
                ui::CODE,
                format!("cat {skill}/SKILL.md {skill}/scripts/run.sh")
            )
        );
        out!(
            "Record your own:  {}",
            ui::paint(
                ui::CODE,
                "skillrec record NAME --goal \"what the task achieves\""
            )
        );
    }
    Ok(status)
}

fn settings_in(root: &Path, drafts: &str) -> Result<Settings> {
    let store = root.join("store");
    let shop = root.join("shop");
    let drafts = root.join(drafts);
    let mut settings = Settings::load_in(&store, &shop, Some(&drafts), settings::warn)?;
    settings.model = None;
    Ok(settings)
}

/// The script sorts numbers as text, which only totals of another size show.
fn judge_plausible_script(root: &Path) -> Result<()> {
    let script = include_str!("plausible.sh");
    script.lines().skip(1).for_each(|line| out!("  {line}"));
    out!("$ skillrec draft {NAME} --propose plausible");
    let options = DraftOptions {
        propose: Some(root.join("plausible")),
        ..DraftOptions::default()
    };
    let settings = settings_in(root, "other-drafts")?;
    if let Drafted::Written(report) = Drafter::new(&settings)?.draft(NAME, &options, &|_| {})? {
        out!("{NAME}: {}", ui::paint(ui::BAD, report.verdict));
        let refuted = report.findings.iter().find(|finding| finding.is_refuted());
        refuted
            .into_iter()
            .for_each(|finding| out!("{}", ui::text(&finding.to_string())));
    }
    Ok(())
}

fn use_again(root: &Path) -> Result<()> {
    fs::write(root.join("shop/april.csv"), include_str!("april.csv"))?;
    for line in include_str!("next.txt").lines() {
        out!("$ {line}");
        let ran = std::process::Command::new("bash")
            .args(["-c", line])
            .current_dir(root.join("shop"))
            .output()?;
        if !ran.status.success() {
            return Err(
                Error::new("the skill failed").because(String::from_utf8_lossy(&ran.stderr))
            );
        }
        String::from_utf8_lossy(&ran.stdout)
            .lines()
            .for_each(|line| out!("{line}"));
    }
    Ok(())
}

fn furnish(root: &Path) -> std::io::Result<()> {
    for (path, text) in [
        (
            "home/.bashrc",
            "PS1='$ '\ncommand_not_found_handle() { echo \"bash: $1: command not found\" >&2; return 127; }\n",
        ),
        ("home/.hushlogin", ""),
        ("plausible/scripts/totals.sh", include_str!("plausible.sh")),
        ("plausible/skillrec.json", include_str!("plausible.json")),
        ("shop/sales.csv", include_str!("sales.csv")),
    ] {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn record(settings: &Settings, root: &Path, pace: Duration) -> Result<()> {
    let request = Request {
        target: Target::New(NAME.into()),
        goal: Some(GOAL.into()),
        shell: "bash".into(),
        workspace: root.join("shop"),
        home: root.join("home"),
        ..Request::default()
    };
    let commands = include_str!("commands.txt")
        .lines()
        .map(str::to_owned)
        .collect();
    let script = Script {
        commands,
        pace,
        screen: Box::new(Screen),
    };
    if live::record_script(&settings.recordings()?, &request, script)?.interrupted {
        return Err(Error::new("bash stopped answering during the demo")
            .hint("`skillrec doctor` checks each shell"));
    }
    Ok(())
}

fn heading(number: u8, text: &str) {
    out!(
        "{}{}\n",
        if number == 1 { "" } else { "\n" },
        ui::paint(ui::BOLD, format!("{number}. {text}"))
    );
}

/// Standard output without the PTY's carriage returns, which would end up in a log file.
struct Screen;

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        bytes
            .split(|&byte| byte == b'\r')
            .try_for_each(|part| std::io::stdout().write_all(part))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stdout().flush()
    }
}
