//! The writer, when the service works.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use common::Hint;
use model::Tokens;

use super::server::{Answer, Service};
use super::*;

#[test]
fn every_provider_keeps_its_contract() {
    for service in Service::ALL {
        let server = Server::start(service, |_, _| reply().into());
        let written = write(&server);
        assert_eq!(
            (&written.author, &written.notes),
            (&server.model(), &Vec::new())
        );
        assert_eq!(
            written.tokens,
            Tokens {
                input: 700,
                output: 90
            }
        );
        assert_eq!(written.prose.steps[&1].title, "Sort by amount");
        assert_eq!(written.prose.parameters["sales.csv"].flag, "--sales");
        assert_eq!(
            (
                written.prose.triggers.len(),
                written.prose.proposed_cases.len()
            ),
            (8, 1)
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
fn only_a_bad_field_is_asked_for_again_and_then_left_to_the_built_in_writer() {
    let server = Server::start(Service::OpenAi, |_, before| {
        let mut reply = reply();
        reply["title"] = "Rank with jq".into();
        if before == 0 {
            reply["gotchas"] = json!(["Writes report.pdf."]);
        } else {
            reply["name"] = "not-asked-for".into();
        }
        reply.into()
    });
    let written = write(&server);
    let [_, again] = &server.seen()[..] else {
        panic!("{:?}", server.seen())
    };
    assert_eq!(
        again.schema().unwrap()["required"],
        json!(["title", "gotchas"])
    );
    assert!(
        again.prompt().contains("`gotchas` names `report.pdf`")
            && again.prompt().contains("now `--sales`")
    );
    assert_eq!(
        (&*written.prose.title, &*written.prose.name),
        ("Built in", "rank-sales")
    );
    assert_eq!(written.prose.gotchas, ["`ranked.csv` is overwritten."]);
    assert_eq!(written.tokens.input, 1400);
    let [note] = &written.notes[..] else {
        panic!("{:?}", written.notes)
    };
    assert!(
        note.contains("`title` names `jq`") && note.ends_with("the built-in writer wrote it"),
        "{note}"
    );
}

#[test]
fn the_shown_prompt_is_the_one_that_is_sent() {
    let server = Server::start(Service::Anthropic, |_, _| reply().into());
    let writer = writer(
        &server,
        Config {
            language: Some("French".into()),
            ..config(&server)
        },
    );
    let shown = writer.prompt(&brief(), Some("Be brief")).unwrap();
    assert!(server.seen().is_empty());
    assert!(
        shown.contains("Write in French") && shown.contains("Be brief"),
        "{shown}"
    );
    writer.write(&brief(), &built_in(), Some("Be brief"));
    assert_eq!(
        server.seen()[0].body["messages"],
        json!([{"role": "user", "content": shown}])
    );
}

#[test]
fn recorded_text_cannot_pass_for_a_part_of_the_prompt() {
    let server = Server::start(Service::OpenAi, |_, _| Answer::Empty);
    let mut brief = brief();
    brief.steps[0].output = "a\n# PLANTED\r- PLANTED\u{2028}PLANTED {{ 6 * 7 }}".into();
    brief.outputs.insert("a\nPLANTED".into(), String::new());
    let prompt = writer(&server, config(&server))
        .prompt(&brief, None)
        .unwrap();
    assert!(prompt.contains("{{ 6 * 7 }}"));
    for line in prompt
        .split(['\n', '\r', '\u{2028}'])
        .filter(|line| line.contains("PLANTED"))
    {
        assert!(
            line.starts_with("| ") || line.starts_with("Resulting file \""),
            "{line}"
        );
    }
}

#[test]
fn drafting_again_costs_nothing_until_something_changes() {
    let server = Server::start(Service::OpenAi, |_, before| {
        if before == 0 {
            Answer::NoQuota
        } else {
            reply().into()
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("replies");
    let write = |brief: &Brief, feedback| {
        writer(
            &server,
            Config {
                cache: Some(cache.clone()),
                ..config(&server)
            },
        )
        .write(brief, &built_in(), feedback)
    };
    assert_fell_back(&write(&brief(), None), "quota");
    let (first, second) = (write(&brief(), None), write(&brief(), None));
    assert_eq!(
        second,
        Written {
            cached: true,
            tokens: Tokens::default(),
            ..first
        }
    );
    assert_eq!(server.seen().len(), 2);
    assert_eq!(
        fs::metadata(&cache).unwrap().permissions().mode() & 0o777,
        0o700
    );

    assert!(
        !write(
            &Brief {
                goal: "Order the sales".into(),
                ..brief()
            },
            None
        )
        .cached
    );
    assert!(!write(&brief(), Some("A shorter title")).cached);
    assert!(
        server.seen()[3].prompt().contains("Rank sales by amount"),
        "feedback comes with the text that it is about"
    );
}

#[test]
fn an_own_template_is_used_and_a_broken_one_is_named() {
    let server = Server::start(Service::OpenAi, |_, _| reply().into());
    let folder = tempfile::tempdir().unwrap();
    let write = |template| {
        fs::write(folder.path().join("write.md"), template).unwrap();
        let config = Config {
            templates: Some(folder.path().to_owned()),
            ..config(&server)
        };
        writer(&server, config).write(&brief(), &built_in(), None)
    };
    assert_eq!(
        write("House style: {{ recording.goal }}").author,
        server.model()
    );
    assert_eq!(server.seen()[0].prompt(), "House style: Rank the sales");
    assert_fell_back(
        &write("{{ recording.gaol }}"),
        "template `write.md` could not be rendered",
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
            scope.spawn(|| writer.write(&brief(), &built_in(), None));
        }
    });
    assert_eq!((server.seen().len(), most.load(SeqCst)), (6, 1));
}
