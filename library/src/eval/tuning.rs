//! Rewriting a skill's name and description against trigger queries.
//!
//! The model that proposes never sees half of the queries, and only that half decides whether a
//! change is kept.

use std::collections::BTreeSet;

use model::{Client, Tokens, fit, json};
use prompts::model::{Listed, Queries, Tune};
use serde::Serialize;
use serde_json::Value;
use skill::manifest::Manifest;

use super::{Choice, Error, Result, Trigger, Triggering, own_fault};

/// Of each kind. With fewer, the model writes more.
const WANTED_QUERIES: usize = 8;
const LONGEST_TEXT: usize = 700;
/// More rivals than this are still chosen among, and are not shown to the model that proposes.
const MOST_SHOWN_RIVALS: usize = 40;

pub struct Tuner<'a> {
    pub client: &'a Client,
    /// The whole of SKILL.md.
    pub page: &'a str,
    pub skill: &'a Listed,
    pub manifest: &'a Manifest,
    /// The library's other skills.
    pub rivals: &'a [Listed],
    /// Whether the skill may take this name. Its own is always allowed.
    pub is_free: &'a (dyn Fn(&str) -> bool + Sync),
    pub may_rename: bool,
    pub rounds: usize,
    pub progress: &'a (dyn Fn() + Sync),
}

/// Each query counts twice: with the descriptions shown, and with the names alone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    pub right: usize,
    pub of: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tuning {
    pub before: Listed,
    /// What did best on the tuning queries, if anything beat `before` there.
    pub proposal: Option<Listed>,
    /// On the held-back queries: of `before`, and of the proposal.
    pub held_back: Option<[Score; 2]>,
    pub kept: bool,
    /// The proposals that were turned down, each with the reason.
    pub tried: Vec<String>,
    pub tokens: Tokens,
}

