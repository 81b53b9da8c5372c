//! The cells of an Excel workbook: a line for each row.

use std::collections::HashMap;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, datetime};
use roxmltree::Node;

use super::super::LARGEST_TEXT;
use super::Listing;
use super::office::{Parts, above, is, parse};

pub(super) const WORKBOOK: &str = "xl/workbook.xml";
const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// What the cells of all sheets refer to.
struct Shared {
    strings: Vec<String>,
    /// For each style, whether it shows a number as a date.
    is_date: Vec<bool>,
    day_zero: DateTime,
}

pub(super) fn describe(parts: &Parts, listing: &mut Listing) -> Option<()> {
    let xml = |name: &str| parse(name, parts.get(name)?);
    let (workbook, links) = (xml(WORKBOOK)?, xml("xl/_rels/workbook.xml.rels")?);
    let mut targets: HashMap<_, _> = links
        .descendants()
        .filter_map(|link| link.attribute("Id").zip(link.attribute("Target")))
        .collect();
    let from_1904 = |node: Node| matches!(node.attribute("date1904"), Some("1" | "true"));
    let strings = xml("xl/sharedStrings.xml").map(|it| all(it.root(), "si").map(string).collect());
    let shared = Shared {
        strings: strings.unwrap_or_default(),
        is_date: xml("xl/styles.xml")
            .map(|it| date_styles(it.root()))
            .unwrap_or_default(),
        day_zero: match workbook.descendants().any(from_1904) {
            true => datetime(1904, 1, 1, 0, 0, 0, 0),
            false => datetime(1899, 12, 30, 0, 0, 0, 0),
        },
    };
    for sheet in all(workbook.root(), "sheet") {
        let id = sheet.attributes().find(|it| it.name() == "id")?;
        let target = targets.remove(id.value())?;
        let name = target
            .strip_prefix('/')
            .map_or_else(|| format!("xl/{target}"), str::to_owned);
        let mut lines = String::new();
        for row in all(xml(&name)?.root(), "row") {
            for cell in row.children().filter(|node| is(*node, &["c"])) {
                lines += &shared.cell(cell)?;
                // One long shared string may fill every cell.
                if lines.len() > LARGEST_TEXT || listing.is_full() {
                    return None;
                }
            }
            if lines.ends_with('\t') {
                lines.pop();
                lines.push('\n');
            }
        }
        listing.heading(&format!("sheet {}", sheet.attribute("name")?));
        listing.lines(&lines);
    }
    Some(())
}

fn all<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |node| is(*node, &[name]))
}

/// Without the reading aids that Japanese text may have above it.
fn string(holder: Node) -> String {
    let runs = all(holder, "t").filter(|run| above(*run, &["rPh"]).is_none());
    runs.filter_map(|run| run.text()).collect()
}

fn date_styles(styles: Node) -> Vec<bool> {
    let own: HashMap<_, _> = all(styles, "numFmt")
        .filter_map(|format| {
            format
                .attribute("numFmtId")
                .zip(format.attribute("formatCode"))
        })
        .collect();
    let is_date = |style: Node| {
        let id = style.attribute("numFmtId").unwrap_or_default();
        match own.get(id) {
            Some(code) => {
                // Quotes and brackets hold literal text, colours and currencies.
                let mut codes = code.split(['"', '[', ']']).step_by(2);
                codes.any(|code| code.contains(['y', 'Y', 'd', 'D']))
            }
            None => matches!(id.parse(), Ok(14..=17 | 22 | 27..=31 | 57 | 58)),
        }
    };
    let of_cells = all(styles, "cellXfs")
        .next()
        .into_iter()
        .flat_map(|list| all(list, "xf"));
    of_cells.map(is_date).collect()
}

impl Shared {
    /// `B2: 5` and a tab, or nothing for an empty cell.
    fn cell(&self, cell: Node) -> Option<String> {
        let child = |name| cell.children().find(|node| is(*node, &[name]));
        let stored = child("v")
            .and_then(|value| value.text())
            .unwrap_or_default();
        let value = match cell.attribute("t") {
            Some("s") if !stored.is_empty() => self
                .strings
                .get(stored.trim().parse::<usize>().ok()?)?
                .clone(),
            Some("inlineStr") => child("is").map(string).unwrap_or_default(),
            None | Some("n") => self.date(cell, stored).unwrap_or_else(|| stored.into()),
            Some(_) => stored.into(),
        };
        let content = match child("f").and_then(|formula| formula.text()) {
            Some(formula) if value.is_empty() => format!("={formula}"),
            Some(formula) => format!("={formula} gives {value}"),
            None if value.is_empty() => return Some(value),
            None => value,
        };
        let place = cell.attribute("r").map(|place| format!("{place}: "));
        Some(format!("{}{content}\t", place.unwrap_or_default()))
    }

    fn date(&self, cell: Node, days: &str) -> Option<String> {
        let style: usize = cell.attribute("s")?.parse().ok()?;
        self.is_date.get(style).filter(|is_date| **is_date)?;
        let seconds = (days.parse::<f64>().ok()? * SECONDS_IN_A_DAY).round();
        let time = self
            .day_zero
            .checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?)
            .ok()?;
        let format = if time.time() == Time::midnight() {
            "%F"
        } else {
            "%F %T"
        };
        Some(time.strftime(format).to_string())
    }
}
