use std::fs;
use std::process::Command;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{commands, outputs, read, seeded};
use crate::import::{Range, Transcript};
use crate::redact::Redactor;

fn request(text: &str) -> String {
    format!(
        "{}\n",
        json!({"type": "user", "cwd": "/w", "message": {"content": text}})
    )
}

fn claude(cwd: &str, tool: &str, input: Value, result: &str, is_error: bool) -> String {
    let call = json!({"type": "assistant", "cwd": cwd, "message": {"content": [{"type": "tool_use", "id": "1", "name": tool, "input": input}]}});
    let result = json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1", "content": result, "is_error": is_error}]}});
    format!("{call}\n{result}\n")
}

fn bash(command: &str, result: &str, is_error: bool) -> String {
    claude("/w", "Bash", json!({"command": command}), result, is_error)
}

fn codex(tool: &str, input: &str, result: &str) -> String {
    let call = json!({"type": "response_item", "payload": {"type": "custom_tool_call", "name": tool, "call_id": "1", "input": input}});
    let result = json!({"type": "response_item", "payload": {"type": "custom_tool_call_output", "call_id": "1", "output": result}});
    format!(
        "{}\n{call}\n{result}\n",
        json!({"type": "turn_context", "payload": {"cwd": "/w"}})
    )
}

/// Runs the steps on a file `a`, and gives whether they succeeded and what `path` then holds.
fn after(transcript: &Transcript, content: &str, path: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a"), content).unwrap();
    let mut bash = Command::new("bash");
    bash.env_clear()
        .env("PATH", "/usr/bin:/bin")
        .current_dir(&folder)
        .arg("-ec")
        .arg(commands(transcript).join("\n"));
    (
        bash.output().unwrap().status.success(),
        fs::read_to_string(folder.path().join(path)).unwrap(),
    )
}

#[test]
fn claude_has_a_status_only_where_the_result_gives_one() {
    let file = bash("true", "", false)
        + &bash("make", "Exit code 2\nno rule", true)
        + &bash("cp a", "missing operand", true);
    let transcript = read(file + &bash("rm -r x", "The user doesn't want to proceed", true));
    let ends: Vec<_> = transcript
        .items
        .iter()
        .map(|item| (item.step.exit, item.step.failed))
        .collect();
    assert_eq!(ends, [(None, false), (Some(2), false), (None, true)]);
    assert_eq!(outputs(&transcript), ["", "no rule\n", "missing operand\n"]);
}

#[test]
fn a_command_with_a_shell_of_its_own_leaves_the_next_alone() {
    let run = |input: Value| {
        codex(
            "exec_command",
            &input.to_string(),
            "Process exited with code 0\nOutput:\n",
        )
    };
    let file = run(json!({"cmd": "make", "workdir": "/w/a b"}))
        + &run(json!({"cmd": "cd sub && make"}))
        + &run(json!({"cmd": "cd /w && make", "workdir": "/w"}));
    assert_eq!(
        commands(&read(file)),
        [
            "(\ncd 'a b' || exit\nmake\n)",
            "(cd sub && make)",
            "cd /w && make"
        ]
    );
    let file = bash("cd sub", "", false)
        + &bash("cd /opt && ls", "Shell cwd was reset to /w", false)
        + &bash("test -f a || exit 1", "", false);
    assert_eq!(
        commands(&read(file)),
        ["cd sub", "(cd /opt && ls)", "(test -f a || exit 1)"]
    );
}

#[test]
fn javascript_gives_the_commands_that_are_written_out() {
    let script = r#"// tools.exec_command({cmd: "not run"})
        const patch = `*** Begin Patch\n*** Delete File: old\n*** End Patch`; await tools.apply_patch(patch);
        await tools.exec_command({"cmd": 'echo \'\u00e9\' ${HOME}', max_output_tokens: 5});
        await tools.exec_command({cmd: "rm " + name}); await tools.exec_command({cmd: `rm ${name}`});"#;
    let transcript = read(codex("exec", script, "Script completed\nOutput:\n"));
    assert_eq!(commands(&transcript), ["rm old", "echo 'é' ${HOME}"]);
    assert!(transcript.warnings[0].contains("computed by JavaScript"));
}

