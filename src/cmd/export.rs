//! `skillrec export`.

use std::path::PathBuf;

use serde_json::json;
use skill::{RECEIPT_FILE, Receipt};

use crate::error::{Error, Result, Status};
use crate::settings::{self, LibraryArgs};
use crate::ui::{self, out};

/// Pack an installed skill as a .skill file, to upload or hand on
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec export sales-report\n  skillrec export sales-report --without-tests -o dist"
)]
pub(crate) struct Args {
    /// The installed skill
    name: String,
    /// The file to write, or a folder for it [default: NAME.skill]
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
    let name = &args.name;
    let mut files = settings::load(None)?.library(&args.library)?.read(name)?;
    match Receipt::of(&files)?.map(|receipt| receipt.edited(&files)) {
        Some(edited) if !edited.is_empty() && !args.force => {
            return Err(Error::new(format!("`{name}` changed after it passed the gate"))
                .because(format!("edited: {}", edited.join(", ")))
                .hint("promote a copy of it again, or pass --force"));
        }
        Some(_) => {}
        None => ui::warn(format!("`{name}` has no receipt: it did not come through the gate")),
    }
    if args.without_tests {
        files.0.retain(|path, _| !path.starts_with("tests") && path.as_os_str() != RECEIPT_FILE);
    }
    let file_name = format!("{name}.skill");
    let output =
        args.output.map_or(file_name.clone().into(), |path| if path.is_dir() { path.join(file_name) } else { path });
    let output = std::path::absolute(output)?;
    if output.exists() && !args.force {
        return Err(Error::new(format!("{} exists", ui::path(&output)))
            .hint("pass --force to replace it, or name another with --output"));
    }
    skill::archive::write(name, &files, &output)?;
    if args.json {
        ui::json(&json!({"name": name, "path": output.to_string_lossy(), "files": files.0.len()}))?;
    } else {
        out!("Wrote {} ({})", ui::path(&output), ui::count(files.0.len(), "file"));
    }
    Ok(Status::Success)
}
