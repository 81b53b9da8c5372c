//! `verify --here`, on a project that moves on after its skills were recorded.

#[test]
fn a_lost_tool_or_variable_is_named_and_no_secret_reaches_the_copy() {
    let mut world = super::with_draft();
    world.write(world.in_draft("scripts/run.sh"), format!("{}! grep -q ghp_aB3 in.txt\n", super::SCRIPT));
    world.promote_shout(&[]).exits(0);
    world.write("in.txt", format!("token: {}\n", super::token()));
    world.skillrec(&["verify", "--here"]).exits(3).says("it has no skillrec.json");

    let needs = |needs: &str| format!(r#"{{"version": 1, "needs": {needs}}}"#);
    let manifest = format!("{}/skillrec.json", super::INSTALLED);
    world.write(&manifest, needs(r#"{"tools": ["tr", "no-such-tool"], "variables": ["SHOP_KEY"]}"#));
    let ran = world
        .skillrec(&["verify", "--here"])
        .exits(1)
        .says("`no-such-tool` is not on PATH")
        .says("SHOP_KEY is not set");
    assert!(!ran.stdout.contains("next version"), "{ran:?}");
    world.write(&manifest, needs(r#"{"tools": ["tr"], "variables": ["SHOP_KEY"]}"#));
    world.set_env("SHOP_KEY", "set").skillrec(&["verify", "--here"]).exits(0).says("shout: fits");
}
