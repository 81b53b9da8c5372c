mod archive;
mod scan;
mod store;
mod trees;
mod watcher;

use std::path::Path;
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use snapshot::{Change, RelPath, Rules, Store, Tree};

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

fn bash(dir: &Path, script: &str) -> String {
    let mut command = Command::new("bash");
    let output = command
        .args(["-ec", script])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A temporary folder in which `script` has run.
fn folder(script: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    bash(dir.path(), &format!("umask 022; {script}"));
    dir
}

fn tree(dir: &Path, store: &Store) -> Tree {
    snapshot::capture(dir, store, &Rules::default(), |_| {})
        .unwrap()
        .tree
}

fn text(tree: &Tree, store: &Store, file: &str) -> String {
    String::from_utf8(store.read(tree[&path(file)].hash().unwrap()).unwrap()).unwrap()
}

/// `+new ~changed -gone`.
fn summary(changes: &[Change]) -> String {
    let sign = |change: &Change| match (&change.before, &change.after) {
        (None, _) => '+',
        (_, None) => '-',
        _ => '~',
    };
    changes
        .iter()
        .map(|change| format!("{}{}", sign(change), change.path))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Runs `test` on threads that permissions bind, even when the tests run as root.
fn without_privileges(test: impl FnOnce() + Send) {
    let none = CapabilitySet::empty();
    let drop_all = move |_| {
        set_capabilities(
            None,
            CapabilitySets {
                effective: none,
                permitted: none,
                inheritable: none,
            },
        )
        .unwrap()
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .start_handler(drop_all)
        .build()
        .unwrap()
        .install(test);
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
