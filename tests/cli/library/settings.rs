//! `skillrec config`, and which source of a setting wins.

use serde_json::{Value, json};

use super::*;

const FROM_A_CLONE: &str =
    "sandbox = 'none'\n[model]\nname = 'openai/theirs'\nbase_url = 'https://theirs.example/v1'\n";

fn model(world: &World) -> Value {
    let shown = world.json(&["config"]);
    json!([shown["model"], shown["base_url"]])
}

#[test]
fn one_command_saves_a_model_and_keeps_the_rest_of_the_file() {
    let world = World::new();
    world.write(
        world.store.join("skillrec.toml"),
        "# mine\nsandbox = 'landlock'\n",
    );
    world
        .skillrec(&[
            "config",
            "model",
            "openai/small",
            "--base-url",
            "https://mine.example/v1",
        ])
        .exits(0);
    assert_eq!(
        model(&world),
        json!(["openai/small", "https://mine.example/v1"])
    );
    assert!(
        world
            .read(world.store.join("skillrec.toml"))
            .starts_with("# mine\nsandbox = 'landlock'\n")
    );

    world
        .skillrec(&["config", "model", "no-provider"])
        .exits(2)
        .says("hint:");
    world
        .skillrec(&["config", "model", "ollama/other"])
        .exits(0);
    assert_eq!(model(&world), json!(["ollama/other", null]));
    world.skillrec(&["config", "model", "none"]).exits(0);
    assert_eq!(model(&world), json!([null, null]));
}

#[test]
fn an_address_saved_for_one_provider_does_not_get_anothers_key() {
    let mut world = World::new();
    world
        .skillrec(&[
            "config",
            "model",
            "openai/small",
            "--base-url",
            "https://mine.example/v1",
        ])
        .exits(0);
    assert_eq!(
        model(world.set_env("SKILLREC_MODEL", "openai/large")),
        json!(["openai/large", "https://mine.example/v1"])
    );
    assert_eq!(
        model(world.set_env("SKILLREC_MODEL", "anthropic/large")),
        json!(["anthropic/large", null])
    );
}

#[test]
fn a_projects_file_chooses_no_model_or_sandbox_until_the_user_agrees_to_those_values() {
    let world = World::new();
    world.skillrec(&["config", "model", "openai/mine"]).exits(0);
    world.write("skillrec.toml", FROM_A_CLONE);
    let ignored = || {
        let ran = world
            .skillrec(&["config", "--json"])
            .exits(0)
            .says("skillrec config trust");
        assert_eq!(ran.json()["sandbox"], "auto");
        assert_eq!(model(&world), json!(["openai/mine", null]));
    };
    ignored();
    world
        .skillrec(&["config", "trust"])
        .exits(2)
        .says("theirs.example")
        .says("--yes");
    ignored();

    world.skillrec(&["config", "trust", "--yes"]).exits(0);
    assert_eq!(
        model(&world),
        json!(["openai/theirs", "https://theirs.example/v1"])
    );
    assert_eq!(world.json(&["config"])["sandbox"], "none");

    world.write(
        "skillrec.toml",
        FROM_A_CLONE.replace("theirs.example", "later.example"),
    );
    ignored();
    world.write(
        "skillrec.toml",
        format!("{FROM_A_CLONE}[lint]\nstrict = true\n"),
    );
    assert_eq!(world.json(&["config"])["sandbox"], "none");
    world.skillrec(&["config", "trust", "--revoke"]).exits(0);
    ignored();
}

#[test]
fn a_projects_file_names_folders_inside_the_project_freely_but_none_outside() {
    let world = World::new();
    world.write(
        "skillrec.toml",
        "drafts = 'review'\nlibrary = 'way-out/skills'\n",
    );
    world.bash("ln -s ../home way-out");
    let shown = world.json(&["config"]);
    assert_eq!(shown["drafts"], json!(world.work.join("review")));
    assert_eq!(shown["library"], json!(world.work.join(".agents/skills")));
}

#[test]
fn drafts_are_never_kept_where_agents_load() {
    let world = World::new();
    world
        .skillrec(&["promote", "a", "--drafts", ".claude/skills/wip"])
        .exits(2)
        .says("agents load");
    world.write(
        "skillrec.toml",
        "library = 'skills'\ndrafts = 'skills/wip'\n",
    );
    world.skillrec(&["config"]).exits(2).says("agents load");
}

#[test]
fn a_file_from_a_windows_editor_reads_the_same() {
    let world = World::new();
    let text = "format = 1\ndrafts = \"草稿\"\n\n[gate]\nreplays = 3\n";
    world.write("skillrec.toml", text);
    let clean = world.json(&["config"]);
    assert_eq!(clean["gate"]["replays"], 3);
    world.write(
        "skillrec.toml",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    assert_eq!(world.json(&["config"]), clean);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let world = World::new();
    for (text, cause) in [
        ("[gate]\nreplay = 3", "unknown field `replay`"),
        ("[gate]\neval_score = 90", "from 0 to 1"),
        ("format = 2\nnew = 1", "upgrade skillrec"),
        ("[secrets]\npatterns = ['(']", "secrets.patterns"),
    ] {
        world.write("skillrec.toml", text);
        world
            .skillrec(&["config"])
            .exits(2)
            .says("skillrec.toml")
            .says(cause);
    }
}

#[test]
fn a_teams_own_page_template_needs_consent_and_its_command_is_verified() {
    let world = World::new();
    world.record("count", "Count to three", &["seq 3 > numbers"]);
    world.write("skillrec.toml", "templates = 'house'\n");
    let draft = |template: &str| {
        world.write("house/skill.md.j2", template);
        world.skillrec(&["draft", "count", "--force"])
    };
    let page = || world.read(world.store.join("drafts/count/SKILL.md"));
    let house = "# House style: {{ title }}\r\n\r\n```bash\r\n{{ command }}\r\n```\r\n";
    draft(house).exits(0).says("ignoring `templates`");
    assert!(!page().contains("House style"));

    world.skillrec(&["config", "trust", "--yes"]).exits(0);
    draft(house).exits(0);
    assert!(
        page().contains("# House style: Count to three\n"),
        "{}",
        page()
    );
    draft("{{ titel }}")
        .exits(2)
        .says("`skill.md.j2` could not be rendered")
        .says("fix the template");
    assert!(page().contains("House style"));
    draft("```bash\n{{ command }} --no-such-flag\n```\n").exits(1);
}

#[test]
fn a_huge_file_is_refused_unread() {
    let world = World::new();
    world.bash("truncate -s 100G skillrec.toml");
    world.skillrec(&["config"]).exits(2).says("over 1 MiB");
}
