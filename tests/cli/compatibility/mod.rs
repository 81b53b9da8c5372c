//! What a release stored must keep working. Each archive here is a release's own output, and is never made again.

mod version_1;
mod version_2;

use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, World};

/// A world with the archive's store and workspace.
fn unpacked(archive: &str) -> World {
    let world = World::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/compatibility");
    Ran::of(
        world
            .program("tar")
            .args(["--no-same-owner", "-xzf"])
            .arg(folder.join(archive))
            .arg("-C")
            .arg(&world.root),
    )
    .exits(0);
    world
}

/// One field of each object in a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}
