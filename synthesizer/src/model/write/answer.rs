//! An answer that the user's own agent, or the user, wrote to the brief and handed in as a file.

use std::path::Path;

use model::json::Object;
use serde_json::Value;

use super::field::Field;
use super::{Written, check};
use crate::prose::{Brief, Prose};
use crate::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;
/// The report's name for whoever wrote it.
pub(crate) const PROPOSER: &str = "the proposer";

#[derive(Debug, Clone, PartialEq)]
pub struct Answer(Object);

impl Answer {
    /// `redact` takes the secrets out of the file's text.
    pub fn read(path: &Path, redact: impl FnOnce(&str) -> String) -> Result<Self> {
        let fault = |why: String| Error::Answer {
            path: path.to_owned(),
            why,
        };
        if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(fault("it is larger than 1 MiB".to_owned()));
        }
        let text = common::text::read(path).map_err(|error| fault(error.to_string()))?;
        let object = serde_json::from_str(&redact(&text))
            .map_err(|error| fault(format!("it is not one JSON object: {error}")))?;
        Ok(Self(object))
    }

    /// Its words and proposals, over `built_in`. Unlike a model it may leave any key out, and it is told every mistake.
    pub(crate) fn written(
        &self,
        brief: &Brief,
        built_in: &Prose,
        language_is_set: bool,
    ) -> Written {
        let checked = check::all(&self.0, brief, built_in, language_is_set);
        let keys: Vec<String> = Field::all(brief).into_iter().map(Field::key).collect();
        let unknown = self
            .0
            .keys()
            .filter(|key| !keys.contains(key))
            .map(|key| format!("`{key}` is no key that the brief asks for"));
        let mistakes = checked
            .mistakes
            .iter()
            .filter(|mistake| self.0.contains_key(&mistake.field.key()))
            .map(ToString::to_string);
        let count = self
            .0
            .get("proposals")
            .and_then(Value::as_array)
            .map_or(0, Vec::len);
        let excess = (count > check::MOST_PROPOSALS)
            .then(|| format!("`proposals` has more than {} items", check::MOST_PROPOSALS));
        let notes = mistakes
            .chain(unknown)
            .chain(excess)
            .map(|why| format!("refused: {why}"))
            .collect();
        Written {
            prose: checked.prose,
            author: PROPOSER.to_owned(),
            notes,
            ..Written::default()
        }
    }
}
