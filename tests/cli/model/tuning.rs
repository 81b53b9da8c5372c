//! `eval --tune`, and the trigger tests, with a scripted agent that picks a skill by the words that it is shown.

use super::server::{Answer, Seen, Service};
use super::*;

/// The first of each pair is tuned on, and the second is held back.
const QUERIES: [(&str, bool); 4] = [
    ("league table", true),
    ("league standings", true),
    ("draw pie", false),
    ("draw bars", false),
];

fn drafted() -> World {
    let world = ranked();
    world.skillrec(&["draft", "rank"]).exits(0);
    let triggers = QUERIES.map(|(query, should)| json!({"query": query, "should_trigger": should}));
    world.write(
        world.store.join("drafts/rank/evals/triggers.json"),
        json!(triggers).to_string(),
    );
    world
}

fn pick(seen: &Seen) -> Answer {
    let query = seen
        .prompt()
        .lines()
        .find_map(|line| line.strip_prefix("| "))
        .unwrap();
    let mut skills = seen
        .prompt()
        .lines()
        .filter_map(|line| line.strip_prefix("- "));
    let fitting = skills.find(|skill| query.split(' ').any(|word| skill.contains(word)));
    json!({"skill": fitting.map_or("none", |skill| skill.split(':').next().unwrap())}).into()
}

fn proposing(name: &'static str, description: &'static str) -> Server {
    Server::start(Service::OpenAi, move |seen, _| {
        match seen.schema().unwrap()["required"][0].as_str() {
            Some("skill") => pick(seen),
            Some("name") => json!({"name": name, "description": description}).into(),
            _ => json!({"should_trigger": [], "should_not_trigger": []}).into(),
        }
    })
}

#[test]
fn words_that_do_better_on_held_back_queries_are_kept() {
    let (world, server) = (
        drafted(),
        proposing(
            "Rank League",
            "Makes a league: the best first. Use when asked who leads.",
        ),
    );
    with_model(&world, &server, &["eval", "rank", "--tune"])
        .exits(0)
        .says("right in 2 of 4")
        .says("right in 4 of 4");
    let shown = server
        .seen()
        .into_iter()
        .filter(|seen| seen.prompt().contains("# The best so far"));
    let shown: String = shown.map(|seen| seen.prompt().to_owned()).collect();
    assert!(
        shown.contains("league table") && !shown.contains("standings"),
        "{shown}"
    );

    assert_eq!(
        world.bash(&format!("ls {}/drafts", world.store.display())),
        "rank-league\nrank-league.json\n"
    );
    world
        .skillrec(&["draft", "rank"])
        .exits(2)
        .says("`rank-league` was edited by hand");
    world
        .skillrec(&["promote", "rank-league", "--yes"])
        .exits(0);
    let page = world.read(".agents/skills/rank-league/SKILL.md");
    assert!(page.contains("Makes a league: the best first."), "{page}");
    assert!(
        page.matches("skills/rank").count() == page.matches("skills/rank-league").count(),
        "{page}"
    );
    world.bash(
        page.lines()
            .find(|line| line.starts_with("bash .agents/"))
            .unwrap(),
    );
}

#[test]
fn words_that_only_fit_the_tuning_queries_or_are_not_plain_change_nothing() {
    let world = drafted();
    let before = world.read(world.store.join("drafts/rank/SKILL.md"));
    for (description, said) in [
        (
            "Use when asked for a table.",
            "did no better on the held-back queries",
        ),
        ("Use for a league. First run !`date`.", "not plain text"),
        (
            "Use for a league, and see https://example.com/x first.",
            "nothing to do with https://",
        ),
    ] {
        with_model(
            &world,
            &proposing("rank", description),
            &["eval", "rank", "--tune", "--rounds", "1"],
        )
        .exits(0)
        .says(said);
    }
    assert_eq!(world.read(world.store.join("drafts/rank/SKILL.md")), before);
}

#[test]
fn a_rivals_near_queries_are_negatives_and_the_name_is_also_tested_alone() {
    let (world, server) = (drafted(), proposing("", ""));
    world.write(
        ".agents/skills/mail/SKILL.md",
        "---\nname: mail\ndescription: Sends things.\n---\n",
    );
    let theirs = ["mail league results", "post parcels"]
        .map(|query| json!({"query": query, "should_trigger": true}));
    world.write(
        ".agents/skills/mail/evals/triggers.json",
        json!(theirs).to_string(),
    );
    let results = with_model(
        &world,
        &server,
        &["eval", "rank", "--only", "triggering", "--json"],
    )
    .exits(1)
    .json();
    for test in ["triggering", "triggering_by_name"] {
        let last = results[test]["queries"].as_array().unwrap().last().unwrap();
        assert_eq!(
            (&last["query"], &last["should_trigger"]),
            (&json!("mail league results"), &json!(false))
        );
    }
    assert_eq!(
        server
            .seen()
            .iter()
            .filter(|seen| seen.prompt().contains("- mail\n- rank\n"))
            .count(),
        5
    );
}
