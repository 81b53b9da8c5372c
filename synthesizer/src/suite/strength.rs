//! Tests the tests: leaves each needed step out of the script in turn, and sees whether a case notices.

use std::path::Path;

use skill::{File, Files};
use verifier::cases::Suite;
use verifier::{Options, Verdict};

use crate::action::Line;
use crate::assemble::{Assembly, SCRIPT};
use crate::lab::Lab;
use crate::report::{Reason, Strength};
use crate::{Error, Result};

pub(crate) fn strength(assembly: &Assembly, folder: &Path, suite: &Suite, lab: &Lab) -> Result<Strength> {
    let task = assembly.task;
    let scratch = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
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
        let File { content, .. } = File::new(assembly.script(&without)?);
        std::fs::write(copy.join(SCRIPT), content).map_err(Error::file(copy.join(SCRIPT)))?;
        let mut caught = false;
        for case in &suite.cases {
            let options = Options { only_case: Some(case.name.clone()), ..Options::default() };
            caught = caught || verifier::verify_on(&lab.stage, &copy, suite, &options)?.verdict == Verdict::Fail;
        }
        strength.tried += 1;
        strength.caught += usize::from(caught);
        strength.missed.extend((!caught).then_some(at + 1));
    }
    Ok(strength)
}
