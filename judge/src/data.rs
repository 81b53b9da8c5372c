//! The one generator of other data: lines, tables and JSON with more rows or fewer.
//!
//! The data stays ordinary. Two sound programs may well disagree about an empty table, a repeated id or a huge number.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::Date;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::forms::Period;
use crate::fresh::as_wide;
use crate::random::Random;

/// How many rows serve as models for new ones, and in how many columns new keys are tried.
const MODELS: usize = 4;
const COLUMNS: usize = 4;
const LONGEST_NUMBER: usize = 9;

/// A number by itself. One in a time, a version or a word is left alone.
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.:/-]*[0-9][\w.:/-]*").expect("a valid pattern"));
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{L}{2,}").expect("a valid pattern"));

pub(crate) struct Generator {
    pub(crate) random: Random,
    /// The numbers that the commands compare with. New rows lie at each, and on both sides.
    pub(crate) limits: Vec<u64>,
    /// Whether rows that come sorted must stay so.
    pub(crate) keeps_order: bool,
}

/// A row's fields, and what stands between them.
struct Row {
    fields: Vec<String>,
    separator: &'static str,
}

impl Generator {
    pub(crate) fn plain(random: Random) -> Self {
        Self {
            random,
            limits: Vec::new(),
            keeps_order: true,
        }
    }

    /// A JSON document that has lost the first of its records, and gained others and a key.
    pub(crate) fn moved_on(&mut self, text: &str) -> Option<String> {
        let mut json = document(text)?;
        let has_records = |rows: &&mut Vec<Value>| rows.len() > 1 && rows[0].is_object();
        if let Some(rows) = rows_of(&mut json).filter(has_records) {
            let mut new = self.more_values(rows);
            new.dedup();
            rows.remove(0);
            rows.extend(new.into_iter().take(2));
        }
        if let Value::Object(fields) = &mut json {
            let like = fields.values().find(|it| it.is_string()).cloned();
            fields.insert("unrelated".to_owned(), like.unwrap_or(true.into()));
        }
        Some(like_json(text, &json))
    }

    /// `text` with more rows, new keys and other sizes of number. None if it has no rows.
    pub(crate) fn more(&mut self, text: &str) -> Option<String> {
        if let Some(mut json) = document(text) {
            let rows = rows_of(&mut json)?;
            let new = self.more_values(rows);
            rows.extend(new);
            return Some(like_json(text, &json));
        }
        let lines: Vec<&str> = text.lines().collect();
        let values: Option<Vec<Value>> = lines.iter().map(|line| document(line)).collect();
        let new = match values {
            Some(values) => Vec::from_iter(self.more_values(&values).iter().map(Value::to_string)),
            None => self.more_lines(&lines),
        };
        // The first line may be a header. New rows go to both ends, where a careless script loses one.
        let (first, rest) = lines.split_first()?;
        let (early, late) = new.split_at(new.len() / 2);
        let (early, late) = (
            early.iter().map(String::as_str),
            late.iter().map(String::as_str),
        );
        let mut rows: Vec<&str> = early.chain(rest.iter().copied()).chain(late).collect();
        if self.keeps_order && rest.len() > 1 && rest.is_sorted() {
            rows.sort_unstable();
        }
        rows.insert(0, first);
        if self.keeps_order && lines.len() > 2 && lines.is_sorted() {
            rows.sort_unstable();
        }
        (!new.is_empty()).then(|| like_lines(text, &rows))
    }

    fn more_lines(&mut self, lines: &[&str]) -> Vec<String> {
        let body = if lines.len() > 1 { &lines[1..] } else { lines };
        let body: Vec<&str> = body
            .iter()
            .copied()
            .filter(|it| !it.trim().is_empty())
            .collect();
        let is_everywhere = |it: &&str| body.iter().all(|line| line.contains(*it));
        let separator = ["\t", ",", ";", "|"].into_iter().find(is_everywhere);
        let rows = body
            .iter()
            .map(|line| Row::of(line, separator.unwrap_or(" ")));
        let rows: Vec<Row> = rows.collect();
        let fields: Vec<_> = rows.iter().map(|row| row.fields.clone()).collect();
        let new = self.more_rows(&fields).into_iter();
        new.map(|(model, fields)| fields.join(rows[model].separator))
            .collect()
    }

    fn more_values(&mut self, values: &[Value]) -> Vec<Value> {
        let mut values = values.to_vec();
        let texts = |value: &mut Value| {
            let text = |leaf: &mut Value| leaf.as_str().map_or(leaf.to_string(), str::to_owned);
            leaves(value).into_iter().map(text).collect()
        };
        let rows: Vec<Vec<String>> = values.iter_mut().map(texts).collect();
        let filled = |(model, fields): (usize, Vec<String>)| {
            let mut value = values[model].clone();
            for (leaf, field) in leaves(&mut value).into_iter().zip(fields) {
                *leaf = match leaf {
                    Value::String(_) => Value::String(field),
                    _ => serde_json::from_str(&field).unwrap_or(leaf.clone()),
                };
            }
            value
        };
        self.more_rows(&rows).into_iter().map(filled).collect()
    }

