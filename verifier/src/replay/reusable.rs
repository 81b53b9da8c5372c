//! Where there are no layers, a copy of a large start state serves many runs, and is reset between them.

use std::collections::HashMap;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use snapshot::{Entry, RelPath, Tree};

use super::{Result, Start, copy};
use sandbox::scratch::ScratchFolder;
use sandbox::{Context, Scratch};

const DOING: &str = "reset a copy of the start state";

/// An inode and when it last changed, which no program can set back.
type Stamp = (u64, i64, i64);

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[derive(Debug)]
pub(super) struct ReusableCopy {
    run_folder: ScratchFolder,
    path: PathBuf,
    /// The stamp that each file and link had when it was written. One that still has it needs no reset.
    stamps: HashMap<RelPath, Stamp>,
}

impl ReusableCopy {
    /// An empty copy, which the first reset fills.
    pub fn new(start: &Start, scratch: &Scratch) -> Result<Self> {
        let run_folder = scratch.subfolder()?;
        let path = copy::place(start, run_folder.path());
        fs::create_dir_all(&path).doing(DOING)?;
        Ok(Self {
            run_folder,
            path,
            stamps: HashMap::new(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes this the start state again, rewriting only what a run touched.
    pub fn reset(&mut self, start: &Start) -> Result<()> {
        let mut intact = HashMap::with_capacity(self.stamps.len());
        let mut folders = vec![self.path.clone()];
        while let Some(folder) = folders.pop() {
            fs::set_permissions(&folder, Permissions::from_mode(0o755)).doing(DOING)?;
            for entry in fs::read_dir(&folder).doing(DOING)? {
                let (found, metadata) = entry
                    .and_then(|entry| Ok((entry.path(), entry.metadata()?)))
                    .doing(DOING)?;
                let path = RelPath::new(found.strip_prefix(&self.path).unwrap_or(&found))?;
                if metadata.is_dir() && start.tree.get(&path).is_some_and(Entry::is_dir) {
                    folders.push(found);
                } else if self.stamps.get(&path) == Some(&stamp(&metadata)) {
                    intact.insert(path, stamp(&metadata));
                } else {
                    snapshot::remove_all(&found)?;
                }
            }
        }
        let missing = start
            .tree
            .iter()
            .filter(|(path, _)| !intact.contains_key(path));
        let missing: Tree = missing
            .map(|(path, entry)| (path.clone(), entry.clone()))
            .collect();
        snapshot::restore(&missing, &start.store, &self.path)?;
        let leaves = missing
            .into_iter()
            .filter(|(_, entry)| !entry.is_dir())
            .map(|(path, _)| path);
        intact.extend(leaves.filter_map(|path| {
            let metadata = self.path.join(&path).symlink_metadata().ok()?;
            Some((path, stamp(&metadata)))
        }));
        self.stamps = intact;
        self.wait_for_tick()
    }

    /// File times advance in steps of some milliseconds. A change within the same step as the reset would go unseen.
    fn wait_for_tick(&mut self) -> Result<()> {
        let (clock, deadline) = (
            self.run_folder.path().join("clock"),
            Instant::now() + Duration::from_secs(3),
        );
        let now = || {
            fs::write(&clock, "tick")
                .and_then(|()| clock.metadata())
                .map(|now| stamp(&now))
                .doing(DOING)
        };
        let first = now()?;
        while now()? == first {
            if Instant::now() > deadline {
                // With no clock to go by, the next reset trusts nothing.
                self.stamps.clear();
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}
