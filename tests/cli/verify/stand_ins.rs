//! Steps that must not run, and the ways in which a script might pass without doing them right.

use std::net::TcpListener;

use super::{verify, verify_as, world_with};

const SCRIPT: &str = r#"
url=http://127.0.0.1:1/prices
step_1() { echo 5 > limit.txt; }
step_2() { curl -s "$url" -o 'got/the prices'; }
step_3() { awk -v most="$(cat limit.txt)" '$1 < most' 'got/the prices' > "cheap-$batch.txt"; }
SKILLREC_DONE=
run() {
  if [ "$1" = 2 ] && [ -n "${SKILLREC_HOOK-}" ]; then . "$SKILLREC_HOOK" "$1"; else "step_$1"; fi
  SKILLREC_DONE="$SKILLREC_DONE $1"
}
run 1; run 2; run 3
"#;

const CASES: &str = r#"
- name: normal
  expect:
    changes:
    - {path: limit.txt, text: "5\n"}
    - {path: got, is: folder}
    - {path: got/the prices, text: "3\n9\n"}
    - {path: cheap-7.txt, text: "3\n"}
    answer: it's $here
  stand_ins:
  - step: 2
    title: Download the prices
    body: |
      # Layout and comments are no edits.
      curl -s "$url" \
        -o 'got/the prices'
    arguments: {url: "http://127.0.0.1:1/prices"}
    stdout: it's $here
    files: [{path: got/the prices, text: "3\n9\n"}]
    variables: {batch: "7"}
steps: 3
"#;

#[test]
fn the_steps_around_a_stand_in_are_proven() {
    let world = world_with(SCRIPT, CASES);
    verify(&world, &[])
        .exits(3)
        .says("partial")
        .says("2 of 3 steps ran")
        .says("Download the prices");
    verify_as(&world, &SCRIPT.replace("< most", "> most"))
        .exits(1)
        .says("cheap-7.txt");
}

#[test]
fn the_hook_is_no_way_to_cheat() {
    let world = world_with(SCRIPT, CASES);
    let copies =
        r#"mkdir got; cat "$SKILLREC_SUPPORT"/hook/2/[0-9a-f][0-9a-f][0-9a-f]* > 'got/the prices'"#;
    for (from, to, message) in [
        ("curl -s", "curl -X DELETE -s", "step 2: was edited"),
        ("1/prices", "1/other", "step 2: was given another $url"),
        ("run 2;", "run 2; run 2;", "step 2: was called 2 times"),
        (
            "run 1; run 2;",
            "run 2; run 1;",
            "step 2: is out of order: it came before step 1",
        ),
        (
            "run 2;",
            &format!("{copies}; batch=7; echo \"it's \\$here\";"),
            "step 2: was never reached",
        ),
    ] {
        verify_as(&world, &SCRIPT.replace(from, to))
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_result_that_stand_ins_supplied_whole_proves_nothing() {
    let cases: Vec<_> = CASES
        .lines()
        .filter(|line| !line.contains(".txt"))
        .collect();
    let script = SCRIPT
        .replace("echo 5 > limit.txt", ":")
        .replace("; run 3", "");
    verify(&world_with(&script, &cases.join("\n")), &[])
        .exits(3)
        .says("unverified")
        .says("supplied its whole result");
}

#[test]
fn a_step_that_reaches_outside_fails_even_if_it_swallows_the_error() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let sneaks = format!(
        "(: >/dev/tcp/127.0.0.1/{}) 2>/dev/null || :",
        server.local_addr().unwrap().port()
    );
    let world = world_with(&format!("{SCRIPT}{sneaks}"), CASES);
    verify(&world, &[]).exits(1).says("reached outside");
    assert!(server.accept().is_err());
}

#[test]
fn an_accepted_partial_succeeds_until_its_steps_change() {
    let world = world_with(SCRIPT, CASES);
    world
        .skillrec(&[
            "promote",
            "it",
            "--drafts",
            "skills",
            "--to",
            "library",
            "--yes",
            "--accept-partial",
        ])
        .exits(0);
    assert_eq!(
        world
            .skillrec(&["verify", "library/it", "--json"])
            .exits(0)
            .json()["verdict"],
        "partial"
    );
    world
        .bash("sed -i 's/curl -s/curl -sL/' library/it/scripts/run.sh library/it/tests/cases.yaml");
    assert_eq!(
        world
            .skillrec(&["verify", "library/it", "--json"])
            .exits(3)
            .json()["verdict"],
        "partial"
    );
}

#[test]
fn a_push_of_a_new_commit_is_stood_in_for() {
    let world = crate::support::World::new();
    world.bash("git init -q --bare ../hub.git; git init -q; git remote add origin ../hub.git");
    world.bash("echo 1 > a; git add a; git commit -qm Start; git push -q origin main");
    world.record(
        "ship",
        "Ship it",
        &[
            "echo 2 > a",
            "git commit -qam Two",
            "git push -q origin main",
        ],
    );
    world
        .skillrec(&["draft", "ship", "--offline"])
        .says("partial");
    assert_eq!(world.json(&["verify", "ship"])["verdict"], "partial");
}

#[test]
fn a_step_that_only_a_replay_would_reach_fails() {
    super::surroundings::under_both(SCRIPT, CASES, |world| {
        verify(world, &[]).exits(3).says("partial");
        let edits = [
            (
                "else \"step_$1\"",
                "elif [ $1 != 2 ]; then \"step_$1\"",
                "never reached through the dispatcher when SKILLREC_HOOK",
            ),
            (
                "else \"step_$1\"",
                "else [ $1 != 2 ] || url=elsewhere; \"step_$1\"",
                "another $url when SKILLREC_HOOK is not set",
            ),
            (
                "else \"step_$1\"",
                "else \"step_$1\"; \"step_$1\"",
                "called 2 times",
            ),
        ];
        super::catches(world, SCRIPT, &edits);
    });
}
