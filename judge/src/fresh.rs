//! Fresh values. Each has the recorded shape, and versions and days keep their order.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use crate::forms::{Day, Kind, Length, Period, Style, Version, words_of};
use crate::inputs::{Input, Replaced};
use crate::random::Random;
use crate::renaming::{Move, Renaming};

/// The values of one occasion, as far as they are not the recorded ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct Values {
    /// By flag.
    pub(crate) given: BTreeMap<String, Move>,
    /// Those, the values that they replaced, and the date.
    pub(crate) moves: Vec<Move>,
    pub(crate) renaming: Renaming,
    /// The occasion's day, if the clock moves.
    pub(crate) day: Option<Date>,
}

/// What fresh values must fit.
pub(crate) struct Setting<'a> {
    pub(crate) inputs: &'a [Input],
    pub(crate) today: Date,
    /// Whether the result shows the date.
    pub(crate) is_dated: bool,
    /// The dates that today's replaced.
    pub(crate) earlier_days: &'a [Replaced],
    /// The names of the start state's files, folders, branches and tags.
    pub(crate) names: &'a [String],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Every part of a version moves.
    Leap,
    /// Only the part that moved last time.
    Step,
}

impl Values {
    pub(crate) fn give(&mut self, input: &Input, new: String) {
        let (kind, old) = (input.kind, input.recorded.clone());
        let moved = Move { kind, old, new };
        self.given.insert(input.flag.clone(), moved.clone());
        // The inputs go first, since the first decides what a shared spelling becomes.
        self.moves.insert(self.given.len() - 1, moved);
        self.renaming = Renaming::of(&self.moves);
    }

    fn swap(&mut self, kind: Kind, old: &str, new: String) {
        let old = old.to_owned();
        self.moves.push(Move { kind, old, new });
        self.renaming = Renaming::of(&self.moves);
    }

    pub(crate) fn new_for(&self, old: &str) -> Option<&str> {
        let moved = self.moves.iter().find(|moved| moved.old == old);
        moved.map(|moved| moved.new.as_str())
    }
}

