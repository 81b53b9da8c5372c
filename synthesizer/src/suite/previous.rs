//! What the next version of a skill keeps of the last: its cases and the names of its flags.

use std::path::Path;

use skill::Document;
use snapshot::Store;
use verifier::cases::{self, Kind, Suite};

use crate::Result;

/// Each flag in the table of inputs of the skill in `folder`, with its default, which is empty if it has none.
pub(crate) fn flags(folder: &Path) -> Result<Vec<(String, String)>> {
    let row = |line: &str| {
        let [flag, _, default, ..] = line.trim().strip_prefix('|')?.split(" | ").collect::<Vec<_>>()[..] else {
            return None;
        };
        let default = default.trim().strip_prefix('`').and_then(|code| code.strip_suffix('`')).unwrap_or_default();
        Some((flag.trim().trim_matches('`').to_owned(), default.replace("\\|", "|")))
            .filter(|(flag, _)| crate::plan::is_flag(flag))
    };
    Ok(Document::read(folder)?.body.lines().filter_map(row).collect())
}

/// Adds the previous version's cases to `suite`, each with its own start state. Says what it could not add.
pub(crate) fn carry_over(suite: &mut Suite, previous: &Path, store: &Store) -> Result<Vec<String>> {
    if !cases::exist(previous) {
        return Ok(Vec::new());
    }
    let old = cases::read(previous, store)?;
    let defaults = flags(previous)?;
    let mut notes = Vec::new();
    for (path, entry) in old.home {
        suite.home.entry(path).or_insert(entry);
    }
    for mut case in old.cases {
        // A default may be another now, so the old ones are spelled out.
        let missing = defaults.iter().filter(|(flag, value)| !case.args.contains(flag) && !value.is_empty());
        let missing: Vec<String> = missing.flat_map(|(flag, value)| [flag.clone(), value.clone()]).collect();
        case.args.extend(missing);
        case.start = case.start.or(old.start.clone()).filter(|start| Some(start) != suite.start.as_ref());
        let twin = suite
            .cases
            .iter()
            .any(|new| new.name == case.name && case.start.is_none() && new.expected == case.expected);
        // An error case with the same name tests the same refusal.
        if twin || case.kind == Kind::Error && suite.cases.iter().any(|new| new.name == case.name) {
            continue;
        }
        if !case.without_tools.iter().all(|tool| suite.tools.contains(tool)) {
            notes.push(format!(
                "the previous version's case `{}` is left out, as this version does not use that tool",
                case.name
            ));
            continue;
        }
        case.kind = if case.kind == Kind::Normal { Kind::Boundary } else { case.kind };
        let names = (1..).map(|number| format!("earlier-{number}-{}", case.name));
        let mut names = [case.name.clone()].into_iter().chain(names);
        case.name = names.find(|name| suite.cases.iter().all(|new| new.name != *name)).unwrap_or_default();
        suite.cases.push(case);
    }
    Ok(notes)
}
