//! The replay hook, which stands in for the steps that must not run, and the check that they were called as recorded.

mod calls;
mod hand_over;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use common::shell::quote_bytes as quote;
use regex::bytes::Regex;
use snapshot::{Change, Entry, RelPath, Store};

pub use calls::{Call, calls};
pub(crate) use calls::{check, check_unannounced};
pub use hand_over::handed_over;
pub(crate) use hand_over::with_agent;

use crate::Result;
use crate::cases::{StandIn, StandInKind};
use crate::outcome::mask;
use crate::outcome::text::{self, Part};
use crate::replay::Job;

/// The phase of a mocked step that runs all the same. What it tries to reach is refused, as expected.
pub(crate) const OFFLINE: &str = "offline";

/// A call of `date` that holds nothing but its options and a format of fields and separators.
static DATE_CALL: LazyLock<regex::Regex> = LazyLock::new(|| {
    regex::Regex::new(
        r#"\$\(date( -u| -d ('[\w +-]+'|"[\w +-]+"|\w+))* ['"]?\+['"]?%[%\w.:-]*\w['"]?\)"#,
    )
    .expect("a valid pattern")
});

/// Puts the hook and its data into `job`, whose script must already be set: it gains a line that exports
/// `SKILLREC_HOOK`.
pub fn supply(stand_ins: &[StandIn], job: &mut Job, store: &Store) -> Result<()> {
    let mut files = vec![(
        "hook.sh".to_owned(),
        store.file(include_bytes!("hook.sh"), 0o644)?,
    )];
    let mut seen = BTreeSet::new();
    for stand_in in stand_ins {
        let step = match stand_in.kind {
            StandInKind::HandOver => format!("agent-{}", stand_in.step),
            _ => stand_in.step.to_string(),
        };
        if !seen.insert(step.clone()) {
            continue;
        }
        let (mut supply, clocks) = (String::new(), clocks(stand_in));
        if stand_in.runs_offline {
            supply += &format!("skillrec_run_offline {step} {OFFLINE}\n");
        }
        let roots = ["SKILLREC_WORKSPACE", "SKILLREC_TEMP", "SKILLREC_HOME"];
        for (root, changes) in
            roots
                .into_iter()
                .zip([&stand_in.files, &stand_in.temp_files, &stand_in.home_files])
        {
            for Change { path, after, .. } in changes {
                let path = format!("\"${root}\"/{}", dated(path, &clocks));
                supply += &match after {
                    None => format!("skillrec_delete {path}"),
                    Some(Entry::Dir { mode }) => format!("skillrec_folder {mode:o} {path}"),
                    Some(Entry::Link { target }) => {
                        format!(
                            "skillrec_link {} {path}",
                            quote(target.as_os_str().as_encoded_bytes())
                        )
                    }
                    Some(Entry::File {
                        hash, size, mode, ..
                    }) => {
                        let readable = Entry::File {
                            hash: *hash,
                            size: *size,
                            mode: 0o644,
                            modified: 0,
                        };
                        files.push((format!("{step}/{hash}"), readable));
                        format!("skillrec_file {mode:o} {hash} {path}")
                    }
                };
                supply += " || return 125\n";
            }
        }
        for (name, value) in stand_in
            .variables
            .iter()
            .filter(|(name, _)| is_variable(name))
        {
            supply += &format!("{name}={}\n", quote(value));
        }
        // Recorded output is rendered, which drops its last line break.
        let end = if stand_in.stdout.is_empty() || stand_in.stdout.ends_with('\n') {
            ""
        } else {
            "\\n"
        };
        supply += &format!(
            "printf '%s{end}' {}\nreturn {}\n",
            quote(&stand_in.stdout),
            stand_in.exit
        );
        let arguments = stand_in
            .arguments
            .keys()
            .filter(|name| is_variable(name))
            .map(|name| format!("{name}\n"));
        let body = format!(
            "step_{step}() {{\n{}\n}}\n",
            stand_in.body.trim_end_matches('\n')
        );
        for (name, text) in [
            ("supply.sh", supply),
            ("arguments", arguments.collect()),
            ("body.sh", body),
        ] {
            files.push((
                format!("{step}/{name}"),
                store.file(text.as_bytes(), 0o644)?,
            ));
        }
    }
    for (name, entry) in files {
        let change = Change {
            path: RelPath::new(format!("hook/{name}"))?,
            before: None,
            after: Some(entry),
        };
        snapshot::apply(&mut job.support, &[change]);
    }
    job.script.insert_str(0, include_str!("export.sh"));
    Ok(())
}

/// Like [`supply`], but the script is not told of the hook. It may look for `tools`, whether they are installed or not.
pub(crate) fn supply_unannounced(
    stand_ins: &[StandIn],
    tools: &[String],
    job: &mut Job,
    store: &Store,
) -> Result<()> {
    let steps: Vec<_> = stand_ins
        .iter()
        .map(|stand_in| stand_in.step.to_string())
        .collect();
    let is_plain = |tool: &&String| {
        !tool.is_empty()
            && tool
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.+".contains(c))
    };
    let tools = common::shell::join(tools.iter().filter(is_plain));
    let text = format!(
        "skillrec_steps='{}' skillrec_tools=({tools})\n{}",
        steps.join(" "),
        include_str!("unannounced.sh")
    );
    job.script.insert_str(
        0,
        "unset SKILLREC_HOOK; export BASH_ENV=\"$SKILLREC_SUPPORT/hook/unannounced.sh\"\n",
    );
    supply(stand_ins, job, store)?;
    job.support.insert(
        RelPath::new("hook/unannounced.sh")?,
        store.file(text.as_bytes(), 0o644)?,
    );
    Ok(())
}

/// The shapes of the times that a step puts into names, each with the bash that gives that time in a replay.
fn clocks(stand_in: &StandIn) -> Vec<(Regex, String)> {
    let variables = stand_in
        .arguments
        .iter()
        .filter(|(name, _)| is_variable(name))
        .filter_map(|(name, pattern)| {
            let shape = text::parts(pattern).map(|part| match part {
                Part::Plain(plain) => Some(regex::escape(plain)),
                Part::Marker(marker) => Some(mask::shape(
                    marker
                        .strip_prefix("clock")?
                        .split_once(' ')?
                        .1
                        .split('|')
                        .next()?,
                )),
            });
            Some((
                shape
                    .collect::<Option<String>>()
                    .filter(|_| pattern.contains(text::OPEN))?,
                format!("\"${name}\""),
            ))
        });
    let calls = DATE_CALL.find_iter(&stand_in.body).filter_map(|call| {
        Some((
            mask::shape(mask::formats_in(call.as_str()).first()?),
            format!("\"{}\"", call.as_str()),
        ))
    });
    variables
        .chain(calls)
        .filter_map(|(shape, word)| Some((Regex::new(&shape).ok()?, word)))
        .collect()
}

/// `path` as a word of bash. A download named after the recording's day gets the replay's, as later steps expect.
fn dated(path: &RelPath, clocks: &[(Regex, String)]) -> String {
    match clocks
        .iter()
        .find(|(shape, _)| shape.is_match(path.as_bytes()))
    {
        Some((shape, word)) => shape
            .split(path.as_bytes())
            .map(quote)
            .collect::<Vec<_>>()
            .join(word),
        None => quote(path.as_bytes()),
    }
}

pub(crate) fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
