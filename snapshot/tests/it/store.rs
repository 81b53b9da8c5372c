use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};

use snapshot::{Error, Hash, Store};

#[test]
fn a_store_is_private_and_keeps_equal_content_once() {
    let dir = tempfile::tempdir().unwrap();
    let place = dir.path().join("store");
    let store = Store::open(&place).unwrap();
    let hash = store.put(b"same").unwrap();
    assert_eq!(store.put_stream(&b"same"[..]).unwrap(), (hash, 4));
    assert_eq!(store.put(b"same").unwrap(), hash);
    assert_eq!(fs::read(place.join("content")).unwrap(), b"same");
    let mode = |name: &str| place.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode(""), mode("content"), mode("index")],
        [0o700, 0o600, 0o600]
    );
}

#[test]
fn writers_with_their_own_descriptors_see_each_other() {
    let dir = tempfile::tempdir().unwrap();
    let reader = Store::open(dir.path()).unwrap();
    let objects = |writer: usize| (0..200).map(move |n| format!("{writer}:{n}").repeat(n));
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let store = Store::open(dir.path()).unwrap();
            scope.spawn(move || {
                objects(writer).for_each(|object| _ = store.put(object.as_bytes()).unwrap())
            });
        }
    });
    for object in (0..4).flat_map(objects) {
        assert_eq!(
            reader.read(&Hash::of(object.as_bytes())).unwrap(),
            object.as_bytes()
        );
    }
}

#[test]
fn a_crash_at_any_byte_of_the_index_loses_only_the_unfinished_object() {
    for length in 0..=16 + 2 * 48 {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path()).unwrap();
        let (first, second) = (store.put(b"first").unwrap(), store.put(b"second").unwrap());
        fs::File::options()
            .write(true)
            .open(dir.path().join("index"))
            .unwrap()
            .set_len(length)
            .unwrap();

        let third = Store::open(dir.path()).unwrap().put(b"third").unwrap();
        let store = Store::open(dir.path()).unwrap();
        assert_eq!(
            [store.read(&first).is_ok(), store.read(&second).is_ok()],
            [length >= 64, length >= 112]
        );
        assert_eq!(store.read(&third).unwrap(), b"third");
    }
}

#[test]
fn a_full_disk_is_an_error_and_records_nothing() {
    let dir = tempfile::tempdir().unwrap();
    symlink("/dev/full", dir.path().join("content")).unwrap();
    let store = Store::open(dir.path()).unwrap();
    assert!(
        store
            .put(b"lost")
            .unwrap_err()
            .to_string()
            .contains("No space left")
    );
    assert!(store.put_stream(&b"lost"[..]).is_err());
    assert_eq!(Store::open(dir.path()).unwrap().hashes().unwrap(), []);
}

#[test]
fn damaged_content_is_never_handed_out() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let (flipped, cut) = (store.put(b"flipped").unwrap(), store.put(b"cut").unwrap());
    let content = fs::File::options()
        .write(true)
        .open(dir.path().join("content"))
        .unwrap();
    content.write_all_at(b"F", 0).unwrap();
    content.set_len(8).unwrap();
    assert!(matches!(store.read(&flipped), Err(Error::Damaged(_))));
    assert!(matches!(store.read(&cut), Err(Error::Damaged(_))));
}

#[test]
fn erased_content_leaves_the_file_and_can_be_stored_again() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    let (secret, other) = (store.put(b"secret").unwrap(), store.put(b"other").unwrap());
    store.erase(&[secret]).unwrap();
    assert_eq!(
        fs::read(dir.path().join("content")).unwrap(),
        b"\0\0\0\0\0\0other"
    );
    let store = Store::open(dir.path()).unwrap();
    assert_eq!(store.hashes().unwrap(), [other]);
    assert_eq!(
        store.read(&store.put(b"secret").unwrap()).unwrap(),
        b"secret"
    );
}

#[test]
fn a_layer_reads_through_and_writes_apart() {
    let lower = Store::temporary().unwrap();
    let upper = lower.layered().unwrap();
    let (old, new) = (lower.put(b"old").unwrap(), upper.put(b"new").unwrap());
    assert_eq!(upper.read(&old).unwrap(), b"old");
    assert!(matches!(lower.read(&new), Err(Error::Missing(_))));
}

#[test]
fn the_frozen_sample_is_read_and_a_newer_version_is_refused() {
    let index = include_bytes!("../samples/store-1/index");
    let open = |index: &[u8]| {
        let dir = tempfile::tempdir().unwrap();
        fs::write(
            dir.path().join("content"),
            include_bytes!("../samples/store-1/content"),
        )
        .unwrap();
        fs::write(dir.path().join("index"), index).unwrap();
        Store::open(dir.path())
    };
    let store = open(index).unwrap();
    assert_eq!(store.hashes().unwrap(), [Hash::of(b"other")]);
    assert_eq!(store.read(&Hash::of(b"other")).unwrap(), b"other");

    let newer = [&index[..12], &[2], &index[13..]].concat();
    assert!(
        open(&newer)
            .unwrap_err()
            .to_string()
            .contains("format version 2, which needs a newer skillrec")
    );
    assert!(matches!(
        open(b"some other program's index"),
        Err(Error::NotAStore(_))
    ));
}
