//! The target of a call to a service is a flag: its host, port, database, namespace or base URL.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::generalise::Author;
use crate::generalise::uses::Use;
use crate::program::{Kind, Shape, Source, Step, Value};
use crate::shell::{Edge, Word};
use crate::table::{Client, Role, TABLE};

static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\w+=)?([a-z]+://[\w.-]+(?::\d+)?)(?:[/?]|$)").expect("the pattern is valid")
});
/// An address without a scheme, which only its port or the name `localhost` tells from a path.
static BARE_HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([\w.-]+:\d+|localhost)(?:[/?]|$)").expect("the pattern is valid")
});
/// The keys of the table's `targets` for a client's first operand, and for what precedes the colon in any operand.
const OPERAND: &str = "";
const BEFORE_COLON: &str = ":";

impl Author<'_> {
    pub(super) fn add_targets(&mut self) {
        let steps = self.program.steps.clone();
        self.add_origins(&steps);
        let reaching = || steps.iter().filter(|step| step.is_stood_in());
        let named = || {
            reaching().flat_map(|step| targets(step).into_iter().map(move |target| (step, target)))
        };
        let mut seen = BTreeSet::new();
        for (_, (name, text, _)) in
            named().filter(|(_, (name, text, _))| seen.insert((*name, text.clone())))
        {
            let same = named().filter(|(_, (other, own, _))| *other == name && *own == text);
            let places: Option<Vec<Use>> = same
                .map(|(step, (.., word))| self.use_within(step.id, &word, &text, Edge::Word))
                .collect();
            // A flag that moved only some of the calls would be worse than none.
            let has_it_in_code = |step: &Step| {
                let is_code =
                    |word: &Word| step.known().any(|known| known.language_of(word).is_some());
                step.line()
                    .parsed
                    .words
                    .iter()
                    .any(|word| is_code(word) && Edge::Word.is_in(&word.text, &text))
            };
            let kind = if Shape::Whole.accepts(&text) {
                Kind::Number
            } else {
                Kind::Text
            };
            if let Some(places) =
                places.filter(|_| kind == Kind::Number || !reaching().any(has_it_in_code))
            {
                self.add_target(&text, kind, name, &places);
            }
        }
    }

    /// A task that has one whole address has a flag for that. Any other has one for each server.
    fn add_origins<'s>(&mut self, steps: &'s [Step]) {
        // A variable that the caller may set needs no flag.
        let feeds = |setter: &Step| {
            let parsed = &setter.line().parsed;
            let is_used = |step: &Step| {
                step.is_stood_in() && !step.line().parsed.uses.is_disjoint(&parsed.sets)
            };
            setter.role == Role::Setting
                && parsed.uses.is_disjoint(&parsed.sets)
                && steps.iter().any(is_used)
        };
        let requests = steps
            .iter()
            .filter(|step| step.calls.has_request())
            .flat_map(|step| &step.line().parsed.words);
        let bare: BTreeSet<&str> = requests
            .filter_map(|word| first_group(&BARE_HOST, word))
            .collect();
        // Where some call leaves the scheme out, the flag is for what all of them have.
        let server = |word: &'s Word| match first_group(&ORIGIN, word) {
            Some(origin) => origin
                .rsplit('/')
                .next()
                .filter(|host| bare.contains(host))
                .or(Some(origin)),
            None => first_group(&BARE_HOST, word).filter(|host| bare.contains(host)),
        };
        let words = steps
            .iter()
            .filter(|step| step.is_stood_in() || feeds(step))
            .flat_map(|step| {
                let words = step
                    .line()
                    .parsed
                    .words
                    .iter()
                    .filter(|word| word.delimiter.is_none());
                words.filter_map(move |word| Some((step, word, server(word)?)))
            });
        // A git remote or a package's address is part of the task, and not a service that differs between runs.
        let uses: Vec<(&Step, &Word, &str)> = words
            .filter(|(step, ..)| step.role != Role::Either)
            .collect();
        let mut seen = BTreeSet::new();
        for (_, first, origin) in uses.iter().filter(|(.., origin)| seen.insert(*origin)) {
            let own = || uses.iter().filter(|(.., other)| other == origin);
            let is_one_address = !self.program.runbook
                && own().all(|(step, word, _)| {
                    word.value() == Some(&first.text)
                        && first.text.starts_with(origin)
                        && !step.calls.name_a_download()
                });
            let (text, kind, name) = match (bare.contains(origin), is_one_address) {
                (true, _) => (*origin, Kind::Text, "host"),
                (_, true) => (first.text.as_str(), Kind::Url, "url"),
                _ => (*origin, Kind::Url, "base-url"),
            };
            let places: Option<Vec<Use>> = own()
                .map(|(step, word, _)| self.use_within(step.id, word, text, Edge::Word))
                .collect();
            self.add_target(text, kind, name, &places.unwrap_or_default());
        }
    }

    fn add_target(&mut self, text: &str, kind: Kind, name: &str, uses: &[Use]) {
        let source = Source::Chosen {
            default: Some(text.to_owned()),
        };
        let value = Value {
            is_target: true,
            ..Value::new(kind, text, source)
        };
        self.add_at(value, [name.to_owned()], uses);
    }
}

