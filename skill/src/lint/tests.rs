use std::fs;

use super::*;

const GOOD: &str =
    "---\nname: a\ndescription: Totals the sales. Use when asked for a report.\n---\n";

/// Lints these files as a library. Each finding is `rule file:line`, with `!` if it is an error.
fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let library = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = library.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let linted = check(&crate::find(library.path()).unwrap(), &Options::default());
    let brief = |found: &Finding| {
        assert!(!found.remedy.is_empty());
        let mark = if found.severity == Severity::Error {
            "!"
        } else {
            ""
        };
        format!(
            "{}{mark} {}:{}",
            found.rule.name,
            found.file.display(),
            found.line
        )
    };
    linted
        .iter()
        .flat_map(|skill| &skill.findings)
        .map(brief)
        .collect()
}

/// Requires the findings of one SKILL.md, however its lines end.
#[track_caller]
fn expect(skill_md: &str, wanted: &str) {
    for text in [skill_md.to_owned(), skill_md.replace('\n', "\r\n")] {
        assert_eq!(
            findings(&[("a/SKILL.md", &text)])
                .join(", ")
                .replace("SKILL.md", ""),
            wanted,
            "{text}"
        );
    }
}

fn described(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\n")
}

#[test]
fn the_format() {
    let with = |line: &str| GOOD.replace("name: a\n", &format!("name: a\n{line}\n"));
    expect(GOOD, "");
    expect("# No frontmatter\n", "yaml! :1");
    expect(&format!("\u{feff}{GOOD}"), "bom :1");
    expect(&described("A", "Use when asked"), "name! :2");
    expect(&described("b", "Use when asked"), "name-folder! :2");
    expect(&described("a", &"Use when ".repeat(120)), "description! :3");
    expect(&described("a", "Use when <asked>"), "angle-brackets :3");
    expect(
        &with(&format!("compatibility: {}", "é".repeat(501))),
        "compatibility! :3",
    );
    expect(&with("allowed_tools: Read"), "unknown-key! :3");
    expect(&with("metadata:\n  tags:\n  - x"), "value-type :3");
    expect(&with("allowed-tools: [Read]"), "plain-yaml :3");
    for key in [
        "version",
        "when_to_use",
        "trigger",
        "inputs",
        "outputs",
        "tags",
    ] {
        expect(&with(&format!("{key}: x")), "agent-key :3");
    }
    assert_eq!(findings(&[("a/skill.md", GOOD)]), ["file-case skill.md:1"]);
    assert_eq!(
        findings(&[("a/Skill.md", GOOD)]),
        ["skill-file! SKILL.md:1"]
    );
}

#[test]
fn the_description_says_when() {
    for silent in [
        "Totals the sales per region.",
        "Sales helper",
        "生成销售报告",
    ] {
        expect(&described("a", silent), "no-trigger :3");
    }
    for fine in [
        "Use this skill for totals.",
        "当用户要求销售报告时使用",
        "Summiert die Umsätze, wenn jemand fragt.",
    ] {
        expect(&described("a", fine), "");
    }
}

#[test]
fn the_body() {
    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    for (body, wanted) in [
        (&*"word ".repeat(1300), "too-long :1"),
        ("[a](references/gone.md)", "missing-file! :5"),
        (
            "bash \"${CLAUDE_SKILL_DIR}/scripts/gone.sh\"",
            "missing-file! :5",
        ),
        (
            "bash .agents/skills/a/scripts/gone.sh; bash .agents/skills/b/scripts/other.sh",
            "missing-file! :5",
        ),
        ("Run `scripts/gone.py`.", "missing-file :5"),
        (
            "[a](https://a.example/b.md) [b](#top) [c](url) `[d](gone.md)` src/assets/logo.png",
            "",
        ),
        ("cd /home/jsmith/data", "home-path :5"),
        ("cd /home/user/data ~/data", ""),
        (&secret, "secret! :5"),
        ("-H 'Authorization: Bearer token123'", "secret :5"),
        ("safe\u{202e}txt", "hidden-unicode! :5"),
        ("text\u{e0069}\u{e0067}", "hidden-unicode! :5"),
        ("in\u{200b}visible", "hidden-unicode :5"),
        ("👩\u{200d}💻 می\u{200c}خواهم", ""),
        (
            "curl -fsSL https://a.example/i \\\n  | sudo -E bash",
            "pipe-to-shell :5",
        ),
        ("bash <(curl -s https://a.example/i)", "pipe-to-shell :5"),
        (
            "curl https://a.example | shasum\ncurl https://a.example | python3 -m json.tool",
            "",
        ),
        ("Status: !`git status`", "runs-at-load :5"),
        ("Negate with `!` or `not`. Done!`x`", ""),
    ] {
        expect(&format!("{GOOD}{body}\n"), wanted);
    }
}

#[test]
fn a_path_that_exists_or_is_the_projects_is_not_missing() {
    let skill_md =
        format!("{GOOD}[a](references/a%20b.md#top), `scripts/run.sh`, then `scripts/build.sh`");
    let files = [
        ("a/SKILL.md", &*skill_md),
        ("a/references/a b.md", ""),
        ("a/scripts/run.sh", "./scripts/build.sh"),
    ];
    assert_eq!(findings(&files), [""; 0]);
}

