//! An edit is learned from one change, and then made by the real engine in a file that has moved on.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::program::Runner;
use crate::testing::{Ran, Task};

/// Records `name` going from `old` to `new`, and runs the script on `next`.
fn next_time(goal: &str, name: &str, [old, new, next]: [&str; 3], flags: &[&str]) -> Ran {
    Task::new(goal, &[(name, old)])
        .edit(name, new)
        .run(&[(name, next)], flags)
}

#[track_caller]
fn gives(goal: &str, name: &str, states: [&str; 3], flags: &[&str]) -> String {
    next_time(goal, name, states, flags).exits(0).read(name)
}

#[test]
fn an_old_value_is_read_where_it_stands_whatever_else_changed_on_its_line() {
    let line = |alt: &str, version: &str| {
        format!("<img alt=\"{alt}\" src=\"//cdn/app/{version}/logo\"> needs 1.3.0\n")
    };
    let states = [
        &*line("Logo", "1.3.0"),
        &line("Logo", "1.4.0"),
        &line("Our sign", "1.7.2"),
    ];
    assert_eq!(
        gives("Release 1.4.0", "page", states, &["--version", "1.8.0"]),
        line("Our sign", "1.8.0")
    );
}

#[test]
fn an_item_that_came_to_stand_where_the_replaced_one_did_is_left_alone() {
    let states = [
        "rust: [stable, 1.68]\n",
        "rust: [stable, 1.70]\n",
        "rust: [stable, 1.82, 1.70]\n",
    ];
    let ran = next_time("Need 1.70", "ci.yml", states, &["--version", "1.71"]);
    assert_eq!(ran.exits(4).read("ci.yml"), states[2]);
}

#[test]
fn a_record_is_told_from_its_likes_by_the_line_that_names_it() {
    let lock = |ours: &str, theirs: &str| {
        format!(
            "[[p]]\nname = \"a\"\nversion = \"{theirs}\"\n\n[[p]]\nname = \"b\"\nversion = \"{ours}\"\n"
        )
    };
    let states = [
        &*lock("0.4.0", "7.0.0"),
        &lock("0.4.1", "7.0.0"),
        &lock("0.4.1", "0.4.1"),
    ];
    assert_eq!(
        gives("Release 0.4.1", "lock", states, &["--version", "0.5.0"]),
        lock("0.5.0", "0.4.1")
    );
}

#[test]
fn the_parts_of_a_version_follow_it_and_a_switch_beside_them_does_not() {
    let text = |whole: &str, [a, b, c, d]: [u8; 4]| {
        format!("v {whole}\nMAJOR {a}\nMINOR {b}\nPATCH {c}\nFINAL {d}\n")
    };
    let states = [
        &*text("3.6.0", [3, 6, 0, 1]),
        &text("3.6.1-dev", [3, 6, 1, 0]),
        &text("3.6.4", [3, 6, 4, 1]),
    ];
    assert_eq!(
        gives("Begin 3.6.1", "v.h", states, &["--version", "4.0.2"]),
        text("4.0.2-dev", [4, 0, 2, 0])
    );
}

#[test]
fn an_entry_goes_in_order_in_its_own_list_and_the_last_one_has_no_comma() {
    let json = |names: &[&str]| {
        let entries: Vec<String> = names
            .iter()
            .map(|name| format!("    \"{name}\": true"))
            .collect();
        format!(
            "{{\n  \"off\": {{\n    \"zed\": true\n  }},\n  \"on\": {{\n{}\n  }}\n}}\n",
            entries.join(",\n")
        )
    };
    let states = [
        &*json(&["ant", "bee", "cat"]),
        &json(&["ant", "bee", "cat", "dog"]),
        &json(&["ant", "cat"]),
    ];
    let added = |name| gives("Add a rule called dog", "r.json", states, &["--name", name]);
    assert_eq!(
        [added("bat"), added("eel")],
        [json(&["ant", "bat", "cat"]), json(&["ant", "cat", "eel"])]
    );
}

