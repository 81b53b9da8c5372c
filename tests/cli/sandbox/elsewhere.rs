//! A machine on which no sandbox works, and taking a recording from there to one where one does.

use super::hosts::filtered;
use crate::support::{Ran, World};

/// With the one seccomp listener taken, neither sandbox can work.
fn without_sandbox(world: &World, args: &[&str]) -> Ran {
    filtered(
        world,
        libc::SECCOMP_RET_ALLOW,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
        args,
    )
}

#[test]
fn a_recording_from_a_machine_without_a_sandbox_passes_on_another() {
    let laptop = World::new();
    laptop.write("sales.csv", "north,3\nsouth,5\n");
    let armour = |edge: &str| format!("-----{edge} PRIVATE KEY-----\n");
    laptop.write(
        "deploy.pem",
        format!(
            "{}{}\n{}",
            armour("BEGIN"),
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(4),
            armour("END")
        ),
    );
    laptop.bash("git init -q; git add sales.csv; git commit -qm Start");
    let steps = [
        "cat sales.csv",
        "sort -r sales.csv > ranked.csv",
        "git add ranked.csv",
        "git commit -qm Rank",
    ];
    laptop.record("rank", "Rank the sales", &steps);
    laptop.bash("git reset -q --hard HEAD~");

    without_sandbox(&laptop, &["draft", "rank"])
        .exits(3)
        .says("unverified (no sandbox works here")
        .says("skillrec pack rank");
    assert!(!laptop.work.join("ranked.csv").exists());
    without_sandbox(&laptop, &["lint", "rank"]).exits(0);
    laptop.write(laptop.store.join("drafts/rank/notes.txt"), "An edit.");
    without_sandbox(&laptop, &["review", "--html", "../page.html"]).exits(0);
    assert!(!laptop.read("../page.html").contains("badge broken"));
    without_sandbox(&laptop, &["pack", "rank", "-o", ".."]).exits(0);
    let pack = std::fs::read(laptop.root.join("rank.skillrec")).unwrap();
    assert!(
        !laptop
            .bash("tar xzOf ../rank.skillrec | tr -dc 'A-Za-z0-9'")
            .contains("MIIEvQIBADANBgkq")
    );
    drop(laptop);

    for sandbox in ["bubblewrap", "landlock"] {
        let mut server = World::ordinary_user();
        server
            .set_env("SKILLREC_SANDBOX", sandbox)
            .write("rank.skillrec", &pack);
        server.skillrec(&["unpack", "rank.skillrec"]).exits(0);
        server
            .skillrec(&["unpack", "rank.skillrec"])
            .exits(2)
            .says("--name");
        assert_eq!(server.json(&["draft", "rank"])["verdict"], "pass");
        server.skillrec(&["verify", "rank"]).exits(0);
    }
}

#[test]
fn no_secret_gets_into_a_pack_and_a_damaged_pack_leaves_nothing() {
    let world = World::new();
    world.write("a.txt", "b\na\n");
    world.record("clean", "Sort", &["sort a.txt > b.txt"]);
    world.skillrec(&["pack", "clean"]).exits(0);
    world.skillrec(&["pack", "clean"]).exits(2).says("--force");
    world.bash(
        "head -c 300 clean.skillrec > cut.skillrec; mkdir x; tar xzf clean.skillrec -C x; cd x
         sed -i 's/\"version\":1/\"version\":2/' pack.json; tar czf ../newer.skillrec *; cd ..; rm -r x",
    );
    for (file, said) in [
        ("cut.skillrec", "not a packed recording"),
        ("a.txt", "skillrec import"),
        ("newer.skillrec", "upgrade"),
    ] {
        world
            .skillrec(&["unpack", file, "--name", "other"])
            .exits(2)
            .says(said);
    }
    assert_eq!(world.recordings().names().unwrap(), ["clean"]);

    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    world.bash(&format!(
        "git init -q; echo {token} > old.txt; git add old.txt; git commit -qm A; git rm -q old.txt; git commit -qm B"
    ));
    world.record("leaky", "Sort", &["sort a.txt > c.txt"]);
    world.skillrec(&["pack", "leaky"]).exits(0);
    let pack = std::fs::read(world.work.join("leaky.skillrec")).unwrap();
    assert!(
        skill::secrets::Finder::default()
            .scan("leaky.tar.gz", &pack)
            .leaks
            .is_empty()
    );

    // What became known as a secret only after the recording was made.
    world.write("codes.txt", "acme-482913\n");
    world.record(
        "late",
        "Count",
        &["cat codes.txt", "wc -l codes.txt > count.txt"],
    );
    world.write("skillrec.toml", "[secrets]\npatterns = ['acme-[0-9]{6}']\n");
    world
        .skillrec(&["pack", "late"])
        .exits(2)
        .says("was not packed")
        .says("codes.txt")
        .says("step 1");
    assert!(!world.work.join("late.skillrec").exists());
}
