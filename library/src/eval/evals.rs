//! Reads a skill's `evals/` folder, whose formats are the ecosystem's.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Trigger;
use super::{Error, Result};
use crate::review::likeness::stems;

const MOST_BYTES: u64 = 1 << 20;
/// Each query is a request that someone pays for.
const MOST_QUERIES: usize = 200;
const MOST_NEAR_MISSES: usize = 6;

/// The queries of `evals/triggers.json`.
pub fn triggers(skill_dir: &Path) -> Result<Vec<Trigger>> {
    read(
        &skill_dir.join("evals/triggers.json"),
        |triggers: Vec<Trigger>| {
            if !(1..=MOST_QUERIES).contains(&triggers.len()) {
                Err(format!(
                    "it has {} queries, and must have from 1 to {MOST_QUERIES}",
                    triggers.len()
                ))
            } else if let Some(blank) = triggers
                .iter()
                .position(|trigger| trigger.query.trim().is_empty())
            {
                Err(format!("query {} is empty", blank + 1))
            } else {
                Ok(triggers)
            }
        },
    )
}

/// Near misses for a skill: of the requests that are meant for its `rivals`, those with the most
/// words of its own.
pub fn rivals_queries(own: &[Trigger], rivals: &[PathBuf]) -> Vec<Trigger> {
    let meant_for_it = own.iter().filter(|trigger| trigger.should_trigger);
    let words: BTreeSet<String> = meant_for_it
        .flat_map(|trigger| stems(&trigger.query))
        .collect();
    let theirs = rivals
        .iter()
        .flat_map(|rival| triggers(rival).unwrap_or_default());
    let theirs = theirs.filter(|their| {
        their.should_trigger && own.iter().all(|trigger| trigger.query != their.query)
    });
    let mut near: Vec<_> = theirs
        .map(|their| {
            (
                stems(&their.query).intersection(&words).count(),
                their.query,
            )
        })
        .collect();
    near.retain(|(shared, _)| *shared > 0);
    near.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)));
    near.dedup();
    near.into_iter()
        .take(MOST_NEAR_MISSES)
        .map(|(_, query)| Trigger {
            query,
            should_trigger: false,
        })
        .collect()
}

/// The task as a user would put it: the first prompt of `evals/evals.json`.
pub fn prompt(skill_dir: &Path) -> Result<String> {
    #[derive(Deserialize)]
    struct Evals {
        evals: Vec<Eval>,
    }
    #[derive(Deserialize)]
    struct Eval {
        prompt: String,
    }
    read(&skill_dir.join("evals/evals.json"), |file: Evals| {
        let first = file.evals.into_iter().next().map(|eval| eval.prompt);
        first
            .filter(|prompt| !prompt.trim().is_empty())
            .ok_or_else(|| "it has no prompt".to_owned())
    })
}

fn read<F: DeserializeOwned, T>(
    file: &Path,
    take: impl FnOnce(F) -> Result<T, String>,
) -> Result<T> {
    let parse = || {
        let mut text = String::new();
        let opened = File::open(file)
            .and_then(|opened| opened.take(MOST_BYTES + 1).read_to_string(&mut text));
        if opened.map_err(|error| error.to_string())? as u64 > MOST_BYTES {
            return Err("it is longer than 1 MiB".to_owned());
        }
        take(
            serde_json::from_str(common::text::strip_bom(&text))
                .map_err(|error| error.to_string())?,
        )
    };
    parse().map_err(|why| Error::Evals {
        file: file.to_owned(),
        why,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trigger_file_is_read_or_its_fault_is_named() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("evals")).unwrap();
        let read = |text: &str| {
            std::fs::write(folder.path().join("evals/triggers.json"), text).unwrap();
            triggers(folder.path()).map_err(|error| error.to_string())
        };
        let saved = "\u{feff}[\r\n{\"query\": \"排序\", \"should_trigger\": true, \"note\": 1}\r\n]\r\n\r\n";
        assert_eq!(
            read(saved),
            Ok(vec![Trigger {
                query: "排序".into(),
                should_trigger: true
            }])
        );
        for (text, why) in [
            ("[]", "it has 0 queries"),
            (r#"[{"query": "a"}]"#, "missing field `should_trigger`"),
            (
                r#"[{"query": " ", "should_trigger": false}]"#,
                "query 1 is empty",
            ),
            (&" ".repeat(2 << 20), "longer than 1 MiB"),
        ] {
            assert!(
                read(text).is_err_and(
                    |message| message.contains("triggers.json") && message.contains(why)
                ),
                "{why}"
            );
        }
    }
}
