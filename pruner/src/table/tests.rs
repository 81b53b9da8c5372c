use std::path::PathBuf;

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
