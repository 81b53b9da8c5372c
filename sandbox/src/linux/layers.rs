//! What a replay needs to know of overlayfs.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{CWD, FileType, Mode};

use super::bubblewrap::ISOLATION;
use crate::view::find_program;

/// Whether bubblewrap can mount an overlay with its upper layer in `run_folder`. That takes version 0.11, Linux 5.11, and a
/// file system that is no overlay itself and can mark a folder as replaced.
pub(crate) fn layers_work(run_folder: &Path) -> bool {
    let [lower, upper, work] = ["lower", "upper", "work"].map(|name| run_folder.join(name));
    let Some(bwrap) = find_program("bwrap") else {
        return false;
    };
    [&lower.join("old"), &upper, &work]
        .iter()
        .all(|dir| fs::create_dir_all(dir).is_ok())
        && Command::new(bwrap)
            .args(ISOLATION)
            .args(["--ro-bind", "/", "/", "--overlay-src"])
            .args([
                &lower,
                Path::new("--overlay"),
                &upper,
                &work,
                &lower,
                Path::new("--chdir"),
                &lower,
            ])
            .args(["/bin/sh", "-c", "rmdir old && mkdir old"])
            .stdin(Stdio::null())
            .output()
            .is_ok_and(|output| output.status.success())
        && is_opaque(&upper.join("old"))
}

/// Whether a folder in an upper layer replaces the one below it, instead of adding to it.
pub fn is_opaque(dir: &Path) -> bool {
    let mut value = [0; 1];
    rustix::fs::lgetxattr(dir, "user.overlay.opaque", &mut value).is_ok() && value == *b"y"
}

/// Makes `path` in an upper layer hide what is below it, and says whether that worked.
pub fn mark_deleted(path: &Path) -> bool {
    rustix::fs::mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0).is_ok()
}

/// Waits until a lower layer is on the disk.
pub fn flush(dir: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(dir)?)?)
}
