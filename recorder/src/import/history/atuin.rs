//! Atuin's database, which has each command's folder, status and duration too.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Row};

use crate::import::{Fault, Transcript};
use crate::{Shell, Step};

pub(in crate::import) const MAGIC: &[u8] = b"SQLite format 3\0";

pub(in crate::import) fn read(file: &Path, transcript: &mut Transcript) -> Result<(), Fault> {
    // Even a reader of a database in WAL mode writes beside it, so a private copy is opened.
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("history.db");
    std::fs::copy(file, &copy)?;
    let log = [file.as_os_str(), "-wal".as_ref()].join("".as_ref());
    if Path::new(&log).exists() {
        std::fs::copy(log, folder.path().join("history.db-wal"))?;
    }
    let unreadable = |error: rusqlite::Error| Fault::Database(error.to_string());
    let database =
        Connection::open_with_flags(copy, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(unreadable)?;
    // A view could compute for ever.
    database
        .set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
            false,
        )
        .map_err(unreadable)?;
    // The commands of shells that ran side by side are kept apart, and the shell that was used last
    // comes last.
    let query =
        "SELECT timestamp, duration, exit, command, cwd FROM history WHERE deleted_at IS NULL
                 ORDER BY max(timestamp) OVER (PARTITION BY hostname, session), session, timestamp";
    let mut statement = database.prepare(query).map_err(unreadable)?;
    for step in statement.query_map([], step).map_err(unreadable)? {
        transcript.push(step.map_err(unreadable)?);
        transcript.check()?;
    }
    // Atuin does not say which shell ran a command.
    transcript.shell = std::env::var_os("SHELL")
        .and_then(|shell| Shell::of(Path::new(&shell)))
        .unwrap_or_default();
    Ok(())
}

/// Times are in nanoseconds. A command that has not ended, or came from another history, has -1 as
/// its status.
fn step(row: &Row) -> rusqlite::Result<Step> {
    let text = |column| {
        Ok::<_, rusqlite::Error>(
            String::from_utf8_lossy(row.get_ref(column)?.as_bytes().unwrap_or_default())
                .into_owned(),
        )
    };
    Ok(Step {
        started: Timestamp::from_nanosecond(row.get::<_, i64>(0)?.into()).ok(),
        duration: Duration::from_nanos(row.get::<_, i64>(1)?.try_into().unwrap_or(0)),
        exit: Some(row.get(2)?).filter(|exit| *exit >= 0),
        command: Some(text(3)?.trim().to_owned()),
        cwd: text(4)?.into(),
        ..Step::default()
    })
}
