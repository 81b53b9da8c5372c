//! Whether an agent with a shell gets the task done, with the skill and without. Only the diff says
//! so.

use std::path::Path;
use std::sync::LazyLock;

use prompts::model::{Act, Loaded, Turn};
use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};
use skill::places::LIBRARY;
use snapshot::RelPath;
use verifier::cases::{Case, Kind};
use verifier::replay::{End, Job, Run};
use verifier::verify::{Harness, ending};

use super::{Error, Rate, Result, own_fault};
use model::{Client, Fault, Tokens, fit, json};

/// The most characters of one command's output that are kept. The prompt may show fewer.
const OUTPUT: usize = 16_000;
const MOST_PATHS: usize = 20;
/// The case that a draft has for running its task once more, with the next values.
const NEXT_OCCASION: &str = "next-time";

static READS_SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let readers = "awk|bat|cat|cut|grep|head|less|more|nl|od|rg|sed|strings|tail|bash -[xv]+";
    Regex::new(&format!(
        r"(^|[\n|;&(])\s*({readers})\s[^|;&\n]*(run\.sh|/scripts\b)"
    ))
    .expect("a fixed pattern")
});

/// What the agent is given, and what it is judged by.
pub struct Task<'a> {
    pub harness: &'a Harness,
    pub skill: &'a skill::Document,
    /// The request, as a user would put it.
    pub prompt: &'a str,
    /// If none is named: the next occasion's, so that repeating the recorded values is not enough;
    /// else the normal one.
    pub case: Option<&'a str>,
    pub trials: usize,
    /// The most commands in one trial.
    pub turns: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Doing {
    pub case: String,
    pub turns: usize,
    /// The steps that were mocked. Without the skill there is no hook to reach, so such trials
    /// fail.
    pub stood_in: Vec<usize>,
    pub with_skill: Arm,
    pub without_skill: Arm,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub rate: Rate,
    pub tokens: Tokens,
    /// The trials in which the agent opened the skill's script, which SKILL.md should make
    /// needless.
    pub script_reads: usize,
    pub trials: Vec<Trial>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub success: bool,
    pub commands: Vec<String>,
    /// How the result departs from the case's.
    pub mismatches: Vec<String>,
    /// Why it ended, if not because the agent said that it was done.
    pub stopped: Option<String>,
    pub read_script: bool,
    pub tokens: Tokens,
}

impl Doing {
    pub fn run(client: &Client, task: &Task, progress: &(dyn Fn() + Sync)) -> Result<Self> {
        let case = task.case()?;
        let job = task.harness.job(case, "")?;
        let mut bare = job.clone();
        bare.support
            .retain(|path, _| !RelPath::new("skill").is_ok_and(|skill| path.starts_with(&skill)));
        let arm = |job: &Job, has_skill| {
            let agent = Agent {
                client,
                task,
                case,
                job,
                has_skill,
            };
            let trials = (0..task.trials)
                .into_par_iter()
                .map(|_| agent.trial())
                .inspect(|_| progress());
            trials.collect::<Result<_>>().map(Arm::of)
        };
        Ok(Self {
            case: case.name.clone(),
            turns: task.turns,
            stood_in: case
                .stand_ins
                .iter()
                .map(|stand_in| stand_in.step)
                .collect(),
            with_skill: arm(&job, true)?,
            without_skill: arm(&bare, false)?,
        })
    }
}

impl Task<'_> {
    /// The case to try, if trials on it can be judged.
    pub fn case(&self) -> Result<&Case> {
        let cases = &self.harness.suite().cases;
        let normal = cases.iter().find(|case| case.kind == Kind::Normal);
        let next = cases
            .iter()
            .find(|case| case.name == NEXT_OCCASION && has_result(case));
        let case = self.case.map_or(next.or(normal), |name| {
            cases.iter().find(|case| case.name == name)
        });
        let case = case.ok_or_else(|| verifier::Error::UnknownCase {
            name: self.case.unwrap_or("normal").to_owned(),
            known: cases.iter().map(|case| case.name.clone()).collect(),
        })?;
        if !has_result(case) {
            return Err(Error::Unjudgeable(format!(
                "an agent that does nothing would match the case `{}`",
                case.name
            )));
        }
        Ok(case)
    }
}

/// Whether an agent that does nothing would fail the case.
fn has_result(case: &Case) -> bool {
    let expects_something = case
        .expected
        .as_ref()
        .is_some_and(|expected| !expected.is_empty());
    !case.changes_nothing() && (expects_something || !case.stand_ins.is_empty())
}

impl Arm {
    fn of(trials: Vec<Trial>) -> Self {
        Self {
            rate: Rate::of(trials.iter().map(|trial| trial.success)),
            tokens: trials.iter().map(|trial| trial.tokens).sum(),
            script_reads: trials.iter().filter(|trial| trial.read_script).count(),
            trials,
        }
    }
}

struct Agent<'a> {
    client: &'a Client,
    task: &'a Task<'a>,
    case: &'a Case,
    /// The case's surroundings. Each command goes at the end of its script.
    job: &'a Job,
    has_skill: bool,
}

