//! Random trees, steps, points of failure and writes by someone else: no content that existed is ever lost.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::project::{ALL_TOOLS, Project, tree};

const PATHS: [&str; 9] = [
    "a",
    "b",
    "d",
    "d/a",
    "d/e",
    "d/e/a",
    "'f g'",
    "'f g/%09'",
    "$'d/h\\ni'",
];

/// One command, which may well fail. `{1}` and `{2}` stand for paths, and `{text}` for content that is nowhere else.
#[derive(Debug, Clone)]
struct Action(&'static str, usize, usize);

impl Action {
    fn command(&self, text: &str) -> String {
        let command = self
            .0
            .replace("{1}", PATHS[self.1])
            .replace("{2}", PATHS[self.2]);
        format!(
            "{{ {}; }} 2>/dev/null || :",
            command.replace("{text}", text)
        )
    }
}

const MAKING: &[&str] = &[
    "mkdir -p {1}",
    "mkdir -p {1}",
    "echo {text} >> {1}",
    "echo {text} >> {1}",
    "ln -s \"$PWD\"/{2} {1}",
    "chmod 750 {1}",
];
const CHANGING: &[&str] = &[
    "rm -rf {1}",
    "mv {1} {2}",
    "cp -RP {1} {2}",
    "echo step > {1}",
    "echo step >> {1}",
    "rm -rf {1}; mkdir -p {1}",
    "rm -rf {1}; ln -s \"$PWD\"/{2} {1}",
    "chmod 700 {1}",
];

fn actions(
    commands: &'static [&'static str],
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = Vec<Action>> {
    let action = (
        prop::sample::select(commands),
        0..PATHS.len(),
        0..PATHS.len(),
    );
    prop::collection::vec(
        action.prop_map(|(command, first, second)| Action(command, first, second)),
        count,
    )
}

fn script(actions: &[Action], label: &str) -> String {
    let commands = actions
        .iter()
        .enumerate()
        .map(|(at, action)| action.command(&format!("{label}-{at}.")));
    commands
        .chain([":".to_owned()])
        .collect::<Vec<_>>()
        .join("\n")
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(23), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_content_is_lost_and_an_undisturbed_run_leaves_all_as_it_was(
        tools in prop::sample::select(&ALL_TOOLS[..]),
        start in actions(MAKING, 6..16),
        first in actions(CHANGING, 1..5),
        others in actions(&["echo {text} >> {1} && echo {text} >> ../written"], 0..3),
        second in actions(CHANGING, 1..5),
        failing in 0..4_usize,
    ) {
        let mut steps = [script(&first, ""), format!("check: {}", script(&others, "other")), script(&second, ""), "check: :".to_owned()];
        steps[failing] += "\nfalse";
        let project = Project::with(tools, &format!("touch ../written\n{}", script(&start, "start")))
            .skill(&["may_change 1 ./", "may_change 3 ./"], &steps.each_ref().map(String::as_str));
        let before = project.tree();
        let ran = project.run("").exits(1);

        let (after, written) = (project.tree(), project.bash("cat ../written"));
        let kept: String = after.values().cloned().chain(tree(&project.temp).into_values()).collect();
        let at_start = before.values().flat_map(|entry| entry.split_whitespace()).filter(|word| word.starts_with("start-"));
        for text in at_start.chain(written.lines()) {
            prop_assert!(kept.contains(text), "{text} is lost:\n{}", ran.stderr);
        }
        if written.is_empty() {
            prop_assert_eq!(&after, &before, "{}", ran.stderr);
        }
        let says_all_is_back = !ran.stderr.contains("Not all is as it was");
        prop_assert!(says_all_is_back || !written.is_empty(), "{}", ran.stderr);
        for (path, entry) in before.iter().filter(|(_, entry)| says_all_is_back && entry.contains("start-")) {
            prop_assert!(after.get(path).is_some_and(|now| now.starts_with(entry)), "{path:?}:\n{}", ran.stderr);
        }
    }
}
