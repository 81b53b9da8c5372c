//! Whether the replay of each step did what the recording did, and what to do about one that did
//! not.

use std::sync::LazyLock;

use std::collections::BTreeSet;
use std::sync::Arc;

use recorder::Fetched;
use snapshot::{Change, RelPath};
use verifier::replay::{End, Location, Reach};

use super::baseline::{Baseline, use_fallback};
use crate::Result;
use crate::evidence::parents;
use crate::program::calls::{mock, play};
use crate::program::{Background, Runner, Step};
use crate::replay::Trial;
use crate::table::{Role, Trait, is_named_like_settings, is_optional_setting};

/// The times of files come from a coarser clock than those of steps.
const CLOCK_SLACK: std::time::Duration = std::time::Duration::from_millis(20);

impl Baseline<'_, '_> {
    /// Learns from `trial`. True if that changed what a replay does.
    pub(super) fn correct(&mut self, trial: &Trial) -> Result<bool> {
        let listed = Vec::from_iter(self.working.iter().copied());
        let mut changed = false;
        for (position, &at) in listed.iter().enumerate() {
            let step = &mut self.whole.steps[at];
            if !step.is_mocked() {
                step.effects = Arc::new(trial.effects.get(&position).cloned().unwrap_or_default());
                changed |= correct_job(
                    step,
                    trial.statuses[position].is_some() && trial.end != End::TimedOut,
                );
            }
        }
        if changed {
            return Ok(true);
        }
        let mut settled = BTreeSet::new();
        for (position, reach) in &trial.attempts {
            let step = &mut self.whole.steps[listed[*position]];
            // One step's attempts all count against the way in which it was replayed this time.
            if !settled.insert(*position) {
                continue;
            }
            let uses_network = matches!(reach, Reach::Connect(to) if !to.starts_with('/'));
            let is_unrecorded =
                uses_network && step.role == Role::Unknown && !step.calls.has_request();
            self.notes.extend(is_unrecorded.then(|| {
                format!(
                    "step {} {reach}, which was not recorded; if it speaks HTTP, record the task with `--proxy`",
                    step.index()
                )
            }));
            let works_offline =
                !step.is_stood_in() && super::calls::works_offline(step, *position, trial);
            changed |= play(step) || stand_in(step, format!("it {reach}"));
            step.works_offline =
                works_offline && step.is_mocked() && step.runner == Runner::Outside;
        }
        // A step after an unfaithful one may go wrong only because of that, so they are settled one
        // at a time.
        let first_attempt = trial
            .attempts
            .iter()
            .map(|(position, _)| *position)
            .min()
            .unwrap_or(listed.len());
        for (position, &at) in listed.iter().enumerate().take(first_attempt) {
            if !self.whole.steps[at].is_mocked() && self.settle(at, position, trial)? {
                changed = true;
                if self.budget.has_time() || trial.statuses[position].is_none() {
                    break;
                }
            }
        }
        Ok(changed)
    }

    /// True if the step at `at` was not faithful, and something was done about it.
    fn settle(&mut self, at: usize, position: usize, trial: &Trial) -> Result<bool> {
        let (was_fetched, hidden) = self.fetch_missed(at, false)?;
        if was_fetched {
            return Ok(true);
        }
        let mut dropped = self.whole.steps[..at]
            .iter()
            .filter(|step| step.planned == Some(false))
            .flat_map(|step| &step.evidence.changes);
        // It lacks a file that a step dropped by the plan made. Standing in for it would hide that,
        // so it is left to fail, and the verdict shows that the plan broke it.
        if dropped.any(|change| self.whole.steps[at].effects.missed.contains(&change.at)) {
            return Ok(false);
        }
        let step = &mut self.whole.steps[at];
        let is_recorded = |at: &Location| {
            let recorded = step
                .evidence
                .changes
                .iter()
                .map(|change| &change.at)
                .chain(&step.evidence.targets);
            recorded
                .into_iter()
                .any(|other| other.is_within(at) || at.is_within(other))
        };
        let in_home = trial
            .home_changes
            .iter()
            .map(|change| Location::Home(change.path.as_path().to_owned()));
        let mut unseen = in_home
            .filter(|at| step.effects.written.contains(at) || step.effects.removed.contains(at));
        if let Some(path) = unseen.find(|at| !is_recorded(at)) {
            return Ok(stand_in(step, format!("it writes to {path}")));
        }
        let wrote = !step.effects.written.is_empty()
            || !step.effects.removed.is_empty()
            || step.effects.cut_short;
        let said = trial
            .said
            .get(&position)
            .and_then(|said| said.lines().next_back())
            .map(|line| format!(" ({})", &line[..line.floor_char_boundary(100)]));
        let fault = match (trial.statuses[position], &trial.end) {
            (None, End::Exited(_)) => Some("it ends the shell in a replay".to_owned()),
            (None, end) => Some(format!("in a replay it {}", verifier::verify::ending(end))),
            (Some(status), _) if trial.failed.contains(&position) => Some(format!(
                "it exits {status} in a replay{}",
                said.unwrap_or_default()
            )),
            _ => step
                .evidence
                .file_changes()
                .next()
                .filter(|_| !wrote)
                .map(|change| format!("it changed {}, and changes nothing in a replay", change.at)),
        };
        let is_mere_look = step.role <= Role::Look
            && !step.is_answer()
            && !step.leaves_a_trace()
            && step.planned != Some(true);
        match (hidden, fault.or_else(|| super::calls::unwritten(step))) {
            (None, None) => return Ok(false),
            _ if is_mere_look => self.working.retain(|other| *other != at),
            (Some(why), _) | (_, Some(why)) if step.calls.are_played() => _ = mock(step, &why),
            (None, Some(_)) if use_fallback(step) => {}
            // A push to a folder that the sandbox hides makes no attempt that can be seen.
            (_, Some(_)) if step.role == Role::Either => {
                stand_in(step, "it needs something outside the workspace".to_owned());
            }
            (Some(why), _) | (None, Some(why)) => {
                step.runner = Runner::NotUnderstood;
                step.reason = why;
            }
        }
        Ok(true)
    }