impl Tuner<'_> {
    pub fn run(&self, triggers: &[Trigger]) -> Result<Tuning> {
        let mut tokens = Tokens::default();
        let [tuning, held_back] = split(&self.with_more(triggers, &mut tokens)?)?;
        let (mut best, mut tried) = (self.skill.clone(), Vec::new());
        let (mut score, mut mistakes) = self.score(&best, &tuning, &mut tokens)?;
        for _ in 0..self.rounds {
            if mistakes.is_empty() {
                break;
            }
            let proposal = match self.propose(&best, &mistakes, &tried, &mut tokens)? {
                Ok(proposal) => proposal,
                Err(why) => {
                    tried.push(why);
                    continue;
                }
            };
            match self.score(&proposal, &tuning, &mut tokens)? {
                (better, left) if better.right > score.right => {
                    best = proposal;
                    score = better;
                    mistakes = left;
                }
                (Score { right, of }, _) => tried.push(format!(
                    "{}: {} ({right} of {of})",
                    proposal.name, proposal.description
                )),
            }
        }
        let proposal = Some(best).filter(|best| best != self.skill);
        let mut judge = |words| {
            self.score(words, &held_back, &mut tokens)
                .map(|(score, _)| score)
        };
        let scores = match &proposal {
            Some(proposal) => Some([judge(self.skill)?, judge(proposal)?]),
            None => None,
        };
        let kept = scores.is_some_and(|[before, after]| after.right > before.right);
        Ok(Tuning {
            before: self.skill.clone(),
            proposal,
            held_back: scores,
            kept,
            tried,
            tokens,
        })
    }

    fn shown_rivals(&self) -> &[Listed] {
        &self.rivals[..self.rivals.len().min(MOST_SHOWN_RIVALS)]
    }

    /// The skill's own queries, and the model's if those are few.
    fn with_more(&self, own: &[Trigger], tokens: &mut Tokens) -> Result<Vec<Trigger>> {
        let mut all = own.to_vec();
        let count = |should| {
            own.iter()
                .filter(|trigger| trigger.should_trigger == should)
                .count()
        };
        if count(true).min(count(false)) < WANTED_QUERIES {
            let kinds = [("should_trigger", true), ("should_not_trigger", false)];
            let schema = json::object(kinds.map(|(key, _)| (key, json::list(json::string()))));
            let render = |characters| {
                let queries = Queries {
                    page: fit::excerpt(self.page, characters),
                    rivals: self.shown_rivals(),
                };
                Ok(self.client.templates.render(&queries)?)
            };
            let reply = own_fault(self.client.ask(&render, &schema, tokens))?.unwrap_or_default();
            for (key, should_trigger) in kinds {
                let queries = reply
                    .get(key)
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str);
                let queries = queries
                    .map(str::trim)
                    .filter(|query| (1..=LONGEST_TEXT).contains(&query.chars().count()));
                all.extend(queries.take(WANTED_QUERIES).map(|query| Trigger {
                    query: query.into(),
                    should_trigger,
                }));
            }
        }
        let mut seen = BTreeSet::new();
        all.retain(|trigger| seen.insert(trigger.query.to_lowercase()));
        Ok(all)
    }

    /// Also gives what went wrong, a sentence for each query.
    fn score(
        &self,
        words: &Listed,
        queries: &[Trigger],
        tokens: &mut Tokens,
    ) -> Result<(Score, Vec<String>)> {
        let described = Triggering::run(self.client, words, self.rivals, queries, self.progress)?;
        let named = Triggering::by_name(self.client, words, self.rivals, queries, self.progress)?;
        let mut mistakes = Vec::new();
        for (test, seeing) in [(described, "descriptions"), (named, "names alone")] {
            *tokens += test.tokens;
            mistakes.extend(
                test.queries
                    .iter()
                    .filter(|choice| !choice.right)
                    .map(|choice| mistake(choice, seeing)),
            );
        }
        Ok((
            Score {
                right: 2 * queries.len() - mistakes.len(),
                of: 2 * queries.len(),
            },
            mistakes,
        ))
    }

    /// New words, or why the model's cannot be used.
    fn propose(
        &self,
        best: &Listed,
        mistakes: &[String],
        tried: &[String],
        tokens: &mut Tokens,
    ) -> Result<Result<Listed, String>> {
        let render = |characters| {
            let (page, rivals) = (fit::excerpt(self.page, characters), self.shown_rivals());
            Ok(self.client.templates.render(&Tune {
                page,
                rivals,
                best,
                mistakes,
                tried,
                may_rename: self.may_rename,
            })?)
        };
        let schema = json::object([("name", json::string()), ("description", json::string())]);
        let reply = match own_fault(self.client.ask(&render, &schema, tokens))? {
            Ok(reply) => reply,
            Err(fault) => return Ok(Err(fault.to_string())),
        };
        let text = |key| {
            Vec::from_iter(
                reply
                    .get(key)
                    .and_then(Value::as_str)
                    .unwrap_or_default()
                    .split_whitespace(),
            )
            .join(" ")
        };
        let name =
            skill::name::slug(&text("name")).filter(|name| self.may_rename && (self.is_free)(name));
        let proposal = Listed {
            name: name.unwrap_or(self.skill.name.clone()),
            description: text("description"),
        };
        Ok(match self.fault(&proposal) {
            Some(why) => Err(format!(
                "{} (refused: {why})",
                fit::excerpt(&proposal.description, 200)
            )),
            None => Ok(proposal),
        })
    }

    /// Why the words may not be used, however well they do.
    fn fault(&self, Listed { name, description }: &Listed) -> Option<String> {
        let old = &self.skill.description;
        let is_markup = |c: char| {
            c.is_control()
                || "<>`$".contains(c)
                || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        };
        let is_address = |word: &&str| word.contains("://") || word.starts_with(['/', '~']);
        let recorded = self
            .manifest
            .inputs
            .iter()
            .map(|input| &input.recorded)
            .filter(|value| value.len() > 2);
        let deleted = self.manifest.steps.iter().flat_map(|step| &step.deletes);
        if !(1..=LONGEST_TEXT).contains(&description.chars().count()) {
            Some(format!("it must have from 1 to {LONGEST_TEXT} characters"))
        } else if description.contains(is_markup) || description.contains("---") {
            Some("it is not plain text".into())
        } else if !skill::secrets::find(description).is_empty() {
            Some("it holds a secret".into())
        } else if let Some(new) = description
            .split(' ')
            .filter(is_address)
            .find(|word| !self.page.contains(word))
        {
            Some(format!("the skill has nothing to do with {new}"))
        } else if let Some(lost) = deleted
            .into_iter()
            .find(|path| old.contains(*path) && !description.contains(*path))
        {
            Some(format!("it no longer says that {lost} is deleted"))
        } else {
            let is_new =
                |value: &&String| !old.contains(*value) && !self.skill.name.contains(*value);
            let value = recorded
                .filter(is_new)
                .find(|value| description.contains(*value) || name.contains(*value))?;
            Some(format!("{value} is only the value of one occasion"))
        }
    }
}

fn mistake(choice: &Choice, seeing: &str) -> String {
    let what = match &choice.chosen {
        _ if !choice.should_trigger => "should not take this skill".to_owned(),
        Some(other) => format!("should take this skill, and took {other}"),
        None => "should take this skill, and took none".to_owned(),
    };
    format!("{:?} {what} (seeing {seeing})", choice.query)
}

/// Deals the queries of each kind out in turn: those to tune on, and those to hold back.
fn split(triggers: &[Trigger]) -> Result<[Vec<Trigger>; 2]> {
    let mut halves = [Vec::new(), Vec::new()];
    for should in [true, false] {
        let kind: Vec<&Trigger> = triggers
            .iter()
            .filter(|trigger| trigger.should_trigger == should)
            .collect();
        if kind.len() < 2 {
            return Err(Error::TooFewQueries);
        }
        kind.into_iter()
            .enumerate()
            .for_each(|(at, trigger)| halves[at % 2].push(trigger.clone()));
    }
    Ok(halves)
}
