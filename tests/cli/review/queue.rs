//! The queue without a terminal, and `reject`.

use serde_json::json;

use super::{column, edit, in_drafts, save, with_totals};
use crate::support::World;

#[test]
fn a_task_seen_three_times_comes_first_and_a_library_skills_twin_last() {
    let world = World::new();
    save(
        &world,
        "archive",
        "Pack the site",
        &["tar czf site.tar.gz site"],
    );
    save(
        &world,
        "prune",
        "Delete old logs",
        &["find logs -type f -mtime +7 -delete"],
    );
    save(
        &world,
        "tidy",
        "Delete the old log files",
        &["find logs -type f -mtime +30 -delete"],
    );
    for (name, goal) in [
        ("jan", "Rank January's sales"),
        ("feb", "Best sellers"),
        ("sales", "销售排名"),
    ] {
        save(
            &world,
            name,
            goal,
            &[&format!(
                "sort -t, -k2,2nr {name}.csv | head -n 5 > top-{name}.csv"
            )],
        );
    }
    let skill = "---\nname: pack\ndescription: Packs the site. Use before an upload.\n---\n```sh\ntar czf www.tgz site\n```\n";
    world.write(".agents/skills/pack/SKILL.md", skill);
    world
        .skillrec(&["draft", "--all"])
        .exits(3)
        .says("seen 3 times")
        .says("└ jan")
        .says("like prune");

    let queue = &world.json(&["review"])["queue"];
    assert_eq!(
        column(queue, "name"),
        ["feb", "jan", "sales", "prune", "tidy", "archive"]
    );
    assert_eq!(
        column(queue, "group"),
        ["feb", "feb", "feb", "prune", "prune", "archive"]
    );
    assert_eq!(
        column(queue, "like_skill"),
        ["-", "-", "-", "-", "-", "pack"]
    );
    world
        .skillrec(&["review"])
        .exits(0)
        .says("needs a look")
        .says("└ tidy");
}

#[test]
fn outside_effects_come_before_doubts() {
    let world = World::new();
    save(
        &world,
        "ship",
        "Ship the site",
        &["frobnicate site", "npm publish"],
    );
    world.skillrec(&["draft", "ship"]).exits(3);
    let concerns = &world.json(&["review"])["queue"][0]["concerns"];
    assert_eq!(
        concerns[0],
        json!({"kind": "outside", "text": "step 2 reaches outside: npm publish"})
    );
    assert!(
        column(concerns, "text").contains(&"step 1 was kept without proof: frobnicate site"),
        "{concerns}"
    );
}

#[test]
fn a_promoted_draft_leaves_the_queue_until_it_changes_and_an_edit_voids_its_verdict() {
    let world = with_totals();
    world
        .skillrec(&["review"])
        .exits(0)
        .says("There is no draft");
    world
        .skillrec(&["review", "totals"])
        .exits(2)
        .says("skillrec draft totals");
    world.skillrec(&["draft", "totals"]).exits(0);
    world.skillrec(&["promote", "totals", "--yes"]).exits(0);
    world.skillrec(&["review"]).exits(0).says("No draft waits");
    assert_eq!(
        world.json(&["review", "totals"])["queue"][0]["promoted"],
        true
    );

    edit(&world, "totals/SKILL.md", |text| {
        text + "\nOne more line.\n"
    });
    let entry = &world.json(&["review"])["queue"][0];
    assert_eq!(
        (&entry["verdict"], &entry["edited"]),
        (&json!(null), &json!(["SKILL.md"]))
    );
    assert!(
        entry["concerns"]
            .to_string()
            .contains("would replace the library's `totals`")
    );

    world.write(in_drafts(&world, "totals.json"), "{");
    world.skillrec(&["review"]).exits(0).says("broken");
}

#[test]
fn a_rejected_draft_is_out_of_the_queue_the_bulk_run_and_the_gate_until_taken_back() {
    let world = with_totals();
    world.skillrec(&["draft", "totals"]).exits(0);
    world
        .skillrec(&["reject", "totals"])
        .exits(2)
        .says("--reason");
    world
        .skillrec(&["reject", "totals", "--reason", " "])
        .exits(2)
        .says("empty");
    world
        .skillrec(&["reject", "totals", "--undo"])
        .exits(2)
        .says("was not rejected");
    world
        .skillrec(&["reject", "../totals", "--reason", "no"])
        .exits(2)
        .says("is a path");

    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    world
        .skillrec(&[
            "reject",
            "totals",
            "--reason",
            &format!("太具体, and it used {token}"),
        ])
        .exits(0);
    assert!(
        !world
            .read(in_drafts(&world, "totals.rejected.json"))
            .contains(&token)
    );
    assert_eq!(world.json(&["review"])["queue"], json!([]));
    world
        .skillrec(&["draft", "--all", "--force"])
        .exits(0)
        .says("rejected: 太具体")
        .says("1 recording: 1 rejected");
    world
        .skillrec(&["promote", "totals", "--yes"])
        .exits(1)
        .says("太具体");

    world.skillrec(&["reject", "totals", "--undo"]).exits(0);
    assert_eq!(
        column(&world.json(&["review"])["queue"], "name"),
        ["totals"]
    );
    world.write(
        in_drafts(&world, "totals.rejected.json"),
        r#"{"version": 2}"#,
    );
    world.skillrec(&["review"]).says("broken");
    world
        .skillrec(&["draft", "--all", "--force"])
        .says("1 rejected");
}
