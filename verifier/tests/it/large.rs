//! A large start state is layered, or its copy reused, and gives what a fresh copy gives.

use snapshot::Change;
use verifier::replay::{Job, Stage, Start, clear_cache};
use verifier::sandbox::Choice;

use crate::support::{World, clean, eventually, rel, under_both};

fn padded(world: &World, files: usize) -> Start {
    let (mut start, entry) = (world.start(), world.store.file(b"pad", 0o644).unwrap());
    start
        .tree
        .insert(rel("pad"), snapshot::Entry::Dir { mode: 0o755 });
    start
        .tree
        .extend((0..files).map(|n| (rel(&format!("pad/{n}")), entry.clone())));
    start
}

#[test]
fn a_large_start_state_gives_the_same_changes_as_a_small_one() {
    under_both(compare_large_with_small);
}

fn compare_large_with_small(world: &World) {
    world.bash("mkdir -p d/e k; for f in a b d/f d/e/g k/h; do echo $f >$f; done");
    let copied = world.stage();
    let layered = Stage::new(&world.sandbox, padded(world, 600)).unwrap();
    let system = clean(&layered.run(&world.job("stat -f -c %T .")).unwrap());
    assert!(!world.sandbox.has_layers() || system == "overlayfs\n");

    let change = |path, after| Change {
        path: rel(path),
        before: None,
        after,
    };
    let file = || world.store.file(b"set", 0o644).ok();
    let befores = [
        vec![],
        vec![
            change("b", None),
            change("d/e", None),
            change("k/n/m", file()),
            change("a", file()),
        ],
    ];
    for script in [
        "find . -path ./pad -prune -o -type f -print | sort | xargs tail",
        "echo x >>a; rm -f b; chmod 700 d; chmod 600 d/f; touch k/h; mkdir -p n/m; ln -s a n/m/l",
        "rm -r d; mkdir -p d/e; echo d/f >d/f",
        "rm -r d; echo x >d; rm a; mkdir a; echo x >a/x; chmod 0 k",
        "rm -r d; ln -s k d; mv a k/h; mkdir -p e/f",
        r#"python3 -c 'import os; os.rename("d", "moved")'"#,
        "mv d x; mv k d; mv x k; mkfifo p; ln a d/a; touch -r a r; echo A >a; touch -r r a",
        "touch -d 2001-01-01 k/h; mkdir -p node_modules; : >node_modules/.package-lock.json",
        "ls -I pad . d k; cat a; date -r k/h +%Y",
    ] {
        for before in &befores {
            let job = Job {
                before: before.clone(),
                ..world.job(script)
            };
            let (one, other) = (copied.run(&job).unwrap(), layered.run(&job).unwrap());
            assert_eq!(
                (clean(&other), world.changes(&other)),
                (clean(&one), world.changes(&one)),
                "{script}"
            );
        }
    }
}

#[test]
fn an_unpacked_start_state_is_used_again_without_its_store() {
    let world = World::new(Choice::Bubblewrap);
    let sandbox = world.sandbox.caching_in(&world.path("cache"));
    let start = padded(&world, 5001);
    let job = world.job("cat pad/7; echo changed >pad/7");
    assert_eq!(
        clean(
            &Stage::new(&sandbox, start.clone())
                .unwrap()
                .run(&job)
                .unwrap()
        ),
        "pad"
    );
    if !sandbox.has_layers() {
        // Only an overlay can use an unpacked start state, so none may take up room.
        return assert!(!world.path("cache").exists());
    }
    let emptied = Start {
        store: snapshot::Store::temporary().unwrap(),
        ..start
    };
    let stage = Stage::new(&sandbox, emptied.clone()).unwrap();
    clear_cache(&world.path("cache"));
    assert_eq!(clean(&stage.run(&job).unwrap()), "pad");
    drop(stage);
    // Another test's fork may hold the lock for a moment.
    eventually(|| {
        clear_cache(&world.path("cache"));
        world.path("cache").read_dir().unwrap().count() == 0
    });
    assert!(Stage::new(&sandbox, emptied).is_err());
}
