//! Finds the scripts that skillrec 0.1 wrote. Each holds its own copy of the plumbing, with that version's faults.

use super::{Finding, Rule, Text};

/// Every such script has this line, in any language and whatever its steps.
const OWN_RUNNER: &str = "\nrun_step() {";

/// Whether skillrec wrote `script`, the text of a `run.sh`, before there was a runtime.
pub fn has_old_plumbing(script: &str) -> bool {
    script.contains(OWN_RUNNER) && script.contains("\nskill_dir=") && !script.contains("runtime.sh")
}

pub(super) fn check(file: &Text, skill: &str) -> Option<Finding> {
    let offset = file.content.find(OWN_RUNNER)?;
    let is_old = file.path.as_os_str() == "scripts/run.sh" && has_old_plumbing(&file.content);
    is_old.then(|| {
        file.finding(
            Rule::OLD_PLUMBING,
            offset + 1,
            "skillrec 0.1 wrote this script, which can lose files when it fails or puts changes back",
            format!("renew it with `skillrec draft RECORDING --as {skill} --force`, then `skillrec promote {skill}`; `skillrec list` shows the recordings"),
        )
    })
}
