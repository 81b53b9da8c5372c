//! Stand-ins for the model services, on loopback. Each turns down what its service is documented to turn down.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub(super) const KEY: &str = "test-key-for-the-stand-in";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Service {
    OpenAi,
    OpenRouter,
    DeepSeek,
    Vllm,
    LlamaServer,
    Anthropic,
    Ollama,
}

use Service::*;

impl Service {
    pub const ALL: [Self; 7] = [
        OpenAi,
        OpenRouter,
        DeepSeek,
        Vllm,
        LlamaServer,
        Anthropic,
        Ollama,
    ];

    /// The provider's name, its key's variable, the path of its base URL, and the rest of the path.
    pub fn facts(self) -> (&'static str, &'static str, &'static str, &'static str) {
        match self {
            OpenAi => ("openai", "OPENAI_API_KEY", "/v1", "/chat/completions"),
            OpenRouter => (
                "openrouter",
                "OPENROUTER_API_KEY",
                "/api/v1",
                "/chat/completions",
            ),
            DeepSeek => ("deepseek", "DEEPSEEK_API_KEY", "", "/chat/completions"),
            Vllm => ("vllm", "VLLM_API_KEY", "/v1", "/chat/completions"),
            LlamaServer => ("llama-server", "LLAMA_API_KEY", "/v1", "/chat/completions"),
            Anthropic => ("anthropic", "ANTHROPIC_API_KEY", "", "/v1/messages"),
            Ollama => ("ollama", "OLLAMA_API_KEY", "", "/api/chat"),
        }
    }
}

/// A request as it arrived.
#[derive(Debug, Clone)]
pub(super) struct Seen {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Seen {
    pub fn prompt(&self) -> &str {
        self.body["messages"][0]["content"]
            .as_str()
            .unwrap_or_default()
    }

    pub fn schema(&self) -> Option<&Value> {
        let places = [
            "/response_format/json_schema/schema",
            "/output_config/format/schema",
            "/format",
        ];
        places.iter().find_map(|place| self.body.pointer(place))
    }
}

/// What the service does with a request that keeps to its contract.
pub(super) enum Answer {
    Text(String),
    Refusal,
    CutOff,
    Empty,
    NoQuota,
    TooLong(usize),
    Raw(u16, Vec<(&'static str, String)>, String),
}

impl From<Value> for Answer {
    fn from(reply: Value) -> Self {
        Self::Text(reply.to_string())
    }
}

pub(super) struct Server {
    pub service: Service,
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
    http: Arc<tiny_http::Server>,
}

impl Server {
    /// Serves the one model `known`. `answer` is given each request with the number of those before it.
    pub fn start(
        service: Service,
        answer: impl Fn(&Seen, usize) -> Answer + Send + Sync + 'static,
    ) -> Self {
        Self::lenient(service, move |seen, before| {
            breach(service, seen).unwrap_or_else(|| answer(seen, before))
        })
    }

    /// A server that only resembles the service, and leaves every request to `answer`.
    pub fn lenient(
        service: Service,
        answer: impl Fn(&Seen, usize) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}{}", http.server_addr(), service.facts().2);
        let server = Self {
            service,
            url,
            seen: Arc::default(),
            http: http.clone(),
        };
        let (log, answer) = (server.seen.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut request in http.incoming_requests() {
                let headers = request.headers().iter();
                let headers = headers
                    .map(|h| (h.field.to_string().to_lowercase(), h.value.to_string()))
                    .collect();
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let seen = Seen {
                    path: request.url().to_owned(),
                    headers,
                    body,
                };
                let mut log = log.lock().unwrap();
                let (before, answer) = (log.len(), answer.clone());
                log.push(seen.clone());
                std::thread::spawn(move || {
                    let (status, headers, body) = wire(service, answer(&seen, before));
                    let mut response =
                        tiny_http::Response::from_string(body).with_status_code(status);
                    for (name, value) in headers {
                        response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                    }
                    // A client that ran out of time has gone.
                    let _ = request.respond(response);
                });
            }
        });
        server
    }

