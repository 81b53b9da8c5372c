//! `skillrec eval`, with scripted agents in the real sandbox.

use std::net::TcpListener;

use super::server::{Answer, Seen, Service};
use super::*;

/// As SKILL.md gives it.
const RUN: &str = "bash .agents/skills/rank/scripts/run.sh --yes";

fn drafted() -> World {
    let world = ranked();
    world.skillrec(&["draft", "rank"]).exits(0);
    world
}

fn has_skill(seen: &Seen) -> bool {
    seen.prompt().contains("# A skill that you have loaded")
}

/// An agent that runs these commands in turn, and then says that it is done.
fn agent(with_skill: &[&str], without: &[&str]) -> Server {
    let plans = [without, with_skill].map(|plan| json!(plan));
    Server::start(Service::OpenAi, move |seen, _| {
        let done = seen
            .prompt()
            .lines()
            .filter(|line| line.starts_with("Command "))
            .count();
        json!({"command": plans[usize::from(has_skill(seen))][done].as_str().unwrap_or_default()})
            .into()
    })
}

/// The scripted agents type the recorded values, so their case is the recorded one.
fn trials(world: &World, server: &Server, count: &str) -> Ran {
    with_model(
        world,
        server,
        &[
            "eval", "rank", "--only", "doing", "--trials", count, "--turns", "3", "--json",
            "--case", "normal",
        ],
    )
}

#[test]
fn missed_and_false_triggers_are_reported_with_the_skill_that_took_them() {
    let world = drafted();
    world.write(
        ".agents/skills/charts/SKILL.md",
        "---\nname: charts\ndescription: Draws charts.\n---\nDraw.\n",
    );
    world.write(
        ".agents/skills/rank/SKILL.md",
        "---\nname: rank\ndescription: The old version.\n---\nRank.\n",
    );
    let queries = [
        ("rank", true),
        ("charts", true),
        ("none", true),
        ("Rank", false),
        ("charts", false),
        ("odd", false),
    ];
    let triggers = queries
        .map(|(name, should)| json!({"query": format!("pick {name}"), "should_trigger": should}));
    world.write(
        world.store.join("drafts/rank/evals/triggers.json"),
        json!(triggers).to_string(),
    );
    let server = Server::start(Service::Ollama, |seen, _| {
        json!({"skill": seen.prompt().lines().find_map(|line| line.strip_prefix("| pick "))}).into()
    });
    with_model(&world, &server, &["eval", "rank", "--only", "triggering"])
        .exits(1)
        .says("among 2 skills")
        .says("missed \"pick charts\": charts took it")
        .says("missed \"pick none\": no skill took it")
        .says("false trigger \"pick Rank\"")
        .says("no answer \"pick odd\"")
        .says("1 of 3")
        .says("4200 in, 540 out");
    let prompt = server.seen()[0].prompt().to_owned();
    assert!(
        prompt.contains("- charts: Draws charts.") && !prompt.contains("The old version"),
        "{prompt}"
    );
}

#[test]
fn trials_are_judged_by_what_the_commands_did() {
    let world = drafted();
    let server = agent(
        &["cat .agents/skills/rank/scripts/run.sh", RUN],
        &["sort -r sales.csv > ranked.csv"],
    );
    let doing = &trials(&world, &server, "2").exits(0).json()["doing"];
    assert_eq!(
        doing["with_skill"]["rate"],
        json!({"successes": 2, "of": 2, "interval": [0.342, 1.0]})
    );
    assert_eq!(
        (
            &doing["with_skill"]["script_reads"],
            &doing["with_skill"]["tokens"]["input"]
        ),
        (&json!(2), &json!(4200))
    );
    assert_eq!(doing["without_skill"]["rate"]["successes"], 0);
    assert!(
        doing["without_skill"]["trials"][0]["mismatches"][0]
            .as_str()
            .unwrap()
            .starts_with("ranked.csv")
    );

    // Files last from one command to the next, and the way to the outcome is free. Without the skill, it is not there.
    let server = agent(
        &[RUN, "touch stray"],
        &[RUN, "sort -n sales.csv > up", "tac up > ranked.csv; rm up"],
    );
    let doing = &trials(&world, &server, "1").exits(1).json()["doing"];
    assert!(
        doing["with_skill"]["trials"][0]["mismatches"][0]
            .as_str()
            .unwrap()
            .starts_with("stray")
    );
    assert_eq!(
        doing["without_skill"]["trials"][0]["stopped"],
        "it used all its turns"
    );
    assert_eq!(doing["without_skill"]["rate"]["successes"], 1);
    assert!(
        server
            .seen()
            .iter()
            .any(|seen| !has_skill(seen) && seen.prompt().contains("No such file"))
    );
}

