//! `pass` covers the whole skill, so a script that SKILL.md names must be one that the cases run.

use std::path::Path;

use snapshot::{Entry, Hash, RelPath, Store};

use super::runner::CaseRunner;
use super::tested::SCRIPT;
use super::{Report, Verdict};
use crate::Result;

/// The endings of the scripts that are often run through their interpreter, and so need no first line that names it.
const ENDINGS: &[&str] = &[
    "bash", "cjs", "js", "mjs", "php", "pl", "ps1", "py", "r", "rb", "sh", "ts", "zsh",
];

pub(super) fn is_named_script(
    path: &RelPath,
    entry: &Entry,
    body: &str,
    store: &Store,
) -> Result<bool> {
    let Entry::File { hash, mode, .. } = entry else {
        return Ok(false);
    };
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let stands_alone = |(at, name): (usize, &str)| {
        !body[..at].ends_with(is_in_name) && !body[at + name.len()..].starts_with(is_in_name)
    };
    // A name without an ending may be a plain word, so that counts only with its folder.
    let ending = path.as_path().extension();
    let name = if ending.is_some() {
        path.name().to_string_lossy().into_owned()
    } else {
        path.to_string()
    };
    if path.as_path() == Path::new(SCRIPT) || !body.match_indices(&name).any(stands_alone) {
        return Ok(false);
    }
    // A file among the assets is there to be copied, whatever its kind.
    let has_ending = ending.is_some_and(|ending| {
        ENDINGS
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    });
    let is_program = has_ending || mode & 0o100 != 0 || store.read(hash)?.starts_with(b"#!");
    Ok(is_program && !path.as_path().starts_with("assets"))
}

/// Takes each named script away in turn. If no case fails for that, none has tested it.
pub(super) fn check(report: &mut Report, runner: &CaseRunner) -> Result<()> {
    let options = runner.options;
    if report.verdict > Verdict::Partial
        || options.only_case.is_some()
        || options.cases_from.is_some()
    {
        return Ok(());
    }
    let mut unrun = String::new();
    'scripts: for (path, place) in &runner.tested.named_scripts {
        let mut tested = runner.tested.clone();
        let removed = tested.support.remove(place);
        let without = CaseRunner {
            tested: &tested,
            ..*runner
        };
        for (case, script) in super::plan(&without)?.0 {
            if without.judge(&case, &script)?.0.verdict == Verdict::Fail {
                continue 'scripts;
            }
        }
        report
            .notes
            .push(format!("SKILL.md names {path}, which no case runs"));
        unrun.extend(
            removed
                .as_ref()
                .and_then(Entry::hash)
                .map(|hash| format!("unrun {path} {hash}\0")),
        );
    }
    // A partial that was accepted before this check existed keeps its digest.
    if !unrun.is_empty() && report.verdict == Verdict::Pass {
        (report.verdict, report.partial_digest) = (
            Verdict::Partial,
            Some(Hash::of(unrun.as_bytes()).to_string()),
        );
    }
    Ok(())
}
