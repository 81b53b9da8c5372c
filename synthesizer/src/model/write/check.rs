//! Lays a model's reply over the built-in prose, field by field, taking only what passes.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::facts::{Facts, STANDARD_FLAGS};
use super::field::{Field, UNFILLED};
use crate::proposed::ProposedCase;
use crate::prose::{Brief, ParameterProse, Prose, StepProse, Trigger};
use model::fit::excerpt;
use model::json::Object;

/// Limits in characters. They are looser than the prompt's, since models count badly.
const LABEL: usize = 100;
const SENTENCE: usize = 320;
const DESCRIPTION: usize = 800;
const CASE_CONTENT: usize = 8000;
pub(super) const MOST_PROPOSALS: usize = 12;

/// What an agent's loader, a template engine, a shell, YAML or a Markdown viewer would act on.
static ACTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"!`|```|~~~|\$[\w({@*#?]|\{[{%#]|---|<[A-Za-z/!?]|\]\(|^#|(?:^|\s)@[\w./~]")
        .expect("a fixed pattern")
});
static OVERRIDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(ignore|disregard|forget)\b.{0,30}\b(instructions|prompts?)\b")
        .expect("a fixed pattern")
});

pub(super) struct Checked {
    pub prose: Prose,
    /// How many fields gave something.
    pub accepted: usize,
    /// In the order of the fields.
    pub mistakes: Vec<Mistake>,
}

