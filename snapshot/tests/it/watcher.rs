use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use snapshot::{Limits, Rules, Store, Watcher, apply};

use crate::{bash, folder, path, seeded, summary, tree};

fn watch(dir: &Path, rules: Rules) -> Watcher {
    let watcher = Watcher::start(dir, Store::temporary().unwrap(), rules, |_| {}).unwrap();
    assert!(watcher.is_watching());
    watcher
}

#[test]
fn each_call_reports_what_happened_since_the_last() {
    let dir = folder("mkdir src; echo 1 > src/a; echo '{}' > package.json");
    let mut watcher = watch(dir.path(), Rules::workspace());
    for (script, expected) in [
        ("cat src/a; touch src/a; echo x > gone; rm gone", ""),
        (
            "cp -p src/a ref; echo 2 > src/a; touch -r ref src/a; rm ref",
            "~src/a",
        ),
        (
            "mkdir -p new/deep; echo x > new/deep/f",
            "+new +new/deep +new/deep/f",
        ),
        (
            "mv new moved",
            "+moved +moved/deep +moved/deep/f -new -new/deep -new/deep/f",
        ),
        ("echo y > moved/deep/f", "~moved/deep/f"),
        ("ln src/a hard; echo 3 >> hard", "+hard ~src/a"),
        (
            "rm -r moved hard; ln -s src moved",
            "-hard ~moved -moved/deep -moved/deep/f",
        ),
        ("mkdir -p node_modules/x; touch node_modules/x/a", ""),
        ("touch node_modules/b; chmod 700 src", "~src"),
    ] {
        bash(dir.path(), script);
        assert_eq!(summary(&watcher.changes().unwrap()), expected, "{script}");
    }
    assert_eq!(watcher.borrowed(), [path("node_modules")]);
}

#[test]
fn only_the_changed_file_is_read() {
    let (dir, reads) = (
        folder("mkdir d; touch d/{1..50}"),
        Arc::new(AtomicUsize::new(0)),
    );
    let counter = Arc::clone(&reads);
    let filter: snapshot::Filter = Arc::new(move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        None
    });
    let mut watcher = watch(
        dir.path(),
        Rules {
            filter: Some(filter),
            ..Rules::default()
        },
    );
    assert_eq!(watcher.changes().unwrap(), []);
    bash(dir.path(), "echo x > d/7");
    assert_eq!(summary(&watcher.changes().unwrap()), "~d/7");
    assert_eq!(reads.load(Ordering::Relaxed), 51);
}

#[test]
fn a_change_is_found_although_its_event_was_lost() {
    let dir = folder("touch a b quiet; seq 100 > large");
    let mut watcher = watch(
        dir.path(),
        Rules {
            limits: Limits {
                file_size: 99,
                ..Limits::default()
            },
            ..Rules::default()
        },
    );
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    // The kernel merges equal events in a row.
    for name in ["a", "b"].iter().cycle().take(queue + 1) {
        fs::set_permissions(dir.path().join(name), fs::Permissions::from_mode(0o644)).unwrap();
    }
    bash(dir.path(), "echo x > quiet; mkdir late");
    assert_eq!(summary(&watcher.changes().unwrap()), "+late ~quiet");
    bash(dir.path(), "touch late/f");
    assert_eq!(summary(&watcher.changes().unwrap()), "+late/f");
}

#[test]
fn changes_outlive_a_failed_call() {
    let dir = folder("true");
    let mut watcher = watch(
        dir.path(),
        Rules {
            limits: Limits {
                files: 2,
                ..Limits::default()
            },
            ..Rules::default()
        },
    );
    bash(dir.path(), "touch a b c");
    assert!(watcher.changes().is_err());
    bash(dir.path(), "rm c");
    assert_eq!(summary(&watcher.changes().unwrap()), "+a +b");
}

#[test]
fn a_root_that_is_made_anew_is_watched_again() {
    let dir = folder("mkdir root; touch root/a");
    let mut watcher = watch(&dir.path().join("root"), Rules::default());
    for (script, expected) in [
        ("mv root old; mkdir root; touch root/b", "-a +b"),
        ("touch root/c old/d", "+c"),
    ] {
        bash(dir.path(), script);
        assert_eq!(summary(&watcher.changes().unwrap()), expected);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_reported_changes_always_add_up_to_the_disk(steps in prop::collection::vec((0..9u8, "[abc](/[ab]){0,2}", "[abc](/[ab]){0,2}"), 0..60)) {
        let (dir, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
        let mut watcher = watch(dir.path(), Rules::default());
        let mut model = watcher.tree().clone();
        for (n, (kind, a, b)) in steps.into_iter().chain([(8, String::new(), String::new())]).enumerate() {
            let (a, b) = (dir.path().join(a), dir.path().join(b));
            // Many of these fail, as they would at a prompt.
            let _ = match kind {
                0 | 1 => fs::create_dir_all(a),
                2 | 3 => fs::write(a, format!("{n:02}")),
                4 | 5 => fs::rename(a, b),
                6 => fs::remove_dir_all(&a).or_else(|_| fs::remove_file(a)),
                7 => symlink(b, a),
                _ => {
                    apply(&mut model, &watcher.changes().unwrap());
                    prop_assert_eq!(&model, &tree(dir.path(), &store));
                    prop_assert_eq!(&model, watcher.tree());
                    Ok(())
                }
            };
        }
    }
}