impl Setting<'_> {
    /// Fresh values for the `chosen` inputs and for what they replaced.
    pub(crate) fn renamed(
        &self,
        chosen: &[&Input],
        moves_clock: bool,
        random: &mut Random,
    ) -> Values {
        let months = (26 + random.below(9) as i64..=34).chain(26..=34);
        let day = self.later_day(months);
        let offsets = self.offsets(random);
        let more = 11 + random.below(9) as u64;
        let shifted = |kind, text: &str| match kind {
            Kind::Version => with_parts(text, |at, part| part + offsets[at]),
            Kind::Period => self.shifted(text, day),
            Kind::Number => plus(text, more),
            _ => None,
        };
        let mut values = Values::default();
        for input in shortest_first(chosen) {
            let new = shifted(input.kind, &input.recorded);
            let new = new.unwrap_or_else(|| self.unused(input, &values, None, random));
            values.give(input, new);
            for Replaced { old, .. } in &input.replaced {
                let new = match input.kind {
                    Kind::Checksum => Some(checksum(old, random)),
                    Kind::Number if old.len() < 4 => None,
                    kind => shifted(kind, old),
                };
                new.into_iter()
                    .for_each(|new| values.swap(input.kind, old, new));
            }
        }
        if moves_clock {
            self.move_clock(&mut values, day, |earlier| self.shifted(&earlier.old, day));
        }
        values
    }

    /// Next time's values: the `chosen` inputs move on, and what they replaced becomes last time's value.
    pub(crate) fn next(&self, chosen: &[&Input], pace: Pace, random: &mut Random) -> Values {
        let day = self.later_day(13..=13);
        let mut values = Values::default();
        for input in shortest_first(chosen) {
            let mut replaced = chosen.iter().flat_map(|other| &other.replaced);
            let successor = replaced.find(|replaced| replaced.old == input.recorded);
            let new = match (successor, input.kind) {
                (Some(replaced), _) => Some(replaced.by.clone()),
                (_, Kind::Version) => self.next_version(input, pace),
                (_, Kind::Period) => self.shifted(&input.recorded, day),
                (_, Kind::Number) => plus(&input.recorded, 1),
                _ => None,
            };
            // A name that sorts late shows where a new entry goes.
            let new = new.unwrap_or_else(|| {
                let new = self.unused(input, &values, Some('z'), random);
                with_one_more_word(input, &values, new)
            });
            values.give(input, new);
            for Replaced { old, by } in &input.replaced {
                values.swap(input.kind, old, by.clone());
            }
        }
        self.move_clock(&mut values, day, |earlier| Some(earlier.by.clone()));
        values
    }

    fn move_clock(
        &self,
        values: &mut Values,
        day: Date,
        new: impl Fn(&Replaced) -> Option<String>,
    ) {
        let has_period = values.moves.iter().any(|moved| moved.kind == Kind::Period);
        values.day = (self.is_dated || has_period).then_some(day);
        if self.is_dated {
            values.swap(Kind::Period, &self.today.to_string(), day.to_string());
            for earlier in self.earlier_days {
                new(earlier)
                    .into_iter()
                    .for_each(|new| values.swap(Kind::Period, &earlier.old, new));
            }
        }
    }

    /// Another day of the month, so many months on that no month among the inputs gets shorter.
    fn later_day(&self, mut months: impl Iterator<Item = i64> + Clone) -> Date {
        let periods = self
            .inputs
            .iter()
            .filter_map(|it| Period::read(&it.recorded));
        let firsts: Vec<Date> = periods.map(|(period, _)| period.first).collect();
        let is_as_long = |&count: &i64| {
            let days = |date: Date| date.days_in_month();
            firsts
                .iter()
                .all(|&first| days(first.saturating_add(count.months())) >= days(first))
        };
        let count = months.clone().find(is_as_long).or(months.next());
        let day = self
            .today
            .saturating_add(count.unwrap_or_default().months());
        day.saturating_add(if day.day() > 20 { -7 } else { 7 }.days())
    }

    /// The period that is to `day` what the one in `text` is to today, spelled alike.
    fn shifted(&self, text: &str, day: Date) -> Option<String> {
        let (period, format) = Period::read(text)?;
        let number = |date: Date| {
            let months = i64::from(date.year()) * 12 + i64::from(date.month()) - 1;
            match period.length {
                Length::Day => date.duration_since(Date::ZERO).as_hours() / 24,
                Length::Month => months,
                Length::Quarter => months / 3,
                Length::Year => months / 12,
            }
        };
        let later = period.later(number(day) - number(self.today))?;
        later.spell(Day::First, format)
    }

    /// What is added to each part of every version. A part that is 0 in all stays, since `0.x` and `x.0` mean something.
    fn offsets(&self, random: &mut Random) -> [u64; 4] {
        let versions = self
            .inputs
            .iter()
            .filter_map(|it| Version::read(&it.recorded));
        let versions: Vec<Vec<u64>> = versions.map(|version| version.order()).collect();
        std::array::from_fn(|at| {
            let is_zero = versions
                .iter()
                .all(|it| it.get(at).is_none_or(|&part| part == 0));
            if is_zero {
                0
            } else {
                [2, 12, 2, 2][at] + random.below(7) as u64
            }
        })
    }

    fn next_version(&self, input: &Input, pace: Pace) -> Option<String> {
        let version = Version::read(&input.recorded)?;
        let parts = version.order();
        let old = input.replaced.iter().find_map(|it| Version::read(&it.old));
        let moved = old.and_then(|old| old.order().iter().zip(&parts).position(|(a, b)| a != b));
        let moved = moved
            .or(parts.iter().rposition(|&part| part > 0))
            .unwrap_or(0);
        // A folder or a branch for the series does not come by itself.
        let is_named = |count: &usize| {
            let series = version.numbers[..*count].join(".");
            self.names
                .iter()
                .any(|name| crate::forms::holds(name, &series))
        };
        let kept = (2..parts.len()).rfind(is_named).unwrap_or(0);
        with_parts(&input.recorded, |at, part| {
            part + u64::from(if pace == Pace::Leap {
                at >= kept
            } else {
                at == moved
            })
        })
    }

    /// A made-up value that is no other input's, and names nothing. Short names have few others.
    fn unused(
        &self,
        input: &Input,
        others: &Values,
        first: Option<char>,
        random: &mut Random,
    ) -> String {
        const DRAWS: usize = 30;
        let is_taken = |new: &String| {
            self.names.contains(new)
                || self.inputs.iter().any(|it| it.recorded == *new)
                || others.moves.iter().any(|it| it.new == *new)
        };
        let mut draw = || self.made_up(input, others, first, random);
        let free = (0..DRAWS).map(|_| draw()).find(|new| !is_taken(new));
        free.unwrap_or_else(draw)
    }

    /// A value that no arithmetic gives. It begins as the recorded one does, so that it sorts alike, or with `first`.
    fn made_up(
        &self,
        input: &Input,
        others: &Values,
        first: Option<char>,
        random: &mut Random,
    ) -> String {
        let old = input.recorded.as_str();
        if let Ok(mut server) = old.parse::<std::net::SocketAddr>() {
            server.set_port(server.port() ^ 1);
            return server.to_string();
        }
        let following = others.renaming.text(old);
        let range = match input.kind {
            Kind::Checksum => return checksum(old, random),
            // A title that holds a name this time need not do so next time.
            Kind::Name if first.is_some() && old.contains(' ') => 0..old.len(),
            Kind::Name | Kind::Path if following != old => return following,
            Kind::Path | Kind::Address => stem_of(old),
            Kind::Name => self.shared_prefix(old)..old.len(),
            _ => 0..old.len(),
        };
        let mut new = random.scramble(&old[range.clone()]);
        let initial = old[range.clone()].chars().next();
        if let Some(initial) = initial.filter(|it| it.is_ascii_alphabetic() && new.len() > 2) {
            let letter = first.map_or(initial, |first| match initial.is_uppercase() {
                true => first.to_ascii_uppercase(),
                false => first,
            });
            new.replace_range(..1, &letter.to_string());
        }
        match input.kind {
            Kind::Address if following != old => following,
            _ => [&old[..range.start], &new, &old[range.end..]].concat(),
        }
    }

    /// The length of the first words of `name` that a sibling in the start state begins with too.
    fn shared_prefix(&self, name: &str) -> usize {
        let is_shared = |&length: &usize| {
            let mut others = self.names.iter().filter(|other| !other.starts_with(name));
            others.any(|other| other.starts_with(&name[..length]))
        };
        let mut lengths = name.match_indices(['-', '_']).map(|(at, _)| at + 1);
        let length = lengths.rfind(|length| *length < name.len() && is_shared(length));
        length.unwrap_or(0)
    }
}

