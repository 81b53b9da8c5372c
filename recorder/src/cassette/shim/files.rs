//! The files that a call's arguments name. One that the call changed is part of its reply, and any
//! other of its request.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::cassette::{Call, File, LARGEST_CALL, Place, too_large};
use crate::outside::is_credential;

/// The files and folders that are looked at for one call.
const MOST_ENTRIES: usize = 2000;
const LONGEST_PATH: usize = 4096;

/// An inode, its size and when it last changed.
type Stamp = (u64, u64, i64, i64);

pub(super) struct Named<'a> {
    /// Each way to read an argument as a path.
    candidates: Vec<(Place, PathBuf)>,
    roots: &'a [PathBuf],
    before: Result<Listing, String>,
}

/// Each file with its real path.
type Listing = BTreeMap<Place, (PathBuf, Metadata)>;

impl<'a> Named<'a> {
    pub fn before(args: &[String], roots: &'a [PathBuf]) -> Self {
        let candidates = args
            .iter()
            .enumerate()
            .flat_map(|(index, arg)| candidates(index, arg))
            .collect();
        let mut named = Self {
            candidates,
            roots,
            before: Ok(Listing::new()),
        };
        named.before = named.list();
        named
    }

    /// Adds the files to `call`, or says why it cannot be stored.
    pub fn after(self, call: &mut Call<Vec<u8>>) -> Result<(), String> {
        let (after, before) = (self.list()?, self.before?);
        let is_written = |place: &Place, now: &Metadata| {
            before.get(place).map(|(_, old)| stamp(old)) != Some(stamp(now))
        };
        let folder = |place: &Place| (place.argument, place.prefix.clone());
        let written: Vec<_> = after
            .iter()
            .filter(|(place, (_, now))| is_written(place, now))
            .map(|(place, _)| folder(place))
            .collect();
        let mut left = LARGEST_CALL as u64;
        for (place, (path, about)) in after {
            let files = match is_written(&place, &about) {
                true => &mut call.reply.files,
                // The other files in a folder that was downloaded to were not sent, nor was one
                // that is only named like a URL.
                false if place.argument.is_none() || written.contains(&folder(&place)) => continue,
                false => &mut call.request.files,
            };
            left = left.checked_sub(about.len()).ok_or_else(too_large)?;
            let content = fs::read(&path)
                .map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
            files.push(File {
                place,
                mode: about.mode() & 0o777,
                content,
            });
        }
        Ok(())
    }

    fn list(&self) -> Result<Listing, String> {
        // What the shell opened for the call's own output is stored as that.
        let outputs = [
            rustix::fs::fstat(std::io::stdout().as_fd()),
            rustix::fs::fstat(std::io::stderr().as_fd()),
        ];
        let is_output = |about: &Metadata| {
            outputs
                .iter()
                .flatten()
                .any(|output| output.st_ino == about.ino())
        };
        let (mut listing, mut seen) = (Listing::new(), 0);
        let mut pending: Vec<_> = self.candidates.iter().rev().cloned().collect();
        while let Some((place, path)) = pending.pop() {
            let Ok(about) = path.metadata() else { continue };
            if about.file_type().is_fifo() && place.below.is_empty() && !is_standard_stream(&path) {
                return Err(format!("it names the pipe {}", path.display()));
            }
            let Some(real) = path.canonicalize().ok().filter(|real| self.may_store(real)) else {
                continue;
            };
            seen += 1;
            if seen > MOST_ENTRIES {
                return Err(format!("its arguments name more than {MOST_ENTRIES} files"));
            }
            if about.is_dir() && place.argument.is_some() {
                for name in fs::read_dir(&real)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.file_name())
                {
                    let below = Path::new(&place.below).join(&name).to_string_lossy().into();
                    pending.extend((name != ".git").then(|| {
                        (
                            Place {
                                below,
                                ..place.clone()
                            },
                            real.join(name),
                        )
                    }));
                }
            } else if about.is_file()
                && !is_output(&about)
                && listing.values().all(|(known, _)| *known != real)
            {
                listing.insert(place, (real, about));
            }
        }
        Ok(listing)
    }

    /// The first root is the workspace, which is stored anyway. A whole other root, such as `/tmp`,
    /// is too wide.
    fn may_store(&self, real: &Path) -> bool {
        let is_plain_file_of = |root: &PathBuf| {
            real.strip_prefix(root)
                .is_ok_and(|rest| real != root && !is_credential(rest))
        };
        self.roots.split_first().is_some_and(|(workspace, others)| {
            real.starts_with(workspace) || others.iter().any(is_plain_file_of)
        })
    }
}

fn is_standard_stream(path: &Path) -> bool {
    ["stdin", "stdout", "stderr", "fd/0", "fd/1", "fd/2"]
        .iter()
        .any(|name| path == Path::new("/dev").join(name))
}

fn stamp(about: &Metadata) -> Stamp {
    (about.ino(), about.len(), about.ctime(), about.ctime_nsec())
}

/// An argument may be a path, or end in one: `@body.json`, `--file=a`, `-oa`, `file://a`. A
/// download may also be saved under the last name in its address.
fn candidates(index: usize, arg: &str) -> Vec<(Place, PathBuf)> {
    if arg.len() > LONGEST_PATH {
        return Vec::new();
    }
    let after_signs = ["@", "=", "<", "file://", "fileb://"]
        .into_iter()
        .flat_map(|sign| arg.match_indices(sign).map(move |(at, _)| at + sign.len()));
    let after_letter = (arg.starts_with('-') && !arg.starts_with("--")).then_some(2);
    let starts = [0].into_iter().chain(after_signs).chain(after_letter);
    let mut found: Vec<_> = starts
        .filter_map(|start| {
            arg.split_at_checked(start)
                .filter(|(_, path)| !path.is_empty())
        })
        .map(|(prefix, path)| {
            (
                Place {
                    argument: Some(index),
                    prefix: prefix.into(),
                    below: String::new(),
                },
                path.into(),
            )
        })
        .collect();
    if arg.contains("://") {
        let names = [arg, arg.split(['?', '#']).next().unwrap_or(arg)]
            .map(|address| address.rsplit('/').next());
        let saved = |name: &str| {
            (
                Place {
                    below: name.into(),
                    ..Place::default()
                },
                name.into(),
            )
        };
        found.extend(
            names
                .into_iter()
                .flatten()
                .filter(|name| !name.is_empty())
                .map(saved),
        );
    }
    found
}
