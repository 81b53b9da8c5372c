//! What a case can say of the machine around the script: a subfolder, a home, git's settings, the clock and packages.

use std::fs;
use std::os::unix::fs::symlink;

use super::{catches, verify, verify_as, world_with};
use crate::support::{Ran, World};

/// Runs `test` on a skill with cases of version 2, under each sandbox.
pub(super) fn under_both(script: &str, cases: &str, test: impl Fn(&World)) {
    for sandbox in ["bubblewrap", "landlock"] {
        let mut world = world_with(script, cases);
        world.set_env("SKILLREC_SANDBOX", sandbox);
        world.write(
            "skills/it/tests/cases.yaml",
            format!("version: 2\ncases:\n{cases}"),
        );
        test(&world);
    }
}

#[test]
fn a_commit_from_a_subfolder_uses_the_recorded_git_settings_and_is_not_signed() {
    let script = "echo new > page.md; touch notes.private; git save 'Add a page'; git branch --show-current; git ls-files";
    let cases = r#"
- name: normal
  files: {docs/old.md: "old\n"}
  setup: git init -q .. && git config commit.gpgsign true
  expect:
    changes: [{path: docs/page.md, text: "new\n"}, {path: docs/notes.private}]
    answer: "trunk\nold.md\npage.md"
subfolder: docs
ignore: [.git]
git:
  ignore: "*.private\n"
  settings:
  - [init.defaultbranch, trunk]
  - [alias.save, "!f() { git add -A && git commit -qm \"$1\"; }; f"]
  - ["not a name", x]
"#;
    under_both(script, cases, |world| drop(verify(world, &[]).exits(0)));
}

#[test]
fn changes_in_the_home_are_compared_and_the_real_home_is_left_alone() {
    let script = "echo 'alias l=ls' >> ~/.bashrc; cat ~/.vimrc > ~/.exrc; git config --global pull.rebase true
        mkdir -p ~/.config/tool ~/.cache/tool; ln -s \"$PWD/vimrc\" ~/.config/tool/rc; echo $RANDOM > ~/.cache/tool/x";
    let cases = "- {name: normal, files: {vimrc: \"set nu\\n\"}}\nhome: home\ntests_home: true\n";
    under_both(script, cases, |world| {
        world.write("skills/it/tests/home/.bashrc", "# mine\n");
        symlink(
            "{{@workspace}}/vimrc",
            world.work.join("skills/it/tests/home/.vimrc"),
        )
        .unwrap();
        let real = world.read(world.home.join(".bashrc"));
        verify(world, &["--update", "--yes"]).exits(0);
        let index = world.read("skills/it/tests/expected/normal/index.yaml");
        let paths: Vec<_> = index
            .lines()
            .filter_map(|line| line.strip_prefix("- path: "))
            .collect();
        assert_eq!(
            paths,
            ["~/.bashrc", "~/.config/tool/rc", "~/.exrc", "~/.gitconfig"]
        );
        assert_eq!(
            world.read("skills/it/tests/expected/normal/gitconfig.txt"),
            "[pull]\n\trebase = true\n"
        );
        catches(
            world,
            script,
            &[
                (">> ~", "> ~", "~/.bashrc"),
                ("cat ~/.vimrc >", "rm ~/.vimrc; : >", "was deleted"),
            ],
        );
        let literal = format!(
            "{script}; echo x >> {}/.bashrc || true",
            world.home.display()
        );
        verify_as(world, &literal).exits(1).says("reached outside");
        assert_eq!(world.read(world.home.join(".bashrc")), real);
    });
}

#[test]
fn a_link_in_the_home_of_a_case_leads_nothing_out_of_the_replay() {
    under_both(
        "echo x > ~/.local/x",
        "- {name: normal, expect: {answer: ''}}\nhome: home\ntests_home: true\n",
        |world| {
            let outside = world.root.join("outside");
            for folder in [
                &outside,
                &world.home.join(".local/bin"),
                &world.work.join("skills/it/tests/home"),
            ] {
                fs::create_dir_all(folder).unwrap();
            }
            symlink(&outside, world.work.join("skills/it/tests/home/.local")).unwrap();
            verify(world, &[]).exits(1);
            assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
        },
    );
}

#[test]
fn a_pinned_clock_gives_the_same_dates_and_ages_a_year_later() {
    let script = "date -d '5 minutes ago' '+%F %H'; find . -name '*.log' -mtime +30
        touch new; touch -d '+1 hour' soon; find new soon -mmin -5 -printf '%p %TF %TH\\n'; rm new soon
        python3 -c 'import time; time.sleep(0.01); print(time.strftime(\"%Y\"))'; node -p 'new Date().getFullYear() + \"\"'";
    let cases = r#"
- name: normal
  expect: {answer: "2021-03-04 09\n./old.log\nnew 2021-03-04 10\nsoon 2021-03-04 11\n2021\n2021"}
clock: 2021-03-04T10:00:00Z
start: start.tar.gz
"#;
    under_both(script, cases, |world| {
        world.bash(
            "touch -d 2021-01-01 old.log; touch -d 2021-03-01 fresh.log; tar czf skills/it/tests/start.tar.gz *.log",
        );
        verify(world, &[]).exits(0);
        let mut later = world.program("faketime");
        Ran::of(
            later
                .args(["-f", "+1y"])
                .arg(&world.binary)
                .args(["verify", "skills/it"]),
        )
        .exits(0);
    });
}

