//! Each way in which a service fails ends in the built-in draft and a note that names the cause.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Mutex, mpsc};

use super::server::{Answer, Service, error};
use super::*;

fn busy(service: Service, status: u16, retry_after: &str) -> Answer {
    let Answer::Raw(_, _, body) = error(service, status, "overloaded", "Slow down.") else {
        unreachable!()
    };
    Answer::Raw(status, vec![("Retry-After", retry_after.to_owned())], body)
}

#[test]
fn a_final_fault_is_named_and_not_retried() {
    let faults = [
        (
            (|| Answer::NoQuota) as fn() -> Answer,
            "quota or credit is spent",
        ),
        (|| Answer::CutOff, "cut off"),
        (
            || Answer::Raw(200, Vec::new(), "<html>Sign in</html>".into()),
            "not what this provider's API sends",
        ),
    ];
    for service in Service::ALL {
        for (answer, why) in faults {
            let server = Server::start(service, move |_, _| answer());
            assert_failed(&write(&server), why);
            assert_eq!(server.seen().len(), 1, "{service:?}: {why}");
        }
    }
}

#[test]
fn a_refusal_is_named_and_its_tokens_are_counted() {
    for service in [Service::OpenAi, Service::Anthropic] {
        let written = write(&Server::start(service, |_, _| Answer::Refusal));
        assert_failed(&written, "refused");
        assert_eq!(written.tokens.input, 700);
    }
}

#[test]
fn an_empty_reply_is_named() {
    for service in Service::ALL {
        let server = Server::start(service, |_, _| Answer::Empty);
        assert_failed(&write(&server), "the reply was empty");
    }
}

#[test]
fn a_bad_key_a_missing_key_and_an_unknown_model_are_told_apart() {
    for service in Service::ALL {
        let server = Server::start(service, |_, _| reply().into());
        let (provider, variable, ..) = service.facts();
        let with_key = |key: Option<&str>| {
            let client =
                Client::with_environment(&config(&server), &|_| key.map(str::to_owned)).unwrap();
            Asked::of(&Writer::with_client(client, Config::default()), &brief())
        };
        for key in ["a-wrong-key-9731", "line\nbreak-9731"] {
            let written = with_key(Some(key));
            assert_failed(&written, &format!("the key in {variable} was not accepted"));
            assert!(!written.reply.unwrap_err().contains("9731"));
        }
        assert_failed(&with_key(None), &format!("{variable} is not set"));

        let other = Config {
            model: format!("{provider}/other"),
            ..config(&server)
        };
        assert_failed(
            &Asked::of(&writer(&server, other), &brief()),
            "does not know this model",
        );
    }
}

#[test]
fn a_key_that_the_server_repeats_is_in_no_message_and_no_draft() {
    let server = Server::start(Service::OpenAi, |_, _| {
        error(Service::OpenAi, 403, "", &format!("{KEY} may not"))
    });
    assert_failed(&write(&server), "[key] may not");
    let server = Server::start(Service::OpenAi, |_, _| {
        files(&[("SKILL.md", &format!("Rank {KEY}"))]).into()
    });
    assert_eq!(write(&server).page(), "Rank [key]");
}

#[test]
fn a_redirect_is_not_followed() {
    for (service, status) in [
        (Service::Anthropic, 307),
        (Service::OpenAi, 308),
        (Service::Ollama, 302),
    ] {
        let elsewhere = Server::start(service, |_, _| reply().into());
        let location = format!("{}{}", elsewhere.url, service.facts().3);
        let server = Server::start(service, move |_, _| {
            Answer::Raw(status, vec![("Location", location.clone())], "".into())
        });
        assert_failed(&write(&server), "redirect");
        assert!(elsewhere.seen().is_empty());
    }
}

#[test]
fn a_passing_fault_is_retried_a_few_times() {
    for (service, status) in [408, 409, 429, 500, 529]
        .into_iter()
        .zip(Service::ALL.into_iter().rev())
        .map(|(a, b)| (b, a))
    {
        let server = Server::start(service, move |_, before| {
            if before < 2 {
                busy(service, status, "0")
            } else {
                reply().into()
            }
        });
        assert_eq!((write(&server).page(), server.seen().len()), (PAGE, 3));
    }
    let server = Server::start(Service::OpenAi, |_, _| busy(Service::OpenAi, 503, "0"));
    assert_failed(&write(&server), "Slow down. (HTTP 503); tried 4 times");
}

