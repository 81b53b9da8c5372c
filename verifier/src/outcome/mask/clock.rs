//! Tells which dates and times are a run's own.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};
use regex::Regex;

use super::compiled;

/// The dates that programs print. A command's own formats are tried too.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y_%m_%d",
    "%Y:%m:%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%m/%d/%y",
    "%Y年%m月%d日",
    "%Y年%-m月%-d日",
];
/// In these, a day of two digits does not show how the first nine are padded, so `%d` stands for all three ways.
const WORDY_DATES: &[&str] = &[
    "%a, %d %b %Y",
    "%a %d %b %Y",
    "%a %b %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%b %d %Y",
    "%d/%b/%Y",
    "%d-%b-%Y",
];
/// Too common to be the clock's unless a time of day follows.
const YEARLESS_DATES: &[&str] = &["%a %b %d", "%b %d"];
/// What may follow a time of day, in this order.
const SUFFIXES: &[&str] = &[" %Z", "%:z", " %z", "%z", " %Y", " %z"];

/// A longer run is sampled from its end.
const MOST_MOMENTS: usize = 200_000;

static TIME_AFTER_DATE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"^(T|, | at |  |[ _:.-]?)([0-9]{1,2}:|[0-9]{2}[._-]?)[0-9]{2}([:._-]?[0-9]{2})?( ?[AP]M)?",
    )
});
static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
    let field = "%[-_]?[YmdHMSFTeybBaAjVGDRIpZzuU]";
    compiled(&format!(
        r#"{field}([^%'"\n(){{}}$|;<>`\\]{{0,4}}{field})*"#
    ))
});
static SHAPES: LazyLock<Vec<(String, Regex, bool)>> = LazyLock::new(|| {
    let padded = |formats: &'static [&str]| {
        formats
            .iter()
            .flat_map(|format| ["%d", "%e", "%-d"].map(|day| format.replace("%d", day)))
    };
    let alone = DATES
        .iter()
        .chain(&["%H:%M:%S", "%s"])
        .map(ToString::to_string)
        .chain(padded(WORDY_DATES));
    let all = alone
        .map(|format| (format, false))
        .chain(padded(YEARLESS_DATES).map(|format| (format, true)));
    all.map(|(format, needs_time)| (format.clone(), compiled(&shape(&format)), needs_time))
        .collect()
});

/// The strftime formats that `commands` hold. One that `printf` could be using is not among them.
pub(crate) fn formats_in(commands: &str) -> BTreeSet<String> {
    let telling = |format: &&str| {
        [
            "%Y", "%F", "%H", "%T", "%y", "%B", "%A", "%G", "%R", "%D", "%m",
        ]
        .iter()
        .any(|field| format.contains(field))
    };
    FORMAT
        .find_iter(commands)
        .map(|found| found.as_str())
        .filter(telling)
        .map(String::from)
        .collect()
}

/// A regular expression for any time in `format`.
pub(crate) fn shape(format: &str) -> String {
    let mut fields = format.split('%');
    let mut pattern = regex::escape(fields.next().unwrap_or_default());
    for field in fields {
        let bare = field.trim_start_matches(['-', '_']);
        let (letter, rest) = bare.split_at_checked(1).unwrap_or_default();
        pattern += match letter {
            _ if field.starts_with('-') => "[0-9]{1,3}",
            _ if field.starts_with(['_', 'e']) => "[ 0-9][0-9]",
            "Y" | "G" => "[0-9]{4}",
            "F" => "[0-9]{4}-[0-9]{2}-[0-9]{2}",
            "T" => "[0-9]{2}:[0-9]{2}:[0-9]{2}",
            "R" => "[0-9]{2}:[0-9]{2}",
            "D" => "[0-9]{2}/[0-9]{2}/[0-9]{2}",
            "s" => "[12][0-9]{9}",
            "j" => "[0-9]{3}",
            "u" => "[0-9]",
            "a" | "b" => "[A-Z][a-z]{2}",
            "A" | "B" => "[A-Z][a-z]{2,8}",
            "p" | "Z" => "[A-Z]{2,5}",
            "z" => "[+-][0-9]{4}",
            _ => "[0-9]{2}",
        };
        pattern += &regex::escape(rest);
    }
    pattern
}

