use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const RUNS_A: &str = r#"{"version": 2, "run": ["python3", "scripts/a.py"]}"#;
const RUNS_B: &str = r#"{"version": 2, "run": ["python3", "scripts/b.py"]}"#;

fn reply(author: &str, files: &[(&str, &str)]) -> Result<Proposal> {
    let files = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()));
    Proposal::of_reply(author, files.collect())
}

#[test]
fn no_path_leads_out_of_the_skill() {
    for path in [
        "../a",
        "/tmp/a",
        "a/../../b",
        "",
        "~/a",
        ".git/config",
        "a\nb",
        "SKILL.md/a",
        "tests/cases.yaml",
        "scripts/runtime.sh",
    ] {
        assert!(
            matches!(reply("", &[(path, "")]), Err(Error::Proposal(_))),
            "{path}"
        );
    }
}

#[test]
fn files_from_a_windows_editor_are_the_same_as_clean_ones() {
    let saved = reply(
        "",
        &[
            ("./skill.md", "\u{feff}a\r\n"),
            ("scripts/a.sh", "a\r\nb\r\n"),
            ("assets/a.csv", "a\r\n"),
        ],
    );
    let clean = reply(
        "",
        &[
            ("SKILL.md", "a\n"),
            ("scripts/a.sh", "a\nb\n"),
            ("assets/a.csv", "a\r\n"),
        ],
    );
    assert_eq!(saved.unwrap(), clean.unwrap());
}

#[test]
fn earlier_files_stay_unless_nothing_names_them_any_more() {
    let first = [
        ("SKILL.md", "Words"),
        ("skillrec.json", RUNS_A),
        ("scripts/a.py", "import tools"),
        ("scripts/tools.py", ""),
    ];
    let first = reply("one", &first).unwrap();
    let paths = |files: &[(&str, &str)]| {
        Vec::from_iter(reply("two", files).unwrap().over(&first).files.into_keys())
    };
    assert_eq!(
        paths(&[("SKILL.md", "")]),
        [
            "SKILL.md",
            "scripts/a.py",
            "scripts/tools.py",
            "skillrec.json"
        ]
    );
    let second = [
        ("skillrec.json", RUNS_B),
        ("scripts/b.py", "from tools import x"),
    ];
    assert_eq!(
        paths(&second),
        [
            "SKILL.md",
            "scripts/b.py",
            "scripts/tools.py",
            "skillrec.json"
        ]
    );
    assert_eq!(
        reply("two", &second).unwrap().over(&first).author,
        "one, then two"
    );
}

#[test]
fn an_input_is_required_unless_it_has_a_default_or_says_otherwise() {
    let json = r#"{"version": 2, "inputs": [{"flag": "--a", "recorded": 50}, {"flag": "--b", "recorded": "x", "default": "y"},
        {"flag": "--c", "recorded": "x", "required": false}]}"#;
    let inputs = Declared::parse(json).unwrap().inputs;
    let facts = Vec::from_iter(
        inputs
            .iter()
            .map(|it| (it.recorded.as_str(), it.required, it.computed.is_some())),
    );
    assert_eq!(
        facts,
        [("50", true, false), ("x", false, false), ("x", false, true)]
    );
    for flag in ["--yes", "-v", "--a b", "--a"] {
        assert!(
            Declared::parse(&json.replace("--b", flag)).is_err(),
            "{flag}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_plan_keeps_any_content(text in "[a'\"\\\\\r\n\t\u{0}é]{0,30}", bytes in any::<Vec<u8>>()) {
        let files = [("assets/a".to_owned(), text.into_bytes()), ("assets/b.c".to_owned(), bytes)];
        let proposal = Proposal { author: String::new(), files: files.into() };
        prop_assert_eq!(toml::from_str::<Proposal>(&toml::to_string(&proposal).unwrap()).unwrap(), proposal);
    }

    #[test]
    fn no_manifest_makes_the_parser_panic(json in r#"\{"version": 2,("run"|"inputs"|"flag"|"recorded"|"--a"|null|1|[:,\[\]{}]){0,20}"#) {
        prop_assert!(matches!(Declared::parse(&json), Ok(_) | Err(Error::Proposal(_))));
    }
}
