//! Reading every object of a git repository, reachable or not, from its files.
//!
//! git itself is never run: it obeys the repository's configuration, which may be a stranger's. The formats are in
//! gitformat-pack(5).

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::sync::LazyLock;

use flate2::bufread::ZlibDecoder;
use regex::Regex;

use super::nested::{MOST_IN_MEMORY, past_limit};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Commit = 1,
    Tree = 2,
    Blob = 3,
    Tag = 4,
}

impl Kind {
    /// An object of an unknown kind is read as a file, so that it is still searched.
    fn find(is_it: impl Fn(&Self) -> bool) -> Self {
        [Self::Commit, Self::Tree, Self::Tag]
            .into_iter()
            .find(is_it)
            .unwrap_or(Self::Blob)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Tree => "tree",
            Self::Blob => "blob",
            Self::Tag => "tag",
        }
    }
}

/// In a pack, these numbers stand in place of a kind.
const OFFSET_DELTA: u8 = 6;
const ID_DELTA: u8 = 7;

/// The object files met in one archive, by repository.
#[derive(Default)]
pub(super) struct Repositories {
    pub by_folder: BTreeMap<String, Repository>,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Repository {
    loose: Vec<(Vec<u8>, Vec<u8>)>,
    /// By the hash in their name.
    packs: BTreeMap<String, Vec<u8>>,
    indexes: HashMap<String, Vec<u8>>,
}

impl Repositories {
    pub fn bundle(content: &[u8]) -> Self {
        let start = content
            .windows(6)
            .position(|bytes| bytes == b"\n\nPACK")
            .map_or(0, |at| at + 2);
        let packs = BTreeMap::from([("0".repeat(40), content[start..].to_vec())]);
        let repository = Repository {
            packs,
            ..Repository::default()
        };
        Self {
            by_folder: BTreeMap::from([("the bundle".to_owned(), repository)]),
            bytes: 0,
        }
    }

    /// Keeps a file of git's objects, and gives any other back.
    pub fn take(&mut self, path: &str, content: Vec<u8>) -> io::Result<Option<Vec<u8>>> {
        static OBJECTS: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"^(.*?)/?objects/(?:([0-9a-f]{2}/[0-9a-f]{38,62})|pack/\w+-([0-9a-f]{40,64})\.(pack|idx))$";
            Regex::new(pattern).expect("a built-in pattern")
        });
        let Some(parts) = OBJECTS.captures(path) else {
            return Ok(Some(content));
        };
        self.bytes += content.len() as u64;
        if self.bytes > MOST_IN_MEMORY {
            return Err(past_limit("it holds more than 1 GiB of git history"));
        }
        let repository = self.by_folder.entry(parts[1].to_owned()).or_default();
        match parts.get(2) {
            Some(id) => {
                let digits: Vec<u8> = id
                    .as_str()
                    .chars()
                    .filter_map(|c| Some(c.to_digit(16)? as u8))
                    .collect();
                repository.loose.push((
                    digits
                        .chunks_exact(2)
                        .map(|pair| pair[0] << 4 | pair[1])
                        .collect(),
                    content,
                ));
            }
            None if &parts[4] == "pack" => {
                _ = repository.packs.insert(parts[3].to_owned(), content)
            }
            None => _ = repository.indexes.insert(parts[3].to_owned(), content),
        }
        Ok(None)
    }
}

impl Repository {
    /// Each version of each file under its path, and each commit and tag; and what kept the rest from being read.
    pub fn objects(self, room: u64) -> (Vec<(String, Vec<u8>)>, Option<io::Error>) {
        let (objects, fault) = self.read(room);
        let searched = objects
            .into_iter()
            .filter(|object| object.kind != Kind::Tree);
        (
            searched
                .map(|object| (object.name, object.content))
                .collect(),
            fault,
        )
    }