#[test]
fn hunks_apply_in_order_and_all_or_none() {
    let patch = |body: &str| {
        read(codex(
            "apply_patch",
            &format!("*** Begin Patch\n*** Update File: /w/a\n{body}*** End Patch"),
            "Success",
        ))
    };
    let old = "fn a\n  x\nfn b\n  x\n  x";
    assert_eq!(
        after(&patch("@@ fn b\n-  x\n+  y\n@@\n-  x\n+  z\n"), old, "a"),
        (true, "fn a\n  x\nfn b\n  y\n  z\n".into())
    );
    assert_eq!(
        after(&patch("@@\n-  x\n*** End of File\n@@\n+end\n"), old, "a"),
        (true, "fn a\n  x\nfn b\n  x\nend\n".into())
    );
    assert_eq!(
        after(&patch("*** Move to: new/b\n-fn a\n"), "fn a\nb\n", "new/b"),
        (true, "b\n".into())
    );
    assert_eq!(
        after(&patch("@@\n-fn a\n@@\n-fn\n"), old, "a"),
        (false, old.into())
    );
}

#[test]
fn a_transcript_splits_at_the_requests_that_led_to_steps() {
    let file = request("<command-name>/clear</command-name>")
        + &request("Hello")
        + &request("Build it.\n\nBe quick.")
        + &bash("cd sub", "", false);
    let mut transcript = read(
        file + &request("Now test it")
            + &claude("/w/sub", "Bash", json!({"command": "make test"}), "", false),
    );
    let (parts, redactor) = (transcript.clone().split(), Redactor::default());
    let goals: Vec<_> = parts
        .iter()
        .map(|part| part.recording(&redactor).goal.unwrap())
        .collect();
    assert_eq!(goals, ["Build it.", "Now test it"]);
    assert_eq!(commands(&parts[1]), ["cd ./sub", "make test"]);
    transcript.redact(Some(Range::Last(1)), &redactor).unwrap();
    assert_eq!(transcript, parts[1]);
}

#[test]
fn a_secret_goes_wherever_it_stands_even_if_only_a_step_left_out_shows_it() {
    let secret = "k8Zq3vTn51xWp0Lr";
    let file = request(&format!("Log in with {secret}"))
        + &bash("cat note", secret, false)
        + &bash(&format!("export API_TOKEN={secret}"), "", false);
    let (mut transcript, redactor) = (read(file), Redactor::default());
    transcript
        .redact(Some(Range::Between(1, 1)), &redactor)
        .unwrap();
    let recording = transcript.recording(&redactor);
    assert!(!format!("{recording:?}").contains(secret));
    assert_eq!(recording.steps[0].output.trim(), recording.secrets[0].dummy);
}

#[test]
fn a_damaged_line_and_half_an_emoji_lose_no_other_step() {
    let transcript = read(
        bash("ls", "HALF", false).replace("HALF", r"a\ud83d") + "{oops\n" + &bash("pwd", "", false),
    );
    assert_eq!(commands(&transcript), ["ls", "pwd"]);
    assert_eq!(outputs(&transcript)[0], "a\n");
    assert!(transcript.warnings[0].starts_with("line 3 is damaged"));
}

#[test]
fn variables_end_with_their_call_and_only_claudes_folder_lasts() {
    let file = bash("cd sub && export A=1", "", false)
        + &claude("/w/sub", "Bash", json!({"command": "B=2 make"}), "", false);
    assert_eq!(
        commands(&read(file)),
        ["(cd sub && export A=1)", "cd sub", "B=2 make"]
    );
    for lasting in [
        "A=1; echo $A",
        "source env.sh && make",
        "f() { :; }; f",
        "cat > a <<E\nx\nE\numask 077",
    ] {
        let transcript = read(codex(
            "exec_command",
            &json!({"cmd": lasting}).to_string(),
            "",
        ));
        assert!(commands(&transcript)[0].starts_with('('), "{lasting}");
    }
}

#[test]
fn a_repeated_or_refused_call_is_no_step() {
    let with_id = |records: String| {
        records.replace(
            r#"{"type":"assistant""#,
            r#"{"uuid":"a","type":"assistant""#,
        )
    };
    assert_eq!(
        commands(&read(with_id(bash("make", "", false)).repeat(2))),
        ["make"]
    );
    let script = |command: &str, result| {
        codex(
            "exec",
            &format!("await tools.exec_command({{cmd: '{command}'}})"),
            result,
        )
    };
    let refused = script(
        "rm a",
        "Script failed\nOutput:\nScript error:\napproval policy is Never; reject command",
    );
    assert_eq!(
        commands(&read(
            refused + &script("make", "Script completed\nOutput:\n").repeat(2)
        )),
        ["make"]
    );
}