#[test]
fn a_long_wait_is_neither_cut_short_nor_sat_out() {
    let server = Server::start(Service::Anthropic, |_, _| {
        busy(Service::Anthropic, 429, "3600")
    });
    assert_failed(&write(&server), "asks to wait 3600 s");
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn an_error_under_status_200_is_an_error() {
    let server = Server::start(Service::OpenRouter, |_, before| match before {
        0 => Answer::Raw(
            200,
            Vec::new(),
            json!({"error": {"code": 502, "message": "Provider down"}}).to_string(),
        ),
        _ => reply().into(),
    });
    assert_eq!(write(&server).page(), PAGE);
}

#[test]
fn a_silent_server_runs_into_the_time_limit() {
    let (_open, closed) = mpsc::channel::<()>();
    let closed = Mutex::new(closed);
    let server = Server::start(Service::OpenAi, move |_, _| {
        let _ = closed.lock().unwrap().recv();
        Answer::Empty
    });
    let writer = writer(
        &server,
        Config {
            timeout: Some(1),
            ..config(&server)
        },
    );
    assert_failed(&Asked::of(&writer, &brief()), "no reply came within 1 s");
}

#[test]
fn a_dropped_connection_is_retried_and_a_trickle_runs_into_the_time_limit() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for (is_second, stream) in [false, true].into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            stream.read_exact(&mut [0; 4]).unwrap();
            let mut next: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n";
            while is_second && stream.write_all(next).is_ok() {
                next = b" ";
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        }
    });
    let config = Config {
        model: "vllm/known".into(),
        base_url,
        timeout: Some(3),
        ..Config::default()
    };
    let writer = Writer::with_client(
        Client::with_environment(&config, &|_| None).unwrap(),
        config,
    );
    assert_failed(&Asked::of(&writer, &brief()), "no reply came within 3 s");
}

#[test]
fn a_port_where_nothing_listens_is_named() {
    // Bound, so that it is ours, but not listening.
    let socket = rustix::net::socket(
        rustix::net::AddressFamily::INET,
        rustix::net::SocketType::STREAM,
        None,
    )
    .unwrap();
    rustix::net::bind(
        &socket,
        &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap(),
    )
    .unwrap();
    let address =
        std::net::SocketAddr::try_from(rustix::net::getsockname(&socket).unwrap()).unwrap();
    let config = Config {
        model: "ollama/known".into(),
        base_url: Some(address.to_string()),
        ..Config::default()
    };
    let writer = Writer::with_client(
        Client::with_environment(&config, &|_| None).unwrap(),
        config,
    );
    assert_failed(
        &Asked::of(&writer, &brief()),
        &format!("could not be reached: http://{address}"),
    );
}

#[test]
fn an_endless_reply_is_not_read_to_its_end() {
    let server = Server::start(Service::OpenAi, |_, _| Answer::Text("a".repeat(5 << 20)));
    assert_failed(&write(&server), "over 4 MiB");
}

#[test]
fn a_server_without_schemas_is_asked_more_plainly_from_then_on() {
    let server = Server::start(Service::OpenAi, |seen, _| {
        match seen.body.get("response_format") {
            Some(_) => error(
                Service::OpenAi,
                400,
                "",
                "This response_format type is unavailable now",
            ),
            None => Answer::Text(format!("Hm {{ }}</think>\n```json\n{:#}\n```", reply())),
        }
    });
    let writer = writer(&server, config(&server));
    for _ in 0..2 {
        assert_eq!(Asked::of(&writer, &brief()).page(), PAGE);
    }
    let forms: Value = server
        .seen()
        .iter()
        .map(|seen| seen.body["response_format"]["type"].clone())
        .collect();
    assert_eq!(forms, json!(["json_schema", "json_object", null, null]));
}

fn long_brief() -> Brief {
    let mut brief = brief();
    let output = (1000..9000)
        .map(|number| format!("{number}\n"))
        .collect::<String>();
    let step = |number| BriefStep {
        number,
        command: format!("seq {number}"),
        output: output.clone(),
        ..Default::default()
    };
    brief.steps.extend((2..=12).map(step));
    brief
}

#[test]
fn a_prompt_that_is_too_long_loses_output_and_no_step() {
    for service in Service::ALL {
        let server = Server::start(service, |seen, _| match seen.prompt().len() {
            ..9000 => reply().into(),
            _ => Answer::TooLong(6000),
        });
        let written = Asked::of(&writer(&server, config(&server)), &long_brief());
        assert_eq!(written.page(), PAGE);
        assert!(server.seen()[0].prompt().len() >= 9000);
        for seen in server.seen() {
            assert!((2..=12).all(|number| seen.prompt().contains(&format!("| seq {number}\n"))));
        }
        assert_failed(
            &write(&Server::start(service, |_, _| Answer::TooLong(512))),
            "too long",
        );
    }
}

#[test]
fn steps_that_cannot_fit_are_not_sent() {
    let server = Server::start(Service::Ollama, |_, _| reply().into());
    let writer = writer(
        &server,
        Config {
            context: Some(1024),
            ..config(&server)
        },
    );
    assert_failed(
        &Asked::of(&writer, &long_brief()),
        "raise the `context` setting",
    );
    assert!(server.seen().is_empty());
}

#[test]
fn a_reply_to_a_prompt_that_ollama_cut_is_not_used() {
    let server = Server::start(Service::OpenAi, |_, before| match before {
        0 => {
            let choices = json!([{"message": {"content": json!({"title": "From half a prompt"}).to_string()}}]);
            let cut = json!({"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 4096}, "choices": choices});
            Answer::Raw(200, Vec::new(), cut.to_string())
        }
        _ => reply().into(),
    });
    let written = Asked::of(&writer(&server, config(&server)), &long_brief());
    assert_eq!(written.page(), PAGE);
    assert!(server.seen()[1].prompt().len() < server.seen()[0].prompt().len() / 2);
}
