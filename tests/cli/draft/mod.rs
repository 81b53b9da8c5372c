//! From a recording to a draft, and the draft in the hands of someone who has only its SKILL.md.

mod consoles;
mod documents;
mod editors;
mod examples;
mod external;
mod judge;
mod machine;
mod main_job;
mod next_time;
mod parameters;
mod plan;
mod proposing;
mod pruning;
mod repositories;
mod script;
pub(crate) mod second_use;
pub(crate) mod server;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Ran, Terminal, World};

/// A draft, with its report.
pub(crate) struct Draft {
    pub(crate) path: PathBuf,
    pub(crate) report: Value,
}

impl Draft {
    /// Drafts a recording, and requires this verdict.
    #[track_caller]
    pub(crate) fn of(world: &World, name: &str, flags: &[&str], verdict: &str) -> Self {
        let report = world.json(&[&["draft", name], flags].concat());
        assert_eq!(report["verdict"], verdict, "{report:#}");
        Self {
            path: report["path"].as_str().unwrap().into(),
            report,
        }
    }

    /// Records `commands` on the start state that `setup` makes, and drafts them.
    #[track_caller]
    fn recorded(world: &World, setup: &str, goal: &str, commands: &[&str], verdict: &str) -> Self {
        world.bash(setup);
        world.record("task", goal, commands);
        Self::of(world, "task", &[], verdict)
    }

    fn list(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.report[name].as_array().unwrap().iter()
    }

    pub(crate) fn kept(&self) -> Vec<u64> {
        self.list("steps")
            .filter(|step| step["kept"] == true)
            .map(|step| step["index"].as_u64().unwrap())
            .collect()
    }

    pub(crate) fn reasons(&self) -> Vec<&str> {
        self.list("steps")
            .map(|step| step["reason"].as_str().unwrap())
            .collect()
    }

    /// Each parameter as `--flag recorded`.
    pub(crate) fn parameters(&self) -> Vec<String> {
        self.list("parameters")
            .map(|one| {
                format!(
                    "{} {}",
                    one["flag"].as_str().unwrap(),
                    one["recorded"].as_str().unwrap()
                )
            })
            .collect()
    }

    pub(crate) fn cases(&self) -> Vec<&str> {
        self.report["verification"]["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["name"].as_str().unwrap())
            .collect()
    }

    pub(crate) fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path.join(file)).unwrap()
    }

    /// Runs the script in the workspace.
    pub(crate) fn run(&self, world: &World, args: &[&str]) -> Ran {
        Ran::of(
            world
                .program("bash")
                .arg(self.path.join("scripts/run.sh"))
                .args(args),
        )
    }

    /// A command of SKILL.md, with the draft's real folder in it.
    fn in_place(&self, command: &str) -> String {
        command.replace(
            &format!(".agents/skills/{}", self.report["name"].as_str().unwrap()),
            self.path.to_str().unwrap(),
        )
    }

    /// Runs the command that SKILL.md gives, with each word in `swaps` replaced and `more` added.
    fn follow(&self, world: &World, swaps: &[(&str, &str)], more: &str) -> Ran {
        let document = self.read("SKILL.md");
        let mut command = self.in_place(
            document
                .split("```bash\n")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap(),
        );
        for (old, new) in swaps {
            assert!(
                command.contains(&format!(" {old}")),
                "{old} is not in {command}"
            );
            command = command.replace(
                &format!(" {old}"),
                &format!(" {}", shlex::try_quote(new).unwrap()),
            );
        }
        Ran::of(
            world
                .program("bash")
                .args(["-c", &format!("{command} {more}")]),
        )
    }

    /// Requires what every draft must be: valid, short, and clean to shellcheck.
    #[track_caller]
    pub(crate) fn assert_well_formed(&self, world: &World) {
        Ran::of(
            std::process::Command::new("agentskills")
                .arg("validate")
                .arg(&self.path),
        )
        .exits(0);
        Ran::of(
            world
                .program("shellcheck")
                .arg(self.path.join("scripts/run.sh")),
        )
        .exits(0);
        world
            .skillrec(&["lint", "--strict", self.path.to_str().unwrap()])
            .exits(0);
        assert!(skill::tokens(&self.read("SKILL.md")) < 1500);
    }
}

/// Empties the workspace and fills it with other data.
fn next_week(world: &World, setup: &str) {
    world.bash(&format!("find . -mindepth 1 -delete\n{setup}"));
}

/// Every path of the workspace with its content, git's folder aside.
fn fingerprint(world: &World) -> String {
    world.bash("find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort")
}

/// Opens `file` in vim, types `keys`, and saves it.
fn vim(terminal: &mut Terminal, file: &str, keys: &str) {
    terminal
        .enter(&format!("vim -u NONE -i NONE {file}"))
        .wait_for("vim", |terminal| {
            terminal.screen().matches("\n~").count() > 5
        });
    terminal
        .send(&format!("{}\x1b:wq\r", keys.replace('\n', "\r")))
        .prompt();
}
