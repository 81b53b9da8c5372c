use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use proptest::prelude::*;
use snapshot::{
    Change, Entry, RelPath, Store, Tree, apply, diff, is_cache, net, remove_all, restore,
    write_changes,
};

use crate::{bash, folder, path, seeded, text, tree, without_privileges};

#[test]
fn a_path_never_leaves_its_root() {
    for bad in ["", ".", "/etc", "..", "a/../b", "a\0b"] {
        assert!(RelPath::new(bad).is_err(), "{bad:?}");
    }
    assert!(serde_json::from_str::<RelPath>(r#"".\u00002e/x""#).is_err());
    assert_eq!(path("./a//b/"), path("a/b"));
    assert!(path("a/b").starts_with(&path("a")) && !path("ab").starts_with(&path("a")));
}

#[test]
fn caches_and_swap_files_are_told_from_results() {
    for cache in [
        "src/__pycache__/a.pyc",
        ".pytest_cache",
        "docs/.a.md.swp",
        "a.txt~",
        "#a#",
        ".#a",
    ] {
        assert!(is_cache(&path(cache)), "{cache}");
    }
    for result in [
        "a.txt.bak",
        "movie.swf",
        "dist/a.pyc",
        "cache/a",
        "~",
        "notes#",
        ".gitignore",
    ] {
        assert!(!is_cache(&path(result)), "{result}");
    }
}

#[test]
fn nothing_is_written_or_deleted_through_a_link() {
    let dir = folder(
        "mkdir outside copy; echo mine > outside/file; ln -s ../outside copy/a; ln -s ../outside/file copy/b",
    );
    let (store, copy) = (Store::temporary().unwrap(), dir.path().join("copy"));
    let file = store.file(b"theirs", 0o644).unwrap();
    let set = |at: &str, after: Option<&Entry>| Change {
        path: path(at),
        before: None,
        after: after.cloned(),
    };
    let link = Entry::Link {
        target: "../outside".into(),
    };

    let changes = [
        set("a/file", None),
        set("b", Some(&file)),
        set("a/file", Some(&file)),
        set("a", Some(&link)),
        set("a/file", Some(&file)),
    ];
    write_changes(&changes, &store, &copy).unwrap();
    assert_eq!(text(&tree(&copy, &store), &store, "a/file"), "theirs");
    assert!(
        restore(
            &Tree::from([(path("c"), link), (path("c/file"), file)]),
            &store,
            &copy
        )
        .is_err()
    );
    assert_eq!(
        bash(dir.path(), "ls outside; cat outside/file"),
        "file\nmine\n"
    );
}

#[test]
fn read_only_folders_are_restored_changed_and_removed() {
    without_privileges(|| {
        let (dir, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
        let (copy, file) = (dir.path().join("copy"), store.file(b"x", 0o444).unwrap());
        let mut wanted = Tree::from([
            (path("a"), Entry::Dir { mode: 0o555 }),
            (path("a/old"), file.clone()),
        ]);
        restore(&wanted, &store, &copy).unwrap();
        let changes = [Change {
            path: path("a/new"),
            before: None,
            after: Some(file),
        }];
        write_changes(&changes, &store, &copy).unwrap();
        apply(&mut wanted, &changes);
        assert_eq!(tree(&copy, &store), wanted);
        remove_all(&copy).unwrap();
        assert!(!copy.exists());
    });
}

/// Paths from so few names that they often collide and nest.
fn steps() -> impl Strategy<Value = Vec<(String, u8)>> {
    prop::collection::vec(("(a|a-b|b)(/(a|a-b|b)){0,2}", 0..6u8), 0..16)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_name_survives_json_and_sorts_by_components(names in prop::collection::vec(prop::collection::vec(prop::sample::select(&b"a-./\\\xff\xc3\xa9\n"[..]), 1..8), 2)) {
        let paths: Vec<RelPath> = names.iter().filter_map(|name| RelPath::new(OsStr::from_bytes(name)).ok()).collect();
        prop_assert_eq!(&serde_json::from_str::<Vec<RelPath>>(&serde_json::to_string(&paths).unwrap()).unwrap(), &paths);
        if let [a, b] = &paths[..] {
            prop_assert_eq!(a.cmp(b), a.as_path().cmp(b.as_path()));
        }
    }

    #[test]
    fn changes_mean_the_same_in_memory_on_disk_and_folded(steps in steps()) {
        let (dir, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
        let (mut model, mut history) = (Tree::new(), Vec::new());
        for (at, kind) in steps {
            let after = match kind {
                0 => None,
                1 => Some(Entry::Dir { mode: 0o700 }),
                2 => Some(Entry::Link { target: "a".into() }),
                _ => Some(store.file(&[kind], 0o640).unwrap()),
            };
            let (before, change) = (model.clone(), [Change { path: path(&at), before: None, after }]);
            apply(&mut model, &change);
            write_changes(&change, &store, dir.path()).unwrap();
            history.extend(diff(&before, &model));
        }
        prop_assert_eq!(&tree(dir.path(), &store), &model);
        prop_assert_eq!(net(&history), diff(&Tree::new(), &model));
    }
}
