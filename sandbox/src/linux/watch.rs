//! Serves a running replay: reads its output, answers its supervised calls and holds it to its limits.

use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use super::reaper::Reaper;
use super::streams::Streams;
use super::supervisor::{Findings, Supervisor};
use super::usage::Meter;
use crate::spec::{Ending, Finished, Spec};
use crate::{Context, End, Error, Limit, Result};

/// How often usage is measured.
const TICK: Duration = Duration::from_millis(40);

pub(super) fn until_end(
    spec: &Spec,
    reaper: Reaper,
    listener: Option<OwnedFd>,
    mut streams: Streams,
    mut meter: Meter,
) -> Result<Ending> {
    let mut supervisor = listener.map(|listener| Supervisor::new(spec, listener, reaper.pid()));
    let began = Instant::now();
    let mut next_tick = began + TICK;
    let mut listening = true;
    let stopped = loop {
        let calls = supervisor.as_ref().filter(|_| listening).map(AsFd::as_fd);
        let outputs = streams
            .0
            .iter()
            .filter_map(|stream| stream.source.as_ref().map(AsFd::as_fd));
        let sources = [reaper.line()].into_iter().chain(calls).chain(outputs);
        let mut fds: Vec<PollFd> = sources
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .collect();
        let wait = Timespec::try_from(next_tick.saturating_duration_since(Instant::now()))
            .unwrap_or_default();
        retry_on_intr(|| poll(&mut fds, Some(&wait))).doing("wait for a replay")?;
        if !fds[0].revents().is_empty() {
            break None;
        }
        let call = if calls.is_some() {
            fds[1].revents()
        } else {
            PollFlags::empty()
        };
        if fds[1 + usize::from(calls.is_some())..]
            .iter()
            .any(|fd| !fd.revents().is_empty())
        {
            streams.read();
        }
        listening &= !call.contains(PollFlags::HUP);
        if call.contains(PollFlags::IN)
            && let Some(need) = supervisor.as_mut().and_then(Supervisor::answer)
        {
            return Ok(Ending::Needs(need));
        }

        if streams.size() > spec.limits.output {
            break Some(End::Limit(Limit::Output));
        }
        if Instant::now() >= next_tick {
            if began.elapsed() >= spec.limits.time {
                break Some(End::TimedOut);
            }
            if let Some(limit) = meter.exceeded(reaper.pid()) {
                break Some(End::Limit(limit));
            }
            next_tick = Instant::now() + TICK;
        }
    };
    let mut end = match stopped {
        Some(end) => {
            drop(reaper);
            end
        }
        None => End::Exited(reaper.finish()?),
    };
    while streams.size() <= spec.limits.output && streams.read() {}
    if streams.size() > spec.limits.output {
        end = End::Limit(Limit::Output);
    } else if meter.over_disk() {
        end = End::Limit(Limit::Disk);
    }

    let [stdout, stderr] = streams.0.map(|mut stream| {
        stream
            .bytes
            .truncate(usize::try_from(spec.limits.output).unwrap_or(usize::MAX));
        stream.bytes.shrink_to_fit();
        stream.bytes
    });
    if stopped.is_none() && supervisor.as_ref().is_some_and(Supervisor::is_setting_up) {
        let said = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
        return Err(Error::Setup(format!(
            "the sandbox did not start: {}",
            said.trim()
        )));
    }
    let Findings {
        attempts,
        effects,
        static_programs,
        merged,
    } = supervisor
        .map(Supervisor::into_findings)
        .unwrap_or_default();
    Ok(Ending::Finished(Finished {
        end,
        stdout,
        stderr,
        attempts,
        effects,
        static_programs,
        merged,
    }))
}
