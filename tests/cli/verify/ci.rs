//! A library in CI: which skills are verified, and the reports.

use super::{SORTING, SORTS, rewrite, skill};
use crate::support::{Ran, World};

fn library() -> World {
    let world = World::new();
    for name in ["a", "b", "c"] {
        skill(&world, name, SORTS, SORTING);
    }
    world
}

fn names(world: &World, more: &[&str]) -> String {
    let report = world.json(&[&["verify", "skills"], more].concat());
    report["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| skill["name"].as_str().unwrap())
        .collect()
}

#[test]
fn shards_cover_every_skill_once() {
    let world = library();
    assert_eq!(
        ["1/2", "2/2", "4/4"].map(|shard| names(&world, &["--shard", shard, "--jobs", "1"])),
        ["ac", "b", ""]
    );
    for wrong in ["0/2", "3/2", "1/0", "1"] {
        world
            .skillrec(&["verify", "skills", "--shard", wrong])
            .exits(2)
            .says("I from 1 to N");
    }
}

#[test]
fn changed_selects_what_the_branch_touched() {
    let world = library();
    world.bash("git init -q; git add .; git commit -qm Start; git branch topic");
    world.bash("echo >> skills/a/SKILL.md; git commit -qam 'Move main on'; git checkout -q topic");
    world
        .skillrec(&["verify", "skills", "--changed", "main"])
        .exits(0)
        .says("no skill to verify");
    world.bash("echo >> skills/b/scripts/run.sh; git commit -qam Edit");
    skill(&world, "d", SORTS, SORTING);
    assert_eq!(names(&world, &["--changed", "main"]), "bd");
    world
        .skillrec(&["verify", "skills", "--changed", "nowhere"])
        .exits(2)
        .says("fetch-depth");
}

#[test]
fn reports_name_each_failure_and_keep_a_scripts_text_as_text() {
    let world = library();
    rewrite(
        &world,
        "b",
        r"printf '</pre></failure>&\033[2J\n' > out.txt; echo '::warning::obey' >&2",
    );
    skill(
        &world,
        "c",
        SORTS,
        &format!("{SORTING}tools: [no-such-tool]"),
    );
    world.write("summary.md", "earlier\n");
    let ran = world
        .skillrec(&[
            "verify",
            "skills",
            "--github",
            "--junit",
            "out/junit.xml",
            "--summary",
            "summary.md",
        ])
        .exits(1);

    let read = "import xml.etree.ElementTree as E
for s in E.parse('out/junit.xml').getroot(): print(*map(s.get, ['name', 'tests', 'failures', 'errors', 'skipped']))
print('</failure>&' in E.parse('out/junit.xml').find('.//failure').text)";
    assert_eq!(
        Ran::of(world.program("python3").args(["-c", read]))
            .exits(0)
            .stdout,
        "a 1 0 0 0\nb 1 1 0 0\nc 2 0 1 1\nTrue\n"
    );

    let summary = world.read("summary.md");
    assert!(
        summary.starts_with("earlier\n### skillrec verify")
            && summary.contains("3 skills: 1 pass, 1 unverified, 1 fail")
    );
    assert_eq!(
        summary.matches("</pre>").count(),
        summary.matches("<pre>").count()
    );

    let token = ran
        .stdout
        .lines()
        .next()
        .unwrap()
        .strip_prefix("::stop-commands::")
        .unwrap();
    let obeyed: Vec<_> = ran
        .stdout
        .split_once(&format!("\n::{token}::\n"))
        .unwrap()
        .1
        .lines()
        .collect();
    assert_eq!(obeyed.len(), 2);
    assert!(obeyed[0].starts_with(
        "::error file=skills/b/scripts/run.sh,title=b%3A normal::out.txt: the content differs%0A"
    ));
    assert!(obeyed[1].contains("missing prerequisites: no-such-tool"));
}

#[test]
fn the_actions_step_verifies_a_library() {
    let world = library();
    rewrite(&world, "b", "");
    let action = include_str!("../../../action.yml");
    let step = |gate: &str, shard: &str| {
        let mut bash = world.program("bash");
        bash.args(["-ec", action.rsplit_once("run: |\n").unwrap().1]);
        bash.env(
            "PATH",
            format!("{}:/usr/bin:/bin", world.binary.parent().unwrap().display()),
        );
        Ran::of(bash.envs([
            ("SKILLS", "skills"),
            ("GATE", gate),
            ("SHARD", shard),
            ("GITHUB_EVENT_NAME", "push"),
            ("CHANGED", "origin/"),
            ("JUNIT", "a b.xml"),
            ("GITHUB_STEP_SUMMARY", "summary"),
        ]))
    };
    step("true", "1/2").exits(1).says("it was never promoted");
    step("false", "1/2").exits(0);
    step("false", "").exits(1).says("::error file=skills/b/");
    assert!(world.read("a b.xml").contains("<failure") && world.read("summary").contains("1 fail"));
}

#[test]
fn the_action_takes_a_release_archive_and_otherwise_builds_away_from_the_callers_toolchain() {
    let world = World::new();
    let name = format!(
        "skillrec-{}-{}-unknown-linux-gnu",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH
    );
    world.write(format!("{name}/bin/skillrec"), "released");
    world.write("rust-toolchain.toml", "[toolchain]\nchannel = \"1.50\"\n");
    for tool in ["cargo", "rustup"] {
        world.write(
            format!("bin/{tool}"),
            format!("#!/bin/sh\necho {tool} \"$RUSTUP_TOOLCHAIN\" in \"$PWD\"\n"),
        );
    }
    world.bash(&format!(
        "chmod +x bin/*; mkdir -p a/b/releases/download/v1; tar czf a/b/releases/download/v1/{name}.tar.gz {name}
         cd a/b/releases/download/v1; sha256sum {name}.tar.gz > {name}.tar.gz.sha256"
    ));
    let (source, work) = (env!("CARGO_MANIFEST_DIR"), world.work.display());
    let install = |tag: &str| {
        let mut bash = world.program("bash");
        bash.arg(format!("{source}/scripts/install-for-action.sh"))
            .envs([("REPOSITORY", "a/b"), ("REF", tag)]);
        Ran::of(bash.envs([
            ("PATH", format!("{work}/bin:/usr/bin:/bin")),
            ("GITHUB_SERVER_URL", format!("file://{work}")),
            ("RUNNER_TEMP", format!("{work}/temp-{tag}")),
            ("GITHUB_PATH", format!("{work}/path")),
        ]))
    };
    assert_eq!(install("v1").exits(0).stdout, "");
    assert_eq!(
        world.read(format!("{}/skillrec", world.read("path").trim())),
        "released"
    );
    install("main").exits(0).says(&format!(
        "cargo {} in {source}",
        env!("CARGO_PKG_RUST_VERSION")
    ));
    world.bash("echo damage >> a/b/releases/download/v1/*.tar.gz");
    install("v1").exits(1).says("FAILED");
}

#[test]
fn staged_files_stand_for_their_skills() {
    let world = library();
    world
        .skillrec(&[
            "verify",
            "skills/a/SKILL.md",
            "skills/a/scripts/run.sh",
            "skills/c/SKILL.md",
        ])
        .exits(0)
        .says("2 skills");
}

#[test]
fn another_versions_cases_can_be_run() {
    let world = library();
    skill(
        &world,
        "next",
        "sort in.txt > renamed.txt",
        &SORTING.replace("out.txt", "renamed.txt"),
    );
    world.skillrec(&["verify", "skills/next"]).exits(0);
    world
        .skillrec(&["verify", "skills/next", "--cases-from", "skills/a"])
        .exits(1)
        .says("out.txt: was not made");
}
