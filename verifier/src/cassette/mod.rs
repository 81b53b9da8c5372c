//! Answers a replay's calls to services from what was recorded, and compares what it sends.
//!
//! During the run, a call gets the reply whose arguments fit best (`player`, `proxy`). Only afterwards is each request
//! compared in full, with masks as for files, so a wrong guess can only fail.

mod check;
pub(crate) mod player;
mod proxy;
mod request;

use jiff::Timestamp;
use recorder::cassette::{Call, HTTP, Place, Reply, Request, client};
use snapshot::{Entry, Store};

use crate::Result;
use crate::outcome::mask::{self, Given, Masker, Matcher};
use crate::outcome::{Inputs, Observed};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cassette {
    pub recorded: Timestamp,
    pub calls: Vec<Recorded>,
    /// Programs that also do local work, and hosts with ports that the task itself serves. A call to one of these
    /// that is not on the cassette runs for real, inside the sandbox.
    pub local: Vec<String>,
}

/// One call that a replay must make.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recorded {
    pub step: usize,
    /// Whether it changes something at the service, which no replay can see.
    pub changes: bool,
    pub program: String,
    /// All that it sends, as text with masks.
    pub request: String,
    pub(crate) reads: Reads,
    /// The files and folders that it uploads. Like the reply's places, these count only the arguments that are compared.
    pub(crate) uploads: Vec<Place>,
    pub reply: Reply,
}

/// How much of its standard input a client reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reads {
    #[default]
    Nothing,
    Bytes(u64),
    All,
}

/// One call that a replay made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Made {
    /// The index of the call on the cassette whose reply it got.
    pub answer: Option<usize>,
    pub program: String,
    pub request: String,
}

/// A stored call of a recording, with what the caller knows about it.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub step: usize,
    pub changes: bool,
    pub call: &'a Call,
}

