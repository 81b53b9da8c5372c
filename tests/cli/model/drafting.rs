//! `skillrec draft` with a model, from the recording to the files.

use super::server::{Answer, Service};
use super::*;

fn draft_file(world: &World, path: &str) -> String {
    world.read(world.store.join("drafts").join(path))
}

#[test]
fn a_failing_model_leaves_the_built_in_draft_and_a_key_alone_sends_nothing() {
    let (mut world, server) = (ranked(), Server::start(Service::OpenAi, |_, _| Answer::NoQuota));
    world.set_env("OPENAI_API_KEY", KEY).set_env("OPENAI_BASE_URL", &server.url);
    world.skillrec(&["draft", "rank"]).exits(0);
    assert!(server.seen().is_empty());

    let built_in = draft_file(&world, "rank/SKILL.md");
    with_model(&world, &server, &["draft", "rank", "--force"]).exits(0).says("quota").says("built-in");
    assert_eq!(draft_file(&world, "rank/SKILL.md"), built_in);
}

#[test]
fn a_typed_secret_reaches_no_request() {
    // In two parts, so that scanners do not take this file for a leak.
    let (token, password) = (["ghp_", "Zk3Vq8Lm2Rt7Xw5Yb9Nc4Hd6Jf1Gs0PaEu2i"].concat(), "plum-Tree-7731");
    let in_feedback = token.replace("Zk3", "Qx9");
    let world = World::new();
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    let export = format!("export DEPLOY_TOKEN={token}");
    let commands = [&export, "echo \"token $DEPLOY_TOKEN\" | tee -a used.txt", "cat .env used.txt > all.txt"];
    world.record("leak", &format!("Note the token {token}"), &commands);

    let server = Server::start(Service::OpenAi, |seen, _| match seen.prompt() {
        prompt if prompt.contains("It printed") && prompt.contains("Commands left") => json!({"command": ""}).into(),
        _ => {
            json!({"title": "Note it", "skill": "none", "command": "env; cat .env; grep -r . $SKILLREC_SUPPORT"}).into()
        }
    });
    with_model(&world, &server, &["draft", "leak", "--feedback", &format!("Mention {in_feedback}")]).exits(0);
    with_model(&world, &server, &["eval", "leak", "--trials", "1"]).exits(1);
    let sent = format!("{:?}", server.seen());
    assert!(sent.contains("tee -a used.txt") && sent.contains("DB_PASSWORD=") && sent.contains("SKILLREC_SUPPORT="));
    for secret in [&token, password, &in_feedback] {
        assert!(!sent.contains(secret), "{secret}");
    }
    assert!(server.seen().iter().all(|seen| !seen.prompt().contains(KEY)));
}
