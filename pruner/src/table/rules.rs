//! Looking a call up among the table's rules.

use std::sync::LazyLock;

use serde::Deserialize;

use super::clients::Reading;
use super::{Client, Pattern, TABLE};
use crate::shell::{Call, Flow, Line, Word};

/// What a program does, from the most harmless to the least. A line has the last role of any of its
/// calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Session,
    Look,
    Editor,
    Setting,
    Job,
    Guard,
    Local,
    Check,
    #[default]
    Unknown,
    Either,
    Fetch,
    Remote,
}

/// The table explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    Moves,
    Loads,
    Declares,
    Removes,
    InPlace,
    Stops,
    Runs,
    Base,
    Shell,
    Waits,
    Idle,
    Brings,
    TakesAll,
    Commits,
    Records,
    Copies,
    Guards,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Sed,
    Pattern,
    Code,
    Sql,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Writes {
    All,
    Last,
}

/// One rule of the table, which explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub(super) names: Vec<String>,
    pub(super) args: Option<Pattern>,
    pub(super) unless: Option<Pattern>,
    reading: Option<Reading>,
    pub role: Role,
    writes: Option<Writes>,
    #[serde(rename = "trait")]
    traits: Vec<Trait>,
    pub quiet: Option<i32>,
    pub language: Option<Language>,
}

static UNKNOWN: LazyLock<Rule> = LazyLock::new(Rule::default);
static ASKS_FOR_HELP: LazyLock<Rule> = LazyLock::new(|| Rule {
    role: Role::Look,
    traits: vec![Trait::Idle],
    ..Rule::default()
});

impl Rule {
    fn fits(&self, program: &str, arguments: &str, reading: Option<Reading>) -> bool {
        (self.names.is_empty() || self.names.iter().any(|name| name == program))
            && (self.reading.is_none() || self.reading == reading)
            && self
                .args
                .as_ref()
                .is_none_or(|args| args.is_match(arguments))
            && !self
                .unless
                .as_ref()
                .is_some_and(|unless| unless.is_match(arguments))
    }
}

/// A call with its wrappers (`env`, `xargs`) and the options before its verb taken off, and what is
/// known about it.
pub struct Known {
    pub call: Call,
    pub rule: &'static Rule,
    /// Whether another program, such as `xargs`, runs it.
    pub is_wrapped: bool,
}

impl Known {
    pub fn has(&self, wanted: Trait) -> bool {
        self.rule.traits.contains(&wanted)
    }

    /// Whether it may reach outside, in a way that the table does not know.
    pub fn may_do_anything(&self) -> bool {
        match self.rule.role {
            Role::Check | Role::Unknown => self.call.program() != super::USE_SKILL,
            Role::Either => !self.has(Trait::Brings),
            _ => false,
        }
    }

    /// Whether it is a program such as `timeout`, which only runs another.
    pub fn is_wrapper(&self) -> bool {
        TABLE.wrappers.contains_key(self.call.program())
    }

