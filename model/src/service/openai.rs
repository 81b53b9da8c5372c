//! OpenAI's chat completions, and the servers that follow it.

use serde_json::{Value, json};

use super::{Fault, Form, Request, Tokens, count, cut_off, quote};

pub(super) const PATH: [&str; 2] = ["chat", "completions"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    OpenAi,
    OpenRouter,
    DeepSeek,
    Compatible,
}

pub(super) fn body(dialect: Dialect, model: &str, request: &Request, form: Form) -> Value {
    let mut body =
        json!({"model": model, "messages": [{"role": "user", "content": request.prompt}]});
    // OpenAI's reasoning models reject the older name, which is the only one that DeepSeek reads.
    body[if dialect == Dialect::OpenAi {
        "max_completion_tokens"
    } else {
        "max_tokens"
    }] = request.reply.into();
    match form {
        Form::Schema if dialect != Dialect::DeepSeek => {
            let schema = json!({"name": "reply", "strict": true, "schema": request.schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        Form::Schema | Form::AnyObject => body["response_format"] = json!({"type": "json_object"}),
        Form::PromptOnly => {}
    }
    if dialect == Dialect::DeepSeek {
        // Thinking is on by default, and is paid out of the reply's tokens.
        body["thinking"] = json!({"type": "disabled"});
    }
    if dialect == Dialect::OpenRouter {
        // Or it takes the middle out of a prompt that is too long.
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
}

pub(super) fn read(reply: &Value, tokens: &mut Tokens) -> Result<String, Fault> {
    let input = count(&reply["usage"]["prompt_tokens"]);
    *tokens += Tokens {
        input,
        output: count(&reply["usage"]["completion_tokens"]),
    };
    // Ollama's /v1 cuts a prompt down to its context without a word. A count that fills one gives it away.
    if reply["system_fingerprint"] == "fp_ollama" && input >= 2048 && input.is_power_of_two() {
        return Err(Fault::TooLong {
            limit: usize::try_from(input).ok(),
        });
    }
    let choice = &reply["choices"][0];
    let message = choice
        .get("message")
        .ok_or_else(|| Fault::Malformed(quote(&reply.to_string())))?;
    if let Some(refusal) = message["refusal"]
        .as_str()
        .filter(|refusal| !refusal.is_empty())
    {
        return Err(Fault::Refused(quote(refusal)));
    }
    let parts = message["content"].as_array().map_or(&[][..], Vec::as_slice);
    let texts = parts
        .iter()
        .filter(|part| part["type"] == "text")
        .filter_map(|part| part["text"].as_str());
    let text: String = texts.chain(message["content"].as_str()).collect();
    let has_thought = count(&reply["usage"]["completion_tokens_details"]["reasoning_tokens"]) > 0
        || parts.iter().any(|part| part["type"] == "thinking")
        || ["reasoning", "reasoning_content"]
            .iter()
            .any(|field| message[field].is_string());
    match choice["finish_reason"].as_str() {
        Some("length") => Err(cut_off(&text, has_thought)),
        Some("insufficient_system_resource" | "error") => {
            Err(Fault::Busy("it broke the reply off".to_owned()))
        }
        Some("content_filter") => Err(Fault::Refused("a content filter stopped it".to_owned())),
        _ => Ok(text),
    }
}
