use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn with(text: &str, value: &str, edge: Edge, insert: &Insert) -> String {
    let line = Line::new(text);
    splice(
        text,
        filled(
            &line,
            sites(&line, value, edge)
                .into_iter()
                .map(|site| (site, insert.clone()))
                .collect(),
        ),
    )
}

fn with_variable(text: &str, value: &str, edge: Edge) -> String {
    with(text, value, edge, &Insert::Variable("x".to_owned()))
}

fn bash(script: &str, x: &str) -> String {
    let done = Command::new("bash")
        .args(["-c", script])
        .env_clear()
        .env("x", x)
        .output()
        .unwrap();
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn finds_calls_variables_and_redirections_at_any_depth() {
    let parsed = parse(
        "N=$(wc -l < 行.txt); for f in *.md; do cat \"$f\" $EXTRA | sort; done >> all; t() { rm x; }",
    );
    let programs: Vec<&str> = parsed.running().map(Call::program).collect();
    assert_eq!(programs, ["wc", "", "cat", "sort", ""]);
    assert_eq!(parsed.sets, ["N", "t"].map(String::from).into());
    assert_eq!(parsed.uses, ["EXTRA", "f"].map(String::from).into());
    let redirects: Vec<_> = parsed
        .redirects()
        .map(|r| (r.flow, r.target.text.as_str()))
        .collect();
    assert_eq!(redirects, [(Flow::Read, "行.txt"), (Flow::Append, "all")]);
}

#[test]
fn a_value_is_replaced_in_the_quoting_that_it_stands_in() {
    for (text, value, edge, wanted) in [
        (
            "sort ./a.csv > out/a.csv",
            "a.csv",
            Edge::File,
            r#"sort "$x" > out/a.csv"#,
        ),
        (
            "cat a\\ b.csv 'a b.csv.bak'",
            "a b.csv",
            Edge::File,
            r#"cat "$x" 'a b.csv.bak'"#,
        ),
        (
            "echo \"é $(wc -l <  a.csv) rows\"",
            "a.csv",
            Edge::File,
            r#"echo "é $(wc -l <  "$x") rows""#,
        ),
        (
            "sort lists/*.txt lists/a",
            "lists",
            Edge::Folder,
            r#"sort "$x"/*.txt "$x/a""#,
        ),
        (
            "awk '$3>=500 {print $500}' 1500",
            "500",
            Edge::Number,
            r#"awk '$3>='"$x"' {print $500}' 1500"#,
        ),
        (
            "git tag v1.4.0 -m 'Is 1.4.0.' 11.4.0",
            "1.4.0",
            Edge::Version,
            r#"git tag "v$x" -m "Is $x." 11.4.0"#,
        ),
        (
            r"sed 's/1\.3/2/'",
            "1.3",
            Edge::Version,
            r#"sed 's/'"$x"'/2/'"#,
        ),
        (
            "cat <<'E' >f\n$a 1.2\nE",
            "1.2",
            Edge::Version,
            "cat <<E >f\n\\$a $x\nE",
        ),
    ] {
        assert_eq!(with_variable(text, value, edge), wanted);
    }
}

#[test]
fn comments_and_lists_are_told_from_quoted_text() {
    assert_eq!(
        trailing_comment("wc -l 'a # b' # keep"),
        ("wc -l 'a # b'", Some("keep"))
    );
    assert_eq!(trailing_comment(" # 只是注释"), ("", Some("只是注释")));
    assert_eq!(
        trailing_comment("cat <<E\n# body\nE"),
        ("cat <<E\n# body\nE", None)
    );
    assert_eq!(
        split_list("make 'a;b' && scp a h:; ls"),
        Some(vec!["make 'a;b'", "scp a h:", "ls"])
    );
    assert_eq!(split_list("make || curl h"), None);
}

#[test]
fn a_line_nested_past_the_limit_is_left_unread() {
    assert!(!parse(&format!("echo {}x{}", "$(".repeat(5000), ")".repeat(5000))).valid);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_makes_the_reader_panic(text in r#"([a-c é$(){}'"`\\<>|;&#\n~=]|<<E\n|\nE\n|if |then |fi){0,30}"#) {
        let line = Line::new(&text);
        let found = sites(&line, "a", Edge::Word);
        prop_assert!(found.iter().all(|site| text[site.range.clone()].contains('a')));
        prop_assert!(with_variable(&text, "a", Edge::Word).matches('x').count() <= found.len());
        prop_assert!(text.contains(trailing_comment(&text).0));
    }

    #[test]
    fn bash_sees_the_same_through_a_variable_as_through_the_value(
        value in r#"[a-z $'"\\`*é-]{1,6}"#,
        form in prop::sample::select(vec![
            "printf %s OLD", "printf %s a/OLD.b", "printf %s 'a $b OLD c'", "printf %s \"a OLD'\"", "printf %s 'OLD\"'",
            "printf %s \"$(printf %s OLD)\"", "cat <<E\na OLD\nE", "cat <<'E'\n$a `b` \\ OLD\nE",
        ]),
    ) {
        let wanted = bash(form, "").replace("OLD", &value);
        prop_assert_eq!(bash(&with_variable(form, "OLD", Edge::Word), &value), wanted.clone());
        prop_assert_eq!(bash(&with(form, "OLD", Edge::Word, &Insert::Text(value.clone())), ""), wanted);
    }
}
