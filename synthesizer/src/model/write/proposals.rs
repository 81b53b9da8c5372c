//! Reads one item of an answer's `proposals`. Whether it is true is the judge's business.

use model::fit::excerpt;
use serde_json::Value;

use super::check::is_hidden;
use super::field::UNFILLED;
use crate::proposed::Proposed;
use crate::prose::Brief;

const LONGEST_TEXT: usize = 4000;

/// The error reads on from the field's key.
pub(super) fn read(item: &Value, brief: &Brief) -> Result<Proposed, String> {
    let given = |key: &str| {
        let text = item[key]
            .as_str()
            .map(str::to_owned)
            .or(item[key].as_number().map(ToString::to_string));
        text.map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty() && text != UNFILLED)
    };
    let kind = given("kind")
        .ok_or("has an item with no `kind`")?
        .to_lowercase();
    let lacks = |what: &str| {
        format!(
            "has an item of the kind {:?} without {what}",
            excerpt(&kind, 30)
        )
    };
    let text = |key: &str| {
        let is_plain = |text: &String| {
            text.len() <= LONGEST_TEXT && !text.contains(|c| c != '\n' && c != '\t' && is_hidden(c))
        };
        given(key)
            .filter(is_plain)
            .ok_or_else(|| lacks(&format!("a `{key}` of plain text")))
    };
    let flag = || {
        let flag = format!("--{}", text("flag")?.trim_start_matches('-'));
        Some(flag)
            .filter(|flag| crate::is_flag(flag))
            .ok_or_else(|| lacks("a `flag` such as --week"))
    };
    let step = || {
        let number =
            given("step").and_then(|text| text.trim_start_matches("step_").parse::<usize>().ok());
        let step = brief.steps.iter().find(|step| Some(step.number) == number);
        step.ok_or_else(|| lacks(&format!("a `step` from 1 to {}", brief.steps.len())))
    };
    Ok(match kind.as_str() {
        "flag" => Proposed::Flag {
            value: text("value")?,
            flag: flag()?,
        },
        "computed" => {
            let step = given("step")
                .map(|_| step())
                .transpose()?
                .map(|step| step.number);
            Proposed::Computed {
                value: text("value")?,
                flag: flag()?,
                command: text("command")?,
                step,
            }
        }
        "rewrite" => Proposed::Rewrite {
            step: step()?.number,
            old: step()?.command.clone(),
            command: text("command")?,
        },
        "guard" => Proposed::Guard {
            step: step()?.number,
            command: text("command")?,
        },
        "agent" => Proposed::Agent {
            step: step()?.number,
        },
        "loop" => Proposed::Loop {
            step: step()?.number,
        },
        _ => {
            return Err(format!(
                "has the kind {:?}, which is none of flag, computed, rewrite, guard, agent and loop",
                excerpt(&kind, 30)
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::prose::BriefStep;

    fn brief() -> Brief {
        Brief {
            steps: vec![BriefStep {
                number: 1,
                command: "sort a".into(),
                ..BriefStep::default()
            }],
            ..Brief::default()
        }
    }

    #[test]
    fn an_item_is_read_as_people_and_models_write_it() {
        let wanted = Proposed::Rewrite {
            step: 1,
            old: "sort a".into(),
            command: "sort -s a".into(),
        };
        for step in [json!(1), json!("1"), json!("step_1")] {
            let item = json!({"kind": "Rewrite", "step": step, "command": "sort -s a\n", "flag": "", "value": "…"});
            assert_eq!(read(&item, &brief()).as_ref(), Ok(&wanted));
        }
    }

    #[test]
    fn a_bad_item_is_told_what_it_lacks() {
        for (item, why) in [
            (json!("sort"), "no `kind`"),
            (json!({"kind": "delete"}), "none of flag"),
            (json!({"kind": "agent", "step": 2}), "from 1 to 1"),
            (
                json!({"kind": "guard", "step": 1, "command": "true\u{1b}[2K"}),
                "plain text",
            ),
            (
                json!({"kind": "flag", "value": "a", "flag": "--yes"}),
                "such as --week",
            ),
        ] {
            assert!(read(&item, &brief()).unwrap_err().contains(why), "{item}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn what_is_read_is_stored_and_comes_back(kind in "flag|computed|rewrite|guard|loop|.{0,5}", step in "[0-2]?", flag in "-{0,2}[a-z]{0,4}", text in "(?s).{0,20}") {
            let item = json!({"kind": kind, "step": step, "flag": flag, "value": text, "command": text});
            if let Ok(proposed) = read(&item, &brief()) {
                prop_assert_eq!(toml::from_str::<Proposed>(&toml::to_string(&proposed).unwrap()).unwrap(), proposed);
            }
        }
    }
}
