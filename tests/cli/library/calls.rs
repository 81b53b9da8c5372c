//! A library whose skills call each other.

use super::*;

/// Writes a draft that runs `callee` and then copies its result.
fn write_caller(world: &World, name: &str, callee: &str, cases: &str) {
    let folder = world.store.join("drafts").join(name);
    let page = SKILL_MD
        .replace("name: shout", &format!("name: {name}"))
        .replace("Copies a text", name);
    let script =
        format!("set -e\nbash \"${{0%/*}}/../../{callee}/scripts/run.sh\"\ntest -s out.txt\n");
    let manifest = format!(r#"{{"version": 1, "calls": [{{"skill": "{callee}", "step": 1}}]}}"#);
    for (path, text) in [
        ("SKILL.md", &*page),
        ("scripts/run.sh", &script),
        ("skillrec.json", &manifest),
        ("tests/cases.yaml", cases),
    ] {
        world.write(folder.join(path), text);
    }
}

fn with_chain() -> World {
    let world = with_draft();
    write_caller(&world, "middle", "shout", CASES);
    write_caller(&world, "top", "middle", CASES);
    world
        .skillrec(&["promote", "middle", "--yes"])
        .exits(1)
        .says("promote `shout` first");
    for name in ["shout", "middle", "top"] {
        world.skillrec(&["promote", name, "--yes"]).exits(0);
    }
    world
}

#[test]
fn a_callee_cannot_break_its_callers_or_leave_them() {
    let world = with_chain();
    world.edit_draft("scripts/run.sh", "out.txt", "loud.txt");
    world.edit_draft("tests/cases.yaml", "out.txt", "loud.txt");
    world
        .promote_shout(&["--accept-break"])
        .exits(1)
        .says("it breaks `middle`")
        .says("it breaks `top`");
    world
        .skillrec(&["archive", "shout"])
        .exits(2)
        .says("called by `middle`, `top`");
    world
        .skillrec(&["remove", "middle", "--skill"])
        .exits(2)
        .says("called by `top`");
    for name in ["top", "middle"] {
        world.skillrec(&["archive", name]).exits(0);
    }
    world
        .skillrec(&["rollback", "top"])
        .exits(2)
        .says("calls the skill `middle`");
}

#[test]
fn a_circle_is_refused() {
    let world = with_chain();
    write_caller(&world, "shout", "top", CASES);
    world
        .promote_shout(&[])
        .exits(1)
        .says("in a circle: shout → top → middle → shout");
}

#[test]
fn changed_takes_the_callers_of_a_skill_that_was_edited_or_deleted() {
    let world = with_chain();
    world.bash(
        "git init -q; git add .; git commit -qm Start; echo 'rm out.txt' >> .agents/skills/middle/scripts/run.sh",
    );
    world
        .skillrec(&["verify", ".agents/skills", "--changed", "main"])
        .exits(1)
        .says("2 skills: 2 fail");
    world.bash("git checkout -q .; rm -r .agents/skills/shout");
    world
        .skillrec(&["verify", ".agents/skills", "--changed", "main"])
        .exits(1)
        .says("which is not in the library");
}

#[test]
fn an_export_with_callees_runs_where_it_is_unpacked() {
    let world = with_chain();
    world
        .skillrec(&["export", "top"])
        .exits(0)
        .says("--with-callees");
    world
        .skillrec(&["export", "top", "--with-callees"])
        .exits(0)
        .says("top.zip");
    let script = "unzip -q top.zip -d elsewhere; echo hi > in.txt; bash elsewhere/top/scripts/run.sh; cat out.txt";
    assert_eq!(world.bash(script), "HI\n");
}
