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

    let undo = ["--undo", "case:next-time", "--undo", "doubt:like-lines"];
    let report = judged(&world, script, &VERSION, &undo, "pass");
    assert_eq!(
        report["verification"]["overruled"],
        json!(["case:next-time", "doubt:like-lines"])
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

#[test]
fn a_list_that_was_counted_out_is_no_oracle_for_another_count() {
    let world = World::new();
    let command = "for n in 1 2 3; do echo part-$n; done > parts";
    world.record("task", "List 3 parts", &[command]);
    let script = "seq -f part-%g $2 > parts";
    let report = judged(&world, script, &[("--count", "3")], &[], "partial");
    assert!(refuted(&report).is_empty());
}

#[test]
fn a_count_that_is_also_the_number_of_a_column_refutes_no_sound_script() {
    for (columns, verdict) in [("-f2,3", "pass"), ("-f 2,3", "partial")] {
        let world = World::new();
        world.write("rows", "a:b:c\nd:e:f\ng:h:i\nj:k:l\n");
        let command = format!("head -n 3 rows | cut -d: {columns} > top");
        world.record("task", "List the first 3", &[&command]);
        let script = command.replace("-n 3", "-n $2");
        judged(&world, &script, &[("--count", "3")], &[], verdict);
    }
}

#[test]
fn a_script_that_looks_for_this_times_date_is_in_doubt() {
    let world = World::new();
    world.write("log", "2031-02-11 release\n2030-01-05 release, 1.3.0\n");
    let mut terminal = world.start_recording("task", "Note 1.4.0");
    world.write(
        "log",
        "2031-02-11 release, 1.4.0\n2030-01-05 release, 1.3.0\n",
    );
    terminal.run("true").exit();
    let tied = r#"grep -q '^2031-02-11 release$' log || exit 1; sed -i "1s/$/, $2/" log"#;
    let report = judged(&world, tied, &VERSION, &[], "partial");
    assert_eq!(report["doubts"][0]["value"], "2031-02-11");
}

#[test]
fn a_commit_id_that_is_an_argument_brings_no_real_history() {
    let world = World::new();
    let id =
        world.bash("git init -q; echo a > log; git add .; git commit -qm A; git rev-parse HEAD");
    let command = format!("echo {} >> log && git commit -qam B", id.trim());
    world.record("task", "Log the commit", &[&command]);
    let script = "echo $2 >> log && git commit -qam B";
    let report = judged(&world, script, &[("--id", id.trim())], &[], "pass");
    assert!(!report["notes"].to_string().contains("real git history"));
}

#[test]
fn the_line_under_a_new_heading_may_follow_its_length() {
    let world = World::new();
    world.write("news", "next\n~~~~\n\n1.3.0\n~~~~~\n");
    world.record(
        "task",
        "Release 1.4.0",
        &["sed -i '1s/.*/1.4.0/; 2s/.*/~~~~~/' news"],
    );
    let script = r#"sed -i "1s/.*/$2/; 2s/.*/${2//?/\~}/" news"#;
    let report = judged(&world, script, &VERSION, &[], "pass");
    assert!(refuted(&report).is_empty());
}

#[test]
fn a_tracked_file_with_a_secret_is_no_other_work_next_time() {
    let world = World::new();
    world.write("versions", "1.3.0\n");
    world.write("sample.env", "API_TOKEN=k3J9x0Qm72LpZ8vBw41sTq6Ye5HdRn\n");
    world.bash("git init -q; git add .; git commit -qm Start");
    let commands = ["echo 1.4.0 >> versions", "git commit -qam Support"];
    world.record("task", "Support 1.4.0", &commands);
    assert!(
        Draft::of(&world, "task", &[], "pass")
            .cases()
            .contains(&"next-time")
    );
}

#[test]
fn a_result_may_or_may_not_be_named_after_a_folder() {
    let world = World::new();
    world.write("paid/2031-05-02.txt", "a\n");
    world.record(
        "task",
        "Pack 2031-05",
        &["cat paid/2031-05-* > paid-2031-05.txt"],
    );
    let inputs = [("--folder", "paid"), ("--month", "2031-05")];
    for name in ["paid", "$2"] {
        let script = format!(r#"cat "$2/$4"-* > "{name}-$4.txt""#);
        judged(&world, &script, &inputs, &[], "pass");
    }
}

/// Proposes the `sound` script, and then one with each of `slips`, which must raise the doubt that it names.
fn assert_doubted(world: &World, sound: &str, inputs: &[(&str, &str)], slips: &[[&str; 3]]) {
    judged(world, sound, inputs, &[], "pass");
    for [old, new, doubt] in slips {
        let report = judged(world, &sound.replace(old, new), inputs, &[], "partial");
        assert_eq!(report["doubts"][0]["id"], *doubt, "{new}");
    }
}

#[test]
fn an_edit_that_is_wider_or_narrower_than_the_recorded_one_is_in_doubt() {
    let world = World::new();
    world.write("ci/a.yml", "name: a\nnode-version: 1.3.0\n");
    let command = "sed -i 's/^node-version: .*/node-version: 1.4.0/' ci/*.yml";
    world.record("task", "Use 1.4.0", &[command]);
    let sound = r#"sed -i "s/node-version: .*/node-version: $2/" ci/*.yml"#;
    let slips = [["node-version", "-version", "doubt:like-lines"]];
    assert_doubted(&world, sound, &VERSION, &slips);
    // The recorded command takes a new file too, so this one is also refuted.
    let report = judged(&world, &sound.replace("*.y", "a.y"), &VERSION, &[], "fail");
    assert_eq!(report["doubts"][0]["id"], "doubt:like-file");
}

#[test]
fn taking_files_with_like_names_or_passing_over_a_late_one_is_in_doubt() {
    let world = World::new();
    world.write("in/bill-a.txt", "a\n");
    world.write("done/old", "old\n");
    let sound = "mv in/bill-*.txt done/ && cat done/bill-*.txt > all";
    world.record("task", "File the bills", &[sound]);
    let slips = [
        ["in/bill-", "in/", "doubt:like-names"],
        ["mv", "mv -n", "doubt:second-run"],
    ];
    assert_doubted(&world, sound, &[], &slips);
}

#[test]
fn a_short_body_of_a_file_that_is_named_after_an_input_is_handed_over_or_in_doubt() {
    let world = World::new();
    world.write("changes/first.sql", "create table people (id);\n");
    let command = "echo 'alter table people add age;' > changes/with_years.sql";
    world.record("task", "Add the change with_years", &[command]);
    let built_in = Draft::of(&world, "task", &[], "partial");
    assert_eq!(
        built_in.report["verification"]["stood_in"][0]["kind"],
        "hand-over"
    );
    let frozen = command.replace("with_years", "$2");
    let report = judged(&world, &frozen, &[("--name", "with_years")], &[], "partial");
    assert_eq!(report["doubts"][0]["kind"], "body");
}

#[test]
fn a_stop_is_told_with_the_scripts_own_reason() {
    let world = World::new();
    world.write("versions", "1.3.0\n");
    world.record("task", "Support 1.4.0", &["echo 1.4.0 >> versions"]);
    let script = "[ $2 = 1.4.0 ] || { echo unknown series >&2; exit 1; }; echo $2 >> versions";
    let report = judged(&world, script, &VERSION, &[], "partial");
    assert!(report["doubts"].to_string().contains("(unknown series)"));
}