#[test]
fn an_entry_of_several_lines_is_added_and_removed_whole() {
    let blocks = |names: &[&str]| {
        names
            .iter()
            .map(|name| format!("context '{name}' do\n  use {name}\nend\n"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let states = [
        &*blocks(&["3.1", "3.2"]),
        &blocks(&["3.1", "3.2", "3.3"]),
        &blocks(&["3.9", "4.0"]),
    ];
    assert_eq!(
        gives("Support 3.3", "a.rb", states, &["--version", "3.10"]),
        blocks(&["3.9", "3.10", "4.0"])
    );
    let states = [
        &*blocks(&["Ash", "Elm", "Oak"]),
        &blocks(&["Ash", "Oak"]),
        &blocks(&["Ash", "Oak"]),
    ];
    assert_eq!(
        gives("Remove the Elm theme", "a.rb", states, &["--theme", "Oak"]),
        blocks(&["Ash"])
    );
}

#[test]
fn a_list_in_one_line_gains_an_item_in_order() {
    let states = [
        "on: ['2.7', '3.1', 'head']\n",
        "on: ['2.7', '3.1', '3.2', 'head']\n",
        "on: ['3.2', 'head']\n",
    ];
    assert_eq!(
        gives("Test 3.2", "ci.yml", states, &["--version", "3.3"]),
        "on: ['3.2', '3.3', 'head']\n"
    );
}

#[test]
fn an_edit_whose_section_is_gone_or_whose_place_is_doubled_is_handed_over() {
    let [old, new] =
        ["on", "off"].map(|value| format!("[stage]\ndebug = off\n\n[live]\ndebug = {value}\n"));
    for next in ["[stage]\ndebug = on\n", "[live]\ndebug = on\ndebug = on\n"] {
        assert_eq!(
            next_time("Quiet it", "a.ini", [&old, &new, next], &[])
                .exits(4)
                .read("a.ini"),
            next
        );
    }
}

#[test]
fn what_an_entry_has_beside_its_name_is_the_agent_s_unless_all_entries_have_it() {
    let old = "size(ant, 4)\nsize(bee, 4)\nsize(dog, 4)\n";
    let is_handed_over = |line: &str| {
        let task = Task::new("Add an animal called cat", &[("a", old)])
            .edit("a", &old.replace("size(dog", &format!("{line}\nsize(dog")));
        task.written().program.has(Runner::Agent)
    };
    assert_eq!(
        [
            is_handed_over("size(cat, 4)"),
            is_handed_over("size(cat, 9)")
        ],
        [false, true]
    );
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(27),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn any_line() -> impl Strategy<Value = String> {
    let pieces = [
        "  ", "- ", "# ", "[", "]", "{", "}", ":", ", ", "\"", "$", "\\", "*", "é", "a", "key",
        " = ", "7", "1.2", "5.0.1", "end",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..5)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(120))]

    /// This is also what holds the author's reading of a file and the engine's together.
    #[test]
    fn any_change_is_repeated_on_its_own_file_or_handed_over(
        lines in prop::collection::vec((any_line(), any_line(), 0..8), 1..10),
        name in prop::sample::select(vec!["f.md", "f.ini"]),
    ) {
        let old: String = lines.iter().filter(|it| it.2 != 0).map(|it| format!("{}\n", it.0)).collect();
        let changed = |(line, more, how): &(String, String, i32)| match how {
            1 => String::new(),
            2 => format!("{line}{more}\n"),
            3 => format!("{}\n", line.replace("1.2", "5.0.1")),
            _ => format!("{line}\n"),
        };
        let new: String = lines.iter().map(changed).collect();
        prop_assume!(old != new);
        let mut task = Task::new("Release 5.0.1", &[(name, &old)]).edit(name, &new);
        task.plan.undo.insert(format!("agent:{name}"));
        let program = task.written().program;
        if program.steps[0].line().text.contains("write_edits") {
            let flags: Vec<&str> = program.flags().flat_map(|(flag, value)| [flag, &value.recorded]).collect();
            let ran = task.run(&[(name, &old)], &flags);
            prop_assert_eq!((ran.status, ran.read(name)), (0, new), "{}", program.steps[0].line().text);
        }
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn a_value_is_set_in_its_own_section_alone(
        style in 0..3_usize,
        before in prop::collection::btree_set("[a-k]{3}", 0..4),
        after in prop::collection::btree_set("[m-z]{3}", 0..4),
        ending in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        let section = |name: &str, version: &str| match style {
            0 => format!("[{name}]\nimage = {version}\n\n"),
            1 => format!("{name}:\n  image: {version}\n"),
            _ => format!("{name} {{\nimage {version};\n}}\n"),
        };
        let file = |version: &str| {
            let others = |names: &std::collections::BTreeSet<String>| names.iter().map(|name| section(name, "2.1")).collect::<String>();
            (others(&before) + &section("live", version) + &others(&after)).replace('\n', ending)
        };
        let states = [&*section("live", "2.0"), &section("live", "2.1"), &file("2.1")];
        prop_assert_eq!(gives("Deploy 2.1", "f", states, &["--version", "2.2"]), file("2.2"));
    }

    #[test]
    fn a_sorted_list_stays_sorted(mut names in prop::collection::btree_set("[a-z]{3,6}", 1..8), name in "[a-z]{7}") {
        let list = |names: &mut dyn Iterator<Item = &str>| format!("# Tools\n\n{}\nMore.\n", names.map(|it| format!("- [{it}]\n")).collect::<String>());
        let next = list(&mut names.iter().map(String::as_str));
        let states = [&*list(&mut ["ant", "dog"].into_iter()), &list(&mut ["ant", "bee", "dog"].into_iter()), &next];
        let got = gives("Add a tool called bee", "a.md", states, &["--name", &name]);
        names.insert(name);
        prop_assert_eq!(got, list(&mut names.iter().map(String::as_str)));
    }
}
