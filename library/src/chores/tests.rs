use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::commit::{self, Commit, DAY, File};
use super::edit::{self, Edit};
use super::find::{self, Edits, Log};
use super::group::{self, FEWEST};
use super::instances::Instance;
use super::lessons::Lessons;
use super::{name, places, text};

/// A commit's subject, and each file's path, text before and text after. An empty text is no file.
type Written = (String, Vec<[String; 3]>);

fn written(subject: &str, files: &[[&str; 3]]) -> Written {
    let files = files.iter().map(|file| file.map(str::to_owned));
    (subject.to_owned(), files.collect())
}

/// A file's text stands for its id. The commits are given the oldest first, a week apart.
fn log_of(history: &[Written]) -> Log {
    let file = |[path, before, after]: &[String; 3]| File {
        path: path.clone(),
        before: Some(before.clone()).filter(|text| !text.is_empty()),
        after: Some(after.clone()).filter(|text| !text.is_empty()),
    };
    let commit = |(at, (subject, files)): (usize, &Written)| Commit {
        id: at.to_string(),
        time: at as i64 * 7 * DAY,
        subject: subject.clone(),
        files: files.iter().map(file).collect(),
        ..Commit::default()
    };
    Log::new(history.iter().enumerate().rev().map(commit).collect())
}

fn instance(log: &Log, at: usize) -> Instance {
    let edit = |(file, place): (&File, &String)| {
        let [before, after] = [&file.before, &file.after].map(|it| it.clone().unwrap_or_default());
        Edit::between(place.clone(), before.as_bytes(), after.as_bytes())
    };
    let (commit, places) = (log.commits[at].clone(), log.places[at].clone());
    Instance {
        edits: commit.files.iter().zip(&places).map(edit).collect(),
        commit,
        places,
    }
}

/// The subjects of each chore's instances, the newest first. The files in `gone` are no longer
/// there.
fn chores(history: &[Written], gone: &[&str]) -> Vec<Vec<String>> {
    let log = log_of(history);
    let paths = log
        .commits
        .iter()
        .flat_map(|it| &it.files)
        .map(|it| it.path.clone());
    let files: HashSet<String> = paths.filter(|path| !gone.contains(&&**path)).collect();
    let groups = log.likely_groups(&files);
    let read = groups.iter().flat_map(find::sample);
    let edits: Edits = read.map(|at| (at, instance(&log, at).edits)).collect();
    let subject = |at: &usize| log.commits[*at].subject.clone();
    let found = log.chores(&groups, &edits, &files).into_iter();
    found
        .map(|it| it.instances.iter().map(subject).collect())
        .collect()
}

