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
fn it_looks_the_old_version_up_and_stops_before_any_change_where_an_edit_does_not_match() {
    let world = World::new();
    record(&world);
    let draft = Draft::of(&world, "release", &[], "pass");
    assert_eq!(draft.kept(), [4, 6, 7, 9, 10]);
    draft.assert_well_formed(&world);
    examples::offer(&draft, &world);

    let versions = [("VERSION", "3.0.0")];
    next_week(&world, &project("2.7.1", "2.7.0"));
    let before = fingerprint(&world);
    draft
        .follow(&world, &versions, "")
        .exits(1)
        .says("matches nothing in tally.py");
    draft.run(&world, &[]).exits(2).says("is required");
    assert_eq!(
        (fingerprint(&world), world.bash("git log --format=%s")),
        (before, "Start\n".to_owned())
    );

    next_week(&world, &project("2.7.1", "2.7.1"));
    draft.follow(&world, &versions, "").exits(0);
    let state =
        world.bash("git log -1 --format=%s; git describe; git status --short; cat tally.py");
    assert_eq!(state, "Release 3.0.0\nv3.0.0\n__version__ = \"3.0.0\"\n");
}
