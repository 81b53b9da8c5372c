//! What the next version of a skill keeps of the last: its cases and the names of its flags.

use std::path::Path;

use skill::Document;
use skill::manifest::Manifest;
use snapshot::Store;
use verifier::cases::{self, Kind, Suite};

use crate::Result;
use crate::proposal::{Proposal, is_case_file};

struct EarlierFlag {
    flag: String,
    /// Empty if it had none.
    default: String,
}

/// The flags of the skill in `folder`.
fn flags(folder: &Path) -> Result<Vec<EarlierFlag>> {
    if let Some(manifest) = Manifest::read(folder).map_err(skill::Error::Manifest)? {
        let flag = |input: skill::manifest::Input| EarlierFlag {
            flag: input.flag,
            default: input.default.unwrap_or_default(),
        };
        return Ok(manifest.inputs.into_iter().map(flag).collect());
    }
    // A skill from before there were manifests has its flags only in the table of SKILL.md.
    let row = |line: &str| {
        let [flag, _, default, ..] = line
            .trim()
            .strip_prefix('|')?
            .split(" | ")
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let default = default
            .trim()
            .strip_prefix('`')
            .and_then(|code| code.strip_suffix('`'))
            .unwrap_or_default();
        Some(EarlierFlag {
            flag: flag.trim().trim_matches('`').to_owned(),
            default: default.replace("\\|", "|"),
        })
    };
    Ok(Document::read(folder)?
        .body
        .lines()
        .filter_map(row)
        .filter(|row| crate::plan::is_flag(&row.flag))
        .collect())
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
        let missing = defaults
            .iter()
            .filter(|old| !case.args.contains(&old.flag) && !old.default.is_empty());
        let missing: Vec<String> = missing
            .flat_map(|old| [old.flag.clone(), old.default.clone()])
            .collect();
        case.args.extend(missing);
        case.start = case
            .start
            .or(old.start.clone())
            .filter(|start| Some(start) != suite.start.as_ref());
        let twin = suite.cases.iter().any(|new| {
            new.name == case.name && case.start.is_none() && new.expected == case.expected
        });
        // An error case with the same name tests the same refusal.
        if twin || case.changes_nothing() && suite.cases.iter().any(|new| new.name == case.name) {
            continue;
        }
        if !case
            .without_tools
            .iter()
            .all(|tool| suite.tools.contains(tool))
        {
            notes.push(format!(
                "the previous version's case `{}` is left out, as this version does not use that tool",
                case.name
            ));
            continue;
        }
        let is_played = |step: usize| suite.cassette.calls.iter().any(|call| call.step == step);
        if let Some(mocked) = case.stand_ins.iter().find(|mocked| is_played(mocked.step)) {
            notes.push(format!(
                "the previous version's case `{}` is left out, as it mocks step {}, which now runs on the cassette",
                case.name, mocked.step
            ));
            continue;
        }
        if case.cassette.is_none() && !case.changes_nothing() && old.cassette != suite.cassette {
            case.cassette = Some(old.cassette.clone());
        }
        case.kind = if case.kind == Kind::Normal {
            Kind::Boundary
        } else {
            case.kind
        };
        let names = (1..).map(|number| format!("earlier-{number}-{}", case.name));
        let mut names = [case.name.clone()].into_iter().chain(names);
        case.name = names
            .find(|name| suite.cases.iter().all(|new| new.name != *name))
            .unwrap_or_default();
        suite.cases.push(case);
    }
    Ok(notes)
}

/// Adds the cases that a person wrote into the draft which `proposal` was taken from.
pub(crate) fn add_own(suite: &mut Suite, proposal: &Proposal, store: &Store) -> Result<()> {
    if !proposal.files.keys().any(|path| is_case_file(path)) {
        return Ok(());
    }
    let own = proposal
        .files
        .iter()
        .filter(|(path, _)| path.starts_with("tests/"));
    let files = skill::Files(
        own.map(|(path, content)| (path.into(), skill::File::new(content.clone())))
            .collect(),
    );
    let scratch = verifier::sandbox::Scratch::new()?;
    files.write(scratch.path())?;
    let old = cases::read(scratch.path(), store)?;
    for mut case in old.cases {
        if suite.cases.iter().all(|new| new.name != case.name) {
            case.start = case.start.or(old.start.clone());
            suite.cases.push(case);
        }
    }
    Ok(())
}