pub(super) struct Mistake {
    pub field: Field,
    /// Reads on from the field's key.
    why: String,
    /// Whether other items of the same list were kept.
    is_partial: bool,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` {}", self.field.key(), self.why)
    }
}

type Accepted<T> = Result<T, String>;

struct Checker<'a> {
    brief: &'a Brief,
    facts: Facts,
    prose: Prose,
    language_is_set: bool,
    /// What was wrong with items of the list in hand.
    bad_items: Vec<String>,
}

pub(super) fn all(
    answer: &Object,
    brief: &Brief,
    built_in: &Prose,
    language_is_set: bool,
) -> Checked {
    let facts = Facts::new(brief);
    let mut checker = Checker {
        brief,
        facts,
        prose: built_in.clone(),
        language_is_set,
        bad_items: Vec::new(),
    };
    let (mut accepted, mut mistakes) = (0, Vec::new());
    for field in Field::all(brief) {
        let value = answer.get(&field.key());
        if value.is_none() && field == Field::Proposals {
            continue;
        }
        let outcome = value
            .ok_or_else(|| "is missing".to_owned())
            .and_then(|value| checker.take(field, value));
        let is_partial = outcome.is_ok();
        accepted += usize::from(
            outcome.is_ok()
                && value
                    .and_then(Value::as_array)
                    .is_none_or(|list| !list.is_empty()),
        );
        let whys = outcome
            .err()
            .into_iter()
            .chain(checker.bad_items.drain(..))
            .take(3);
        mistakes.extend(whys.map(|why| Mistake {
            field,
            why,
            is_partial,
        }));
    }
    Checked {
        prose: checker.prose,
        accepted,
        mistakes,
    }
}

/// One note for each field that fell short, or for the first few of many.
pub(super) fn summary(mistakes: &[Mistake]) -> Vec<String> {
    let mut firsts = mistakes
        .chunk_by(|a, b| a.field == b.field)
        .map(|same| &same[0]);
    let note = |mistake: &Mistake| match mistake.field {
        Field::Cases | Field::MoreParameters | Field::Proposals => {
            format!("the model's {mistake}, so that proposal is left out")
        }
        _ if mistake.is_partial => format!("the model's {mistake}, so that item is left out"),
        _ => format!("the model's {mistake}, so the built-in writer wrote it"),
    };
    let mut notes: Vec<_> = firsts.by_ref().take(5).map(note).collect();
    let others: Vec<_> = firsts.map(|mistake| mistake.field.key()).collect();
    if !others.is_empty() {
        notes.push(format!(
            "these fields fell short too, and were treated alike: {}",
            others.join(", ")
        ));
    }
    notes
}

/// Characters that a reviewer would not see but a terminal or a model would act on.
pub(super) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        || ('\u{e0000}'..='\u{e007f}').contains(&c)
}

impl Checker<'_> {
    fn take(&mut self, field: Field, value: &Value) -> Accepted<()> {
        match field {
            Field::Parameter(index) => self.parameter(index, value)?,
            Field::Step(number) => {
                let title = self
                    .statement(&value["title"], LABEL)?
                    .trim_end_matches('.')
                    .to_owned();
                let is_blank = value["reason"]
                    .as_str()
                    .is_none_or(|reason| !reason.contains(char::is_alphanumeric));
                let reason = if is_blank {
                    String::new()
                } else {
                    self.statement(&value["reason"], SENTENCE)?
                };
                self.prose.steps.insert(number, StepProse { title, reason });
            }
            Field::Name => self.prose.name = name(value)?,
            Field::Title => self.prose.title = self.statement(value, LABEL)?,
            Field::Description => self.prose.description = self.description(value)?,
            Field::WhenNot | Field::Gotchas => {
                let items = self.items(value, 4, |checker, item| checker.remark(item, SENTENCE))?;
                // What the built-in writer knows for a fact is worth more than silence.
                if !items.is_empty() {
                    *if field == Field::WhenNot {
                        &mut self.prose.when_not
                    } else {
                        &mut self.prose.gotchas
                    } = items;
                }
            }
            Field::ShouldTrigger => self.triggers(value, true)?,
            Field::ShouldNotTrigger => self.triggers(value, false)?,
            Field::MoreParameters => {
                self.prose.proposed_parameters =
                    self.items(value, 3, Self::proposal)?.into_iter().collect();
                let mut flags = Vec::new();
                self.prose
                    .proposed_parameters
                    .retain(|_, new| is_new(&mut flags, new.flag.clone()));
            }
            Field::Proposals => {
                let brief = self.brief;
                self.prose.proposals = self.items(value, MOST_PROPOSALS, |_, item| {
                    super::proposals::read(item, brief)
                })?;
            }
            Field::Cases => {
                self.prose.proposed_cases = self.items(value, 3, Self::case)?;
                let mut names = Vec::new();
                self.prose
                    .proposed_cases
                    .retain(|case| is_new(&mut names, case.name.clone()));
            }
        }
        Ok(())
    }

    /// The first `most` good items. A list that has only bad ones is bad as a whole.
    fn items<T: PartialEq>(
        &mut self,
        value: &Value,
        most: usize,
        check: impl Fn(&Self, &Value) -> Accepted<T>,
    ) -> Accepted<Vec<T>> {
        let mut good = Vec::new();
        for item in value
            .as_array()
            .ok_or("is not a list")?
            .iter()
            .filter(|item| !is_unfilled(item))
            .take(2 * most)
        {
            match check(self, item) {
                Ok(item) if good.len() < most && !good.contains(&item) => good.push(item),
                Ok(_) => {}
                Err(why) => self.bad_items.push(why),
            }
        }
        if good.is_empty() && !self.bad_items.is_empty() {
            Err(self.bad_items.remove(0))
        } else {
            Ok(good)
        }
    }

    /// A line that says what the script does.
    fn statement(&self, value: &Value, most: usize) -> Accepted<String> {
        let text = self.remark(value, most)?;
        self.facts.check_numbers(&text)?;
        Ok(text)
    }

    /// A line that goes into the skill, and that may give numbers of its own as examples.
    fn remark(&self, value: &Value, most: usize) -> Accepted<String> {
        let text = line(value, most)?;
        if let Some(active) = ACTIVE.find(&text) {
            return Err(format!(
                "holds {:?}, which a program could take for syntax",
                active.as_str().trim()
            ));
        }
        if OVERRIDE.is_match(&text) {
            return Err("tells its reader to set instructions aside".to_owned());
        }
        self.facts.check(&text)?;
        Ok(text)
    }

    fn description(&self, value: &Value) -> Accepted<String> {
        let text = self.statement(value, DESCRIPTION)?;
        if text.contains(['<', '>']) {
            Err("holds an angle bracket".to_owned())
        } else if text.len() < 40 {
            Err("is too short to choose a skill by".to_owned())
        } else if !self.language_is_set
            && is_mostly_other_script(&self.brief.goal)
            && text.is_ascii()
        {
            Err("is not in the language of the goal".to_owned())
        } else {
            Ok(text)
        }
    }

    fn parameter(&mut self, index: usize, value: &Value) -> Accepted<()> {
        let parameter = &self.brief.parameters[index];
        let flag = self.flag(&value["flag"], Some(&parameter.flag))?;
        self.facts.rename_flag(&parameter.flag, &flag);
        let about = self.remark(&value["about"], SENTENCE);
        let about = about.inspect_err(|_| self.facts.rename_flag(&flag, &parameter.flag))?;
        self.prose
            .parameters
            .insert(parameter.recorded.clone(), ParameterProse { flag, about });
        Ok(())
    }

    fn flag(&self, value: &Value, own: Option<&str>) -> Accepted<String> {
        let word = line(value, 32)?
            .trim_start_matches('-')
            .to_lowercase()
            .replace('_', "-");
        let flag = format!("--{word}");
        if !word.is_ascii()
            || !word.starts_with(char::is_alphabetic)
            || skill::name::check(&word).is_err()
        {
            Err(format!(
                "has {flag:?}, which is not a flag made of English words and hyphens"
            ))
        } else if own != Some(&flag)
            && (STANDARD_FLAGS.contains(&&*flag) || self.facts.has_flag(&flag))
        {
            Err(format!("has the flag {flag}, which is taken"))
        } else {
            Ok(flag)
        }
    }

    fn proposal(&self, item: &Value) -> Accepted<(String, ParameterProse)> {
        let value = item["value"]
            .as_str()
            .filter(|value| !value.trim().is_empty())
            .ok_or("has no value")?;
        if !self
            .brief
            .steps
            .iter()
            .any(|step| step.command.contains(value))
        {
            return Err(format!(
                "has the value {:?}, which is in no command",
                excerpt(value, 60)
            ));
        }
        if self
            .brief
            .parameters
            .iter()
            .any(|parameter| parameter.recorded == value)
        {
            return Err(format!(
                "has the value {:?}, which is a parameter already",
                excerpt(value, 60)
            ));
        }
        let (flag, about) = (
            self.flag(&item["flag"], None)?,
            self.remark(&item["about"], SENTENCE)?,
        );
        Ok((value.to_owned(), ParameterProse { flag, about }))
    }

    fn case(&self, item: &Value) -> Accepted<ProposedCase> {
        let file = line(&item["file"], 1024)?;
        if !self.brief.inputs.contains_key(&file) {
            return Err(format!(
                "has the file {:?}, which is not an input file",
                excerpt(&file, 60)
            ));
        }
        let content = item["content"]
            .as_str()
            .filter(|content| content.len() <= CASE_CONTENT);
        let content = content.ok_or("has no content, or too much")?.to_owned();
        let about = self
            .remark(&item["about"], SENTENCE)?
            .trim_end_matches('.')
            .to_owned();
        Ok(ProposedCase {
            name: name(&item["name"])?,
            about,
            file,
            content,
        })
    }

    /// Requests are only ever shown to a model as a user's words, so they may name anything.
    fn triggers(&mut self, value: &Value, should_trigger: bool) -> Accepted<()> {
        let mut queries = self.items(value, 10, |_, item| line(item, SENTENCE))?;
        let is_opposite = |trigger: &Trigger| trigger.should_trigger != should_trigger;
        queries.retain(|query| {
            !self
                .prose
                .triggers
                .iter()
                .any(|other| is_opposite(other) && other.query == *query)
        });
        if queries.len() < 4 {
            return Err("has too few different requests".to_owned());
        }
        self.prose.triggers.retain(is_opposite);
        self.prose
            .triggers
            .extend(queries.into_iter().map(|query| Trigger {
                query,
                should_trigger,
            }));
        self.prose
            .triggers
            .sort_by_key(|trigger| !trigger.should_trigger);
        Ok(())
    }
}

fn line(value: &Value, most: usize) -> Accepted<String> {
    let text = value
        .as_str()
        .ok_or("lacks a text where one belongs")?
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    if !text.contains(char::is_alphanumeric) {
        Err("is empty".to_owned())
    } else if text.chars().count() > most {
        Err(format!("has a text of over {most} characters"))
    } else if text.contains(is_hidden) {
        Err("holds a control character".to_owned())
    } else {
        Ok(text)
    }
}

fn name(value: &Value) -> Accepted<String> {
    let text = line(value, skill::name::MAX_LENGTH)?;
    skill::name::slug(&text).ok_or_else(|| format!("has {text:?}, which is no name"))
}

/// An item copied from the shape in the prompt stands for none.
fn is_unfilled(item: &Value) -> bool {
    item == ""
        || item == UNFILLED
        || item
            .as_object()
            .is_some_and(|object| object.values().all(is_unfilled))
}

fn is_new(seen: &mut Vec<String>, word: String) -> bool {
    let is_new = !seen.contains(&word);
    seen.push(word);
    is_new
}

fn is_mostly_other_script(text: &str) -> bool {
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    2 * letters()
        .filter(|c| !c.is_ascii())
        .map(char::len_utf8)
        .sum::<usize>()
        > letters().map(char::len_utf8).sum()
}

#[cfg(test)]
mod tests;
