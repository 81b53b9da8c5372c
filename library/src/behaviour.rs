//! How two versions of a skill differ in what they do: flags, steps, effects, needs and expected
//! results.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use skill::manifest::{self, Input, Manifest, Step, StepKind};
use skill::{Files, SKILL_FILE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aspect {
    Flag,
    Step,
    Effect,
    Need,
    /// What a test case expects.
    Result,
    /// A file that an agent reads or runs.
    File,
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub aspect: Aspect,
    pub text: String,
    /// A unified diff, for a change to a file.
    pub diff: String,
}

/// `old` is empty for a new skill. Without manifests, only the files can be compared.
pub fn changes(old: &Files, new: &Files) -> Vec<Change> {
    let [before, after] = [old, new].map(|files| Manifest::of(files).ok().flatten());
    let before = if old.0.is_empty() {
        Some(Manifest::default())
    } else {
        before
    };
    let mut changes = before
        .zip(after)
        .map(|(before, after)| compare(&before, &after))
        .unwrap_or_default();
    if old.0.is_empty() {
        changes.push(Change {
            aspect: Aspect::File,
            text: "the skill is new".into(),
            diff: String::new(),
        });
        return changes;
    }
    // The manifest is only what the skill says of itself, so each changed file is shown too.
    for file in new
        .differences(old)
        .into_iter()
        .filter(|file| file.path != manifest::FILE)
    {
        let aspect = if file.path.starts_with("tests/") {
            Aspect::Result
        } else {
            Aspect::File
        };
        let is_new_number = file.path == SKILL_FILE && differs_only_in_version(old, new);
        if !file.path.starts_with("evals/") && !is_new_number {
            let diff = file
                .diff
                .splitn(3, '\n')
                .nth(2)
                .unwrap_or_default()
                .to_owned();
            changes.push(Change {
                aspect,
                text: format!("{} was {}", file.path, file.how.word()),
                diff,
            });
        }
    }
    changes.sort_by_key(|change| change.aspect);
    changes
}

fn differs_only_in_version(old: &Files, new: &Files) -> bool {
    let [old, new] = [old, new].map(|files| files.text(SKILL_FILE).unwrap_or_default());
    skill::version::read(&new)
        .is_some_and(|version| skill::version::set(&old, &version).is_ok_and(|set| set == new))
}

fn compare(old: &Manifest, new: &Manifest) -> Vec<Change> {
    type Facts = fn(&Manifest) -> Vec<String>;
    let aspects: [(Aspect, Facts); 4] = [
        (Aspect::Flag, |manifest| {
            manifest.inputs.iter().map(flag).collect()
        }),
        (Aspect::Step, |manifest| {
            manifest
                .steps
                .iter()
                .map(|step| step.command.clone())
                .collect()
        }),
        (Aspect::Effect, |manifest| effects(&manifest.steps)),
        (Aspect::Need, needs),
    ];
    let mut changes = Vec::new();
    for (aspect, facts) in aspects {
        let (old, new) = (facts(old), facts(new));
        let change = |word: &str, fact: &String| Change {
            aspect,
            text: format!("{word}: {fact}"),
            diff: String::new(),
        };
        for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            if operation.tag() != similar::DiffTag::Equal {
                changes.extend(
                    old[operation.old_range()]
                        .iter()
                        .map(|fact| change("gone", fact)),
                );
                changes.extend(
                    new[operation.new_range()]
                        .iter()
                        .map(|fact| change("new", fact)),
                );
            }
        }
    }
    changes
}

fn flag(input: &Input) -> String {
    match (&input.default, &input.computed) {
        _ if input.required => format!("{}, required", input.flag),
        (_, Some(how)) => format!("{}, by default {how}", input.flag),
        (Some(default), _) => format!("{}, by default {default}", input.flag),
        (None, None) => input.flag.clone(),
    }
}

/// What the steps change, in a few words for each thing, and the gravest first.
pub fn effects(steps: &[Step]) -> Vec<String> {
    let outside = steps.iter().filter(|step| step.kind == StepKind::Outside);
    let outside = outside.map(|step| format!("acts outside with {}", step.command));
    let deletes = steps
        .iter()
        .flat_map(|step| &step.deletes)
        .map(|path| format!("deletes {path}"));
    let writes = steps
        .iter()
        .flat_map(|step| &step.writes)
        .map(|path| format!("writes {path}"));
    let mut seen = BTreeSet::new();
    outside
        .chain(deletes)
        .chain(writes)
        .filter(|effect| seen.insert(effect.clone()))
        .collect()
}

fn needs(manifest: &Manifest) -> Vec<String> {
    let needs = &manifest.needs;
    let skills = manifest
        .calls
        .iter()
        .map(|call| call.skill.clone())
        .collect();
    let kinds = [
        ("tool", &needs.tools),
        ("package", &needs.packages),
        ("variable", &needs.variables),
        ("file", &needs.files),
        ("skill", &skills),
    ];
    kinds
        .iter()
        .flat_map(|(kind, names)| names.iter().map(move |name| format!("the {kind} {name}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use skill::File;

    use super::*;

    fn skill(version: &str, manifest: &str, expected: &str) -> Files {
        let page = format!("---\nname: a\nmetadata:\n  version: \"{version}\"\n---\n");
        let files = [
            (SKILL_FILE, &*page),
            (manifest::FILE, manifest),
            ("tests/expected/normal/out.txt", expected),
        ];
        Files(
            files
                .into_iter()
                .map(|(path, text)| (path.into(), File::new(text)))
                .collect(),
        )
    }

    #[test]
    fn flags_steps_effects_and_results_are_named_and_the_version_is_not() {
        let old =
            r#"{"inputs": [{"flag": "--days", "default": "30"}], "steps": [{"command": "ls"}]}"#;
        let new = r#"{"inputs": [{"flag": "--days", "default": "3"}], "needs": {"tools": ["rm"]},
            "steps": [{"command": "ls"}, {"command": "rm old.log", "deletes": ["old.log"]}]}"#;
        let found = changes(&skill("1.0.0", old, "a\n"), &skill("2.0.0", new, "b\n"));
        assert_eq!(
            Vec::from_iter(
                found
                    .iter()
                    .map(|change| format!("{} {}", change.aspect, change.text))
            ),
            [
                "flag gone: --days, by default 30",
                "flag new: --days, by default 3",
                "step new: rm old.log",
                "effect new: deletes old.log",
                "need new: the tool rm",
                "result tests/expected/normal/out.txt was changed",
            ]
        );
        assert_eq!(found[5].diff, "@@ -1 +1 @@\n-a\n+b\n");
    }
}
