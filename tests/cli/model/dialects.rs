//! Where servers that claim one API differ, and where a request may go.

use common::Hint;
use model::Tokens;

use super::server::{Answer, Seen, Service, error};
use super::*;

fn ok() -> Answer {
    json!({"status": "ok"}).into()
}

fn raw(status: u16, body: Value) -> Answer {
    Answer::Raw(status, Vec::new(), body.to_string())
}

fn client(server: &Server, config: Config) -> Client {
    Client::with_environment(&config, &|name| {
        (name == server.service.facts().1).then(|| KEY.to_owned())
    })
    .unwrap()
}

/// The message and the hint of a request that fails.
fn failure(server: &Server, config: Config) -> String {
    let error = client(server, config).probe().unwrap_err();
    format!("{error}; {}", error.hint().unwrap())
}

fn sent(server: &Server, field: &str) -> Value {
    server
        .seen()
        .iter()
        .map(|seen| seen.body.pointer(field).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn the_reply_limit_can_be_set_and_follows_the_servers_refusal() {
    let server = Server::start(Service::Ollama, |_, _| ok());
    client(
        &server,
        Config {
            reply_tokens: Some(20_000),
            ..config(&server)
        },
    )
    .probe()
    .unwrap();
    assert_eq!(
        sent(&server, "/options"),
        json!([{"num_ctx": 31_384, "num_predict": 20_000}])
    );

    for (complaint, asked) in [
        (
            "Range of max_tokens should be [1, 3000]",
            json!([16_000, 3000, 3000]),
        ),
        (
            "max_tokens: 16000 > 3000, the most for model-3-5-20241022",
            json!([16_000, 3000, 3000]),
        ),
        (
            "max_tokens is too large",
            json!([16_000, 8000, 4000, 2000, 2000]),
        ),
    ] {
        let server = Server::start(
            Service::Anthropic,
            move |seen, _| match seen.body["max_tokens"].as_u64() {
                Some(..=3000) => ok(),
                _ => error(Service::Anthropic, 400, "invalid_request_error", complaint),
            },
        );
        let client = client(&server, config(&server));
        (0..2).for_each(|_| drop(client.probe().unwrap()));
        assert_eq!(sent(&server, "/max_tokens"), asked);
    }
}

#[test]
fn thinking_is_switched_off_or_given_more_room_once() {
    for (service, field, off) in [
        (Service::Ollama, "/think", json!(false)),
        (Service::DeepSeek, "/thinking/type", json!("disabled")),
    ] {
        let server = Server::start(service, |_, _| ok());
        client(&server, config(&server)).probe().unwrap();
        assert_eq!(sent(&server, field), json!([off]));
    }
    let thinks_for = |needed: u64| {
        Server::start(Service::Vllm, move |seen, _| {
            match seen.body["max_tokens"].as_u64() >= Some(needed) {
                true => ok(),
                false => raw(
                    200,
                    json!({"choices": [{"message": {"content": null, "reasoning_content": "Hm"}, "finish_reason": "length"}]}),
                ),
            }
        })
    };
    let server = thinks_for(8000);
    client(&server, config(&server)).probe().unwrap();
    assert_eq!(sent(&server, "/max_tokens"), json!([5000, 10_000]));

    let server = thinks_for(12_000);
    assert!(
        failure(&server, config(&server))
            .contains("thinking took all the tokens of its reply; raise the `reply_tokens`")
    );
    client(
        &server,
        Config {
            reply_tokens: Some(12_000),
            ..config(&server)
        },
    )
    .probe()
    .unwrap();
}

#[test]
fn a_hint_names_no_setting_that_the_server_would_overrule() {
    let server = Server::start(Service::Vllm, |seen, _| {
        match seen.body["max_tokens"].as_u64() {
            Some(..=512) => Answer::CutOff,
            _ => error(Service::Vllm, 400, "", "max_tokens must be at most 512"),
        }
    });
    assert!(failure(&server, config(&server)).ends_with("name a model that allows longer replies"));
    let server = Server::start(Service::LlamaServer, |_, _| Answer::TooLong(8));
    assert!(failure(&server, config(&server)).contains("start the server with a larger context"));
}

#[test]
fn the_older_name_of_the_limit_is_the_fallback_and_content_may_come_in_parts() {
    let server = Server::lenient(Service::OpenAi, |seen, _| {
        match seen.body.get("max_completion_tokens") {
            Some(_) => {
                let detail =
                    json!([{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]);
                raw(
                    422,
                    json!({"object": "error", "message": {"detail": detail}}),
                )
            }
            None => {
                let text = |text| json!({"type": "text", "text": text});
                let parts = json!([{"type": "thinking", "thinking": [text("{\"status\": \"no\"}")]}, text("{\"status\""), text(": \"ok\"}")]);
                raw(
                    200,
                    json!({"choices": [{"message": {"content": parts}, "finish_reason": "stop"}]}),
                )
            }
        }
    });
    let (client, schema) = (
        client(&server, config(&server)),
        model::json::object([("status", model::json::string())]),
    );
    for _ in 0..2 {
        assert_eq!(
            client
                .ask(&|_| Ok("Say ok.".into()), &schema, &mut Tokens::default())
                .unwrap()["status"],
            "ok"
        );
    }
    assert_eq!(sent(&server, "/max_tokens"), json!([null, 16_000, 16_000]));
}

#[test]
fn an_error_in_an_array_is_read_and_a_server_may_forbid_a_retry() {
    let server = Server::start(Service::OpenAi, |_, _| {
        raw(
            403,
            json!([{"error": {"code": 403, "message": "Not here."}}]),
        )
    });
    assert!(
        failure(&server, config(&server)).contains("turned the request down: Not here. (HTTP 403)")
    );
    let server = Server::start(Service::OpenAi, |_, _| {
        Answer::Raw(500, vec![("x-should-retry", "false".into())], "No.".into())
    });
    failure(&server, config(&server));
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn anthropics_token_is_sent_as_a_bearer() {
    let server = Server::lenient(Service::Anthropic, |_, _| ok());
    let token = |name: &str| (name == "ANTHROPIC_AUTH_TOKEN").then(|| KEY.to_owned());
    Client::with_environment(&config(&server), &token)
        .unwrap()
        .probe()
        .unwrap();
    let Seen { headers, .. } = &server.seen()[0];
    assert_eq!(
        (&headers["authorization"], headers.get("x-api-key")),
        (&format!("Bearer {KEY}"), None)
    );
}

#[test]
fn a_local_server_is_not_reached_through_the_proxy_and_no_key_leaves_in_clear() {
    let (mut world, local) = (
        World::new(),
        Server::start(Service::Ollama, |_, _| json!({"skill": "none"}).into()),
    );
    let proxy = Server::lenient(Service::Ollama, |_, _| {
        error(Service::Ollama, 401, "", "unauthorized")
    });
    let draft = world.store.join("drafts/a");
    world.write(
        draft.join("SKILL.md"),
        "---\nname: a\ndescription: Use when asked.\n---\n",
    );
    world.write(
        draft.join("evals/triggers.json"),
        r#"[{"query": "b", "should_trigger": false}]"#,
    );
    world
        .set_env("http_proxy", &proxy.url)
        .set_env("OLLAMA_API_KEY", KEY);
    let eval = [
        "eval",
        "a",
        "--only",
        "triggering",
        "--model",
        "ollama/known",
    ];
    world
        .set_env("OLLAMA_HOST", local.url.replace("127.0.0.1", "0.0.0.0"))
        .skillrec(&eval)
        .exits(0);
    assert!(proxy.seen().is_empty());

    // The name is only ever handed to the test's own proxy.
    world
        .set_env("OLLAMA_HOST", "model.invalid")
        .skillrec(&eval)
        .exits(2)
        .says("never sent unencrypted")
        .says("https://");
    assert!(
        !proxy.seen().is_empty()
            && proxy
                .seen()
                .iter()
                .all(|seen| !seen.headers.contains_key("authorization"))
    );
}
