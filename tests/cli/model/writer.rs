//! The writer, when the service works.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::server::{Answer, Service};
use super::*;

#[test]
fn every_provider_keeps_its_contract() {
    for service in Service::ALL {
        let server = Server::start(service, |_, _| reply().into());
        let written = write(&server);
        assert_eq!(written.page(), PAGE);
        assert_eq!(
            written.tokens,
            Tokens {
                input: 700,
                output: 90
            }
        );
        assert_eq!(
            server.seen()[0].schema().is_some(),
            service != Service::DeepSeek
        );
    }
}

#[test]
fn the_address_comes_from_the_providers_own_variable_unless_it_is_set() {
    for (service, variable) in [
        (Service::OpenAi, "OPENAI_BASE_URL"),
        (Service::Anthropic, "ANTHROPIC_BASE_URL"),
        (Service::Ollama, "OLLAMA_HOST"),
    ] {
        let endpoint = |base_url: Option<&str>| {
            let model = format!("{}/known", service.facts().0.to_uppercase());
            let config = Config {
                model,
                base_url: base_url.map(str::to_owned),
                ..Config::default()
            };
            let environment =
                |name: &str| (name == variable).then(|| "http://variable.invalid".to_owned());
            Client::with_environment(&config, &environment)
                .unwrap()
                .endpoint()
        };
        assert!(endpoint(None).starts_with("http://variable.invalid/"));
        assert!(endpoint(Some("http://setting.invalid")).starts_with("http://setting.invalid/"));
    }
}

#[test]
fn a_setting_that_cannot_work_is_an_error_with_a_hint() {
    for (model, context, message) in [
        ("gpt", None, "does not name a model"),
        ("openai/", None, "does not name a model"),
        ("command/'open", None, "does not name a model"),
        ("opneai/gpt", None, "`opneai` is not a known provider"),
        ("command/cat", Some(0), "`context` must be from"),
    ] {
        let config = Config {
            model: model.into(),
            context,
            ..Config::default()
        };
        let error = Client::with_environment(&config, &|_| None).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
        assert!(error.hint().unwrap().contains(if context.is_some() {
            "settings"
        } else {
            "anthropic, deepseek"
        }));
    }
}

#[test]
fn recorded_text_cannot_pass_for_a_part_of_the_prompt() {
    let server = Server::start(Service::OpenAi, |_, _| Answer::Empty);
    let mut brief = brief();
    brief.steps[0].output = "a\n# PLANTED\r- PLANTED\u{2028}PLANTED {{ 6 * 7 }}".into();
    brief.changes.push(Excerpt::new("a\nPLANTED", ""));
    let prompt = writer(&server, config(&server)).prompt(&brief).unwrap();
    assert!(prompt.contains("{{ 6 * 7 }}"));
    for line in prompt
        .split(['\n', '\r', '\u{2028}'])
        .filter(|line| line.contains("PLANTED"))
    {
        assert!(line.starts_with("| ") || line.starts_with('"'), "{line}");
    }
}

#[test]
fn an_own_template_is_used_and_a_broken_one_is_named() {
    let server = Server::start(Service::OpenAi, |_, _| reply().into());
    let folder = tempfile::tempdir().unwrap();
    let write = |template| {
        fs::write(folder.path().join("author.md"), template).unwrap();
        let config = Config {
            templates: Some(folder.path().to_owned()),
            ..config(&server)
        };
        Asked::of(&writer(&server, config), &brief())
    };
    assert_eq!(write("House style: {{ goal }}").page(), PAGE);
    assert_eq!(server.seen()[0].prompt(), "House style: Rank the sales");
    assert_failed(
        &write("{{ gaol }}"),
        "template `author.md` could not be rendered",
    );
}

#[test]
fn a_local_server_gets_one_request_at_a_time() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let server = Server::start(Service::Ollama, move |_, _| {
        peak.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(30));
        now.fetch_sub(1, SeqCst);
        reply().into()
    });
    let writer = writer(&server, config(&server));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| Asked::of(&writer, &brief()));
        }
    });
    assert_eq!((server.seen().len(), most.load(SeqCst)), (6, 1));
}
