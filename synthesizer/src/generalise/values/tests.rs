//! The search for values, on small tasks. Nothing is replayed, so nothing here is proven.

use super::*;
use crate::testing::{Task, commands};

/// The steps with the values that were found, and the flags that must be given.
fn found(task: &Task) -> (Vec<String>, Vec<String>) {
    let (program, _) = search(&task.facts(), &Differences::default()).unwrap();
    let required = program.flags().filter(|(_, value)| value.is_required());
    (
        commands(&program),
        required.map(|(flag, _)| flag.to_owned()).collect(),
    )
}

#[test]
fn a_new_version_is_chosen_and_the_one_that_it_replaces_is_looked_up() {
    let task = Task::new("Release 1.4.0", &[("app.toml", "version = 1.3.0\n")]).step(
        "sed -i s/1.3.0/1.4.0/ app.toml",
        &[("app.toml", "version = 1.4.0\n")],
    );
    let (commands, required) = found(&task);
    assert!(
        !commands[0].contains("1.3.0") && commands[0].contains("old_version"),
        "{commands:?}"
    );
    assert_eq!(required, ["--version"]);
}

#[test]
fn a_new_name_is_found_in_each_of_its_forms_and_its_number_follows_the_siblings() {
    let task = Task::new(
        "Add the user-card migration",
        &[("db/001_a.sql", "a"), ("db/002_b.sql", "b")],
    )
    .step(
        "echo 'create UserCard' > db/003_user_card.sql",
        &[("db/003_user_card.sql", "create UserCard\n")],
    );
    let (commands, required) = found(&task);
    assert!(
        ["UserCard", "user_card", "003"]
            .iter()
            .all(|old| !commands[0].contains(old)),
        "{commands:?}"
    );
    assert_eq!(required.len(), 1, "{required:?}");
}

#[test]
fn the_day_of_the_recording_is_computed_and_any_other_must_be_given() {
    let on = |day: &str| {
        found(&Task::new("", &[]).step(&format!("echo {day} > stamp"), &[("stamp", day)]))
    };
    for (day, required) in [("2031-05-06", 0), ("2031-05-05", 0), ("2030-01-01", 1)] {
        assert!(!on(day).0[0].contains(day), "{:?}", on(day));
        assert_eq!(on(day).1.len(), required, "{day}");
    }
}

#[test]
fn a_threshold_is_a_value_and_a_column_s_number_is_not() {
    let task = Task::new("", &[("t", "a,900\n")])
        .step("awk -F, '$2 > 500' t | cut -d, -f2 > o", &[("o", "900\n")]);
    let (commands, required) = found(&task);
    assert!(
        !commands[0].contains("500") && commands[0].contains("$2") && commands[0].contains("-f2"),
        "{commands:?}"
    );
    assert_eq!(required, [""; 0]);
}

#[test]
fn a_title_from_the_goal_and_a_name_s_words_in_another_order_are_listed_as_fixed() {
    let fixed = |mut task: Task| {
        task.program = search(&task.facts(), &Differences::default()).unwrap().0;
        fixed_data(&task.facts()).unwrap()
    };
    let post = Task::new("Start a post titled Why We Test It", &[]);
    assert_eq!(
        fixed(post.step(
            "echo '# Why We Test It' > a.md",
            &[("a.md", "# Why We Test It\n")]
        )),
        ["Why We Test It"]
    );
    let site = Task::new("Add wiki.example", &[]);
    let site = site.step(
        "echo /srv/example/wiki > wiki.example.conf",
        &[("wiki.example.conf", "/srv/example/wiki\n")],
    );
    assert_eq!(fixed(site), ["wiki", "example"]);
}
