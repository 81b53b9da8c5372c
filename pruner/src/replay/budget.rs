//! The time that one draft may take, and the count of its replays.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::checks::Passed;
use crate::Progress;

/// How many replays' worth of time is kept back for verifying the draft, beside one for each of its
/// cases.
const RESERVED_REPLAYS: u64 = 2;
const USUAL: Duration = Duration::from_secs(120);
/// How long past the deadline a replay may run if the verdict depends on it.
const GRACE: Duration = Duration::from_secs(30);

pub struct Budget<'a> {
    deadline: Instant,
    is_chosen: bool,
    allowed: Duration,
    /// What is added to the grace for a slow task, unless the user chose the time.
    room_millis: AtomicU64,
    replays: AtomicUsize,
    /// How long the last replay took.
    pace_millis: AtomicU64,
    /// How long the checks take that a replay can leave out, and a case cannot.
    checks_millis: AtomicU64,
    cases: AtomicU64,
    /// Time that was spent waiting for others, and so does not count.
    waited_millis: AtomicU64,
    /// The slow checks that have passed, which later replays may leave out.
    pub(super) passed: Passed,
    hurried: &'a AtomicBool,
    pub progress: Progress<'a>,
}

impl<'a> Budget<'a> {
    pub fn new(chosen: Option<Duration>, hurried: &'a AtomicBool, progress: Progress<'a>) -> Self {
        Self {
            deadline: Instant::now() + chosen.unwrap_or(USUAL),
            is_chosen: chosen.is_some(),
            allowed: chosen.unwrap_or(USUAL),
            room_millis: AtomicU64::new(0),
            replays: AtomicUsize::new(0),
            pace_millis: AtomicU64::new(0),
            checks_millis: AtomicU64::new(0),
            cases: AtomicU64::new(0),
            waited_millis: AtomicU64::new(0),
            passed: Passed::default(),
            hurried,
            progress,
        }
    }

    fn deadline(&self) -> Instant {
        self.deadline + Duration::from_millis(self.waited_millis.load(Relaxed))
    }

    /// When every replay is ended, whatever depends on it.
    pub fn end(&self) -> Instant {
        self.deadline() + GRACE + Duration::from_millis(self.room_millis.load(Relaxed))
    }

    /// Puts the end off for a task whose replay may take `time`.
    pub fn make_room(&self, time: Duration) {
        if !self.is_chosen {
            self.room_millis.fetch_add(time.as_millis() as u64, Relaxed);
        }
    }

    /// The time that is left for replays which the draft can do without.
    pub fn left(&self) -> Duration {
        if self.hurried.load(Relaxed) {
            return Duration::ZERO;
        }
        let case_millis = self.pace_millis.load(Relaxed) + self.checks_millis.load(Relaxed);
        let reserved =
            Duration::from_millis(case_millis * (RESERVED_REPLAYS + self.cases.load(Relaxed)));
        self.deadline()
            .saturating_duration_since(Instant::now() + reserved)
    }

    pub fn has_time(&self) -> bool {
        self.left() > Duration::from_millis(self.pace_millis.load(Relaxed))
    }

    /// Keeps time back for running this many more cases.
    pub fn reserve(&self, cases: usize) {
        self.cases.fetch_add(cases as u64, Relaxed);
    }

    /// Notes that the last replay left out checks which take `time`.
    pub(super) fn left_out(&self, time: Duration) {
        self.checks_millis.store(time.as_millis() as u64, Relaxed);
    }

    /// Gives the whole time once more, from now on. Each author's draft is judged with the same.
    pub fn renew(&self) {
        let passed = (Instant::now() + self.allowed).saturating_duration_since(self.deadline);
        self.waited_millis.store(passed.as_millis() as u64, Relaxed);
        self.cases.store(0, Relaxed);
    }

    pub fn replays(&self) -> usize {
        self.replays.load(Relaxed)
    }

    /// Counts and times one replay.
    pub fn spend<T>(&self, replay: impl FnOnce() -> T) -> T {
        (self.progress)(&format!(
            "replay {}",
            self.replays.fetch_add(1, Relaxed) + 1
        ));
        let began = Instant::now();
        let result = replay();
        self.pace_millis.store(
            began
                .elapsed()
                .as_millis()
                .try_into()
                .unwrap_or(u64::MAX / 1024),
            Relaxed,
        );
        result
    }
}