    /// Gives replays the optional settings that the steps looked for and that the user has.
    pub(super) fn fetch_settings(&mut self) -> Result<bool> {
        let mut found_any = false;
        for at in self.working.clone() {
            let (found, _) = self.fetch_missed(at, true)?;
            found_any |= found;
        }
        Ok(found_any)
    }

    /// Gives replays the files of the user's that a step missed. Says whether it found one, and why
    /// one stays hidden.
    fn fetch_missed(&mut self, at: usize, settings: bool) -> Result<(bool, Option<String>)> {
        let step = self.whole.steps[at].clone();
        let touched: BTreeSet<&Location> = self
            .whole
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .map(|change| &change.at)
            .collect();
        let toolchains: Vec<Location> = self
            .example
            .suite
            .toolchains
            .iter()
            .map(|folder| Location::Home(folder.as_path().to_owned()))
            .collect();
        let is_users = |missed: &&Location| {
            // A program looks for itself along PATH, and for its project in each folder above.
            let is_search = step
                .effects
                .programs
                .iter()
                .any(|program| program.path().file_name() == missed.path().file_name());
            !matches!(missed, Location::Workspace(_))
                && !missed.is_cache()
                && !is_search
                && !toolchains.iter().any(|lent| missed.is_within(lent))
                && !touched.contains(missed)
                && is_optional_setting(missed) == settings
        };
        let (mut found, mut hidden) = (false, None);
        for missed in step.effects.missed.iter().filter(is_users) {
            let real = self.whole.roots.absolute(missed);
            let Location::Home(path) = missed else {
                // Programs probe for top folders such as `/run`, which hold nothing of one user's.
                let is_hidden = !settings
                    && real.components().count() > 2
                    && real.exists()
                    && !self.whole.roots.workspace.starts_with(&real)
                    && !self.is_on_path(&real)
                    && !is_an_accounts_home(&real);
                hidden = hidden
                    .or(is_hidden.then(|| format!("it needs {missed}, which a replay cannot see")));
                continue;
            };
            let tree = match recorder::fetch(
                self.recording,
                &real,
                self.example.store(),
                &self.example.secret_patterns,
            )? {
                Fetched::File(entry) => vec![(RelPath::new(path)?, entry)],
                Fetched::Folder(tree) if !settings => {
                    let inside = tree.into_iter().filter_map(|(inner, entry)| {
                        Some((RelPath::new(path.join(inner)).ok()?, entry))
                    });
                    [(RelPath::new(path)?, snapshot::Entry::Dir { mode: 0o755 })]
                        .into_iter()
                        .chain(inside)
                        .collect()
                }
                Fetched::Folder(_) => continue,
                Fetched::Absent if self.may_have_removed(&step, missed) => {
                    hidden = hidden.or(Some(format!(
                        "it looks for {missed}, which it may have deleted"
                    )));
                    continue;
                }
                Fetched::Absent => continue,
                other => {
                    let why = match other {
                        Fetched::Credential => "which holds credentials and is never copied",
                        Fetched::TooLarge => "which is too large to copy",
                        _ => "which has changed since the recording began",
                    };
                    hidden = hidden.or(Some(format!("it needs {missed}, {why}")));
                    continue;
                }
            };
            if self.fetched.insert(missed.clone()) {
                let changes: Vec<Change> = tree
                    .into_iter()
                    .map(|(path, entry)| Change {
                        path,
                        before: None,
                        after: Some(entry),
                    })
                    .collect();
                snapshot::apply(&mut self.example.suite.home, &changes);
                found = true;
            }
        }
        Ok((found, hidden))
    }

