//! `verify --here`, on a project that moves on after its skills were recorded.

use crate::support::World;

#[test]
fn a_lost_tool_or_variable_is_named_and_no_secret_reaches_the_copy() {
    let mut world = super::with_draft();
    world.write(
        world.in_draft("scripts/run.sh"),
        format!("{}! grep -q ghp_aB3 in.txt\n", super::SCRIPT),
    );
    world.promote_shout(&[]).exits(0);
    world.write("in.txt", format!("token: {}\n", super::token()));
    world
        .skillrec(&["verify", "--here"])
        .exits(3)
        .says("it has no skillrec.json");

    let needs = |needs: &str| format!(r#"{{"version": 1, "needs": {needs}}}"#);
    let manifest = format!("{}/skillrec.json", super::INSTALLED);
    world.write(
        &manifest,
        needs(r#"{"tools": ["tr", "no-such-tool"], "variables": ["SHOP_KEY"]}"#),
    );
    let ran = world
        .skillrec(&["verify", "--here"])
        .exits(1)
        .says("`no-such-tool` is not on PATH")
        .says("SHOP_KEY is not set");
    assert!(!ran.stdout.contains("next version"), "{ran:?}");
    world.write(
        &manifest,
        needs(r#"{"tools": ["tr"], "variables": ["SHOP_KEY"]}"#),
    );
    world
        .set_env("SHOP_KEY", "set")
        .skillrec(&["verify", "--here"])
        .exits(0)
        .says("shout: fits");
}

#[test]
fn only_what_a_recorded_skill_depends_on_raises_an_alarm() {
    let world = World::new();
    world.write(
        "app.toml",
        "name = \"shop\"\nport = 80\n[log]\nlevel = \"info\"\n",
    );
    world.write("ci/test.sh", "! grep -q FIXME app.toml\n");
    world.bash("git init -q; git add .; git commit -qm Start");
    let edit = "vim -u NONE -i NONE -c '%s/level = .*/trace = true/' -c wq app.toml";
    world.record(
        "verbose",
        "Switch on detailed logging",
        &[edit, "sh ci/test.sh"],
    );
    world.bash("git reset -q --hard");
    world
        .skillrec(&["draft", "verbose", "--fixed", "trace", "--fixed", "true"])
        .exits(0);
    world.skillrec(&["promote", "verbose", "--yes"]).exits(0);
    let after = |change: &str| {
        world.bash(&format!("git reset -q --hard; {change}"));
        let before = world.bash("git status --short; cat app.toml");
        let ran = world.skillrec(&["verify", "--here"]);
        assert_eq!(world.bash("git status --short; cat app.toml"), before);
        ran
    };
    world
        .skillrec(&["verify", "--here"])
        .exits(0)
        .says("verbose: fits");
    after("echo more > NEWS; sed -i s/80/8080/ app.toml")
        .exits(0)
        .says("verbose: fits");
    after("echo '# FIXME' >> app.toml")
        .exits(3)
        .says("its own check stops it");
    after("git mv ci checks")
        .exits(1)
        .says("ci/test.sh has moved to checks/test.sh");
    after("echo 'logging: {}' > app.toml")
        .exits(1)
        .says("the edit of step 1 no longer fits app.toml")
        .says("skillrec record verbose-2 --no-draft && skillrec draft verbose-2 --as verbose");
}
