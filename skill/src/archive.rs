//! The `.skill` file: a zip whose members all lie under `NAME/`.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipArchive, ZipWriter};

use crate::error::Doing;
use crate::files::MAX_BYTES;
use crate::{File, Files, Result};

/// Writes the archive whole or not at all. The same files always give the same bytes.
pub fn write(name: &str, files: &Files, path: &Path) -> Result<()> {
    write_all(&[(name, files)], path)
}

/// Like [`write`], with a folder for each of several skills.
pub fn write_all(skills: &[(&str, &Files)], path: &Path) -> Result<()> {
    pack(skills)
        .and_then(|zip| atomic::write(path, zip, Access::Shared))
        .doing("write", path)
}

fn pack(skills: &[(&str, &Files)]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, (path, file)) in skills
        .iter()
        .flat_map(|(name, files)| std::iter::repeat(name).zip(&files.0))
    {
        let inner = path
            .to_str()
            .ok_or_else(|| io::Error::other(format!("the name {path:?} is not UTF-8")))?;
        let mode = if file.executable { 0o755 } else { 0o644 };
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .unix_permissions(mode);
        zip.start_file(format!("{name}/{inner}"), options)?;
        zip.write_all(&file.content)?;
    }
    Ok(zip.finish()?.into_inner())
}

pub fn read(path: &Path) -> Result<Files> {
    let read = || {
        let mut zip = ZipArchive::new(std::fs::File::open(path)?)?;
        let (mut files, mut room) = (Files::default(), MAX_BYTES);
        for index in 0..zip.len() {
            let member = zip.by_index(index)?;
            let name = PathBuf::from(member.name()?.as_ref());
            let inner = snapshot::RelPath::new(name.iter().skip(1).collect::<PathBuf>())
                .map_err(io::Error::other)?;
            let mut file = File {
                content: Vec::new(),
                executable: member.unix_mode().is_some_and(|mode| mode & 0o100 != 0),
            };
            let size = member.take(room + 1).read_to_end(&mut file.content)? as u64;
            room = room
                .checked_sub(size)
                .ok_or_else(|| io::Error::other("it unpacks to more than 1 GiB"))?;
            files.0.insert(inner.as_path().to_owned(), file);
        }
        io::Result::Ok(files)
    };
    read().doing("read", path)
}