    fn is_on_path(&self, file: &std::path::Path) -> bool {
        self.recording
            .env
            .get("PATH")
            .is_some_and(|path| std::env::split_paths(path).any(|folder| file.starts_with(folder)))
    }

    /// Whether a program may be why `missed` is gone, since its folder has changed since the step
    /// began.
    fn may_have_removed(&self, step: &Step, missed: &Location) -> bool {
        let folder = parents(missed)
            .next()
            .map_or(self.whole.roots.home.clone(), |folder| {
                self.whole.roots.absolute(&folder)
            });
        let changed = folder
            .metadata()
            .and_then(|about| about.modified())
            .ok()
            .and_then(|time| jiff::Timestamp::try_from(time).ok());
        let recorded = self
            .recording
            .steps
            .get(step.index() - 1)
            .and_then(|step| step.started);
        let (Some(changed), Some(began)) = (changed, recorded) else {
            return false;
        };
        // Anything may change a folder later on, or add a file to it. That says nothing about
        // settings, which most users never have.
        let is_later = changed > began + step.evidence.duration + CLOCK_SLACK;
        let is_explained = || is_later || has_gained_an_entry(&folder, changed - CLOCK_SLACK);
        step.role >= Role::Unknown
            && changed + CLOCK_SLACK >= began
            && !(is_named_like_settings(missed.path()) && is_explained())
            && !self.is_on_path(&folder)
    }
}

/// Whether something in `folder` was made at the time `since`, or later.
fn has_gained_an_entry(folder: &std::path::Path, since: jiff::Timestamp) -> bool {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut made = entries.filter_map(|entry| entry.metadata().ok()?.created().ok());
    made.any(|time| jiff::Timestamp::try_from(time).is_ok_and(|time| time >= since))
}

/// zsh looks at the account's home folder on starting, even where `HOME` names another.
fn is_an_accounts_home(folder: &std::path::Path) -> bool {
    static ACCOUNTS: LazyLock<String> =
        LazyLock::new(|| std::fs::read_to_string("/etc/passwd").unwrap_or_default());
    ACCOUNTS
        .lines()
        .filter_map(|account| account.split(':').nth(5))
        .any(|home| folder == std::path::Path::new(home))
}

/// Makes `step` one that reaches outside. False if it was known to.
fn stand_in(step: &mut Step, reason: String) -> bool {
    if step.is_stood_in() {
        return mock(step, &reason);
    }
    let only_reads = step.role == Role::Fetch
        || step
            .main_call()
            .is_some_and(|known| known.has(Trait::Brings));
    step.runner = if only_reads && !step.may_do_anything() {
        Runner::Download
    } else {
        Runner::Outside
    };
    step.reason = reason;
    step.background = None;
    true
}

/// Settles what the script does about the step's job, by what the job did. True if that changed.
fn correct_job(step: &mut Step, ended: bool) -> bool {
    let before = step.background;
    step.background = match (before, step.effects.listened.first()) {
        (None, _) => None,
        (Some(Background::Serves(port)), _) if step.effects.listened.contains(&port) => before,
        (_, Some(port)) if *port != 0 => Some(Background::Serves(*port)),
        (Some(Background::Serves(_)), _) if !step.evidence.changes.is_empty() && ended => {
            Some(Background::Finishes)
        }
        (Some(Background::Finishes), _) if ended => before,
        _ => Some(Background::Runs),
    };
    step.background != before
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_explains_a_change_of_its_folder_and_a_deletion_does_not() {
        let home = tempfile::tempdir().unwrap();
        let is_explained = || {
            let changed = home.path().metadata().unwrap().modified().unwrap();
            // The file is born within the same tick of the kernel's clock, or the one before.
            let since = jiff::Timestamp::try_from(changed).unwrap() - CLOCK_SLACK;
            has_gained_an_entry(home.path(), since)
        };
        std::fs::write(home.path().join(".bash_history"), "exit\n").unwrap();
        assert!(is_explained());
        std::fs::remove_file(home.path().join(".bash_history")).unwrap();
        assert!(!is_explained());
    }
}