    pub fn read(self, room: u64) -> (Vec<Object>, Option<io::Error>) {
        let mut objects = Objects {
            all: Vec::new(),
            by_id: HashMap::new(),
            room,
        };
        let mut faults = Vec::new();
        for (id, file) in &self.loose {
            faults.extend(objects.loose(id, file).err());
        }
        for (name, pack) in &self.packs {
            let ids = self
                .indexes
                .get(name)
                .and_then(|index| ids_by_offset(index, name.len() / 2));
            faults.extend(objects.pack(pack, &ids.unwrap_or_default(), name).err());
        }
        let paths = objects.paths();
        for Object { kind, id, name, .. } in &mut objects.all {
            let label = || {
                id.iter()
                    .take(4)
                    .fold(format!("{} ", kind.name()), |label, byte| {
                        format!("{label}{byte:02x}")
                    })
            };
            *name = paths
                .get(id)
                .filter(|_| *kind == Kind::Blob)
                .cloned()
                .unwrap_or_else(label);
        }
        (
            objects.all,
            faults
                .into_iter()
                .max_by_key(|fault| fault.kind() == io::ErrorKind::QuotaExceeded),
        )
    }
}

pub(super) struct Object {
    pub kind: Kind,
    /// Empty if the pack came without its index.
    pub id: Vec<u8>,
    /// A path that it had, or else its kind and the start of its id.
    pub name: String,
    /// The hash in the name of the pack that holds it.
    pub pack: Option<String>,
    pub content: Vec<u8>,
}

struct Objects {
    all: Vec<Object>,
    by_id: HashMap<Vec<u8>, usize>,
    room: u64,
}

impl Objects {
    fn loose(&mut self, id: &[u8], mut file: &[u8]) -> io::Result<()> {
        let mut content = self.inflate(&mut file)?;
        let header = content
            .iter()
            .position(|&byte| byte == 0)
            .ok_or_else(damaged)?;
        let kind = Kind::find(|kind| content.starts_with(kind.name().as_bytes()));
        content.drain(..=header);
        self.add(Object {
            kind,
            id: id.to_vec(),
            name: String::new(),
            pack: None,
            content,
        });
        Ok(())
    }

    fn pack(&mut self, pack: &[u8], ids: &HashMap<usize, &[u8]>, name: &str) -> io::Result<()> {
        let count = number(pack, 8)
            .filter(|_| pack.starts_with(b"PACK"))
            .ok_or_else(damaged)?;
        let (mut rest, mut by_offset) = (&pack[12..], HashMap::new());
        for _ in 0..count {
            let offset = pack.len() - rest.len();
            let kind = rest.first().ok_or_else(damaged)? >> 4 & 7;
            varint(&mut rest)?;
            let base = match kind {
                OFFSET_DELTA => {
                    let back = varint(&mut rest)?.iter().fold(usize::MAX, |sum, byte| {
                        sum.wrapping_add(1) << 7 | usize::from(byte & 127)
                    });
                    by_offset.get(&offset.wrapping_sub(back)).copied()
                }
                ID_DELTA => self
                    .by_id
                    .get(rest.split_off(..name.len() / 2).ok_or_else(damaged)?)
                    .copied(),
                _ => None,
            };
            let data = self.inflate(&mut rest)?;
            // A delta without its base is kept as it is: the text that it adds stands in it literally.
            let (kind, content) = match base {
                Some(base) => (
                    self.all[base].kind,
                    patch(&self.all[base].content, &data, &mut self.room)?,
                ),
                None => (Kind::find(|known| *known as u8 == kind), data),
            };
            by_offset.insert(offset, self.all.len());
            self.add(Object {
                kind,
                id: ids.get(&offset).map(|id| id.to_vec()).unwrap_or_default(),
                name: String::new(),
                pack: Some(name.to_owned()),
                content,
            });
        }
        Ok(())
    }

    fn add(&mut self, object: Object) {
        self.by_id.insert(object.id.clone(), self.all.len());
        self.all.push(object);
    }