    pub fn model(&self) -> String {
        format!("{}/known", self.service.facts().0)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

pub(super) fn error(service: Service, status: u16, kind: &str, message: &str) -> Answer {
    let body = match service {
        Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
        Ollama => json!({"error": message}),
        OpenRouter | LlamaServer | Vllm => {
            json!({"error": {"code": status, "type": kind, "message": message}})
        }
        OpenAi | DeepSeek => {
            json!({"error": {"code": kind, "type": kind, "param": null, "message": message}})
        }
    };
    Answer::Raw(status, Vec::new(), body.to_string())
}

/// The service's answer to a request that breaks its contract.
fn breach(service: Service, seen: &Seen) -> Option<Answer> {
    let (body, header) = (&seen.body, |name: &str| {
        seen.headers.get(name).map_or("", String::as_str)
    });
    let (_, _, base, rest) = service.facts();
    if seen.path != format!("{base}{rest}") {
        return Some(Answer::Raw(404, Vec::new(), "404 page not found".into()));
    }
    let key = if service == Anthropic {
        header("x-api-key")
    } else {
        header("authorization")
    };
    if key
        != if service == Anthropic {
            KEY.to_owned()
        } else {
            format!("Bearer {KEY}")
        }
    {
        return Some(error(
            service,
            401,
            "authentication_error",
            &format!("Incorrect API key provided: {key}"),
        ));
    }
    let model = body["model"].as_str().unwrap_or_default();
    if model != "known" {
        return Some(match service {
            Anthropic => error(service, 404, "not_found_error", &format!("model: {model}")),
            Ollama => error(service, 404, "", &format!("model '{model}' not found")),
            DeepSeek => error(service, 400, "invalid_request_error", "Model Not Exist"),
            OpenRouter => error(
                service,
                400,
                "",
                &format!("{model} is not a valid model ID"),
            ),
            _ => error(
                service,
                404,
                "model_not_found",
                &format!("The model `{model}` does not exist."),
            ),
        });
    }
    let has = |field: &str| body.get(field).is_some();
    let keeps = match service {
        OpenAi => has("max_completion_tokens") && !has("max_tokens") && !has("temperature"),
        OpenRouter => body["plugins"][0] == json!({"id": "context-compression", "enabled": false}),
        DeepSeek => {
            let says_json = seen.prompt().to_lowercase().contains("json");
            body["response_format"]["type"] == "json_object" && says_json && has("max_tokens")
        }
        Vllm | LlamaServer => has("max_tokens"),
        Anthropic => {
            let forbidden = ["temperature", "tool_choice", "response_format"];
            header("anthropic-version") == "2023-06-01"
                && has("max_tokens")
                && !forbidden.into_iter().any(has)
        }
        Ollama => {
            body["stream"] == false
                && body["truncate"] == false
                && body["options"]["num_ctx"].is_u64()
        }
    };
    let is_named = body["response_format"]
        .get("json_schema")
        .is_none_or(|s| s["strict"] == true && s["name"] != "");
    let is_good =
        keeps && is_named && seen.schema().is_none_or(is_strict) && !seen.prompt().is_empty();
    (!is_good || header("content-type") != "application/json")
        .then(|| error(service, 400, "invalid", "bad request"))
}

/// Every field required, no others allowed, and no patterns or bounds.
fn is_strict(schema: &Value) -> bool {
    let size = schema.as_object().map_or(0, serde_json::Map::len);
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (Some("string"), _) => size == 1,
        (Some("array"), _) => size == 2 && is_strict(&schema["items"]),
        (Some("object"), Some(fields)) => {
            let all_required = schema["required"] == json!(fields.keys().collect::<Vec<_>>());
            size == 4
                && all_required
                && schema["additionalProperties"] == false
                && fields.values().all(is_strict)
        }
        _ => false,
    }
}

fn wire(service: Service, answer: Answer) -> (u16, Vec<(&'static str, String)>, String) {
    let (text, openai_end, anthropic_end) = match answer {
        Answer::Raw(status, headers, body) => return (status, headers, body),
        Answer::NoQuota => return wire(service, no_quota(service)),
        Answer::TooLong(limit) => return wire(service, too_long(service, limit)),
        Answer::Text(text) => (Some(text), "stop", "end_turn"),
        Answer::CutOff => (Some("{\"title\": \"Ran".to_owned()), "length", "max_tokens"),
        Answer::Refusal => (None, "stop", "refusal"),
        Answer::Empty => (None, "stop", "end_turn"),
    };
    let body = match service {
        Anthropic => {
            let thinking =
                json!({"type": "thinking", "thinking": "{\"title\": \"Wrong\"}", "signature": "s"});
            let content: Vec<_> = [thinking]
                .into_iter()
                .chain(text.map(|text| json!({"type": "text", "text": text})))
                .collect();
            json!({"content": content, "stop_reason": anthropic_end, "usage": {"input_tokens": 700, "output_tokens": 90}})
        }
        Ollama => json!({
            "message": {"role": "assistant", "content": text.unwrap_or_default()},
            "done": true, "done_reason": openai_end, "prompt_eval_count": 700, "eval_count": 90,
        }),
        _ => {
            let refusal = (anthropic_end == "refusal").then_some("I cannot help with that.");
            let message = json!({"role": "assistant", "content": text, "refusal": refusal});
            let usage = json!({"prompt_tokens": 700, "completion_tokens": 90});
            json!({"choices": [{"message": message, "finish_reason": openai_end}], "usage": usage})
        }
    };
    (200, Vec::new(), body.to_string())
}

fn no_quota(service: Service) -> Answer {
    match service {
        OpenAi => error(
            service,
            429,
            "insufficient_quota",
            "You exceeded your current quota.",
        ),
        Anthropic => error(
            service,
            400,
            "invalid_request_error",
            "Your credit balance is too low.",
        ),
        _ => error(service, 402, "", "Insufficient Balance"),
    }
}

fn too_long(service: Service, limit: usize) -> Answer {
    match service {
        Anthropic => error(
            service,
            400,
            "",
            &format!("prompt is too long: 99999 tokens > {limit} maximum"),
        ),
        Ollama => error(
            service,
            400,
            "",
            "the input length exceeds the context length",
        ),
        LlamaServer => {
            let body = json!({"error": {"code": 400, "type": "exceed_context_size_error", "n_ctx": limit}});
            Answer::Raw(400, Vec::new(), body.to_string())
        }
        _ => error(
            service,
            400,
            "",
            &format!("This model's maximum context length is {limit} tokens."),
        ),
    }
}
