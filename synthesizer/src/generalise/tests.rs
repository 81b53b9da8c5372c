//! The author on small tasks. Nothing is replayed.

use crate::program::{Guard, Runner};
use crate::report::Reason;
use crate::testing::{Task, commands};

/// Each flag with its recorded value, and a `!` if it is required.
fn flags(task: &Task) -> Vec<String> {
    let program = task.written().program;
    let flag = |(flag, value): (&str, &crate::program::Value)| {
        format!(
            "{flag} {}{}",
            value.recorded,
            if value.is_required() { "!" } else { "" }
        )
    };
    program.flags().map(flag).collect()
}

#[test]
fn a_sed_that_swaps_a_version_spares_a_dependency_with_that_number_and_a_rename_stays_a_command() {
    let setup = |own: &str, other: &str| format!("version = {own}\nneeds blob {other}\n");
    let task = Task::new("Release 1.4.0", &[("app", &setup("1.3.0", "8.0"))]).step(
        "sed -i s/1.3.0/1.4.0/ app",
        &[("app", &setup("1.4.0", "8.0"))],
    );
    let ran = task.run(
        &[("app", &setup("1.4.0", "1.4.0"))],
        &["--version", "1.5.0"],
    );
    assert_eq!(ran.exits(0).read("app"), setup("1.5.0", "1.4.0"));

    let task = Task::new("Rename old_a to new_a", &[("f", "x = old_a\n")])
        .step("sed -i s/old_a/new_a/g f", &[("f", "x = new_a\n")]);
    assert!(commands(&task.written().program)[0].starts_with("sed -i"));
    assert_eq!(flags(&task), ["--file f", "--old old_a!", "--new new_a!"]);
}

#[test]
fn the_same_edit_in_like_files_reaches_one_that_came_later_unless_one_was_left_alone() {
    let recorded = |other: &str| {
        let files = [
            ("a/m.toml", "v = 2.0\n"),
            ("b/m.toml", "v = 2.0\n"),
            ("c/m.toml", other),
        ];
        Task::new("Set 2.1", &files)
            .edit("a/m.toml", "v = 2.1\n")
            .edit("b/m.toml", "v = 2.1\n")
    };
    let next = [
        ("a/m.toml", "v = 2.1\n"),
        ("b/m.toml", "v = 2.1\n"),
        ("c/m.toml", "v = 9.0\n"),
        ("d/m.toml", "v = 2.1\n"),
    ];
    let later = |other| {
        let ran = recorded(other).run(&next, &["--version", "2.2"]).exits(0);
        ran.read("c/m.toml") + &ran.read("d/m.toml")
    };
    assert_eq!(later("v = 9.0\n"), "v = 9.0\nv = 2.2\n");
    assert_eq!(later("v = 2.0\n"), "v = 9.0\nv = 2.1\n");
}

#[test]
fn one_month_drives_each_of_its_spellings() {
    let text = "2026-11 202611 11月 November 2026 2026-12-01";
    let task = Task::new("Report a month", &[]).step(
        &format!("echo {text} > out").replace("November 2026", "'November 2026'"),
        &[("out", text)],
    );
    assert_eq!(flags(&task), ["--output out", "--month 2026-11!"]);
    let ran = task.run(&[], &["--month", "2026-12"]).exits(0);
    assert_eq!(
        ran.read("out"),
        "2026-12 202612 12月 December 2026 2027-01-01\n"
    );
    task.run(&[], &["--month", "December"]).exits(2);
}

#[test]
fn today_follows_the_clock_and_yesterday_is_only_suggested() {
    let on = |day: &str| {
        flags(&Task::new("", &[]).step(&format!("echo '{day}' > stamp"), &[("stamp", day)])).pop()
    };
    assert_eq!(on("May 6, 2031").as_deref(), Some("--date 2031-05-06"));
    assert_eq!(on("2031-05-05").as_deref(), Some("--date 2031-05-05!"));
}

#[test]
fn a_guess_is_suggested_until_it_is_confirmed() {
    let old = [("db/001_a.sql", "a"), ("db/002_b.sql", "b")];
    let mut task = Task::new("Add the user-card migration", &old).step(
        "echo 'create UserCard' > db/003_user_card.sql",
        &[("db/003_user_card.sql", "create UserCard\n")],
    );
    let next = [("db/007_a.sql", "a")];
    let refusal = task.run(&next, &["--name", "pay-slip"]).exits(2).stderr;
    assert!(
        refusal.contains("--number is required. Here it may be 008"),
        "{refusal}"
    );
    task.plan.confirmed.insert("003".to_owned());
    assert_eq!(
        task.run(&next, &["--name", "pay-slip"])
            .exits(0)
            .read("db/008_pay_slip.sql"),
        "create PaySlip\n"
    );
}

