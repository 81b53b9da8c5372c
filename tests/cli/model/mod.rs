//! The model as writer and as tester, against stand-in servers and programs.

mod dialects;
mod drafting;
mod eval;
mod faults;
mod program;
mod second_use;
mod server;
mod tuning;
mod writer;

use model::{Client, Config};
use serde_json::{Value, json};
use synthesizer::model::{Writer, Written};
use synthesizer::prose::{Brief, BriefParameter, BriefStep, Prose};

use self::server::{KEY, Server};
use crate::support::{Ran, World};

fn brief() -> Brief {
    let command = "sort -rn sales.csv > ranked.csv".into();
    Brief {
        goal: "Rank the sales".into(),
        steps: vec![BriefStep {
            number: 1,
            kind: "local".into(),
            command,
            ..BriefStep::default()
        }],
        parameters: vec![BriefParameter {
            flag: "--input".into(),
            recorded: "sales.csv".into(),
            ..Default::default()
        }],
        inputs: [("sales.csv".into(), "9,north\n12,south\n".into())].into(),
        ..Brief::default()
    }
}

fn built_in() -> Prose {
    Prose {
        title: "Built in".into(),
        description: "Built in.".into(),
        ..Prose::default()
    }
}

/// A model-written reply to [`brief`] with nothing wrong in it.
fn reply() -> Value {
    json!({
        "parameter_1": {"flag": "--sales", "about": "The table of sales, with the amount first."},
        "step_1": {"title": "Sort by amount", "reason": "The largest amount comes first."},
        "name": "rank-sales",
        "title": "Rank sales by amount",
        "description": "Sorts a table of sales by amount, largest first. Use when asked for the best sellers.",
        "when_not": ["The amount is not the first column."],
        "gotchas": ["`ranked.csv` is overwritten."],
        "should_trigger": ["Rank the sales", "Who sold most?", "Order these by amount", "Best sellers first"],
        "should_not_trigger": ["Total the sales", "Chart the sales", "Sort by name", "Delete old sales"],
        "more_parameters": [],
        "cases": [{"name": "tie", "about": "Two equal amounts.", "file": "sales.csv", "content": "1,a\n1,b\n"}],
    })
}

fn config(server: &Server) -> Config {
    Config {
        model: server.model(),
        base_url: Some(server.url.clone()),
        ..Config::default()
    }
}

/// A writer that finds the right key in the variable of the server's provider, and nothing else anywhere.
fn writer(server: &Server, config: Config) -> Writer {
    let key = |name: &str| (name == server.service.facts().1).then(|| KEY.to_owned());
    Writer::with_client(Client::with_environment(&config, &key).unwrap(), config)
}

fn write(server: &Server) -> Written {
    writer(server, config(server)).write(&brief(), &built_in(), None)
}

#[track_caller]
fn assert_fell_back(written: &Written, why: &str) {
    assert_eq!(
        (&*written.author, &written.prose),
        ("built-in", &built_in()),
        "{:?}",
        written.notes
    );
    let note = written.notes.join("\n");
    assert!(
        note.contains("the built-in writer wrote the draft") && note.contains(why),
        "{note}"
    );
    assert!(!note.contains(KEY), "{note}");
}

/// A world in which the task of [`brief`] is recorded as `rank`.
fn ranked() -> World {
    let world = World::new();
    world.write("sales.csv", "9,north\n12,south\n");
    world.record(
        "rank",
        "Rank the sales",
        &["sort -rn sales.csv > ranked.csv"],
    );
    world
}

/// Runs skillrec with `server` as its model.
fn with_model(world: &World, server: &Server, args: &[&str]) -> Ran {
    let mut command = world.command(args);
    Ran::of(
        command
            .args(["--model", &server.model(), "--base-url", &server.url])
            .env(server.service.facts().1, KEY),
    )
}