/// A name of one word stays so, since its spellings would not show which style each place has.
fn with_one_more_word(input: &Input, others: &Values, name: String) -> String {
    let old = &input.recorded;
    let is_own = input.kind == Kind::Name && others.renaming.text(old) == *old;
    let style = Style::ALL.into_iter().find(|style| style.of(old) == *old);
    match style.filter(|_| is_own && (2..4).contains(&words_of(old).len())) {
        Some(style) => style.of(&format!("{name} more")),
        None => name,
    }
}

/// A longer value may hold a shorter one, and then follows it.
fn shortest_first<'a>(inputs: &[&'a Input]) -> Vec<&'a Input> {
    let mut inputs = inputs.to_vec();
    inputs.sort_by_key(|input| input.recorded.len());
    inputs
}

/// Where the last name of a path or an address stands, without its endings.
pub(crate) fn stem_of(path: &str) -> std::ops::Range<usize> {
    let whole = match path.split_once(['?', '#']) {
        Some((address, _)) if address.contains("://") => address,
        _ => path,
    };
    let whole = whole.trim_end_matches('/');
    let name = whole.rsplit('/').next().unwrap_or_default();
    let name = name.trim_start_matches('.');
    let start = whole.len() - name.len();
    start..start + name.find('.').unwrap_or(name.len())
}

