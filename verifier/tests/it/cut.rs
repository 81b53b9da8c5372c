//! Cutting a suite down to what its results depend on.

use std::fs;

use skill::{File, Files};
use verifier::cases::{self, Case, Cutting, Kind, Suite};
use verifier::outcome::{Expected, Observed};
use verifier::replay::Job;
use verifier::sandbox::Choice;
use verifier::{Options, Verdict};

use crate::support::{World, under_both};

const PAGE: &str =
    "---\nname: task\ndescription: Does the task.\n---\n\n```sh\nbash scripts/run.sh\n```\n";
const REPOSITORY: &str = "git init -qb main; git config user.name 'Pat Doe'; git config user.email pat@acme.example
    git remote add origin https://git.acme.example/shop; git add -A; git commit -qm 'Plan the merger'";

/// A skill whose one case was cut, and that still passes.
struct Carried {
    /// The files of its start state.
    files: Vec<String>,
    /// Everything in it, unpacked.
    text: String,
}

/// `script` is both the recorded commands and the skill.
fn carried(world: &World, setup: &str, script: &str) -> Carried {
    world.bash(setup);
    let (stage, folder) = (world.stage(), world.path("outside/task"));
    let recorded = Files([("scripts/run.sh".into(), File::new(script))].into());
    recorded.write(&folder).unwrap();
    fs::write(folder.join("SKILL.md"), PAGE).unwrap();

    let job = Job {
        script: script.into(),
        ..Job::default()
    };
    let truth = Observed::of(&stage, &[], &stage.run(&job).unwrap(), &[]).unwrap();
    let whole = Suite {
        start: Some(stage.start().tree.clone()),
        folder: "work".into(),
        overruled: vec![format!("a doubt about `{script}`")],
        cases: vec![Case {
            name: "normal".into(),
            kind: Kind::Normal,
            expected: Some(Expected::learn(&truth, &[])),
            ..Case::default()
        }],
        ..Suite::default()
    };
    let cutting = Cutting {
        runs: &Default::default(),
        options: &Options::default(),
        recorded: &recorded,
        goal: "",
        keeps_all_files: false,
    };
    let cut = cases::cut(&folder, &whole, Some(&stage), &cutting).unwrap();
    let suite = cases::write(&folder, &cut.suite, &world.store).unwrap();
    let report = verifier::verify(&folder, &world.sandbox, &Options::default()).unwrap();
    assert_eq!(report.verdict, Verdict::Pass, "{report:#?}");

    let mut text = String::new();
    for (path, file) in Files::read(&folder).unwrap().0 {
        skill::secrets::open(
            &path.to_string_lossy(),
            &file.content,
            &mut |place, content| {
                text += &format!("{place}\n{}\n", String::from_utf8_lossy(content));
            },
        );
    }
    let files = suite
        .start
        .iter()
        .flatten()
        .filter(|(_, entry)| entry.is_file());
    let files = files.map(|(path, _)| path.to_string());
    Carried {
        files: files.filter(|path| !path.starts_with(".git/")).collect(),
        text,
    }
}

impl Carried {
    fn holds(&self, texts: &[&str]) -> Vec<bool> {
        texts.iter().map(|text| self.text.contains(text)).collect()
    }
}

#[test]
fn a_commit_carries_no_other_file_and_no_real_history() {
    under_both(|world| {
        let setup = format!(
            "mkdir src staff; echo 1 > src/version; echo Pat,98000 > staff/pay.csv; {REPOSITORY}"
        );
        let script = "set -e; git fsck --strict; test -z \"$(git status --porcelain)\"
            sed -i s/1/2/ src/version; git commit -qam Two";
        let carried = carried(world, &setup, script);
        assert_eq!(carried.files, ["src/version"]);
        assert_eq!(
            carried.holds(&["staff", "Pat", "acme", "merger"]),
            [false; 4]
        );
    });
}

#[test]
fn a_check_keeps_its_files_although_its_failure_is_hidden() {
    let setup = "mkdir checks; echo 'test -s \"lib$1\"' > checks/a.sh; echo code > lib.txt; echo private > notes.md";
    for hidden in [
        "for check in checks/*; do bash $check .txt; done >/dev/null 2>&1 || true",
        "ls checks | xargs -r -I@ bash -x checks/@ .txt 2>&1 | tail -n 1",
    ] {
        let carried = carried(
            &World::new(Choice::Auto),
            setup,
            &format!("{hidden}; echo 1 > out"),
        );
        assert_eq!(carried.files, ["checks/a.sh", "lib.txt"], "{hidden}");
    }
}

