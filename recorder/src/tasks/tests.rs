use proptest::prelude::*;

use super::*;

fn history(lines: &str) -> History {
    lines
        .lines()
        .map(|line| Command {
            text: line.trim().to_owned(),
            time: None,
        })
        .collect()
}

fn texts(histories: &[History], occurrence: &Occurrence) -> Vec<String> {
    occurrence
        .commands
        .iter()
        .map(|&place| histories[occurrence.history][place].text.clone())
        .collect()
}

#[test]
fn a_task_is_found_with_other_values_and_other_commands_between() {
    let release = |version: &str, other: &str| {
        format!(
            "echo {version} > VERSION\ngit status\n{other}\ngit tag v{version}\ntar czf app-{version}.tgz src\n"
        )
    };
    let histories = [
        history(&(release("1.0", "make") + &release("1.1", "ls"))),
        history(&release("2.0", "rm x")),
    ];
    let [task] = &repeated(&histories, 3)[..] else {
        panic!()
    };
    let all: Vec<_> = task
        .occurrences
        .iter()
        .map(|occurrence| texts(&histories, occurrence))
        .collect();
    assert_eq!(
        all[2],
        [
            "echo 2.0 > VERSION",
            "git tag v2.0",
            "tar czf app-2.0.tgz src"
        ]
    );
    assert_eq!(varying_words(&all), [["1.0", "1.1", "2.0"]]);
    assert_eq!(name(&all), "release-version");
    assert_eq!(repeated(&histories, 4), []);
    assert_eq!(
        (
            share_in(&histories[1][3..], &histories[0]),
            share_in(&histories[1], &histories[0])
        ),
        (1.0, 0.75)
    );
}

#[test]
fn a_task_of_several_sittings_comes_before_retries_and_moved_options_are_no_values() {
    let retries = "gcc -o a a.c\nstrip a\n./a\n".repeat(9);
    let mut histories = vec![history(&retries)];
    histories
        .extend(["a", "b", "c"].map(|name| history(&format!("pg_dump {name}.db\ngzip {name}.db"))));
    assert_eq!(
        texts(&histories, &repeated(&histories, 3)[0].occurrences[0]),
        ["pg_dump a.db", "gzip a.db"]
    );
    let runs = [
        "run -p 1 old",
        "run new -p 2",
        "sudo run new -p 3",
        "run new -p 4",
    ]
    .map(|text| vec![text.to_owned()]);
    assert_eq!(varying_words(&runs), [["4", "2"]]);
}

#[test]
fn a_long_pause_parts_two_commands() {
    let mut commands = history(&"make a\nmake b\n".repeat(4));
    (0..)
        .zip(&mut commands)
        .for_each(|(day, command)| command.time = Timestamp::from_second(day * 86_400).ok());
    assert_eq!(repeated(&[commands], 3), []);
}

const TASKS: [&str; 10] = [
    "npm version @\nnpm run build\ngit push --tags\nnpm publish",
    "pg_dump -Fc shop@ > @.dump\ngzip -9 @.dump\nscp @.dump.gz backup:",
    "docker build -t app:@ .\ndocker tag app:@ registry/app:@\ndocker push registry/app:@\nkubectl set image deploy/app app=@",
    "openssl genrsa -out @.key 2048\nopenssl req -new -key @.key -out @.csr\ncp @.csr requests/",
    "mkdir photos@\nmogrify -resize 50% -path photos@ *.jpg\nzip -r @.zip photos@",
    "python3 export.py @\nsort -u @.csv > clean.csv\npython3 load.py clean.csv",
    "sudo useradd -m user@\nsudo usermod -aG dev user@\nsudo chage -d 0 user@",
    "terraform workspace select env@\nterraform plan -out @.plan\nterraform apply @.plan",
    "ffmpeg -i @.mov @.mp4\nrm @.mov\nrsync -a @.mp4 media:",
    "git fetch upstream\ngit rebase upstream/v@\nmake test\ngit push -f",
];
const EVERYDAY: &str = "ls\nls -la\ncd src\ncd ..\ngit status\ngit diff\nvim a@.py\ncat @.txt\ngit add .\ngit commit -m @\ngit push\n\
    git pull\nmake test\nmake\nnpm test\nnpm run build\nrm @.tmp\ncp a@ b\nmv a@ b\nmkdir d@\npython3 main.py\npytest -x\n\
    docker ps\nssh web@\ncurl -s localhost/@\ngit checkout b@\ngit stash\npip install p@\ntool@ run\ntouch f@";

