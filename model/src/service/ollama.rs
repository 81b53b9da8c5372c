//! Ollama's own chat API. Unlike its /v1, it takes a context size and can be told not to cut the prompt.

use serde_json::{Value, json};

use super::{Fault, Form, Request, Tokens, count, cut_off, quote};

pub(super) const PATH: [&str; 2] = ["api", "chat"];

pub(super) fn body(model: &str, request: &Request, form: Form) -> Value {
    let mut body = json!({
        "model": model,
        "messages": [{"role": "user", "content": request.prompt}],
        "stream": false,
        "truncate": false,
        "shift": false,
        "think": false,
        "options": {"num_ctx": request.context, "num_predict": request.reply},
    });
    match form {
        Form::Schema => body["format"] = request.schema.clone(),
        Form::AnyObject => body["format"] = "json".into(),
        Form::PromptOnly => {}
    }
    body
}

pub(super) fn read(reply: &Value, tokens: &mut Tokens) -> Result<String, Fault> {
    *tokens += Tokens {
        input: count(&reply["prompt_eval_count"]),
        output: count(&reply["eval_count"]),
    };
    let text = reply["message"]["content"]
        .as_str()
        .ok_or_else(|| Fault::Malformed(quote(&reply.to_string())))?;
    // `done` stays false when Ollama stops a model that repeats itself.
    if reply["done_reason"] == "length" || reply["done"] == false {
        return Err(cut_off(text, reply["message"]["thinking"].is_string()));
    }
    Ok(text.to_owned())
}

/// `OLLAMA_HOST` is usually written without a scheme, and often without a host or a port.
pub(super) fn address(host: &str) -> String {
    let host = host.trim_matches(['"', '\'']);
    if host.contains("://") {
        return host.to_owned();
    } else if host.trim_end_matches('/') == "ollama.com" {
        return "https://ollama.com".to_owned();
    } else if host.parse::<std::net::Ipv6Addr>().is_ok() {
        return address(&format!("[{host}]"));
    }
    let (authority, path) = host.split_once('/').unwrap_or((host, ""));
    let (name, port) = authority
        .rsplit_once(':')
        .filter(|_| !authority.ends_with(']'))
        .unwrap_or((authority, "11434"));
    format!(
        "http://{}:{port}/{path}",
        if matches!(name, "" | "0.0.0.0") {
            "127.0.0.1"
        } else {
            name
        }
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_is_read_as_ollama_reads_it() {
        for (host, url) in [
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            (":5000", "http://127.0.0.1:5000/"),
            ("\"ollama.com\"", "https://ollama.com"),
            ("::1", "http://[::1]:11434/"),
            ("[::1]", "http://[::1]:11434/"),
            ("box.example:81/llm", "http://box.example:81/llm"),
            ("https://box.example", "https://box.example"),
        ] {
            assert_eq!(super::address(host), url);
        }
    }
}
