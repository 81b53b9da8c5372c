//! A proposal's files in the plan: a text as it is, and anything else as `{ base64 = "…" }`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes { base64: String },
}

pub(super) fn serialize<S: Serializer>(files: &Files, serializer: S) -> Result<S::Ok, S::Error> {
    let stored = |content: &Vec<u8>| match str::from_utf8(content) {
        Ok(text) => Content::Text(text.to_owned()),
        Err(_) => Content::Bytes {
            base64: BASE64_STANDARD.encode(content),
        },
    };
    serializer.collect_map(files.iter().map(|(path, content)| (path, stored(content))))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Files, D::Error> {
    let bytes = |(path, content)| match content {
        Content::Text(text) => Ok((path, text.into_bytes())),
        Content::Bytes { base64 } => BASE64_STANDARD
            .decode(base64)
            .map(|bytes| (path, bytes))
            .map_err(D::Error::custom),
    };
    BTreeMap::<String, Content>::deserialize(deserializer)?
        .into_iter()
        .map(bytes)
        .collect()
}
