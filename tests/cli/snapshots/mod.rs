//! Whole drafts of varied recordings: SKILL.md, the script and the report, compared with the files in `drafts/`.
//!
//! `INSTA_UPDATE=always cargo test --test cli snapshots` rewrites those files. Review the change with `git diff`.

use std::path::Path;

use serde_json::Value;

use crate::draft::server::Server;
use crate::support::{Terminal, World};

/// Text that differs between two runs or two machines, and what is stored in its place.
const VOLATILE_TEXT: [(&str, &str); 6] = [
    (r"/[^\s`'\x22]*skillrec-test-\w+", "[ROOT]"),
    (r"\.0\.0\.1:\d+", ".0.0.1:[PORT]"),
    (r"\(recorded with [^)]*\)", "(recorded with [VERSION])"),
    (r"\b20\d\d-\d\d-\d\d(T[\d:.]+Z)?\b", "[DATE]"),
    (r"-[0-9a-f]{12}\.tar", "-[HASH].tar"),
    (r"\b[0-9a-f]{32,}\b", "[HASH]"),
];

/// Fields of the report that depend on the machine or on its load.
const VOLATILE_FIELDS: [&str; 2] = ["seconds", "sandbox"];

/// Drafts the recording `name`, and compares the draft with its three snapshots.
fn assert_draft(world: &World, name: &str) {
    let mut report = world.json(&["draft", name]);
    let folder = Path::new(report["path"].as_str().unwrap()).to_owned();
    remove_volatile_fields(&mut report);
    let parts = [
        ("skill", world.read(folder.join("SKILL.md"))),
        ("script", world.read(folder.join("scripts/run.sh"))),
        ("report", serde_yaml::to_string(&report).unwrap()),
    ];
    insta::with_settings!({
        snapshot_path => "drafts",
        prepend_module_to_snapshot => false,
        omit_expression => true,
        filters => VOLATILE_TEXT.to_vec(),
    }, {
        for (part, text) in parts {
            insta::assert_snapshot!(format!("{name}-{part}"), text);
        }
    });
}

fn remove_volatile_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !VOLATILE_FIELDS.contains(&key.as_str()));
            fields.values_mut().for_each(remove_volatile_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_volatile_fields),
        _ => {}
    }
}

fn assert_recorded(world: &World, name: &str, goal: &str, commands: &[&str]) {
    world.record(name, goal, commands);
    assert_draft(world, name);
}

fn edit_in_vim(terminal: &mut Terminal, file: &str, keys: &str) {
    terminal.enter(&format!("vim -u NONE -i NONE {file}"));
    terminal.wait_for("vim", |terminal| {
        terminal.screen().matches("\n~").count() > 5
    });
    terminal
        .send(&format!("{}\x1b:wq\r", keys.replace('\n', "\r")))
        .prompt();
}

#[test]
fn a_pipeline_with_typos() {
    let world = World::new();
    world.write("sales.csv", "region,amount\nnorth,10\nsouth,25\nnorth,5\n");
    let commands = [
        "haed sales.csv",
        "head -n 2 sales.csv",
        "cut -d, -f1 sales.csv | sort > try1.txt",
        "tail -n +2 sales.csv | cut -d, -f1 | srot",
        "tail -n +2 sales.csv | cut -d, -f1 | sort | uniq -c > regions.txt",
        "cat regions.txt",
    ];
    assert_recorded(
        &world,
        "count-regions",
        "Count the sales per region",
        &commands,
    );
}

#[test]
fn an_edit_in_an_editor() {
    let world = World::new();
    world.write("app.ini", "name=shop\ndebug=true\nport=8080\n");
    let mut terminal = world.start_recording("debug-off", "Turn debugging off");
    edit_in_vim(&mut terminal, "app.ini", ":%s/true/false/\n");
    terminal.run("grep -q debug=false app.ini").exit();
    assert_draft(&world, "debug-off");
}

#[test]
fn a_git_release() {
    let world = World::new();
    world.bash(
        "git init -q; echo 'version = \"1.3.0\"' > project.toml; git add .; git commit -qm Start",
    );
    let commands = [
        "git status --short",
        "sed -i 's/1.3.0/1.4.0/' project.toml",
        "git commit -qm 'Release 1.4.0'",
        "git commit -qam 'Release 1.4.0'",
        "git tag v1.4.0",
    ];
    assert_recorded(&world, "release", "Release version 1.4.0", &commands);
}

#[test]
fn a_loop_over_files() {
    let world = World::new();
    world.bash(
        "mkdir notes; for name in ann bob cy; do echo \"hello $name\" > notes/$name.txt; done",
    );
    let commands = [
        "ls notes",
        "mkdir loud",
        "tr a-z A-Z < notes/ann.txt > loud/ann.txt",
        "tr a-z A-Z < notes/bob.txt > loud/bob.txt",
        "tr a-z A-Z < notes/cy.txt > loud/cy.txt",
    ];
    assert_recorded(
        &world,
        "shout-notes",
        "Write each note in capital letters",
        &commands,
    );
}

#[test]
fn a_download() {
    let (world, server) = (
        World::new(),
        Server::start(&[("/prices.csv", "tea,4\nrice,2\nsalt,1\n")]),
    );
    let download = format!("curl -s {}/prices.csv -o prices.csv", server.url);
    let commands = [
        download.as_str(),
        "sort -t, -k2 -n prices.csv > cheapest.csv",
    ];
    assert_recorded(
        &world,
        "sort-prices",
        "Download the prices and sort them",
        &commands,
    );
}

#[test]
fn a_step_that_acts_outside() {
    let (world, server) = (World::new(), Server::start(&[("/upload", "")]));
    world.write("orders.txt", "b\na\nb\n");
    let upload = format!("curl -s -T unique.txt {}/upload", server.url);
    assert_recorded(
        &world,
        "upload-orders",
        "Upload the orders",
        &["sort -u orders.txt > unique.txt", &upload],
    );
}

#[test]
fn prose_for_the_agent() {
    let world = World::new();
    world.write("done.log", "Add the basket\nFix the checkout\n");
    let mut terminal =
        world.start_recording("weekly-report", "Write the weekly report from the log");
    terminal.run("cat done.log");
    let report = "i# Weekly report\n\n## Done\n\nThe basket shipped at last.\n\n## Next\n\nWe turn to refunds.";
    edit_in_vim(&mut terminal, "report.md", report);
    terminal.run("grep -c '^## ' report.md").exit();
    assert_draft(&world, "weekly-report");
}

#[test]
fn an_answer() {
    let world = World::new();
    world.write("app.log", "INFO start\nERROR disk\nERROR net\nINFO stop\n");
    assert_recorded(
        &world,
        "count-errors",
        "Count the errors in the log",
        &["cat app.log", "grep -c ERROR app.log"],
    );
}

#[test]
fn a_recording_in_zsh() {
    let mut world = World::new();
    world
        .set_env("SHELL", "/usr/bin/zsh")
        .bash("touch intro.md usage.md");
    let commands = [
        "for f in *.md; do echo ${f%.md}; done > pages.txt",
        "echo ${(U)$(cat pages.txt)} > title.txt",
    ];
    assert_recorded(&world, "list-pages", "List the pages", &commands);
}

#[test]
fn an_import_with_no_start_state() {
    let world = World::new();
    world.write(
        "history",
        "ls\nmkdir -p backup\ntar -czf backup/site.tar.gz site\nls backup\n",
    );
    world
        .skillrec(&[
            "import",
            "history",
            "--name",
            "back-up-site",
            "--goal",
            "Back up the site",
        ])
        .exits(0);
    assert_draft(&world, "back-up-site");
}