#[test]
fn a_program_that_escapes_the_pinned_clock_is_named() {
    let cases =
        "- {name: normal, expect: {answer: done}}\nclock: 2021-03-04T10:00:00Z\nstart: start\n";
    under_both("./alone; date >/dev/null; echo done", cases, |world| {
        world.bash(
            "mkdir skills/it/tests/start; echo 'int main() {}' | cc -static -xc - -o skills/it/tests/start/alone",
        );
        verify(world, &[])
            .exits(0)
            .says("the pinned clock does not reach alone, so");
    });
}

#[test]
fn a_missing_package_or_toolchain_is_a_prerequisite_and_no_failure() {
    let cases = r#"
- {name: normal, expect: {answer: "7"}}
toolchains: [venv]
env: {PATH: "~/venv/bin:/usr/local/bin:/usr/bin:/bin"}
packages:
- {language: python, name: seven, program: ~/venv/bin/python, install: pip install seven}
- {language: python, name: json, install: none}
- {language: node, name: fs, install: none}
"#;
    let script = "python -c 'import seven'";
    under_both(script, cases, |world| {
        verify(world, &[])
            .exits(3)
            .says("missing prerequisites: ~/venv, seven");
        world.bash("/usr/bin/python3 -m venv --without-pip ~/venv");
        verify(world, &[])
            .exits(3)
            .says("to supply seven, run `pip install seven`");
        world.bash("cd ~/venv/lib/*/site-packages; echo 'print(7)' > seven.py");
        verify(world, &[]).exits(0);
        catches(
            world,
            script,
            &[
                ("seven'", "seven; print(8)'", "answer differs"),
                ("python", "touch ~/venv/x; :", "outside"),
            ],
        );
    });
}

#[test]
fn a_folder_that_is_no_installation_is_not_shown_for_being_called_a_toolchain() {
    under_both(
        "cat ~/papers/plan",
        "- {name: normal, expect: {answer: private}}\ntoolchains: [papers]\n",
        |world| {
            world.write(world.home.join("papers/plan"), "private");
            verify(world, &[])
                .exits(3)
                .says("missing prerequisites: ~/papers");
        },
    );
}

#[test]
fn statuses_dry_runs_and_doubts_count() {
    let script =
        r#"if [ "${1-}" = --dry-run ]; then echo would; exit; fi; echo half > done.txt; exit 4"#;
    let cases = r#"
- {name: normal, status: 4, expect: {changes: [{path: done.txt, text: "half\n"}]}}
- {name: dry, dry_run: true}
"#;
    let world = world_with(script, cases);
    verify(&world, &[]).exits(0);
    let edits = [
        (
            "exit 4",
            "exit 0",
            "exited with status 0, but should have with 4",
        ),
        ("echo half", "echo all", "done.txt"),
        ("echo would", "touch would", "would: was made or changed"),
    ];
    catches(&world, script, &edits);
    let doubted = world_with(
        script,
        &format!("{cases}doubts: [step 2 could not see a file]\n"),
    );
    verify(&doubted, &[])
        .exits(3)
        .says("partial")
        .says("step 2 could not see a file");
    verify(&world_with(script, "- {name: dry, dry_run: true}"), &[])
        .exits(3)
        .says("unverified");
}

#[test]
fn a_step_that_is_not_understood_may_supply_home_files_and_its_reason_is_shown() {
    let script = r#"step_1() { tool setup; }; run() { if [ -n "${SKILLREC_HOOK-}" ]; then . "$SKILLREC_HOOK" 1; else step_1; fi; }; run; cp ~/.toolrc copy"#;
    let cases = r#"
- name: normal
  expect: {changes: [{path: copy, text: "on"}, {path: ~/.toolrc, text: "on"}]}
  stand_ins:
  - {step: 1, kind: not-understood, reason: it read a device, body: tool setup, home_files: [{path: .toolrc, text: "on"}]}
tests_home: true
"#;
    under_both(script, cases, |world| {
        drop(
            verify(world, &[])
                .exits(3)
                .says("partial")
                .says("it read a device"),
        )
    });
}

#[test]
fn a_case_that_fails_in_a_missing_locale_is_unverified_and_names_it() {
    let cases = format!("{}locale: xx_XX.UTF-8\n", super::SORTING);
    let world = super::world_with(super::SORTS, &cases);
    super::verify(&world, &[]).exits(0);
    let ran = super::verify_as(&world, "sort -r in.txt > out.txt");
    ran.exits(3).says("the locale xx_XX.UTF-8");
}
