//! Values with sources, the agent's steps, and several recordings: the script on the occasion after the recorded one.

use super::{Draft, fingerprint, next_week, vim};
use crate::support::World;

#[test]
fn a_counter_and_a_printed_total_are_suggested_until_the_person_confirms_them() {
    let world = World::new();
    let commands = [
        "wc -l < rows",
        "echo 'keep 12 of plums' > notes/003-plums.txt",
    ];
    let setup = "seq 12 > rows; mkdir notes; touch notes/001-figs.txt notes/002-limes.txt";
    world.bash(setup);
    let mut terminal = world.terminal(&["record", "task", "--goal", "Add the next note, on plums"]);
    terminal
        .prompt()
        .run(commands[0])
        .run(commands[1])
        .enter("exit");
    terminal
        .expect("--name plums")
        .expect("always the next number in notes?")
        .enter("y");
    terminal
        .expect("always what wc -l < rows prints?")
        .enter("")
        .expect_on_screen("task: pass");
    assert_eq!(terminal.wait(), 0);

    world.bash("seq 40 > rows");
    let skipped = Draft::of(&world, "task", &["--force"], "pass");
    skipped
        .run(&world, &["--name", "pears"])
        .exits(2)
        .says("Here it may be 40");
    let draft = Draft::of(&world, "task", &["--confirm", "12"], "pass");
    draft.follow(&world, &[("NAME", "pears")], "").exits(0);
    assert_eq!(
        world.bash("cat notes/003* notes/004-pears.txt"),
        "keep 12 of plums\nkeep 40 of pears\n"
    );
}

#[test]
fn a_release_follows_the_latest_tag_and_the_parts_of_its_version() {
    let world = World::new();
    let setup =
        "git init -q; echo 'v = 2.1.4' > conf; echo 'MICRO 4' > v.h; git add .; git commit -qm Start; git tag 2.1.4
        git commit -qm One --allow-empty";
    let commands = [
        "git log --format=%s 2.1.4..HEAD > NOTES",
        "sed -i s/2.1.4/2.1.5/ conf; sed -i 's/MICRO 4/MICRO 5/' v.h",
        "git add -A && git commit -qm 2.1.5 && git tag 2.1.5",
    ];
    let draft = Draft::recorded(&world, setup, "Release 2.1.5", &commands, "pass");
    assert!(draft.cases().contains(&"next-time"), "{:?}", draft.cases());

    world.bash("git commit -qm Two --allow-empty; touch unrelated");
    draft
        .run(&world, &["--version", "2.1.6"])
        .exits(2)
        .says("unrelated has changes");
    world.bash("rm unrelated");
    draft.run(&world, &["--version", "2.1.6"]).exits(0);
    assert_eq!(
        world.bash("cat NOTES conf v.h; git describe --tags"),
        "Two\nv = 2.1.6\nMICRO 6\n2.1.6\n"
    );
}

#[test]
fn a_value_is_text_in_a_pattern_and_in_a_replacement() {
    let world = World::new();
    let draft = Draft::recorded(
        &world,
        "echo by Ann > f",
        "Replace 'Ann' with 'Bo'",
        &["sed -i s/Ann/Bo/g f"],
        "pass",
    );
    next_week(&world, "echo 'a.b aXb' > f");
    draft
        .run(&world, &["--old", "a.b", "--new", "R&D/x"])
        .exits(0);
    assert_eq!(world.read("f"), "R&D/x aXb\n");
}

#[test]
fn a_fix_between_a_failing_and_a_passing_check_is_the_agent_s_and_only_when_it_fails() {
    let world = World::new();
    world.write("lint", "! grep -n TODO code\n");
    world.write("code", "one\nTODO\n");
    let mut terminal = world.start_recording("task", "Make the linter happy");
    terminal.run("sh lint");
    vim(&mut terminal, "code", "Gdd");
    terminal.run("sh lint").run("cp code shipped").exit();
    let draft = Draft::of(&world, "task", &[], "partial");

    draft.run(&world, &[]).exits(0);
    world.write("code", "TODO later\ntwo\n");
    let waiting = draft.run(&world, &[]).exits(4).json();
    assert!(
        waiting["data"].to_string().contains("1:TODO later")
            && waiting["example"].to_string().contains("-TODO"),
        "{waiting}"
    );
    let then: Vec<&str> = waiting["then"].as_str().unwrap().split(' ').collect();
    draft.run(&world, &then).exits(1);
    world.write("code", "two\n");
    draft.run(&world, &then).exits(0);
    assert_eq!(world.read("shipped"), "two\n");
}

#[test]
fn a_further_recording_shows_what_varies_and_one_of_another_task_is_refused() {
    let world = World::new();
    let commands = ["grep ^red, paint | cut -d, -f2 > red-sizes"];
    Draft::recorded(
        &world,
        "printf 'red,1\\nblue,2\\ngold,3\\n' > paint",
        "List the sizes",
        &commands,
        "pass",
    );
    let mut terminal = world.terminal(&["record", "task"]);
    terminal
        .expect("further example")
        .enter("y")
        .prompt()
        .run("grep ^blue, paint | cut -d, -f2 > blue-sizes");
    terminal
        .enter("exit")
        .expect("the recording `task-2`")
        .expect("pass");
    assert_eq!(terminal.wait(), 0);
    world.bash("bash $SKILLREC_HOME/drafts/task/scripts/run.sh --match gold");
    assert_eq!(world.read("gold-sizes"), "3\n");

    world.record("other", "Pack", &["tar cf paint.tar paint"]);
    let before = fingerprint(&world);
    world
        .skillrec(&["draft", "task", "--with", "other"])
        .exits(2)
        .says("do not align")
        .says("tar cf");
    assert_eq!(fingerprint(&world), before);
}

