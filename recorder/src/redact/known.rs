//! The secrets met so far. Their values are only ever in memory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use skill::secrets::{dummy, is_default_password};

use super::Fingerprints;
use super::forms::Matcher;
use crate::Secret;

/// A log may hold thousands of tokens. Each is replaced where it shows, but only the first are
/// listed, and sought in other forms.
const MOST_SOUGHT: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Met {
    /// In a command or a variable.
    Typed,
    /// In a file or in output.
    Seen,
}

struct Value {
    /// Its place in `Known::secrets`.
    secret: usize,
    met: Met,
    sought: bool,
}

#[derive(Default)]
pub(super) struct Known {
    secrets: Vec<Secret>,
    /// The places in `secrets` of those that are reported.
    listed: BTreeSet<usize>,
    /// And of those whose variable is one that the shell really had.
    held: HashSet<usize>,
    values: HashMap<Vec<u8>, Value>,
    /// Variables that have a value in this part of the recording.
    taken: HashSet<String>,
    /// The last number that was put after each variable.
    numbers: HashMap<String, usize>,
    /// By dummy.
    resumed: HashMap<String, usize>,
    /// The values that are replaced even where nothing marks them.
    sought: Vec<(Vec<u8>, Secret)>,
    matcher: Option<Arc<Matcher>>,
    /// Of the values from an earlier part of the recording that this part has not met yet.
    pub earlier: Fingerprints,
    /// A value was learned that things stored earlier may hold.
    pub behind: bool,
    pub any_typed: bool,
}

impl Known {
    pub fn secrets(&self) -> Vec<Secret> {
        self.listed
            .iter()
            .map(|&secret| self.secrets[secret].clone())
            .collect()
    }

    pub fn dummy(&self, value: &[u8]) -> Option<&str> {
        self.values
            .get(value)
            .map(|value| &*self.secrets[value.secret].dummy)
    }

    pub fn was_typed(&self, value: &[u8]) -> bool {
        self.values
            .get(value)
            .is_some_and(|value| value.met == Met::Typed)
    }

    pub fn resume(&mut self, secrets: &[Secret]) {
        for secret in secrets
            .iter()
            .filter(|secret| !self.taken.contains(&secret.variable))
        {
            self.resumed.extend(
                [dummy(&secret.variable), secret.dummy.clone()]
                    .map(|key| (key, self.secrets.len())),
            );
            self.listed.insert(self.secrets.len());
            self.secrets.push(secret.clone());
        }
    }

    pub fn recognise(&mut self, fingerprints: Fingerprints) {
        self.earlier = fingerprints;
        self.values
            .keys()
            .for_each(|value| drop(self.earlier.take(value)));
    }

    pub fn fingerprints(&self) -> Fingerprints {
        let sought = self.sought.iter();
        self.earlier
            .with(sought.map(|(value, secret)| (&value[..], &*secret.dummy)))
    }

    fn met_earlier(&mut self, value: &[u8]) -> Option<usize> {
        let dummy = self.earlier.take(value)?;
        self.secrets.iter().position(|secret| secret.dummy == dummy)
    }

    /// Returns the value's dummy. A value keeps the dummy that it was first given.
    pub fn learn(&mut self, value: &[u8], variable: &str, met: Met) -> &str {
        let secret = self
            .values
            .get(value)
            .map(|value| value.secret)
            .or_else(|| self.met_earlier(value))
            .unwrap_or_else(|| self.add(variable));
        self.note(value, secret, met);
        &self.secrets[secret].dummy
    }

    /// Learns the value of a shell variable. The user's name for it replaces one that was made up
    /// from its shape.
    pub fn learn_held(&mut self, value: &[u8], name: &str) -> &str {
        self.learn(value, name, Met::Typed);
        let secret = self.values[value].secret;
        if self.held.insert(secret) && self.taken.insert(name.to_owned()) {
            self.secrets[secret].variable = name.to_owned();
            self.behind = true;
        }
        &self.secrets[secret].dummy
    }

    pub fn mark_computed(&mut self, value: &[u8]) {
        if let Some(value) = self
            .values
            .get(value)
            .filter(|value| self.held.contains(&value.secret))
        {
            self.secrets[value.secret].computed = true;
            self.behind = true;
        }
    }

    /// Learns a value together with the way that it was quoted at the prompt.
    pub fn learn_spelled(&mut self, value: &[u8], spelling: &[u8], variable: &str) {
        self.learn(value, variable, Met::Typed);
        self.note(spelling, self.values[value].secret, Met::Typed);
    }

    pub fn built_matcher(&self) -> Option<Arc<Matcher>> {
        self.matcher.clone()
    }

    pub fn build_matcher(&mut self) -> Arc<Matcher> {
        Arc::clone(
            self.matcher
                .get_or_insert_with(|| Arc::new(Matcher::new(&self.sought))),
        )
    }

    fn add(&mut self, wanted: &str) -> usize {
        let wanted: String = wanted
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        let number = self.numbers.entry(wanted.clone()).or_insert(1);
        let mut variable = wanted.clone();
        while !self.taken.insert(variable.clone()) {
            *number += 1;
            variable = format!("{wanted}_{number}");
        }
        self.resumed.remove(&dummy(&variable)).unwrap_or_else(|| {
            self.secrets.push(Secret {
                dummy: dummy(&variable),
                variable,
                computed: false,
            });
            self.secrets.len() - 1
        })
    }

    fn note(&mut self, bytes: &[u8], secret: usize, met: Met) {
        let matters = met == Met::Typed || self.values.len() < MOST_SOUGHT;
        if matters {
            self.listed.insert(secret);
            self.behind |= !self.values.contains_key(bytes);
        }
        let value = self.values.entry(bytes.to_vec()).or_insert(Value {
            secret,
            met,
            sought: false,
        });
        if met == Met::Typed {
            value.met = met;
            self.any_typed = true;
        }
        if !value.sought && matters && stands_out(bytes, met) {
            value.sought = true;
            self.sought
                .push((bytes.to_vec(), self.secrets[secret].clone()));
            self.matcher = None;
            self.behind = true;
        }
    }
}

/// Whether a value can be replaced wherever it occurs. `postgres`, `1234` or the project's name
/// cannot: they are all over code and data for other reasons.
fn stands_out(value: &[u8], met: Met) -> bool {
    let is_word = value
        .iter()
        .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte));
    let shortest = match met {
        _ if value.iter().all(u8::is_ascii_digit) => 8,
        Met::Seen if is_word => 16,
        _ => 6,
    };
    value.len() >= shortest && !is_default_password(value)
}