fn first_group<'a>(pattern: &Regex, word: &'a Word) -> Option<&'a str> {
    Some(pattern.captures(&word.text)?.get(1)?.as_str())
}

/// What the table says each word of the step's clients names: its flag, its text, and the word that holds that.
fn targets(step: &Step) -> Vec<(&'static str, String, Word)> {
    let is_plain = |text: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|c| c.is_alphanumeric() || "_.@-".contains(c))
    };
    let mut found = Vec::new();
    for call in step.line().parsed.running() {
        let inner = crate::table::look_up(call);
        let Some(names) = TABLE.targets.get(inner.call.program()) else {
            continue;
        };
        let start = inner.call.words.first().map_or(0, |word| word.range.start);
        let words: Vec<&Word> = call
            .words
            .iter()
            .filter(|word| word.range.start > start)
            .collect();
        let mut has_operand = false;
        for (at, word) in words
            .iter()
            .enumerate()
            .take_while(|(_, word)| word.text != "--")
        {
            let before = at.checked_sub(1).map_or("", |at| words[at].text.as_str());
            let is_option = before.len() == 2 && before.starts_with('-')
                || before.starts_with("--") && !before.contains('=');
            let follows_option = is_option
                && !Client::of(&inner.call).is_some_and(|client| client.takes_no_value(before));
            let text = word.text.as_str();
            let (lead, text) = match (text.split_once('='), text.split_once(':')) {
                (Some(pair), _) if text.starts_with("--") => pair,
                _ if text.starts_with('-') => continue,
                _ if follows_option && names.contains_key(before) => (before, text),
                (_, Some((host, _))) if names.contains_key(BEFORE_COLON) => (BEFORE_COLON, host),
                _ if follows_option || std::mem::replace(&mut has_operand, true) => continue,
                _ => (OPERAND, text),
            };
            let name = names.get(lead).filter(|_| is_plain(text));
            found.extend(name.map(|name| (name.as_str(), text.to_owned(), (*word).clone())));
            // What follows is for another program, as after the host of `ssh`.
            if lead == OPERAND && name.is_some_and(|name| name == "host") {
                break;
            }
        }
        for word in &call.assignments {
            let Some((variable, text)) = word.value().and_then(|text| text.split_once('=')) else {
                continue;
            };
            let name = names.get(variable).filter(|_| is_plain(text));
            found.extend(name.map(|name| (name.as_str(), text.to_owned(), word.clone())));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Command;

    #[test]
    fn the_table_tells_which_words_name_the_target() {
        for (line, wanted) in [
            (
                "psql -h db -p 5433 -f load.sql shop",
                "host=db port=5433 database=shop",
            ),
            (
                "PGPORT=5433 timeout 9 dropdb --if-exists -U admin old",
                "user=admin database=old port=5433",
            ),
            ("psql -q shop", "database=shop"),
            ("pg_dump -Fc shop", "database=shop"),
            ("kubectl -n web exec pod -- grep -n x", "namespace=web"),
            ("kubectl get pods --namespace=web", "namespace=web"),
            ("ssh -p 22 me@web tail -p 5", "port=22 host=me@web"),
            ("scp -r site me@web:/srv", "host=me@web"),
            ("psql -h \"$H\" -c 'select 1'", ""),
        ] {
            let found = targets(&Step::default().with(|it| it.command = Command::new(line)));
            let found: Vec<String> = found
                .iter()
                .map(|(name, text, _)| format!("{name}={text}"))
                .collect();
            assert_eq!(found.join(" "), wanted);
        }
    }
}
