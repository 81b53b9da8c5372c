//! Finds the scripts that skillrec 0.1 wrote. Each holds its own copy of the plumbing, with that version's faults.

use super::{Finding, Rule, Text};

pub(super) fn check(file: &Text, skill: &str) -> Option<Finding> {
    // Every such script has this line, in any language and whatever its steps.
    let offset = file.content.find("\nrun_step() {")?;
    let is_old = file.path.as_os_str() == "scripts/run.sh"
        && file.content.contains("\nskill_dir=")
        && !file.content.contains("runtime.sh");
    is_old.then(|| {
        file.finding(
            Rule::OLD_PLUMBING,
            offset + 1,
            "skillrec 0.1 wrote this script, which can lose files when it fails or puts changes back",
            format!("renew it with `skillrec draft RECORDING --as {skill} --force`, then `skillrec promote {skill}`; `skillrec list` shows the recordings"),
        )
    })
}