fn release(folder: &str, minor: usize) -> Written {
    let [old, new] = [minor - 1, minor].map(|minor| format!("version = \"1.{minor}.0\"\n"));
    let own = format!("{folder}app.toml");
    written(
        &format!("Release 1.{minor}.0"),
        &[[&own, &old, &new], ["lock", &old, &new]],
    )
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Work on a few busy files, under subjects that often repeat.
fn features() -> impl Strategy<Value = Vec<Written>> {
    let code = "([a-z]{12}\\([a-z]{5}\\);\n){4,6}";
    let file = ("src/[a-d]\\.c", code, code).prop_map(|(path, old, new)| [path, old, new]);
    let subject = "(Fix|Add|Speed up) (menu|search|export)";
    prop::collection::vec((subject, prop::collection::vec(file, 1..3)), 0..80)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_chore_among_any_features_is_found_whole_and_alone(
        mut history in features(),
        places in prop::collection::vec(any::<prop::sample::Index>(), 3..12),
    ) {
        let mut places: Vec<usize> = places.iter().map(|it| it.index(history.len() + 1)).collect();
        places.sort_unstable();
        for (number, at) in places.iter().enumerate().rev() {
            history.insert(*at, release("", number + 1));
        }
        let releases = (1..=places.len()).rev().map(|minor| format!("Release 1.{minor}.0"));
        prop_assert_eq!(chores(&history, &[]), [Vec::from_iter(releases)]);
    }

    #[test]
    fn groups_are_large_enough_in_order_and_apart(history in features()) {
        let mut seen = BTreeSet::new();
        for group in group::groups(&log_of(&history).outlines) {
            prop_assert!(group.exact.len() + group.loose.len() >= FEWEST);
            prop_assert!(group.exact.is_sorted() && group.loose.is_sorted());
            prop_assert!(group.exact.iter().chain(&group.loose).all(|at| seen.insert(*at)));
        }
    }

    #[test]
    fn an_edit_has_the_changed_line_however_much_stands_around_it(
        above in "([a-z ]{0,40}\r?\n){0,40}",
        below in "([a-z ]{0,40}\r?\n){0,40}",
    ) {
        let [before, after] = ["9.9", "10.0"].map(|it| format!("{above}use v{it} or 2\n{below}"));
        let edit = Edit::between(String::new(), before.as_bytes(), after.as_bytes());
        prop_assert_eq!(edit.lines.len(), 1);
        prop_assert_eq!(Vec::from_iter(edit.written()), ["v10.0"]);
    }

    #[test]
    fn any_log_is_read_without_a_panic(log in "([\0\0\n :+/.#@0-9aé-]|160000|99999999999|\\PC){0,120}") {
        let log = Log::new(commit::parse(log.as_bytes()).unwrap());
        for at in 0..log.commits.len() {
            let one = instance(&log, at);
            for name in name::names(&[&one.commit], &one.edits) {
                prop_assert_eq!(skill::name::check(&name), Ok(()));
            }
        }
    }
}

#[test]
fn a_log_is_read_with_its_authors_clocks_and_any_path() {
    let log = "abc 1000000 -0130\0Helper[bot]\0:a subject\0\n:000000 100644 000 d1 A\0:odd\nname\0\
               :160000 160000 e1 e2 M\0sub\0def 5 +0000\0Abbot\0\0";
    let commits = commit::parse(log.as_bytes()).unwrap();
    let [first, second] = &commits[..] else {
        panic!("{commits:?}");
    };
    assert_eq!(
        (first.time, &*first.subject),
        (1_000_000 - 5400, ":a subject")
    );
    assert_eq!(
        (&*first.files[0].path, &first.files[0].before),
        (":odd\nname", &None)
    );
    assert!(first.moves_submodule && first.is_by_bot());
    assert!(second.files.is_empty() && !second.is_by_bot());
}

#[test]
fn each_package_of_a_monorepo_has_its_own_chore() {
    let history = Vec::from_iter((1..=7).map(|minor| release(["web/", "cli/"][minor % 2], minor)));
    let counts = Vec::from_iter(chores(&history, &[]).iter().map(Vec::len));
    assert_eq!(counts, [4, 3]);
}

#[test]
fn a_chore_ends_when_its_files_are_renamed() {
    let history = Vec::from_iter((1..=4).map(|minor| release("", minor)));
    assert_eq!(chores(&history, &[]).len(), 1);
    assert_eq!(chores(&history, &["app.toml"]).len(), 0);
}

#[test]
fn a_release_and_the_start_of_the_next_are_two_chores() {
    let mut history = Vec::new();
    for minor in 1..=3 {
        let [before, made, next] = [
            format!("1.{minor}.dev0"),
            format!("1.{minor}"),
            format!("1.{}.dev0", minor + 1),
        ];
        history.push(written("Bump for release", &[["VERSION", &before, &made]]));
        history.push(written(
            "Bump for development",
            &[["VERSION", &made, &next]],
        ));
    }
    assert_eq!(
        chores(&history, &[]),
        [["Bump for development"; 3], ["Bump for release"; 3]]
    );
}

#[test]
fn entries_of_a_list_are_a_chore_whatever_they_say() {
    let entry = |name: &str| {
        let after = format!("# List\n- [{name}](https://{name}.example) - About {name}.\n");
        written(&format!("Add {name}"), &[["README.md", "# List\n", &after]])
    };
    let history = ["kiwi", "lime-tree", "plum"].map(entry);
    assert_eq!(
        chores(&history, &[]),
        [["Add plum", "Add lime-tree", "Add kiwi"]]
    );
    let log = log_of(&history);
    let commits = Vec::from_iter(&log.commits);
    assert_eq!(
        name::names(&commits, &instance(&log, 0).edits)[0],
        "add-readme-entry"
    );
}

#[test]
fn a_new_file_is_placed_by_its_kind() {
    for (path, place) in [
        ("notes/v1.2.md", "+notes/*.md"),
        ("packages/cart/src/index.js", "+packages/*/src/index.js"),
        ("NOTICE", "+*"),
    ] {
        let file = File {
            path: path.to_owned(),
            before: None,
            after: Some(String::new()),
        };
        assert_eq!(places::place(&file, |folder| !folder.contains('/')), place);
    }
}

#[test]
fn a_file_that_only_one_instance_changed_is_stray_unless_it_takes_the_chores_value() {
    let mut history = Vec::from_iter((1..=3).map(|minor| release("", minor)));
    let more = [
        ["fruit", "pear", "pear\nfig 2"],
        ["docs", "Get 1.2", "Get 1.3"],
    ];
    history[2].1.extend(written("", &more).1);
    let log = log_of(&history);
    let [latest, second, first] = [0, 1, 2].map(|at| instance(&log, at));
    assert_eq!(latest.strays(&[&second, &first]), ["fruit"]);
    assert_eq!(latest.strays(&[&second]), [""; 0]);
    let pairs = edit::counterparts(&latest.edits, &first.edits);
    assert_eq!(pairs, [("1.3.0", Some("1.1.0")), ("1.3", None)]);
}

#[test]
fn a_goal_has_no_people_and_nothing_of_the_forge() {
    for (subject, goal) in [
        ("chore(deps)!: Bump to 1.2 (#45) [skip ci]", "Bump to 1.2"),
        ("[Fix #7] Add a rule, thanks to @some-one", "Add a rule,"),
        ("Release by Test Author <test@example.com>", "Release"),
        (
            "Use @types/node and left-pad@1.3.0",
            "Use @types/node and left-pad@1.3.0",
        ),
        ("Red\x1b[31m\ttext", "Red [31m text"),
    ] {
        assert_eq!(text::goal(subject, "Test Author"), goal);
    }
}

#[test]
fn earlier_instances_tell_what_varies_what_stays_and_what_is_missing() {
    let history = [
        (1, "kiwi", "Mends a crash"),
        (2, "lime", "Is faster"),
        (3, "plum", "Is leaner"),
    ];
    let history = history.map(|(minor, name, news)| {
        let (_, mut files) = release("", minor);
        let notes = format!("Notes\n1.{minor}.0 {name}, for x86, 1970\n{news}\nEnjoy it\n");
        files.push(["NOTES".into(), "Notes\n".into(), notes]);
        if minor < 3 {
            files.extend(written("", &[["site", "a", "b"], ["gone", "a", "b"]]).1);
        }
        (format!("Release v1.{minor}.0 and call it {name}"), files)
    });
    let log = log_of(&history);
    let [latest, earlier @ ..] = [0, 1, 2].map(|at| instance(&log, at));
    let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    let expected = Lessons {
        varying: vec!["1.3.0".to_owned(), "plum".to_owned()],
        changing: texts(&["leaner", "plum"]),
        fixed: texts(&["Enjoy it", "x86"]),
        also_changed: vec![("site".to_owned(), 2)],
    };
    assert_eq!(
        Lessons::of(&latest, &earlier, |path| path != "gone"),
        expected
    );
    let alone = Lessons::of(&latest, &earlier[..1], |_| true);
    assert_eq!(
        alone,
        Lessons {
            varying: expected.varying,
            ..Lessons::default()
        }
    );
}