    /// New rows, each with the number of the row that it is modelled on.
    fn more_rows(&mut self, rows: &[Vec<String>]) -> Vec<(usize, Vec<String>)> {
        let is_unique = |column: usize| {
            let values: BTreeSet<_> = rows.iter().filter_map(|row| row.get(column)).collect();
            rows.len() > 2 && values.len() == rows.len()
        };
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let unique: Vec<bool> = (0..width.min(100)).map(is_unique).collect();
        let mut taken: BTreeSet<String> = rows.iter().flatten().cloned().collect();
        let models = (0..rows.len()).step_by(rows.len().div_ceil(MODELS).max(1));
        let mut new = Vec::new();
        for (turn, model) in models.clone().enumerate() {
            let row = &rows[model];
            let worded =
                (0..row.len()).filter(|&at| WORD.is_match(&row[at]) && !NUMBER.is_match(&row[at]));
            let keys: Vec<usize> = worded.take(COLUMNS).collect();
            let mut with_key = row.clone();
            if let Some(&at) = keys.get(turn % keys.len().max(1)) {
                with_key[at] = self.other_words(&row[at]);
                if turn % 2 == 1
                    && with_key[at] != row[at]
                    && with_key[at].ends_with(|c: char| c.is_ascii_lowercase())
                {
                    with_key[at] += "lonia";
                }
            }
            // Each key comes a different number of times, so that no ranking has a tie.
            for (copy, like) in [row]
                .into_iter()
                .chain(vec![&with_key; turn + 2])
                .enumerate()
            {
                let mut fields = like.clone();
                for (at, field) in fields.iter_mut().enumerate() {
                    let is_id = unique.get(at) == Some(&true);
                    // A number that repeats may be a code, so some rows keep it.
                    if is_id || copy % 2 == 0 {
                        *field = self.other_field(field, is_id, copy, &mut taken);
                    }
                }
                new.push((model, fields));
            }
        }
        // Without an id, a row may well come twice.
        let has_id = unique.first() == Some(&true)
            && rows[0].first().is_some_and(|it| Period::read(it).is_none());
        if !has_id {
            new.extend(models.map(|model| (model, rows[model].clone())));
        }
        if let Some((model, last)) = rows.iter().enumerate().next_back() {
            let numeric = (0..last.len()).filter(|&at| last[at].trim().parse::<f64>().is_ok());
            let near = |&limit: &u64| [limit + 1, limit, limit.saturating_sub(1)];
            let numbers: Vec<u64> = self.limits.iter().flat_map(near).collect();
            for (at, number) in numeric
                .rev()
                .take(COLUMNS)
                .flat_map(|at| numbers.iter().map(move |it| (at, it)))
            {
                let mut fields = last.clone();
                for (at, field) in fields.iter_mut().enumerate() {
                    if unique.get(at) == Some(&true) {
                        *field = self.other_field(field, true, 1, &mut taken);
                    }
                }
                fields[at] = number.to_string();
                new.push((model, fields));
            }
        }
        new
    }

    /// `field` with other numbers. An id gets a value that is not `taken`.
    fn other_field(
        &mut self,
        field: &str,
        is_id: bool,
        size: usize,
        taken: &mut BTreeSet<String>,
    ) -> String {
        const TRIES: usize = 20;
        let mut other = field.to_owned();
        for attempt in 0..TRIES {
            other = self.other_numbers(field, size + attempt);
            if is_id && other == field && !field.starts_with(|c: char| c.is_ascii_digit()) {
                other = self.other_words(field);
            }
            if other == field || taken.insert(other.clone()) {
                break;
            }
        }
        other
    }

    fn other_numbers(&mut self, field: &str, size: usize) -> String {
        let other = |found: &Captures| {
            if let Some(day) = found[0]
                .parse::<Date>()
                .ok()
                .filter(|it| it.to_string() == found[0])
            {
                let (last, a_year_ago) = (day.last_of_month(), day.saturating_sub(1.year()));
                let days = [last, day, a_year_ago, day, last.saturating_add(1.day())];
                return days[size % days.len()].to_string();
            }
            let (whole, decimals) = found[0].split_at(found[0].find('.').unwrap_or(found[0].len()));
            let is_plain = found[0].parse::<f64>().is_ok() && whole.len() <= LONGEST_NUMBER;
            let is_period = Period::read(whole).is_some();
            match whole.parse::<u64>().ok().filter(|_| is_plain && !is_period) {
                Some(old) => {
                    // Sums get a thousand, but not so many digits that awk rounds them.
                    let factor = match old {
                        ..100 if size >= 2 && !decimals.is_empty() => 30,
                        ..1000 if size % 3 == 2 => 10,
                        _ => 1,
                    };
                    let new = old * factor + 1 + self.random.below(9 + size * 3) as u64;
                    as_wide(if old == 0 { "" } else { whole }, new) + decimals
                }
                None => found[0].to_owned(),
            }
        };
        NUMBER.replace_all(field, other).into_owned()
    }

