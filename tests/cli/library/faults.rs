//! A kill, a full disk or a rival leaves the old skill or the new one, whole.

use super::*;

/// strace passes over a name with `?` that the machine lacks.
const RENAMES: &str = "?rename ?renameat renameat2";
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

/// Runs skillrec once for each use of each of `calls`, with that one use meeting `fault`, and from the same library.
/// `check` is given each run.
fn at_every_point(
    world: &World,
    args: &[&str],
    calls: &str,
    fault: &str,
    mut check: impl FnMut(&Ran),
) {
    world.bash("cp -a . ../saved");
    let log = world.root.join("strace.log");
    for call in calls.split(' ') {
        for nth in 1.. {
            let mut strace = world.program("strace");
            strace
                .arg("-o")
                .arg(&log)
                .arg(format!("-etrace={call}"))
                .arg(format!("-einject={call}:{fault}:when={nth}"));
            let ran = Ran::of(strace.arg(&world.binary).args(args));
            let traced = world.read(&log);
            let met_fault = traced.contains("(INJECTED)") || traced.contains("killed by SIGKILL");
            if met_fault {
                check(&ran);
            } else {
                ran.exits(0);
            }
            world.bash("find . -mindepth 1 -delete; cp -a ../saved/. .");
            if !met_fault {
                break;
            }
        }
    }
    world.bash("rm -r ../saved");
}

/// A library with two versions, and those versions.
fn with_two_versions() -> (World, [Files; 2]) {
    let world = with_draft();
    let versions = ["one", "two"].map(|name| {
        world.write(world.in_draft(&format!("assets/{name}.txt")), name);
        world.promote_shout(&[]).exits(0);
        world.installed_shout()
    });
    (world, versions)
}

#[track_caller]
fn assert_agents_find_one(world: &World) {
    assert_eq!(
        world.bash("find .agents/skills .claude/skills -name SKILL.md"),
        ".agents/skills/shout/SKILL.md\n"
    );
}

#[test]
fn a_rollback_that_is_stopped_at_any_point_loses_neither_version() {
    let (world, versions) = with_two_versions();
    for (fault, calls) in [(KILL, &*format!("write {RENAMES}")), (FULL_DISK, "write")] {
        let mut left = [0, 0];
        at_every_point(&world, &["rollback", "shout"], calls, fault, |ran| {
            let which = versions
                .iter()
                .position(|version| *version == world.installed_shout());
            let which = which.unwrap_or_else(|| panic!("neither version is whole: {ran:?}"));
            left[which] += 1;
            assert!(ran.code != 0 || which == 0, "it claimed success: {ran:?}");
            assert_agents_find_one(&world);
            let (other, library) = (1 - which, library::Library::of_agents(&world.work));
            library
                .rollback("shout", Some(["1.0.0", "1.1.0"][other]), |_| Ok(()))
                .unwrap();
            assert_eq!(world.installed_shout(), versions[other]);
            assert!(
                !world.workspace_paths().contains("staging"),
                "the next change clears what was left"
            );
        });
        assert!(
            left[0] > 0 && left[1] > 0,
            "faults should fall on both sides of the rename: {left:?}"
        );
    }
}

#[test]
fn a_promotion_that_is_stopped_at_any_rename_leaves_a_whole_skill() {
    let (world, [_, old]) = with_two_versions();
    world.write(world.in_draft("assets/three.txt"), "three");
    for fault in [KILL, FULL_DISK] {
        let mut left = [0, 0];
        at_every_point(
            &world,
            &["promote", "shout", "--yes"],
            RENAMES,
            fault,
            |ran| {
                let now = world.installed_shout();
                let receipt = skill::Receipt::of(&now).unwrap().unwrap();
                let is_new = receipt.version == "1.2.0" && receipt.edited(&now).is_empty();
                assert!(is_new || (now == old && ran.code != 0), "{ran:?}");
                left[usize::from(is_new)] += 1;
                assert_agents_find_one(&world);
            },
        );
        assert!(
            left[0] > 0 && left[1] > 0,
            "faults should fall on both sides of the rename: {left:?}"
        );
    }
}

#[test]
fn of_two_promotions_at_once_one_is_told_that_it_was_overtaken() {
    let (world, [_, old]) = with_two_versions();
    let mut rivals = ["left", "right"].map(|side| {
        world.write(world.in_draft("assets/side.txt"), side);
        let mut terminal = world.terminal(&["promote", "shout"]);
        terminal.expect("[y/N]");
        terminal
    });
    for rival in &mut rivals {
        rival.send("y\r");
    }
    let (winner, loser) = match rivals.each_mut().map(|rival| rival.wait()) {
        [0, 2] => ("left", &rivals[1]),
        [2, 0] => ("right", &rivals[0]),
        codes => panic!("they exited {codes:?}"),
    };
    assert!(
        loser
            .text()
            .contains("changed while the new version was being checked")
    );
    assert_eq!(world.read(format!("{INSTALLED}/assets/side.txt")), winner);
    world.skillrec(&["rollback", "shout"]).exits(0);
    assert_eq!(world.installed_shout(), old);
}
