//! Reads a server's complaint. Servers agree on neither status codes nor fields, so the words count too.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Fault, OPTIONAL_FIELDS, quote};

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("a fixed pattern")
}

static QUOTA: LazyLock<Regex> =
    LazyLock::new(|| pattern("insufficient_quota|billing_error|credit balance"));
static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "context[ _](length|size|window|limit)|prompt is too long|maximum model length|request[ _]too[ _]large",
    )
});
static TOO_LARGE: LazyLock<Regex> = LazyLock::new(|| pattern("request too large"));
static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:maximum context length is|n_ctx\\?":|tokens >|maximum model length of|\(TPM\): Limit) ?(\d+)"#,
    )
});
static NO_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"model_not_found|model.{0,100}not (found|exist)|not a valid model|invalid model|"model: "#,
    )
});
static UNKNOWN_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "unsupported|not support|unrecognized|unknown (name|field|param)|extra_forbidden|not permitted|unexpected",
    )
});
static REPLY_LIMIT: LazyLock<Regex> =
    LazyLock::new(|| pattern("max_?(completion_|output_?|new_)?tokens|num_predict"));
static BAD_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern("api_key_invalid|api key not valid|valid api key"));
static FORMAT: LazyLock<Regex> =
    LazyLock::new(|| pattern("response_format|schema|output_config|grammar|structured output"));

/// The fault that an error reply stands for. [`Fault::Busy`] is the one worth another try.
pub(super) fn classify(status: u16, body: &str, sent: &Value, key_variable: &'static str) -> Fault {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini wraps its error in an array.
    let json = json.get(0).unwrap_or(&json);
    let message = [&json["error"]["message"], &json["error"], &json["message"]]
        .into_iter()
        .find_map(Value::as_str);
    let said = quote(&format!("{} (HTTP {status})", message.unwrap_or(body)));
    let words = || {
        message
            .unwrap_or(body)
            .split(|c: char| !c.is_alphanumeric() && c != '_')
    };
    let named = OPTIONAL_FIELDS
        .iter()
        .find(|(field, _)| sent.get(field).is_some() && words().any(|word| word == *field));
    let is_refusal = matches!(status, 400 | 422);
    if let Some(&(field, _)) = named.filter(|_| is_refusal && UNKNOWN_FIELD.is_match(body)) {
        return Fault::UnknownField { field, said };
    }
    match status {
        300..=399 => Fault::Redirect,
        // Not quoted: these messages tend to repeat a part of the key.
        401 => Fault::BadKey(key_variable),
        400 if BAD_KEY.is_match(body) => Fault::BadKey(key_variable),
        _ if status == 402 || QUOTA.is_match(body) => Fault::Quota(said),
        // One request that is larger than a whole minute's allowance gets a 429 too, and no wait helps it.
        408 | 409 | 429 if !TOO_LARGE.is_match(body) => Fault::Busy(said),
        _ if status == 413 || TOO_LONG.is_match(body) => Fault::TooLong {
            limit: LIMIT.captures(body).and_then(|found| found[1].parse().ok()),
        },
        _ if is_refusal && REPLY_LIMIT.is_match(body) => Fault::ReplyLimit {
            said,
            numbers: words().filter_map(|word| word.parse().ok()).collect(),
        },
        _ if NO_MODEL.is_match(body) => Fault::UnknownModel(said),
        _ if FORMAT.is_match(body) => Fault::Format(said),
        500.. => Fault::Busy(said),
        _ => Fault::Rejected(said),
    }
}

/// The wait that the server asks for: in milliseconds, in seconds, or until a date.
pub(super) fn retry_after(headers: &HeaderMap, now: jiff::Timestamp) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let number = |name| text(name)?.parse::<f64>().ok();
    let date = || jiff::fmt::rfc2822::parse(text("retry-after")?).ok();
    let seconds = number("retry-after-ms")
        .map(|milliseconds| milliseconds / 1000.0)
        .or_else(|| number("retry-after"))
        .or_else(|| Some(date()?.timestamp().duration_since(now).as_secs_f64()))?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_retry_after_is_read() {
        let now = "2026-12-25T10:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after", "7", Some(7000)),
            ("retry-after", "0.5", Some(500)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Fri, 25 Dec 2026 10:00:30 GMT", Some(30_000)),
            ("retry-after", "Fri, 25 Dec 2026 09:00:00 GMT", None),
            ("retry-after", "NaN", None),
            ("retry-after", "soon", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(
                retry_after(&headers, now),
                milliseconds.map(Duration::from_millis),
                "{value}"
            );
        }
    }

    #[test]
    fn a_stated_context_size_is_taken_from_the_complaint() {
        for (status, body, limit) in [
            (
                400,
                r#"{"error":{"message":"This model's maximum context length is 8192 tokens."}}"#,
                Some(8192),
            ),
            (
                400,
                r#"{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}"#,
                Some(200_000),
            ),
            (
                500,
                r#"{"error":{"type":"exceed_context_size_error","n_prompt_tokens":1407,"n_ctx":256}}"#,
                Some(256),
            ),
            (
                400,
                r#"{"error":"the input length exceeds the context length"}"#,
                None,
            ),
            (413, "<html>", None),
            (
                429,
                r#"{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000."}}"#,
                Some(30_000),
            ),
        ] {
            assert_eq!(
                classify(status, body, &Value::Null, "KEY"),
                Fault::TooLong { limit },
                "{body}"
            );
        }
    }
}
