//! Has a model write the words of a draft, and keeps of them only what holds up.

mod answer;
mod cache;
mod check;
mod facts;
mod field;
mod proposals;

pub use answer::Answer;
pub(crate) use answer::PROPOSER;

use prompts::model::Write;
use prompts::templates::Templates;
use serde_json::Value;

use self::cache::Cache;
use self::check::Checked;
use self::field::Field;
use crate::prose::{Brief, Prose};
use common::Hint;
use model::json::{self, Object};
use model::{Client, Config, Error, Fault, Tokens, fit};

/// The author of a draft that holds nothing of a model's.
pub(crate) const BUILT_IN: &str = "built-in";

/// The first question, and one more for what was wrong with its answer.
const ROUNDS: usize = 2;

/// The words of a draft, and an account of who wrote them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Written {
    pub prose: Prose,
    /// `PROVIDER/NAME`, or `built-in` when nothing of the model's was used.
    pub author: String,
    /// What went wrong, one sentence each. May quote a server or a model, so it is untrusted text.
    pub notes: Vec<String>,
    /// Zero when the cache answered.
    pub tokens: Tokens,
    /// Whether the cache answered, so that nothing was sent.
    pub cached: bool,
}

/// Has a model write the words of drafts.
pub struct Writer {
    client: Client,
    cache: Option<Cache>,
    language: Option<String>,
}

/// One request for some of the fields.
struct Question<'a> {
    brief: &'a Brief,
    fields: Vec<Field>,
    feedback: Option<&'a str>,
    earlier: Option<Object>,
    mistakes: Vec<String>,
}

impl Writer {
    /// Checks the settings. Sends nothing.
    pub fn new(config: Config) -> Result<Self, Error> {
        Ok(Self::with_client(Client::new(&config)?, config))
    }

    pub fn with_client(client: Client, config: Config) -> Self {
        Self {
            client,
            cache: config.cache.map(Cache::new),
            language: config.language,
        }
    }

    /// Exactly what [`Self::write`] would send first.
    pub fn prompt(&self, brief: &Brief, feedback: Option<&str>) -> Result<String, Error> {
        let question = self.first_question(brief, feedback);
        self.client
            .prompt(&|characters| self.render(&question, characters))
    }

    /// Never fails: what the model does not supply comes from `built_in`, and the notes say so.
    pub fn write(&self, brief: &Brief, built_in: &Prose, feedback: Option<&str>) -> Written {
        let mut written = Written::default();
        let question = self.first_question(brief, feedback);
        let check = |answer: &Object| check::all(answer, brief, built_in, self.language.is_some());
        let mut answer = Object::new();
        let mut failure = None;
        if let Some(cached) = self.cached(&question) {
            (answer, written.cached) = (cached, true);
        } else {
            failure = self
                .ask(&question, &check, &mut answer, &mut written.tokens)
                .err();
            // An exchange that broke off is not kept, so that the next draft tries again.
            if let (None, Some(cache), Ok(key)) = (&failure, &self.cache, self.key(&question))
                && check(&answer).accepted > 0
                && let Err(error) = cache.put(&key, &answer)
            {
                written
                    .notes
                    .push(format!("the model's reply could not be cached: {error}"));
            }
        }

        let name = self.client.name();
        let Checked {
            prose,
            accepted,
            mistakes,
        } = check(&answer);
        let why = failure.map(|error| [vec![error.to_string()], error.hints()].concat().join("; "));
        if accepted == 0 {
            let why = why
                .or_else(|| mistakes.first().map(ToString::to_string))
                .unwrap_or_default();
            written.notes.push(format!(
                "{name} failed, so the built-in writer wrote the draft: {why}"
            ));
            return Written {
                prose: built_in.clone(),
                author: BUILT_IN.to_owned(),
                ..written
            };
        }
        written
            .notes
            .extend(why.map(|why| format!("{name} could not be asked again: {why}")));
        written.notes.extend(check::summary(&mistakes));
        Written {
            prose,
            author: name.to_owned(),
            ..written
        }
    }

    /// Tells the model why its proposals were `refused`, and gives those that it makes in their place.
    pub(crate) fn propose_again(
        &self,
        brief: &Brief,
        refused: Vec<String>,
        written: &mut Written,
    ) -> Vec<crate::proposed::Proposed> {
        let question = Question {
            fields: vec![Field::Proposals],
            mistakes: refused,
            ..Question::about(brief)
        };
        let schema = json::object([(Field::Proposals.key(), Field::Proposals.schema())]);
        let proposals = |answer: &Object| {
            check::all(answer, brief, &Prose::default(), true)
                .prose
                .proposals
        };
        if let Some(answer) = self.cached(&question) {
            return proposals(&answer);
        }
        match self.client.ask(
            &|characters| self.render(&question, characters),
            &schema,
            &mut written.tokens,
        ) {
            Ok(answer) => {
                let stored = self
                    .cache
                    .as_ref()
                    .zip(self.key(&question).ok())
                    .map(|(cache, key)| cache.put(&key, &answer));
                written.notes.extend(
                    stored
                        .and_then(Result::err)
                        .map(|error| format!("the model's reply could not be cached: {error}")),
                );
                proposals(&answer)
            }
            Err(error) => {
                written.notes.push(format!(
                    "{} could not be asked again: {error}",
                    self.client.name()
                ));
                Vec::new()
            }
        }
    }

