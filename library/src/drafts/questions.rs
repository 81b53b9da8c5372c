//! What only the person knows about a draft: whether a value changes next time, and whether a guess
//! always holds.

use std::fmt;

use synthesizer::Report;
use synthesizer::report::{DoubtKind, Parameter};

use super::DraftOptions;

/// More than this would be a form to fill in.
const MOST: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Question {
    /// The script repeats this value.
    Changes(String),
    /// The script requires `flag`, whose recorded `value` was what `guess` describes.
    Guess {
        flag: String,
        value: String,
        guess: String,
    },
}

impl Question {
    /// A doubt keeps a draft from passing, so those come first.
    pub fn about(report: &Report) -> Vec<Self> {
        let is_value = |kind| !matches!(kind, DoubtKind::Body | DoubtKind::Address);
        let doubts = report.doubts.iter().filter(|doubt| is_value(doubt.kind));
        let changes = doubts.filter_map(|doubt| doubt.value.clone().map(Self::Changes));
        let guess = |it: &Parameter| {
            Some(Self::Guess {
                flag: it.flag.clone(),
                value: it.recorded.clone(),
                guess: it.guess.clone()?,
            })
        };
        changes
            .chain(report.parameters.iter().filter_map(guess))
            .take(MOST)
            .collect()
    }

    /// Adds the answer to what the next draft is told. A guess that is denied stays a required
    /// flag.
    pub fn answer(&self, is_yes: bool, options: &mut DraftOptions) {
        match (self, is_yes) {
            (Self::Changes(value), true) => options.params.push(value.clone()),
            (Self::Changes(value), false) => options.fixed.push(value.clone()),
            (Self::Guess { value, .. }, true) => options.confirm.push(value.clone()),
            (Self::Guess { flag, value, .. }, false) => {
                options.params.push(format!("{value}={flag}"))
            }
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changes(value) => write!(f, "Does `{value}` change next time?"),
            Self::Guess { flag, value, guess } => {
                write!(f, "{flag} was `{value}`. Is it always {guess}?")
            }
        }
    }
}
