//! SQLite databases, by schema and rows.
//!
//! The file may come from a stranger's script, so nothing that it defines is run: views and virtual tables are given
//! by their SQL alone, and the work is bounded.

use std::fs;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Statement};
use skill::secrets::is_secret_variable;
use snapshot::Hash;

use super::{binary, indent};
use crate::outcome::text;

pub(super) const MAGIC: &[u8; 16] = b"SQLite format 3\0";
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A table with more text than this is given by its digest, and one with far more is not read at all.
const LONGEST_TABLE: usize = 4 << 20;
const MOST_TEXT: usize = 1 << 30;

static RANDOM_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-fA-F-]{16,}").expect("a valid pattern"));

pub(super) fn dump(database: &[u8], log: &[u8]) -> Option<String> {
    opened(database, log, read)
}

/// The values in columns whose names say that they hold secrets.
pub(crate) fn named_secrets(database: &[u8]) -> Vec<String> {
    let search = |database: &Connection| {
        let mut secrets = Vec::new();
        let mut tables = database
            .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")?;
        for table in tables.query_map([], |row| row.get::<_, String>(0))? {
            let mut query = select_all(database, &table?)?;
            let columns = Vec::from_iter(query.column_names().map(String::from));
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                for (at, column) in columns.iter().enumerate() {
                    let value = row.get_ref(at)?.as_str().ok();
                    let secret = value.filter(|value| is_secret_variable(column, value));
                    secrets.extend(secret.map(String::from));
                }
            }
        }
        Ok(secrets)
    };
    opened(database, &[], search).unwrap_or_default()
}

fn opened<T>(
    database: &[u8],
    log: &[u8],
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Option<T> {
    if !database.starts_with(MAGIC) {
        return None;
    }
    let folder = tempfile::tempdir().ok()?;
    let file = folder.path().join("db");
    fs::write(&file, database)
        .and_then(|()| fs::write(folder.path().join("db-wal"), log))
        .ok()?;
    let mut database = Connection::open(file).ok()?;
    confine(&mut database).and_then(|()| work(&database)).ok()
}

fn confine(database: &mut Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    database.progress_handler(10_000, Some(move || began.elapsed() > TIME_LIMIT))?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.execute_batch("PRAGMA cell_size_check = ON; PRAGMA query_only = ON")
}

fn select_all<'a>(database: &'a Connection, table: &str) -> rusqlite::Result<Statement<'a>> {
    database.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))
}

fn read(database: &Connection) -> rusqlite::Result<String> {
    let mut text = String::new();
    for (pragma, usual) in [
        ("user_version", "0"),
        ("application_id", "0"),
        ("journal_mode", "'delete'"),
    ] {
        let value = database.query_row(&format!("PRAGMA {pragma}"), [], values)?;
        if value != usual {
            text += &format!("setting {pragma} = {value}\n");
        }
    }
    let mut schema = database.prepare(
        "SELECT type, name, sql, rootpage FROM sqlite_schema WHERE sql NOTNULL ORDER BY 2, 1",
    )?;
    let mut objects = schema.query([])?;
    while let Some(object) = objects.next()? {
        let (kind, name, sql): (String, String, String) =
            (object.get(0)?, object.get(1)?, object.get(2)?);
        text += &format!(
            "{} {}\n",
            text::escape_name(&kind),
            text::escape_name(&name)
        );
        indent(&mut text, &text::escape(format!("{sql}\n").as_bytes()));
        if kind == "table" && object.get::<_, i64>(3)? > 0 {
            text += &format!("rows of {}\n", text::escape_name(&name));
            indent(&mut text, &rows(database, &name)?);
        }
    }
    Ok(text)
}

fn rows(database: &Connection, table: &str) -> rusqlite::Result<String> {
    let mut length = 0;
    let mut query = select_all(database, table)?;
    let rows = query.query_map([], |row| {
        let row = values(row)? + "\n";
        length += row.len();
        if length > MOST_TEXT {
            Err(rusqlite::Error::InvalidQuery)
        } else {
            Ok(row)
        }
    })?;
    let mut rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
    // Rows have no order. They are sorted by what is not a random id, so that two runs' rows still line up.
    rows.sort_by_cached_key(|row| (RANDOM_ID.replace_all(row, "").into_owned(), row.clone()));
    let text = rows.concat();
    Ok(if length > LONGEST_TABLE {
        format!("{} rows\n{}", rows.len(), binary::digest(text.as_bytes()))
    } else {
        text
    })
}

fn values(row: &Row) -> rusqlite::Result<String> {
    let value = |column| {
        Ok(match row.get_ref(column)? {
            ValueRef::Null => "NULL".into(),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => format!("{number:?}"),
            ValueRef::Text(bytes) => {
                format!(
                    "'{}'",
                    text::escape(bytes)
                        .replace('\'', "''")
                        .replace('\n', "{{@byte 0a}}")
                )
            }
            ValueRef::Blob(bytes) if bytes.len() > 32 => {
                format!("blob({}, {})", bytes.len(), Hash::of(bytes))
            }
            ValueRef::Blob(bytes) => {
                format!(
                    "x'{}'",
                    bytes
                        .iter()
                        .map(|byte| format!("{byte:02x}"))
                        .collect::<String>()
                )
            }
        })
    };
    Ok((0..row.as_ref().column_count())
        .map(value)
        .collect::<rusqlite::Result<Vec<String>>>()?
        .join(", "))
}
