//! `draft --all --triage`.

use serde_json::{Value, json};

use super::column;
use crate::support::World;

/// A transcript of Claude Code: one request, and calls that all succeed.
fn transcript(world: &World, name: &str, request: &str, calls: &[(&str, Value)]) {
    let line = |kind: &str, content: Value| json!({"type": kind, "cwd": "/work/shop", "message": {"role": kind, "content": content}});
    let mut lines = vec![line("user", json!(request))];
    for (id, (tool, input)) in calls.iter().enumerate() {
        let id = format!("{name}-{id}");
        lines.push(line(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]),
        ));
        lines.push(line(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": name}]),
        ));
    }
    world.write(
        format!("logs/{name}.jsonl"),
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
}

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

#[test]
fn histories_are_split_repeats_are_merged_and_one_off_work_is_set_aside() {
    let world = World::new();
    let unrelated = |from: usize, to| {
        (from..to)
            .map(|n| format!("tool{n} --go\nls\n"))
            .collect::<String>()
    };
    let backup = |day: usize| {
        format!(
            "pg_dump shop > d{day}.sql\nls\ngzip d{day}.sql\nmv d{day}.sql.gz backups\n{}",
            unrelated(day * 9, day * 9 + 8)
        )
    };
    world.write("logs/bash_history", (1..=4).map(backup).collect::<String>());
    world.write("logs/day_history", unrelated(100, 130));
    transcript(
        &world,
        "chat",
        "What is here?",
        &[bash("ls"), bash("cat README.md")],
    );
    let write = |n| {
        (
            "Write",
            json!({"file_path": format!("/work/shop/src/part{n}.js"), "content": "a();\nb();\n"}),
        )
    };
    transcript(
        &world,
        "feature",
        "Add a cart",
        &Vec::from_iter((0..6).map(write).chain([bash("npm test")])),
    );
    for month in ["jan", "feb"] {
        let calls = [
            bash(&format!("sort -t, -k2,2nr {month}.csv > top-{month}.csv")),
            bash(&format!("zip top.zip top-{month}.csv")),
        ];
        transcript(&world, month, &format!("Rank the sales of {month}"), &calls);
    }
    transcript(
        &world,
        "site",
        "Pack the site",
        &[bash("tar czf site.tar.gz site")],
    );
    world.skillrec(&["import", "logs"]).exits(0);

    let first = world
        .skillrec(&["draft", "--all", "--triage", "--json"])
        .exits(3)
        .json();
    let mut drafted = column(&first["drafts"], "recording");
    drafted.sort_unstable();
    assert_eq!(drafted, ["back-up-shop", "jan", "site"]);
    let undrafted =
        ["recording", "state", "reason"].map(|field| column(&first["undrafted"], field));
    assert_eq!(
        undrafted[0],
        ["bash-history", "chat", "day-history", "feature", "feb"]
    );
    assert_eq!(
        undrafted[1],
        ["split", "set-aside", "set-aside", "set-aside", "merged"]
    );
    for (reason, part) in undrafted[2].iter().zip([
        "(4 times)",
        "only looks",
        "its 30 commands",
        "6 edits",
        "as jan",
    ]) {
        assert!(reason.contains(part), "{reason}");
    }
    assert_eq!(
        world.recording("back-up-shop").steps[0].command.as_deref(),
        Some("pg_dump shop > d4.sql")
    );

    let again = world.skillrec(&["draft", "--all", "--triage"]).exits(3);
    again.says("8 recordings: 3 up to date, 1 split, 1 merged, 3 set aside");
    world.skillrec(&["draft", "feature"]).exits(3);
}

#[test]
fn a_task_that_is_split_out_of_a_history_with_a_start_state_is_proven() {
    let world = World::new();
    let mut history = String::new();
    for month in ["jan", "feb", "mar"] {
        world.write(
            format!("start/{month}.csv"),
            format!("north,3\n{month},5\n"),
        );
        history += &format!("sort -r {month}.csv > top-{month}.csv\ngzip -n top-{month}.csv\n");
    }
    world.write("history", history);
    world
        .skillrec(&["import", "history", "--start", "start"])
        .exits(0);
    let drafts = &world
        .skillrec(&["draft", "--all", "--triage", "--json"])
        .exits(0)
        .json()["drafts"];
    assert_eq!(
        (column(drafts, "verdict"), &drafts[0]["steps_recorded"]),
        (vec!["pass"], &json!(2))
    );
}
