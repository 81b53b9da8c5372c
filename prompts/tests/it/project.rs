//! A project with a skill beside it, in a temporary folder.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use prompts::draft::{Script, ScriptStep};
use prompts::words::Language;

/// The system's tools that a script finds.
#[derive(Debug, Clone, Copy)]
pub enum Tools {
    Gnu,
    /// Nothing but busybox, bash and git: there is no `flock` and no `cksum`.
    Busybox,
    /// The awk of macOS and the BSDs.
    BsdAwk,
}

pub const ALL_TOOLS: [Tools; 3] = [Tools::Gnu, Tools::Busybox, Tools::BsdAwk];

pub struct Project {
    root: tempfile::TempDir,
    pub work: PathBuf,
    pub temp: PathBuf,
    path: String,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "{text:?} is not in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stderr.contains(text),
            "{text:?} is in:\n{}",
            self.stderr
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn installed(program: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    let mut files = std::env::split_paths(&folders).map(|folder| folder.join(program));
    files
        .find(|file| file.is_file())
        .unwrap_or_else(|| panic!("{program} is not installed"))
}

impl Project {
    pub fn new(setup: &str) -> Self {
        Self::with(Tools::Gnu, setup)
    }

    pub fn with(tools: Tools, setup: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let [work, temp, bin, _] = ["home/work", "temp", "bin", "skill/scripts"].map(|name| {
            fs::create_dir_all(root.path().join(name)).unwrap();
            root.path().join(name).canonicalize().unwrap()
        });
        let link = |name: &str, program: &str| symlink(installed(program), bin.join(name)).unwrap();
        link("bash", "bash");
        link("git", "git");
        match tools {
            Tools::Gnu => {}
            Tools::BsdAwk => link("awk", "original-awk"),
            Tools::Busybox => {
                let applets = Ran::of(Command::new("busybox").arg("--list").output().unwrap());
                applets
                    .stdout
                    .lines()
                    .for_each(|applet| link(applet, "busybox"));
            }
        }
        let system = if matches!(tools, Tools::Busybox) {
            ""
        } else {
            ":/usr/bin:/bin"
        };
        let path = format!("{}{system}", bin.display());
        let project = Self {
            root,
            work,
            temp,
            path,
        };
        let identity =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(project.root.path().join("home/.gitconfig"), identity).unwrap();
        project.bash(setup);
        project
    }

    /// Writes the skill. `checks` are the lines of `main` before the steps; a step may begin with its kind and a colon.
    pub fn skill(self, checks: &[&str], steps: &[&str]) -> Self {
        self.skill_with(Script::default(), checks, steps)
    }

    pub fn skill_with(self, mut script: Script, checks: &[&str], steps: &[&str]) -> Self {
        script.main = checks
            .iter()
            .chain(&["begin_steps"])
            .map(|line| line.to_string())
            .collect();
        for (number, step) in (1..).zip(steps) {
            let has_kind = |(kind, _): &(&str, &str)| kind.chars().all(|c| c.is_ascii_lowercase());
            let (kind, body) = step
                .split_once(": ")
                .filter(has_kind)
                .unwrap_or(("local", step));
            script
                .main
                .push(format!("run_step {number} {kind} 'Step {number}'"));
            script.steps.push(ScriptStep {
                number,
                body: body.to_owned(),
            });
        }
        script.main.push("finish".to_owned());
        let text = script.render().unwrap();
        let files = prompts::runtime::files(&text, script.say.0);
        for (path, text) in files.into_iter().chain([("scripts/run.sh", text)]) {
            fs::write(self.root.path().join("skill").join(path), text).unwrap();
        }
        self
    }

    pub fn in_chinese() -> Script {
        Script {
            say: prompts::words::Words(Language::Chinese),
            ..Script::default()
        }
    }

    /// Bash in the project, where `$RUN` is the skill's script.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new(installed("bash"));
        command
            .args(["-c", script])
            .current_dir(&self.work)
            .env_clear();
        command
            .env("PATH", &self.path)
            .env("TMPDIR", &self.temp)
            .env("HOME", self.root.path().join("home"));
        command.env("RUN", self.root.path().join("skill/scripts/run.sh"));
        command
    }

    pub fn try_bash(&self, script: &str) -> Ran {
        Ran::of(self.command(script).output().unwrap())
    }

    #[track_caller]
    pub fn bash(&self, script: &str) -> String {
        self.try_bash(&format!("set -e\n{script}")).exits(0).stdout
    }

    pub fn run(&self, flags: &str) -> Ran {
        self.try_bash(&format!("bash \"$RUN\" {flags}"))
    }

    /// Each path of the project with its kind, mode and content, less the project's own `.git`.
    pub fn tree(&self) -> BTreeMap<PathBuf, String> {
        tree(&self.work)
    }
}

pub fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
    let entries = walk.filter_entry(|entry| entry.path() != folder.join(".git"));
    let describe = |entry: walkdir::DirEntry| {
        let (path, mode) = (
            entry.path(),
            fs::symlink_metadata(entry.path())
                .unwrap()
                .permissions()
                .mode(),
        );
        let content = match entry.file_type() {
            kind if kind.is_symlink() => fs::read_link(path).unwrap().display().to_string(),
            kind if kind.is_file() => {
                String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
            }
            _ => String::new(),
        };
        (
            path.strip_prefix(folder).unwrap().to_owned(),
            format!("{mode:o} {content}"),
        )
    };
    entries.map(Result::unwrap).map(describe).collect()
}
