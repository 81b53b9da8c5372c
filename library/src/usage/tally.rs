//! Adding up usage logs. Memory does not grow with their length.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::VERSION;

/// A longer line is damaged. Scripts write far shorter ones.
const MOST_LINE_BYTES: u64 = 64 << 10;
const MOST_SKILLS: usize = 20_000;
const MOST_STEPS: usize = 100;
/// How long a skill may lie idle before it counts as unused.
const IDLE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Fewer failures or loads than this say nothing yet.
const ENOUGH: u64 = 3;
/// The statuses with which a script asks for `--yes`, or hands a step over. Neither is a failure.
const PAUSES: [i32; 2] = [3, 4];

#[derive(Deserialize)]
struct Line<'a> {
    v: u64,
    event: Event,
    #[serde(borrow)]
    skill: Cow<'a, str>,
    time: Timestamp,
    status: Option<i32>,
    step: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Run,
    Load,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct SkillUsage {
    pub runs: u64,
    pub failures: u64,
    /// Failures by the step that failed. One before any step, such as a wrong flag, is not here.
    pub failed_steps: BTreeMap<u32, u64>,
    pub loads: u64,
    pub last_used: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Advice {
    Unused,
    OftenFails,
    LoadedNotRun,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub skills: BTreeMap<String, SkillUsage>,
    /// The lines that were skipped as damaged, or as a newer skillrec's.
    pub skipped: u64,
}

impl Tally {
    pub fn add(&mut self, mut log: impl BufRead) -> io::Result<()> {
        let mut line = Vec::new();
        loop {
            line.clear();
            match log
                .by_ref()
                .take(MOST_LINE_BYTES)
                .read_until(b'\n', &mut line)? as u64
            {
                0 => return Ok(()),
                MOST_LINE_BYTES if !line.ends_with(b"\n") => {
                    self.skipped += log.skip_until(b'\n').map(|_| 1)?
                }
                _ => {
                    let line = common::text::strip_bom_bytes(&line).trim_ascii();
                    self.skipped += u64::from(!line.is_empty() && self.count(line).is_none());
                }
            }
        }
    }

    fn count(&mut self, line: &[u8]) -> Option<()> {
        let line: Line = serde_json::from_slice(line).ok()?;
        let status = match line.event {
            _ if line.v > VERSION => return None,
            Event::Run => Some(line.status?),
            Event::Load => None,
        };
        if !self.skills.contains_key(&*line.skill) {
            skill::name::check(&line.skill)
                .ok()
                .filter(|()| self.skills.len() < MOST_SKILLS)?;
            self.skills
                .insert(line.skill.to_string(), SkillUsage::default());
        }
        let usage = self.skills.get_mut(&*line.skill)?;
        usage.last_used = usage.last_used.max(Some(line.time));
        *if status.is_some() {
            &mut usage.runs
        } else {
            &mut usage.loads
        } += 1;
        if status.is_some_and(|status| status != 0 && !PAUSES.contains(&status)) {
            usage.failures += 1;
            let has_room = |step: &u32| {
                usage.failed_steps.len() < MOST_STEPS || usage.failed_steps.contains_key(step)
            };
            if let Some(step) = line.step.filter(has_room) {
                *usage.failed_steps.entry(step).or_default() += 1;
            }
        }
        Some(())
    }
}

impl SkillUsage {
    /// What its owner should know. A skill without a script is used by being loaded.
    pub fn advice(&self, has_script: bool, now: Timestamp) -> Vec<Advice> {
        let points = [
            (
                Advice::Unused,
                self.last_used
                    .is_none_or(|last| now.duration_since(last) > IDLE),
            ),
            (
                Advice::OftenFails,
                self.failures >= ENOUGH && self.failures * 4 >= self.runs,
            ),
            (
                Advice::LoadedNotRun,
                has_script && self.loads >= ENOUGH && self.runs * 2 < self.loads,
            ),
        ];
        points
            .into_iter()
            .filter_map(|(advice, applies)| applies.then_some(advice))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const VERSION_1: &str = include_str!("sample-1.jsonl");

    fn tally(log: impl AsRef<[u8]>) -> Tally {
        let mut tally = Tally::default();
        tally.add(log.as_ref()).unwrap();
        tally
    }

    #[test]
    fn version_1_is_read_however_it_was_saved_and_damage_is_counted() {
        let last_used = "2026-03-04T09:30:00Z".parse().ok();
        let usage = SkillUsage {
            runs: 2,
            failures: 1,
            failed_steps: [(2, 1)].into(),
            loads: 1,
            last_used,
        };
        assert_eq!(tally(VERSION_1).skills["report"], usage);
        let (long, newer) = ("x".repeat(200_000), VERSION_1.replace("\"v\":1", "\"v\":2"));
        let messy = tally(format!(
            "\u{feff}{}\n{long}\n{newer}{}",
            VERSION_1.replace('\n', "\r\n"),
            &VERSION_1[..50]
        ));
        assert_eq!((&messy.skills["report"], messy.skipped), (&usage, 5));
    }

    #[test]
    fn advice_names_idle_failing_and_abandoned_skills() {
        let now: Timestamp = "2026-03-05T00:00:00Z".parse().unwrap();
        let advice =
            |log: String, has_script, now| tally(log).skills["report"].advice(has_script, now);
        assert_eq!(advice(VERSION_1.into(), true, now), []);
        assert_eq!(advice(VERSION_1.into(), true, now + IDLE), [Advice::Unused]);
        assert_eq!(advice(VERSION_1.repeat(3), true, now), [Advice::OftenFails]);
        assert_eq!(
            advice(
                VERSION_1.replace("\"status\":1", "\"status\":4").repeat(3),
                true,
                now
            ),
            []
        );
        let loads = VERSION_1.replace("\"run\"", "\"load\"");
        assert_eq!(
            (advice(loads.clone(), true, now), advice(loads, false, now)),
            (vec![Advice::LoadedNotRun], vec![])
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_line_is_counted_or_skipped_whatever_byte_is_damaged(at in 0..VERSION_1.len(), byte: u8) {
            let mut log = VERSION_1.as_bytes().to_vec();
            log[at] = byte;
            let lines = log.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count() as u64;
            let tally = tally(log);
            prop_assert_eq!(tally.skills.values().map(|it| it.runs + it.loads).sum::<u64>() + tally.skipped, lines);
        }
    }
}
