//! Folders that a skill borrows, at home and in a clone.

use crate::support::World;

/// Records `command`, promotes the draft, and takes the skill through each way of supplying `folder`.
fn borrows(world: &World, command: &str, folder: &str, lock: &str, install: &str) {
    world.record("task", "Write the greeting", &[command]);
    world.skillrec(&["draft", "task", "--offline"]).exits(0);
    world
        .skillrec(&["promote", "task", "--to", "../library", "--yes"])
        .exits(0);
    let verify = |more: &[&str]| world.skillrec(&[&["verify", "../library/task"], more].concat());
    verify(&[]).exits(0);

    world.bash(&format!(
        "rm -r ../store; mkdir ../project; mv {folder} {lock} ../project"
    ));
    let ran = verify(&[])
        .exits(3)
        .says(&format!("missing prerequisites: {folder}"))
        .says(install)
        .says("--deps");
    assert!(!ran.stdout.contains("+++"));
    verify(&["--deps", "../project"]).exits(0).says("pass");
    verify(&["--deps", &format!("../project/{folder}")]).exits(0);
    verify(&["--deps", "../nowhere"])
        .exits(2)
        .says("is not a folder");

    world.bash(&format!("echo >> ../project/{lock}"));
    let ran = verify(&["--deps", "../project"]);
    match lock {
        "requirements.txt" => ran.exits(0),
        _ => ran.exits(3).says("without a matching lock file"),
    };
}

#[test]
fn an_npm_project_borrows_node_modules() {
    let world = World::new();
    world.write(
        "../greet/package.json",
        r#"{"name": "greet", "version": "1.0.0"}"#,
    );
    world.write("../greet/index.js", "module.exports = 'hello';");
    world.write(
        "package.json",
        r#"{"scripts": {"greet": "node -p \"require('greet')\""}}"#,
    );
    world.bash(
        "npm install --offline --no-audit --no-fund --no-update-notifier --install-links ../greet",
    );
    borrows(
        &world,
        "npm run --silent greet > greeting.txt",
        "node_modules",
        "package-lock.json",
        "npm ci",
    );
}

#[test]
fn a_python_project_borrows_its_virtual_environment() {
    let world = World::new();
    world.write("requirements.txt", "greet==1.0\n");
    world.bash("/usr/bin/python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; echo 'print(\"hello\")' > greet.py");
    borrows(
        &world,
        ".venv/bin/python -m greet > greeting.txt",
        ".venv",
        "requirements.txt",
        "pip install -r requirements.txt",
    );
}

#[test]
fn a_variable_may_lead_into_the_home_and_a_package_that_is_gone_makes_a_draft_unverified() {
    let mut world = World::new();
    let home = world.home.clone();
    world.write(
        home.join("tools/lib/node_modules/loud/index.js"),
        "module.exports = text => text.toUpperCase()",
    );
    world.write(home.join("mine/words.py"), "print('ada')");
    world.write(
        "shout.js",
        "process.stdout.write(require('loud')(require('fs').readFileSync(0, 'utf8')))",
    );
    world.bash("mkdir ~/tools/bin");
    world.set_env(
        "PATH",
        format!("{}/tools/bin:/usr/local/bin:/usr/bin:/bin", home.display()),
    );
    world
        .set_env("NODE_PATH", home.join("tools/lib/node_modules"))
        .set_env("PYTHONPATH", home.join("mine"));
    world.record(
        "task",
        "Shout it",
        &["/usr/bin/python3 -B -m words | node shout.js > loud.txt"],
    );
    world.skillrec(&["draft", "task", "--offline"]).exits(0);
    assert!(
        !world
            .read(world.store.join("drafts/task/tests/cases.yaml"))
            .contains(home.to_str().unwrap())
    );

    world.bash("rm -r ~/mine");
    world.skillrec(&["verify", "task"]).exits(0);
    world.bash("rm -r ~/tools/lib/node_modules/loud");
    world
        .skillrec(&["verify", "task"])
        .exits(3)
        .says("unverified")
        .says("npm install loud");
}
