//! Starts a replay's clock at a pinned moment, through the library in `clock.c`.

use std::ffi::{OsStr, OsString};
use std::fs;

use jiff::{SignedDuration, Timestamp};
use rustix::time::{ClockId, clock_gettime};
use snapshot::{Change, Entry};

use super::{Job, Result};
use sandbox::Context;
use sandbox::spec::Spec;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));
const MARK: &[u8; 16] = b"skillrec-clock:\0";
const SECOND: i64 = 1_000_000_000;
/// A file that a job adds may be this much newer than the pin and still move the clock on. A newer one is misdated.
const LONGEST_TASK: i64 = 24 * 3600 * SECOND;

/// Nanoseconds since the epoch. The kernel is asked directly, since skillrec may itself run under a shifted clock.
pub(super) fn real_now() -> i64 {
    let now = clock_gettime(ClockId::Realtime);
    now.tv_sec * SECOND + now.tv_nsec
}

/// How a run's clock relates to the real one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    offset: i64,
    /// Files with a real time from here on were written for the replay, and are shown at the offset.
    since: i64,
}

impl Clock {
    /// Starts the clock of `job` in `spec`, whose variables must be set already. The stage was made at `since`.
    pub fn start(job: &Job, since: i64, spec: &mut Spec) -> Result<Self> {
        let Some(pin) = job
            .pins
            .clock
            .and_then(|pin| i64::try_from(pin.as_nanosecond()).ok())
        else {
            return Ok(Self { offset: 0, since });
        };
        // The files that an earlier run left must not seem to come from the future.
        let added = job.before.iter().filter_map(|change| match change.after {
            Some(Entry::File { modified, .. }) if modified < pin.saturating_add(LONGEST_TASK) => {
                Some(modified)
            }
            _ => None,
        });
        // File times come from a coarser clock, which may be a few milliseconds behind.
        let clock = Self {
            offset: added.fold(pin, i64::max).saturating_sub(real_now()),
            since: since - SECOND / 50,
        };
        let mut library = LIBRARY.to_vec();
        if let Some(at) = library
            .windows(MARK.len())
            .position(|window| window == MARK)
        {
            let numbers = [clock.offset.to_ne_bytes(), clock.since.to_ne_bytes()].concat();
            library[at + MARK.len()..][..numbers.len()].copy_from_slice(&numbers);
        }
        fs::write(spec.read_only.host.join("clock.so"), library).doing("pin a replay's clock")?;
        let mut preload = OsString::from(spec.read_only.seen.join("clock.so"));
        if let Some(others) = spec.env.get(OsStr::new("LD_PRELOAD")) {
            preload.extend([OsStr::new(":"), others]);
        }
        spec.env.insert("LD_PRELOAD".into(), preload);
        // AddressSanitizer refuses to start behind another library.
        spec.env
            .entry("ASAN_OPTIONS".into())
            .or_insert("verify_asan_link_order=0".into());
        spec.notes_static_programs = true;
        Ok(clock)
    }

    /// The time as the replay sees it.
    pub fn now(self) -> Timestamp {
        if self.offset == 0 {
            return Timestamp::now();
        }
        Timestamp::UNIX_EPOCH + SignedDuration::from_nanos(real_now().saturating_add(self.offset))
    }

    /// Gives each written file the time that the replay saw.
    pub fn as_seen(self, mut changes: Vec<Change>) -> Vec<Change> {
        for change in &mut changes {
            if let Some(Entry::File { modified, .. }) = &mut change.after
                && *modified >= self.since
            {
                *modified = modified.saturating_add(self.offset);
            }
        }
        changes
    }
}
