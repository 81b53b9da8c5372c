//! The two files behind a store: `content`, every object end to end, and `index`, where each one lies.
//!
//! Both only grow. Content is written before its index record, so a crash or a full disk can leave unused bytes or
//! part of a record, but never a record without its content. A lock on the index keeps writers apart.

use std::collections::HashMap;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use crate::error::Context;
use crate::{Error, Hash, Result};

const MAGIC: &[u8; 12] = b"skillrec-cas";
const VERSION: u32 = 1;
const HEADER: u64 = 16;
const RECORD: usize = 48;
/// The offset of a record that withdraws an earlier one.
const ERASED: u64 = u64::MAX;
const BLOCK: usize = 1 << 18;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub offset: u64,
    pub size: u64,
}

pub(crate) struct Pack {
    pub content: Arc<File>,
    index: File,
    /// How much of the index file `extents` reflects.
    indexed: u64,
    extents: HashMap<Hash, Extent>,
}

impl Pack {
    pub fn open(dir: &Path) -> Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(dir)
            .doing("create the store", dir)?;
        let open = |name| {
            let path = dir.join(name);
            OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .mode(0o600)
                .open(&path)
                .doing("open", &path)
        };
        let mut pack = Self::new(open("content")?, open("index")?).doing("open the store", dir)?;
        let mut header = [0; HEADER as usize];
        pack.index
            .read_exact_at(&mut header, 0)
            .doing("read the store", dir)?;
        let [magic @ .., a, b, c, d] = header;
        if magic != *MAGIC {
            return Err(Error::NotAStore(dir.to_owned()));
        }
        let found = u32::from_le_bytes([a, b, c, d]);
        common::version::check(found, VERSION).map_err(|_| Error::Newer {
            path: dir.to_owned(),
            found,
        })?;
        pack.catch_up().doing("read the store", dir).map(|()| pack)
    }

    pub fn new(content: File, index: File) -> io::Result<Self> {
        if index.metadata()?.len() < HEADER {
            // Two processes that race here write the same bytes.
            index.write_all_at(&[&MAGIC[..], &VERSION.to_le_bytes()].concat(), 0)?;
        }
        Ok(Self {
            content: Arc::new(content),
            index,
            indexed: HEADER,
            extents: HashMap::new(),
        })
    }

    pub fn find(&mut self, hash: &Hash) -> io::Result<Option<Extent>> {
        if !self.extents.contains_key(hash) {
            self.catch_up()?;
        }
        Ok(self.extents.get(hash).copied())
    }

    pub fn hashes(&mut self) -> io::Result<Vec<Hash>> {
        self.catch_up()?;
        Ok(self.extents.keys().copied().collect())
    }

    /// Stores the objects that are new, in two writes however many they are.
    pub fn append(&mut self, objects: &[(Hash, &[u8])]) -> io::Result<()> {
        self.locked(|pack, end| {
            let (mut bytes, mut added) = (Vec::new(), HashMap::new());
            for (hash, content) in objects {
                if !pack.extents.contains_key(hash) && !added.contains_key(hash) {
                    added.insert(
                        *hash,
                        Extent {
                            offset: end + bytes.len() as u64,
                            size: content.len() as u64,
                        },
                    );
                    bytes.extend_from_slice(content);
                }
            }
            pack.content
                .write_all_at(&bytes, end)
                .inspect_err(|_| pack.give_back(end))?;
            pack.record(added)
        })
    }

    pub fn append_stream(&mut self, source: &mut dyn Read) -> io::Result<(Hash, u64)> {
        self.locked(|pack, offset| {
            let (hash, size) = pack
                .copy_in(source, offset)
                .inspect_err(|_| pack.give_back(offset))?;
            if pack.extents.contains_key(&hash) {
                pack.give_back(offset);
            } else {
                pack.record([(hash, Extent { offset, size })])?;
            }
            Ok((hash, size))
        })
    }

    /// Overwrites objects with zeros, which needs no free space, and then withdraws their records.
    pub fn erase(&mut self, hashes: &[Hash]) -> io::Result<()> {
        self.locked(|pack, _| {
            let zeros = vec![0; BLOCK];
            for extent in hashes.iter().filter_map(|hash| pack.extents.get(hash)) {
                for done in (0..extent.size).step_by(BLOCK) {
                    let length = (extent.size - done).min(BLOCK as u64) as usize;
                    pack.content
                        .write_all_at(&zeros[..length], extent.offset + done)?;
                }
            }
            pack.record(hashes.iter().map(|hash| {
                (
                    *hash,
                    Extent {
                        offset: ERASED,
                        size: 0,
                    },
                )
            }))
        })
    }

    pub fn sync(&self) -> io::Result<()> {
        self.content.sync_data()?;
        self.index.sync_data()
    }

    /// Runs `write` as the only writer, giving it the end of the content.
    fn locked<T>(&mut self, write: impl FnOnce(&mut Self, u64) -> io::Result<T>) -> io::Result<T> {
        self.index.lock()?;
        let result = self
            .catch_up()
            .and_then(|()| self.content.metadata())
            .and_then(|file| write(self, file.len()));
        self.index.unlock()?;
        result
    }

    fn copy_in(&self, source: &mut dyn Read, offset: u64) -> io::Result<(Hash, u64)> {
        let (mut hasher, mut block) = (blake3::Hasher::new(), Vec::with_capacity(BLOCK));
        while source.take(BLOCK as u64).read_to_end(&mut block)? > 0 {
            self.content.write_all_at(&block, offset + hasher.count())?;
            hasher.update(&block);
            block.clear();
        }
        Ok((hasher.finalize().into(), hasher.count()))
    }

    /// Frees bytes that no record names. Failing to do so wastes space and harms nothing.
    fn give_back(&self, end: u64) {
        let _ = self.content.set_len(end);
    }

    fn record(&mut self, extents: impl IntoIterator<Item = (Hash, Extent)>) -> io::Result<()> {
        let mut records = Vec::new();
        for (hash, extent) in extents {
            records.extend_from_slice(&hash.0);
            records.extend_from_slice(&extent.offset.to_le_bytes());
            records.extend_from_slice(&extent.size.to_le_bytes());
        }
        // This also overwrites part of a record that a crash left.
        self.index.write_all_at(&records, self.indexed)?;
        self.take_in(&records);
        Ok(())
    }

    /// Reads the records that other processes added.
    fn catch_up(&mut self) -> io::Result<()> {
        let mut records =
            vec![0; self.index.metadata()?.len().saturating_sub(self.indexed) as usize];
        self.index.read_exact_at(&mut records, self.indexed)?;
        self.take_in(&records);
        Ok(())
    }

    fn take_in(&mut self, records: &[u8]) {
        for record in records.as_chunks::<RECORD>().0 {
            let number = |at: usize| u64::from_le_bytes(std::array::from_fn(|i| record[at + i]));
            let hash = Hash(std::array::from_fn(|i| record[i]));
            match number(32) {
                ERASED => self.extents.remove(&hash),
                offset => self.extents.insert(
                    hash,
                    Extent {
                        offset,
                        size: number(40),
                    },
                ),
            };
            self.indexed += RECORD as u64;
        }
    }
}
