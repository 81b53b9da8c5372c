//! Whether a description says when to use the skill. An agent chooses by the description alone.

use std::sync::LazyLock;

use regex::Regex;
use serde_yaml::Value;

use super::{Finding, Rule, pattern};
use crate::header::Header;

/// Both are matched against lower-case text.
static SAYS_WHEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(when|whenever|if (you|the user|a user|asked|someone)|trigger[a-z]*|activates?|invoke[a-z]*|asks? (to|for|about)",
        r"|(use[ds]?|useful|apply|applies|call|load|run|ideal|best|perfect|suited|intended|designed)",
        r"( (it|this|the|skill|only|proactively|also))* (for|to|on|if|in|as|any|before|after|during|while|once|at))\b",
        "|时|時|用于|用於|适用|適用|触发|觸發|场景|場合|とき",
    ))
});

/// The rule knows English and Chinese, and keeps quiet about a description in any other language.
static KNOWN_LANGUAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(the|and|for|with|from|to|of|that|into|your|by|an?|files?|[a-z]+ing)\b|^[a-z]+s [ -~]*$|^[ -~]{1,40}$|[的和并将把为生]",
    )
});
static OTHER_LANGUAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(und|der|die|das|wenn|les|des|une|pour|quand|los|las|para|cuando|quando|uma|che|een|het)\b|[ぁ-ん가-힣а-я]",
    )
});

pub(super) fn check(header: &Header, description: &str) -> Option<Finding> {
    let only_by_hand = header
        .fields
        .get("disable-model-invocation")
        .and_then(Value::as_bool)
        == Some(true);
    let said_elsewhere = ["when_to_use", "trigger", "triggers"]
        .iter()
        .any(|key| header.fields.contains_key(key));
    let lower = description.to_lowercase();
    if only_by_hand || said_elsewhere || SAYS_WHEN.is_match(&lower) {
        return None;
    }
    (KNOWN_LANGUAGE.is_match(&lower) && !OTHER_LANGUAGE.is_match(&lower)).then(|| {
        let remedy = "add \"Use when …\", with the words that a user would ask with";
        Finding::new(
            Rule::NO_TRIGGER,
            header.line_of("description"),
            "the description never says when to use the skill",
            remedy,
        )
    })
}
