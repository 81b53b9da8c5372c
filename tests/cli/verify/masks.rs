//! What varies from run to run is masked, and nothing else is.

use std::fs;

use super::{catches, verify, verify_as, world_expecting, world_with};
use crate::support::{Ran, World};

#[test]
fn times_paths_and_random_ids_are_masked_wherever_they_stand() {
    let script = r#"id=$(python3 -c 'import uuid; print(uuid.uuid4())')
        echo "made $(date -u +%FT%T.%NZ) in $PWD via $(mktemp), 3 rows" > "log-$(date +%Y%m%d-%H%M%S).txt"
        echo done > "$id.out"; ln -s "$PWD/$id.out" latest; date > stamp; tar cf all.tar stamp"#;
    let world = world_expecting("", script);
    let ran = verify_as(&world, &format!("sleep 1; {script}")).exits(0);
    ran.says("the replay's own time, as %Y%m%d-%H%M%S")
        .says("a random UUID")
        .says("workspace folder's path");
    catches(
        &world,
        script,
        &[
            ("3 rows", "4 rows", "the content differs"),
            ("date -u", "date -u -d '1 hour ago'", "the content differs"),
            ("%Y%m%d-", "%Y%d%m0-", "was not made"),
            ("in $PWD", "in /elsewhere", "the content differs"),
            ("uuid.uuid4()", "1", "was not made"),
        ],
    );
}

#[test]
fn repeating_tells_flaky_from_steady() {
    let world = world_with("echo 0", "- {name: normal, expect: {answer: '0'}}");
    verify(&world, &["--repeat", "3"])
        .exits(0)
        .says("steady over 3 runs");
    super::rewrite(&world, "it", "echo $((SRANDOM % 2))");
    verify(&world, &["--repeat", "30"])
        .exits(1)
        .says("flaky: ")
        .says("of 30 runs failed");
}

