//! The stored form of a suite.

use std::fs;

use snapshot::{Change, Entry, RelPath, Store, Tree};

use super::*;

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

fn tree(store: &Store, files: &[(&str, &str)]) -> Tree {
    let mut tree = Tree::new();
    for (name, content) in files {
        let after = Some(store.file(content.as_bytes(), 0o644).unwrap());
        snapshot::apply(
            &mut tree,
            &[Change {
                path: path(name),
                before: None,
                after,
            }],
        );
    }
    tree
}

#[test]
fn the_frozen_sample_of_version_1_is_read_and_written_back_the_same() {
    let (skill, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
    fs::create_dir(skill.path().join("tests")).unwrap();
    fs::write(
        skill.path().join("tests/cases.yaml"),
        include_str!("sample-1.yaml"),
    )
    .unwrap();
    let mut suite = read(skill.path(), &store).unwrap();
    assert_eq!((suite.pins.umask, suite.cases.len()), (0o027, 4));
    assert_eq!(suite.cases[0].expected.as_ref().unwrap().masks().len(), 1);
    assert_eq!(suite.cases[1].files[&path("in.csv")], b"a,1\r\n");
    assert_eq!(
        suite.cases[1].stand_ins[0].body,
        suite.cases[0].stand_ins[0].body
    );
    assert_eq!(
        (&*suite.cases[2].args[0], suite.cases[3].args.len()),
        ("--yes", 0)
    );

    suite.start = Some(tree(&store, &[("a/b", "text")]));
    suite.cases[1].start = Some(tree(&store, &[("c", "own")]));
    suite.cases[1]
        .files
        .insert(path("binary"), vec![0, 255, 13, 10]);
    assert_eq!(write(skill.path(), &suite, &store).unwrap(), suite);
    assert_eq!(read(skill.path(), &store).unwrap(), suite);
}

#[test]
fn the_frozen_sample_of_version_2_is_read_and_written_back_the_same() {
    let (skill, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
    fs::create_dir(skill.path().join("tests")).unwrap();
    fs::write(
        skill.path().join("tests/cases.yaml"),
        include_str!("sample-2.yaml"),
    )
    .unwrap();
    let mut suite = read(skill.path(), &store).unwrap();
    assert_eq!(
        (suite.job().folder, suite.job().tests_home),
        (Some(path("docs")), true)
    );
    assert_eq!(suite.pins.clock, "2026-05-15T10:20:30.5Z".parse().ok());
    assert_eq!(
        (suite.cases[0].status, suite.cases[0].stand_ins[0].kind),
        (Some(4), StandInKind::NotUnderstood)
    );
    assert!(suite.cases[1].dry_run && suite.cases[1].stand_ins.is_empty());

    suite.home.insert(
        path(".vimrc"),
        Entry::Link {
            target: "{{@workspace}}/vimrc".into(),
        },
    );
    suite.cases[1].home = Some(tree(&store, &[(".config/a", "own")]));
    assert_eq!(write(skill.path(), &suite, &store).unwrap(), suite);
}

#[test]
fn the_frozen_sample_of_version_3_is_read_and_written_back_the_same() {
    let (skill, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
    let tests = skill.path().join("tests");
    fs::create_dir(&tests).unwrap();
    fs::write(tests.join("cases.yaml"), include_str!("sample-3.yaml")).unwrap();
    let suite = read(skill.path(), &store).unwrap();
    let expected = suite.cases[0].expected.clone().unwrap();
    assert_eq!(
        Vec::from_iter(expected.texts()),
        [("notes.txt", Some("one\nthree\n"))]
    );
    // Expected results name commits by their ids, so a history must give the same ones in every release.
    let head = suite.cases[0].start.as_ref().unwrap()[&path(".git/refs/heads/main")].hash();
    assert_eq!(
        String::from_utf8(store.read(head.unwrap()).unwrap()).unwrap(),
        "5db16056a4017338542dc1b1e3e771aa44009e04\n"
    );
    assert_eq!(suite.cases[1].cassette.as_ref().unwrap().calls.len(), 1);

    assert_eq!(write(skill.path(), &suite, &store).unwrap(), suite);
    assert_eq!(fs::read_dir(&tests).unwrap().count(), 3);
    write_expected(skill.path(), "other-branch", &expected).unwrap();
    let updated = read(skill.path(), &store).unwrap().cases;
    assert!(
        updated
            .iter()
            .all(|case| case.expected.as_ref() == Some(&expected))
    );
}

#[test]
fn a_renamed_file_is_written_as_its_difference() {
    let (skill, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
    let start = |version: &str| {
        let text = format!("{}version {version}\n", "a line that stays\n".repeat(20));
        Some(tree(&store, &[(&format!("{version}/notes"), &text)]))
    };
    let suite = Suite {
        start: start("1"),
        cases: vec![Case {
            name: "renamed".into(),
            start: start("2"),
            ..Case::default()
        }],
        ..Suite::default()
    };
    assert_eq!(
        write(skill.path(), &suite, &store).unwrap().cases,
        suite.cases
    );
    let yaml = fs::read_to_string(skill.path().join("tests/cases.yaml")).unwrap();
    assert!(
        yaml.contains("was: 1/notes") && !yaml.contains("stays"),
        "{yaml}"
    );
}

#[test]
fn the_frozen_sample_of_a_cassette_is_read_and_written_back_the_same() {
    let (skill, store) = (tempfile::tempdir().unwrap(), Store::temporary().unwrap());
    fs::create_dir(skill.path().join("tests")).unwrap();
    fs::write(
        skill.path().join("tests/cases.yaml"),
        "version: 2\ncassette: calls.yaml\ncases: [name: normal]",
    )
    .unwrap();
    fs::write(
        skill.path().join("tests/calls.yaml"),
        include_str!("sample-cassette-1.yaml"),
    )
    .unwrap();
    let mut suite = read(skill.path(), &store).unwrap();
    let [fetch, load] = &suite.cassette.calls[..] else {
        panic!("{suite:?}")
    };
    assert_eq!(
        store
            .read(fetch.reply.stdout.as_ref().and_then(Entry::hash).unwrap())
            .unwrap(),
        b"a,4\r\n"
    );
    assert_eq!(
        (&*load.title(), load.changes, load.reply.status),
        ("psql --file=load.sql -olog.txt", true, 3)
    );

    let mut own = suite.cassette.failing(1, &store).unwrap();
    own.calls[0].reply.stdout = Some(store.file(&[0, 255], 0o644).unwrap());
    own.calls[1].request += &"  | {{@cr}}{{@open}}{{@number}}\n".repeat(100);
    suite.cases[0].cassette = Some(own);
    assert_eq!(write(skill.path(), &suite, &store).unwrap(), suite);
}

#[test]
fn a_fixture_loses_keys_sample_hooks_and_credentials() {
    let store = Store::temporary().unwrap();
    let key = format!(
        "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n",
        "OPENSSH PRIVATE KEY",
        "A".repeat(70)
    );
    let config = "[remote \"origin\"]\n\turl = https://ana:word@example.com/a\n[http]\n\textraheader = Authorization: word\n";
    let files = [
        ("deploy", &*key),
        (".git/config", config),
        (".git/hooks/pre-push.sample", "exit"),
        ("hooks/mine", "kept"),
    ];
    let cleaned = fixture(&tree(&store, &files), &store).unwrap();
    let kept: Vec<_> = cleaned
        .iter()
        .filter(|(_, entry)| entry.is_file())
        .map(|(path, _)| path.to_string())
        .collect();
    assert_eq!(kept, [".git/config", "hooks/mine"]);
    let config = store
        .read(
            cleaned
                .get(&path(".git/config"))
                .and_then(Entry::hash)
                .unwrap(),
        )
        .unwrap();
    assert_eq!(
        config,
        b"[remote \"origin\"]\n\turl = https://example.com/a\n[http]\n"
    );
}
