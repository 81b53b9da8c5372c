//! Checksums of a run's own files. An archive's bytes differ in every run, and so does the checksum published with it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::Read;
use std::rc::Rc;

use sha2::Digest;
use snapshot::{Hash, RelPath, Store};

/// Each algorithm's name, and the number of its hex digits.
pub(super) const ALGORITHMS: [(&str, usize); 4] =
    [("md5", 32), ("sha1", 40), ("sha256", 64), ("sha512", 128)];

/// The bytes of the files in an outcome. They are no part of what it means, so any two are equal.
#[derive(Clone, Default)]
pub(in crate::outcome) struct Contents {
    pub(in crate::outcome) store: Option<Store>,
    pub(in crate::outcome) hashes: BTreeMap<RelPath, Hash>,
}

impl PartialEq for Contents {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Contents {}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").finish_non_exhaustive()
    }
}

/// The files that have each checksum.
type Sums = HashMap<String, Vec<RelPath>>;

/// Works checksums out only when asked, since few results hold any.
pub(super) struct Checksums<'a> {
    contents: &'a Contents,
    known: RefCell<HashMap<&'static str, Rc<Sums>>>,
}

impl<'a> Checksums<'a> {
    pub(super) fn new(contents: &'a Contents) -> Self {
        Self {
            contents,
            known: RefCell::default(),
        }
    }

    pub(super) fn files_with(&self, algorithm: &'static str, sum: &str) -> Vec<RelPath> {
        let sums = Rc::clone(
            self.known
                .borrow_mut()
                .entry(algorithm)
                .or_insert_with(|| self.all(algorithm).into()),
        );
        sums.get(sum).cloned().unwrap_or_default()
    }

    fn all(&self, algorithm: &str) -> Sums {
        let sum_of = match algorithm {
            "md5" => hex::<md5::Md5>,
            "sha1" => hex::<sha1::Sha1>,
            "sha256" => hex::<sha2::Sha256>,
            _ => hex::<sha2::Sha512>,
        };
        let mut sums = Sums::new();
        for (path, hash) in &self.contents.hashes {
            let content = self
                .contents
                .store
                .as_ref()
                .and_then(|store| store.reader(hash).ok());
            let sum = content.and_then(|mut content| sum_of(&mut content));
            sum.into_iter()
                .for_each(|sum| sums.entry(sum).or_default().push(path.clone()));
        }
        sums
    }
}

fn hex<D: Digest>(content: &mut dyn Read) -> Option<String> {
    let (mut digest, mut buffer) = (D::new(), vec![0; 1 << 16]);
    loop {
        match content.read(&mut buffer).ok()? {
            0 => {
                return Some(
                    digest
                        .finalize()
                        .iter()
                        .map(|byte| format!("{byte:02x}"))
                        .collect(),
                );
            }
            count => digest.update(&buffer[..count]),
        }
    }
}

/// How a mask names a file. Its digits may be a date, so each becomes `#`.
pub(super) fn label(path: &RelPath) -> String {
    path.to_string()
        .replace(|c: char| !c.is_alphabetic() && !"./_- ".contains(c), "#")
}
