//! A good model's replies for the five second-use tasks pass every check, and reach a draft that holds.

use std::fs;
use std::path::Path;

use super::*;
use crate::draft::Draft;
use crate::draft::second_use::{images, release, report, runbook, web_page};

/// Drafts the recording with its model-written reply, and requires that all of the reply was used.
#[track_caller]
fn drafted(world: &World, name: &str, verdict: &str) {
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/model/replies/{name}.json"));
    let text = fs::read_to_string(file).unwrap();
    world.write("../home/reply.json", &text);
    let draft = Draft::of(
        world,
        name,
        &[
            "--model",
            "command/sh -c 'cat >>~/prompt; cat ~/reply.json'",
        ],
        verdict,
    );
    let (prompt, page) = (
        world.read("../home/prompt"),
        world.read(draft.path.join("SKILL.md")),
    );
    println!(
        "{prompt}\n{page}\n{:#}\n{:#}",
        draft.report["notes"], draft.report["limits"]
    );
    assert_eq!(
        prompt.matches("# The recording").count(),
        1,
        "a field was asked for again"
    );

    let reply: Value = serde_json::from_str(&text).unwrap();
    let items = |key: &str| reply[key].as_array().into_iter().flatten();
    for said in items("when_not")
        .chain(items("gotchas"))
        .chain([&reply["title"], &reply["step_1"]["title"]])
    {
        assert!(
            page.contains(said.as_str().unwrap()),
            "{said} is not in SKILL.md"
        );
    }
    let cases = world.read(draft.path.join("tests/cases.yaml"));
    for case in items("cases") {
        assert!(
            cases.contains(&format!("name: {}", case["name"].as_str().unwrap())),
            "{case} was not proven"
        );
    }
    for proposal in items("more_parameters") {
        assert!(
            page.contains(proposal["flag"].as_str().unwrap()),
            "{proposal} was not proven"
        );
    }
    world
        .skillrec(&["lint", "--strict", draft.path.to_str().unwrap()])
        .exits(0);
}

#[test]
fn shrinking_images() {
    let mut world = World::new();
    images::record(&mut world);
    drafted(&world, "shrink-images", "pass");
}

#[test]
fn a_release() {
    let world = World::new();
    release::record(&world);
    drafted(&world, "release", "pass");
}

#[test]
fn a_weekly_report() {
    let world = World::new();
    report::record(&world);
    drafted(&world, "weekly-report", "partial");
}

#[test]
fn a_runbook() {
    let mut world = World::ordinary_user();
    let _database = runbook::record(&mut world);
    drafted(&world, "unblock-query", "partial");
}

#[test]
fn a_web_page() {
    let mut world = World::new();
    let _server = web_page::record(&mut world);
    drafted(&world, "page-to-markdown", "pass");
}
