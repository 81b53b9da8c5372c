//! One shell session, made of a sandboxed run for each step. Nothing is run twice, so time grows
//! with the steps alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use recorder::{Recording, Step};
use snapshot::{Change, Entry, RelPath, Tree};
use verifier::replay::{Job, Run, Stage};

use crate::Result;

/// A step may take this long, plus a multiple of what the file says it took.
const PATIENCE: Duration = Duration::from_secs(120);
const SLOWDOWN: u32 = 10;

pub(super) struct Session {
    stage: Stage,
    workspace: PathBuf,
    env: BTreeMap<String, String>,
    /// All that the steps so far have changed.
    changes: Vec<Change>,
    /// Bash that brings back their variables, functions and folder.
    shell: String,
    /// An archive of their temporary files.
    temp: Vec<u8>,
    pub(super) cwd: PathBuf,
}

/// By name: the value, and the command that declares it.
type Variables = BTreeMap<String, (String, String)>;

impl Session {
    pub(super) fn new(stage: Stage, recording: &Recording) -> Self {
        let env = recording
            .secrets
            .iter()
            .map(|secret| (secret.variable.clone(), secret.dummy.clone()))
            .collect();
        let (workspace, cwd) = (recording.workspace.clone(), recording.workspace.clone());
        Self {
            stage,
            workspace,
            env,
            changes: Vec::new(),
            shell: String::new(),
            temp: Vec::new(),
            cwd,
        }
    }

    /// Runs `text` after the steps that were adopted, and leaves the session as it was.
    pub(super) fn try_out(&self, text: &str, step: &Step) -> Result<Run> {
        let mut support = Tree::new();
        for (name, content) in [
            ("command", text.as_bytes()),
            ("shell", self.shell.as_bytes()),
            ("temp.tar", &self.temp),
        ] {
            support.insert(
                RelPath::new(name)?,
                self.stage.start().store.file(content, 0o644)?,
            );
        }
        let script = include_str!("step.sh").to_owned();
        let terminal = Some(step.columns).filter(|columns| *columns > 0);
        let mut job = Job {
            script,
            before: self.changes.clone(),
            support,
            env: self.env.clone(),
            terminal,
            ..Job::default()
        };
        job.limits.time = PATIENCE + step.duration.min(PATIENCE) * SLOWDOWN;
        Ok(self.stage.run(&job)?)
    }

    /// Makes what `run` did part of the session, and of `step`. `sets` are the variables that its
    /// text assigns.
    pub(super) fn adopt<'a>(
        &mut self,
        run: &Run,
        step: &mut Step,
        sets: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let note = |name: &str| {
            String::from_utf8_lossy(run.notes.get(name).map_or(&[], Vec::as_slice)).into_owned()
        };
        step.changes = run
            .changes
            .iter()
            .map(|change| self.moved_back(change, run))
            .collect::<Result<_>>()?;
        self.changes = snapshot::net(self.changes.iter().chain(&step.changes));
        // A step that calls `exec` leaves no notes.
        if !run.notes.contains_key("folder") {
            return Ok(());
        }
        let (before, after) = (variables(&note("before")), variables(&note("after")));
        step.variables = sets
            .filter_map(|name| Some((name.clone(), self.as_recorded(&after.get(name)?.0, run))))
            .collect();
        let changed = after
            .iter()
            .filter(|(name, now)| before.get(*name) != Some(now))
            .map(|(_, (_, declared))| declared.clone());
        let unset = before
            .keys()
            .filter(|name| !after.contains_key(*name))
            .map(|name| format!("unset {name}\n"));
        self.shell = changed.chain(unset).chain([note("shell")]).collect();
        // Without mounts, each run has folders of its own.
        if run.places.workspace != self.workspace {
            let places = [
                ("WORKSPACE", &run.places.workspace),
                ("HOME", &run.places.home),
                ("TEMP", &run.places.temp),
            ];
            for (name, place) in places
                .into_iter()
                .filter(|(_, place)| *place != Path::new("/tmp"))
            {
                self.shell = self
                    .shell
                    .replace(&*place.to_string_lossy(), &format!("@SKILLREC_{name}@"));
            }
        }
        self.temp = run.notes.get("temp.tar").cloned().unwrap_or_default();
        self.cwd = self.as_recorded(&note("folder"), run).into();
        Ok(())
    }

    /// `text` with the workspace's path in place of the copy's.
    pub(super) fn as_recorded(&self, text: &str, run: &Run) -> String {
        text.replace(
            &*run.places.workspace.to_string_lossy(),
            &self.workspace.to_string_lossy(),
        )
    }

    fn moved_back(&self, change: &Change, run: &Run) -> Result<Change> {
        let mut change = change.clone();
        if let Some(Entry::File { hash, size, .. }) = &mut change.after
            && run.places.workspace != self.workspace
        {
            let moved = |content: &[u8]| {
                Some(
                    self.as_recorded(str::from_utf8(content).ok()?, run)
                        .into_bytes(),
                )
                .filter(|new| new != content)
            };
            (*hash, *size) = self
                .stage
                .start()
                .store
                .rewrite(hash, moved)?
                .unwrap_or((*hash, *size));
        }
        Ok(change)
    }
}

fn variables(note: &str) -> Variables {
    let fields: Vec<&str> = note.split('\0').collect();
    fields
        .as_chunks()
        .0
        .iter()
        .map(|&[name, value, declared]| (name.to_owned(), (value.to_owned(), declared.to_owned())))
        .collect()
}
