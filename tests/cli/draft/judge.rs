//! The judge, on scripts that all give the recorded outcome.

use serde_json::json;

use super::proposing::proposal;
use super::*;

const VERSION: [(&str, &str); 1] = [("--version", "1.4.0")];

/// Proposes `script`, and gives the report.
fn judged(
    world: &World,
    script: &str,
    inputs: &[(&str, &str)],
    more: &[&str],
    verdict: &str,
) -> Value {
    let folder = proposal(world, "bash", script, inputs);
    let args = [&["--force", "--propose", &folder], more].concat();
    Draft::of(world, "task", &args, verdict).report
}

fn refuted(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    let refuted = findings.filter(|finding| finding["result"] == "refuted");
    refuted.map(|it| it["id"].as_str().unwrap()).collect()
}

#[test]
fn a_refutation_can_be_rerun_and_overruled() {
    let world = World::new();
    world.write("versions", "1.2.0\n1.3.0\n");
    world.record("task", "Support 1.4.0", &["echo 1.4.0 >> versions"]);
    let script = r#"sed -i "2a $2" versions"#;
    let report = judged(&world, script, &VERSION, &[], "fail");
    assert_eq!(refuted(&report), ["case:next-time"]);

    let again = ["verify", "task", "--case", "next-time", "--keep", "../kept"];
    world.skillrec(&again).exits(1).says("out of order");
    assert_eq!(
        world.read("../kept/versions"),
        "1.2.0\n1.3.0\n2.5.1\n1.4.0\n"
    );
    world.skillrec(&again).exits(2).says("exists already");

    let report = judged(
        &world,
        script,
        &VERSION,
        &["--undo", "case:next-time"],
        "pass",
    );
    assert_eq!(
        report["verification"]["overruled"],
        json!(["case:next-time"])
    );
    world.skillrec(&["promote", "task", "--yes"]).exits(0);
    let receipt = world.read(".agents/skills/task/skillrec-receipt.json");
    assert!(receipt.contains("case:next-time"));
}

#[test]
fn a_frozen_counter_is_in_doubt_until_the_script_or_the_person_settles_it() {
    let world = World::new();
    world.write("app", "code 17\nname 1.3.0\n");
    let command = "sed -i 's/code .*/code 18/; s/name .*/name 1.4.0/' app";
    world.record("task", "Release 1.4.0", &[command]);
    let counting = r#"n=$(sed -n 's/^code //p' app); sed -i "s/^code .*/code $((n + 1))/; s/^name .*/name $2/" app"#;
    judged(&world, counting, &VERSION, &[], "pass");

    let frozen = r#"sed -i "s/^code .*/code 18/; s/^name .*/name $2/" app"#;
    let report = judged(&world, frozen, &VERSION, &[], "partial");
    assert_eq!(report["doubts"][0]["value"], "18");
    world
        .skillrec(&["verify", "task"])
        .exits(3)
        .says("--fixed 18");
    judged(&world, frozen, &VERSION, &["--fixed", "18"], "pass");
}

#[test]
fn a_number_that_was_counted_by_eye_refutes_only_once_it_is_fixed() {
    let world = World::new();
    world.write("guests", "ann\nbob\ncyd\n");
    world.record(
        "task",
        "Invite the guests",
        &["{ echo Table for 3; sort guests; } > card"],
    );
    let script = r#"{ echo "Table for $(wc -l < guests)"; sort guests; } > card"#;
    let report = judged(&world, script, &[], &[], "partial");
    assert_eq!(report["doubts"][0]["kind"], "difference");
    let report = judged(&world, script, &[], &["--fixed", "3"], "fail");
    assert!(refuted(&report).contains(&"case:more-rows"));
}
