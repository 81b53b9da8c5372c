//! Works out the effects of each call in a traced run.
//!
//! The supervisor sees a call before the kernel runs it, so what the call will do is judged from the file as it is then.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::calls::{Call, Edit, Follow, Name};
use super::notice::Notice;
use super::paths::Target;
use super::sockets;
use crate::Location;
use crate::effects::{Access, EffectLog};
use crate::locate::{Visibility, locate};
use crate::spec::Spec;
use crate::zones::{self, Meaning};

/// Traces one call.
pub(super) struct Tracer<'a> {
    pub spec: &'a Spec<'a>,
    pub notice: &'a Notice,
    pub phase: &'a str,
    pub log: &'a mut EffectLog,
}

/// A file that a call names.
struct Named {
    /// As the caller sees it.
    path: PathBuf,
    /// `None` for what is left out of effects.
    location: Option<Location>,
    visibility: Visibility,
    /// `None` if it is absent or hidden.
    metadata: Option<Metadata>,
}

impl Named {
    fn is_dir(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_dir)
    }

    fn is_program(&self) -> bool {
        self.metadata
            .as_ref()
            .is_some_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    }
}

impl Tracer<'_> {
    pub fn trace(&mut self, call: Call) -> Option<()> {
        match call {
            Call::Open { name, flags } => self.open(name, flags)?,
            Call::Examine(name) => {
                let file = self.find(name)?;
                self.examine(&file);
            }
            Call::List(name) => {
                let folder = self.find(name)?;
                self.add(
                    if folder.visibility == Visibility::OnTheWay {
                        Access::Miss
                    } else {
                        Access::List
                    },
                    &folder,
                );
            }
            Call::Create(name) => {
                let file = self.find(name)?;
                self.create(&file);
            }
            Call::Link(from, to) => {
                let (from, to) = (self.find(from), self.find(to)?);
                from.inspect(|from| self.read(from));
                self.create(&to);
            }
            Call::Remove(name) => self.remove(name)?,
            Call::Rename(from, to) => self.rename(from, to)?,
            Call::Edit(name, edit) => self.edit(name, edit)?,
            Call::Execute(name) => self.execute(name)?,
            // bubblewrap only passes the script's status on, and its inner process may be killed before it does.
            Call::Exit if self.phase.ends_with(" bwrap") => {}
            Call::Exit if self.spec.trace_by_program => {
                self.log.add_exit(self.phase, self.notice.int(0))
            }
            Call::Bind => self
                .log
                .add_port(self.phase, sockets::tcp_port(self.notice)?),
            _ => {}
        }
        Some(())
    }

    fn open(&mut self, mut name: Name, flags: Option<usize>) -> Option<()> {
        let flags = flags.map_or(libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, |index| {
            self.notice.int(index)
        });
        let has = |flag: i32| flags & flag != 0;
        if has(libc::O_NOFOLLOW | libc::O_EXCL) {
            name.follow = Follow::No;
        }
        let file = self.find(name)?;
        let writes = has(libc::O_WRONLY | libc::O_RDWR | libc::O_TRUNC);
        if has(libc::O_PATH | libc::O_DIRECTORY) || file.is_dir() {
            self.examine(&file);
            if !has(libc::O_PATH) && self.is_unlistable(&file) {
                self.add(Access::Miss, &file);
            }
        } else if has(libc::O_CREAT) && has(libc::O_EXCL) {
            self.create(&file);
        } else if has(libc::O_CREAT) && file.metadata.is_none() {
            if !has(libc::O_TRUNC) {
                self.add(Access::Miss, &file);
            }
            self.create(&file);
        } else if has(libc::O_TRUNC) && file.metadata.is_some() {
            self.add(Access::Replace, &file);
        } else {
            self.read(&file);
            if writes && file.metadata.is_some() {
                self.add(Access::Update, &file);
            }
        }
        Some(())
    }

    /// Landlock refuses to open such a folder, so no listing will follow that could count as the miss.
    fn is_unlistable(&self, folder: &Named) -> bool {
        let is_above_copy = self.spec.workspace.seen.parent() == Some(&folder.path);
        folder.visibility == Visibility::OnTheWay && !self.spec.kind.has_mounts() && !is_above_copy
    }

    fn read(&mut self, file: &Named) {
        self.add(
            if file.metadata.is_some() {
                Access::Read
            } else {
                Access::Miss
            },
            file,
        );
    }

    fn examine(&mut self, file: &Named) {
        // Which of these a program passes on its way depends on where the sandbox put the copy.
        let is_other_root = matches!(&file.location, Some(Location::Home(rest) | Location::Temp(rest)) if rest.as_os_str().is_empty());
        if file.visibility != Visibility::OnTheWay && !is_other_root {
            self.add(
                if file.metadata.is_some() {
                    Access::Examine
                } else {
                    Access::Miss
                },
                file,
            );
        }
    }

    /// For calls that fail if the file exists.
    fn create(&mut self, file: &Named) {
        if file.metadata.is_some() {
            self.examine(file)
        } else {
            self.replace(file)
        }
    }

    fn replace(&mut self, file: &Named) {
        let has_folder = file
            .path
            .parent()
            .is_some_and(|folder| self.notice.on_host(folder).is_dir());
        self.add(
            if has_folder || file.visibility != Visibility::Own {
                Access::Replace
            } else {
                Access::Miss
            },
            file,
        );
    }

    fn remove(&mut self, name: Name) -> Option<()> {
        let file = self.find(name)?;
        let has_entries = || {
            fs::read_dir(self.notice.on_host(&file.path)).is_ok_and(|mut all| all.next().is_some())
        };
        let access = match file.metadata {
            None => Access::Miss,
            Some(_) if file.is_dir() && has_entries() => Access::Examine,
            Some(_) => Access::Remove,
        };
        self.add(access, &file);
        Some(())
    }

    fn rename(&mut self, from: Name, to: Name) -> Option<()> {
        let flags = if self.notice.number == libc::SYS_renameat2 {
            self.notice.int(4) as u32
        } else {
            0
        };
        let (from, to) = (self.find(from)?, self.find(to)?);
        if from.metadata.is_none() {
            self.add(Access::Miss, &from);
        } else if flags & libc::RENAME_NOREPLACE != 0 && to.metadata.is_some() {
            self.examine(&to);
        } else if flags & libc::RENAME_EXCHANGE != 0 {
            for file in [&from, &to] {
                self.read(file);
                self.add(Access::Update, file);
            }
        } else {
            self.read(&from);
            self.add(Access::Remove, &from);
            self.replace(&to);
        }
        Some(())
    }

    fn edit(&mut self, name: Name, edit: Edit) -> Option<()> {
        let file = self.find(name)?;
        match edit {
            _ if file.metadata.is_none() => self.add(Access::Miss, &file),
            Edit::Length if self.notice.args[1] == 0 => self.add(Access::Replace, &file),
            Edit::Length => [Access::Read, Access::Update]
                .into_iter()
                .for_each(|access| self.add(access, &file)),
            _ => self.add(Access::Update, &file),
        }
        Some(())
    }

    fn execute(&mut self, name: Name) -> Option<()> {
        let (named, file) = (
            self.find(Name {
                follow: Follow::No,
                ..name
            })?,
            self.find(name)?,
        );
        if !file.is_program() {
            self.examine(&file);
            return None;
        }
        self.read(&file);
        // The kernel starts a script's interpreter without a further call.
        if let Some(interpreter) = self.interpreter(&file) {
            let (named, file) = (
                self.find_path(&interpreter, false)?,
                self.find_path(&interpreter, true)?,
            );
            self.read(&file);
            file.is_program().then(|| self.add(Access::Run, &named))?;
        }
        // A link in skillrec's own folders stands for the program that it leads to.
        self.add(
            Access::Run,
            if named.location.is_some() {
                &named
            } else {
                &file
            },
        );
        Some(())
    }

    fn interpreter(&self, script: &Named) -> Option<PathBuf> {
        let mut start = [0; 256];
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(self.notice.on_host(&script.path));
        let length = file.ok()?.read(&mut start).ok()?;
        let line = start[..length]
            .strip_prefix(b"#!")?
            .split(|byte| *byte == b'\n')
            .next()?;
        let word = line
            .split(|byte| b" \t".contains(byte))
            .find(|word| !word.is_empty())?;
        Some(OsStr::from_bytes(word).into())
    }

    fn find(&mut self, name: Name) -> Option<Named> {
        let mut links = Vec::new();
        let target = self.notice.target_and_links(name, &mut links);
        self.describe(target.ok()?, links)
    }

    fn find_path(&mut self, path: &Path, follow: bool) -> Option<Named> {
        let mut links = Vec::new();
        let target = self
            .notice
            .resolve_with_links(libc::AT_FDCWD, path, follow, &mut links);
        self.describe(target.ok()?, links)
    }

    /// Also counts the user's `links` that led to `target` as examined.
    fn describe(&mut self, target: Target, links: Vec<PathBuf>) -> Option<Named> {
        let is_borrowed = |link: &Path| {
            self.spec
                .borrowed
                .iter()
                .any(|folder| link.starts_with(&folder.seen))
        };
        for link in links.iter().filter(|link| !is_borrowed(link)) {
            if let Some((location, Visibility::Own)) = locate(self.spec, link) {
                self.log.add(self.phase, Access::Examine, location);
            }
        }
        let Target::Path(path) = target else {
            return None;
        };
        let (location, visibility) = locate(self.spec, &path).unzip();
        let visibility = visibility.unwrap_or(Visibility::ReadOnly);
        let is_visible = visibility != Visibility::Hidden;
        let metadata = is_visible
            .then(|| self.notice.on_host(&path).symlink_metadata().ok())
            .flatten();
        Some(Named {
            path,
            location,
            visibility,
            metadata,
        })
    }

    fn add(&mut self, access: Access, file: &Named) {
        let Some(location) = &file.location else {
            return;
        };
        let is_refused_write = matches!(access, Access::Update | Access::Replace)
            && file.visibility != Visibility::Own;
        // Programs try to refresh caches beside their own code, and do without.
        if !(is_refused_write && zones::of_write(self.spec, &file.path) == Meaning::Harmless) {
            self.log.add(self.phase, access, location.clone());
        }
    }
}
