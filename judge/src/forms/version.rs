//! Versions, and their parts.

use std::sync::LazyLock;

use regex::Regex;

use super::Form;

/// `v1.4.0-rc1` is the prefix `v`, three numbers, and the suffix `-rc1`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version<'a> {
    pub prefix: &'a str,
    pub numbers: Vec<&'a str>,
    pub suffix: &'a str,
}

impl<'a> Version<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| {
            let suffix = r"[-+][0-9A-Za-z][0-9A-Za-z.+-]*|\.?(?:dev|post|rc|pre|a|b)[0-9]*|";
            Regex::new(&format!(
                r"^(v?)([0-9]{{1,9}}(?:\.[0-9]{{1,9}}){{1,3}})({suffix})$"
            ))
            .expect("a valid pattern")
        });
        let (_, [prefix, numbers, suffix]) = VERSION.captures(text)?.extract();
        Some(Self {
            prefix,
            numbers: numbers.split('.').collect(),
            suffix,
        })
    }

    /// The numbers, to compare versions by.
    pub fn order(&self) -> Vec<u64> {
        self.numbers.iter().flat_map(|part| part.parse()).collect()
    }

    pub(super) fn forms(&self) -> Vec<(Form, bool)> {
        let count = self.numbers.len();
        let parts = |first, last, joint| Form::Parts { first, last, joint };
        let mut forms = vec![(Form::Bare, false)];
        for last in (2..=count).rev() {
            forms.push((parts(1, last, "."), false));
            for joint in ["_", "-"] {
                forms.push((parts(1, last, joint), last < count));
            }
            for joint in [", ", ",", ""] {
                forms.push((parts(1, last, joint), last < 3 || joint.is_empty()));
            }
        }
        forms.extend((1..=count).map(|part| (parts(part, part, ""), true)));
        forms
    }
}
