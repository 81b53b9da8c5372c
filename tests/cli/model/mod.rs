//! The model as writer and as tester, against stand-in servers and programs.

mod dialects;
mod drafting;
mod eval;
mod faults;
mod program;
mod server;
mod tuning;
mod writer;

use std::sync::atomic::AtomicBool;

use common::Hint;
use model::{Client, Config, Tokens};
use prompts::model::{Brief, BriefStep, Excerpt};
use serde_json::{Value, json};
use synthesizer::model::{Reply, Writer};

use self::server::{KEY, Server};
use crate::support::{Ran, World};

const PAGE: &str = "---\nname: rank\ndescription: Ranks sales. Use when asked for the best sellers.\n---\n\n# Rank sales by amount\n";
const RANK: &str = "sort -rn -- \"$2\" > ranked.csv\n";

fn brief() -> Brief {
    let command = "sort -rn sales.csv > ranked.csv".into();
    Brief {
        goal: "Rank the sales".into(),
        steps: vec![BriefStep {
            number: 1,
            command,
            ..BriefStep::default()
        }],
        files: vec![Excerpt::new("sales.csv", "9,north\n12,south\n")],
        ..Brief::default()
    }
}

fn files(files: &[(&str, &str)]) -> Value {
    let files = files
        .iter()
        .map(|(path, content)| json!({"path": path, "content": content}));
    json!({"files": Vec::from_iter(files), "read": []})
}

/// A skill for the task of [`brief`], with this script.
fn skill(script: &str) -> Value {
    let inputs = json!([{"flag": "--sales", "recorded": "sales.csv"}]);
    let manifest = json!({"version": 2, "run": ["sh", "scripts/rank.sh"], "inputs": inputs});
    files(&[
        ("SKILL.md", PAGE),
        ("scripts/rank.sh", script),
        ("skillrec.json", &manifest.to_string()),
    ])
}

/// A reply to [`brief`] with nothing wrong in it.
fn reply() -> Value {
    skill(RANK)
}

/// What came of asking once: the reply, or the fault with its hints.
struct Asked {
    reply: Result<Reply, String>,
    tokens: Tokens,
}

impl Asked {
    fn of(writer: &Writer, brief: &Brief) -> Self {
        let mut tokens = Tokens::default();
        let reply = writer
            .ask(brief, &mut tokens, &AtomicBool::new(false))
            .unwrap();
        let reply = reply.map_err(|error| format!("{error}; {}", error.hints().join("; ")));
        Self { reply, tokens }
    }

    #[track_caller]
    fn page(&self) -> &str {
        self.reply.as_ref().unwrap().files[0]
            .content
            .as_str()
            .unwrap()
    }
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

fn write(server: &Server) -> Asked {
    Asked::of(&writer(server, config(server)), &brief())
}

#[track_caller]
fn assert_failed(asked: &Asked, why: &str) {
    let said = asked.reply.as_ref().unwrap_err();
    assert!(said.contains(why) && !said.contains(KEY), "{said}");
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