#[test]
fn a_background_command_is_waited_for_where_its_end_was_noticed() {
    let start = claude(
        "/w",
        "Bash",
        json!({"command": "make", "run_in_background": true}),
        "Command running in background with ID: b1.",
        false,
    );
    let end = request(
        "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>",
    );
    assert_eq!(commands(&read(start.clone() + &end)), ["make"]);
    let transcript = read(start + &bash("touch a", "", false) + &end + &bash("ls", "", false));
    assert_eq!(
        (commands(&transcript), outputs(&transcript)[0]),
        (vec!["(make) &", "touch a", "wait", "ls"], "")
    );
}

#[test]
fn a_command_that_went_on_in_the_background_leaves_the_shell_as_it_was() {
    let end = request(
        "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>",
    );
    for command in ["cd web && make", "export A=1; make"] {
        let start = bash(command, "Command running in background with ID: b1.", false);
        assert_eq!(commands(&read(start + &end)), [format!("({command})")]);
    }
}

#[test]
fn late_and_persisted_output_and_what_the_user_typed_meanwhile_are_read() {
    let yielded = codex(
        "exec",
        "await tools.exec_command({cmd: 'ls'})",
        "Script running with cell ID 4\nOutput:\na\n",
    );
    let waited = codex(
        "wait",
        r#"{"cell_id": "4"}"#,
        "Script completed\nOutput:\nb\n",
    )
    .replace(r#""1""#, r#""2""#);
    let own = "<user_shell_command>\n<command>\npwd\n</command>\n<result>\nExit code: 0\nDuration: 0.1 seconds\nOutput:\n/w\n</result>\n</user_shell_command>";
    let own = json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": own}]}});
    let transcript = read(format!("{yielded}{waited}{own}\n"));
    assert_eq!(
        (commands(&transcript), outputs(&transcript)),
        (vec!["ls", "pwd"], vec!["a\nb\n", "/w\n"])
    );

    let queued = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Count too"}});
    let preview = "<persisted-output>\nOutput too large (9KB).\n\nPreview (first 2KB):\n1\n2\n3\n...\n</persisted-output>";
    let item = read(format!("{queued}\n{}", bash("seq 9999", preview, false)))
        .items
        .remove(0);
    assert_eq!(
        (
            item.request.as_deref(),
            &*item.step.output,
            item.step.output_cut
        ),
        (Some("Count too"), "1\n2\n3\n[…]\n", true)
    );
}

#[test]
fn a_patch_is_applied_by_codexs_own_rules() {
    let patch = "cd new && apply_patch <<END\n*** Begin Patch\n*** Update File: ../a\n@@ def run():\n-x = 1\n+  x = 2\n*** End Patch\nEND";
    let run = |command: &str| {
        codex(
            "exec_command",
            &json!({"cmd": command}).to_string(),
            "Exit code: 0\nOutput:\n",
        )
    };
    let old = "# see def run():\n  x = 1\ndef run():\n  x = 1 \n";
    let expected = "# see def run():\n  x = 1\ndef run():\n  x = 2\n";
    assert_eq!(
        after(&read(run("mkdir new") + &run(patch)), old, "a"),
        (true, expected.into())
    );
}

const AWKWARD: &str = "(EOF_?\n|[ -~語\n\t]){0,30}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

    #[test]
    fn a_write_makes_exactly_its_file(content in AWKWARD, name in "[-~$' ][a-z *]{1,4}(/[a-z])?") {
        let file = claude("/w", "Write", json!({"file_path": format!("/w/{name}"), "content": content}), "ok", false);
        prop_assert_eq!(after(&read(file), "", &name), (true, content));
    }

    #[test]
    fn an_edit_replaces_exactly_its_text(old in "<[ -~語\n]{0,12}", new in AWKWARD, everywhere: bool) {
        let input = json!({"file_path": "/w/a", "old_string": old, "new_string": new, "replace_all": everywhere});
        let (transcript, content) = (read(claude("/w", "Edit", input, "ok", false)), format!("1{old}2\n{old}"));
        prop_assert_eq!(after(&transcript, &content, "a"), (true, content.replacen(&old, &new, if everywhere { 9 } else { 1 })));
        prop_assert_eq!(after(&transcript, "other", "a"), (false, "other".into()));
    }

    #[test]
    fn a_patch_replaces_exactly_its_lines(old in "[ -~語]{0,12}", new in "[ -~語]{0,12}") {
        let patch = format!("*** Begin Patch\n*** Update File: a\n@@\n top\n-{old}\n+{new}\n*** End Patch");
        let transcript = read(codex("apply_patch", &patch, "Success"));
        prop_assert_eq!(after(&transcript, &format!("{old}\ntop\n{old}\n"), "a"), (true, format!("{old}\ntop\n{new}\n")));
    }
}
