//! Replacing a file whole or not at all: the new content is written beside it, and then renamed.

use std::fs::{DirBuilder, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

/// Who may read the new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only the user. Missing folders above the file are made, and are as private.
    Private,
    /// Whoever the umask allows, as with any other new file.
    Shared,
}

pub fn write(path: &Path, content: impl AsRef<[u8]>, access: Access) -> io::Result<()> {
    write_with(path, access, |file| file.write_all(content.as_ref()))
}

/// Replaces `path` with what `fill` writes. If `fill` fails, the old file stays and nothing is left behind.
/// A link at `path` is itself replaced, and is not followed.
pub fn write_with(
    path: &Path,
    access: Access,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mode = match access {
        Access::Private => make_private_folder(folder).map(|()| 0o600)?,
        Access::Shared => 0o666,
    };
    let new = tempfile::Builder::new()
        .prefix(".partial-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    let mut buffered = BufWriter::new(new.as_file());
    fill(&mut buffered)?;
    // After a power cut, the rename must not have reached the disk before the content.
    buffered
        .into_inner()
        .map_err(io::IntoInnerError::into_error)?
        .sync_data()?;
    new.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Makes a folder, and any that are missing above it, for the user alone.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("new/plan");
        write(&file, "old", Access::Private).unwrap();
        let failed = write_with(&file, Access::Private, |new| {
            new.write_all(b"new").and(Err(io::Error::other("full")))
        });
        assert!(failed.is_err());
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
        assert_eq!(fs::read_dir(root.path().join("new")).unwrap().count(), 1);
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0);
    }
}
