//! Carries a sample of a large input, with the result that the recorded commands give on it.

use std::collections::BTreeMap;

use serde_json::Value;
use snapshot::{Change, Entry, Hash, RelPath};

use super::choice::{Choice, Part, Place};
use super::whole::WholeCase;
use super::{Cutter, SCRIPT};
use crate::Result;
use crate::outcome::Expected;

/// A file, or the like files of one folder, of more bytes than this.
const LARGE: u64 = 64_000;
/// Above this, the cases that have no result for the sample are left out, and below it the sample is.
const TOO_LARGE: u64 = 300_000;
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 10;
/// About this many lines from the middle stay.
const OTHER_LINES: usize = 100;
const FIRST_ELEMENTS: usize = 20;
const FIRST_FILES: usize = 5;

impl Cutter<'_> {
    pub(super) fn has_large_input(&self) -> bool {
        let (first, start) = (&self.cases[0], self.cases[0].start());
        let is_large = |place: &Place| {
            start
                .get(place)
                .is_some_and(|entry| self.is_large(&place.path, entry))
        };
        first.read.iter().any(is_large) || !self.surplus_files(first.read.iter()).is_empty()
    }

    fn is_large(&self, path: &RelPath, entry: &Entry) -> bool {
        entry.size() > LARGE && !self.cases[0].abridged.contains_key(path)
    }

    /// Of each large group of like files in one folder, all but the first few.
    fn surplus_files<'p>(&self, places: impl Iterator<Item = &'p Place>) -> Vec<Part> {
        let (start, mut groups) = (self.cases[0].start(), BTreeMap::<_, Vec<_>>::new());
        for (place, entry) in places.filter_map(|place| Some((place, start.get(place)?))) {
            let path = place.path.as_path();
            groups
                .entry((place.root, path.parent(), path.extension()))
                .or_default()
                .push((place, entry.size()));
        }
        let is_large = |group: &Vec<(_, u64)>| {
            group.len() > 2 * FIRST_FILES
                && group.iter().map(|(_, size)| size).sum::<u64>() > 2 * LARGE
        };
        let surplus = groups
            .into_values()
            .filter(is_large)
            .flat_map(|group| group.into_iter().skip(FIRST_FILES));
        surplus
            .flat_map(|(place, _)| [Part::Name(place.clone()), Part::Content(place.clone())])
            .collect()
    }

    /// `choice` with samples, and the cases with their results on those. Where that fails, all stays as it is.
    pub(super) fn sample(&mut self, choice: Choice) -> Result<Choice> {
        let surplus = self.surplus_files(choice.places().filter(|place| choice.has_content(place)));
        let bytes = self.bytes(&self.cases[0], &choice);
        let is_possible = choice.real_git.is_none() && !self.cutting.keeps_all_files;
        if !is_possible || bytes <= LARGE || !self.cases.iter().all(|case| case.behaviour.passes())
        {
            return Ok(choice);
        }
        let sampled = Choice {
            samples: true,
            ..choice.without(&surplus)
        };
        let originals: Vec<_> = self
            .cases
            .iter()
            .map(|case| case.case.expected.clone())
            .collect();
        let mut unfit = Vec::new();
        for at in 0..self.cases.len() {
            if !self.fit(at, &choice, &sampled)? {
                unfit.push(at);
                if at == 0 || bytes <= TOO_LARGE {
                    let cases = self.cases.iter_mut().zip(originals);
                    cases.for_each(|(case, expected)| case.case.expected = expected);
                    return Ok(choice);
                }
            }
        }
        for at in unfit.into_iter().rev() {
            self.left_out.push(self.cases.remove(at).case.name);
        }
        let note = "the tests carry a sample of a large input, and expect what the recorded commands give on it";
        self.notes.push(note.into());
        Ok(sampled)
    }

    /// Gives a case its result on the sample, and says whether the skill gives that too.
    fn fit(&mut self, at: usize, choice: &Choice, sampled: &Choice) -> Result<bool> {
        if self.is_same(&self.cases[at], sampled)? {
            return Ok(true);
        }
        let Some(expected) = self.recorded_result(&self.cases[at], choice, sampled)? else {
            return Ok(false);
        };
        self.cases[at].case.expected = Some(expected);
        self.is_same(&self.cases[at], sampled)
    }

    /// What the recorded commands, with the case's values, give on the sample. They count only if they give the
    /// case's own result on the whole input.
    fn recorded_result(
        &self,
        case: &WholeCase,
        choice: &Choice,
        sampled: &Choice,
    ) -> Result<Option<Expected>> {
        let Some(original) = case
            .case
            .expected
            .as_ref()
            .filter(|_| !case.case.changes_nothing())
        else {
            return Ok(None);
        };
        let mut recorded = self.cutting.recorded.clone();
        let mut script = recorded.text(SCRIPT).unwrap_or_default().into_owned();
        for [flag, value] in self.cases[0].case.args.as_chunks().0 {
            let mut own = case.case.args.iter().skip_while(|word| *word != flag);
            script = script.replace(value, own.nth(1).unwrap_or(value));
        }
        recorded.0.insert(SCRIPT.into(), skill::File::new(script));
        let staged = |choice| -> Result<_> {
            let mut staged = self.stage(case, choice)?;
            for (path, file) in &recorded.0 {
                let change = Change {
                    path: RelPath::new("recorded")?.join(path)?,
                    before: None,
                    after: Some(self.store().file(&file.content, 0o644)?),
                };
                snapshot::apply(staged.trials.support(), &[change]);
            }
            Ok(staged)
        };
        let call = format!("exec bash \"$SKILLREC_SUPPORT\"/recorded/{SCRIPT} --yes\n");
        let whole = staged(choice)?;
        let job = whole.trials.job(whole.trial(), Some(&call))?;
        if !whole
            .trials
            .run(whole.trial(), &job)?
            .mismatches()
            .is_empty()
        {
            return Ok(None);
        }
        let sample = staged(sampled)?;
        let result = sample.trials.other_result(sample.trial(), &call)?;
        let has_text = |expected: &Expected| expected.texts().any(|(_, text)| text != Some(""));
        Ok(result.filter(|result| has_text(result) || !has_text(original)))
    }

    /// The file itself, unless it is large and text.
    pub(super) fn sample_of(&self, path: &RelPath, entry: &Entry) -> Result<Entry> {
        let Some(hash) = entry.hash().filter(|_| self.is_large(path, entry)) else {
            return Ok(entry.clone());
        };
        let known = || {
            self.samples
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
        };
        if !known().contains_key(hash) {
            let content = self.store().read(hash)?;
            let sample = common::text::is_text(&content).then(|| sample(&content));
            known().insert(*hash, sample);
        }
        let sample = known()[hash].clone();
        sample.map_or(Ok(entry.clone()), |sample| {
            self.with_content(entry, &sample)
        })
    }
}

