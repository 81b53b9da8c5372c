//! File content, by hash.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Context;
use crate::filtered::{Filtered, PIECE};
use crate::pack::{Extent, Pack};
use crate::{Entry, Error, Hash, Result};

/// Clones share one store. Threads and processes may use it at the same time.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    /// For messages only: the files of a temporary store have no name.
    dir: PathBuf,
    pack: Mutex<Pack>,
    lower: Option<Store>,
}

impl Store {
    /// Opens the store in `dir`, or creates it, for its owner's eyes only.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        Ok(Self(Arc::new(Inner {
            dir: dir.to_owned(),
            pack: Mutex::new(Pack::open(dir)?),
            lower: None,
        })))
    }

    /// A store that goes with its last clone, even if the process is killed.
    pub fn temporary() -> Result<Self> {
        Self::unnamed(None)
    }

    /// A temporary store whose reads fall through to this one.
    pub fn layered(&self) -> Result<Self> {
        Self::unnamed(Some(self.clone()))
    }

    fn unnamed(lower: Option<Store>) -> Result<Self> {
        let dir = std::env::temp_dir();
        let create = || Pack::new(tempfile::tempfile()?, tempfile::tempfile()?);
        let pack = Mutex::new(create().doing("create a temporary store in", &dir)?);
        Ok(Self(Arc::new(Inner { dir, pack, lower })))
    }

    pub fn put(&self, content: &[u8]) -> Result<Hash> {
        let hash = Hash::of(content);
        self.put_all(vec![(hash, content)])?;
        Ok(hash)
    }

    /// Stores `content` and describes it as a file.
    pub fn file(&self, content: &[u8], mode: u32) -> Result<Entry> {
        Ok(Entry::File {
            hash: self.put(content)?,
            size: content.len() as u64,
            mode,
            modified: 0,
        })
    }

    /// Stores content too large to hold in memory, and returns its hash and size.
    pub fn put_stream(&self, mut source: impl Read) -> Result<(Hash, u64)> {
        self.pack()
            .append_stream(&mut source)
            .doing("write to the store in", &self.0.dir)
    }

    /// Stores what `filter` makes of some content, as [`crate::Filter`] describes, and returns its hash and size.
    /// `None` if the filter leaves it as it is.
    pub fn rewrite(
        &self,
        hash: &Hash,
        filter: impl Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<Option<(Hash, u64)>> {
        let mut trial = Filtered::new(self.reader(hash)?, &filter);
        io::copy(&mut trial, &mut io::sink()).doing("read the store in", &self.0.dir)?;
        trial
            .changed
            .then(|| self.put_stream(Filtered::new(self.reader(hash)?, &filter)))
            .transpose()
    }

    fn put_all(&self, mut objects: Vec<(Hash, &[u8])>) -> Result<()> {
        if let Some(lower) = &self.0.lower {
            objects.retain(|(hash, _)| !lower.contains(hash));
        }
        self.pack()
            .append(&objects)
            .doing("write to the store in", &self.0.dir)
    }

    pub fn contains(&self, hash: &Hash) -> bool {
        self.locate(hash).is_ok()
    }

    pub fn read(&self, hash: &Hash) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        match self.reader(hash)?.read_to_end(&mut content) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Error::Damaged(*hash)),
            other => other
                .doing("read the store in", &self.0.dir)
                .map(|_| content),
        }
    }

    /// Streams content. The read that would end it fails instead if the bytes do not match their hash.
    pub fn reader(&self, hash: &Hash) -> Result<impl Read + Send + use<>> {
        let (file, left) = self.locate(hash)?;
        Ok(Reader {
            file,
            left,
            expected: *hash,
            hasher: blake3::Hasher::new(),
        })
    }

    /// Everything in this store, less its lower layers, in no order.
    pub fn hashes(&self) -> Result<Vec<Hash>> {
        self.pack().hashes().doing("read the store in", &self.0.dir)
    }

    /// Overwrites content, so that a secret in it is no longer in the store's files.
    pub fn erase(&self, hashes: &[Hash]) -> Result<()> {
        self.pack()
            .erase(hashes)
            .doing("erase from the store in", &self.0.dir)
    }

    /// Waits until what was stored is on the disk.
    pub fn sync(&self) -> Result<()> {
        self.pack()
            .sync()
            .doing("write to the store in", &self.0.dir)
    }

    fn locate(&self, hash: &Hash) -> Result<(Arc<File>, Extent)> {
        if let Some(Ok(found)) = self.0.lower.as_ref().map(|lower| lower.locate(hash)) {
            return Ok(found);
        }
        let mut pack = self.pack();
        let extent = pack
            .find(hash)
            .doing("read the store in", &self.0.dir)?
            .ok_or(Error::Missing(*hash))?;
        Ok((Arc::clone(&pack.content), extent))
    }

    fn pack(&self) -> MutexGuard<'_, Pack> {
        self.0.pack.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.0.dir).finish()
    }
}

/// Small objects on their way into a store, which takes many of them in the time of one.
pub(crate) struct Waiting<'a> {
    store: &'a Store,
    objects: Vec<(Hash, Vec<u8>)>,
    bytes: u64,
}

impl<'a> Waiting<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            objects: Vec::new(),
            bytes: 0,
        }
    }

    pub fn push(&mut self, hash: Hash, content: Vec<u8>) -> Result<()> {
        self.bytes += content.len() as u64;
        self.objects.push((hash, content));
        if self.bytes > PIECE {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.objects.is_empty() {
            self.store.put_all(
                self.objects
                    .iter()
                    .map(|(hash, content)| (*hash, &content[..]))
                    .collect(),
            )?;
        }
        *self = Self::new(self.store);
        Ok(())
    }
}

struct Reader {
    file: Arc<File>,
    left: Extent,
    expected: Hash,
    hasher: blake3::Hasher,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.size.min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..wanted], self.left.offset)?;
        self.hasher.update(&buffer[..count]);
        self.left = Extent {
            offset: self.left.offset + count as u64,
            size: self.left.size - count as u64,
        };
        if count == 0
            || (self.left.size == 0 && Hash::from(self.hasher.finalize()) != self.expected)
        {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                Error::Damaged(self.expected),
            ));
        }
        Ok(count)
    }
}
