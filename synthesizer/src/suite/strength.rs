//! Tests the tests: leaves each needed step out of the script in turn, and sees whether a case notices.

use std::path::Path;

use skill::Files;
use verifier::cases::Suite;
use verifier::sandbox::Scratch;
use verifier::{Options, Verdict};

use crate::action::Line;
use crate::assemble::{Assembly, SCRIPT};
use crate::lab::{Lab, patience};
use crate::report::{Reason, Strength};
use crate::{Error, Result};

pub(crate) fn strength(assembly: &Assembly, folder: &Path, suite: &Suite, lab: &Lab) -> Result<Strength> {
    let task = assembly.task;
    let scratch = Scratch::new()?;
    let copy = scratch.path().join(&assembly.prose.name);
    let mut files = Files::read(folder)?;
    files.0.retain(|path, _| !path.starts_with("tests"));
    files.write(&copy)?;
    let mut strength = Strength::default();
    let is_needed = |step: usize| {
        task.rulings.get(&step).is_some_and(|ruling| matches!(ruling.reason, Reason::Needed | Reason::External))
    };
    for at in
        (0..task.actions.len()).filter(|&at| is_needed(task.actions[at].first_step())).take_while(|_| lab.has_time())
    {
        let mut without = task.clone();
        without.actions[at].line = Line::new(":");

        std::fs::write(copy.join(SCRIPT), assembly.script(&without)?).map_err(Error::file(copy.join(SCRIPT)))?;
        let mut caught = false;
        for case in &suite.cases {
            let options = Options {
                only_case: Some(case.name.clone()),
                time_limit: Some(patience(&task.actions)),
                ..Options::default()
            };
            caught = caught || verifier::verify_on(&lab.stage, &copy, suite, &options)?.verdict == Verdict::Fail;
        }
        strength.tried += 1;
        strength.caught += usize::from(caught);
        strength.missed.extend((!caught).then_some(at + 1));
    }
    Ok(strength)
}
