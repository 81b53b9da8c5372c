//! The time that one draft may take, and the count of its replays.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::Progress;

/// How many replays' worth of time is kept back for verifying the draft, beside one for each of its cases.
const RESERVED_REPLAYS: u64 = 2;

pub(crate) struct Budget<'a> {
    deadline: Instant,
    replays: AtomicUsize,
    /// How long the last replay took.
    pace_millis: AtomicU64,
    cases: AtomicU64,
    /// Time that was spent waiting for others, and so does not count.
    waited_millis: AtomicU64,
    hurried: &'a AtomicBool,
    pub(crate) progress: Progress<'a>,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(time: Duration, hurried: &'a AtomicBool, progress: Progress<'a>) -> Self {
        let (replays, pace_millis, cases, waited_millis) = Default::default();
        Self { deadline: Instant::now() + time, replays, pace_millis, cases, waited_millis, hurried, progress }
    }

    /// The time that is left for replays which the draft can do without.
    pub(crate) fn left(&self) -> Duration {
        if self.hurried.load(Relaxed) {
            return Duration::ZERO;
        }
        let reserved = self.pace_millis.load(Relaxed) * (RESERVED_REPLAYS + self.cases.load(Relaxed));
        (self.deadline + Duration::from_millis(self.waited_millis.load(Relaxed)))
            .saturating_duration_since(Instant::now() + Duration::from_millis(reserved))
    }

    pub(crate) fn has_time(&self) -> bool {
        self.left() > Duration::from_millis(self.pace_millis.load(Relaxed))
    }

    /// Keeps time back for running this many more cases.
    pub(crate) fn reserve(&self, cases: usize) {
        self.cases.fetch_add(cases as u64, Relaxed);
    }

    /// Runs `wait` with the clock stopped.
    pub(crate) fn apart<T>(&self, wait: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), wait());
        self.waited_millis.fetch_add(began.elapsed().as_millis() as u64, Relaxed);
        result
    }

    pub(crate) fn replays(&self) -> usize {
        self.replays.load(Relaxed)
    }

    /// Counts and times one replay.
    pub(super) fn spend<T>(&self, replay: impl FnOnce() -> T) -> T {
        (self.progress)(&format!("replay {}", self.replays.fetch_add(1, Relaxed) + 1));
        let began = Instant::now();
        let result = replay();
        self.pace_millis.store(began.elapsed().as_millis().try_into().unwrap_or(u64::MAX / 1024), Relaxed);
        result
    }
}
