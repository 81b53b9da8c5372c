//! Anthropic's messages.

use serde_json::{Value, json};

use super::{Fault, Form, Request, Tokens, count, cut_off, quote};

pub(super) const PATH: [&str; 2] = ["v1", "messages"];
pub(super) const VERSION: &str = "2023-06-01";
/// Gateways take this in place of a key, as a bearer token.
pub(super) const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";

/// Recent models reject a temperature and a forced tool, so neither is sent.
pub(super) fn body(model: &str, request: &Request, form: Form) -> Value {
    let messages = json!([{"role": "user", "content": request.prompt}]);
    let mut body = json!({"model": model, "max_tokens": request.reply, "messages": messages});
    if form == Form::Schema {
        body["output_config"] =
            json!({"format": {"type": "json_schema", "schema": request.schema}});
    }
    body
}

pub(super) fn read(reply: &Value, tokens: &mut Tokens) -> Result<String, Fault> {
    let usage = &reply["usage"];
    *tokens += Tokens {
        input: count(&usage["input_tokens"]),
        output: count(&usage["output_tokens"]),
    };
    let blocks = reply["content"]
        .as_array()
        .ok_or_else(|| Fault::Malformed(quote(&reply.to_string())))?;
    let text: String = blocks
        .iter()
        .filter(|block| block["type"] == "text")
        .filter_map(|block| block["text"].as_str())
        .collect();
    match reply["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Err(cut_off(
            &text,
            blocks.iter().any(|block| block["type"] == "thinking"),
        )),
        Some("refusal") if text.is_empty() => Err(Fault::Refused("it gave no reason".to_owned())),
        Some("refusal") => Err(Fault::Refused(quote(&text))),
        Some("schema_enforcement_failed") => Err(Fault::Format(
            "it could not hold the reply to it".to_owned(),
        )),
        _ => Ok(text),
    }
}