/// Runs `skillrec verify` and its replays with their clock moved on.
fn verify_later(world: &World, skill: &str) -> Ran {
    let library = world.bash("faketime -f +0 printenv LD_PRELOAD");
    let cases = world.work.join(skill).join("tests/cases.yaml");
    let yaml = fs::read_to_string(&cases).unwrap();
    let env = format!(
        "\nenv:\n  LD_PRELOAD: {}\n  FAKETIME: +366d\n  NO_FAKE_STAT: '1'\n",
        library.trim()
    );
    let shifted = if yaml.contains("\nenv:\n") {
        yaml.replace("\nenv:\n", &env)
    } else {
        yaml + &env
    };
    fs::write(cases, shifted).unwrap();
    let mut command = world.command(&["verify", skill]);
    let clock = [
        ("LD_PRELOAD", library.trim()),
        ("FAKETIME", "+366d"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("NO_FAKE_STAT", "1"),
    ];
    Ran::of(
        command
            .envs(clock)
            .env("TZ", "Asia/Tokyo")
            .env("LC_ALL", "POSIX"),
    )
}

#[test]
fn a_skill_verifies_a_year_later_in_another_zone_and_locale_under_another_user_and_path() {
    let mut world = World::new();
    world.set_env("TZ", "Europe/Berlin");
    world.bash(r#"git init -q; printf '%s sold 3\n2020-01-01 sold 1\n' "$(date +%F)" > sales.txt; git add .; git commit -qm Start"#);
    world.record(
        "daily",
        "File the report",
        &[
            r#"(echo "Report of $(date)"; sort sales.txt) > "report-$(date +%F).txt""#,
            "tar czf reports.tgz report-*.txt",
            r#"git add report-*.txt && git commit -qm "Report for $(date -d yesterday +%d.%m.%Y)""#,
        ],
    );
    // The judge cannot tell the date in the data from one that a program has frozen.
    world
        .skillrec(&["draft", "daily", "--offline", "--undo", "doubt:stale"])
        .exits(0);

    let other = World::ordinary_user();
    let draft = world.store.join("drafts/daily");
    let files = walkdir::WalkDir::new(&draft)
        .into_iter()
        .map(|found| found.unwrap().path().to_owned());
    for file in files.filter(|file| file.is_file()) {
        other.write(
            other
                .work
                .join("daily")
                .join(file.strip_prefix(&draft).unwrap()),
            fs::read(&file).unwrap(),
        );
    }
    verify_later(&other, "daily").exits(0);

    // A case on a later date shows a script that has the recording's day written into it.
    other.bash(r#"sed -i "s/\$(date -d yesterday +%d.%m.%Y)/$(date -d yesterday +%d.%m.%Y)/" daily/scripts/run.sh"#);
    other.write(
        "daily/tests/cases.yaml",
        fs::read(draft.join("tests/cases.yaml")).unwrap(),
    );
    verify_later(&other, "daily")
        .exits(1)
        .says("differs in new commit 1");
}

#[test]
fn the_example_drafts_verify_a_year_later() {
    let mut world = World::new();
    world.set_env("PATH", "/usr/bin:/bin");
    world.bash(&format!(
        "cp -r '{}'/drafts/* .",
        env!("CARGO_MANIFEST_DIR")
    ));
    let names = world.bash("ls -d */");
    assert!(names.lines().count() >= 3);
    for name in names.lines().map(|name| name.trim_end_matches('/')) {
        let verdict = synthesizer::Report::read(&world.work.join(name))
            .unwrap()
            .unwrap()
            .verdict;
        verify_later(&world, &format!("./{name}")).says(&format!("{name}: {verdict}"));
    }
}

#[test]
fn a_stand_ins_dated_file_gets_the_replays_date() {
    let script = r#"step_1() { curl -o "got-$(date +%F).txt" "$url"; }
        run() { . "$SKILLREC_HOOK" 1; }; run; sort "got-$(date +%F).txt" > sorted"#;
    let cases = r#"
- name: normal
  expect: {changes: [{path: "got-{{@clock %F}}.txt", text: "b\na\n"}, {path: sorted, text: "a\nb\n"}]}
  stand_ins:
  - {step: 1, body: 'curl -o "got-$(date +%F).txt" "$url"', files: [{path: got-2020-02-02.txt, text: "b\na\n"}]}
"#;
    verify(&world_with(script, cases), &[])
        .exits(3)
        .says("partial");
}

#[test]
fn a_secret_that_the_task_makes_is_compared_and_stored_as_its_dummy() {
    let script =
        r#"echo "SECRET_KEY=$(python3 -c 'import secrets; print(secrets.token_hex(32))')" > .env"#;
    let world = world_expecting("", script);
    assert_eq!(
        world.read("skills/it/tests/expected/normal/env.txt"),
        "SECRET_KEY=dummy-SECRET_KEY-value\n"
    );
    verify_as(&world, "echo SECRET_KEY= > .env").exits(1);
}

#[test]
fn a_checksum_must_be_that_of_the_replays_own_archive() {
    let script = "tar czf r1.tgz --mtime=@$RANDOM in; echo b | gzip > other.gz
        sha256sum r1.tgz > sum; md5sum < r1.tgz >> sum";
    let world = world_expecting("touch in", script);
    verify(&world, &[])
        .exits(0)
        .says("the sha256 sum of the replay's own r#.tgz");
    catches(
        &world,
        script,
        &[("< r1.tgz", "< other.gz", "sum: the content differs")],
    );
}

#[test]
fn a_fingerprint_and_random_file_names_are_no_failure() {
    let script = r#"
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop -keyout /dev/null -out $TMPDIR/c
        openssl x509 -in $TMPDIR/c -noout -subject -fingerprint -sha256 > about.txt
        echo covered > ".coverage.$(head -c 30 /dev/urandom | base64 | tr '/+A-F' '_.-' | head -c $((20 + RANDOM % 9))).json""#;
    let world = super::world_expecting("true", script);
    super::verify(&world, &["--repeat", "3"])
        .exits(0)
        .says("a value that varies");
    super::catches(
        &world,
        script,
        &[
            ("CN=shop", "CN=other", "about.txt"),
            ("covered", "missed", "the content differs"),
        ],
    );
}
