//! A workspace, a home and a folder that is off limits, under each sandbox in turn.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use snapshot::{Entry, RelPath, Rules, Store, Tree};
use verifier::replay::{End, Job, Reach, Run, Stage, Start};
use verifier::sandbox::{Choice, Kind, Sandbox};

pub struct World {
    pub root: PathBuf,
    pub sandbox: Sandbox,
    pub store: Store,
    _dir: tempfile::TempDir,
}

pub fn under_both(test: impl Fn(&World)) {
    for choice in [Choice::Landlock, Choice::Bubblewrap] {
        println!("under {choice:?}");
        test(&World::new(choice));
    }
}

impl World {
    pub fn new(choice: Choice) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        ["work", "home", "outside"]
            .iter()
            .for_each(|name| fs::create_dir(root.join(name)).unwrap());
        let sandbox = Sandbox::select(choice, &[root.join("store")])
            .unwrap()
            .with_home(&root.join("home"));
        Self {
            store: Store::open(root.join("store")).unwrap(),
            root,
            sandbox,
            _dir: dir,
        }
    }

    pub fn has_mounts(&self) -> bool {
        self.sandbox.kind() == Kind::Bubblewrap
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Runs `script` for real in the workspace, and returns what it printed.
    pub fn bash(&self, script: &str) -> String {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script])
            .current_dir(self.path("work"))
            .env_clear()
            .env("HOME", self.path("home"));
        let output = bash
            .env("PATH", SYSTEM_PATH)
            .env("ROOT", &self.root)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Names, modes, times, link counts and content of all below `folder`.
    pub fn fingerprint(&self, folder: &str) -> String {
        self.bash(&format!(
            r"cd $ROOT/{folder}; find . -printf '%p %m %n %T@ %C@\n' -type f -exec cksum {{}} \; | sort"
        ))
    }

    pub fn start(&self) -> Start {
        let work = self.path("work");
        let capture = snapshot::capture(&work, &self.store, &Rules::workspace(), |_| {}).unwrap();
        let borrowed = capture
            .borrowed
            .iter()
            .map(|path| (path.clone(), work.join(path)))
            .collect();
        let store = self.store.clone();
        Start {
            tree: capture.tree,
            store,
            folder: "work".into(),
            recorded_path: Some(work),
            borrowed,
        }
    }

    pub fn stage(&self) -> Stage {
        Stage::new(&self.sandbox, self.start()).unwrap()
    }

    pub fn job(&self, script: &str) -> Job {
        let env = [("ROOT", self.root.to_str().unwrap()), ("PATH", SYSTEM_PATH)];
        Job {
            script: script.into(),
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            ..Job::default()
        }
    }

    pub fn run(&self, script: &str) -> Run {
        self.stage().run(&self.job(script)).unwrap()
    }

    pub fn tree(&self, files: &[(&str, &str)]) -> Tree {
        files
            .iter()
            .map(|(name, text)| (rel(name), self.store.file(text.as_bytes(), 0o644).unwrap()))
            .collect()
    }

    /// One line for each change.
    pub fn changes(&self, run: &Run) -> Vec<String> {
        let describe = |after: &Option<Entry>| match after {
            None => "gone".into(),
            Some(Entry::Dir { mode }) => format!("folder {mode:o}"),
            Some(Entry::Link { target }) => format!("-> {}", target.display()),
            Some(Entry::File { hash, mode, .. }) => {
                format!("{mode:o} {}", text(&self.store.read(hash).unwrap()).trim())
            }
        };
        run.changes
            .iter()
            .map(|change| format!("{}: {}", change.path, describe(&change.after)))
            .collect()
    }
}

pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub fn rel(path: &str) -> RelPath {
    RelPath::new(path).unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn reaches(run: &Run) -> Vec<Reach> {
    run.attempts
        .iter()
        .map(|attempt| attempt.what.clone())
        .collect()
}

/// The output of a run that succeeded and reached for nothing.
#[track_caller]
pub fn clean(run: &Run) -> String {
    assert_eq!(
        (run.end, reaches(run)),
        (End::Exited(0), vec![]),
        "{}{}",
        text(&run.stdout),
        text(&run.stderr)
    );
    text(&run.stdout)
}

/// How many processes have `mark` in their command line.
pub fn processes_marked(mark: &Path) -> usize {
    let lines = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    lines
        .filter(|line| text(line).contains(mark.to_str().unwrap()))
        .count()
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}
