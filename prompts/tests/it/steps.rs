//! Flags, what counts as a failure, handing over and going on.

use prompts::draft::{Script, ScriptValue};
use serde_json::json;

use crate::project::{ALL_TOOLS, Project};

const DONE: &str = "The task is done";

fn with_version() -> Script {
    let version = ScriptValue {
        variable: "version".to_owned(),
        flag: Some("--version".to_owned()),
        default: "''".to_owned(),
        usage: "--version VERSION  It's $(not) run".to_owned(),
        ..ScriptValue::default()
    };
    Script {
        values: vec![version],
        ..Script::default()
    }
}

#[test]
fn flags_are_read_shown_and_refused() {
    let project = Project::new("").skill_with(with_version(), &[], &["echo \"v$version\" > out"]);
    assert!(
        project
            .run("--help")
            .exits(0)
            .stdout
            .contains("It's $(not) run")
    );
    project
        .run("--version='$version & 1' --dry-run")
        .exits(0)
        .says("echo \"v$version & 1\" > out");
    assert_eq!(
        project.run("--nosuch --json").exits(2).json()["step"],
        json!(null)
    );
    project.run("--version").exits(2).says("needs a value");
    project.run("--step 2").exits(2).says("there is no step 2");
    assert!(project.tree().is_empty());
    assert_eq!(
        project.run("--version 1 --json").exits(0).json(),
        json!({"status": "ok", "outputs": []})
    );
}

#[test]
fn messages_are_in_the_skill_s_language() {
    Project::new("")
        .skill_with(Project::in_chinese(), &["need_file 名单"], &["true"])
        .run("")
        .exits(2)
        .says("名单 不存在");
}

#[test]
fn a_closed_pipe_is_harmless_only_before_a_reader_that_has_had_enough() {
    for harmless in [
        "yes | head -n 1",
        "first=$(yes | head -n 1)",
        "(yes | head -n 1); true",
        "while echo a; do :; done | head -n 1",
        "for n in 1 2; do yes; done | head -n 1",
        "must_feed yes | grep -q y && true",
    ] {
        Project::new("")
            .skill(&[], &[harmless, "true"])
            .run("")
            .exits(0);
    }
    let cut_short = "sh -c 'kill -PIPE $$'";
    for harmful in [
        "X; rm a",
        "yes | head -n 1; X; rm a",
        "(X; rm a)",
        "true | X; rm a",
        "must X && true; rm a",
    ] {
        let project = Project::new("touch a").skill(&[], &[&harmful.replace('X', cut_short)]);
        project.run("").exits(1).says("it exited 141");
        assert_eq!(project.bash("ls"), "a\n", "{harmful}");
    }
}

#[test]
fn a_caller_who_stops_reading_loses_nothing() {
    let project = Project::new("echo a > a")
        .skill(&["may_change 1-2 a"], &["echo b > a; seq 1000000", "rm a"]);
    assert_eq!(
        project.bash("bash \"$RUN\" 2>&1 | head -n 2 > /dev/null; cat a"),
        "a\n"
    );
}

#[test]
fn it_goes_on_only_with_a_run_that_stopped_there() {
    let project = Project::new("").skill_with(
        with_version(),
        &[],
        &["echo 1 >> log", "agent: true", "echo 3 >> log"],
    );
    project
        .run("--version 1 --from 3")
        .exits(2)
        .says("--earlier-done");
    assert_eq!(
        project.run("--version 1").exits(4).json()["then"],
        "--from 3"
    );
    project.run("--version 2 --from 3").exits(2);
    project.run("--version 1 --from 3").exits(0).says(DONE);
    project.run("--version 1 --from 3").exits(2);
    assert_eq!(project.bash("cat log"), "1\n3\n");
    project.run("--version 1 --from 3 --earlier-done").exits(0);
}

#[test]
fn single_steps_make_the_task_done_only_if_all_have_run() {
    let project = Project::new("").skill(&[], &["true", "true"]);
    project.run("--step 2").exits(0).never_says(DONE);
    project.run("--step 1").exits(0).never_says(DONE);
    project.run("--step 2").exits(0).says(DONE);
}

#[test]
fn after_a_step_that_acts_outside_nothing_is_put_back_and_no_check_is_skipped() {
    let steps = ["touch a", "outside: true", "check: test -e mended"];
    let project = Project::new("").skill(&["need_consent 2", "may_change 1 a"], &steps);
    project.run("").exits(3);
    project
        .run("--yes")
        .exits(1)
        .says("go on with --from 3")
        .never_says("--from 4");
    project.run("--from 4").exits(2);
    project.bash("mv a mended");
    project.run("--from 3").exits(0).says(DONE);
}

#[test]
fn an_author_s_script_hands_over_and_gets_its_words_as_text() {
    let program =
        r#"[ $# -gt 0 ] && printf '<%s>' "$@" > words && exit; echo facts; cat ../said; exit 4"#;
    for (then, words) in [
        (r#""--go 'a b' $(id)""#, "<--go><a b><$(id)>"),
        (r#"["it's", "\u540d\\n"]"#, r"<it's><名\n>"),
    ] {
        for tools in ALL_TOOLS {
            let project = Project::with(tools, "").skill(&[], &["run_program sh ../program"]);
            std::fs::write(project.work.join("../program"), program).unwrap();
            let said =
                format!(r#"{{"data": {{"task": "no"}}, "task": "Write \"a\"", "then": {then}}}"#);
            std::fs::write(project.work.join("../said"), said).unwrap();
            let waiting = project.run("--json").exits(4).json();
            assert_eq!(
                (&waiting["task"], &waiting["data"]),
                (&json!("Write \"a\""), &json!({"facts": "facts"}))
            );
            project
                .run(waiting["then"].as_str().unwrap())
                .exits(0)
                .says(DONE);
            assert_eq!(project.bash("cat words"), words, "{tools:?}");
        }
    }
}
