//! The schemas that replies are asked to follow, and finding the object in a reply.
//!
//! Schemas keep to what every service takes: all fields required, no others, no patterns and no bounds.

use serde_json::{Value, json};

pub type Object = serde_json::Map<String, Value>;

/// Openings that are tried before giving up, so that a reply made of braces costs linear time.
const MOST_FALSE_STARTS: usize = 200;

pub fn string() -> Value {
    json!({"type": "string"})
}

pub fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

pub fn object<K: Into<String>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    let properties: Object = fields
        .into_iter()
        .map(|(name, schema)| (name.into(), schema))
        .collect();
    let required: Vec<_> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The object in `reply` with the most of the schema's fields, past any reasoning, prose or code fence.
/// Of equals the last wins, as a model that corrects itself does so afterwards.
pub(crate) fn find(reply: &str, schema: &Value) -> Option<Object> {
    let score = |object: &Object| {
        object
            .keys()
            .filter(|key| schema["properties"].get(key).is_some())
            .count()
    };
    let (mut best, mut false_starts, mut rest) = (None::<Object>, 0, reply);
    while let Some(start) = rest.find('{') {
        // Looked for between objects only: inside one, the tag is text.
        if rest[..start].contains("</think>") {
            best = None;
        }
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Object>();
        match values.next() {
            Some(Ok(object)) => {
                if score(&object) >= best.as_ref().map_or(1, score) {
                    best = Some(object);
                }
                rest = &rest[values.byte_offset()..];
            }
            _ if false_starts == MOST_FALSE_STARTS => return None,
            _ => (false_starts, rest) = (false_starts + 1, &rest[1..]),
        }
    }
    best.filter(|_| !rest.contains("</think>"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn title(reply: &str) -> Option<String> {
        let found = find(reply, &object([("title", string()), ("name", string())]))?;
        Some(found["title"].as_str()?.to_owned())
    }

    #[test]
    fn the_object_is_found_however_it_is_wrapped() {
        for reply in [
            r#"{"title": "yes"}"#,
            "\u{feff}Here it is:\r\n```json\r\n{\"title\": \"yes\"}\r\n```\r\nUse `awk '{print}'` {\"a\": 1}",
            r#"<think>{"title": "no", "name": "no"}</think>{"title": "yes"}"#,
            r#"only a closing tag {"title": "no", "name": "no"} { </think> {"title": "yes"}"#,
            r#"{"title": "no"} Sorry: {"title": "yes"}"#,
            r#"{"title": "yes", "name": "</think>"} for example {"title": "no"}"#,
        ] {
            assert_eq!(title(reply).as_deref(), Some("yes"), "{reply}");
        }
    }

    #[test]
    fn reasoning_and_fragments_are_no_answer() {
        for reply in [
            "",
            "I cannot",
            r#"{"title": "no"#,
            r#"{"other": 1}"#,
            r#"{"title": "no"}</think>No."#,
        ] {
            assert_eq!(title(reply), None, "{reply}");
        }
        assert_eq!(title(&r#"{"a":"#.repeat(200_000)), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_survives_any_prose_around_it(text in ".*", before in "[^\"]{0,40}", after in "[^\"]{0,40}") {
            prop_assert_eq!(title(&format!("{before}\n{}\n{after}", json!({"title": text}))), Some(text));
        }
    }
}