    /// `field` with another last word, which may begin with any letter. An ending such as `.com` stays.
    fn other_words(&mut self, field: &str) -> String {
        let words = WORD.find_iter(field);
        let Some(word) = words
            .filter(|it| !field[..it.start()].ends_with(['.', '\\']))
            .last()
        else {
            return field.to_owned();
        };
        if ["true", "false", "null"].contains(&word.as_str()) {
            return field.to_owned();
        }
        [
            &field[..word.start()],
            &self.random.scramble(word.as_str()),
            &field[word.end()..],
        ]
        .concat()
    }
}

impl Row {
    fn of(line: &str, separator: &'static str) -> Self {
        let fields = line.split(separator).map(str::to_owned).collect();
        Self { fields, separator }
    }
}

/// `text` with its first rows only. None if it has no more than those.
pub(crate) fn fewer(text: &str) -> Option<String> {
    if let Some(mut json) = document(text) {
        rows_of(&mut json)
            .filter(|rows| rows.len() > 1)?
            .truncate(1);
        return Some(like_json(text, &json));
    }
    let lines: Vec<&str> = text.lines().collect();
    // A line of JSON is no header.
    let kept = if document(lines.first()?).is_some() {
        1
    } else {
        2
    };
    (lines.len() > kept).then(|| like_lines(text, &lines[..kept]))
}

pub(crate) fn document(text: &str) -> Option<Value> {
    let json: Value = serde_json::from_str(common::text::strip_bom(text)).ok()?;
    (json.is_array() || json.is_object()).then_some(json)
}

/// The longest of the outermost lists.
fn rows_of(json: &mut Value) -> Option<&mut Vec<Value>> {
    match json {
        Value::Array(rows) => Some(rows),
        Value::Object(fields) => fields
            .values_mut()
            .filter_map(rows_of)
            .max_by_key(|it| it.len()),
        _ => None,
    }
}

fn leaves(json: &mut Value) -> Vec<&mut Value> {
    match json {
        Value::Array(values) => values.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn like_json(old: &str, json: &Value) -> String {
    match old.trim().contains('\n') {
        true => format!("{json:#}\n"),
        false => format!("{json}\n"),
    }
}

/// `lines` with the line ends of `old`.
fn like_lines(old: &str, lines: &[&str]) -> String {
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(end) + if old.ends_with('\n') { end } else { "" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn generator(seed: u64) -> Generator {
        Generator {
            random: Random(seed),
            limits: vec![50],
            keeps_order: true,
        }
    }

    #[test]
    fn a_table_keeps_its_header_and_gains_days_and_keys_and_sizes() {
        let table = "id,day,region,amount\r\n1,2026-03-01,north,5\r\n2,2026-03-01,south,7\r\n3,2026-03-02,north,1\r\n";
        for seed in 0..50 {
            let more = generator(seed).more(table).unwrap();
            assert!(more.starts_with("id,day,region,amount\r\n") && more.ends_with("\r\n"));
            assert!(
                table
                    .lines()
                    .all(|old| more.lines().any(|line| line == old))
            );
            let rows: Vec<Vec<&str>> = more
                .lines()
                .skip(1)
                .map(|it| it.split(',').collect())
                .collect();
            let column = |at: usize| BTreeSet::from_iter(rows.iter().map(|row| row[at]));
            assert!(column(1).contains("2026-03-31"));
            assert!(column(2).len() > 2 && column(3).is_superset(&["49", "50", "51"].into()));
        }
        assert_eq!(fewer(table).unwrap().lines().count(), 2);
    }

    #[test]
    fn json_stays_json_with_the_same_keys_and_types() {
        let text =
            r#"{"ok": true, "items": [{"sku": "abc", "price": 4.5}, {"sku": "def", "price": 15}]}"#;
        let more: Value = serde_json::from_str(&generator(1).more(text).unwrap()).unwrap();
        let items = more["items"].as_array().unwrap();
        assert!(items.len() > 4 && more["ok"] == true);
        assert!(
            items
                .iter()
                .all(|it| it["sku"].is_string() && it["price"].is_number())
        );
        assert_eq!(
            fewer(text).unwrap(),
            "{\"ok\":true,\"items\":[{\"sku\":\"abc\",\"price\":4.5}]}\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_only_gains_lines(text in r#"[-0-9a-c,.é销" \n]{0,60}"#, seed: u64) {
            if let Some(more) = generator(seed).more(&text) {
                prop_assert!(more.lines().count() > text.lines().count());
            }
            prop_assert!(fewer(&text).is_none_or(|fewer| text.starts_with(&fewer)));
        }
    }
}
