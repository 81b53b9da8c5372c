//! The example drafts in `drafts/`.

use std::path::{Path, PathBuf};

use super::Draft;
use crate::support::World;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("drafts")
}

/// With `UPDATE_DRAFTS=1`, makes `draft` the example of its name.
pub(super) fn offer(draft: &Draft, world: &World) {
    if std::env::var_os("UPDATE_DRAFTS").is_some() {
        let (from, to) = (
            draft.path.display(),
            folder().join(draft.path.file_name().unwrap()),
        );
        world.bash(&format!(
            "mkdir -p {0}; rm -r {0}; cp -r {from} {0}; cp {from}.json {0}.json",
            to.display()
        ));
    }
}

#[test]
fn each_is_as_the_tool_wrote_it_and_verifies() {
    let mut world = World::new();
    world.set_env("PATH", "/usr/bin:/bin");
    for (name, verdict) in [
        ("add-command", "pass"),
        ("add-endpoint", "partial"),
        ("release", "pass"),
        ("shrink-images", "pass"),
        ("weekly-report", "partial"),
    ] {
        let path = folder().join(name);
        assert_eq!(
            synthesizer::Report::read(&path)
                .unwrap()
                .unwrap()
                .edited()
                .unwrap(),
            [""; 0]
        );
        let report = world.json(&["verify", path.to_str().unwrap()]);
        assert_eq!(report["verdict"], verdict, "{report:#}");
    }
}