#[test]
fn a_stated_value_is_never_withdrawn_for_a_guess() {
    let look =
        Task::new("Keep the marks from 50", &[("m", "60\n")]).step_with("wc -l m", &[], |step| {
            *step = step.with_evidence(|it| it.output = "50 m\n".to_owned())
        });
    let task = look
        .dropped(Reason::Look)
        .step("awk '$1 >= 50' m > p", &[("p", "60\n")]);
    assert_eq!(flags(&task), ["--input m", "--output p", "--limit 50"]);
}

#[test]
fn a_threshold_is_an_input_and_a_column_s_number_and_the_count_of_a_tidying_tail_are_not() {
    let task = Task::new("", &[("t", "a,900\n")])
        .step("awk -F, '$2 > 500' t | cut -d, -f2 > o", &[("o", "900\n")])
        .step("./report 2>&1 | tail -3", &[]);
    assert_eq!(flags(&task), ["--input t", "--output o", "--limit 500"]);
}

#[test]
fn flags_are_named_for_their_word_in_the_goal() {
    let chart = |app: &str, own: &str| format!("appVersion: v{app}\nversion: {own}\n");
    let files = [
        ("charts/db/Chart.yaml", &*chart("1.0.0", "6.1.0")),
        ("charts/web/Chart.yaml", &chart("3.0.0", "2.0.0")),
    ];
    let task = Task::new(
        "Update the web chart to app version v3.1.0, as chart version 2.1.0",
        &files,
    )
    .edit("charts/web/Chart.yaml", &chart("3.1.0", "2.1.0"));
    assert_eq!(
        flags(&task),
        [
            "--app-version 3.1.0!",
            "--chart-version 2.1.0!",
            "--chart web"
        ]
    );
}

#[test]
fn new_bodies_go_to_the_agent_at_once_with_their_real_paths() {
    let task = Task::new(
        "Add a migration named widen-prices",
        &[("NEWS", "# News\n")],
    )
    .edit(
        "db/widen-prices.sql",
        "alter table items;\nupdate items set price = 1;\n",
    )
    .step("touch stamp", &[("stamp", "")])
    .edit("NEWS", "# News\n- Prices may now be much larger.\n");
    let agents = task
        .written()
        .program
        .steps
        .into_iter()
        .filter(|step| step.runner == Runner::Agent);
    assert_eq!(agents.count(), 1);
    let waiting = task
        .run(&[("NEWS", "# News\n")], &["--name", "index-names"])
        .exits(4)
        .stderr;
    assert!(
        waiting.contains("Write NEWS, db/index-names.sql anew"),
        "{waiting}"
    );
}

#[test]
fn a_helper_ships_once_and_its_values_follow_the_inputs() {
    let task = Task::new("Report 2026-11", &[])
        .edit("r.sh", "exit\n")
        .edit("r.sh", "echo 2026-11 > r-202611\n")
        .step("sh r.sh", &[("r-202611", "2026-11\n")]);
    assert_eq!(task.written().program.steps.len(), 1);
    assert_eq!(
        task.run(&[], &["--month", "2027-02"])
            .exits(0)
            .read("r-202702"),
        "2027-02\n"
    );
}

#[test]
fn a_command_for_each_file_of_a_kind_is_a_loop_and_one_for_some_is_not() {
    let looped = |files: &[(&str, &str)]| {
        let task = ["ant", "bee"]
            .iter()
            .fold(Task::new("", files), |task, name| {
                task.step(
                    &format!("sort in/{name}.txt > {name}.md"),
                    &[(&format!("{name}.md"), "")],
                )
            });
        commands(&task.written().program).len() == 1
    };
    let files = [("in/ant.txt", ""), ("in/bee.txt", ""), ("in/cat.txt", "")];
    assert_eq!([looped(&files[..2]), looped(&files)], [true, false]);
}

#[test]
fn a_header_is_guarded_only_where_columns_are_counted_and_the_first_line_is_one() {
    let guarded = |table: &str, command: &str| {
        let program = Task::new("", &[("t", table)])
            .step(command, &[("o", "")])
            .written()
            .program;
        matches!(program.guards[..], [Guard::Header { .. }])
    };
    assert!(guarded("name,phone\nAnn,101\n", "cut -d, -f2 t > o"));
    assert!(!guarded("name,phone\nAnn,101\n", "sort t > o"));
    assert!(!guarded("Ann,Rome\nBob,Oslo\n", "cut -d, -f2 t > o"));
}

