//! What an author says in `skillrec.json`. All else in that file is found out by running the script.

use std::collections::{BTreeMap, BTreeSet};

use pruner::is_flag;
use serde::Deserialize;
use serde_json::Value;
use skill::manifest::{FILE, Input, VERSION};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub(crate) run: Vec<String>,
    /// One whose kind was not given has an empty one.
    pub(crate) inputs: Vec<Input>,
    pub(crate) reasons: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    run: Vec<String>,
    inputs: Vec<WrittenInput>,
    reasons: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct WrittenInput {
    flag: String,
    /// Authors write a number without quotes.
    recorded: Value,
    #[serde(default)]
    default: Value,
    required: Option<bool>,
    computed: Option<String>,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    about: String,
}

impl Declared {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        let fault = |why: String| Error::Proposal(format!("{FILE}: {why}"));
        let written: Written = common::version::parse_json(json, "version", VERSION)
            .map_err(|why| fault(why.to_string()))?;
        let mut flags = BTreeSet::new();
        let mut inputs = Vec::new();
        for input in written.inputs {
            if !flags.insert(input.flag.clone()) {
                return Err(fault(format!("{} is given twice", input.flag)));
            }
            inputs.push(input.checked().map_err(fault)?);
        }
        if written.run.iter().any(|word| word.contains('\0')) {
            return Err(fault("`run` holds a NUL".to_owned()));
        }
        Ok(Self {
            run: written.run,
            inputs,
            reasons: written.reasons,
        })
    }

    /// Whether `json` has a `run`, whatever else is wrong with it.
    pub(crate) fn names_a_command(json: &[u8]) -> bool {
        let text = String::from_utf8_lossy(json);
        let parsed = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
        parsed.is_ok_and(|json| !json["run"].is_null())
    }
}

impl WrittenInput {
    fn checked(self) -> std::result::Result<Input, String> {
        let flag = self.flag;
        if !is_flag(&flag) {
            return Err(format!(
                "{flag:?} cannot be a flag: write one such as `--input-file`, and none that `run.sh` has itself"
            ));
        }
        let line = |value: &Value| match value {
            Value::String(text) if !text.is_empty() && !text.contains(['\n', '\0']) => {
                Some(text.clone())
            }
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let recorded = line(&self.recorded).ok_or(format!(
            "the recorded value of {flag} must be one line of text"
        ))?;
        let default = line(&self.default);
        let is_optional = self.required == Some(false) || self.computed.is_some();
        let computed = self
            .computed
            .or(Some("worked out by the script".to_owned()));
        Ok(Input {
            required: !is_optional && default.is_none(),
            computed: computed.filter(|_| is_optional && default.is_none()),
            flag,
            recorded,
            default,
            kind: self.kind,
            about: self.about,
            ..Input::default()
        })
    }
}
