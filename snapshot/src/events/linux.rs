//! Where files have changed, as inotify tells it.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::Path;

use inotify::{EventMask, Inotify, WatchMask};

use crate::RelPath;

pub(crate) struct Events {
    inotify: Inotify,
    /// The folder of each watch; `None` is the root.
    folders: HashMap<i32, Option<RelPath>>,
}

impl Events {
    /// `None` if the system has no queue to give.
    pub(crate) fn start() -> Option<Self> {
        Some(Self {
            inotify: Inotify::init().ok()?,
            folders: HashMap::new(),
        })
    }

    /// False if the system has no more watches to give.
    pub(crate) fn watch(&mut self, root: &Path, folder: Option<&RelPath>) -> bool {
        let content = WatchMask::MODIFY | WatchMask::CLOSE_WRITE | WatchMask::ATTRIB;
        let names = WatchMask::CREATE | WatchMask::DELETE | WatchMask::MOVE | WatchMask::MOVE_SELF;
        let on_disk = folder.map_or_else(|| root.to_owned(), |folder| root.join(folder));
        match self.inotify.watches().add(
            on_disk,
            content | names | WatchMask::ONLYDIR | WatchMask::EXCL_UNLINK,
        ) {
            Ok(watch) => {
                // A renamed folder keeps its watch, which gets its new path here.
                self.folders
                    .insert(watch.get_watch_descriptor_id(), folder.cloned());
                true
            }
            // Any other failure is this folder's own, and its parent reports when that changes.
            Err(error) => !matches!(
                error.kind(),
                ErrorKind::StorageFull | ErrorKind::OutOfMemory
            ),
        }
    }

    /// The paths named since the last call, or `None` if some may be missing.
    pub(crate) fn take(&mut self) -> Option<BTreeSet<RelPath>> {
        /// A program that never stops writing must not keep this loop going.
        const MOST_READS: usize = 256;
        let (mut paths, mut complete) = (BTreeSet::new(), true);
        let mut buffer = vec![0; 1 << 16];
        for _ in 0..MOST_READS {
            let events = match self.inotify.read_events(&mut buffer) {
                Ok(events) => events,
                Err(error) => {
                    return (complete && error.kind() == ErrorKind::WouldBlock).then_some(paths);
                }
            };
            for event in events {
                let watch = event.wd.get_watch_descriptor_id();
                match (self.folders.get(&watch), event.name) {
                    (Some(folder), Some(name)) => {
                        paths.insert(RelPath::child(folder.as_ref(), name));
                    }
                    // The root itself was moved, removed or closed off.
                    (Some(None), None) => complete = false,
                    _ => {
                        complete &= !event
                            .mask
                            .intersects(EventMask::Q_OVERFLOW | EventMask::UNMOUNT)
                    }
                }
                if event.mask.contains(EventMask::IGNORED) {
                    self.folders.remove(&watch);
                }
            }
        }
        None
    }
}
