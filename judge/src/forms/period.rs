//! Days, months, quarters and years, and their spellings.

use std::sync::LazyLock;

use jiff::{Span, ToSpan, civil::Date};
use regex::Regex;

use super::Form;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period {
    pub first: Date,
    pub length: Length,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Length {
    Day,
    Month,
    Quarter,
    Year,
}

/// Which day a form spells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Day {
    First,
    Last,
    /// The first day of the next period.
    Next,
}

const CHINESE: [&str; 12] = [
    "一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二",
];

impl Day {
    pub fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Last => "last",
            Self::Next => "next",
        }
    }
}

impl Length {
    const ALL: [Self; 4] = [Self::Day, Self::Month, Self::Quarter, Self::Year];

    /// The formats that name such a period. The first is the standard one, which a flag takes.
    #[rustfmt::skip]
    pub fn formats(self) -> &'static [&'static str] {
        match self {
            Self::Day => &[
                "%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y.%m.%d", "%Y_%m_%d", "%Y/%-m/%-d",
                "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y",
                "%B %-d, %Y", "%b %-d, %Y", "%-d %B %Y", "%-d %b %Y", "%B %d, %Y", "%b %d, %Y",
                "%d %B %Y", "%d %b %Y", "%b %d %Y",
                "%Y年%-m月%-d日", "%Y年%m月%d日", "%-m月%-d日", "%m月%d日", "%y%m%d",
            ],
            Self::Month => &[
                "%Y-%m", "%Y%m", "%Y/%m", "%Y_%m", "%m/%Y", "%m-%Y", "%B %Y", "%b %Y", "%b-%Y",
                "%Y年%-m月", "%Y年%m月", "%-m月", "%m月", "%K月",
            ],
            Self::Quarter => &[
                "%Y-Q%q", "%YQ%q", "%Y_Q%q", "%Y Q%q", "Q%q %Y", "%Y-q%q", "%Yq%q",
                "%Y年第%q季度", "%Y年第%Q季度", "第%q季度", "第%Q季度", "%Q季度",
            ],
            Self::Year => &["%Y"],
        }
    }

    /// Parts that also stand alone, and that other text may spell by chance.
    fn short_formats(self) -> &'static [&'static str] {
        match self {
            Self::Day => &["%Y-%m", "%m-%d", "%m%d", "%Y"],
            Self::Month => &["%Y.%m", "%B", "%b", "%Y", "%m", "%-m"],
            Self::Quarter => &["Q%q", "q%q", "%Y"],
            Self::Year => &["%y"],
        }
    }

    fn span(self) -> Span {
        match self {
            Self::Day => 1.day(),
            Self::Month => 1.month(),
            Self::Quarter => 3.months(),
            Self::Year => 1.year(),
        }
    }
}

impl Period {
    pub fn day(first: Date) -> Self {
        let length = Length::Day;
        Self { first, length }
    }

    /// The period that `text` names, between 1970 and 2099, and the format that spells it so.
    pub fn read(text: &str) -> Option<(Self, &'static str)> {
        static YEAR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("19[7-9][0-9]|20[0-9]{2}").expect("a valid pattern"));
        if text.len() > 24 || !YEAR.is_match(text) {
            return None;
        }
        let year = YEAR
            .find_iter(text)
            .find_map(|year| year.as_str().parse().ok())?;
        Length::ALL.into_iter().find_map(|length| {
            length.formats().iter().find_map(|&format| {
                let period = Self::candidates(text, format, year, length)
                    .into_iter()
                    .find(|period| period.spell(Day::First, format).as_deref() == Some(text))?;
                Some((period, format))
            })
        })
    }

    /// strptime reads a whole day. The few longer periods of a year are simply tried.
    fn candidates(text: &str, format: &str, year: i16, length: Length) -> Vec<Self> {
        let firsts: Vec<Date> = match length {
            _ if !format.contains("%Y") => Vec::new(),
            Length::Day => Date::strptime(format, text).into_iter().collect(),
            _ => Date::constant(year, 1, 1)
                .series(length.span())
                .take(12)
                .collect(),
        };
        let in_year = firsts.into_iter().filter(|first| first.year() == year);
        in_year.map(|first| Self { first, length }).collect()
    }

    /// `2026-11-03`, `2026-11`, `2026-Q4` or `2026`.
    pub fn standard(self) -> String {
        spell(self.first, self.length.formats()[0])
    }

    /// The period of the same length that is `count` further on.
    pub fn later(self, count: i64) -> Option<Self> {
        let span = self.length.span().checked_mul(count).ok()?;
        let first = self.first.checked_add(span).ok()?;
        Some(Self { first, ..self })
    }

    pub fn spell(self, day: Day, format: &str) -> Option<String> {
        let date = match day {
            Day::First => self.first,
            Day::Last => self.later(1)?.first.yesterday().ok()?,
            Day::Next => self.later(1)?.first,
        };
        Some(spell(date, format))
    }

    pub(super) fn forms(self) -> Vec<(Form, bool)> {
        let of = |day, formats: &'static [&'static str], short| {
            let formats = formats.iter();
            formats.map(move |&format| (Form::Date { day, format }, short))
        };
        let mut forms: Vec<_> = of(Day::First, self.length.formats(), false).collect();
        let days = Length::Day.formats();
        if self.length == Length::Day {
            forms.extend(of(Day::Next, &days[..1], true));
        } else {
            for day in [Day::First, Day::Last, Day::Next] {
                forms.extend(of(day, days, false));
            }
        }
        forms.extend(of(Day::First, self.length.short_formats(), true));
        forms
    }
}

fn spell(date: Date, format: &str) -> String {
    let month = usize::from(date.month().unsigned_abs()) - 1;
    let format = format
        .replace("%K", CHINESE[month])
        .replace("%Q", CHINESE[month / 3]);
    date.strftime(&format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_with_the_year_is_read_back() {
        for standard in ["2024-02-29", "2026-11", "2026-Q4", "2026"] {
            let (period, _) = Period::read(standard).unwrap();
            assert_eq!(period.standard(), standard);
            for format in period.length.formats() {
                let text = period.spell(Day::First, format).unwrap();
                let read = Period::read(&text).map(|(period, _)| period);
                assert_eq!(read, format.contains("%Y").then_some(period), "{text}");
            }
        }
    }
}
