//! The line that a drafted script adds to the usage log.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::World;

#[test]
fn each_run_is_logged_without_its_secrets_once_the_log_is_on() {
    let world = World::new();
    world.write("销售.csv", "north,3\nsouth,5\n");
    world.record(
        "rank",
        "Rank the regions",
        &["grep -q , 销售.csv && sort -r 销售.csv > ranked.csv"],
    );
    world.skillrec(&["draft", "rank"]).exits(0);
    world.skillrec(&["promote", "rank", "--yes"]).exits(0);
    let run = |flags: &str| {
        world.bash(&format!(
            "bash .agents/skills/rank/scripts/run.sh {flags} >&2 || echo $?"
        ))
    };
    let log = world.store.join("usage/log.jsonl");
    assert!(run("").is_empty() && !log.exists());

    world.skillrec(&["config", "usage", "on"]).exits(0);
    std::fs::remove_file(&log).unwrap();
    world.write("plain.txt", "no comma\n");
    run("--input=销售.csv --output out.csv");
    run("--input plain.txt");
    run(&format!(
        "--password hunter2 --input {} 'a \"b\"'",
        super::token()
    ));
    for idle in ["--help", "--dry-run"] {
        run(idle);
    }
    world.skillrec(&["verify", ".agents/skills/rank"]).exits(0);
    let lines: Vec<Value> = world
        .read(&log)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let told = lines
        .iter()
        .map(|line| json!([line["flags"], line["outputs"], line["status"], line["step"]]));
    let wanted = [
        json!([
            ["--input", "销售.csv", "--output", "out.csv"],
            ["out.csv"],
            0,
            null
        ]),
        json!([["--input", "plain.txt"], [], 1, 1]),
        json!([
            [
                "--password",
                "[removed]",
                "--input",
                "[removed]",
                "[removed]"
            ],
            [],
            2,
            null
        ]),
    ];
    assert_eq!(told.collect::<Vec<_>>(), wanted);
    assert!(
        lines[0]["version"] == "1.0.0" && lines[0]["ms"].is_u64(),
        "{}",
        lines[0]
    );
    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let rank = &world.json(&["usage"])["skills"][0];
    assert!(rank["runs"] == 3 && rank["failures"] == 2, "{rank}");

    // A log that cannot be written changes nothing.
    std::fs::remove_file(&log)
        .and_then(|()| std::fs::create_dir(&log))
        .unwrap();
    assert_eq!(
        world.bash("bash .agents/skills/rank/scripts/run.sh 2>&1 | grep -c log.jsonl || :"),
        "0\n"
    );
    assert_eq!(run(""), "");
}
