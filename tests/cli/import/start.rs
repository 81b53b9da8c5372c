//! `--start`: the steps run in the sandbox.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::{Session, commands};
use crate::support::World;

fn shop() -> World {
    let world = World::new();
    world.write("shop/sales.csv", "north,1\nsouth,2\nnorth,3\n");
    world.write("shop/settings.ini", "version = 1\n");
    world
}

fn results(report: &Value) -> Vec<&str> {
    report["recordings"][0]["rehearsal"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["result"].as_str().unwrap())
        .collect()
}

#[test]
fn a_transcript_with_a_start_becomes_a_skill_that_passes() {
    let world = shop();
    let edit = json!({"file_path": "/home/user/shop/settings.ini", "old_string": "= 1", "new_string": "= 2"});
    let session = Session::default()
        .ask("Keep the northern sales")
        .run("ls", "sales.csv\nsettings.ini\nsince-deleted")
        .call(
            "Bash",
            json!({"command": "cp sale.csv copy.csv"}),
            "cp: no such file",
            true,
        )
        .run(
            "grep north /home/user/shop/sales.csv | tee north.csv",
            "north,1\nnorth,3",
        )
        .call("Edit", edit, "ok", false);
    world.write("session.jsonl", session.0);
    world
        .skillrec(&["import", "session.jsonl", "--name", "north"])
        .exits(0);

    let report = world.json(&["import", "session.jsonl", "--start", "shop"]);
    assert_eq!(results(&report), ["differs", "differs", "same", "ran"]);
    assert_eq!(report["recordings"][0]["stored"], "given-start");
    assert_eq!(commands(&world, "north")[3], "(edit)");
    let draft = world.json(&["draft", "north", "--offline", "--fixed", "2"]);
    let kept: Vec<_> = draft["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["kept"] == true)
        .collect();
    assert_eq!(
        (kept, &draft["verdict"]),
        (vec![false, false, true, true], &json!("pass")),
        "{draft:#}"
    );
    assert!(
        draft["notes"]
            .to_string()
            .contains("expected results come from running")
    );
    assert_eq!(
        world.bash("ls shop; cat shop/settings.ini"),
        "sales.csv\nsettings.ini\nversion = 1\n"
    );
}

#[test]
fn the_shell_goes_on_from_step_to_step_in_either_sandbox() {
    for sandbox in ["auto", "landlock"] {
        let mut world = shop();
        world.set_env("SKILLREC_SANDBOX", sandbox);
        let history = "top=$PWD; n=1; first() { head -n \"$n\" \"$1\"; }\nsort -r sales.csv > /tmp/sorted\nmkdir out\npushd $_\n\
                       frist /tmp/sorted\nfirst /tmp/sorted > \"$top/out/first.csv\"\necho $? \"$top\" > where\npopd\ncat out/*\n";
        world.write("history", history);
        world
            .skillrec(&["import", "history", "--start", "shop"])
            .exits(0);

        let (steps, shop) = (world.recording("history").steps, world.work.join("shop"));
        assert_eq!(
            steps[8].output,
            format!("south,2\n0 {}\n", shop.display()),
            "{sandbox}"
        );
        assert_eq!(
            (&steps[5].cwd, &steps[8].cwd, steps[4].exit),
            (&shop.join("out"), &shop, Some(127))
        );
        assert_eq!(
            (
                &*steps[0].variables["n"],
                steps[5].changes[0].path.to_string()
            ),
            ("1", "out/first.csv".to_owned())
        );
    }
}

#[test]
fn a_step_that_reaches_outside_keeps_its_output_and_has_no_effects() {
    let (world, server) = (shop(), TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    world.write(
        "shop/notify",
        format!(
            "touch sent; echo hi > /dev/tcp/127.0.0.1/{}\n",
            server.local_addr().unwrap().port()
        ),
    );
    world.write(
        "session.jsonl",
        Session::default()
            .run("bash notify", "delivered")
            .run("touch ~/marked", "")
            .run("touch done", "")
            .0,
    );

    assert_eq!(
        results(&world.json(&["import", "session.jsonl", "--start", "shop"])),
        ["not-run", "not-run", "same"]
    );
    let step = &world.recording("session").steps[0];
    assert_eq!(
        (&*step.output, step.exit, step.changes.len()),
        ("delivered\n", None, 0)
    );
    assert!(server.accept().is_err() && !world.home.join("marked").exists());
}

#[test]
fn a_step_that_cannot_be_repeated_leaves_the_recording_without_a_start() {
    for (command, why) in [
        ("cp absent.csv b.csv", "the file shows no failure"),
        ("vim settings.ini", "an editor"),
    ] {
        let world = shop();
        world.write(
            "session.jsonl",
            Session::default().run("touch a", "").run(command, "").0,
        );
        world
            .skillrec(&["import", "session.jsonl", "--start", "shop"])
            .exits(3)
            .says("step 2 cannot be repeated")
            .says(why);
        assert_eq!(world.recording("session").start, None);
    }
}

#[test]
fn what_was_typed_elsewhere_is_not_run_and_a_console_here_cannot_be_repeated() {
    let world = shop();
    let cast = |pieces: &[&str]| {
        let events: String = pieces
            .iter()
            .map(|piece| format!("{}\n", json!([0.5, "o", piece])))
            .collect();
        format!(
            "{}\n{events}",
            json!({"version": 3, "term": {"cols": 80, "rows": 24}})
        )
    };
    world.write(
        "remote.cast",
        cast(&[
            "me@a$ ",
            "ssh b.invalid\n",
            "me@b$ ",
            "rm sales.csv\n",
            "me@a$ ",
            "wc -l < sales.csv\n3\n",
        ]),
    );
    assert_eq!(
        results(&world.json(&["import", "remote.cast", "--start", "shop"])),
        ["not-run", "not-run", "same"]
    );
    world.write(
        "console.cast",
        cast(&["$ ", "python3\n", ">>> ", "f", "(", ")", "\n"]),
    );
    assert_eq!(
        results(&world.json(&["import", "console.cast", "--start", "shop"])),
        ["diverged"]
    );
}

#[test]
fn each_task_of_a_split_starts_where_the_last_ended_and_a_commit_has_its_history() {
    let world = shop();
    let commit = "git -c user.name=Test -c user.email=test@example.com commit -qam";
    world.bash(&format!(
        "git init -q; git add .; {commit} first; rm shop/sales.csv; {commit} second"
    ));
    let session = Session::default()
        .ask("Copy")
        .run("cp shop/sales.csv b", "")
        .ask("Count")
        .run("wc -l < b; git log --format=%s", "3\nfirst");
    world.write("session.jsonl", session.0);

    let report = world.json(&[
        "import",
        "session.jsonl",
        "--start",
        "HEAD~1",
        "--split",
        "--name",
        "task",
    ]);
    assert_eq!(
        report["recordings"][1]["rehearsal"][0]["result"], "same",
        "{report}"
    );
    assert_eq!(
        world.recording("task-2").start,
        world.recording("task-1").end()
    );
}

#[test]
fn a_secret_that_only_the_run_shows_is_not_stored() {
    let world = shop();
    world.write("shop/backwards", "rL0pWx15nTv3qZ8k=NEKOT_IPA\n");
    world.write("history", "rev backwards\n");
    world
        .skillrec(&["import", "history", "--start", "shop"])
        .exits(0);
    let recording = world.recording("history");
    assert_eq!(
        recording.steps[0].output,
        format!("API_TOKEN={}\n", recording.secrets[0].dummy)
    );
}

#[test]
fn nothing_runs_without_a_sandbox() {
    let mut world = shop();
    world.write("history", "touch marked\n");
    world
        .set_env("SKILLREC_SANDBOX", "none")
        .skillrec(&["import", "history", "--start", "shop"])
        .exits(2)
        .says("needs a sandbox");
    assert_eq!(world.bash("find . -name marked"), "");
}

#[test]
fn the_start_state_is_found_from_the_transcripts_commit_or_from_its_time() {
    let world = World::new();
    let commit = |text: &str, time: &str| {
        world.bash(&format!(
            "git init -q; echo {text} > a; git add a; GIT_COMMITTER_DATE={time} git commit -qm a; git rev-parse HEAD"
        ))
    };
    let first = commit("old", "2026-01-01T00:00:00Z");
    commit("new", "2026-03-01T00:00:00Z");
    for (name, git, evidence) in [
        (
            "named",
            serde_json::json!({"commit_hash": first.trim()}),
            "names it",
        ),
        ("dated", serde_json::json!({}), "reflog"),
    ] {
        let line = |kind: &str, payload| serde_json::json!({"timestamp": "2026-02-01T00:00:00Z", "type": kind, "payload": payload});
        let call = serde_json::json!({"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": {"cmd": format!("cat a # {name}")}});
        world.write(
            "../chat.jsonl",
            format!(
                "{}\n{}\n",
                line(
                    "session_meta",
                    serde_json::json!({"cwd": world.work, "git": git})
                ),
                line("response_item", call)
            ),
        );
        world
            .skillrec(&["import", "../chat.jsonl", "--name", name, "--no-start"])
            .exits(0);
        assert!(world.recording(name).start.is_none());
        world
            .skillrec(&["import", "../chat.jsonl"])
            .exits(0)
            .says(evidence);
        assert_eq!(world.recording(name).steps[0].output, "old\n");
    }
}