fn with_parts(text: &str, new: impl Fn(usize, u64) -> u64) -> Option<String> {
    let version = Version::read(text)?;
    let parts = version.numbers.iter().zip(version.order()).enumerate();
    let parts: Vec<String> = parts
        .map(|(at, (old, part))| as_wide(old, new(at, part)))
        .collect();
    Some([version.prefix, &parts.join("."), version.suffix].concat())
}

fn plus(number: &str, more: u64) -> Option<String> {
    Some(as_wide(
        number,
        number.parse::<u64>().ok()?.checked_add(more)?,
    ))
}

/// `number`, with zeros before it if `like` has them.
pub(crate) fn as_wide(like: &str, number: u64) -> String {
    let width = if like.starts_with('0') { like.len() } else { 0 };
    format!("{number:0width$}")
}

fn checksum(old: &str, random: &mut Random) -> String {
    let other = |c: char| match c {
        '0'..='9' => random.other(b"0123456789", c),
        'A'..='F' => random.other(b"ABCDEF", c),
        _ => random.other(b"abcdef", c),
    };
    old.chars().map(other).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edits::edit;
    use crate::inputs::input;

    fn setting<'a>(inputs: &'a [Input], names: &'a [String]) -> Setting<'a> {
        Setting {
            inputs,
            today: Date::constant(2026, 12, 31),
            is_dated: true,
            earlier_days: &[],
            names,
        }
    }

    #[test]
    fn fresh_values_keep_their_shape_and_their_relations() {
        let edits = [edit("v = 7.2.3\n", "v = 7.2.4\n")];
        let recorded = [
            "7.2.4",
            "7.2",
            "2026-12",
            "out/2026-12.csv",
            "clap_mangen",
            "8d104c26a1",
            "https://example.org/ann/tool",
            "Draws a chart from a table.",
        ];
        let inputs = recorded.map(|value| input(value, value, &edits));
        let names = ["clap_derive".to_owned(), "clap_mangen".to_owned()];
        for seed in 0..100 {
            let chosen: Vec<_> = inputs.iter().collect();
            let values = setting(&inputs, &names).renamed(&chosen, true, &mut Random(seed));
            let new = |old| values.new_for(old).unwrap();
            for old in recorded {
                assert_ne!(new(old), old);
                assert_eq!(Kind::of(new(old)), Kind::of(old), "{}", new(old));
            }
            let order = |old| Version::read(new(old)).unwrap().order();
            assert_eq!(order("7.2.4")[..2], order("7.2"));
            assert_eq!(order("7.2.4")[2], order("7.2.3")[2] + 1);
            assert_eq!(
                new("out/2026-12.csv"),
                format!("out/{}.csv", new("2026-12"))
            );
            assert!(new("clap_mangen").starts_with("clap_m"));
            let day = values.day.unwrap();
            assert!(day.to_string().starts_with(new("2026-12")));
            assert!(day.year() > 2026 && day.month() != 12 && day.days_in_month() == 31);
        }
    }

    #[test]
    fn next_time_a_series_with_a_folder_stays_and_the_old_value_is_last_times() {
        let inputs = [input("--to", "7.2.4", &[edit("7.2.3\n", "7.2.4\n")])];
        let next = |names: &[String], pace| {
            let values = setting(&inputs, names).next(&[&inputs[0]], pace, &mut Random(1));
            values.renaming.text("7.2.3 7.2.4")
        };
        assert_eq!(next(&[], Pace::Leap), "7.2.4 8.3.5");
        assert_eq!(next(&[], Pace::Step), "7.2.4 7.2.5");
        assert_eq!(next(&["7.2".into()], Pace::Leap), "7.2.4 7.2.5");
    }
}
