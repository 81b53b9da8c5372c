//! Secrets that the structure of a text points to: an element, a pair of name and value, a column, a cookie.
//!
//! The text may be a fragment, such as a command's output, and a secret's exact bytes must be known. So no document is
//! parsed whole: each name that speaks of a secret is found first, and only what stands around it is read.

mod columns;
mod cursor;
mod kubernetes;
mod values_of_names;
mod web;

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{self, Name};
use super::{Candidate, built_in, values};

/// The ends of names, each from the part of it that may speak of a secret.
fn stems(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static STEM: LazyLock<Regex> =
        LazyLock::new(|| built_in(&format!(r"(?:{})[\w.-]*", names::STEMS)));
    super::find_in_any_case(&STEM, text)
}

/// How sure it is that a place holds a setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Context {
    /// A field of a settings file, whose value is just that.
    Field,
    /// Source code or prose, where a test's `hunter22` or the word `base64` may stand in the same place.
    Loose,
}

pub(super) fn find(text: &[u8], candidates: &mut Vec<Candidate>) {
    values_of_names::find(text, candidates);
    columns::find(text, candidates);
    kubernetes::find(text, candidates);
    web::find(text, candidates);
}

/// The candidate for a value that belongs to `name`.
fn candidate(text: &[u8], name: &str, range: Range<usize>, context: Context) -> Option<Candidate> {
    let value = str::from_utf8(&text[range.clone()])
        .ok()
        .filter(|value| values::is_literal(value))?;
    let variable = names::variable(name);
    let is_made_up =
        values::is_mixed(value) && !values::is_version(value) && !value.starts_with('/');
    let convincing = match (names::classify(name), context) {
        (Name::Secret, _) if values::is_generated(value) => true,
        (Name::Secret, Context::Field) => {
            is_made_up || (variable.contains("PASS") && values::is_passphrase(value))
        }
        (Name::Secret, Context::Loose) => is_made_up && !values::is_words(value),
        (Name::Doubtful, Context::Field) if ["PWD", "PASS"].contains(&&*variable) => {
            is_made_up && !values::is_words(value)
        }
        (Name::Doubtful, _) => values::is_generated(value) && !values::is_hash_or_uuid(value),
        (Name::Key | Name::Ordinary, _) => false,
    };
    Some(Candidate {
        range,
        kind: "named secret",
        variable,
        convincing,
    })
}