    fn inflate(&mut self, stream: &mut &[u8]) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        ZlibDecoder::new(stream)
            .take(self.room + 1)
            .read_to_end(&mut content)?;
        spend(&mut self.room, content.len() + size_of::<Object>())?;
        Ok(content)
    }

    /// One path for each object that some tree names.
    fn paths(&self) -> HashMap<Vec<u8>, String> {
        const DEEPEST: usize = 64;
        let mut parents: HashMap<&[u8], (&[u8], &[u8])> = HashMap::new();
        for tree in self
            .all
            .iter()
            .filter(|object| object.kind == Kind::Tree && !object.id.is_empty())
        {
            let mut rest = &tree.content[..];
            // Each entry is `MODE NAME\0ID`.
            while let Some(end) = rest.iter().position(|&byte| byte == 0)
                && let Some((id, next)) = rest[end + 1..].split_at_checked(tree.id.len())
            {
                let name = rest[..end]
                    .splitn(2, |&byte| byte == b' ')
                    .last()
                    .unwrap_or_default();
                parents
                    .entry(id)
                    .or_insert((&tree.id, &name[..name.len().min(255)]));
                rest = next;
            }
        }
        let path = |id: &[u8]| {
            let steps =
                std::iter::successors(parents.get(id), |(tree, _)| parents.get(tree)).take(DEEPEST);
            let mut names: Vec<_> = steps
                .map(|(_, name)| String::from_utf8_lossy(name))
                .collect();
            names.reverse();
            names.join("/")
        };
        let ids = self
            .all
            .iter()
            .map(|object| &object.id)
            .filter(|id| parents.contains_key(&id[..]));
        ids.map(|id| (id.clone(), path(id))).collect()
    }
}

fn ids_by_offset(index: &[u8], id_length: usize) -> Option<HashMap<usize, &[u8]>> {
    const IDS: usize = 8 + 256 * 4;
    let count = number(
        index.get(..IDS).filter(|_| index.starts_with(b"\xfftOc"))?,
        IDS - 4,
    )?;
    let offsets = IDS + count * (id_length + 4);
    let ids = index.get(IDS..IDS + count * id_length)?.chunks(id_length);
    ids.enumerate()
        .map(|(nth, id)| Some((number(index, offsets + nth * 4)?, id)))
        .collect()
}

fn patch(base: &[u8], mut delta: &[u8], room: &mut u64) -> io::Result<Vec<u8>> {
    // The sizes before and after.
    varint(&mut delta)?;
    varint(&mut delta)?;
    let mut result = Vec::new();
    while let Some(&command) = delta.split_off_first() {
        let piece = if command & 128 == 0 {
            delta.split_off(..usize::from(command))
        } else {
            // Each set bit announces one byte: four of the offset, three of the size.
            let mut fields = 0;
            for bit in (0..7).filter(|bit| command >> bit & 1 == 1) {
                fields |= u64::from(*delta.split_off_first().ok_or_else(damaged)?) << (8 * bit);
            }
            let (offset, size) = (fields as u32 as usize, (fields >> 32) as usize);
            base.get(offset..offset + if size == 0 { 1 << 16 } else { size })
        };
        let piece = piece.ok_or_else(damaged)?;
        spend(room, piece.len())?;
        result.extend_from_slice(piece);
    }
    Ok(result)
}

/// Takes bytes up to the first one whose top bit is clear.
fn varint<'a>(bytes: &mut &'a [u8]) -> io::Result<&'a [u8]> {
    bytes
        .iter()
        .position(|byte| byte & 128 == 0)
        .and_then(|last| bytes.split_off(..=last))
        .ok_or_else(damaged)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn spend(room: &mut u64, bytes: usize) -> io::Result<()> {
    let left = room.checked_sub(bytes as u64);
    *room = left.unwrap_or(0);
    left.map(drop)
        .ok_or_else(|| past_limit("it unpacks to more than 1 GiB"))
}

fn damaged() -> io::Error {
    io::Error::other("a git object is damaged")
}
