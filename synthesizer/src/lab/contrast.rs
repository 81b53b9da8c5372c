//! Holds the script's form of a task against the recorded commands, on an input that was never recorded.

use verifier::outcome::Expected;

use super::{Conditions, Lab};
use crate::Result;
use crate::action::Action;
use crate::generalise::{as_the_script_has_it, with_values};
use crate::parameter::with_variables;
use crate::task::{Task, Variation};

/// Why an input gives no expected result.
pub(crate) enum Disagreement {
    /// The recorded commands themselves fail on it, at this step of the script.
    Fails(usize),
    Differs,
}

impl Lab<'_> {
    /// What the recorded commands give on `variation`, if they succeed and the form with variables gives the same.
    pub(crate) fn contrast(
        &self,
        task: &Task,
        variation: &Variation,
    ) -> Result<std::result::Result<Expected, Disagreement>> {
        let before = match variation.case().prepare(&self.stage, &self.suite) {
            Err(verifier::Error::Setup { .. }) => return Ok(Err(Disagreement::Differs)),
            before => before?,
        };
        let mut home = self.suite.home.clone();
        snapshot::apply(&mut home, &variation.home);
        let mut conditions = Conditions { before, home: Some(home), ..Conditions::default() };
        let typed = with_values(task, &variation.values);
        let reference = self.run(&typed, &conditions)?;
        // A step that failed in the recording may fail here only in the same way.
        let unusual =
            (0..typed.len()).find(|&at| !reference.statuses[at].is_some_and(|status| typed[at].accepts(status)));
        if let Some(at) = unusual.or(reference.attempts.first().map(|(at, _)| *at)) {
            return Ok(Err(Disagreement::Fails(at + 1)));
        }
        let expected = self.expect(&reference, &typed, &conditions)?;
        if variation.values.is_empty() {
            return Ok(Ok(expected));
        }
        for parameter in &task.parameters {
            let value = variation.values.get(&parameter.value).unwrap_or(&parameter.value);
            conditions.variables.insert(parameter.variable.clone(), as_the_script_has_it(parameter, value));
        }
        let general = typed
            .iter()
            .zip(&task.actions)
            .map(|(typed, action)| Action { line: with_variables(&action.line, &task.parameters), ..typed.clone() });
        let trial = self.run(&general.collect::<Vec<_>>(), &conditions)?;
        Ok(if trial.is_clean() && expected.compare(&trial.observed).is_empty() {
            Ok(expected)
        } else {
            Err(Disagreement::Differs)
        })
    }
}
