//! What was typed into a console is pruned, and fed to it by the script.

use super::{Draft, next_week};
use crate::support::World;

/// Records `command`, and types each of `lines` into it at `prompt`. The last one quits.
fn console(world: &World, goal: &str, command: &str, prompt: &str, lines: &[&str]) {
    let mut terminal = world.start_recording("task", goal);
    terminal.enter(command);
    for line in lines {
        terminal.expect(prompt).enter(line);
    }
    terminal.prompt().exit();
}

#[test]
fn a_sqlite_session_works_on_other_data_and_stops_at_an_error() {
    let world = World::new();
    let database = |rows: &str| {
        format!(
            "sqlite3 shop.db 'create table orders(id, amount); insert into orders values {rows}'"
        )
    };
    world.bash(&database("(1, 5), (2, 500)"));
    let lines = [
        ".tables",
        "select * from order;",
        "delete from orders where id is null;",
        ".mode csv",
        ".once big.csv",
        "select * from orders where amount > 100;",
        ".quit",
    ];
    console(
        &world,
        "Export the big orders",
        "sqlite3 shop.db",
        "sqlite> ",
        &lines,
    );
    let draft = Draft::of(&world, "task", &[], "pass");
    draft.assert_well_formed(&world);
    assert!(!draft.read("scripts/run.sh").contains(".tables"));
    assert!(
        draft.report["notes"]
            .to_string()
            .contains("`select * from order;` (it failed"),
        "{:#}",
        draft.report
    );

    next_week(&world, &database("(3, 700), (null, 900), (4, 1)"));
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("big.csv").trim_end(), "3,700");
    next_week(&world, "sqlite3 shop.db 'create table other(id)'");
    draft.run(&world, &[]).exits(1).says("no such table");
}

#[test]
fn a_look_in_python_stays_if_a_replay_shows_that_it_did_more() {
    let world = World::new();
    world.write("names", "b\na\n");
    let lines = [
        "rows = open('names')",
        "list(rows)",
        "nope",
        "open('rest', 'w').write('rest: ' + rows.read())",
        "exit()",
    ];
    console(&world, "Keep the rest", "python3 -q", ">>> ", &lines);
    let script = Draft::of(&world, "task", &[], "pass").read("scripts/run.sh");
    assert!(
        script.contains("list(rows)") && !script.contains("nope"),
        "{script}"
    );
}

#[test]
fn what_was_typed_behind_ssh_is_handed_to_the_agent() {
    let mut world = World::new();
    world.write(
        world.home.join("bin/ssh"),
        "#!/bin/sh\nPS1='web1$ ' exec sh -i\n",
    );
    world.bash("chmod +x ~/bin/ssh");
    world.set_env(
        "PATH",
        format!("{}/bin:/usr/local/bin:/usr/bin:/bin", world.home.display()),
    );
    console(
        &world,
        "Reload the site",
        "ssh web1",
        "web1$ ",
        &["ecoh x", "echo reload site", "exit"],
    );
    let draft = Draft::of(&world, "task", &[], "unverified");
    let page = draft.read("SKILL.md");
    assert!(
        page.contains("echo reload site\n") && !page.contains("ecoh"),
        "{page}"
    );
    draft
        .run(&world, &[])
        .exits(4)
        .says("> echo reload site\\nreload site");
}

#[test]
fn a_value_typed_into_psql_is_a_flag_although_the_file_that_it_saved_holds_the_old_one() {
    let mut world = World::new();
    let psql = "#!/bin/sh\nwhile printf 'shop=# '; read -r line && [ \"$line\" != quit ]; do echo \"$line\" >> sent.txt; done\n";
    world.write(world.home.join("bin/psql"), psql);
    world.bash("chmod +x ~/bin/psql");
    world.set_env(
        "PATH",
        format!("{}/bin:/usr/local/bin:/usr/bin:/bin", world.home.display()),
    );
    let lines = [
        "select * from users;",
        "delete from users where name = 'bob';",
        "quit",
    ];
    console(&world, "Remove the user \"bob\"", "psql", "shop=# ", &lines);
    let draft = Draft::of(&world, "task", &[], "unverified");
    let flag = draft.report["parameters"][0]["flag"].as_str().unwrap();
    world.bash("rm sent.txt");
    draft.run(&world, &[flag, "o'neil", "--yes"]).exits(2);
    draft.run(&world, &[flag, "neil"]).exits(3);
    draft.run(&world, &[flag, "neil", "--yes"]).exits(0);
    assert_eq!(
        world.read("sent.txt"),
        "delete from users where name = 'neil';\n"
    );
}
