//! A recording on disk: an append-only log of JSON lines, and the start state's listing beside it.
//!
//! A record counts once its newline is written, so a crash or a full disk can only cost the record
//! being written.

#[cfg(test)]
mod tests;
mod wire;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use serde::{Deserialize, Serialize};
use snapshot::Tree;
pub(crate) use wire::Record;

use crate::{Error, Recording, Result};

pub(crate) const VERSION: u32 = 3;
const LOG: &str = "log.jsonl";
const START: &str = "start.json";

#[derive(Serialize, Deserialize)]
struct Header {
    skillrec_recording: u32,
}

/// Whether `folder` holds a recording. The log appears whole and last, so a start that was cut
/// short is none.
pub(crate) fn exists(folder: &Path) -> bool {
    folder.join(LOG).is_file()
}

/// When the last record was added.
pub(crate) fn written(folder: &Path) -> Option<std::time::SystemTime> {
    folder.join(LOG).metadata().ok()?.modified().ok()
}

/// Reads the log. A start state is left empty: [`read_start`] gives it.
pub(crate) fn read(folder: &Path) -> Result<Recording> {
    let path = folder.join(LOG);
    let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
    let bytes = common::text::strip_bom_bytes(&bytes);
    let damaged = |line, why: &dyn ToString| Error::Damaged {
        path: path.clone(),
        line,
        why: why.to_string(),
    };
    let mut lines = (1..)
        .zip(finished(bytes).split(|&byte| byte == b'\n'))
        .filter(|(_, l)| !l.trim_ascii().is_empty());
    let (number, first) = lines.next().ok_or_else(|| damaged(1, &"it is empty"))?;
    let header: Header = serde_json::from_slice(first).map_err(|why| damaged(number, &why))?;
    common::version::check(header.skillrec_recording, VERSION).map_err(|newer| {
        Error::Unreadable {
            path: path.clone(),
            source: newer.into(),
        }
    })?;
    let mut recording = None;
    for (number, line) in lines {
        let record: Record = serde_json::from_slice(line).map_err(|why| damaged(number, &why))?;
        if matches!(record, Record::Begin(_)) == recording.is_some() {
            return Err(damaged(
                number,
                &"`begin` must be the first record, and come once",
            ));
        }
        record.add_to(recording.get_or_insert_default());
    }
    let mut recording: Recording =
        recording.ok_or_else(|| damaged(number + 1, &"the `begin` record is missing"))?;
    if header.skillrec_recording == 1 {
        infer_end_folders(&mut recording);
    }
    Ok(recording)
}

/// Version 1 does not say where a step ended, but the next one began there.
fn infer_end_folders(recording: &mut Recording) {
    let mut next = recording.ended_in.clone();
    for step in recording.steps.iter_mut().rev() {
        step.ended_in = next.replace(step.cwd.clone());
    }
}

pub(crate) fn read_start(folder: &Path) -> Result<Tree> {
    let path = folder.join(START);
    let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
    serde_json::from_slice(&bytes).map_err(|why| Error::Damaged {
        path,
        line: why.line(),
        why: why.to_string(),
    })
}

/// Writes a whole recording, replacing each file atomically.
pub(crate) fn write(folder: &Path, recording: &Recording) -> Result<()> {
    if let Some(start) = &recording.start {
        replace(&folder.join(START), |file| {
            Ok(serde_json::to_writer(file, start)?)
        })?;
    }
    replace(&folder.join(LOG), |file| {
        write_line(
            file,
            &Header {
                skillrec_recording: VERSION,
            },
        )?;
        Record::all(recording)
            .iter()
            .try_for_each(|record| write_line(file, record))
    })
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // A recording that was deleted meanwhile must not come back as a log without its content.
    let exists = path
        .parent()
        .map_or(Ok(()), |folder| folder.metadata().map(drop));
    exists
        .and_then(|()| atomic::write_with(path, Access::Private, fill))
        .map_err(Error::io("write", path))
}

fn write_line(to: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *to, value)?;
    to.write_all(b"\n")
}

/// The log without a last line that was cut short.
fn finished(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |last| last + 1)]
}

/// Adds records to a log. What the disk refuses is held, and written in order once there is room.
pub(crate) struct Appender {
    path: PathBuf,
    file: File,
    length: u64,
    held: Vec<u8>,
}

impl Appender {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(LOG);
        let open = || {
            let length = finished(&fs::read(&path)?).len() as u64;
            let file = OpenOptions::new().write(true).open(&path)?;
            file.set_len(length)?;
            Ok(Self {
                path: path.clone(),
                file,
                length,
                held: Vec::new(),
            })
        };
        open().map_err(Error::io("open", &path))
    }

    pub(crate) fn append(&mut self, record: &Record) -> Result<()> {
        write_line(&mut self.held, record)
            .and_then(|()| self.write_held())
            .map_err(Error::io("write", &self.path))
    }

    /// Writes what is held, and waits until the log would survive a power cut.
    pub(crate) fn sync(&mut self) -> Result<()> {
        self.write_held()
            .and_then(|()| self.file.sync_data())
            .map_err(Error::io("write", &self.path))
    }

    /// A write that failed part-way is repeated at the same offset, so it leaves no torn line in
    /// the middle.
    fn write_held(&mut self) -> io::Result<()> {
        self.file.write_all_at(&self.held, self.length)?;
        self.length += self.held.len() as u64;
        self.held.clear();
        Ok(())
    }
}