#[test]
fn ten_tasks_planted_in_twenty_thousand_commands_come_first() {
    for seed in 1..=3_u64 {
        let mut state = seed;
        let mut random = |below: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % below
        };
        let everyday: Vec<_> = EVERYDAY.lines().collect();
        let mut chunks: Vec<_> = (0..18_000)
            .map(|_| match random(30) {
                0 => "git add .\ngit commit -m @\ngit push".to_owned(),
                _ => everyday[random(everyday.len()).min(random(2 * everyday.len()))].to_owned(),
            })
            .collect();
        for (task, times) in TASKS.iter().zip(3..) {
            for _ in 0..times {
                let mixed = task.lines().flat_map(|line| {
                    [line]
                        .into_iter()
                        .chain((0..random(4)).map(|_| everyday[random(everyday.len())]))
                        .collect::<Vec<_>>()
                });
                let chunk = mixed.collect::<Vec<_>>().join("\n");
                chunks.insert(random(chunks.len()), chunk);
            }
        }
        let lines: Vec<_> = chunks
            .iter()
            .map(|chunk| chunk.replace('@', &random(900).to_string()))
            .collect();
        let histories = [history(&lines.join("\n"))];
        let without_values =
            |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == '@', "");
        let found: Vec<_> = repeated(&histories, 3)
            .iter()
            .take(12)
            .map(|task| without_values(&texts(&histories, &task.occurrences[0]).join("\n")))
            .collect();
        let holds = |found: &String, task: &str| {
            4 * without_values(task)
                .lines()
                .filter(|line| found.contains(line))
                .count()
                >= 3 * task.lines().count()
        };
        let missed: Vec<_> = TASKS
            .iter()
            .filter(|task| !found.iter().any(|found| holds(found, task)))
            .collect();
        assert!(
            missed.len() <= 1,
            "seed {seed}: {missed:#?} not in {found:#?}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn occurrences_are_ordered_alike_and_apart(programs in prop::collection::vec("[a-d]", 0..60)) {
        let histories = [history(&programs.join("\n"))];
        for task in repeated(&histories, 3) {
            let places: Vec<_> = task.occurrences.iter().flat_map(|occurrence| &occurrence.commands).collect();
            prop_assert!(task.occurrences.len() >= 3 && places.is_sorted_by(|a, b| a < b));
            prop_assert!(task.occurrences.iter().all(|other| texts(&histories, other) == texts(&histories, &task.occurrences[0])));
        }
    }
}

#[test]
fn a_name_says_what_the_task_does() {
    for (occurrences, expected) in [
        (
            &["pg_dump -U me shop > a.sql\ngzip a.sql"][..],
            "back-up-shop",
        ),
        (
            &["pg_dump shop | gzip", "pg_dump blog | gzip"],
            "back-up-database",
        ),
        (
            &["npm run build\nrsync -a site/ web:/srv/docs/"],
            "upload-docs",
        ),
        (
            &["make\npython3 tools/send_invoices.py 2026-03"],
            "send-invoices",
        ),
        (&["bd ready\nbd close 12 | tail -5"], "bd-close"),
        (&["ls"], "task"),
    ] {
        let lines = |text: &&str| text.lines().map(str::to_owned).collect();
        assert_eq!(
            name(&Vec::from_iter(occurrences.iter().map(lines))),
            expected
        );
    }
}
