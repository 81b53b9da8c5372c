use std::process::Command;

use proptest::prelude::*;

use super::super::git::Repositories;
use super::{Finder, seeded, token};
use crate::secrets::open;

/// The file `out` that `script` makes in an empty folder, with a token in `$T`.
fn made_by(script: &str) -> Vec<u8> {
    let dir = tempfile::tempdir().unwrap();
    let git = r#"git() { command git -c user.name=a -c user.email=a@example.com -c init.defaultBranch=main "$@"; }"#;
    let mut bash = Command::new("bash");
    bash.args(["-ec", &format!("{git}; {script}")])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env("T", token());
    let output = bash.current_dir(&dir).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    std::fs::read(dir.path().join("out")).unwrap()
}

fn leaks(content: &[u8]) -> Vec<String> {
    let scanned = Finder::default().scan("out", content);
    assert_eq!(scanned.unread, []);
    scanned
        .leaks
        .iter()
        .map(|leak| format!("{}:{}", leak.place, leak.line))
        .collect()
}

/// The secret is only in the older, shorter version of a file, which git packs as a delta.
const HISTORY: &str =
    "mkdir -p r/conf; cd r; git init -q $INIT; { seq 500; echo $T; } > conf/app; git add .; git commit -qm one
    seq 600 > conf/app; git commit -qam two";

#[test]
fn archives_are_opened_inside_each_other() {
    let inner = made_by(
        "long=$(printf 'n%.0s' {1..120}); mkdir $long; echo DB_PASSWORD=plain > $long/.env; printf 'a\\n%s' $T | gzip > log.gz; tar -czf out $long log.gz",
    );
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("inner.tgz", zip::write::SimpleFileOptions::default())
        .unwrap();
    std::io::Write::write_all(&mut zip, &inner).unwrap();
    let expected = [
        format!("out > inner.tgz > {}/.env:1", "n".repeat(120)),
        "out > inner.tgz > log.gz:2".into(),
    ];
    assert_eq!(leaks(&zip.finish().unwrap().into_inner()), expected);
}

#[test]
fn every_compression_that_verification_opens_is_opened() {
    for packer in ["gzip", "bzip2", "xz", "zstd"] {
        assert_eq!(
            leaks(&made_by(&format!("echo $T > a; tar -c a | {packer} > out"))),
            ["out > a:1"],
            "{packer}"
        );
    }
    assert_eq!(
        leaks(&made_by("echo $T | xz > a.xz; ar rc out a.xz")),
        ["out > a.xz:1"]
    );
}

#[test]
fn a_secret_that_was_deleted_is_found_in_git_history() {
    for (init, packing) in [
        ("", "true"),
        ("", "git gc -q"),
        ("", "git -c repack.useDeltaBaseOffset=false repack -qad"),
        ("--object-format=sha256", "git gc -q"),
    ] {
        let archive = made_by(&format!(
            "INIT={init}; {HISTORY}; {packing}; tar -czf ../out ."
        ));
        assert_eq!(
            leaks(&archive),
            ["out > history of .git > conf/app:501"],
            "{init} {packing}"
        );
    }
    assert_eq!(
        leaks(&made_by(&format!(
            "{HISTORY}; git bundle create -q ../out main"
        )))
        .len(),
        1
    );
}

#[test]
fn each_carried_file_is_visited_with_its_place() {
    let mut seen = Vec::new();
    open(
        "out",
        &made_by(&format!("{HISTORY}; tar -czf ../out .")),
        &mut |place, _| {
            seen.extend((place.path == "conf/app").then_some(place.in_history));
        },
    );
    assert_eq!(seen, [false, true, true]);
}

#[test]
fn what_cannot_be_opened_is_reported() {
    for (script, past_limit) in [
        (
            "echo $T > out; for _ in {1..10}; do gzip < out > next; mv next out; done",
            true,
        ),
        ("seq 9000 | gzip | head -c 900 > out", false),
        (r"printf '\x28\xb5\x2f\xfd....' > out", false),
    ] {
        let unread = Finder::default().scan("out", &made_by(script)).unread;
        assert_eq!(
            unread
                .iter()
                .map(|unread| unread.past_limit)
                .collect::<Vec<_>>(),
            [past_limit],
            "{script}"
        );
    }
}

#[test]
fn a_damaged_or_swelling_pack_stays_within_its_room() {
    let pack = made_by(&format!(
        "{HISTORY}; git gc -q; cp .git/objects/pack/*.pack ../out"
    ));
    proptest!(seeded(), |(at in 0..pack.len(), byte: u8, room in 0..9000u64)| {
        let (mut repositories, mut pack) = (Repositories::default(), pack.clone());
        pack[at] = byte;
        repositories.take(&format!(".git/objects/pack/pack-{}.pack", "0".repeat(40)), pack).unwrap();
        let (objects, _) = repositories.by_folder.remove(".git").unwrap().objects(room);
        prop_assert!(objects.iter().map(|(_, content)| content.len() as u64).sum::<u64>() <= room);
    });
}
