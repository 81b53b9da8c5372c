//! Runs a skill's script on the copy of the project, and tells a skill that no longer fits from one
//! that rightly stops.

use std::collections::HashSet;

use common::shell::quote_bytes;
use serde::Deserialize;
use skill::manifest::{Step, StepKind};
use snapshot::{Change, Entry};
use verifier::cases::{Case, Kind};
use verifier::replay::{End, Job};

use super::needs::is_path;
use super::{Assumption, Drift, Fit, Subject};
use crate::{Error, Result, verify};

/// The recorded values may be used up by now, as a released version is. So those of other cases are
/// tried too.
const MOST_TRIES: usize = 4;
/// The statuses with which a script refuses to begin, and hands a step to the agent.
const REFUSED: End = End::Exited(2);
const HANDED_OVER: End = End::Exited(4);

/// How a run ended that did not succeed.
struct Stop {
    end: End,
    /// It tried to reach outside, which the sandbox refused.
    reached: Option<String>,
    said: Said,
    /// The last line that the step itself wrote to stderr.
    complaint: String,
}

/// The last line of a script's `--json`.
#[derive(Default, Deserialize)]
struct Said {
    step: Option<usize>,
    #[serde(default, alias = "task")]
    message: String,
}

impl Subject<'_> {
    pub(super) fn try_script(&self, supplied: Vec<Change>, drift: &mut Drift) -> Result<()> {
        let normal = self
            .harness
            .suite()
            .cases
            .iter()
            .find(|case| case.kind == Kind::Normal);
        let normal = normal.ok_or_else(|| Error::new("it has no normal case"))?;
        let mut stops = Vec::new();
        for args in self.argument_lists(normal) {
            let mut job = Job {
                before: supplied.clone(),
                ..self.job(normal, &args, &drift.name)?
            };
            job.pins.clock = None;
            let run = self.project.stage.run(&job)?;
            if run.end == End::Exited(0) {
                return Ok(());
            }
            let stdout = String::from_utf8_lossy(&run.stdout);
            let stderr = String::from_utf8_lossy(&run.stderr);
            let said: Said = stdout
                .lines()
                .next_back()
                .and_then(|line| serde_json::from_str(line).ok())
                .unwrap_or_default();
            let of_step = stderr
                .lines()
                .rev()
                .take_while(|line| !line.starts_with('['))
                .last();
            let complaint = of_step
                .filter(|line| said.message.is_empty() || !line.contains(&said.message))
                .unwrap_or_default();
            let reached = run.attempts.first().map(|attempt| attempt.what.to_string());
            stops.push(Stop {
                end: run.end,
                reached,
                said,
                complaint: complaint.to_owned(),
            });
        }
        // The run that came furthest says the most.
        let furthest = stops.into_iter().rev().max_by_key(|stop| stop.said.step);
        furthest.map_or(Ok(()), |stop| self.explain(&stop, normal, &supplied, drift))
    }

    /// The normal case's arguments, and the same with each other case's values. Paths stay, since
    /// the other cases' are made up.
    fn argument_lists(&self, normal: &Case) -> Vec<Vec<String>> {
        let is_value = |flag: &String| {
            self.manifest
                .inputs
                .iter()
                .any(|input| input.flag == *flag && !is_path(input))
        };
        let cases = self
            .harness
            .suite()
            .cases
            .iter()
            .filter(|case| !case.changes_nothing());
        let mut lists = vec![normal.args.clone()];
        for case in cases {
            let values = case
                .args
                .windows(2)
                .filter(|pair| is_value(&pair[0]))
                .flatten();
            // The last value of a flag counts.
            let list: Vec<String> = normal.args.iter().chain(values.clone()).cloned().collect();
            let is_new = Vec::from_iter(values).chunks(2).any(|pair| {
                !normal
                    .args
                    .windows(2)
                    .any(|old| old.iter().eq(pair.iter().copied()))
            });
            if is_new && !lists.contains(&list) && lists.len() < MOST_TRIES {
                lists.push(list);
            }
        }
        lists
    }

    fn job(&self, case: &Case, args: &[String], name: &str) -> Result<Job> {
        let words: Vec<String> = args.iter().map(quote_bytes).collect();
        let script = format!(
            "\"$SKILLREC_SUPPORT\"/skill/{}/scripts/run.sh",
            quote_bytes(name)
        );
        // A script that someone put in its place takes only what its cases give it.
        let text =
            common::text::read(&self.folder.join(pruner::script::SCRIPT)).unwrap_or_default();
        let flags = if pruner::script::is_drafted(&text) {
            "--json --yes "
        } else {
            ""
        };
        Ok(self.harness.job(
            case,
            &format!("exec bash {script} {flags}{}\n", words.join(" ")),
        )?)
    }

    fn explain(
        &self,
        stop: &Stop,
        normal: &Case,
        supplied: &[Change],
        drift: &mut Drift,
    ) -> Result<()> {
        let recorded = self
            .harness
            .stage()
            .run(&self.job(normal, &normal.args, &drift.name)?)?;
        if recorded.end != End::Exited(0) {
            return self.explain_own_failure(drift);
        }
        let steps = &self.manifest.steps;
        let step = stop
            .said
            .step
            .and_then(|number| Some((number, steps.get(number.checked_sub(1)?)?)));
        let complaint = if stop.complaint.is_empty() {
            String::new()
        } else {
            format!(" ({})", stop.complaint)
        };
        let why = match stop.said.message.as_str() {
            "" => format!(
                "the script {}{complaint}",
                verifier::verify::ending(&stop.end)
            ),
            message => format!("{message}{complaint}"),
        };
        let suspects = step.map_or(&steps[..], |(_, step)| std::slice::from_ref(step));
        let lost = self.lost_reads(suspects, supplied);
        match (step, &stop.reached) {
            _ if !lost.is_empty() => {
                lost.into_iter()
                    .for_each(|text| drift.breaks(Assumption::File, text));
                drift.notes.insert(0, why);
            }
            (_, Some(reached)) => drift.ends(
                Fit::Untried,
                format!("the sandbox stopped a step that {reached}"),
            ),
            (Some((number, step)), _) if self.is_done(step, &recorded.changes)? => {
                drift.ends(
                    Fit::Fits,
                    format!("the work of step {number} is done here already, so the later ones did not run"),
                );
            }
            (Some((_, step)), _) if step.kind == StepKind::Check => {
                drift.ends(Fit::Untried, format!("its own check stops it: {why}"))
            }
            (Some((number, step)), _)
                if stop.end == HANDED_OVER || self.edits(step, &recorded.changes) =>
            {
                drift.breaks(
                    Assumption::Edit,
                    format!(
                        "the edit of step {number} no longer fits {}",
                        step.writes.join(", ")
                    ),
                );
                drift.notes.insert(0, why);
            }
            (Some(_), _) if stop.end != REFUSED => drift.breaks(Assumption::Step, why),
            _ => drift.ends(Fit::Untried, why),
        }
        Ok(())
    }

    /// The script fails on its own start state too, so the project is not the cause.
    fn explain_own_failure(&self, drift: &mut Drift) -> Result<()> {
        let options = verifier::Options {
            deps: Some(self.project.top.clone()),
            ..verifier::Options::default()
        };
        let report = verify::check_with(self.project.settings, self.folder, options)?;
        if report.missing.is_empty() {
            drift.ends(
                Fit::Untried,
                "it fails its own cases too; `skillrec verify` shows how",
            );
        } else {
            report.missing.iter().for_each(|name| {
                drift.breaks(Assumption::Package, format!("{name} is not installed"))
            });
            drift.notes.extend(report.notes.into_iter().skip(1));
        }
        Ok(())
    }

    /// Those of the `recorded` changes by which `step` altered a file that it had read.
    fn edits_of<'a>(
        &'a self,
        step: &'a Step,
        recorded: &'a [Change],
    ) -> impl Iterator<Item = &'a Change> {
        let is_edited = |path: &&String| step.kind == StepKind::Edit || step.reads.contains(path);
        let edited: Vec<_> = step
            .writes
            .iter()
            .filter(is_edited)
            .filter_map(|path| self.place(path))
            .collect();
        recorded
            .iter()
            .filter(move |change| edited.contains(&change.path) && change.before.is_some())
    }

    fn edits(&self, step: &Step, recorded: &[Change]) -> bool {
        self.edits_of(step, recorded).next().is_some()
    }

    /// Whether today's files have the lines that the step added in the recording, and lack those
    /// that it removed.
    fn is_done(&self, step: &Step, recorded: &[Change]) -> Result<bool> {
        let store = &self.project.stage.start().store;
        let lines = |entry: Option<&Entry>| -> Result<HashSet<String>> {
            let content = entry
                .and_then(Entry::hash)
                .map(|hash| store.read(hash))
                .transpose()?
                .unwrap_or_default();
            Ok(common::text::normalise(&String::from_utf8_lossy(&content))
                .lines()
                .map(str::to_owned)
                .collect())
        };
        for change in self.edits_of(step, recorded) {
            let before = lines(change.before.as_ref())?;
            let after = lines(change.after.as_ref())?;
            let today = lines(self.project.tree().get(&change.path))?;
            if !(&after - &before).is_subset(&today) || !(&before - &after).is_disjoint(&today) {
                return Ok(false);
            }
        }
        Ok(self.edits(step, recorded))
    }
}