    pub(super) fn arguments(&self) -> String {
        self.call
            .arguments()
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The operands and redirections that the call creates, changes or deletes.
    pub fn written(&self) -> Vec<&Word> {
        let redirects = self
            .call
            .redirects
            .iter()
            .filter(|redirect| redirect.flow != Flow::Read);
        let operands: Vec<&Word> = match self.rule.writes {
            Some(Writes::All) => self.call.operands().collect(),
            Some(Writes::Last) => self.call.operands().last().into_iter().collect(),
            None => Vec::new(),
        };
        redirects
            .map(|redirect| &redirect.target)
            // `xargs sed -i /a/d` has its script last, and no file.
            .chain(
                operands
                    .into_iter()
                    .filter(|word| self.language_of(word).is_none()),
            )
            .collect()
    }

    /// Whether it saves a download in a file, by an option or by default.
    pub fn saves(&self) -> bool {
        TABLE
            .saving
            .get(self.call.program())
            .is_some_and(|pattern| pattern.is_match(&self.arguments()))
    }

    /// Whether its program stands in the command itself, after an option or in a here-document.
    pub fn runs_inline_code(&self) -> bool {
        let is_fed = self.call.input.is_some() && self.call.operands().next().is_none();
        let has_option = self
            .call
            .arguments()
            .first()
            .is_some_and(|word| ["-c", "-e"].contains(&word.text.as_str()));
        self.has(Trait::Runs) && self.rule.language.is_some() && (is_fed || has_option)
    }

    fn has_inline_code(&self) -> bool {
        self.call
            .arguments()
            .iter()
            .any(|word| ["-c", "-m", "-e"].contains(&word.text.as_str()))
    }

    /// The file that holds the program, as in `./tool` or `python3 tool.py`.
    pub fn program_file(&self) -> Option<&Word> {
        if let Some(option) = TABLE.program_options.get(self.call.program()) {
            return self
                .call
                .arguments()
                .iter()
                .skip_while(|word| word.text != *option)
                .nth(1);
        }
        match self.has(Trait::Runs) {
            true => self
                .call
                .operands()
                .next()
                .filter(|_| !self.has_inline_code()),
            false => self
                .call
                .words
                .first()
                .filter(|word| word.text.contains('/')),
        }
    }

    /// The language in which `word` of this call is written, if it is code and not a file's name or
    /// a plain value.
    pub fn language_of(&self, word: &Word) -> Option<Language> {
        let (language, words) = (self.rule.language?, self.call.arguments());
        let Some(at) = words.iter().position(|other| other.range == word.range) else {
            let is_fed = self.call.input.as_ref() == Some(&word.range);
            return (is_fed && (language == Language::Sql || self.has(Trait::Runs)))
                .then_some(language);
        };
        let introduces = |word: &Word| {
            let ends = if language == Language::Pattern {
                &['e'][..]
            } else {
                &['e', 'c']
            };
            word.text.starts_with('-') && !word.text.starts_with("--") && word.text.ends_with(ends)
        };
        let is_code = match language {
            Language::Sql => word.text.contains(' '),
            _ if words.iter().any(introduces) => at > 0 && introduces(&words[at - 1]),
            _ if self.has(Trait::Runs) => false,
            Language::Code => {
                word.text.contains(['{', '(', '$', '|', '"']) || word.text.starts_with(['/', '.'])
            }
            _ => self
                .call
                .operands()
                .nth(self.verbs().len())
                .is_some_and(|first| first.range == word.range),
        };
        is_code.then_some(language)
    }

    /// The subcommands after the program's name.
    pub fn verbs(&self) -> Vec<&Word> {
        let is_plain = |word: &&Word| {
            word.text
                .chars()
                .all(|c| c.is_ascii_alphabetic() || c == '-')
                || self.call.program() == super::USE_SKILL
        };
        let is_file = self
            .call
            .words
            .first()
            .is_some_and(|word| word.text.contains('/'));
        let has_verbs = TABLE.options_before_verb.contains_key(self.call.program())
            || !self.has(Trait::Base)
                && !is_file
                && self.rule.language.is_none()
                && self.rule.role > Role::Local;
        let has_verbs = has_verbs
            && !TABLE
                .targets
                .get(self.call.program())
                .is_some_and(|names| names.contains_key(""));
        let depth = if self
            .call
            .operands()
            .next()
            .is_some_and(|word| word.text == "run")
        {
            2
        } else {
            1
        };
        self.call
            .operands()
            .take_while(is_plain)
            .take(if has_verbs { depth } else { 0 })
            .collect()
    }

    /// The program and its subcommand or program file: two calls with one key are attempts at one
    /// thing.
    pub fn key(&self) -> String {
        let file = self.program_file().filter(|_| self.has(Trait::Runs));
        let words = self
            .verbs()
            .into_iter()
            .chain(file)
            .map(|word| word.text.as_str());
        [self.call.program()]
            .into_iter()
            .chain(words)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// The calls of `line` that run, as the table knows them.
pub fn known(line: &Line) -> impl Iterator<Item = Known> {
    line.parsed.running().map(look_up)
}

/// The call that says most about `line`.
pub fn main_call(line: &Line) -> Option<Known> {
    let own = known(line).filter(|known| !known.call.substituted && !known.call.words.is_empty());
    own.reduce(|best, next| {
        if next.rule.role > best.rule.role {
            next
        } else {
            best
        }
    })
}

pub fn look_up(call: &Call) -> Known {
    let mut known = Known {
        call: call.clone(),
        rule: &UNKNOWN,
        is_wrapped: false,
    };
    loop {
        let reading = Client::of(&known.call).and_then(|client| client.reading(&known.call));
        drop_options_before_verb(&mut known.call);
        let (program, arguments) = (known.call.program(), known.arguments());
        let rule = match arguments.as_str() {
            "--help" | "--version" | "-h" | "-V" | "-version" => Some(&*ASKS_FOR_HELP),
            _ => TABLE
                .rule
                .iter()
                .find(|rule| rule.fits(program, &arguments, reading)),
        };
        match wrapped(&known.call).filter(|_| rule.is_none_or(|rule| rule.args.is_none())) {
            Some(inner) => drop(known.call.words.drain(..inner)),
            None => {
                return Known {
                    rule: rule.unwrap_or(&UNKNOWN),
                    ..known
                };
            }
        }
        known.is_wrapped = true;
    }
}

fn drop_options_before_verb(call: &mut Call) {
    let Some(valued) = TABLE.options_before_verb.get(call.program()) else {
        return;
    };
    while let Some(option) = call
        .words
        .get(1)
        .filter(|word| word.text.starts_with('-') && call.words.len() > 2)
    {
        let length = if valued.contains(&option.text) { 2 } else { 1 };
        call.words.drain(1..=length);
    }
}

/// Where the wrapped program's name stands among the words of a wrapper's call.
fn wrapped(call: &Call) -> Option<usize> {
    let valued = TABLE.wrappers.get(call.program())?;
    let mut at = 1;
    while let Some(word) = call.words.get(at).map(|word| &word.text) {
        match word {
            _ if valued.contains(word) => at += 2,
            _ if word.starts_with('-') || word.contains('=') => at += 1,
            _ => break,
        }
    }
    Some(at + usize::from(valued.iter().any(String::is_empty))).filter(|at| *at < call.words.len())
}
