//! Remembers for a while that bubblewrap has passed its probe, so that the next process need not wait for another.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use common::atomic::{self, Access};

use crate::view::find_program;

/// A setting of the kernel may change while the machine runs.
const LIFETIME: Duration = Duration::from_secs(600);

pub(crate) struct Memory {
    file: PathBuf,
    circumstances: String,
}

impl Memory {
    /// None where the circumstances cannot be read.
    pub(crate) fn at(file: &Path) -> Option<Self> {
        Some(Self {
            file: file.to_owned(),
            circumstances: circumstances()?,
        })
    }

    pub(crate) fn has_passed(&self) -> bool {
        let written = self.file.metadata().and_then(|it| it.modified());
        written.is_ok_and(|at| at.elapsed().is_ok_and(|age| age < LIFETIME))
            && fs::read_to_string(&self.file).is_ok_and(|text| text == self.circumstances)
    }

    /// A file that cannot be written only costs time.
    pub(crate) fn note_passed(&self) {
        atomic::write(&self.file, &self.circumstances, Access::Private).ok();
    }
}

/// The boot, the programs, and whatever confines this process.
fn circumstances() -> Option<String> {
    let mut text = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    for program in [
        find_program("bwrap")?,
        find_program("bash")?,
        std::env::current_exe().ok()?,
    ] {
        let file = program.metadata().ok()?;
        text += &format!(
            "{program:?} {} {}.{}\n",
            file.ino(),
            file.ctime(),
            file.ctime_nsec()
        );
    }
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let is_a_right = |line: &&str| {
        ["Uid", "Cap", "NoNewPrivs", "Seccomp"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    text.extend(status.split_inclusive('\n').filter(is_a_right));
    let namespaces =
        ["user", "mnt"].map(|name| fs::read_link(format!("/proc/self/ns/{name}")).ok());
    let profile = fs::read_to_string("/proc/self/attr/current").ok();
    Some(format!(
        "{text}{namespaces:?} {profile:?} {:?}\n",
        std::env::temp_dir()
    ))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_pass_counts_only_for_a_while_and_in_the_same_circumstances() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("probe");
        let mut memory = Memory::at(&file).unwrap();
        assert!(!memory.has_passed());
        memory.note_passed();
        assert!(Memory::at(&file).unwrap().has_passed());
        memory.circumstances += "another";
        assert!(!memory.has_passed());
        memory.note_passed();
        let opened = fs::File::open(&file).unwrap();
        opened.set_modified(SystemTime::now() - LIFETIME).unwrap();
        assert!(!memory.has_passed());
    }
}