/// How the moments of a window read in one format, by their length.
type Readings = HashMap<usize, HashSet<String>>;

/// The time from a run's start to its end, in its own zone and in UTC.
pub(super) struct Window {
    first: Timestamp,
    last: Timestamp,
    zones: Vec<TimeZone>,
    readings: RefCell<HashMap<(String, i64), Readings>>,
}

/// A date or time in a text.
pub(super) struct Stamp {
    pub(super) range: Range<usize>,
    pub(super) days: i64,
    /// The formats in which it is the run's own time. With none, it is some other time, and no part of it is masked.
    pub(super) formats: Vec<String>,
}

impl Stamp {
    pub(super) fn has_seconds(&self) -> bool {
        self.formats.iter().any(|format| {
            ["%S", "%T", "%s", "%p"]
                .iter()
                .any(|last| format.ends_with(last))
        })
    }
}

impl Window {
    pub(super) fn new(started: Timestamp, ended: Timestamp, time_zone: &str) -> Self {
        let name = time_zone.trim_start_matches(':');
        let own = (!matches!(name, "" | "UTC"))
            .then(|| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok());
        let zones = own.flatten().into_iter().chain([TimeZone::UTC]).collect();
        // The kernel's coarse clock, which stamps files, lags a little.
        let first = started
            .checked_sub(SignedDuration::from_millis(50))
            .unwrap_or(started);
        Self {
            first,
            last: ended,
            zones,
            readings: RefCell::default(),
        }
    }

    /// The lengths of the beginnings of `text` that are a moment of this window.
    pub(super) fn beginnings(&self, format: &str, days: i64, text: &str) -> Vec<usize> {
        let mut cache = self.readings.borrow_mut();
        let readings = cache
            .entry((format.into(), days))
            .or_insert_with(|| self.read(format, days));
        let found = readings.iter().filter(|(length, all)| {
            text.get(..**length)
                .is_some_and(|start| all.contains(start))
        });
        found.map(|(length, _)| *length).collect()
    }

    fn shows(&self, format: &str, days: i64, text: &str) -> bool {
        self.beginnings(format, days, text).contains(&text.len())
    }

    fn read(&self, format: &str, days: i64) -> Readings {
        let step = if ["%S", "%T", "%s"]
            .iter()
            .any(|seconds| format.contains(seconds))
        {
            1
        } else {
            60
        };
        let (first, last) = (self.first.as_second(), self.last.as_second());
        let moments = (first..=last)
            .rev()
            .step_by(step)
            .take(MOST_MOMENTS)
            .chain([first]);
        let mut readings = Readings::new();
        for moment in moments.filter_map(|second| Timestamp::from_second(second).ok()) {
            for zone in &self.zones {
                let shifted = Span::new()
                    .try_days(days)
                    .and_then(|days| moment.to_zoned_datetime(zone.clone()).checked_add(days));
                if let Ok(reading) = shifted.and_then(|time| strtime::format(format, &time)) {
                    readings.entry(reading.len()).or_default().insert(reading);
                }
            }
        }
        readings
    }