#[test]
fn a_result_named_for_the_recorded_occasion_is_not_overwritten_by_another_s() {
    let task = Task::new("Report 2026-11", &[]).step(
        "echo 2026-11 > week-47.txt",
        &[("week-47.txt", "2026-11\n")],
    );
    let last_time = [("week-47.txt", "2026-11\n")];
    assert_eq!(
        task.run(&last_time, &["--month", "2026-12"])
            .exits(2)
            .read("week-47.txt"),
        "2026-11\n"
    );
    task.run(&last_time, &["--month", "2026-11"]).exits(0);
    task.run(
        &last_time,
        &["--month", "2026-12", "--output", "week-51.txt"],
    )
    .exits(0);
}

#[test]
fn an_asked_value_in_code_gets_a_flag_only_if_the_script_can_keep_it_from_being_code() {
    let asked = |command: &str, text: &str| {
        let mut task = Task::new("", &[]).step(command, &[]);
        task.plan.ask_for(&format!("{text}=--what"));
        (
            flags(&task).contains(&format!("--what {text}")),
            task.written().notes.len(),
        )
    };
    assert_eq!(asked("sh -c 'rm old'", "old"), (true, 0));
    assert_eq!(asked("sh -c 'rm old$n'", "old$n"), (false, 1));
}

#[test]
fn an_address_in_the_goal_is_an_input_although_it_holds_the_name() {
    let list = "- [ant](https://a.example/x)\n- [cow](https://c.example/y)\n";
    let task = Task::new(
        "Add bee-hive (https://b.example/bee-hive)",
        &[("list.md", list)],
    )
    .edit(
        "list.md",
        &format!("{list}- [bee-hive](https://b.example/bee-hive)\n"),
    );
    assert!(flags(&task).contains(&"--url https://b.example/bee-hive!".to_owned()));
}

#[test]
fn a_number_that_replaced_another_is_required_unless_it_is_a_lone_digit() {
    let flags_for = |new: &str| {
        let task = Task::new("Raise it", &[("f", "limit = 1\n")]);
        flags(&task.edit("f", &format!("limit = {new}\n")))
    };
    assert!(flags_for("300").contains(&"--limit 300!".to_owned()));
    assert!(
        !flags_for("2")
            .iter()
            .any(|flag| flag.starts_with("--limit"))
    );
}

#[test]
fn a_lone_name_for_an_edit_is_not_required() {
    let task = Task::new("Add MAX_TRIES", &[("f", "PORT=1\n")]).edit("f", "PORT=1\nMAX_TRIES=1\n");
    assert!(flags(&task).contains(&"--name MAX_TRIES".to_owned()));
}

#[test]
fn a_stated_number_of_two_digits_joins_a_list() {
    let task =
        Task::new("Test on 24", &[("ci", "node: [20, 22]\n")]).edit("ci", "node: [20, 22, 24]\n");
    let ran = task.run(&[("ci", "node: [22, 24]\n")], &["--number", "26"]);
    assert_eq!(ran.exits(0).read("ci"), "node: [22, 24, 26]\n");
}

#[test]
fn an_entry_is_sorted_by_its_own_name_and_not_by_the_group_that_the_goal_names() {
    let list = |middle: &str| {
        format!("allow(\n  lint::a_a,\n  lint::c_c,\n{middle}  lint::x_x,\n  own::y,\n)\n")
    };
    let task = Task::new("Allow the m_m lint rule", &[("f", &list(""))])
        .edit("f", &list("  lint::m_m,\n"));
    let ran = task.run(&[("f", &list("  lint::m_m,\n"))], &["--name", "p_p"]);
    assert_eq!(ran.exits(0).read("f"), list("  lint::m_m,\n  lint::p_p,\n"));
}

#[test]
fn a_name_of_one_word_that_goes_into_code_refuses_a_hyphen() {
    let task = Task::new("Add a module named cart", &[("c/user.js", "")]).step(
        "echo 'const cart = 1' > c/cart.js",
        &[("c/cart.js", "const cart = 1\n")],
    );
    let next = [("c/user.js", "")];
    task.run(&next, &["--name", "wish-list"]).exits(2);
    let ran = task.run(&next, &["--name", "wishes"]).exits(0);
    assert_eq!(ran.read("c/wishes.js"), "const wishes = 1\n");
}
