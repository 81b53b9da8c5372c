//! From a recorded outcome, and replays of it, to an expected one.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use snapshot::Change;

use super::compare::answer;
use super::mask::{self, Given, Masker, Matcher};
use super::{Expected, Item, Observed, text};
use crate::replay::Start;

/// How many of a replay's items are tried as the partner of one with a random name.
const MOST_CANDIDATES: usize = 16;

/// What the steps were given. A value that is found here may be data, however much it looks like the clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub start: Option<&'a Start>,
    /// Further files in the start's store: a case's own, those that stand-ins supply, and captured outside inputs.
    pub before: &'a [Change],
    /// The commands, and the output of stand-ins.
    pub text: &'a str,
    pub time_zone: &'a str,
}

/// `value`, which arose in `truth`, in the form of an expected result.
pub fn pattern(value: &str, truth: &Observed, inputs: &Inputs) -> String {
    Masker::new(Matcher::of(truth, inputs.time_zone), &Given::new(inputs))
        .mask(&text::escape(value.as_bytes()))
}

/// Call this between two replays to learn from. Within one second they would agree on whatever comes from the clock.
/// With a pinned clock, use [`crate::replay::Pins::later`] instead.
pub fn wait_for_another_second(earlier: &Observed) {
    let left = (earlier.ended.as_second() + 1) * 1000 + 50 - Timestamp::now().as_millisecond();
    std::thread::sleep(Duration::from_millis(left.clamp(0, 1050).unsigned_abs()));
}

/// A replay, and those of its items that no item of the recording has been paired with.
struct Replay<'a> {
    masker: Masker<'a>,
    left: BTreeMap<String, &'a Item>,
}

impl Expected {
    /// [`Self::learn_from`] with no known inputs.
    pub fn learn(truth: &Observed, replays: &[Observed]) -> Self {
        Self::learn_from(truth, replays, &Inputs::default())
    }

    /// What `truth` holds, with the narrowest masks that its time, its folders and its `replays` call for.
    /// Those are runs of the same steps; it takes two to show that a value is random.
    pub fn learn_from(truth: &Observed, replays: &[Observed], inputs: &Inputs) -> Self {
        let given = Given::new(inputs);
        let masker = |run| Masker::new(Matcher::of(run, inputs.time_zone), &given);
        let own = masker(truth);
        let paths = masked_paths(truth, &own);
        let mut runs: Vec<_> = replays
            .iter()
            .map(|run| Replay::new(run, masker(run)))
            .collect();
        let mut partners: Vec<Vec<_>> = (truth.outcome.items.values().zip(&paths))
            .map(|(item, path)| {
                runs.iter_mut()
                    .map(|run| run.left.remove(path).or_else(|| run.take(&item.path)))
                    .collect()
            })
            .collect();
        let mut items = Vec::new();
        for ((item, mut path), partners) in
            truth.outcome.items.values().zip(paths).zip(&mut partners)
        {
            if partners.iter().all(Option::is_none) {
                *partners = pair_by_shape(item, &own, &mut runs);
            }
            let paired = || {
                partners
                    .iter()
                    .zip(&runs)
                    .filter_map(|(item, run)| Some(((*item)?, &run.masker)))
            };
            if paired().any(|(other, masker)| !masker.matcher.fits(&path, &other.path)) {
                let others: Vec<_> = paired()
                    .map(|(other, masker)| (&*other.path, masker))
                    .collect();
                path = mask::line_pattern((&item.path, &own), &others).unwrap_or(path);
            }
            let texts: Vec<_> = paired()
                .map(|(other, masker)| (&*other.text, masker))
                .collect();
            let others: Vec<_> = paired().map(|(other, _)| other).collect();
            let random = mask::random::learn(item, &others);
            items.push(Item {
                path,
                text: random.unwrap_or_else(|| mask::learn((&item.text, &own), &texts)),
                ..*item
            });
        }
        let answers: Vec<_> = replays.iter().map(answer).collect();
        let answers: Vec<_> = answers
            .iter()
            .zip(&runs)
            .filter_map(|(text, run)| Some((text.as_deref()?, &run.masker)))
            .collect();
        let answer = answer(truth).map(|text| mask::learn((&text, &own), &answers));
        Self {
            items,
            answer,
            time_zone: inputs.time_zone.into(),
        }
    }
}

/// The paths of a run's items, masked in one pass.
fn masked_paths(run: &Observed, masker: &Masker) -> Vec<String> {
    let paths: String = run
        .outcome
        .items
        .values()
        .flat_map(|item| [&item.path, "\n"])
        .collect();
    masker.mask(&paths).lines().map(String::from).collect()
}

impl<'a> Replay<'a> {
    fn new(run: &'a Observed, masker: Masker<'a>) -> Self {
        Self {
            left: masked_paths(run, &masker)
                .into_iter()
                .zip(run.outcome.items.values())
                .collect(),
            masker,
        }
    }

    fn take(&mut self, path: &str) -> Option<&'a Item> {
        self.left
            .remove(path)
            .or_else(|| self.left.remove(&self.masker.mask(path)))
    }
}

/// For an item with a random name: in each replay, one whose name and content have the same shape.
fn pair_by_shape<'a>(item: &Item, own: &Masker, runs: &mut [Replay<'a>]) -> Vec<Option<&'a Item>> {
    let skeleton = |path: &str| path.replace(|c: char| c.is_ascii_alphanumeric(), "");
    // A random name may hold any signs, so a file of the same folder and ending will do too.
    let frame = |path: &str| {
        (
            Path::new(path).parent().map(Path::to_owned),
            Path::new(path).extension().map(OsStr::to_owned),
        )
    };
    let is_alike =
        |path: &str| skeleton(path) == skeleton(&item.path) || frame(path) == frame(&item.path);
    let keys = runs.iter().map(|run| {
        let alike = run
            .left
            .iter()
            .filter(|(_, other)| other.form == item.form && is_alike(&other.path));
        let shared = |other: &Item| {
            let front = item
                .path
                .bytes()
                .zip(other.path.bytes())
                .take_while(|(one, other)| one == other)
                .count();
            (
                other.text == item.text,
                other.path.rsplit('/').next() == item.path.rsplit('/').next(),
                front,
            )
        };
        alike
            .take(MOST_CANDIDATES)
            .max_by_key(|(_, other)| shared(other))
            .map(|(key, _)| key.clone())
    });
    let Some(keys) = keys.collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let paths: Vec<_> = keys
        .iter()
        .zip(&*runs)
        .map(|(key, run)| (&*run.left[key].path, &run.masker))
        .collect();
    if mask::line_pattern((&item.path, own), &paths).is_none() {
        return Vec::new();
    }
    keys.iter()
        .zip(runs)
        .map(|(key, run)| run.left.remove(key))
        .collect()
}
