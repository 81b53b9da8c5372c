//! Steps that reach outside: in the script for real use, and never in a replay.

use super::server::Server;
use super::{Draft, next_week};
use crate::support::World;

#[test]
fn a_script_that_swallows_its_connection_error_is_external_and_needs_consent() {
    let (world, server) = (World::new(), Server::start(&[("/hook", "")]));
    world.write(
        "notify",
        format!("curl -s -d x {}/hook; exit 0\n", server.url),
    );
    let draft = Draft::recorded(
        &world,
        "seq 2 > rows",
        "Count and tell",
        &["wc -l < rows > count", "sh notify"],
        "partial",
    );
    assert_eq!(draft.reasons(), ["needed", "external"]);
    assert_eq!(server.requests(), ["POST /hook"]);
    draft.assert_well_formed(&world);

    world.bash("rm count");
    draft.run(&world, &[]).exits(3).says("--yes");
    draft
        .run(&world, &["--dry-run"])
        .exits(0)
        .says("(outside)")
        .says("sh notify");
    assert!(server.requests().is_empty() && !world.work.join("count").exists());
    draft.run(&world, &["--yes"]).exits(0);
    assert_eq!(server.requests(), ["POST /hook"]);
}

#[test]
fn the_local_part_of_a_mixed_line_stays_under_test_and_the_rest_cannot_be_edited() {
    let (world, server) = (World::new(), Server::start(&[("/up", "")]));
    let line = format!(
        "sort -r rows > sorted && curl -s -T sorted {}/up && rm rows",
        server.url
    );
    let draft = Draft::recorded(&world, "seq 2 > rows", "Send the rows", &[&line], "partial");
    assert_eq!(
        (
            &draft.report["verification"]["steps_run"],
            &draft.report["verification"]["steps"]
        ),
        (&3.into(), &3.into())
    );
    let script = draft.read("scripts/run.sh");
    for (old, new) in [("sort -r", "sort"), ("/up", "/down")] {
        world.write(draft.path.join("scripts/run.sh"), script.replace(old, new));
        world.skillrec(&["verify", "task"]).exits(1);
    }
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn what_an_external_step_reads_is_kept_although_it_is_gone_in_the_end() {
    let (world, server) = (World::new(), Server::start(&[("/up", "")]));
    let send = format!("curl -s -T body {}/up", server.url);
    let commands = [
        "touch done",
        "cd sub",
        "export STAGE=live",
        "seq 3 > body",
        &send,
        "rm body",
    ];
    assert_eq!(
        Draft::recorded(&world, "mkdir sub", "Send", &commands, "partial").kept(),
        [1, 2, 3, 4, 5, 6]
    );
}

#[test]
fn a_download_is_tried_three_times_a_change_once_and_both_have_a_time_limit() {
    let (world, server) = (World::new(), Server::start(&[("/n", "7\n")]));
    let (get, post) = (
        format!("K=$(curl -s {}/n)", server.url),
        format!("curl -s -d \"$K\" {}/n", server.url),
    );
    let draft = Draft::recorded(
        &world,
        "",
        "Copy the number",
        &[&get, "echo $((K + 1)) > next", &post],
        "partial",
    );
    next_week(&world, "");
    server.requests();
    draft
        .run(&world, &["--yes", "--url", &format!("{}/gone", server.url)])
        .exits(1)
        .says("404");
    assert_eq!(server.requests(), ["GET /gone"; 3]);
    draft.run(&world, &["--yes"]).exits(0);
    assert_eq!(
        (world.read("next"), server.requests().len()),
        ("8\n".to_owned(), 2)
    );

    world.write(
        draft.path.join("scripts/run.sh"),
        draft
            .read("scripts/run.sh")
            .replace("-d \"$K\" \"$url\"", &format!("-d x {}/silent", server.url)),
    );
    draft
        .run(&world, &["--yes", "--time-limit", "3"])
        .exits(1)
        .says("more than 3 seconds");
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.starts_with("POST"))
            .count(),
        1
    );
}

#[test]
fn a_push_inside_the_workspace_is_local_and_one_to_elsewhere_is_not() {
    let world = World::new();
    let setup = "git init -q --bare near.git; git init -q --bare ../far.git; git init -q w; cd w; git commit -qm Start --allow-empty";
    let commands = [
        "cd w",
        "git push ../near.git main",
        "git push ../../far.git main",
    ];
    assert_eq!(
        Draft::recorded(&world, setup, "Push", &commands, "partial").reasons(),
        ["needed", "needed", "external"]
    );
}

#[test]
fn a_download_into_a_temporary_file_is_kept_even_if_the_file_held_the_same() {
    let (world, server) = (World::new(), Server::start(&[("/n", "7\n")]));
    let file = tempfile::NamedTempFile::with_prefix_in("skillrec-test-", "/tmp").unwrap();
    std::fs::write(&file, "7\n").unwrap();
    let path = file.path().display();
    let commands = [
        format!("curl -s {}/n -o {path}", server.url),
        format!("tr 7 8 < {path} > out"),
    ];
    assert_eq!(
        Draft::recorded(&world, "", "Fetch", &[&commands[0], &commands[1]], "pass").kept(),
        [1, 2]
    );
}

#[test]
fn a_line_that_only_a_replay_shows_to_be_mixed_is_split_too() {
    let (world, server) = (World::new(), Server::start(&[("/up", "")]));
    world.write("send", format!("curl -s -T \"$1\" {}/up\n", server.url));
    let draft = Draft::recorded(
        &world,
        "echo 'seq 2 > out' > build",
        "Ship",
        &["sh build && sh send out"],
        "partial",
    );
    assert_eq!(
        (
            &draft.report["verification"]["steps_run"],
            server.requests().len()
        ),
        (&1.into(), 1)
    );
}

#[test]
fn a_step_that_writes_in_the_home_is_tested_and_needs_consent() {
    let world = World::new();
    let commands = [
        "sort -r names.txt > ~/sorted",
        "wc -l names.txt > count.txt",
    ];
    let draft = Draft::recorded(
        &world,
        "seq 3 > names.txt",
        "Sort and count",
        &commands,
        "pass",
    );
    let page = draft.read("SKILL.md");
    assert!(page.contains("Reads `INPUT`; creates `~/sorted`"), "{page}");
    draft.run(&world, &[]).exits(3);
}
