//! Calls to services. A step whose calls were all recorded is *played*: it runs in every replay,
//! and the cassette answers its calls. Any other step that reaches outside is mocked as a whole.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use recorder::cassette::{Call, HTTP, client};
use regex::Regex;
use verifier::cassette::Recorded;

use super::{Runner, Step};
use crate::shell::Line;

static LOOPBACK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):(\d+)")
        .expect("the pattern is valid")
});

/// The calls that one step made when it was recorded.
#[derive(Debug, Clone, Default)]
pub struct Calls {
    pub made: Arc<[ServiceCall]>,
    /// The clients that it ran for local work only, as in `rsync a/ b/`.
    pub local: BTreeSet<String>,
    /// `made` as a replay must make them, with masks.
    pub expected: Arc<[Recorded]>,
    pub state: Playback,
}

#[derive(Debug, Clone)]
pub struct ServiceCall {
    pub call: Call,
    /// False only if it is known to be a read.
    pub changes: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Playback {
    /// A cassette cannot stand for all that the step does outside.
    #[default]
    Unplayable,
    /// They may go to a server that the task itself started, and then they run for real.
    Playable,
    Played,
}

impl Calls {
    pub fn are_played(&self) -> bool {
        self.state == Playback::Played
    }

    /// Whether some went through the proxy, or to a client that only speaks HTTP.
    pub fn has_request(&self) -> bool {
        self.made.iter().any(ServiceCall::is_request)
    }

    /// The clients that were called.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.made
            .iter()
            .map(ServiceCall::program)
            .filter(|program| *program != HTTP)
    }

    /// Whether the step's replay needs `program` itself, and no stand-in will do.
    pub fn need_real(&self, program: &str) -> bool {
        !self.are_played()
            || self.local.contains(program)
            || self.programs().all(|own| own != program)
    }

    /// Whether every call was refused or answered with an error.
    pub fn all_failed(&self) -> bool {
        !self.made.is_empty() && self.made.iter().all(|made| made.call.failed())
    }

    /// Whether a file was saved under the last name in its address, as `curl -O` does.
    pub fn name_a_download(&self) -> bool {
        self.made
            .iter()
            .flat_map(|made| &made.call.reply.files)
            .any(|file| file.place.argument.is_none())
    }

    /// All that the services answered.
    pub fn replies(&self) -> impl Iterator<Item = &snapshot::Entry> {
        let replies = self.made.iter().map(|made| &made.call.reply);
        replies.flat_map(|reply| {
            reply
                .stdout
                .iter()
                .chain(reply.files.iter().map(|file| &file.content))
        })
    }
}

impl ServiceCall {
    pub fn program(&self) -> &str {
        &self.call.request.program
    }

    pub fn is_request(&self) -> bool {
        self.program() == HTTP || client(self.program()).speaks_http
    }

    /// What tells where it goes and what it asks for: its web addresses, or else all its operands.
    pub fn addresses(&self) -> BTreeSet<&str> {
        let operands = || {
            self.call
                .request
                .args
                .iter()
                .map(String::as_str)
                .filter(|arg| !arg.starts_with('-'))
        };
        let urls: BTreeSet<&str> = operands()
            .filter(|arg| arg.contains("://") && !arg.contains(' '))
            .collect();
        if urls.is_empty() {
            operands().collect()
        } else {
            urls
        }
    }
}

/// Has the cassette answer the calls of `step` from now on. False if it cannot, or does already.
pub fn play<C>(step: &mut Step<C>) -> bool {
    if step.calls.state != Playback::Playable {
        return false;
    }
    let change = step.calls.made.iter().find(|made| made.changes);
    (step.runner, step.reason) = match change {
        Some(_) => (
            Runner::Outside,
            "it changes something at a service".to_owned(),
        ),
        None => (Runner::Download, "it reads from a service".to_owned()),
    };
    step.calls.state = Playback::Played;
    true
}

/// Mocks `step` as a whole from now on. `why` says what a replay on the cassette got wrong. False
/// if it was not played.
pub fn mock<C: AsRef<Line>>(step: &mut Step<C>, why: &str) -> bool {
    if !step.calls.are_played() {
        return false;
    }
    // What else it does outside is not known to be a read.
    if step.role != crate::table::Role::Fetch || step.may_do_anything() {
        step.runner = Runner::Outside;
    }
    step.reason = format!("{}, and is mocked: {why}", step.reason);
    step.calls.state = Playback::Unplayable;
    step.effects = Arc::default();
    true
}

/// The first address in `text` of a port on this machine, such as `localhost:8000`.
pub fn loopback_address(text: &str) -> Option<&str> {
    LOOPBACK.find(text).map(|found| found.as_str())
}

pub fn loopback_port(text: &str) -> Option<u16> {
    LOOPBACK.captures(text)?[1].parse().ok()
}
