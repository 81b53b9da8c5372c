//! Secrets from the prompt to the draft, and the verbs that show and delete what is stored.

mod stored;

use crate::support::World;

const VALUE: &str = "q7w2Er9t4y5uIo8p3a6s";

/// Requires that no file in the store, and nothing inside one, holds any of `values`.
#[track_caller]
fn assert_nowhere(world: &World, values: &[&str]) {
    let files = walkdir::WalkDir::new(&world.store)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let mut seen = 0;
    for file in files {
        skill::secrets::open(
            &file.path().to_string_lossy(),
            &std::fs::read(file.path()).unwrap(),
            &mut |place, content| {
                seen += 1;
                let text = String::from_utf8_lossy(content);
                assert!(
                    !values.iter().any(|value| text.contains(value)),
                    "a secret is in {place}"
                );
            },
        );
    }
    assert!(
        seen >= 3,
        "a recording has a log and the two files of its store"
    );
}

#[test]
fn a_typed_secret_is_stored_nowhere_and_the_skill_asks_for_it() {
    let mut world = World::new();
    world.write(
        "stamp.sh",
        "[ -n \"$API_TOKEN\" ] && echo \"signed with $API_TOKEN\"\n",
    );
    let recording = world.record(
        "sign",
        "Sign the manifest",
        &[
            &format!("export API_TOKEN={VALUE}"),
            "echo \"is $API_TOKEN\" | fold -w 9",
            "echo \"is $API_TOKEN\" | grep --color=always 9t4",
            "sh stamp.sh > manifest.txt",
        ],
    );
    let outputs: Vec<&str> = recording.steps[1..3]
        .iter()
        .map(|step| step.output.trim_end())
        .collect();
    assert_eq!(outputs, ["is dummy-API_TOKEN-value"; 2]);

    let draft = world.json(&["draft", "sign", "--offline"]);
    assert_eq!(draft["verdict"], "pass", "{draft:#}");
    assert_nowhere(&world, &[VALUE]);
    world.set_env("API_TOKEN", "other");
    world.bash(&format!(
        "bash {}/scripts/run.sh",
        draft["path"].as_str().unwrap()
    ));
    assert_eq!(world.read("manifest.txt"), "signed with other\n");
}

#[test]
fn a_secret_in_a_function_of_the_rc_file_becomes_a_variable_too() {
    let mut world = World::new();
    let rc = world.home.join(".bashrc");
    world.write(
        &rc,
        format!(
            "{}\nsign() {{ echo \"Authorization: Bearer {VALUE}\" > \"$1\"; }}\n",
            world.read(&rc)
        ),
    );
    let recording = world.record("sign", "Sign the request", &["sign header.txt"]);

    let draft = world.json(&["draft", "sign", "--offline"]);
    assert_eq!(draft["verdict"], "pass", "{draft:#}");
    assert_nowhere(&world, &[VALUE]);
    world.set_env(&recording.secrets[0].variable, "other");
    world.bash(&format!(
        "bash {}/scripts/run.sh",
        draft["path"].as_str().unwrap()
    ));
    assert_eq!(world.read("header.txt"), "Authorization: Bearer other\n");
}

#[test]
fn a_secret_learned_late_leaves_the_start_state_and_earlier_steps() {
    let world = World::new();
    world.write("notes.txt", format!("{VALUE}\n"));
    let recording = world.record(
        "late",
        "Copy the notes",
        &[
            "cat notes.txt",
            "sed 's/^/> /' notes.txt > copy.txt",
            "DB_PASSWORD=$(cat notes.txt)",
        ],
    );
    assert_nowhere(&world, &[VALUE]);
    assert_eq!(
        recording.steps[0].output.trim_end(),
        "dummy-DB_PASSWORD-value"
    );
    assert_eq!(recording.steps.len(), 3);
    assert_eq!(
        world.json(&["draft", "late", "--offline"])["verdict"],
        "pass"
    );
    assert_eq!(world.read("notes.txt"), format!("{VALUE}\n"));
    world.skillrec(&["remove", "late", "--draft"]).exits(0);
}

#[test]
fn credentials_in_the_workspace_become_dummies_and_the_draft_still_passes() {
    let mut world = World::new();
    world.set_env("DEPLOY_TOKEN", "from-the-environment");
    world.write(".env", "DB_HOST=db\r\nDB_PASSWORD=plainword\r\n");
    world.write(
        "deploy.pem",
        format!(
            "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
            VALUE.repeat(3)
        ),
    );
    world.write(
        "sums.txt",
        "8d2f1c0e9b7a6d5c4f3e2a1b0c9d8e7f6a5b4c3d 550e8400-e29b-41d4-a716-446655440000\n",
    );
    world.write("skillrec.toml", "[secrets]\npatterns = ['acme-\\d{6}']\n");
    world.bash("git init -q; git remote add origin https://me:remoteword@localhost/a.git; echo acme-123456 > licence");
    let commands = [
        "cat .env deploy.pem licence; git remote -v; env | grep DEPLOY",
        "cat .env sums.txt > all.txt",
    ];
    world.record("bundle", "Bundle the settings", &commands);

    assert_eq!(
        world.json(&["draft", "bundle", "--offline"])["verdict"],
        "pass"
    );
    assert_nowhere(
        &world,
        &[
            VALUE,
            "plainword",
            "remoteword",
            "from-the-environment",
            "acme-123456",
        ],
    );
    let (end, store) = (
        world.recording("bundle").end().unwrap(),
        world.recordings().store("bundle").unwrap(),
    );
    let all = store
        .read(end[&"all.txt".parse().unwrap()].hash().unwrap())
        .unwrap();
    assert_eq!(
        String::from_utf8(all).unwrap(),
        world
            .read("all.txt")
            .replace("plainword", "dummy-DB_PASSWORD-value")
    );
    world.skillrec(&["promote", "bundle", "--yes"]).exits(0);
}

#[test]
fn a_task_that_makes_a_fresh_secret_passes() {
    let world = World::new();
    world.record(
        "fresh",
        "Make a key",
        &["echo \"SECRET_KEY=$(od -An -N24 -tx1 -w24 /dev/urandom | tr -d ' ')\" > .env"],
    );
    assert_eq!(
        world.json(&["draft", "fresh", "--offline"])["verdict"],
        "pass"
    );
    assert_nowhere(
        &world,
        &[world.read(".env").trim().trim_start_matches("SECRET_KEY=")],
    );
}

#[test]
fn a_token_that_is_committed_in_the_repository_spoils_neither_the_draft_nor_its_promotion() {
    for packing in ["true", "git gc -q"] {
        let world = World::new();
        world.write(
            "sample.txt",
            "auth_token = \"9f2b7c1e-55aa-4d10-8c3e-71b0d2e6a4f9\"\n",
        );
        world.bash(&format!(
            "git init -q; echo demo > mode; git add .; git commit -qm Start; {packing}"
        ));
        world.record(
            "go-live",
            "Switch the app to production",
            &["echo prod > mode", "git commit -qam Live"],
        );
        assert_eq!(
            world.json(&["draft", "go-live", "--fixed", "prod"])["verdict"],
            "pass"
        );
        world
            .skillrec(&["promote", "go-live", "--to", "../library", "--yes"])
            .exits(0);
    }
}