impl Cassette {
    /// The cassette of `calls`, which were made in `truth`. `replays` ran on a cassette of the very same calls; as
    /// for files, it takes two of them to show that a value is random.
    pub fn learn(
        calls: &[Source],
        store: &Store,
        truth: &Observed,
        replays: &[(&[Made], &Observed)],
        inputs: &Inputs,
    ) -> Result<Self> {
        let given = Given::new(inputs);
        let masker = |observed| Masker::new(Matcher::of(observed, inputs.time_zone), &given);
        let (own, others): (_, Vec<_>) = (
            masker(truth),
            replays
                .iter()
                .map(|(made, seen)| (*made, masker(seen)))
                .collect(),
        );
        let mut cassette = Self {
            recorded: truth.started,
            ..Self::default()
        };
        for (
            index,
            &Source {
                step,
                changes,
                call,
            },
        ) in calls.iter().enumerate()
        {
            let call = significant(call.clone());
            let reply = call.reply.clone();
            let read = |entry: Entry| entry.hash().map_or(Ok(Vec::new()), |hash| store.read(hash));
            let sent = Call {
                reply: Reply::default(),
                ..call
            }
            .try_map(read)?
            .request;
            let samples: Vec<_> = others
                .iter()
                .filter_map(|(made, masker)| {
                    Some((answered_by(made, index)?.request.as_str(), masker))
                })
                .collect();
            let request = mask::learn((&request::describe(&sent), &own), &samples);
            let (reads, uploads) = (reads(&sent), uploads(&sent));
            cassette.calls.push(Recorded {
                step,
                changes,
                program: sent.program,
                request,
                reads,
                uploads,
                reply,
            });
        }
        Ok(cassette)
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// The requests that were `made` on this cassette, each with the reply that it got. `None` if one got none.
    /// What two `replays` of the same run disagree on is masked.
    pub fn as_sent_in(
        &self,
        (made, observed): (&[Made], &Observed),
        replays: &[(&[Made], &Observed)],
        inputs: &Inputs,
    ) -> Option<Self> {
        let given = Given::new(inputs);
        let masker = |observed| Masker::new(Matcher::of(observed, inputs.time_zone), &given);
        let own = masker(observed);
        let others: Vec<_> = replays
            .iter()
            .map(|(made, seen)| (in_order(made), masker(seen)))
            .collect();
        let as_sent = |(at, made): (usize, &Made)| {
            let mut call = self.calls.get(made.answer?)?.clone();
            if !own.matcher.fits(&call.request, &made.request) {
                let samples = others
                    .iter()
                    .filter_map(|(made, masker)| Some((made.get(at)?.request.as_str(), masker)));
                call.request = mask::learn((&made.request, &own), &samples.collect::<Vec<_>>());
            }
            Some(call)
        };
        let calls = in_order(made)
            .into_iter()
            .enumerate()
            .map(as_sent)
            .collect::<Option<_>>()?;
        Some(Self {
            calls,
            ..self.clone()
        })
    }

    /// The same calls with other words: `sent` rewrites the text of each request, and `got` that of each reply.
    pub fn reworded(
        &self,
        sent: impl Fn(&str) -> String,
        got: impl Fn(&str) -> String,
        store: &Store,
    ) -> Result<Self> {
        let reword = |entry: Entry| -> Result<Entry> {
            let content = entry.hash().map(|hash| store.read(hash)).transpose()?;
            let text = content.and_then(|content| String::from_utf8(content).ok());
            let new = text
                .as_deref()
                .map(&got)
                .filter(|new| Some(new) != text.as_ref());
            Ok(new.map_or(Ok(entry), |new| store.file(new.as_bytes(), 0o644))?)
        };
        let mut cassette = self.clone();
        for call in &mut cassette.calls {
            call.request = request::reworded(&call.request, &sent);
            call.reply = call.reply.clone().try_map(reword)?;
            call.reply
                .files
                .iter_mut()
                .for_each(|file| file.place.below = sent(&file.place.below));
        }
        Ok(cassette)
    }

    /// For an error case: the calls as far as the one at `index`, for which the service is down.
    pub fn failing(&self, index: usize, store: &Store) -> Result<Self> {
        let mut cassette = Self {
            calls: self.calls.iter().take(index + 1).cloned().collect(),
            ..self.clone()
        };
        let Some(call) = cassette.calls.last_mut() else {
            return Ok(cassette);
        };
        let message = store.file(b"the service is down\n", 0o644)?;
        call.reply = if call.program == HTTP || client(&call.program).strict.is_some() {
            // Unless it is told otherwise, such a client takes the error page for the answer.
            let mut reply = Reply {
                http_status: Some(500),
                ..Reply::default()
            };
            reply.files = call.reply.files.clone();
            reply
                .files
                .iter_mut()
                .for_each(|file| file.content = message.clone());
            Reply {
                stdout: reply.files.is_empty().then_some(message),
                ..reply
            }
        } else {
            Reply {
                status: 1,
                stderr: Some(message),
                ..Reply::default()
            }
        };
        Ok(cassette)
    }
}

impl Recorded {
    /// The same call, made by another step.
    pub fn in_step(&self, step: usize) -> Self {
        Self {
            step,
            ..self.clone()
        }
    }

    /// The program and its arguments on one line, for a report.
    pub fn title(&self) -> String {
        request::title(&self.request)
    }
}

/// In the order of the cassette, since calls may run in parallel.
fn in_order(made: &[Made]) -> Vec<&Made> {
    let mut made: Vec<_> = made.iter().collect();
    made.sort_by_key(|made| made.answer);
    made
}

fn answered_by(made: &[Made], index: usize) -> Option<&Made> {
    made.iter().find(|made| made.answer == Some(index))
}

/// `call` without the options that do not bear on what is sent.
fn significant(mut call: Call) -> Call {
    let kept = client(&call.request.program).significant(&call.request.args);
    call.request.args = kept
        .iter()
        .map(|&index| call.request.args[index].clone())
        .collect();
    for file in call.request.files.iter_mut().chain(&mut call.reply.files) {
        file.place.argument = file
            .place
            .argument
            .map(|old| kept.partition_point(|&index| index < old));
    }
    call
}

fn reads(request: &Request<Vec<u8>>) -> Reads {
    match &request.input {
        None => Reads::Nothing,
        Some(_) if request.input_ended => Reads::All,
        Some(input) => Reads::Bytes(input.len() as u64),
    }
}

fn uploads(request: &Request<Vec<u8>>) -> Vec<Place> {
    let places = request.files.iter().map(|file| Place {
        below: String::new(),
        ..file.place.clone()
    });
    places
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}
