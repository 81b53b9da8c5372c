//! Works out which file a call means. The answer can be out of date at once, so it may guide but never authorise.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, Result};

use super::calls::{Follow, Name};
use super::notice::Notice;

pub(super) enum Target {
    /// Absolute and without links, as the caller sees it. It need not exist.
    Path(PathBuf),
    /// A pipe, a socket or a deleted file, by its link in skillrec's `/proc`.
    Nameless(PathBuf),
}

impl Notice {
    pub fn target(&self, name: Name) -> Result<Target> {
        self.target_and_links(name, &mut Vec::new())
    }

    /// Also adds the links that the path leads through to `links`.
    pub fn target_and_links(&self, name: Name, links: &mut Vec<PathBuf>) -> Result<Target> {
        let address = name
            .path
            .map(|index| self.args[index])
            .filter(|address| *address != 0);
        let text = address
            .map(|address| self.read_string(address))
            .transpose()?
            .unwrap_or_default();
        let flags = if let Follow::ByFlags(index) = name.follow {
            self.int(index)
        } else {
            0
        };
        if text.is_empty() && address.is_some() && flags & libc::AT_EMPTY_PATH == 0 {
            return Err(Errno::NOENT);
        }
        let follow = !matches!(name.follow, Follow::No) && flags & libc::AT_SYMLINK_NOFOLLOW == 0;
        let dir = name.dir.map_or(libc::AT_FDCWD, |index| self.int(index));
        self.resolve_with_links(dir, Path::new(OsStr::from_bytes(&text)), follow, links)
    }

    pub fn resolve(&self, dir: i32, path: &Path, follow: bool) -> Result<Target> {
        self.resolve_with_links(dir, path, follow, &mut Vec::new())
    }

    pub fn resolve_with_links(
        &self,
        dir: i32,
        path: &Path,
        follow: bool,
        links: &mut Vec<PathBuf>,
    ) -> Result<Target> {
        let mut current = PathBuf::from("/");
        if path.is_relative() {
            match self.own_link(&if dir == libc::AT_FDCWD {
                "cwd".into()
            } else {
                Path::new("fd").join(dir.to_string())
            })? {
                Target::Path(start) => current = start,
                nameless if path.as_os_str().is_empty() => return Ok(nameless),
                Target::Nameless(_) => return Err(Errno::NOENT),
            }
        }
        let follow = follow || path.as_os_str().as_bytes().ends_with(b"/");
        let mut pending: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
        while let Some(name) = pending.pop() {
            if name == ".." {
                current.pop();
                continue;
            } else if name == "." {
                continue;
            }
            current.push(name);
            if pending.is_empty() && !follow {
                break;
            }
            // Read by skillrec, `/proc/self` would mean skillrec.
            if let Ok(own) = current
                .strip_prefix("/proc/self")
                .or(current.strip_prefix("/proc/thread-self"))
            {
                if own.parent() == Some(Path::new("fd")) || own == Path::new("cwd") {
                    match self.own_link(own)? {
                        Target::Path(path) => current = path,
                        nameless => return Ok(nameless),
                    }
                }
            } else if let Ok(link) = fs::read_link(self.on_host(&current)) {
                links.push(current.clone());
                if links.len() > 40 {
                    return Err(Errno::LOOP);
                }
                current.pop();
                pending.extend(link.iter().rev().map(OsString::from));
            }
        }
        Ok(Target::Path(current))
    }

    fn own_link(&self, name: &Path) -> Result<Target> {
        let link = Path::new(&format!("/proc/{}", self.thread)).join(name);
        let path = fs::read_link(&link).or(Err(Errno::BADF))?;
        let deleted =
            path.as_os_str().as_bytes().ends_with(b" (deleted)") && !self.on_host(&path).exists();
        Ok(if path.is_absolute() && !deleted {
            Target::Path(path)
        } else {
            Target::Nameless(link)
        })
    }

    /// Where skillrec finds what the caller sees at the absolute `path`.
    pub fn on_host(&self, path: &Path) -> PathBuf {
        let mut host = OsString::from(format!("/proc/{}/root", self.thread));
        host.push(path);
        host.into()
    }
}
