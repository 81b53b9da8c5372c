use std::sync::Arc;
use std::time::{Duration, SystemTime};

use snapshot::{
    Entry, Limits, Rules, Skip, Store, capture, capture_file, rescan, rescan_paths, restore,
};

use crate::{bash, folder, path, summary, text, tree, without_privileges};

#[test]
fn links_fifos_and_odd_names_survive_a_round_trip() {
    let dir = folder(
        r"mkdir empty; echo a > $'caf\xe9'; echo b > $'new\nline'; echo c > run; chmod 750 run; touch -d @1000.5 run
          ln -s missing dangling; ln -s . loop; ln -s /etc away; mkfifo pipe",
    );
    let (store, copy) = (Store::temporary().unwrap(), tempfile::tempdir().unwrap());
    let captured = capture(dir.path(), &store, &Rules::default(), |_| {}).unwrap();
    assert_eq!(
        captured.skipped,
        [snapshot::Skipped {
            path: path("pipe"),
            why: Skip::Special
        }]
    );
    restore(&captured.tree, &store, copy.path()).unwrap();
    let listing = r"find . -mindepth 1 ! -name pipe \( -type f -printf '%T@ %s ' -o -true \) -printf '%y %m %l %p\0' | sort -z | cat -v";
    assert_eq!(bash(copy.path(), listing), bash(dir.path(), listing));
}

#[test]
fn only_real_dependency_and_build_folders_are_borrowed() {
    let dir = folder(
        "mkdir -p web/node_modules/x rust/target/debug env/bin data/target data/node_modules data/vendor data/.venv dist
         touch web/package.json rust/Cargo.toml env/pyvenv.cfg data/target/a data/node_modules/a dist/report.pdf
         echo dist > .gitignore",
    );
    let captured = capture(
        dir.path(),
        &Store::temporary().unwrap(),
        &Rules::workspace(),
        |_| {},
    )
    .unwrap();
    assert_eq!(
        captured.borrowed,
        ["env", "rust/target", "web/node_modules"].map(path)
    );
    for kept in [
        "data/target/a",
        "data/node_modules/a",
        "data/vendor",
        "data/.venv",
        "dist/report.pdf",
    ] {
        assert!(captured.tree.contains_key(&path(kept)), "{kept}");
    }
    assert!(!captured.tree.contains_key(&path("web/node_modules")));
}

