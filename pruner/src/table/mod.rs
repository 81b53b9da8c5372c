//! `table.toml` and `clients.toml`, the one place that holds knowledge about programs.

mod arguments;
mod clients;
mod consoles;
mod harms;
mod rules;
mod sql;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use globset::{Glob, GlobSet};
use regex::Regex;
use serde::Deserialize;
use verifier::cases::Language as PackageLanguage;
use verifier::replay::Location;

pub use clients::{Adjustment, Client, Condition, WordEdit};
pub use consoles::{Console, Sign};
pub use harms::Harm;
pub use rules::{Known, Language, Role, Trait, known, look_up, main_call};

/// The script's function that runs another skill's script.
pub const USE_SKILL: &str = "use_skill";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    optional_settings: Vec<String>,
    throwaway_names: Vec<String>,
    pub stopping_words: Vec<String>,
    pub trial_words: Vec<String>,
    glances: Pattern,
    failure_words: Pattern,
    settings_names: Pattern,
    lock_names: Pattern,
    pub remote_shells: Vec<String>,
    pub code_endings: Vec<String>,
    own_variables: Vec<String>,
    pub personal_variables: Vec<String>,
    pub package_folders: BTreeMap<String, PackageLanguage>,
    wrappers: BTreeMap<String, Vec<String>>,
    program_options: BTreeMap<String, String>,
    saving: BTreeMap<String, Pattern>,
    options_before_verb: BTreeMap<String, Vec<String>>,
    environment: BTreeMap<String, Vec<String>>,
    settings: BTreeMap<String, BTreeMap<String, String>>,
    pub targets: BTreeMap<String, BTreeMap<String, String>>,
    pub lookups: Lookups,
    pub sturdier: Vec<Addition>,
    pub unattended: Vec<Addition>,
    harm: Vec<harms::Rule>,
    console: Vec<Console>,
    rule: Vec<rules::Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookups {
    pub latest_tag: String,
    pub current_branch: String,
}

/// Words to add to a call.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub what: String,
    call: String,
    unless: Pattern,
    pub add: String,
    pub message: Option<String>,
}

/// A regular expression that is compiled when it is first needed.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
struct Pattern(String, OnceLock<Regex>);

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("table.toml")).expect("a test reads it"));

static OPTIONAL_SETTINGS: LazyLock<GlobSet> = LazyLock::new(|| {
    let globs = TABLE
        .optional_settings
        .iter()
        .map(|glob| Glob::new(glob).expect("a test reads them"));
    GlobSet::new(globs.collect::<Vec<_>>()).expect("a test reads them")
});

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self(source, OnceLock::new())
    }
}

impl Pattern {
    fn regex(&self) -> &Regex {
        self.1
            .get_or_init(|| Regex::new(&self.0).expect("a test compiles each"))
    }

    fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }
}

impl Addition {
    pub fn is_about(&self, known: &Known) -> bool {
        let words = [known.call.program()]
            .into_iter()
            .chain(known.call.arguments().iter().map(|word| word.text.as_str()));
        words
            .take(self.call.split(' ').count())
            .eq(self.call.split(' '))
    }

    /// Where in its line `known` gets the words, if it lacks them.
    pub fn place(&self, known: &Known) -> Option<usize> {
        let lacks_them = self.is_about(known) && !self.unless.is_match(&known.arguments());
        lacks_them.then(|| known.call.words[self.call.split(' ').count() - 1].range.end)
    }
}

fn fits_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| {
        pattern
            .strip_suffix('*')
            .map_or(pattern == name, |start| name.starts_with(start))
    })
}

/// Whether `program` obeys the environment variable `name`. The program `*` stands for all.
pub fn is_steered_by(program: &str, name: &str) -> bool {
    TABLE
        .environment
        .get(program)
        .is_some_and(|patterns| fits_any(patterns, name))
}

/// Whether every replay sets this variable for itself.
pub fn is_own_variable(name: &str) -> bool {
    fits_any(&TABLE.own_variables, name)
}

/// Whether programs look here in case the user has settings of their own.
pub fn is_optional_setting(location: &Location) -> bool {
    let text = location.to_string();
    let path = std::path::Path::new(&text);
    // `~/.config` alone is optional, and what lies in it only if it is listed too.
    let is_container = |above: &std::path::Path| {
        TABLE
            .optional_settings
            .iter()
            .any(|glob| glob.starts_with(&format!("{}/", above.display())))
    };
    OPTIONAL_SETTINGS.is_match(path)
        || path
            .ancestors()
            .skip(1)
            .any(|above| OPTIONAL_SETTINGS.is_match(above) && !is_container(above))
}

/// Whether the file at `path` in the home has a name like those of programs' settings.
pub fn is_named_like_settings(path: &std::path::Path) -> bool {
    let path = path.to_string_lossy();
    TABLE.settings_names.is_match(&path) && !TABLE.lock_names.is_match(&path)
}

/// Whether a person makes this call only to get their bearings.
pub fn is_glance(known: &Known) -> bool {
    let call = format!("{} {}", known.call.program(), known.arguments());
    TABLE.glances.is_match(call.trim_end())
}

/// Whether a program that printed this has given up.
pub fn tells_of_failure(output: &str) -> bool {
    TABLE.failure_words.is_match(output)
}

/// Whether a file with this name was plainly not meant to stay: `try2.txt`, `sales.tmp`.
pub fn is_throwaway(name: &str) -> bool {
    let name = name.to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let mut words = stem
        .split(['-', '_', '.'])
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let last = words.rfind(|word| word.len() > 1).unwrap_or_default();
    TABLE
        .throwaway_names
        .iter()
        .any(|throwaway| throwaway == last || throwaway == ending)
}

/// What a value that follows `lead` means to `program`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// A setting with this name, which a person would tune.
    Named(&'static str),
    /// A part of the data's layout.
    Layout,
}

pub fn setting(program: &str, lead: &str) -> Option<Setting> {
    let settings = TABLE.settings.get(program)?;
    let name = settings.get(lead).or(settings.get("*"))?;
    Some(if name.is_empty() {
        Setting::Layout
    } else {
        Setting::Named(name)
    })
}
