//! The writer, when the service works.

use std::fs;
use synthesizer::model::Tokens;

use super::server::{Answer, Service};
use super::*;

#[test]
fn every_provider_keeps_its_contract() {
    for service in Service::ALL.into_iter().take(5) {
        let server = Server::start(service, |_, _| reply().into());
        let written = write(&server);
        assert_eq!((&written.author, &written.notes), (&server.model(), &Vec::new()));
        assert_eq!(written.tokens, Tokens { input: 700, output: 90 });
        assert_eq!(written.prose.steps[&1].title, "Sort by amount");
        assert_eq!(written.prose.parameters["sales.csv"].flag, "--sales");
        assert_eq!((written.prose.triggers.len(), written.prose.proposed_cases.len()), (8, 1));
        assert_eq!(server.seen()[0].schema().is_some(), service != Service::DeepSeek);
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
    let [_, again] = &server.seen()[..] else { panic!("{:?}", server.seen()) };
    assert_eq!(again.schema().unwrap()["required"], json!(["title", "gotchas"]));
    assert!(again.prompt().contains("`gotchas` names `report.pdf`") && again.prompt().contains("now `--sales`"));
    assert_eq!((&*written.prose.title, &*written.prose.name), ("Built in", "rank-sales"));
    assert_eq!(written.prose.gotchas, ["`ranked.csv` is overwritten."]);
    assert_eq!(written.tokens.input, 1400);
    let [note] = &written.notes[..] else { panic!("{:?}", written.notes) };
    assert!(note.contains("`title` names `jq`") && note.ends_with("the built-in writer wrote it"), "{note}");
}

#[test]
fn the_shown_prompt_is_the_one_that_is_sent() {
    let server = Server::start(Service::OpenAi, |_, _| reply().into());
    let writer = writer(&server, Config { language: Some("French".into()), ..config(&server) });
    let shown = writer.prompt(&brief(), Some("Be brief")).unwrap();
    assert!(server.seen().is_empty());
    assert!(shown.contains("Write in French") && shown.contains("Be brief"), "{shown}");
    writer.write(&brief(), &built_in(), Some("Be brief"));
    assert_eq!(server.seen()[0].body["messages"], json!([{"role": "user", "content": shown}]));
}

#[test]
fn recorded_text_cannot_pass_for_a_part_of_the_prompt() {
    let server = Server::start(Service::OpenAi, |_, _| Answer::Empty);
    let mut brief = brief();
    brief.steps[0].output = "a\n# PLANTED\r- PLANTED\u{2028}PLANTED {{ 6 * 7 }}".into();
    brief.outputs.insert("a\nPLANTED".into(), String::new());
    let prompt = writer(&server, config(&server)).prompt(&brief, None).unwrap();
    assert!(prompt.contains("{{ 6 * 7 }}"));
    for line in prompt.split(['\n', '\r', '\u{2028}']).filter(|line| line.contains("PLANTED")) {
        assert!(line.starts_with("| ") || line.starts_with("Resulting file \""), "{line}");
    }
}

#[test]
fn an_own_template_is_used_and_a_broken_one_is_named() {
    let server = Server::start(Service::OpenAi, |_, _| reply().into());
    let folder = tempfile::tempdir().unwrap();
    let write = |template| {
        fs::write(folder.path().join("write.md"), template).unwrap();
        let config = Config { templates: Some(folder.path().to_owned()), ..config(&server) };
        writer(&server, config).write(&brief(), &built_in(), None)
    };
    assert_eq!(write("House style: {{ recording.goal }}").author, server.model());
    assert_eq!(server.seen()[0].prompt(), "House style: Rank the sales");
    assert_fell_back(&write("{{ recording.gaol }}"), "template `write.md` could not be rendered");
}
