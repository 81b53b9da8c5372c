//! `skillrec doctor`.

use serde_json::{Value, json};

use super::{REFUSING, replace_bubblewrap};
use crate::support::World;

fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .unwrap()
}

#[test]
fn a_sound_machine_is_ready_and_stays_as_it_was() {
    let world = World::ordinary_user();
    let before = world.bash("find .. | sort");
    let report = world.json(&["doctor"]);
    for name in [
        "bash",
        "zsh",
        "fish",
        "bubblewrap",
        "landlock",
        "replays",
        "recordings",
        "drafts",
        "library",
    ] {
        assert_eq!(check(&report, name)["state"], "ok", "{report:#}");
    }
    assert_eq!(
        (&report["ready"], &check(&report, "model")["state"]),
        (&json!(true), &json!("note"))
    );
    assert_eq!(world.bash("find .. | sort"), before);
}

#[test]
fn what_skillrec_can_do_without_is_a_note_with_a_remedy() {
    let mut world = World::new();
    replace_bubblewrap(&mut world, REFUSING);
    world.set_env("SHELL", "/bin/tcsh");
    let ran = world
        .skillrec(&["doctor"])
        .exits(0)
        .says("run in landlock")
        .says("skillrec is ready");
    ran.says("No permissions")
        .says("AppArmor")
        .says("/bin/tcsh cannot be recorded")
        .says("--shell bash");
}

#[test]
fn each_problem_has_a_remedy_and_fails_the_check() {
    let mut world = World::new();
    world.write("file", "");
    world
        .set_env("SHELL", world.root.join("zsh"))
        .set_env("SKILLREC_SANDBOX", "none");
    let report = world
        .skillrec(&[
            "doctor",
            "--json",
            "--to",
            "file/skills",
            "--model",
            "nobody/x",
        ])
        .exits(1)
        .json();
    for name in ["zsh", "replays", "model", "library"] {
        assert_eq!(check(&report, name)["state"], "problem", "{report:#}");
        assert!(
            check(&report, name)["remedies"][0].is_string(),
            "{report:#}"
        );
    }
    world.write("skillrec.toml", "drafts = [");
    world
        .skillrec(&["doctor"])
        .exits(1)
        .says("skillrec.toml")
        .says("confines a replay");
}

#[test]
fn a_model_is_asked_one_question() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", server.server_addr());
    let reply = json!({"choices": [{"finish_reason": "stop", "message": {"content": r#"{"status": "ok"}"#}}]});
    let answering = std::thread::spawn(move || {
        server
            .recv()
            .unwrap()
            .respond(tiny_http::Response::from_string(reply.to_string()))
            .unwrap();
    });
    World::new()
        .skillrec(&["doctor", "--model", "openai/m", "--base-url", &url])
        .exits(0)
        .says("openai/m answers at");
    answering.join().unwrap();
}
