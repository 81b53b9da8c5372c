//! A release: the new version is given, and the old one is looked up.

use crate::draft::{Draft, examples, fingerprint, next_week};
use crate::support::World;

fn project(toml: &str, python: &str) -> String {
    format!(
        "git init -q
        printf '[project]\\nname = \"tally\"\\nversion = \"{toml}\"\\n' > pyproject.toml
        echo '__version__ = \"{python}\"' > tally.py
        echo 'grep -qF \"$(cut -d\" \" -f3 tally.py)\" pyproject.toml && echo 1 test passed' > test.sh
        git add .; git commit -qm Start"
    )
}

pub(crate) fn record(world: &World) {
    world.bash(&project("1.3.0", "1.3.0"));
    let commands = [
        "git status",
        "grep verison pyproject.toml",
        "grep version pyproject.toml",
        "sed -i 's/1.3.0/1.4.0/' pyproject.toml",
        "sed -i 's/1.3.0/1.4.0/' taly.py",
        "sed -i 's/1.3.0/1.4.0/' tally.py",
        "sh test.sh",
        "git commit -m 'Release 1.4.0'",
        "git commit -am 'Release 1.4.0'",
        "git tag -a v1.4.0 -m 'Version 1.4.0'",
    ];
    world.record("release", "Release version 1.4.0", &commands);
}

#[test]
fn it_reads_each_old_version_where_it_stands_and_hands_over_a_file_that_has_none() {
    let world = World::new();
    record(&world);
    let draft = Draft::of(&world, "release", &[], "pass");
    assert_eq!(draft.kept(), [4, 6, 7, 9, 10]);
    draft.assert_well_formed(&world);
    examples::offer(&draft, &world);

    let versions = [("VERSION", "3.0.0")];
    next_week(&world, &project("2.7.1", "unknown"));
    let before = fingerprint(&world);
    draft.run(&world, &[]).exits(2).says("is required");
    assert_eq!(fingerprint(&world), before);
    draft
        .follow(&world, &versions, "")
        .exits(4)
        .says("does not fit tally.py");
    assert_eq!(world.bash("git log --format=%s"), "Start\n");

    next_week(&world, &project("2.7.1", "2.7.0"));
    draft.follow(&world, &versions, "").exits(0);
    let state =
        world.bash("git log -1 --format=%s; git describe; git status --short; cat tally.py");
    assert_eq!(state, "Release 3.0.0\nv3.0.0\n__version__ = \"3.0.0\"\n");
}
