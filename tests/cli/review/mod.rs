//! Drafting in bulk, and reviewing on the screen, on a page and with plain commands.

mod bulk;
mod page;
mod queue;
mod screen;
mod triage;

use std::path::PathBuf;

use recorder::{Recording, Step};
use serde_json::Value;

use crate::support::World;

/// A world with the recording `totals`, whose second step is its only needed one.
fn with_totals() -> World {
    let world = World::new();
    world.write("sales.csv", "北区,3\n南区,5\n");
    world.record(
        "totals",
        "按地区汇总销售",
        &["cat sales.csv", "sort -r sales.csv > ranked.csv", "ls"],
    );
    world
}

/// A recording as an import without a start state leaves it. It is drafted without a replay, and so is quick.
fn unproven(name: &str, goal: &str, commands: &[&str]) -> Recording {
    let step = |(at, command): (usize, &&str)| Step {
        index: at + 1,
        command: Some(command.to_string()),
        exit: Some(0),
        ..Step::default()
    };
    let steps = commands.iter().enumerate().map(step).collect();
    Recording {
        name: name.into(),
        named: true,
        goal: Some(goal.into()),
        steps,
        ..Recording::default()
    }
}

fn save(world: &World, name: &str, goal: &str, commands: &[&str]) {
    world
        .recordings()
        .save(&unproven(name, goal, commands))
        .unwrap();
}

fn in_drafts(world: &World, path: &str) -> PathBuf {
    world.store.join("drafts").join(path)
}

fn edit(world: &World, path: &str, change: impl FnOnce(String) -> String) {
    world.write(
        in_drafts(world, path),
        change(world.read(in_drafts(world, path))),
    );
}

/// One text field of each object of a list.
#[track_caller]
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].as_str().unwrap_or("-"))
        .collect()
}