#[test]
fn the_record_grows_until_the_draft_changes() {
    let (world, good, idle) = (drafted(), agent(&[RUN], &[]), agent(&[], &[]));
    trials(&world, &idle, "1").exits(1);
    assert_eq!(
        trials(&world, &good, "2").exits(0).json()["record"],
        json!([false, true, true])
    );
    let page = world.store.join("drafts/rank/SKILL.md");
    world.write(&page, world.read(&page) + "\nEdited.\n");
    with_model(
        &world,
        &good,
        &["eval", "rank", "--only", "doing", "--trials", "1"],
    )
    .exits(0)
    .says("1 of 1 trial succeeded, the last 1 in a row");
}

#[test]
fn an_answer_must_be_printed_by_a_command() {
    let world = World::new();
    world.write("sales.csv", "9,north\n12,south\n");
    world.record(
        "rank",
        "Name the best region",
        &["sort -rn sales.csv | head -1"],
    );
    world.skillrec(&["draft", "rank"]).exits(0);
    let doing = &trials(
        &world,
        &agent(&["ls", RUN, "ls"], &["head -1 sales.csv"]),
        "1",
    )
    .exits(0)
    .json()["doing"];
    assert_eq!(doing["without_skill"]["rate"]["successes"], 0);
}

#[test]
fn external_steps_stay_stood_in_for_and_the_agent_stays_in_the_sandbox() {
    let world = World::new();
    let upload = Server::start(Service::OpenAi, |_, _| Answer::Empty);
    world.write("sales.csv", "9,north\n12,south\n");
    // By its whole path, so that the call is on no cassette.
    let send = format!(
        "/usr/bin/curl -s -o /dev/null -d @ranked.csv {}",
        upload.url
    );
    world.record(
        "rank",
        "Send the ranking",
        &["sort -rn sales.csv > ranked.csv", &send],
    );
    world.skillrec(&["draft", "rank"]);

    let (own, outside) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        world.root.join("outside"),
    );
    let reach = format!(
        "echo >{}; echo >/dev/tcp/127.0.0.1/{}",
        outside.display(),
        own.local_addr().unwrap().port()
    );
    let doing = &trials(&world, &agent(&[RUN], &[&reach, &send]), "1")
        .exits(0)
        .json()["doing"];
    assert_eq!(
        (
            &doing["stood_in"],
            &doing["without_skill"]["rate"]["successes"]
        ),
        (&json!([2]), &json!(0))
    );
    own.set_nonblocking(true).unwrap();
    assert!(own.accept().is_err() && !outside.exists());
    assert_eq!(upload.seen().len(), 1, "only the recording sent anything");

    // The right files are not enough, and neither is sending twice.
    trials(
        &world,
        &agent(&["sort -rn sales.csv > ranked.csv"], &[]),
        "1",
    )
    .exits(1);
    trials(&world, &agent(&[RUN, RUN], &[]), "1")
        .exits(1)
        .says("called 2 times");
}

#[test]
fn what_would_measure_nothing_is_an_error_and_costs_no_request() {
    let (mut world, server) = (drafted(), agent(&[RUN], &[]));
    world
        .skillrec(&["eval", "rank"])
        .exits(2)
        .says("needs a model")
        .says("hint:");
    with_model(&world, &server, &["eval", "rnak"])
        .exits(2)
        .says("no draft named");
    with_model(&world, &server, &["eval", "rank", "--case", "odd"])
        .exits(2)
        .says("no case `odd`");
    world.write(world.store.join("drafts/rank/scripts/run.sh"), "true\n");
    with_model(&world, &server, &["eval", "rank"])
        .exits(2)
        .says("own script fails");
    world.set_env("SKILLREC_SANDBOX", "none");
    with_model(&world, &server, &["eval", "rank"])
        .exits(2)
        .says("never run without a sandbox");
    assert!(server.seen().is_empty());

    let spent = Server::start(Service::OpenAi, |_, _| Answer::NoQuota);
    with_model(&world, &spent, &["eval", "rank", "--only", "triggering"])
        .exits(2)
        .says("quota")
        .says("add credit");
    assert!(!world.store.join("drafts/rank.eval.json").exists());
}
