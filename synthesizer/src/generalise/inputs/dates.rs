//! Today's date follows the clock, and any other date or period is one input.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use judge::forms::{Length, Period};
use regex::Regex;

use super::is_replaced;
use crate::generalise::Author;
use crate::generalise::edits::File;
use crate::program::{Kind, Lookup, Source, Value};
use crate::shell::Edge;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"\d{4}年\d{1,2}月(\d{1,2}日)?|\d{4}年第.季度|\d{4}[-_ ]?[Qq][1-4]|Q[1-4] \d{4}",
        r"\d{1,2}[-./]\d{1,2}[-./]\d{4}|\d{4}[-/._]\d{1,2}[-/._]\d{1,2}|\d{4}[-/_]\d+|\d+",
    ];
    let worded =
        r"(\d{1,2} )?(Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]* (\d{1,2}, )?\d{4}";
    Regex::new(&format!("{worded}|{}", patterns.join("|"))).expect("a valid pattern")
});

impl Author<'_> {
    fn today(&self) -> jiff::civil::Date {
        let pins = self
            .example
            .map(|example| example.suite.pins.clone())
            .unwrap_or_default();
        let zone = jiff::tz::TimeZone::get(&pins.time_zone)
            .or_else(|_| jiff::tz::TimeZone::posix(&pins.time_zone));
        zone.unwrap_or(jiff::tz::TimeZone::UTC)
            .to_datetime(pins.clock.unwrap_or(self.recording.started))
            .date()
    }

    pub(super) fn add_today(&mut self) {
        let today = self.today().to_string();
        if !self.spellings().has(&today) {
            self.add(
                Value::new(Kind::Date, &today, Source::Found(Lookup::Today)),
                ["today".to_owned()],
            );
        }
    }

    /// A period is one value, in however many spellings `texts` have it. Its flag takes the plainest that was typed.
    pub(super) fn add_periods(&mut self, texts: &[String], typed: &[String], files: &[File]) {
        let periods = |texts: &[String]| -> Vec<(Period, String)> {
            let found = texts
                .iter()
                .flat_map(|text| DATE.find_iter(text))
                .map(|found| found.as_str());
            let read = found.filter_map(|text| Some((Period::read(text)?.0, text.to_owned())));
            read.filter(|(period, text)| period.length != Length::Year && !is_replaced(text, files))
                .collect()
        };
        let (mut found, typed) = (periods(texts), periods(typed));
        found.sort_by_key(|(period, _)| (std::cmp::Reverse(period.length), period.first));
        let days: BTreeSet<_> = found
            .iter()
            .map(|(period, _)| *period)
            .filter(|it| it.length == Length::Day && it.first != self.today())
            .collect();
        for (period, text) in found {
            let spellings = typed
                .iter()
                .filter(|(other, _)| *other == period)
                .map(|(_, text)| text);
            let standard = period.standard();
            let text = spellings
                .min_by_key(|text| **text != standard)
                .unwrap_or(if texts.len() == 1 { &standard } else { &text });
            if self.spellings().are_in(text)
                && !self
                    .spellings()
                    .find(text)
                    .iter()
                    .all(|(range, _)| range.len() <= 4)
            {
                continue;
            }
            let mut value = Value::new(Kind::Date, text, Source::default());
            let is_yesterday =
                period.length == Length::Day && self.today().yesterday().ok() == Some(period.first);
            value.guess = is_yesterday
                .then_some(Lookup::Yesterday)
                .filter(|_| *text == standard);
            let name = match period.length {
                Length::Day if days.len() == 2 && days.first() == Some(&period) => "start-date",
                Length::Day if days.len() == 2 => "end-date",
                Length::Day => "date",
                Length::Month => "month",
                _ => "quarter",
            };
            let names = [name.to_owned()].into_iter().chain(self.names_for(
                &value,
                text,
                &self.uses(text, Edge::Word),
                files,
            ));
            self.add_guess(value, names.chain(["day".to_owned()]).collect());
        }
    }
}
