use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use proptest::prelude::*;
use snapshot::archive::{pack, unpack, unpack_within};
use snapshot::{Entry, Limits, Store, Tree};
use tar::EntryType::{self, Char, GNULongName, GNUSparse, Link, Regular, Symlink};

use crate::{bash, folder, path, seeded, text, tree};

/// A member with any name, which the tar crate would refuse to write. `data` is a link's target or the content.
fn member(kind: EntryType, name: &str, data: &str) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    let content = if matches!(kind, Link | Symlink) {
        header.set_link_name_literal(data).map(|()| "").unwrap()
    } else {
        data
    };
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o4755);
    header.set_size(content.len() as u64);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), content.as_bytes()].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn read(tar: &[u8], limits: Limits) -> snapshot::Result<Tree> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut gzip = GzEncoder::new(&file, flate2::Compression::fast());
    gzip.write_all(tar).unwrap();
    gzip.finish().unwrap();
    unpack_within(file.path(), &Store::temporary().unwrap(), limits)
}

#[test]
fn an_archive_keeps_everything_and_the_system_tar_agrees() {
    let dir = folder(
        r#"mkdir -p t/empty; cd t; long=$(printf 'n%.0s' {1..150}); mkdir $long; echo a > $long/$long; echo b > $'caf\xe9'
           echo c > run; chmod 750 run; touch -d @1000.000000005 run; ln -s a//./b/ odd; ln -s $long/$long far"#,
    );
    let (store, file) = (Store::temporary().unwrap(), dir.path().join("t.tar.gz"));
    let start = tree(&dir.path().join("t"), &store);
    pack(&start, &store, &file).unwrap();
    let (first, unpacked) = (fs::read(&file).unwrap(), unpack(&file, &store).unwrap());
    assert_eq!(unpacked, start);
    assert!(matches!(
        unpacked[&path("run")],
        Entry::File {
            modified: 1_000_000_000_005,
            ..
        }
    ));
    pack(&unpacked, &store, &file).unwrap();
    assert!(fs::read(&file).unwrap() == first);

    bash(
        dir.path(),
        "mkdir out; tar -xpzf t.tar.gz -C out; ln t/run t/hard; tar -czf theirs.tar.gz -C t .",
    );
    assert_eq!(tree(&dir.path().join("out"), &store), start);
    let fresh = Store::temporary().unwrap();
    let theirs = unpack(&dir.path().join("theirs.tar.gz"), &fresh).unwrap();
    assert_eq!(theirs, tree(&dir.path().join("t"), &store));
    assert_eq!(text(&theirs, &fresh, "hard"), "c\n");
}

#[test]
fn a_member_that_could_escape_is_refused() {
    let file = |name| member(Regular, name, "x");
    for (members, why) in [
        (vec![file("../a")], "outside the folder"),
        (vec![file("/a")], "outside the folder"),
        (
            vec![member(Symlink, "a", ".."), file("a/b")],
            "below a link",
        ),
        (vec![file("a/b"), member(Symlink, "a", "..")], "twice"),
        (vec![member(Symlink, "a", "../b"), file("a")], "twice"),
        (
            vec![member(Link, "a", "../b")],
            "hard link to no earlier file",
        ),
        (vec![member(Char, "a", "")], "not a file"),
        (vec![member(GNUSparse, "a", "")], "refused"),
    ] {
        let error = read(&members.concat(), Limits::default())
            .unwrap_err()
            .to_string();
        assert!(error.contains(why), "{error}");
    }
    let setuid = read(&file("a"), Limits::default()).unwrap();
    assert!(matches!(
        setuid[&path("a")],
        Entry::File { mode: 0o755, .. }
    ));
}

#[test]
fn an_archive_cannot_unpack_without_bound() {
    let limits = Limits {
        file_size: 1 << 20,
        files: 10,
        total_size: 2 << 20,
    };
    let large = member(Regular, "a", &"0".repeat(1 << 20));
    for (members, why) in [
        (
            vec![member(Regular, "a", &"0".repeat((1 << 20) + 1))],
            "larger than 1 MiB",
        ),
        (
            vec![large, member(Link, "b", "a"), member(Link, "c", "a")],
            "more than 2 MiB",
        ),
        (
            vec![member(Regular, &"a/".repeat(11)[..21], "")],
            "more than 10 files",
        ),
        (
            vec![member(EntryType::Directory, "a", ""); 11],
            "more than 10 files",
        ),
        (
            vec![
                member(GNULongName, "x", &"n".repeat(1 << 20)),
                member(Regular, "a", ""),
            ],
            "headers",
        ),
        (vec![vec![0; 1 << 20]], "headers"),
    ] {
        let error = read(&members.concat(), limits).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn a_damaged_archive_is_named_as_such() {
    let dir = folder(
        "seq 9000 > a; tar -czf whole a; head -c 2000 whole > cut; head -c -4 whole > end; truncate -s 5M b; tar -czf - b | head -c 2000 > large; echo text > text; touch empty; mkfifo pipe",
    );
    for name in ["cut", "large", "end", "text", "empty", "pipe"] {
        let error = unpack(&dir.path().join(name), &Store::temporary().unwrap())
            .unwrap_err()
            .to_string();
        assert!(error.contains(&format!("{name} is refused")), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn whatever_is_accepted_is_a_proper_tree(members in prop::collection::vec((prop::sample::select(&b"01255xgLK"[..]), "(\\.\\./|/|\\./)?[ab](/[ab])?", "[ab.]{0,3}"), 0..5)) {
        let tar: Vec<u8> = members.iter().flat_map(|(kind, name, data)| member(EntryType::new(*kind), name, data)).collect();
        let tree = read(&tar, Limits::default()).unwrap_or_default();
        prop_assert!(tree.keys().flat_map(|path| path.parents()).all(|parent| tree[&parent].is_dir()));
    }
}