    fn first_question<'a>(&self, brief: &'a Brief, feedback: Option<&'a str>) -> Question<'a> {
        let plain = Question::about(brief);
        Question {
            feedback,
            earlier: feedback.and_then(|_| self.cached(&plain)),
            ..plain
        }
    }

    /// Fills `answer`, which keeps what earlier rounds gave if a later one fails.
    fn ask(
        &self,
        first: &Question,
        check: &dyn Fn(&Object) -> Checked,
        answer: &mut Object,
        tokens: &mut Tokens,
    ) -> Result<(), Error> {
        let (mut fields, mut mistakes) = (first.fields.clone(), Vec::new());
        let mut brief = first.brief.clone();
        for round in 1..=ROUNDS {
            let schema = json::object(fields.iter().map(|field| (field.key(), field.schema())));
            let question = Question {
                brief: &brief,
                fields,
                mistakes,
                earlier: first.earlier.clone(),
                ..*first
            };
            match self.client.ask(
                &|characters| self.render(&question, characters),
                &schema,
                tokens,
            ) {
                Ok(mut reply) => answer.extend(
                    question
                        .fields
                        .iter()
                        .filter_map(|f| reply.remove_entry(&f.key())),
                ),
                Err(Error::Request(fault @ (Fault::Empty | Fault::NotJson))) if round < ROUNDS => {
                    (fields, mistakes) = (question.fields, vec![fault.to_string()]);
                    continue;
                }
                Err(error) => return Err(error),
            }
            let checked = check(answer);
            if checked.mistakes.is_empty() {
                break;
            }
            fields = checked
                .mistakes
                .iter()
                .map(|mistake| mistake.field)
                .collect();
            fields.dedup();
            mistakes = checked.mistakes.iter().map(ToString::to_string).collect();
            for parameter in &mut brief.parameters {
                if let Some(renamed) = checked.prose.parameters.get(&parameter.recorded) {
                    parameter.flag.clone_from(&renamed.flag);
                }
            }
        }
        Ok(())
    }

    fn render(&self, question: &Question, characters: usize) -> Result<String, Error> {
        render(
            question,
            characters,
            &self.client.templates,
            self.language.as_deref(),
        )
    }

    fn key(&self, question: &Question) -> Result<cache::Key, Error> {
        let prompt = self
            .client
            .prompt(&|characters| self.render(question, characters))?;
        Ok(cache::Key::of(
            &question.brief.recording,
            &[self.client.name(), &self.client.endpoint(), &prompt],
        ))
    }

    fn cached(&self, question: &Question) -> Option<Object> {
        self.cache.as_ref()?.get(&self.key(question).ok()?)
    }
}

fn render(
    question: &Question,
    characters: usize,
    templates: &Templates,
    language: Option<&str>,
) -> Result<String, Error> {
    let shape: Object = question
        .fields
        .iter()
        .map(|field| (field.key(), field.shape()))
        .collect();
    let prompt = templates.render(&Write {
        recording: shortened(question.brief, characters),
        wanted: shape.keys().cloned().collect(),
        shape: Value::Object(shape).to_string(),
        language,
        feedback: question.feedback,
        earlier: question
            .earlier
            .clone()
            .map(|earlier| Value::Object(earlier).to_string()),
        mistakes: question.mistakes.clone(),
    })?;
    // A bare carriage return would let recorded text begin a line that is not quoted.
    Ok(prompt.replace(|c| c != '\n' && c != '\t' && check::is_hidden(c), ""))
}

/// The prompt where no model is set, for the user's own agent to answer.
pub(crate) fn plain_prompt(
    brief: &Brief,
    templates: &Templates,
    language: Option<&str>,
) -> Result<String, Error> {
    render(&Question::about(brief), usize::MAX, templates, language)
}

impl<'a> Question<'a> {
    fn about(brief: &'a Brief) -> Self {
        Self {
            brief,
            fields: Field::all(brief),
            feedback: None,
            earlier: None,
            mistakes: Vec::new(),
        }
    }
}

/// The brief with every output and file cut to `characters`. Steps and their commands stay whole.
fn shortened(brief: &Brief, characters: usize) -> Brief {
    // The writer needs the form of an output, not its bulk, and the user pays for each token.
    let characters = characters.min(1200);
    let mut brief = brief.clone();
    for step in &mut brief.steps {
        let shown = 3 + characters / 60;
        if step.changed.len() > shown {
            let rest = step.changed.split_off(shown);
            step.changed.push(format!("and {} more", rest.len()));
        }
    }
    let steps = brief.steps.iter_mut().map(|step| &mut step.output);
    let failures = brief.failures.iter_mut().map(|failure| &mut failure.output);
    for text in steps
        .chain(failures)
        .chain(brief.inputs.values_mut())
        .chain(brief.outputs.values_mut())
    {
        *text = fit::excerpt(text, characters);
    }
    brief
}
