//! A range of steps, as the user writes it.

use std::str::FromStr;

use super::Fault;

/// Counted from 1, and with both ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Range {
    Between(usize, usize),
    Last(usize),
}

impl Range {
    /// The positions that it names among `count` steps.
    pub(super) fn within(self, count: usize) -> Result<std::ops::Range<usize>, Fault> {
        match self {
            Self::Last(wanted) => Ok(count.saturating_sub(wanted)..count),
            Self::Between(first, _) if first > count => {
                Err(Fault::NoSuchStep { first, last: count })
            }
            Self::Between(first, last) => Ok(first.saturating_sub(1)..last.max(first).min(count)),
        }
    }
}

impl FromStr for Range {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |digits: &str| digits.trim().parse().ok().filter(|number| *number > 0);
        let range = || {
            if let Some(count) = text.strip_prefix("last:") {
                return number(count).map(Self::Last);
            }
            let (first, last) = text
                .split_once("..")
                .or(text.split_once(['-', ':', '–']))
                .unwrap_or((text, text));
            let first = number(first)?;
            let last = if last.is_empty() {
                usize::MAX
            } else {
                number(last)?
            };
            (first <= last).then_some(Self::Between(first, last))
        };
        range().ok_or("write it as 12-30, 12-, 12 or last:20, counting from 1")
    }
}
