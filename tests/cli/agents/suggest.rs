//! `suggest`.

use serde_json::json;

use super::{AGENTS, play, shop};
use crate::support::World;

#[test]
fn a_task_that_repeats_in_the_users_own_histories_is_shown_redacted() {
    let world = World::new();
    let backup = |day: u32, database: &str| {
        let commands = [
            format!("mysqldump -pTq72mXv90Lk {database} > {database}.sql"),
            "ls".into(),
            format!("gzip {database}.sql"),
        ];
        commands
            .map(|command| format!(": {}:0;{command}\n", 1_790_000_000 + day * 86_400))
            .concat()
    };
    world.write(
        world.home.join(".zsh_history"),
        backup(0, "shop") + &backup(1, "blog") + &backup(2, "wiki"),
    );
    let task = &world.json(&["suggest"])["tasks"][0];
    assert_eq!(
        task["commands"],
        json!([
            "mysqldump -pdummy-MYSQL_PWD-value wiki > wiki.sql",
            "gzip wiki.sql"
        ])
    );
    assert_eq!(
        (&task["count"], &task["varies"]),
        (&json!(3), &json!([["shop", "blog", "wiki"]]))
    );
    world
        .skillrec(&["suggest"])
        .exits(0)
        .says("done 3 times, from 2026-09-")
        .says("skillrec record back-up-database");

    world.write("short_history", "make\nmake install\n");
    assert_eq!(
        world.json(&["suggest", "short_history"]),
        json!({"tasks": []})
    );
    world
        .skillrec(&["suggest", "missing"])
        .exits(2)
        .says("cannot read missing");
}

#[test]
fn a_task_with_start_states_gets_the_commands_that_draft_it() {
    let (world, (agent, settings, payloads)) = (shop(), AGENTS[0]);
    world.skillrec(&["connect", agent, "--yes"]).exits(0);
    for _ in 0..3 {
        world.bash("rm -rf out total.awk");
        play(&world, settings, payloads);
    }
    let task = &world.json(&["suggest"])["tasks"][0];
    let (name, next) = (
        task["name"].as_str().unwrap(),
        task["next"].as_array().unwrap(),
    );
    assert_eq!(
        next[3],
        format!("skillrec draft {name} --with {name}-2 {name}-1")
    );
    for capture in &next[..3] {
        world.bash(
            &capture
                .as_str()
                .unwrap()
                .replace("&& skillrec", &format!("&& {}", world.binary.display())),
        );
    }
    let again = &world.json(&["suggest"])["tasks"][0];
    assert_eq!(
        (
            &again["count"],
            again["next"].as_array().unwrap().len(),
            &again["skill"]
        ),
        (&json!(3), 1, &json!(null))
    );

    let steps: Vec<_> = task["commands"]
        .as_array()
        .unwrap()
        .iter()
        .map(|command| json!({"command": command}))
        .collect();
    world.write(
        ".agents/skills/totals/SKILL.md",
        "---\nname: totals\ndescription: Use to total the sales.\n---\nRun it.\n",
    );
    world.write(
        ".agents/skills/totals/skillrec.json",
        json!({"version": 1, "steps": steps}).to_string(),
    );
    world
        .skillrec(&["suggest"])
        .exits(0)
        .says("The library has this as totals");
    world.skillrec(&["disconnect", agent]).exits(0);
}

#[test]
fn triage_drafts_what_repeats_in_a_journal_once() {
    let (world, (agent, settings, _)) = (shop(), AGENTS[0]);
    world.skillrec(&["connect", agent, "--yes"]).exits(0);
    let event = |mut event: serde_json::Value| {
        (event["session_id"], event["cwd"]) = (json!("s"), json!(world.work));
        super::hook(&world, settings, &event.to_string());
    };
    for (request, command) in [
        ("Please stamp the build 1.1.0", "echo 1.1.0 > BUILD"),
        ("Tidy up", "rm sales.csv"),
        ("Please stamp the build 1.2.0", "echo 1.2.0 > BUILD"),
        ("Stamp the build 2.0.0", "echo 2.0.0 > BUILD"),
    ] {
        event(json!({"hook_event_name": "UserPromptSubmit", "prompt": request}));
        let call = |name: &str| json!({"hook_event_name": name, "tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}});
        event(call("PreToolUse"));
        world.bash(command);
        event(call("PostToolUse"));
    }
    for state in ["drafted", "up-to-date"] {
        let result = world.json(&["draft", "--all", "--triage"]);
        let drafts = result["drafts"].as_array().unwrap();
        assert_eq!(drafts.len(), 1, "{result:#}");
        assert_eq!(
            (&drafts[0]["recording"], &drafts[0]["state"]),
            (&json!("stamp-build"), &json!(state))
        );
        assert_eq!(result["undrafted"].as_array().unwrap().len(), 2);
    }
    assert_eq!(
        world.recording("stamp-build").goal.unwrap(),
        "Stamp the build 2.0.0"
    );
    world.skillrec(&["disconnect", agent]).exits(0);
}