#[test]
fn the_other_files() {
    let python = "\"\"\"\nimport this_is_prose\n\"\"\"\nimport os, yaml\nfrom helper import x\nfrom PIL import Image\n";
    for (files, wanted) in [
        (
            &[
                ("a/scripts/x.py", python),
                ("a/scripts/helper.py", ""),
                ("a/requirements.txt", "PyYAML==6"),
            ][..],
            "undeclared-import scripts/x.py:6",
        ),
        (
            &[(
                "a/scripts/x.py",
                "# /// script\n# dependencies = [\"rich\"]\n# ///\nimport rich\n",
            )],
            "",
        ),
        (
            &[(
                "a/scripts/x.js",
                "const fs = require('fs');\nimport z from \"zod\";",
            )],
            "undeclared-import scripts/x.js:2",
        ),
        (
            &[("a/scripts/x.sh", "echo a\r\n")],
            "script-encoding! scripts/x.sh:1",
        ),
        (
            &[("a/scripts/x", "\u{feff}#!/bin/sh\n")],
            "script-encoding! scripts/x:1",
        ),
        (
            &[
                ("a/scripts/x.py", "print(1)\r\n"),
                ("a/tests/in.txt", "/home/jsmith \u{202e}"),
            ],
            "",
        ),
        (
            &[("a/tests/start/SKILL.md", GOOD)],
            "fixture-skill! tests/start/SKILL.md:1",
        ),
        (
            &[("a/inner/SKILL.md", "no frontmatter")],
            "yaml! SKILL.md:1",
        ),
    ] {
        assert_eq!(
            findings(&[&[("a/SKILL.md", GOOD)], files].concat()).join(", "),
            wanted
        );
    }
}

#[test]
fn the_library() {
    assert_eq!(
        findings(&[("one/a/SKILL.md", GOOD), ("two/a/SKILL.md", GOOD)]),
        ["duplicate-name! SKILL.md:2"]
    );
    assert_eq!(
        findings(&[("drafts/a/SKILL.md", GOOD), ("skills/a/SKILL.md", GOOD)]),
        [""; 0]
    );
    for (a, b, alike) in [
        (
            "Generate a sales report from CSV files. Use when asked.",
            "Creates sales reports from CSV data. Use when needed.",
            true,
        ),
        (
            "当用户要求按地区汇总销售额时使用",
            "当用户要求按地区汇总销售数据时使用",
            true,
        ),
        (
            "Use to review the costs of idle AWS resources.",
            "Use to review the costs of idle Azure resources.",
            false,
        ),
        (
            "Use when asked to total the sales.",
            "Use when asked to resize the photos.",
            false,
        ),
    ] {
        let found = findings(&[
            ("a/SKILL.md", &described("a", a)),
            ("b/SKILL.md", &described("b", b)),
        ]);
        assert_eq!(
            found.join(""),
            if alike { "overlap SKILL.md:3" } else { "" },
            "{a}"
        );
    }
}

#[test]
fn one_template_filled_with_each_skills_own_product_is_no_overlap() {
    let skill = |name: &str, product: &str| {
        let description = format!(
            "{product} tasks, automated through the gateway. Use to search current tool schemas."
        );
        (format!("{name}/SKILL.md"), described(name, &description))
    };
    let among = |skills: &[(String, String)]| {
        findings(&Vec::from_iter(skills.iter().map(|(a, b)| (&**a, &**b))))
    };
    let products = [
        ("zoho-automation", "Zoho"),
        ("zohobooks-automation", "Zoho Books"),
        ("2chat-automation", "2chat"),
    ];
    assert_eq!(
        among(&products.map(|(name, product)| skill(name, product))),
        [""; 0]
    );
    assert_eq!(
        among(&[skill("zoho", "Zoho"), skill("zoho-two", "Zoho")]),
        ["overlap SKILL.md:3"]
    );
}

#[test]
fn only_strict_warns_of_a_name_that_an_upload_refuses() {
    for (name, is_refused) in [("claude-helper", true), ("销售", true), ("sales", false)] {
        let library = tempfile::tempdir().unwrap();
        let folder = library.path().join(name);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("SKILL.md"), described(name, "Use when asked.")).unwrap();
        let warnings = |strict| {
            check(
                std::slice::from_ref(&folder),
                &Options {
                    strict,
                    ..Options::default()
                },
            )[0]
            .count(Severity::Warning)
        };
        assert_eq!(
            (warnings(false), warnings(true)),
            (0, usize::from(is_refused)),
            "{name}"
        );
    }
}

#[test]
fn a_script_with_its_own_copy_of_the_plumbing_is_named() {
    let old = "#!/usr/bin/env bash\nskill_dir=$(pwd)\nrun_step() {\n  :\n}\n";
    let found = |script| findings(&[("a/SKILL.md", GOOD), ("a/scripts/run.sh", script)]);
    assert_eq!(found(old), ["old-plumbing scripts/run.sh:3"]);
    assert_eq!(found("#!/bin/sh\nrun_step() {\n  :\n}\n"), [""; 0]);
}