#[test]
fn what_looks_like_data_is_said_to_be_fixed_until_it_is_made_a_flag() {
    let world = World::new();
    world.record(
        "task",
        "Write the footer",
        &["echo 'mail ops@example.com' > footer"],
    );
    let page = Draft::of(&world, "task", &[], "pass").read("SKILL.md");
    assert!(
        page.contains("Fixed in the script: `ops@example.com`"),
        "{page}"
    );
    assert!(!page.contains("no need to read"));
    let draft = Draft::of(
        &world,
        "task",
        &["--param", "ops@example.com=--address"],
        "pass",
    );
    assert!(draft.read("SKILL.md").contains("no need to read"));
    draft
        .run(&world, &["--address", "dev@example.org"])
        .exits(0);
    assert_eq!(world.read("footer"), "mail dev@example.org\n");
}

#[test]
fn a_changelog_with_the_project_s_name_and_many_numbers_spoils_no_flag() {
    let world = World::new();
    world.bash("echo '1.0.16 MICRO 16' > cLib.h; seq 700 900 > NEWS");
    let mut terminal = world.start_recording("task", "Release cLib 1.0.17");
    terminal
        .run("grep -rn 1.0.16 .")
        .run("sed -i 's/1.0.16/1.0.17/; s/MICRO 16/MICRO 17/' cLib.h");
    world.write(
        "NEWS",
        format!(
            "1.0.17 no longer stops at an empty line of input\n{}",
            world.read("NEWS")
        ),
    );
    terminal.run("true").exit();
    let draft = Draft::of(&world, "task", &[], "partial");
    assert_eq!(draft.kept(), [2, 3]);
    draft.run(&world, &["--version", "1.0.18"]).exits(4);
    draft
        .run(&world, &["--version", "1.0.18", "--from", "3"])
        .exits(1);
}

#[test]
fn a_name_that_only_content_holds_and_one_that_only_sed_writes_are_both_found() {
    let world = World::new();
    let setup = "git init -q; mkdir sql mock; touch sql/00000000.sql; echo 'User user' > mock/user.go; git add .; git commit -qm Start";
    let commands = [
        "echo 'create table teams(id);' > sql/00000001.sql",
        "git add sql; git commit -qm 'Add teams'",
    ];
    let draft = Draft::recorded(&world, setup, "Migrate for teams", &commands, "pass");
    draft
        .run(&world, &["--name", "roles", "--number", "00000002"])
        .exits(0);
    assert_eq!(world.read("sql/00000002.sql"), "create table roles(id);\n");

    world.record(
        "mock",
        "Mock the Team service",
        &[
            "sed 's/User/Team/; s/user/team/' mock/user.go > mock/team.go",
            "git add mock; git commit -qm Mock",
        ],
    );
    Draft::of(&world, "mock", &[], "pass")
        .run(&world, &["--name", "Role"])
        .exits(0);
    assert_eq!(world.read("mock/role.go"), "Role role\n");
}

#[test]
fn a_line_number_a_checksum_and_a_date_are_found_again_with_what_they_replace() {
    let world = World::new();
    let setup =
        "printf 'a\\nb\\nMARK\\nc\\n' > text; printf 'sum abcdef0123\\non 2020-01-02\\n' > lock";
    world.bash(setup);
    let (sum, today) = (
        world.bash("md5sum text | cut -c1-32"),
        world.bash("date +%F"),
    );
    let edit = format!(
        "sed -i 's/abcdef0123/{}/; s/2020-01-02/{}/' lock",
        sum.trim(),
        today.trim()
    );
    let commands = [
        "grep -n MARK text",
        "tail -n +3 text > rest",
        "md5sum text",
        &edit,
    ];
    world.record("task", "Cut and lock", &commands);
    let draft = Draft::of(
        &world,
        "task",
        &["--confirm", "3", "--confirm", sum.trim()],
        "pass",
    );
    world.bash("sed -i 1d text; sed -i 's/^on.*/on 2021-03-04/' lock");
    draft.run(&world, &[]).exits(0);
    assert_eq!(
        world.bash("cat rest lock"),
        world.bash("echo MARK; echo c; echo sum $(md5sum text | cut -c1-32); date '+on %F'")
    );
}

#[test]
fn a_table_is_tried_with_another_of_its_database() {
    let world = World::new();
    let setup = "sqlite3 s.db 'create table users(a); create table orders(b); insert into users values(1); insert into orders values(2)'";
    let draft = Draft::recorded(
        &world,
        setup,
        "Export the table users",
        &["sqlite3 s.db 'select * from users' > users.csv"],
        "pass",
    );
    draft.run(&world, &["--table", "orders"]).exits(0);
    assert_eq!(world.read("orders.csv"), "2\n");
}

#[test]
fn a_file_that_only_mentions_the_old_value_is_pointed_out_and_not_carried() {
    let world = World::new();
    world.bash("echo 'version 1.3.0' | tee a.conf b.conf; echo 'Sold 1.3.0 to a client' > diary");
    let command = "sed -i 's/1.3.0/1.4.0/' a.conf b.conf";
    world.record("task", "Release 1.4.0", &[command]);
    let draft = Draft::of(&world, "task", &[], "pass");
    let carried = world.bash("tar -tzf ../store/drafts/task/tests/start.tar.gz");
    assert!(carried.contains("a.conf") && !carried.contains("diary"));

    world.write("diary", "Sold 1.4.0 to a client\n");
    let ran = draft.run(&world, &["--version", "1.5.0"]).exits(0);
    ran.says("1.4.0 is left in");
}