fn sample(text: &[u8]) -> Vec<u8> {
    if let Ok(mut json @ (Value::Array(_) | Value::Object(_))) = serde_json::from_slice(text) {
        shorten(&mut json);
        return format!("{json:#}\n").into();
    }
    let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
    // A line's own content decides, so that two versions of a file have nearly the same sample.
    let one_in = (lines.len() / OTHER_LINES).next_power_of_two() as u64;
    let is_drawn = |line: &[u8]| {
        let drawn = Hash::of(line)
            .as_bytes()
            .first_chunk()
            .copied()
            .map(u64::from_le_bytes);
        drawn.is_some_and(|drawn| drawn % one_in == 0)
    };
    let mut room = 2 * OTHER_LINES;
    let mut sample = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if at < FIRST_LINES || at + LAST_LINES >= lines.len() {
            sample.extend(*line);
        } else if room > 0 && is_drawn(line) {
            sample.extend(*line);
            room -= 1;
        }
    }
    sample
}

fn shorten(json: &mut Value) {
    match json {
        Value::Array(elements) => {
            elements.truncate(FIRST_ELEMENTS);
            elements.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_keeps_the_header_the_end_and_the_form() {
        let rows: String = (0..5000).map(|row| format!("north,{row}\n")).collect();
        let table = String::from_utf8(sample(format!("region,amount\n{rows}").as_bytes())).unwrap();
        assert!(table.starts_with("region,amount\nnorth,0\n") && table.ends_with("north,4999\n"));
        assert!((60..=230).contains(&table.lines().count()));

        let json = serde_json::json!({"rows": Vec::from_iter(0..5000)}).to_string();
        let json: Value = serde_json::from_slice(&sample(json.as_bytes())).unwrap();
        assert_eq!(json["rows"], serde_json::json!(Vec::from_iter(0..20)));
    }
}
