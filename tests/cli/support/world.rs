//! A user's machine in a temporary folder: a home, a store and a workspace, with nothing inherited.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use recorder::{Recording, Recordings};
use tempfile::TempDir;

use super::Terminal;

const NOBODY: u32 = 65534;

/// Each shell numbers its prompts, so that a test knows when a command is over.
const HOME_FILES: [(&str, &str); 4] = [
    (
        ".bashrc",
        "HISTCONTROL=ignoreboth\nPROMPT_COMMAND='N=$((N+1))'\nPS1='ready:$N> '\n",
    ),
    (
        ".zshrc",
        "setopt prompt_subst\nprecmd() { N=$((N+1)) }\nPS1='ready:$N> '\n",
    ),
    (
        ".config/fish/config.fish",
        "set -g N 0\nset -g fish_greeting\nset -g fish_autosuggestion_enabled 0\n\
         function count_prompt --on-event fish_prompt; set -g N (math $N + 1); end\n\
         function fish_prompt; printf 'ready:%s> ' $N; end\n",
    ),
    (
        ".gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    ),
];

/// How a program ended, and what it printed.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    /// Runs a command, usually one from [`World::command`], with an empty stdin.
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command
            .stdin(Stdio::null())
            .output()
            .expect("the program should start");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Requires this exit code.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    /// Requires this text on stdout or stderr.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(
            said,
            "{text:?} is missing\nstdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|why| panic!("{why}: {self:#?}"))
    }
}

pub(crate) struct World {
    /// Holds the other three folders, and any that a test adds.
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    /// `SKILLREC_HOME`.
    pub(crate) store: PathBuf,
    /// The workspace, where every command runs.
    pub(crate) work: PathBuf,
    pub(crate) binary: PathBuf,
    env: BTreeMap<String, OsString>,
    user: Option<u32>,
    _folder: TempDir,
}

impl World {
    pub(crate) fn new() -> Self {
        // A job started with `&` or nohup ignores these, and so would every program that a test signals.
        for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP] {
            // SAFETY: no handler is installed or replaced.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        let folder = tempfile::Builder::new()
            .prefix("skillrec-test-")
            .tempdir()
            .unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [home, store, work] = ["home", "store", "work"].map(|name| root.join(name));
        fs::create_dir(&work).unwrap();
        let binary = env!("CARGO_BIN_EXE_skillrec").into();
        let mut world = Self {
            root,
            home,
            store,
            work,
            binary,
            env: BTreeMap::new(),
            user: None,
            _folder: folder,
        };
        for (path, text) in HOME_FILES {
            world.write(world.home.join(path), text);
        }
        // Without this folder, fish starts a job that reads every manual page.
        fs::create_dir_all(world.home.join(".local/share/fish/generated_completions")).unwrap();
        world.set_env("PATH", "/usr/local/bin:/usr/bin:/bin");
        world.set_env("HOME", world.home.clone());
        world.set_env("SKILLREC_HOME", world.store.clone());
        world
            .set_env("LANG", "C.UTF-8")
            .set_env("TERM", "xterm-256color")
            .set_env("SHELL", "/bin/bash");
        world
    }

    /// A world whose programs do not run as root, even when the tests do.
    pub(crate) fn ordinary_user() -> Self {
        let mut world = Self::new();
        if rustix::process::geteuid().is_root() {
            // The build folder may be closed to other users. `cp` holds the copy open for writing, not this process,
            // where another test's fork could inherit it and make it busy.
            let copy = world.root.join("skillrec");
            Ran::of(world.program("cp").arg(&world.binary).arg(&copy)).exits(0);
            fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
            (world.binary, world.user) = (copy, Some(NOBODY));
            for entry in walkdir::WalkDir::new(&world.root) {
                lchown(entry.unwrap().path(), world.user, world.user).unwrap();
            }
        }
        world
    }

    /// Sets a variable for every later command.
    pub(crate) fn set_env(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    /// Writes a file, with its folders. A relative path is in the workspace.
    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.work.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        for own in path
            .ancestors()
            .take_while(|own| self.user.is_some() && own.starts_with(&self.root))
        {
            lchown(own, self.user, self.user).unwrap();
        }
    }

    /// Reads a file. A relative path is in the workspace.
    #[track_caller]
    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.work.join(path);
        fs::read_to_string(&path).unwrap_or_else(|why| panic!("{}: {why}", path.display()))
    }

    /// Any program, set up to run in the workspace.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.work);
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    /// skillrec, set up to run in the workspace.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(args);
        command
    }

    /// Runs skillrec without a terminal.
    pub(crate) fn skillrec(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs skillrec with `--json`, whatever its exit code.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> serde_json::Value {
        Ran::of(self.command(args).arg("--json")).json()
    }

    /// Runs a script in the workspace, requires success, and gives its stdout.
    #[track_caller]
    pub(crate) fn bash(&self, script: &str) -> String {
        Ran::of(self.program("bash").args(["-ec", script]))
            .exits(0)
            .stdout
    }

    /// Runs skillrec on a terminal.
    pub(crate) fn terminal(&self, args: &[&str]) -> Terminal {
        Terminal::spawn(self.command(args))
    }

    /// Starts a recording that will not be drafted, and waits for its first prompt.
    #[track_caller]
    pub(crate) fn start_recording(&self, name: &str, goal: &str) -> Terminal {
        let mut terminal = self.terminal(&["record", name, "--goal", goal, "--no-draft"]);
        terminal.prompt();
        terminal
    }

    /// Records these commands, one at each prompt, without drafting.
    #[track_caller]
    pub(crate) fn record(&self, name: &str, goal: &str, commands: &[&str]) -> Recording {
        let mut terminal = self.start_recording(name, goal);
        for command in commands {
            terminal.run(command);
        }
        terminal.exit();
        self.recording(name)
    }

    #[track_caller]
    pub(crate) fn recording(&self, name: &str) -> Recording {
        self.recordings().load(name).unwrap()
    }

    pub(crate) fn recordings(&self) -> Recordings {
        Recordings::open(&self.store).unwrap()
    }
}