#[test]
fn a_search_keeps_what_matched_and_a_few_files_that_did_not() {
    let setup = "mkdir src; for n in $(seq 10 99); do echo \"plain text $n\" > src/$n.c; done
        echo 'v1 is here' | tee -a src/40.c src/70.c";
    let carried = carried(
        &World::new(Choice::Auto),
        setup,
        "grep -rl v1 . | xargs sed -i s/v1/v2/",
    );
    assert_eq!(
        carried.files,
        ["src/10.c", "src/11.c", "src/12.c", "src/40.c", "src/70.c"]
    );
}

#[test]
fn a_token_stays_only_if_the_result_depends_on_it() {
    let setup = "echo 'login r4Tz8Kq1Wm' > copied; echo 'seed Hx7Pq2Lw9Zk' > summed";
    let script = "cp copied copy; cksum summed > sum; CODE=b8Vn3Xj6Qy wc -l copied > lines; echo Jw5Zc1Rk8Mx > id";
    let carried = carried(&World::new(Choice::Auto), setup, script);
    let tokens = ["r4Tz8Kq1Wm", "b8Vn3Xj6Qy", "Hx7Pq2Lw9Zk", "Jw5Zc1Rk8Mx"];
    assert_eq!(carried.holds(&tokens), [false, false, true, true]);
}

#[test]
fn tokens_are_swapped_inside_archives_and_databases() {
    let setup = "echo 'login r4Tz8Kq1Wm' > a; tar czf a.tgz a; echo 'login Hx7Pq2Lw9Zk' > b; zip -q b.zip b; rm a b
        sqlite3 c.db \"create table t(name, code); insert into t values('login', 'b8Vn3Xj6Qy')\"";
    let script = "{ tar xzOf a.tgz; unzip -p b.zip; sqlite3 c.db 'select * from t'; } > all";
    let carried = carried(&World::new(Choice::Auto), setup, script);
    let texts = ["login", "r4Tz8Kq1Wm", "Hx7Pq2Lw9Zk", "b8Vn3Xj6Qy"];
    assert_eq!(carried.holds(&texts), [true, false, false, false]);
}

#[test]
fn only_the_commits_that_a_result_tells_of_are_retold() {
    let setup = format!(
        "echo private > notes.md; export GIT_AUTHOR_DATE=2020-01-01T00:00Z; {REPOSITORY}; git tag -am One v1
        GIT_AUTHOR_DATE=2020-02-01T00:00Z git commit -q --allow-empty -m 'Add a cart'"
    );
    let script = "git log --format='%h %s' \"$(git describe --abbrev=0)\".. > news";
    let carried = carried(&World::new(Choice::Auto), &setup, script);
    assert_eq!(
        carried.holds(&["Add a cart", "merger", "Pat", "private"]),
        [true, false, false, false]
    );
}

#[test]
fn a_step_that_needs_old_versions_gets_real_history() {
    let setup = format!(
        "echo first > a; echo r4Tz8Kq1Wm7Xc2 > b; {REPOSITORY}; echo second > a; git commit -qam Second"
    );
    let carried = carried(&World::new(Choice::Auto), &setup, "git show HEAD~:a > old");
    assert_eq!(
        carried.holds(&["history of .git", "git.acme.example", "r4Tz8Kq1Wm7Xc2"]),
        [true, false, false]
    );
}

#[test]
fn of_a_long_file_only_the_lines_around_an_edit_are_carried_unless_the_rest_counts() {
    let (setup, edit) = (
        "seq -f 'entry %g' 3000 > log",
        "sed -i 's/^entry 1500$/changed/' log",
    );
    let lines = ["entry 1499\n", "entry 700\n"];
    let only_edits = carried(&World::new(Choice::Auto), setup, edit);
    assert_eq!(only_edits.holds(&lines), [true, false]);
    let also_counts = carried(
        &World::new(Choice::Auto),
        setup,
        &format!("{edit}; wc -l log > count"),
    );
    assert_eq!(also_counts.holds(&lines), [true, true]);
}

#[test]
fn of_a_large_input_a_sample_is_carried() {
    let setup = "seq 60000 | sed 's/^/north,/' > sales.csv";
    let script = "awk -F, '{ sum += $2 } END { print sum }' sales.csv > total";
    let carried = carried(&World::new(Choice::Auto), setup, script);
    assert!((30..=230).contains(&carried.text.matches("north,").count()));
}