#[test]
fn too_much_is_refused_before_anything_is_stored() {
    let (dir, store) = (
        folder("mkdir d; seq 9 > a; seq 8 > d/b"),
        Store::temporary().unwrap(),
    );
    for (limits, words) in [
        (
            Limits {
                files: 2,
                ..Limits::default()
            },
            "more than 2 files",
        ),
        (
            Limits {
                total_size: 20,
                ..Limits::default()
            },
            "MiB",
        ),
    ] {
        let error = capture(
            dir.path(),
            &store,
            &Rules {
                limits,
                ..Rules::default()
            },
            |_| {},
        )
        .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(store.hashes().unwrap(), []);
}

#[test]
fn a_large_file_is_left_out_at_the_start_but_counts_when_made() {
    let (dir, store) = (folder("seq 100 > old"), Store::temporary().unwrap());
    let rules = Rules {
        limits: Limits {
            file_size: 99,
            ..Limits::default()
        },
        ..Rules::default()
    };
    let start = capture(dir.path(), &store, &rules, |_| {}).unwrap();
    assert_eq!(
        (start.tree.len(), start.skipped[0].why),
        (0, Skip::TooLarge { size: 292 })
    );

    let made = |script| {
        bash(dir.path(), script);
        rescan(dir.path(), &start.tree, &store, &rules).unwrap()
    };
    let first = made("mv old new");
    assert_eq!(summary(&first), "+new");
    assert_eq!(made("seq 100 > new"), first);
    assert_ne!(made("seq 100 | tac > new"), first);
}

#[test]
fn unreadable_files_are_reported_and_closing_one_deletes_nothing() {
    let dir = folder(
        "mkdir shut open; touch shut/a open/a; echo x > hidden; echo y > plain; chmod 0 shut hidden",
    );
    without_privileges(|| {
        let store = Store::temporary().unwrap();
        let start = capture(dir.path(), &store, &Rules::default(), |_| {}).unwrap();
        let skipped: Vec<_> = start
            .skipped
            .iter()
            .map(|skipped| (skipped.path.to_string(), skipped.why))
            .collect();
        assert_eq!(
            skipped,
            [
                ("hidden".into(), Skip::Unreadable),
                ("shut".into(), Skip::Unreadable)
            ]
        );

        bash(dir.path(), "rm -f hidden; chmod 0 open plain");
        let changes = rescan(dir.path(), &start.tree, &store, &Rules::default()).unwrap();
        assert_eq!(summary(&changes), "~open ~plain");
        assert_eq!(
            changes[1].after.as_ref().unwrap().hash(),
            start.tree[&path("plain")].hash()
        );
    });
    bash(dir.path(), "chmod 700 shut open");
}

#[test]
fn a_rescan_trusts_stat_only_for_inodes_that_nothing_touched() {
    let dir = folder(
        "mkdir a b; echo 1 > a/f; echo 2 > b/f; echo 3 > edited; echo 4 > same; touch -d @5 a/f b/f edited",
    );
    let store = Store::temporary().unwrap();
    let mut known = tree(dir.path(), &store);
    // A wrong hash shows whether the file is read again.
    let Some(Entry::File { hash, .. }) = known.get_mut(&path("same")) else {
        panic!("not a file")
    };
    *hash = store.put(b"?\n").unwrap();
    // File times tick coarsely. The two seconds undo the slack that a rescan allows for that.
    bash(
        dir.path(),
        "until touch tick && [ tick -nt same ] && [ \"$(stat -c %.9Z tick)\" != \"$(stat -c %.9Z edited)\" ]; do :; done",
    );
    let known_at = dir
        .path()
        .join("tick")
        .metadata()
        .unwrap()
        .modified()
        .unwrap()
        + Duration::from_secs(2);

    bash(
        dir.path(),
        "rm tick; echo 9 > edited; touch -d @5 edited; mv a c; mv b a; mv c b",
    );
    let changes = |known_at: Option<SystemTime>| {
        summary(
            &rescan(
                dir.path(),
                &known,
                &store,
                &Rules {
                    known_at,
                    ..Rules::default()
                },
            )
            .unwrap(),
        )
    };
    assert_eq!(changes(Some(known_at)), "~a/f ~b/f ~edited");
    assert_eq!(changes(None), "~a/f ~b/f ~edited ~same");
}

#[test]
fn a_named_path_is_not_reached_through_a_link() {
    let (dir, store) = (
        folder("mkdir a elsewhere; echo 1 > a/f; echo 2 > elsewhere/f"),
        Store::temporary().unwrap(),
    );
    let known = tree(dir.path(), &store);
    bash(dir.path(), "rm -r a; ln -s elsewhere a; touch unnamed");
    assert_eq!(
        summary(
            &rescan_paths(
                dir.path(),
                &[path("a/f")],
                &known,
                &store,
                &Rules::default()
            )
            .unwrap()
        ),
        "~a -a/f"
    );
}

#[test]
fn the_filter_sees_whole_lines_of_a_file_of_any_size() {
    let dir = folder("echo abcdef > small; yes abcdef | head -n 700000 > large; ln -s small link");
    let filter: snapshot::Filter = Arc::new(|_, piece| {
        Some(b"x\n".repeat(piece.chunks(7).filter(|line| line == b"abcdef\n").count()))
    });
    let (store, rules) = (
        Store::temporary().unwrap(),
        Rules {
            filter: Some(filter),
            ..Rules::default()
        },
    );
    let mut reports = Vec::new();
    let tree = capture(dir.path(), &store, &rules, |progress| {
        reports.push((progress.done, progress.total))
    })
    .unwrap()
    .tree;
    assert!(text(&tree, &store, "large") == "x\n".repeat(700_000));
    assert_eq!(text(&tree, &store, "small"), "x\n");
    assert_eq!(reports, [(2, 2)]);
    assert_eq!(
        capture_file(&dir.path().join("link"), &store, &rules)
            .unwrap()
            .as_ref(),
        tree.get(&path("small"))
    );
    assert_eq!(capture_file(dir.path(), &store, &rules).unwrap(), None);
}
