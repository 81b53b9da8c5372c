//! Background jobs: which step started each, which file changes are its work, and the shell's
//! notices about it.
//!
//! The user's shell is never traced, so who wrote a file is judged from what a job has open, what
//! its command names, and whether anything else was running.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rustix::process::{Pid, test_kill_process, test_kill_process_group};
use snapshot::Change;

use crate::tables::TABLES;
use crate::words::Simple;

/// `[1] 4242`, which bash and zsh print when a job starts.
static STARTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\[\d+\]( \d+)+$").expect("a built-in pattern"));
/// What bash, zsh and fish print when a job ends. A notice of a stopped job stays, since `fg` is
/// joined by it.
static ENDED: LazyLock<Regex> = LazyLock::new(|| {
    let state = r"Done|Exit \d+|Terminated|Killed|Hangup|Interrupt|done|exit \d+|terminated|killed|hangup|interrupt";
    let pattern = format!(
        r"(?m)^\[\d+\][ +-]+(\d+ )?({state}) {{2}}.*\n|^fish: Job \d+, '.*' (has ended|terminated by .*)\n"
    );
    Regex::new(&pattern).expect("a built-in pattern")
});

struct Job {
    /// The number of the step that started it.
    step: usize,
    processes: Vec<Pid>,
    /// What its command names.
    named: BTreeSet<PathBuf>,
    /// What it is known to write.
    written: BTreeSet<PathBuf>,
}

impl Job {
    fn is_running(&self) -> bool {
        self.processes.iter().any(|&process| {
            test_kill_process_group(process).is_ok() || test_kill_process(process).is_ok()
        })
    }
}

#[derive(Default)]
pub(super) struct Jobs {
    /// Those that were running at the last look, oldest first.
    running: Vec<Job>,
    /// The shell's `$!`.
    latest: String,
}

impl Jobs {
    /// Takes the shell's notices about jobs out of a step's output. `latest` is the shell's `$!`
    /// after the step.
    pub(super) fn without_notices(&self, output: &str, latest: &str) -> String {
        if latest.is_empty() || latest == "0" {
            return output.to_owned();
        }
        // R prints `[1] 42` too, so only the lines up to the notice of the newest job are taken for
        // notices.
        let lines: Vec<_> = output.split_inclusive('\n').collect();
        let is_notice = |line: &str| STARTED.is_match(line.trim_end());
        let newest = lines
            .iter()
            .position(|line| is_notice(line) && line.split_whitespace().any(|word| word == latest));
        let kept = lines
            .iter()
            .enumerate()
            .filter(|(at, line)| !(Some(*at) <= newest && is_notice(line)));
        ENDED
            .replace_all(&kept.map(|(_, line)| *line).collect::<String>(), "")
            .into_owned()
    }

    /// Notes the jobs that `step` left running. `listing` has the process ids of all the shell's
    /// jobs.
    pub(super) fn note_started(
        &mut self,
        step: usize,
        commands: &[Simple],
        cwd: &Path,
        latest: &str,
        listing: &str,
    ) {
        if std::mem::replace(&mut self.latest, latest.to_owned()) == latest {
            return;
        }
        let ids = listing
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|id| Pid::from_raw(id.parse().ok()?));
        let processes: Vec<_> = ids
            .filter(|id| !self.running.iter().any(|job| job.processes.contains(id)))
            .collect();
        if !processes.is_empty() {
            let redirected = commands
                .iter()
                .filter(|command| !command.is_fed)
                .flat_map(|command| &command.redirections);
            let mut written: BTreeSet<_> = redirected.map(|word| cwd.join(word)).collect();
            written.extend(open_for_writing(&processes));
            self.running.push(Job {
                step,
                processes,
                named: named(commands, cwd),
                written,
            });
        }
    }

    /// For each change, the step whose job made it, if any did. `foreground` ran meanwhile, in
    /// `cwd`.
    pub(super) fn authors(
        &mut self,
        changes: &[Change],
        root: &Path,
        foreground: &[Simple],
        cwd: &Path,
    ) -> Vec<Option<usize>> {
        let mut authors = vec![None; changes.len()];
        if self.running.is_empty() {
            return authors;
        }
        let is_idle = foreground
            .iter()
            .all(|command| TABLES.waiting_programs.contains(&command.program));
        let named_in_foreground = named(foreground, cwd);
        let mut ended = Vec::new();
        for job in &mut self.running {
            let has_ended = !job.is_running();
            ended.extend(has_ended.then_some(job.step));
            if !changes.is_empty() {
                job.written.extend(open_for_writing(&job.processes));
            }
            for (change, author) in changes.iter().zip(&mut authors) {
                let path = root.join(&change.path);
                // While a server runs, an old file that changes at an idle prompt was more likely
                // edited by the user.
                let is_likely = has_ended || change.before.is_none() || !foreground.is_empty();
                let is_evident =
                    job.written.contains(&path) || (is_likely && job.named.contains(&path));
                if !named_in_foreground.contains(&path)
                    && (is_evident || (is_idle && is_likely && author.is_none()))
                {
                    *author = Some(job.step);
                    job.written.insert(path);
                }
            }
        }
        self.running.retain(|job| !ended.contains(&job.step));
        authors
    }
}

fn named(commands: &[Simple], cwd: &Path) -> BTreeSet<PathBuf> {
    commands
        .iter()
        .flat_map(Simple::words)
        .map(|word| cwd.join(word))
        .collect()
}

/// The files that these processes and their descendants have open for writing. Only Linux tells.
fn open_for_writing(processes: &[Pid]) -> Vec<PathBuf> {
    let mut pending: Vec<String> = processes
        .iter()
        .map(|process| process.as_raw_nonzero().to_string())
        .collect();
    let mut files = Vec::new();
    while let Some(process) = pending.pop() {
        let children = std::fs::read_to_string(format!("/proc/{process}/task/{process}/children"))
            .unwrap_or_default();
        pending.extend(children.split_whitespace().map(str::to_owned));
        let descriptors = std::fs::read_dir(format!("/proc/{process}/fd"))
            .into_iter()
            .flatten()
            .flatten();
        // The link of a descriptor has the permissions with which its file was opened.
        let writable = descriptors.filter(|link| {
            link.metadata()
                .is_ok_and(|link| !link.permissions().readonly())
        });
        files.extend(writable.filter_map(|link| link.path().read_link().ok()));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_shells_own_notices_are_taken_out() {
        let shown = "[1] 400\n[2] 401 402\n[1] 42\n[1]+  Done                    sleep 1\n[2]  - exit 1     false\nend\n";
        assert_eq!(
            Jobs::default().without_notices(shown, "402"),
            "[1] 42\nend\n"
        );
        assert_eq!(Jobs::default().without_notices(shown, ""), shown);
    }
}
