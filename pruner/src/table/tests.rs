use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::clients::CLIENTS;
use super::*;
use crate::shell::Line;

#[test]
fn every_pattern_in_the_table_compiles() {
    let of_rules = TABLE
        .rule
        .iter()
        .flat_map(|rule| rule.args.iter().chain(&rule.unless));
    let of_additions = TABLE
        .sturdier
        .iter()
        .chain(&TABLE.unattended)
        .map(|addition| &addition.unless);
    for pattern in of_rules
        .chain(of_additions)
        .chain(TABLE.console.iter().flat_map(Console::patterns))
        .chain(CLIENTS.client.iter().flat_map(Client::patterns))
        .chain([&CLIENTS.sql.showing_commands, &CLIENTS.sql.layout_commands])
    {
        assert!(Regex::new(&pattern.0).is_ok(), "{}", pattern.0);
    }
}

#[test]
fn each_example_has_its_role() {
    let examples: BTreeMap<Role, Vec<String>> = toml::from_str(include_str!("tests.toml")).unwrap();
    for (role, lines) in examples {
        for line in lines {
            assert_eq!(
                main_call(&Line::new(&line)).unwrap().rule.role,
                role,
                "{line}"
            );
        }
    }
}

#[test]
fn only_listed_files_are_optional_settings() {
    let is_optional = |path: &str| is_optional_setting(&Location::Home(PathBuf::from(path)));
    assert!(
        [
            ".gitconfig",
            ".config",
            ".config/git/ignore",
            ".local/lib/python3/a",
            ".npmrc"
        ]
        .map(is_optional)
            == [true; 5]
    );
    assert!(
        [
            ".config/app/app.conf",
            ".local/share/notes",
            "spool",
            ".netrc",
            ".kube/config"
        ]
        .map(is_optional)
            == [false; 5]
    );
}

#[test]
fn a_sed_address_is_not_a_path_that_is_written() {
    let written = |line: &str| main_call(&Line::new(line)).unwrap().written().len();
    assert_eq!(written("xargs sed -i /Copyright/s/a/b/"), 0);
    assert_eq!(written("sed -i /Copyright/s/a/b/ /etc/a"), 1);
}

#[test]
fn only_plainly_throwaway_names_are_so() {
    assert!(
        [
            "try1.txt",
            "tmp",
            "sales.tmp",
            "out-attempt-2.csv",
            "Scratch_b.py"
        ]
        .map(is_throwaway)
            == [true; 5]
    );
    assert!(
        [
            "test.csv",
            "temp.txt",
            "country.csv",
            "tmp-report.txt",
            "out1.txt"
        ]
        .map(is_throwaway)
            == [false; 5]
    );
}

#[test]
fn a_download_that_is_saved_is_told_from_one_that_is_only_shown() {
    let saves = |line: &str| main_call(&Line::new(line)).unwrap().saves();
    for line in [
        "curl -fsSL u -o a.json",
        "curl -sLO u",
        "wget -q u",
        "wget -O a u",
        "pg_dump -Fc -f a db",
        "terraform plan -out=p",
    ] {
        assert!(saves(line), "{line}");
    }
    for line in [
        "curl -s u",
        "curl -so /dev/null u",
        "curl -D - u",
        "wget -qO- u",
        "wget --spider u",
        "pg_dump db",
    ] {
        assert!(!saves(line), "{line}");
    }
    assert!(
        TABLE
            .saving
            .values()
            .all(|pattern| Regex::new(&pattern.0).is_ok())
    );
}

fn is_read(line: &str) -> bool {
    let line = Line::new(line);
    let reads = |known: Known| {
        let role = known.rule.role;
        role == Role::Fetch || role <= Role::Guard || known.has(Trait::Brings)
    };
    let sends = |to: &crate::shell::Redirect| to.target.text.starts_with("/dev/");
    assert!(line.parsed.valid, "{}", line.text);
    known(&line).all(reads) && !line.parsed.redirects().any(sends)
}

#[test]
fn no_change_is_taken_for_a_read_and_the_common_reads_are_known() {
    let (_, lists) = include_str!("reads-and-changes.txt")
        .split_once("\n[changes]\n")
        .unwrap();
    let (changes, reads) = lists.split_once("[reads]\n").unwrap();
    let mistaken = changes.lines().filter(|line| is_read(line));
    let wrong: Vec<&str> = mistaken
        .chain(reads.lines().filter(|line| !is_read(line)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_arguments_make_a_look_up_panic(
        program in "curl|wget|psql|redis-cli|docker exec|sudo|http",
        words in prop::collection::vec("-{0,2}[a-zA-Z#é=:-]{0,4}", 0..6),
    ) {
        let line = Line::new(format!("{program} {}", common::shell::join(&words)));
        let call = &line.parsed.calls[0];
        let client = Client::of(call).unwrap();
        client.reading(call);
        let edited = client.adjustments(call).into_iter().map(|(_, position, _)| position);
        prop_assert!(edited.chain(client.inner_program(call)).all(|at| at < call.words.len()));
    }

    #[test]
    fn no_text_before_it_hides_a_statement_that_changes(
        noise in r#"(['"`;()é$#\\ ]|--|/\*|\*/|\n|select|copy|explain|a){0,12}"#,
    ) {
        CLIENTS.sql.only_reads(&[&noise]);
        let text = format!("select {noise}\n; drop table a");
        prop_assert!(!CLIENTS.sql.only_reads(&[&text]), "{text}");
    }
}
