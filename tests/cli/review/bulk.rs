//! `draft --all`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use recorder::Recording;

use super::{column, edit, in_drafts, save, unproven, with_totals};
use crate::support::{Ran, World, wait_until};

const PACK: [&str; 1] = ["tar czf site.tar.gz site"];

fn listing(world: &World) -> Vec<String> {
    let names = fs::read_dir(in_drafts(world, ""))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
fn a_hundred_recordings_are_finished_by_the_run_after_a_kill() {
    let world = with_totals();
    let recordings = world.recordings();
    for number in 1..100 {
        let name = format!("task-{number:02}");
        if number % 25 == 0 {
            Ran::of(
                world
                    .program("cp")
                    .arg("-a")
                    .args(["totals", &name].map(|name| recordings.folder(name))),
            )
            .exits(0);
        } else {
            save(&world, &name, "Pack the site", &PACK);
        }
    }
    // Reading these plans holds both jobs up, so that the run cannot end before the kill however late that comes.
    let barriers = ["task-90", "task-91"].map(|name| recordings.folder(name).join("plan.toml"));
    Ran::of(world.program("mkfifo").args(&barriers)).exits(0);

    let mut first = world
        .command(&["draft", "--all", "--jobs", "2"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut progress = BufReader::new(first.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().starts_with("[50/100] drafted")));
    first.kill().unwrap();
    first.wait().unwrap();
    barriers
        .iter()
        .for_each(|barrier| fs::remove_file(barrier).unwrap());
    let done = listing(&world)
        .iter()
        .filter(|name| in_drafts(&world, name).join("SKILL.md").exists())
        .count();
    assert!((50..90).contains(&done), "{done}");

    let second = world
        .skillrec(&["draft", "--all", "--jobs", "2", "--json"])
        .exits(3)
        .json();
    let count = |field, value| {
        column(&second["drafts"], field)
            .iter()
            .filter(|found| **found == value)
            .count()
    };
    assert_eq!(
        (count("state", "up-to-date"), count("state", "drafted")),
        (done, 100 - done)
    );
    assert_eq!(
        (count("verdict", "pass"), count("verdict", "unverified")),
        (4, 96)
    );
    assert_eq!(
        listing(&world).len(),
        200,
        "each draft has its report, and nothing else is left"
    );
}

#[test]
fn a_kill_between_a_draft_and_its_report_is_made_good() {
    let world = World::new();
    save(&world, "moved", "Pack the site", &PACK);
    save(&world, "staged", "Pack the site", &PACK);
    world.skillrec(&["draft", "--all"]).exits(3);
    let drafts = in_drafts(&world, "");
    world.bash(&format!(
        "cd {}; mkdir .skillrec-staging-drafts; mv moved.json staged staged.json .skillrec-staging-drafts",
        drafts.display()
    ));
    assert_eq!(
        column(&world.json(&["draft", "--all"])["drafts"], "state"),
        ["up-to-date", "drafted"]
    );
    assert_eq!(
        listing(&world),
        ["moved", "moved.json", "staged", "staged.json"]
    );
}

#[test]
fn not_even_force_replaces_a_folder_or_a_file_that_is_no_draft() {
    let world = World::new();
    save(&world, "pack", "Pack the site", &PACK);
    for own in ["papers/pack/chapter.txt", "papers/pack.json"] {
        world.write(own, "{\"mine\": 1}");
        for force in [&[][..], &["--force"]] {
            world
                .skillrec(&[&["draft", "pack", "--drafts", "papers"], force].concat())
                .exits(2)
                .says("did not write it");
        }
        assert_eq!(
            world.bash("find papers -type f | xargs cat; rm -r papers"),
            "{\"mine\": 1}"
        );
    }
}

#[test]
fn it_goes_on_past_a_failure_and_ends_with_a_table_and_the_worst_status() {
    let world = with_totals();
    world
        .skillrec(&["draft", "--all"])
        .exits(0)
        .says("1 recording: 1 drafted");
    save(&world, "empty", "Nothing", &[]);
    save(&world, "pack", "Pack the site", &PACK);
    let ran = world
        .skillrec(&["draft", "--all"])
        .exits(1)
        .says("recording `empty` has no commands")
        .says("hint:");
    let row = |name: &str| {
        let row = ran
            .stdout
            .lines()
            .find(|line| line.starts_with(&format!("{name} ")))
            .unwrap();
        row.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(row("name"), "name steps kept verdict project needs a look");
    assert!(
        row("totals").starts_with("totals 1 of 3 pass")
            && row("pack").starts_with("pack 1 of 1 unverified")
    );
    assert!(row("empty").starts_with("empty error"));
    ran.says("3 recordings: 1 drafted, 1 up to date, 1 not drafted");
    world
        .skillrec(&["draft", "totals", "pack", "totals"])
        .exits(3)
        .says("2 recordings: 2 up to date");
    World::new()
        .skillrec(&["draft", "--all"])
        .exits(0)
        .says("no recording to draft");
}

#[test]
fn an_edit_is_kept_even_under_force_and_gets_its_own_verdict() {
    let world = with_totals();
    world.skillrec(&["draft", "--all"]).exits(0);
    edit(&world, "totals/scripts/run.sh", |script| {
        script.replace("sort -r", "sort")
    });
    let edited = world.read(in_drafts(&world, "totals/scripts/run.sh"));
    let ran = world
        .skillrec(&["draft", "--all", "--force", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        [
            column(&ran["drafts"], "state"),
            column(&ran["drafts"], "verdict")
        ],
        [["edited"], ["fail"]]
    );
    assert_eq!(
        world.read(in_drafts(&world, "totals/scripts/run.sh")),
        edited
    );

    save(&world, "own", "Pack the site", &PACK);
    world.write(in_drafts(&world, "own/SKILL.md"), "written by hand");
    world
        .skillrec(&["draft", "--all", "--force"])
        .exits(1)
        .says("is taken");
    assert_eq!(
        world.read(in_drafts(&world, "own/SKILL.md")),
        "written by hand"
    );
}

#[test]
fn an_edit_made_while_the_redraft_runs_is_kept() {
    let world = World::new();
    save(&world, "pack", "Pack the site", &PACK);
    world.skillrec(&["draft", "--all"]).exits(3);
    let document = in_drafts(&world, "pack/SKILL.md");
    world.write(
        "model.sh",
        format!(
            "cat >/dev/null; echo 'A late edit.' >>{}; exit 1",
            document.display()
        ),
    );
    world
        .skillrec(&[
            "draft",
            "--all",
            "--force",
            "--model",
            "command/bash model.sh",
        ])
        .says("1 left as edited");
    assert!(world.read(document).ends_with("A late edit.\n"));
}

#[test]
fn shards_share_the_work_and_like_goals_get_names_of_their_own() {
    let world = World::new();
    for number in 0..6 {
        let recording = Recording {
            named: false,
            ..unproven(&format!("a{number}"), "Pack the site", &PACK)
        };
        world.recordings().save(&recording).unwrap();
    }
    save(&world, "pack-site", "Pack the site", &PACK);
    let world = &world;
    let shards = std::thread::scope(|scope| {
        let start = |shard| {
            scope.spawn(move || world.json(&["draft", "--all", "--jobs", "3", "--shard", shard]))
        };
        ["1/2", "2/2"].map(start).map(|shard| shard.join().unwrap())
    });
    let all = |field| {
        BTreeSet::from_iter(
            shards
                .iter()
                .flat_map(|shard| column(&shard["drafts"], field)),
        )
    };
    assert_eq!(
        shards
            .each_ref()
            .map(|shard| column(&shard["drafts"], "state").len()),
        [4, 3]
    );
    assert_eq!(
        (all("recording").len(), all("name").len(), all("state")),
        (7, 7, ["drafted"].into())
    );
    world
        .skillrec(&["draft", "--all"])
        .says("7 recordings: 7 up to date");
    world
        .skillrec(&["draft", "--all", "--shard", "3/2"])
        .exits(2)
        .says("from 1 to N");
    world.skillrec(&["draft", "--all", "--jobs", "0"]).exits(2);
}

#[test]
fn eight_jobs_send_a_hosted_model_four_requests_at_once() {
    let mut world = World::new();
    (0..8).for_each(|number| {
        save(
            &world,
            &format!("a{number}"),
            &format!("Pack site {number}"),
            &PACK,
        )
    });
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", server.server_addr());
    world.set_env("OPENAI_API_KEY", "key-for-the-stand-in");
    let mut command = world.command(&[
        "draft",
        "--all",
        "-j8",
        "--model",
        "openai/any",
        "--base-url",
        &url,
    ]);
    let mut run = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let refuse =
        |request: tiny_http::Request| request.respond(tiny_http::Response::empty(401)).unwrap();

    let mut held = Vec::new();
    wait_until("four requests are under way", || {
        held.extend(server.try_recv().unwrap());
        held.len() == 4
    });
    assert!(
        server
            .recv_timeout(Duration::from_secs(1))
            .unwrap()
            .is_none(),
        "a fifth came before any was answered"
    );
    held.into_iter().for_each(refuse);
    wait_until("the run ends", || {
        server.try_recv().unwrap().into_iter().for_each(refuse);
        run.try_wait().unwrap().is_some()
    });
    assert_eq!(listing(&world).len(), 16);
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let world = with_totals();
    let mut terminal = world.terminal(&["draft", "--all"]);
    assert_eq!(
        terminal
            .expect("0/1 drafting totals")
            .expect("1 recording: 1 drafted")
            .wait(),
        0
    );
}
