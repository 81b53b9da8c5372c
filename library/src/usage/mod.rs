//! The usage log: one JSON line for each run of a skill's script, and for each time that an agent
//! loads a skill.
//!
//! Scripts append to it themselves, and only while the file `on` lies beside it. Nothing leaves the
//! machine.

mod tally;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use jiff::Timestamp;

pub use tally::{Advice, SkillUsage, Tally};

use crate::Result;
use crate::error::Doing;

/// Of each line.
const VERSION: u64 = 1;

/// The user's own log, in `SKILLREC_HOME`.
pub struct Log {
    folder: PathBuf,
}

impl Log {
    pub fn in_home(home: &Path) -> Self {
        Self {
            folder: home.join("usage"),
        }
    }

    pub fn file(&self) -> PathBuf {
        self.folder.join("log.jsonl")
    }

    pub fn is_on(&self) -> bool {
        self.folder.join("on").exists()
    }

    /// Switching it off keeps what was logged.
    pub fn switch(&self, on: bool) -> Result<()> {
        let marker = self.folder.join("on");
        if on {
            atomic::write(&marker, "", Access::Private).doing("write", &marker)?;
            return self.open().map(drop).doing("write", &self.file());
        }
        match fs::remove_file(&marker) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.doing("remove", &marker),
        }
    }

    /// Notes that an agent loaded a skill, if the log is on. A log that cannot be written is no
    /// fault.
    pub fn note_load(&self, skill: &str, agent: &str) {
        // A plugin's skill is loaded as `PLUGIN:NAME`.
        let skill = skill.rsplit(':').next().unwrap_or(skill);
        if self.is_on() && skill::name::check(skill).is_ok() {
            let time = Timestamp::now().strftime("%FT%TZ").to_string();
            let line = serde_json::json!({
                "v": VERSION,
                "event": "load",
                "skill": skill,
                "time": time,
                "agent": agent,
            });
            // One write, so that the lines of several processes do not mix.
            let _ = self
                .open()
                .and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
        }
    }

    fn open(&self) -> std::io::Result<fs::File> {
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(self.file())
    }
}
