//! A stand-in takes the place of a step's function, which only skillrec's own scripts have. For any
//! other script, a mocked step has to become a call on the cassette, which answers whichever
//! process makes it.

use std::collections::BTreeSet;
use std::sync::Arc;

use recorder::cassette::{Call, File, Place, Reply, Request};
use snapshot::{Entry, Store};

use crate::evidence::in_git;
use crate::program::calls::{Calls, Playback, ServiceCall};
use crate::shell::Flow;
use crate::{Result, Runner, Step, Task};

impl Task<'_> {
    /// The first step that reaches outside, and for which only a stand-in can answer.
    pub fn mocked_step(&self) -> Option<&Step> {
        self.program
            .steps
            .iter()
            .find(|step| is_mocked_outside(step))
    }

    /// The same task with each such step on the cassette. If one of them cannot be, it is the task
    /// as it is.
    pub fn with_calls_played(&self) -> Result<Self> {
        let Some(replayer) = self
            .replayer
            .as_ref()
            .filter(|_| self.reproduced && self.mocked_step().is_some())
        else {
            return Ok(self.clone());
        };
        let mut program = self.program.clone();
        let running = self.program.steps.iter().filter(|step| !step.is_mocked());
        let run_for_real: BTreeSet<String> = running
            .flat_map(Step::known)
            .map(|known| known.call.program().to_owned())
            .collect();
        let mut played = Vec::new();
        for step in program
            .steps
            .iter_mut()
            .filter(|step| is_mocked_outside(step))
        {
            let Some(call) = as_call(step, self)? else {
                return Ok(self.clone());
            };
            let name = call.request.program.clone();
            if step.runner == Runner::NotUnderstood {
                step.runner = Runner::Outside;
            }
            step.works_offline = false;
            step.calls = Calls {
                made: Arc::new([ServiceCall {
                    call,
                    changes: step.runner == Runner::Outside,
                }]),
                // The wrapper runs git for itself.
                local: BTreeSet::from_iter(
                    (name == "git" || run_for_real.contains(&name)).then_some(name),
                ),
                state: Playback::Played,
                ..Calls::default()
            };
            played.push(step);
        }
        replayer.learn_calls(&self.program, played, &[])?;
        // Only a replay shows the arguments with their variables filled in.
        let mut trial = replayer.run(&program)?;
        if let Some(sent) = replayer.own_cassette(&trial, &program) {
            for (number, step) in (1..)
                .zip(&mut program.steps)
                .filter(|(_, step)| step.calls.are_played())
            {
                step.calls.expected = sent
                    .calls
                    .iter()
                    .filter(|call| call.step == number)
                    .cloned()
                    .collect();
            }
            trial = replayer.run(&program)?;
        }
        // No reply moves git's record of a remote, as a real push does.
        let mismatches = replayer.mismatches(&trial);
        if trial.fault().is_some()
            || mismatches
                .iter()
                .any(|mismatch| !in_git(mismatch.path.as_ref()))
        {
            return Ok(self.clone());
        }
        let replayer = if mismatches.is_empty() {
            replayer.clone()
        } else {
            replayer.expecting(&trial, &program)?
        };
        Ok(Self {
            program,
            replayer: Some(replayer),
            ..self.clone()
        })
    }
}

fn is_mocked_outside(step: &Step) -> bool {
    step.is_mocked() && !matches!(step.runner, Runner::Agent | Runner::Person)
}

/// `step` as one call of a program on `PATH`, whose reply the recording shows.
fn as_call(step: &Step, task: &Task) -> Result<Option<Call>> {
    let (evidence, roots) = (&step.evidence, &task.program.roots);
    let Some(call) = step.line().parsed.only_call() else {
        return Ok(None);
    };
    let Some(program) = call
        .words
        .first()
        .and_then(|word| word.value())
        .filter(|name| !name.contains('/'))
    else {
        return Ok(None);
    };
    let redirected = call
        .redirects
        .iter()
        .find(|redirect| redirect.flow == Flow::Write);
    let redirected =
        redirected.and_then(|redirect| roots.resolve_word(&redirect.target, &evidence.cwd));
    let mut reply = Reply {
        status: evidence.exit.unwrap_or_default(),
        stdout: printed(&evidence.output, &task.store)?,
        ..Reply::default()
    };
    for change in evidence.file_changes() {
        match &change.after {
            Some(content) if redirected.as_ref() == Some(&change.at) => {
                reply.stdout = Some(content.clone())
            }
            Some(content @ Entry::File { mode, .. }) => reply.files.push(File {
                place: Place {
                    below: roots.spell_from(&change.at, &evidence.cwd),
                    ..Place::default()
                },
                mode: *mode,
                content: content.clone(),
            }),
            _ => {}
        }
    }
    let arguments = call
        .arguments()
        .iter()
        .map(|word| word.text.clone())
        .collect();
    Ok(Some(Call {
        request: Request::new(program, arguments),
        reply,
        not_stored: None,
    }))
}

fn printed(output: &str, store: &Store) -> Result<Option<Entry>> {
    let text = Some(output.trim_end()).filter(|text| !text.is_empty());
    Ok(text
        .map(|text| store.file(format!("{text}\n").as_bytes(), 0o644))
        .transpose()?)
}
