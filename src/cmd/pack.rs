//! `skillrec pack`.

use std::path::PathBuf;

use library::pack;

use crate::error::{Error, Result, Status};
use crate::settings;
use crate::ui::{self, out};

/// Put a recording into one file, scanned for secrets, to draft it on another machine or in CI
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillrec pack sales-report -o outbox")]
pub(crate) struct Args {
    /// The recording
    name: String,
    /// The file to write, or a folder for it [default: NAME.skillrec]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let file_name = PathBuf::from(format!("{}.{}", args.name, pack::ENDING));
    let file = args.output.map_or(file_name.clone(), |path| {
        if path.is_dir() {
            path.join(file_name)
        } else {
            path
        }
    });
    let file = std::path::absolute(file)?;
    if file.exists() && !args.force {
        return Err(Error::new(format!("{} exists", ui::path(&file)))
            .hint("pass --force to replace it, or name another with --output"));
    }
    let progress = ui::progress("scanning and packing", None);
    let packed = pack::pack(&settings::load(None)?, &args.name, &file)?;
    drop(progress);
    if args.json {
        let mut shown = serde_json::to_value(&packed)?;
        (shown["name"], shown["path"]) = (args.name.into(), file.to_string_lossy().into());
        ui::json(&shown)?;
        return Ok(Status::Success);
    }
    let steps = ui::count(packed.steps, "step");
    let files = ui::count(packed.files, "file");
    out!(
        "Wrote {}: {steps}, the output, and {files} of the workspace. No secret was found.",
        ui::path(&file)
    );
    packed
        .left_out
        .iter()
        .for_each(|path| out!("  left out: {}", ui::text(path)));
    let command = format!(
        "skillrec unpack {}",
        common::shell::quote(&file.file_name().unwrap_or_default().to_string_lossy())
    );
    out!("On the other machine: {}", ui::paint(ui::CODE, command));
    Ok(Status::Success)
}
