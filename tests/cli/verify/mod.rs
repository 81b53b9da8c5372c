//! `skillrec verify`, on skills that are written here so that each test controls the script and its cases.

mod cases;
mod ci;
mod dependencies;
mod masks;
mod meaning;
mod stand_ins;
mod surroundings;
mod verdicts;

use crate::support::{Ran, World};

const SORTS: &str = "sort in.txt > out.txt";
const SORTING: &str = r#"
- name: normal
  files: {in.txt: "b\na\n"}
  expect:
    changes:
    - {path: out.txt, mode: "644", text: "a\nb\n"}
"#;

/// Writes `skills/NAME`. `cases` is what follows `cases:`, and may go on with other keys.
fn skill(world: &World, name: &str, script: &str, cases: &str) {
    let command = "```bash\nbash SKILL_FOLDER/scripts/run.sh\n```\n";
    world.write(
        format!("skills/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: Use to test.\n---\n{command}"),
    );
    world.write(
        format!("skills/{name}/tests/cases.yaml"),
        format!("version: 1\ncases:\n{cases}"),
    );
    rewrite(world, name, script);
}

fn rewrite(world: &World, name: &str, script: &str) {
    world.write(
        format!("skills/{name}/scripts/run.sh"),
        format!("set -e\n{script}\n"),
    );
}

/// A world with the one skill `skills/it`.
fn world_with(script: &str, cases: &str) -> World {
    let world = World::new();
    skill(&world, "it", script, cases);
    world
}

fn verify(world: &World, more: &[&str]) -> Ran {
    world.skillrec(&[&["verify", "skills/it"], more].concat())
}

/// A world whose skill expects what `script` gives after `setup`.
fn world_expecting(setup: &str, script: &str) -> World {
    let world = world_with(
        script,
        &format!("- name: normal\n  setup: {}\n", serde_json::json!(setup)),
    );
    verify(&world, &["--update", "--yes"]).exits(0);
    world
}

/// Requires that each edit of `script` fails with its message.
#[track_caller]
fn catches(world: &World, script: &str, edits: &[(&str, &str, &str)]) {
    for (from, to, message) in edits {
        assert!(script.contains(from), "{from}");
        verify_as(world, &script.replace(from, to))
            .exits(1)
            .says(message);
    }
}

/// Verifies `skills/it` with another script.
fn verify_as(world: &World, script: &str) -> Ran {
    rewrite(world, "it", script);
    verify(world, &[])
}
