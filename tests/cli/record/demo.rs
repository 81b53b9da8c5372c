//! `skillrec demo`, and the same path from `record` to a draft.

use crate::support::{World, wait_until};

#[test]
fn the_demo_ends_in_a_skill_that_works_on_other_data() {
    let mut world = World::ordinary_user();
    world.set_env("TMPDIR", world.home.clone());
    let ran = world
        .skillrec(&["demo"])
        .exits(0)
        .says("srot: command not found")
        .says("Kept 3 of 11 steps")
        .says("sales-totals: pass")
        .says("sales-totals: fail");
    assert!(
        ran.stdout.contains("$ cat april/best.csv\nwest,455\n"),
        "{}",
        ran.stdout
    );
    assert!(!ran.stdout.contains(['\x1b', '\r']), "{:?}", ran.stdout);
    assert!(!world.store.exists() && world.bash("ls -A").is_empty());

    world.write(
        "sales.csv",
        "date,region,product,amount\nd,up,p,1\nd,down,p,5\nd,up,p,2\n",
    );
    world.bash("bash ~/skillrec-demo-*/skills/sales-totals/scripts/run.sh");
    assert_eq!(
        [
            world.read("reports/totals.csv"),
            world.read("reports/best.csv")
        ],
        ["down,5\nup,3\n", "down,5\n"]
    );
}

#[test]
fn the_demo_runs_on_a_terminal_and_asks_nothing() {
    let mut world = World::new();
    world.set_env("TMPDIR", world.home.clone());
    let mut terminal = world.terminal(&["demo", "--fast"]);
    assert_eq!(terminal.wait(), 0, "{}", terminal.text());
    assert!(terminal.text().contains("Promoted sales-totals") && terminal.is_cooked());
}

#[test]
fn ctrl_c_ends_the_demo_and_leaves_no_folder() {
    for moment in ["srot", "2. Prune"] {
        let mut world = World::new();
        world.set_env("TMPDIR", world.work.clone());
        let mut terminal = world.terminal(&["demo"]);
        assert_eq!(
            terminal.expect(moment).send("\x03").wait(),
            130,
            "{}",
            terminal.text()
        );
        wait_until("the demo's folder is gone", || {
            world.bash("ls -A").is_empty()
        });
    }
}

#[test]
fn record_drafts_on_exit_and_exits_0_whatever_the_draft_does() {
    let world = World::new();
    for (name, command, said) in [
        ("good", "seq 3 > out", "skillrec promote good"),
        ("idle", "false", "is saved"),
    ] {
        let mut terminal = world.terminal(&["record", name, "--goal", "Count to three"]);
        terminal.prompt().run(command).exit();
        assert!(terminal.text().contains(said), "{}", terminal.text());
    }
}
