//! What git's index holds, apart from the file times that any `git status` rewrites.

use snapshot::{Entry, Hash, Store};
use verifier::replay::Location;

use crate::Result;
use crate::evidence::in_git;

/// An entry begins with times, a device and an inode, which mean nothing. Then come its mode, more
/// of the same, and its id.
const MODE: std::ops::Range<usize> = 24..28;
const ID_AND_FLAGS: std::ops::Range<usize> = 40..62;
const HAS_MORE_FLAGS: u8 = 0x40;

/// A digest of the staged paths and contents, if `at` is a git index in a version that lists whole
/// paths.
pub fn staged_digest(at: &Location, entry: Option<&Entry>, store: &Store) -> Result<Option<Hash>> {
    let Some(hash) = entry
        .and_then(Entry::hash)
        .filter(|_| in_git(at.path()) && at.path().ends_with("index"))
    else {
        return Ok(None);
    };
    Ok(staged(&store.read(hash)?).map(|staged| Hash::of(&staged)))
}

fn staged(index: &[u8]) -> Option<Vec<u8>> {
    let (header, mut rest) = index.split_at_checked(12)?;
    let count = u32::from_be_bytes(header[8..].try_into().ok()?);
    let mut staged =
        matches!(header[..8], [b'D', b'I', b'R', b'C', 0, 0, 0, 2 | 3]).then(Vec::new)?;
    for _ in 0..count {
        let more = if rest.get(ID_AND_FLAGS.end - 2)? & HAS_MORE_FLAGS == 0 {
            0
        } else {
            2
        };
        let name_end = ID_AND_FLAGS.end
            + more
            + rest
                .get(ID_AND_FLAGS.end + more..)?
                .iter()
                .position(|byte| *byte == 0)?;
        staged.extend(
            rest[MODE]
                .iter()
                .chain(&rest[ID_AND_FLAGS.start..=name_end]),
        );
        rest = rest.get((name_end + 8) & !7..)?;
    }
    Some(staged)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::staged;

    #[test]
    fn only_what_is_staged_counts() {
        let folder = tempfile::tempdir().unwrap();
        let after = |script: &str| {
            assert!(
                std::process::Command::new("bash")
                    .args(["-ec", script])
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success()
            );
            staged(&std::fs::read(folder.path().join(".git/index")).unwrap()).unwrap()
        };
        let first = after("git init -q; echo a > a; echo b > a-longer-name; git add .");
        assert_eq!(after("touch -d yesterday a; git status >/dev/null"), first);
        assert_ne!(after("echo c > a-longer-name; git add ."), first);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_bytes_make_it_panic_or_grow(count in any::<u8>(), rest in prop::collection::vec(any::<u8>(), 0..300)) {
            let index = [b"DIRC\0\0\0\x02\0\0\0".as_slice(), &[count % 4], &rest].concat();
            prop_assert!(staged(&index).unwrap_or_default().len() <= rest.len());
        }
    }
}
