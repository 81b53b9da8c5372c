//! `skillrec draft` with a model, from the recording to the files.

use super::server::{Answer, Service};
use super::*;

fn draft_file(world: &World, path: &str) -> String {
    world.read(world.store.join("drafts").join(path))
}

#[test]
fn a_refuted_script_goes_back_and_the_corrected_one_needs_no_model_again() {
    let world = ranked();
    let server = Server::start(Service::Anthropic, |_, before| match before {
        0 => json!({"files": [], "read": ["sales.csv", "/etc/passwd"]}).into(),
        1 => skill("sort -n -- \"$2\" > ranked.csv\n").into(),
        _ => files(&[("scripts/rank.sh", RANK)]).into(),
    });
    let shown = with_model(&world, &server, &["draft", "rank", "--show-prompt"])
        .exits(0)
        .stdout;
    assert!(server.seen().is_empty());

    with_model(&world, &server, &["draft", "rank"])
        .exits(0)
        .says("round 1: the script is refuted")
        .says("written by anthropic/known (2100 tokens in");
    let prompts = Vec::from_iter(server.seen().iter().map(|seen| seen.prompt().to_owned()));
    assert_eq!(prompts[0].trim_end(), shown.trim_end());
    assert!(
        prompts[1].contains("you asked for") && !prompts[1].contains("root:"),
        "{}",
        prompts[1]
    );
    assert!(
        prompts[2].contains("The judge found") && prompts[2].contains("| sort -n --"),
        "{}",
        prompts[2]
    );
    let page = draft_file(&world, "rank/SKILL.md");
    assert!(
        page.contains("best sellers") && page.contains("run.sh --sales SALES"),
        "{page}"
    );

    with_model(&world, &server, &["draft", "rank", "--force"]).exits(0);
    assert_eq!(draft_file(&world, "rank/scripts/rank.sh"), RANK);
    assert_eq!(server.seen().len(), 3);
}

#[test]
fn a_weak_model_leaves_the_built_in_script_and_still_gives_its_words() {
    let world = ranked();
    let server = Server::start(Service::OpenAi, |_, _| skill("touch ranked.csv\n").into());
    with_model(&world, &server, &["draft", "rank"])
        .exits(0)
        .says("the same files again");
    assert!(draft_file(&world, "rank/scripts/run.sh").contains("sort -rn"));
    assert!(draft_file(&world, "rank/SKILL.md").contains("best sellers"));
}

#[test]
fn an_interrupt_while_the_model_thinks_keeps_the_best_draft() {
    let world = ranked();
    let model = "command/sh -c 'kill -INT $PPID; exec sleep 20'";
    world
        .skillrec(&["draft", "rank", "--model", model])
        .says("round 1: interrupted");
    assert!(draft_file(&world, "rank/scripts/run.sh").contains("sort -rn"));
}

#[test]
fn a_failing_model_leaves_the_built_in_draft_and_a_key_alone_sends_nothing() {
    let (mut world, server) = (
        ranked(),
        Server::start(Service::OpenAi, |_, _| Answer::NoQuota),
    );
    world
        .set_env("OPENAI_API_KEY", KEY)
        .set_env("OPENAI_BASE_URL", &server.url);
    world.skillrec(&["draft", "rank"]).exits(0);
    assert!(server.seen().is_empty());

    let built_in = draft_file(&world, "rank/SKILL.md");
    with_model(&world, &server, &["draft", "rank", "--force"])
        .exits(0)
        .says("quota")
        .says("built-in");
    assert_eq!(draft_file(&world, "rank/SKILL.md"), built_in);
}

#[test]
fn a_typed_secret_reaches_no_request() {
    // In two parts, so that scanners do not take this file for a leak.
    let (token, password) = (
        ["ghp_", "Zk3Vq8Lm2Rt7Xw5Yb9Nc4Hd6Jf1Gs0PaEu2i"].concat(),
        "plum-Tree-7731",
    );
    let in_feedback = token.replace("Zk3", "Qx9");
    let world = World::new();
    world.write(".env", format!("DB_PASSWORD={password}\n"));
    let export = format!("export DEPLOY_TOKEN={token}");
    let commands = [
        &export,
        "echo \"token $DEPLOY_TOKEN\" | tee -a used.txt",
        "cat .env used.txt > all.txt",
    ];
    world.record("leak", &format!("Note the token {token}"), &commands);

    let server = Server::start(Service::OpenAi, |seen, _| {
        match seen.prompt() {
        prompt if prompt.contains("It printed") && prompt.contains("Commands left") => json!({"command": ""}).into(),
        _ => {
            json!({"title": "Note it", "skill": "none", "command": "env; cat .env; grep -r . $SKILLREC_SUPPORT"}).into()
        }
    }
    });
    with_model(
        &world,
        &server,
        &[
            "draft",
            "leak",
            "--feedback",
            &format!("Mention {in_feedback}"),
        ],
    )
    .exits(0);
    with_model(&world, &server, &["eval", "leak", "--trials", "1"]).exits(1);
    let sent = format!("{:?}", server.seen());
    assert!(
        sent.contains("tee -a used.txt")
            && sent.contains("DB_PASSWORD=")
            && sent.contains("SKILLREC_SUPPORT=")
    );
    for secret in [&token, password, &in_feedback] {
        assert!(!sent.contains(secret), "{secret}");
    }
    assert!(
        server
            .seen()
            .iter()
            .all(|seen| !seen.prompt().contains(KEY))
    );
}

#[test]
fn a_reply_that_is_no_valid_skill_goes_back_with_the_reason() {
    let world = ranked();
    let planted = world.root.join("planted");
    let outside = planted.to_str().unwrap().to_owned();
    let server = Server::start(Service::OpenAi, move |_, before| match before {
        0 => files(&[(&outside, "text")]).into(),
        1 => files(&[("SKILL.md", &format!("{PAGE}\n!`date`\n"))]).into(),
        _ => Answer::Text("I would rather not.".into()),
    });
    with_model(&world, &server, &["draft", "rank"])
        .exits(0)
        .says("built-in");
    let seen = server.seen();
    for (at, why) in [
        (1, "no path inside the skill"),
        (2, "when it loads the skill"),
        (3, "no JSON object"),
    ] {
        assert!(seen[at].prompt().contains(why), "{}", seen[at].prompt());
    }
    assert!(!planted.exists() && !draft_file(&world, "rank/SKILL.md").contains("!`"));
}
