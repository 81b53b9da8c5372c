//! Steps for unit tests, written as a command with what it was seen to do.

use std::collections::BTreeMap;

use recorder::Recording;
use snapshot::{RelPath, Tree};
use verifier::sandbox::Choice;

use crate::evidence::FileChange;
use crate::example::Example;
use crate::generalise::{Author, Guidance, Written};
use crate::lower::Editing;
use crate::plan::Plan;
use crate::program::{Program, Step};
use crate::report::Ruling;

pub(crate) use pruner::testing::at;
use pruner::testing::write;

pub(crate) fn program(steps: &[(&str, &str)]) -> Program {
    pruner::testing::program(steps).into()
}

/// A recorded task with the content of its files, as the author sees it. It began on 2031-05-06.
pub(crate) struct Task {
    pub(crate) program: Program,
    pub(crate) example: Example,
    pub(crate) plan: Plan,
    /// Also the dropped steps.
    pub(crate) recorded: Vec<Step>,
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    recording: Recording,
    now: Tree,
}

impl Task {
    /// Nothing can be replayed on it.
    pub(crate) fn new(goal: &str, files: &[(&str, &str)]) -> Self {
        let example = pruner::testing::example(files, Choice::None);
        Self {
            program: Program {
                goal: goal.to_owned(),
                ..program(&[])
            },
            now: example.start().clone(),
            example,
            plan: Plan::default(),
            recorded: Vec::new(),
            rulings: BTreeMap::new(),
            recording: pruner::testing::recording(),
        }
    }

    /// Adds a step that reads the files which it names, and leaves `written` behind.
    pub(crate) fn step(self, text: &str, written: &[(&str, &str)]) -> Self {
        self.step_with(text, written, |_| {})
    }

    /// Adds a change that was made in an editor.
    pub(crate) fn edit(self, path: &str, text: &str) -> Self {
        let mut task = self.step(":", &[(path, text)]);
        let typed = task.recorded.pop().unwrap().typed();
        let (recording, store, roots) = (
            &task.recording,
            task.example.store(),
            task.program.roots.clone(),
        );
        let step = Editing {
            recording,
            store,
            roots,
        }
        .step(&typed, typed.evidence.changes[0].clone());
        task.recorded.push(step.unwrap().into());
        task.program
            .insert(task.recorded[task.recorded.len() - 1].clone());
        task
    }

    pub(crate) fn step_with(
        mut self,
        text: &str,
        written: &[(&str, &str)],
        adjust: impl FnOnce(&mut Step),
    ) -> Self {
        let is_there =
            |word: &&str| RelPath::new(word).is_ok_and(|path| self.now.contains_key(&path));
        let read: Vec<String> = text
            .split(' ')
            .filter(is_there)
            .map(|path| format!("<{path}"))
            .collect();
        let changes = written
            .iter()
            .map(|(path, text)| write(&mut self.now, self.example.store(), path, text));
        let changes: Vec<FileChange> = changes
            .map(|change| FileChange::in_workspace(&change))
            .collect();
        let mut step = Step::from(pruner::testing::step(
            self.recorded.len() + 1,
            text,
            &read.join(" "),
        ))
        .with_evidence(|evidence| {
            evidence.targets = changes.iter().map(|change| change.at.clone()).collect();
            evidence.changes = changes;
        });
        adjust(&mut step);
        self.recorded.push(step.clone());
        self.program.steps.push(step);
        self
    }

    /// Drops the last step.
    pub(crate) fn dropped(mut self, reason: crate::report::Reason) -> Self {
        self.rulings.insert(
            self.program.steps.pop().unwrap().index(),
            Ruling::dropped(reason, ""),
        );
        self
    }

    pub(crate) fn written(&self) -> Written {
        let (store, program) = (self.example.store(), self.program.clone());
        let author = Author::new(
            &self.recording,
            &self.plan,
            store,
            Some(&self.example),
            program,
        );
        let guidance = Guidance {
            others: &[],
            earlier: &Default::default(),
            is_lenient: false,
        };
        author
            .shaped(self.recorded.clone(), self.rulings.clone())
            .unwrap()
            .write(guidance)
            .unwrap()
    }

    /// Runs the built-in author's script among `files`.
    pub(crate) fn run(&self, files: &[(&str, &str)], flags: &[&str]) -> Ran {
        let (folder, program) = (tempfile::tempdir().unwrap(), self.written().program);
        let write = |path: String, content: &[u8]| {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        };
        let script = crate::script::render(&program, &Default::default()).unwrap();
        for (path, text) in prompts::runtime::files(&script, Default::default())
            .into_iter()
            .chain([("scripts/run.sh", script.clone())])
        {
            write(format!("skill/{path}"), text.as_bytes());
        }
        for (path, content) in program.steps.iter().flat_map(|step| &step.assets) {
            write(format!("skill/{path}"), content);
        }
        for (path, text) in files.iter().chain([&(".keep", "")]) {
            write(format!("work/{path}"), text.as_bytes());
        }
        let mut bash = std::process::Command::new("bash");
        bash.arg("../skill/scripts/run.sh")
            .args(flags)
            .current_dir(folder.path().join("work"));
        let done = bash
            .env("TMPDIR", folder.path())
            .env("HOME", folder.path())
            .output()
            .unwrap();
        Ran {
            status: done.status.code().unwrap(),
            stderr: String::from_utf8_lossy(&done.stderr).into_owned(),
            script,
            folder,
        }
    }
}

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stderr: String,
    script: String,
    folder: tempfile::TempDir,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stderr, self.script);
        self
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.folder.path().join("work").join(path)).unwrap()
    }
}

/// Each step as the script has it.
pub(crate) fn commands(program: &Program) -> Vec<String> {
    program
        .steps
        .iter()
        .map(|step| step.command.with_variables())
        .collect()
}