impl Agent<'_> {
    fn trial(&self) -> Result<Trial> {
        let mut turns = Vec::new();
        let mut runs = Vec::new();
        let mut tokens = Tokens::default();
        let stopped = loop {
            if turns.len() == self.task.turns {
                break Some("it used all its turns".to_owned());
            }
            let command = match self.next_command(&turns, &mut tokens)? {
                Ok(command) if command.trim().is_empty() => break None,
                Ok(command) => command,
                Err(fault) => break Some(fault.to_string()),
            };
            let run = self.shell(&command, &runs)?;
            let output = fit::excerpt(
                &String::from_utf8_lossy(&[&run.stdout[..], &run.stderr].concat()),
                OUTPUT,
            );
            turns.push(Turn {
                command,
                output,
                end: ending(&run.end),
            });
            runs.push(run);
        };
        let mismatches = self.judge(&runs)?;
        let commands: Vec<_> = turns.into_iter().map(|turn| turn.command).collect();
        let read_script = self.has_skill
            && commands
                .iter()
                .any(|command| READS_SCRIPT.is_match(command));
        Ok(Trial {
            success: mismatches.is_empty(),
            commands,
            mismatches,
            stopped,
            read_script,
            tokens,
        })
    }

    fn next_command(&self, turns: &[Turn], tokens: &mut Tokens) -> Result<Result<String, Fault>> {
        let expected = self.case.expected.as_ref();
        // Both arms are told these, or the one without the skill would fail on a guessed file name
        // alone.
        let paths: Vec<_> = expected
            .iter()
            .flat_map(|it| it.paths())
            .take(MOST_PATHS)
            .map(str::to_owned)
            .collect();
        // The prompt has the values of the normal case.
        let own_values = self
            .case
            .args
            .iter()
            .filter(|arg| self.case.kind != Kind::Normal && *arg != "--yes");
        let values: Vec<_> = own_values.cloned().collect();
        let up = "../".repeat(
            self.job
                .folder
                .as_ref()
                .map_or(0, |folder| folder.as_path().iter().count()),
        );
        let folder = format!("{up}{LIBRARY}/{}", self.task.skill.front.name);
        let render = |characters| {
            let shortened = |turn: &Turn| Turn {
                output: fit::excerpt(&turn.output, characters),
                ..turn.clone()
            };
            Ok(self.client.templates.render(&Act {
                task: self.task.prompt,
                values: &values,
                paths: &paths,
                wants_answer: expected.is_some_and(|expected| expected.has_answer()),
                skill: self.has_skill.then_some(Loaded {
                    folder: &folder,
                    body: &self.task.skill.body,
                }),
                turns: turns.iter().map(shortened).collect(),
                turns_left: self.task.turns - turns.len(),
            })?)
        };
        match self.client.ask(
            &render,
            &json::object([("command", json::string())]),
            tokens,
        ) {
            // Its own commands have filled its context.
            Err(model::Error::Request(fault @ (Fault::TooLong { .. } | Fault::ServerContext)))
                if !turns.is_empty() =>
            {
                Ok(Err(fault))
            }
            asked => Ok(own_fault(asked)?
                .map(|reply| reply["command"].as_str().unwrap_or_default().to_owned())),
        }
    }

    /// Runs `command` in the sandbox, on a fresh copy that has the changes of the earlier ones.
    fn shell(&self, command: &str, earlier: &[Run]) -> Result<Run> {
        let mut job = self.job.clone();
        job.before = snapshot::net(
            job.before
                .iter()
                .chain(earlier.iter().flat_map(|run| &run.changes)),
        );
        job.script += if self.has_skill {
            include_str!("install.sh")
        } else {
            ""
        };
        job.script += &format!("set --\n{}\n", command.replace('\0', ""));
        let mut run = self
            .task
            .harness
            .stage()
            .run(&job)
            .map_err(verifier::Error::from)?;
        let is_installed =
            |path: &Path| path.starts_with(LIBRARY) || Path::new(LIBRARY).starts_with(path);
        run.changes
            .retain(|change| !is_installed(change.path.as_path()));
        Ok(run)
    }

    /// Judges all that the commands did as one run of the script. Any one of them may have printed
    /// the answer.
    fn judge(&self, runs: &[Run]) -> Result<Vec<String>> {
        let Some(first) = runs.first() else {
            return Ok(vec!["no command was run".to_owned()]);
        };
        let changes = snapshot::net(runs.iter().flat_map(|run| &run.changes));
        let mut whole = Run {
            changes,
            end: End::Exited(0),
            ..first.clone()
        };
        for run in &runs[1..] {
            whole.ended = run.ended;
            whole.attempts.extend(run.attempts.iter().cloned());
            for (name, note) in &run.notes {
                whole.notes.entry(name.clone()).or_default().extend(note);
            }
        }
        let mut fewest: Option<Vec<_>> = None;
        for run in runs {
            let candidate = Run {
                stdout: run.stdout.clone(),
                places: run.places.clone(),
                ..whole.clone()
            };
            let found = self
                .task
                .harness
                .mismatches(self.case, self.job, candidate)?;
            fewest = fewest
                .filter(|fewest| fewest.len() < found.len())
                .or(Some(found));
        }
        Ok(fewest
            .iter()
            .flatten()
            .take(MOST_PATHS)
            .map(|it| format!("{} {}", it.path, it.summary))
            .collect())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reading_the_script_is_told_from_running_it() {
        for (command, reads) in [
            ("cat \"$S/scripts/run.sh\"", true),
            ("cd $S && sed -n 1,40p scripts/run.sh", true),
            ("grep -rn step $S/scripts | head", true),
            ("bash $S/scripts/run.sh --help | head", false),
            ("bash $S/scripts/run.sh --input cat.txt; cat out.txt", false),
            ("head a.csv && bash $S/scripts/run.sh", false),
        ] {
            assert_eq!(super::READS_SCRIPT.is_match(command), reads, "{command}");
        }
    }
}