    /// The dates and times in `text`, in order and apart. `own` are the commands' formats, and `shifts` the numbers of
    /// days by which they move the clock.
    pub(super) fn stamps(&self, text: &str, own: &[(String, Regex)], shifts: &[i64]) -> Vec<Stamp> {
        let own = own
            .iter()
            .map(|(format, shape)| (format, shape, false, true));
        let usual = SHAPES
            .iter()
            .map(|(format, shape, needs_time)| (format, shape, *needs_time, false));
        let mut found = Vec::new();
        for (format, shape, needs_time, is_own) in own.chain(usual) {
            for date in shape.find_iter(text).filter(|date| date.len() >= 4) {
                if !text[..date.start()].ends_with(|c: char| c.is_ascii_digit()) {
                    found.extend(
                        self.stamp(text, date.range(), format, needs_time, shifts)
                            .map(|stamp| (stamp, is_own)),
                    );
                }
            }
        }
        found.sort_by_key(|(stamp, is_own)| {
            (
                stamp.range.start,
                usize::MAX - stamp.range.end,
                stamp.formats.is_empty(),
                !is_own,
            )
        });
        let mut stamps: Vec<(Stamp, bool)> = Vec::new();
        for (stamp, is_own) in found {
            match stamps.last_mut() {
                // The 5th of May does not show which number is the day, unless a command's own format does.
                Some((last, was_own))
                    if (&last.range, last.days, *was_own) == (&stamp.range, stamp.days, is_own) =>
                {
                    last.formats.extend(stamp.formats);
                }
                Some((last, _)) if last.range.end > stamp.range.start => {}
                _ => stamps.push((stamp, is_own)),
            }
        }
        stamps
            .into_iter()
            .map(|(stamp, _)| stamp)
            .filter(|stamp| !stamp.formats.is_empty())
            .collect()
    }

    fn stamp(
        &self,
        text: &str,
        date: Range<usize>,
        format: &str,
        needs_time: bool,
        shifts: &[i64],
    ) -> Option<Stamp> {
        let read = |range: Range<usize>, mut formats: Vec<String>| {
            let literal = &text[range.clone()];
            let fits = |days| {
                formats
                    .iter()
                    .any(|format| self.shows(format, days, literal))
            };
            let days = std::iter::once(0)
                .chain(shifts.iter().copied())
                .find(|&days| fits(days))
                .unwrap_or(0);
            formats.retain(|format| self.shows(format, days, literal));
            Stamp {
                range,
                days,
                formats,
            }
        };
        let has_time = ["%H", "%T", "%R", "%I", "%s"]
            .iter()
            .any(|field| format.contains(field));
        if let Some(time) = TIME_AFTER_DATE
            .captures(&text[date.end..])
            .filter(|_| !has_time)
        {
            let separator = |part: &str| part.trim_matches(|c: char| c.is_ascii_digit()).to_owned();
            let seconds = time
                .get(3)
                .map_or(String::new(), |seconds| separator(seconds.as_str()) + "%S");
            let half = time
                .get(4)
                .map(|half| if half.len() == 3 { " %p" } else { "%p" });
            let hours = if half.is_some() {
                &["%I", "%-I"][..]
            } else {
                &["%H"]
            };
            let whole = |hour| {
                format!(
                    "{format}{}{hour}{}%M{seconds}{}",
                    &time[1],
                    separator(&time[2]),
                    half.unwrap_or("")
                )
            };
            let stamp = read(
                date.start..date.end + time[0].len(),
                hours.iter().map(whole).collect(),
            );
            // Four bare digits may be a build number after today's date.
            if !stamp.formats.is_empty() || time[2].ends_with(':') || !seconds.is_empty() {
                return Some(stamp);
            }
        }
        let digits_after = text[date.end..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        let ends_well = digits_after == 0 || (has_time && [3, 6, 9].contains(&digits_after));
        (ends_well && !needs_time).then(|| read(date, vec![format.into()]))
    }

    /// The zone and year that follow a time of day at the start of `rest`: each one's length and format.
    pub(super) fn suffixes(&self, mut rest: &str) -> Vec<(usize, &'static str)> {
        let found = SUFFIXES.iter().filter_map(|format| {
            let length = self.beginnings(format, 0, rest).into_iter().max()?;
            rest = &rest[length..];
            Some((length, *format))
        });
        found.collect()
    }

    /// Whether the offset from UTC can change with the season.
    pub(super) fn is_local(&self) -> bool {
        self.zones.len() > 1
    }
}
