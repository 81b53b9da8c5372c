//! `connect`, `capture`, `disconnect` and `suggest`. The hooks get the payloads that the real agents sent in
//! `scripts/check-connect.sh`, and each call is carried out between its two.

mod places;
mod suggest;

use std::io::Write;
use std::process::Stdio;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::World;

const AGENTS: [(&str, &str, &str); 4] = [
    (
        "claude",
        ".claude/settings.local.json",
        include_str!("payloads/claude.jsonl"),
    ),
    (
        "codex",
        ".codex/hooks.json",
        include_str!("payloads/codex.jsonl"),
    ),
    (
        "gemini",
        ".gemini/settings.json",
        include_str!("payloads/gemini.jsonl"),
    ),
    (
        "opencode",
        ".opencode/plugins/skillrec.js",
        include_str!("payloads/opencode.jsonl"),
    ),
];

fn shop() -> World {
    let world = World::new();
    world.write("sales.csv", "region,amount\nnorth,5\nsouth,2\nnorth,1\n");
    world.bash("git init -q; git add .; git commit -qm Start");
    world
}

/// Runs the command that `connect` wrote into `settings`, which must say nothing and succeed.
fn hook(world: &World, settings: &str, payload: &str) {
    let settings = world.read(settings);
    let command = Regex::new(r#""([^"]* hook [^"]*)""#)
        .unwrap()
        .captures(&settings)
        .unwrap()[1]
        .to_owned();
    let mut sh = world.program("sh");
    let mut child = sh
        .args(["-c", &command])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(payload.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
        "{output:?}"
    );
}

/// Does what the agent did in this call.
fn carry_out(world: &World, payload: &Value) {
    let text = |keys: [&str; 2]| {
        keys.iter()
            .find_map(|key| payload["tool_input"][key].as_str())
    };
    match (
        text(["command", "command"]),
        text(["file_path", "filePath"]),
    ) {
        (Some(patch), _) if patch.starts_with("*** ") => {
            let lines = |sign| {
                patch
                    .lines()
                    .filter_map(|line| line.strip_prefix(sign))
                    .map(|line| format!("{line}\n"))
                    .collect::<String>()
            };
            let old = std::fs::read_to_string(world.work.join("total.awk")).unwrap_or_default();
            world.write("total.awk", old.replacen(&lines('-'), &lines('+'), 1));
        }
        (Some(command), _) if !command.starts_with("apply_patch") => {
            let exit = world
                .program("bash")
                .args(["-c", command])
                .output()
                .unwrap()
                .status
                .code();
            if let Some(transcript) = payload["transcript_path"].as_str() {
                let line =
                    json!({"payload": {"item": {"id": payload["tool_use_id"], "exit_code": exit}}});
                world.write(
                    transcript,
                    format!(
                        "{}{line}\n",
                        std::fs::read_to_string(transcript).unwrap_or_default()
                    ),
                );
            }
        }
        (_, Some(file)) => {
            match text(["old_string", "oldString"]).zip(text(["new_string", "newString"])) {
                Some((old, new)) => world.write(file, world.read(file).replace(old, new)),
                None => world.write(file, text(["content", "content"]).unwrap()),
            }
        }
        _ => {}
    }
}

fn play(world: &World, settings: &str, payloads: &str) {
    let moved = payloads
        .replace("/home/dev/shop", "@WORK@")
        .replace("/home/dev", world.home.to_str().unwrap());
    for line in moved
        .replace("@WORK@", world.work.to_str().unwrap())
        .lines()
    {
        hook(world, settings, line);
        let payload: Value = serde_json::from_str(line).unwrap();
        if ["PreToolUse", "BeforeTool"].contains(&payload["hook_event_name"].as_str().unwrap()) {
            carry_out(world, &payload);
        }
    }
}

#[test]
fn each_agents_task_is_captured_passes_and_works_next_time() {
    for (agent, settings, payloads) in AGENTS {
        let world = shop();
        world
            .skillrec(&["connect", agent, "--yes"])
            .exits(0)
            .says(settings);
        assert_eq!(world.bash("git status --porcelain"), "", "{agent}");
        play(&world, settings, payloads);
        world
            .skillrec(&["capture", "totals"])
            .exits(0)
            .says("totals: pass");

        let recording = world.recording("totals");
        let ends: Vec<_> = recording
            .steps
            .iter()
            .map(|step| (step.command.is_some(), step.exit, step.changes.len()))
            .collect();
        assert_eq!(
            ends[..4],
            [
                (true, Some(0), 0),
                (true, Some(2), 0),
                (false, None, 1),
                (false, None, 1)
            ],
            "{agent}"
        );
        assert_eq!(
            recording.steps[0].output, "region,amount\nnorth,5\nsouth,2\n",
            "{agent}"
        );
        assert_eq!(
            recording.goal.as_deref(),
            Some("Total the sales per region")
        );

        world.skillrec(&["promote", "totals", "--yes"]).exits(0);
        world.bash("rm -r out total.awk; echo east,7 >> sales.csv; bash .agents/skills/totals/scripts/run.sh; test ! -e try1.txt");
        assert_eq!(
            world.read("out/totals.txt"),
            "east 7\nnorth 6\nsouth 2\n",
            "{agent}"
        );
        world.skillrec(&["disconnect", agent]).exits(0);
    }
}

#[test]
fn an_agents_scratch_files_and_throwaway_tests_are_pruned_and_its_real_check_stays() {
    let (world, (agent, settings, _)) = (shop(), AGENTS[0]);
    world.skillrec(&["connect", agent, "--yes"]).exits(0);
    let shell = |command: &str| ("Bash", json!({"command": command}));
    let probe = "assert open('sorted.csv').read().startswith('north')\n";
    let calls = [
        shell("sort sales.csv > sorted.csv"),
        (
            "Write",
            json!({"file_path": world.work.join("check_order.py"), "content": probe}),
        ),
        shell("python3 check_order.py"),
        shell("rm check_order.py"),
        shell("python3 -c \"assert open('sorted.csv').read()\""),
    ];
    let events = (0..).zip(calls).flat_map(|(id, (tool, input))| {
        ["PreToolUse", "PostToolUse"].map(|event| {
            json!({"hook_event_name": event, "cwd": "@WORK@", "session_id": "s", "tool_use_id": format!("call-{id}"),
                "tool_name": tool, "tool_input": input, "tool_response": {"stdout": ""}})
        })
    });
    let payloads: String = events.map(|event| format!("{event}\n")).collect();
    play(
        &world,
        settings,
        &payloads.replace(world.home.to_str().unwrap(), "/home/dev"),
    );
    world
        .skillrec(&["capture", "sorted"])
        .exits(0)
        .says("Kept 2 of 5")
        .says("(edit of check_order.py)")
        .says("sorted: pass");
    let script = world.read(world.store.join("drafts/sorted/scripts/run.sh"));
    assert!(
        script.contains("python3 -c") && !script.contains("check_order"),
        "{script}"
    );
    world.skillrec(&["disconnect", agent]).exits(0);
}

#[test]
fn connect_asks_first_and_disconnect_leaves_every_file_as_it_was() {
    let world = shop();
    world.write(
        ".gemini/settings.json",
        "\u{feff}{\r\n  // mine\r\n  \"apiKey\": \"private\", \"hooks\": {\"AfterTool\": [{\"hooks\": []}]}\r\n}",
    );
    let files = || {
        world
            .bash("find . -path ./.git/objects -prune -o -type f -exec cksum {} + -o -print | sort")
    };
    let before = files();
    let refused = world
        .skillrec(&["connect", "gemini"])
        .exits(2)
        .says("--yes")
        .says("hook gemini");
    assert!(!refused.stdout.contains("private") && files() == before);

    for (agent, ..) in AGENTS.iter().chain(&AGENTS) {
        world.skillrec(&["connect", agent, "--yes"]).exits(0);
    }
    assert_eq!(
        world
            .read(".gemini/settings.json")
            .matches("hook gemini")
            .count(),
        5
    );
    world
        .skillrec(&["lint", ".agents/skills/skillrec", "--strict"])
        .exits(0);
    for (agent, ..) in AGENTS {
        assert!(world.work.join(".agents/skills/skillrec/SKILL.md").exists());
        world.skillrec(&["disconnect", agent]).exits(0);
    }
    assert_eq!(files(), before);
}

#[test]
fn a_file_that_cannot_be_understood_or_is_not_ours_is_left_alone() {
    for (file, said) in [
        (".claude/settings.local.json", "it is not JSON"),
        (".claude/skills/skillrec/SKILL.md", "did not write it"),
    ] {
        let world = shop();
        world.write(file, "{oops");
        world
            .skillrec(&["connect", "claude", "--yes"])
            .exits(2)
            .says(said);
        assert_eq!(world.bash("find .claude -type f -exec cat {} +"), "{oops");
    }
}

#[test]
fn hooks_that_came_with_a_clone_record_nothing_and_bad_payloads_do_no_harm() {
    let (mut world, (agent, settings, payloads)) = (shop(), AGENTS[0]);
    world.skillrec(&["connect", agent, "--yes"]).exits(0);
    for payload in [
        "",
        "{",
        "[]",
        r#"{"hook_event_name": "PreToolUse", "cwd": 7}"#,
    ] {
        hook(&world, settings, payload);
    }
    world
        .skillrec(&["capture", "x"])
        .exits(2)
        .says("nothing to capture");
    world.bash("cp -r . ../clone");
    world.work = world.root.join("clone");
    play(&world, settings, payloads);
    world
        .skillrec(&["capture", "x"])
        .exits(2)
        .says("no agent is connected");
    assert_eq!(world.bash("find $SKILLREC_HOME -name log.jsonl"), "");
}

#[test]
fn remove_clears_the_journal_and_recording_then_goes_on() {
    let (mut world, (agent, settings, payloads)) = (shop(), AGENTS[0]);
    // Too long a path for a socket's address.
    world.store = world.root.join("long".repeat(30));
    world.set_env("SKILLREC_HOME", world.store.clone());
    world.skillrec(&["connect", agent, "--yes"]).exits(0);
    play(&world, settings, payloads);
    world.skillrec(&["remove", "--journal"]).exits(0);
    world
        .skillrec(&["capture", "x"])
        .exits(2)
        .says("nothing to capture");
    assert_eq!(
        world.bash("grep -rl 'Total the sales' $SKILLREC_HOME || true"),
        ""
    );
    play(&world, settings, payloads);
    world
        .skillrec(&["capture", "x", "--no-draft"])
        .exits(0)
        .says("request 1: Total the sales");
    world
        .skillrec(&["disconnect", agent])
        .exits(0)
        .says("--journal");
}

#[test]
fn the_guide_works_as_written() {
    let (mut world, (agent, settings, payloads)) = (shop(), AGENTS[0]);
    world.set_env(
        "PATH",
        format!(
            "{}:/usr/local/bin:/usr/bin:/bin",
            world.binary.parent().unwrap().display()
        ),
    );
    let blocks: Vec<_> = include_str!("../../../docs/agent-skill.md")
        .split("```")
        .skip(1)
        .step_by(2)
        .collect();
    assert_eq!(blocks.len(), 2);
    for exchange in blocks.iter().flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, promised) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let shown = world.bash(&format!("{command} 2>&1"));
        let pattern = regex::escape(promised.trim())
            .replace("\n…\n", "…")
            .replace('…', "(?s:.*)");
        assert!(
            Regex::new(&pattern).unwrap().is_match(&shown),
            "the page promises {promised}, but:\n{shown}"
        );
        if command.starts_with("skillrec connect") {
            play(&world, settings, payloads);
        }
    }
    world.skillrec(&["disconnect", agent]).exits(0);
}
