//! The spellings of the task's values, and the variables that stand for them in any text.

use std::ops::Range;

use judge::forms::{self, Style};

use crate::program::{Form, Kind, Lookup, Program, Source, Value};
use crate::shell::{Edge, double_quoted};

#[derive(Debug, Clone)]
pub(crate) struct Spelling {
    pub(crate) text: String,
    /// The value's name.
    pub(crate) value: String,
    pub(crate) form: forms::Form,
    /// It turns up by chance, so it counts only where the old value's same form stood.
    pub(crate) is_short: bool,
    pub(crate) edge: Edge,
}

/// The longest first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Spellings(pub(crate) Vec<Spelling>);

impl Spellings {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let is_own = |value: &&Value| value.flag.is_some() && !value.is_placed;
        let mut all: Vec<Spelling> = values
            .into_iter()
            .filter(is_own)
            .flat_map(spellings)
            .collect();
        all.sort_by_key(|it| {
            (
                std::cmp::Reverse(it.text.len()),
                it.form != forms::Form::Same,
            )
        });
        Self(all)
    }

    /// Where values stand in `text`, from left to right. Of two that overlap, the longer counts.
    pub(crate) fn find(&self, text: &str) -> Vec<(Range<usize>, &Spelling)> {
        let mut found: Vec<(Range<usize>, &Spelling)> = Vec::new();
        for spelling in self
            .0
            .iter()
            .filter(|it| !it.is_short && text.contains(&it.text))
        {
            for range in spelling.edge.matches(text, &spelling.text) {
                let is_free = found
                    .iter()
                    .all(|(it, _)| it.end <= range.start || range.end <= it.start);
                found.extend(is_free.then_some((range, spelling)));
            }
        }
        found.sort_by_key(|(range, _)| range.start);
        found
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// Whether a value is spelled just so.
    pub(crate) fn has(&self, text: &str) -> bool {
        self.0.iter().any(|it| !it.is_short && it.text == text)
    }
}

fn spellings(value: &Value) -> Vec<Spelling> {
    let text = &value.recorded;
    let kind = match value.kind {
        Kind::Version => forms::Kind::Version,
        Kind::Date => forms::Kind::Period,
        Kind::Name | Kind::Text if forms::Kind::of(text) == forms::Kind::Name => forms::Kind::Name,
        _ => forms::Kind::Text,
    };
    let is_today = value.source == Source::Found(Lookup::Today);
    let spelling = |form: forms::Form, is_short: bool| {
        let text = form.of(text)?;
        // A stated period's year, or its month's name, is no chance.
        let is_telling = text.len() > 3 || text.len() == 3 && text.starts_with(char::is_alphabetic);
        let is_meant = kind == forms::Kind::Period && !is_today && is_telling;
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
        Some(Spelling {
            is_short: is_short && !is_meant
                || text.len() < 3 && (is_number || form != forms::Form::Same),
            edge: if is_number && value.kind == Kind::Date {
                Edge::Number
            } else {
                value.edge()
            },
            value: value.name.clone(),
            text,
            form,
        })
    };
    let mut all: Vec<Spelling> = Vec::new();
    for one in forms::forms(kind, text)
        .into_iter()
        .filter_map(|(form, is_short)| spelling(form, is_short))
    {
        // Short forms that spell alike are told apart later, by the old value.
        if all
            .iter()
            .all(|known| known.text != one.text || known.is_short)
        {
            all.push(one);
        }
    }
    all
}

impl Spelling {
    /// One word with a capital is the start of a class's name in code, and a title in a sentence.
    pub(crate) fn in_prose(&self) -> Self {
        let is_title = self.form == forms::Form::Case(Style::Pascal)
            && Style::Title.of(&self.text) == self.text;
        let form = if is_title {
            forms::Form::Case(Style::Title)
        } else {
            self.form
        };
        Self {
            form,
            ..self.clone()
        }
    }
}

/// What a variable's name gains when it holds `form` of a value. SKILL.md shows it too.
fn ending(form: forms::Form) -> String {
    match form {
        forms::Form::Case(style) => style.name().into(),
        forms::Form::Bare => "number".into(),
        forms::Form::Parts { first, last, .. } if first == last => format!("part_{first}"),
        forms::Form::Parts { joint: ".", .. } => "series".into(),
        forms::Form::Parts { .. } => "joined".into(),
        forms::Form::Date { day, .. } if day != forms::Day::First => format!("{}_day", day.name()),
        forms::Form::Date { format, .. } => match format {
            "%Y" | "%y" => "year".into(),
            "%B" | "%b" => "name".into(),
            "%m" | "%-m" => "number".into(),
            _ if !format.is_ascii() => "in_chinese".into(),
            _ if format.contains(['B', 'b']) => "in_words".into(),
            _ => "in_digits".into(),
        },
        _ => form.words().join("_"),
    }
}

impl Program {
    /// The name of the variable that holds `spelling`.
    pub(crate) fn variable_for(&mut self, spelling: &Spelling) -> String {
        let of = spelling.value.clone();
        let Some(parent) = self
            .value(&of)
            .filter(|_| spelling.form != forms::Form::Same)
        else {
            return of;
        };
        let value = Value {
            name: self.free_name(&format!("{of}_{}", ending(spelling.form))),
            kind: parent.kind,
            recorded: spelling.text.clone(),
            source: Source::Form {
                of,
                form: Form::Spelled(spelling.form),
            },
            ..Value::default()
        };
        match self
            .values
            .iter()
            .find(|known| known.source == value.source)
        {
            Some(known) => known.name.clone(),
            None => {
                self.values.push(value.clone());
                value.name
            }
        }
    }

    /// `text` as one word of bash, with a variable for each value.
    pub(crate) fn word_with_values(&mut self, text: &str, spellings: &Spellings) -> String {
        let found = spellings.find(text);
        if found.is_empty() && !text.contains('\'') && !text.contains(['$', '`']) {
            return common::shell::quote(text);
        }
        let (mut word, mut at) = (String::new(), 0);
        for (range, spelling) in found {
            let name = self.variable_for(spelling);
            word += &double_quoted(&text[at..range.start]);
            word += &match text[range.end..]
                .starts_with(|c: char| c.is_alphanumeric() || "_[".contains(c))
            {
                true => format!("${{{name}}}"),
                false => format!("${name}"),
            };
            at = range.end;
        }
        format!("\"{word}{}\"", double_quoted(&text[at..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_named_for_the_form_that_it_holds() {
        let month = Value {
            name: "month".into(),
            flag: Some("--month".into()),
            kind: Kind::Date,
            recorded: "2026-11".into(),
            ..Value::default()
        };
        let spellings = Spellings::of([&month]);
        let mut program = Program {
            values: vec![month],
            ..Program::default()
        };
        let text = "2026/202611: November 2026, November, 11月";
        assert_eq!(
            program.word_with_values(text, &spellings),
            r#""$month_year/$month_in_digits: $month_in_words, $month_name, $month_in_chinese""#
        );
    }
}
