//! The review screen, through a real terminal of 80 columns and 24 rows.

use std::fs::File;

use rustix::process::Signal;

use super::{column, edit, in_drafts, save, with_totals};
use crate::support::{Terminal, World};

const LEAVES_THE_SCREEN: &[u8] = b"\x1b[?1049l\x1b[?25h";

/// A shell holds the program back until the terminal has its size.
fn review(world: &World, args: &[&str]) -> Terminal {
    let mut command = world.program("sh");
    command
        .args(["-c", r#"read -r _ && exec "$0" review "$@""#])
        .arg(&world.binary)
        .args(args);
    let mut terminal = Terminal::spawn(command);
    terminal
        .resize(24, 80)
        .send("\r")
        .expect_on_screen("? keys  q quit");
    terminal
}

fn drafted_totals() -> World {
    let world = with_totals();
    world.skillrec(&["draft", "totals"]).exits(0);
    world
}

fn drafted_unproven() -> World {
    let world = World::new();
    save(
        &world,
        "pack",
        "Pack the site",
        &["mkdir out", "tar czf out/site.tar.gz site"],
    );
    save(
        &world,
        "ship",
        "发布\x1b]0;title\x07网站",
        &["echo \x1b[31m > a.txt", "npm publish"],
    );
    world.skillrec(&["draft", "--all"]).exits(3);
    world
}

#[track_caller]
fn assert_restored(terminal: &Terminal) {
    let last = |sequence: &[u8]| {
        terminal
            .raw()
            .windows(sequence.len())
            .rposition(|window| window == sequence)
    };
    assert!(
        terminal.is_cooked() && last(LEAVES_THE_SCREEN) > last(b"\x1b[?1049h"),
        "{}",
        terminal.screen()
    );
}

#[test]
fn every_pane_can_be_read_with_chinese_text_and_after_a_resize() {
    let world = drafted_totals();
    let long = format!("{}末尾", "很长的一行".repeat(20));
    edit(&world, "totals/SKILL.md", |text| {
        format!("{text}\n{long}\n")
    });
    let mut screen = review(&world, &[]);
    screen
        .expect_on_screen("1/1 totals  edited\n按地区汇总销售")
        .expect_on_screen("doubt    SKILL.md edited by hand");
    screen
        .send("\t")
        .expect_on_screen(">1 dropped look       cat sales.csv")
        .expect_on_screen("北区,3");
    screen
        .send("j\r")
        .expect_on_screen("Step 2 is kept, needed")
        .expect_on_screen("+南区,5");
    screen
        .send("3")
        .expect_on_screen("name: totals")
        .send("\x1b[F")
        .expect_on_screen("一行末尾");
    screen.send("4").expect_on_screen("#!/usr/bin/env bash");
    screen
        .send("5")
        .expect_on_screen("Expected, from the recording:");
    screen
        .send("?")
        .expect_on_screen("skillrec draft NAME --keep N | --drop N");
    screen
        .resize(3, 9)
        .send("123456")
        .resize(30, 100)
        .send("1v")
        .expect_on_screen("Verified: pass.");
    assert_eq!(
        screen
            .send("q")
            .expect("1 draft: 0 promoted, 0 rejected, 1 waiting")
            .wait(),
        0
    );
    assert_restored(&screen);
}

#[test]
fn a_step_is_kept_and_dropped_through_the_plan_and_an_edit_is_not_lost_unasked() {
    let world = drafted_totals();
    let mut screen = review(&world, &[]);
    screen
        .send("2 ")
        .expect_on_screen("Redrafted with step 1 kept: pass.")
        .expect_on_screen(">1 kept");
    assert!(
        world
            .read(world.recordings().folder("totals").join("plan.toml"))
            .contains("keep = [1]")
    );

    edit(&world, "totals/SKILL.md", |text| text + "A note.\n");
    let has_note = || {
        world
            .read(in_drafts(&world, "totals/SKILL.md"))
            .contains("A note.")
    };
    screen
        .send(" ")
        .expect_on_screen("A redraft loses the edits to SKILL.md. Go on? [y/N]");
    screen
        .send("nb")
        .expect_on_screen("This is the first draft.");
    assert!(has_note());
    screen
        .send(" y")
        .expect_on_screen("Redrafted with step 1 dropped: pass.");
    assert!(!has_note());

    world.write(
        world.recordings().folder("totals").join("plan.toml"),
        "keep = [9]",
    );
    screen
        .send(" ")
        .expect_on_screen("the plan ")
        .expect_on_screen("hint: ");
    world.skillrec(&["remove", "totals"]).exits(0);
    screen
        .send(" ")
        .expect_on_screen("so it cannot be drafted again");
}

#[test]
fn a_step_is_left_to_the_agent_and_near_duplicates_become_examples() {
    let world = drafted_totals();
    world.bash("rm ranked.csv; echo 东区,4 >> sales.csv");
    world.record(
        "totals-again",
        "按地区汇总销售",
        &["sort -r sales.csv > ranked.csv"],
    );
    world.skillrec(&["draft", "totals-again"]).exits(0);
    world
        .skillrec(&["review"])
        .exits(0)
        .says("`skillrec draft totals --with totals-again` makes one skill");

    let plan = || world.read(world.recordings().folder("totals").join("plan.toml"));
    let mut screen = review(&world, &[]);
    screen
        .send("2ja")
        .expect_on_screen("Redrafted with step 2 left to the agent: partial.");
    assert!(plan().contains("agent = [2]"), "{}", plan());
    screen
        .send("a")
        .expect_on_screen("Redrafted with step 2 taken back from the agent: pass.");
    screen
        .send("sw")
        .expect_on_screen("Redrafted with totals-again: pass.")
        .expect_on_screen("1/2 totals");
    assert!(plan().contains(r#"with = ["totals-again"]"#), "{}", plan());
    screen.send("w").expect_on_screen("has no near-duplicate");
    assert!(!world.skillrec(&["review"]).stderr.contains("--with"));
}

#[test]
fn an_edit_is_verified_and_only_a_passing_draft_gets_through_the_gate() {
    let mut world = drafted_totals();
    world.set_env(
        "EDITOR",
        "sed -i -e 's/sort -r/sort -u/;t' -e 's/sort -u/sort -r/'",
    );
    let mut screen = review(&world, &["--to", "skills"]);
    screen
        .send("4e")
        .expect_on_screen("Verified: fail.")
        .send("1")
        .expect_on_screen("FAILURE  case `normal` fails");
    screen
        .send("p")
        .expect_on_screen("verification failed in case")
        .expect_on_screen("totals was not promoted");
    assert!(!world.work.join("skills/totals").exists());

    screen.send("4e").expect_on_screen("Verified: pass.");
    screen
        .send("p")
        .expect_on_screen("goes to skills/totals")
        .expect_on_screen("[y/N]");
    screen.send("j\x03").expect_on_screen("was not promoted");
    screen
        .send("p")
        .expect_on_screen("Install totals 1.0.0?")
        .send("y")
        .expect_on_screen("Promoted totals to skills.");
    assert_eq!(screen.send("q").expect("1 promoted").wait(), 0);
    world.skillrec(&["verify", "skills/totals"]).exits(0);
}

#[test]
fn drafts_are_skipped_rejected_and_accepted_unproven_and_their_text_stays_text() {
    let mut world = drafted_unproven();
    world.set_env("EDITOR", "no-such-editor");
    let mut screen = review(&world, &[]);
    screen
        .send("e")
        .expect_on_screen("cannot run the editor `no-such-editor`");
    screen
        .send("s")
        .expect_on_screen("2/2 ship  unverified\n发布\\u{1b}]0;title\\u{7}网站");
    assert!(
        screen
            .expect_on_screen("OUTSIDE  step 2 reaches outside")
            .screen()
            .lines()
            .nth(4)
            .unwrap()
            .starts_with("OUT")
    );
    screen.send("2").expect_on_screen("echo \\u{1b}[31m");
    // A paste is no series of commands, and in a reason it is text.
    screen
        .send("\x1b[200~q\x1b[201~r不要x\x7f\x1b[200~了\x1b[201~\r")
        .expect_on_screen("Rejected ship.");
    assert_eq!(
        column(&world.json(&["review", "ship"])["queue"], "rejected"),
        ["不要了"]
    );
    screen
        .send("6")
        .expect_on_screen("rejected: 不要了")
        .send("ju")
        .expect_on_screen("ship is back in the queue.");

    screen
        .send("bp")
        .expect_on_screen("Nothing of it is proven.")
        .send("y");
    screen
        .expect_on_screen("Install pack 1.0.0?")
        .send("y")
        .expect_on_screen("Promoted pack")
        .expect_on_screen("2/2 ship");
    assert_eq!(
        screen
            .send("\x03")
            .expect("2 drafts: 1 promoted, 0 rejected, 1 waiting")
            .wait(),
        0
    );
    assert!(!screen.raw().windows(3).any(|window| window == b"\x1b]0"));
    assert_restored(&screen);
}

#[test]
fn a_redraft_can_be_stopped() {
    let world = drafted_unproven();
    let mut screen = review(&world, &["ship"]);
    // While this is held, no draft can be written.
    let drafts = File::open(in_drafts(&world, "")).unwrap();
    drafts.lock().unwrap();
    screen
        .send("2 ")
        .expect_on_screen("Redrafting")
        .send("\x1b")
        .expect_on_screen("Stopped.");
    drafts.unlock().unwrap();
    assert_eq!(
        column(&world.json(&["draft", "--all"])["drafts"], "state"),
        ["up-to-date"; 2]
    );
}

#[test]
fn the_terminal_is_restored_after_a_signal_and_after_an_editor_that_wrecks_it() {
    let mut world = drafted_unproven();
    world.set_env("EDITOR", "sh -c 'stty raw -echo; exit 1'");
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut screen = review(&world, &[]);
        screen
            .send("e")
            .expect_on_screen("the editor failed")
            .send("?")
            .expect_on_screen("another pane");
        assert_eq!(screen.signal(signal).wait(), 128 + signal.as_raw());
        assert_restored(&screen);
    }
    review(&world, &[]).hang_up();
}
