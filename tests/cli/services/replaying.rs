//! Replays from a cassette, with scripts that are written here.

use verifier::cases::{self, Case, Kind, Suite};
use verifier::cassette::{Cassette, Source};
use verifier::outcome::{Expected, Inputs, Observed, Outcome};
use verifier::replay::{Places, Stage, Start};
use verifier::sandbox::{Choice, Sandbox};

use super::{Service, install};
use crate::support::{Ran, World};

/// Records `commands`, stops the service, and makes them the skill `../it`. Gives its script.
fn skill_of(
    world: &World,
    service: Service,
    flags: &[&str],
    commands: &[&str],
    changing_steps: &[usize],
) -> String {
    let recording = service.record(world, flags, commands);
    let script = format!("set -eo pipefail\n{}\n", service.fill(&commands.join("\n")));
    drop(service);
    let (store, tree) = (
        world.recordings().store("task").unwrap().layered().unwrap(),
        recording.start.clone().unwrap(),
    );
    let start = Start {
        tree: tree.clone(),
        store: store.clone(),
        folder: "work".into(),
        recorded_path: None,
        borrowed: vec![],
    };
    let stage = Stage::new(&Sandbox::select(Choice::Auto, &[]).unwrap(), start).unwrap();
    let outcome = Outcome::of(
        &stage,
        &[],
        &snapshot::diff(&tree, &recording.end().unwrap()),
        &[],
    )
    .unwrap();
    let places = Places {
        workspace: world.work.clone(),
        home: world.home.clone(),
        temp: "/tmp".into(),
    };
    let truth = Observed {
        outcome,
        places,
        started: recording.started,
        ended: jiff::Timestamp::now(),
    };
    let calls = recording.steps.iter().flat_map(|step| {
        step.calls.iter().map(|call| Source {
            step: step.index,
            changes: changing_steps.contains(&step.index),
            call,
        })
    });
    let inputs = Inputs {
        text: &script,
        time_zone: "UTC",
        ..Inputs::default()
    };
    let cassette =
        Cassette::learn(&calls.collect::<Vec<_>>(), &store, &truth, &[], &inputs).unwrap();
    let normal = Case {
        name: "normal".into(),
        kind: Kind::Normal,
        expected: Some(Expected::learn(&truth, &[])),
        ..Case::default()
    };
    let down = Case {
        name: "down".into(),
        kind: Kind::Error,
        cassette: cassette.failing(0, &store).ok(),
        ..Case::default()
    };
    let suite = Suite {
        start: Some(tree),
        cassette,
        cases: vec![normal, down],
        ..Suite::default()
    };
    world.write(
        "../it/SKILL.md",
        "---\nname: it\ndescription: Use to test.\n---\n```\nbash scripts/run.sh\n```\n",
    );
    assert_eq!(
        cases::write(&world.root.join("it"), &suite, &store)
            .unwrap()
            .cassette,
        suite.cassette
    );
    script
}

fn verify(world: &World, sandbox: &str, script: &str) -> Ran {
    world.write("../it/scripts/run.sh", script);
    Ran::of(
        world
            .command(&["verify", "../it"])
            .env("SKILLREC_SANDBOX", sandbox),
    )
}

#[track_caller]
fn catches(world: &World, sandbox: &str, script: &str, edits: &[(&str, &str, &str)]) {
    for (from, to, message) in edits {
        assert!(script.contains(from), "{from}");
        verify(world, sandbox, &script.replace(from, to))
            .exits(1)
            .says(message);
    }
}

#[test]
fn all_around_a_call_runs_and_what_it_sends_is_compared() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    install(&mut world, "scp", "true");
    world.write("site/css/main.css", "body {}\n");
    let commands = [
        "prices=$(curl -fs HTTPS/prices)",
        "for kind in a b; do echo \"$prices\" | grep $kind > $kind.txt; done; curl -sO HTTP/prices",
        "t=$(mktemp); tar czf $t a.txt; curl -s -T $t HTTP/upload/$(date +%F) -o reply.txt; rm $t",
        "wc -l < prices | curl -s -d @- HTTP/hook",
        "scp -r site web:",
    ];
    let script = skill_of(&world, service, &[], &commands, &[3, 4, 5]);
    for sandbox in ["bubblewrap", "landlock"] {
        verify(&world, sandbox, &script)
            .exits(3)
            .says("partial")
            .says("answered 5 calls")
            .says("2 other changes");
    }
    let promoted = world.skillrec(&["promote", "../it", "--dry-run", "--accept-partial"]);
    promoted
        .says("these calls to services, with the replies")
        .says("scp -r site web:");
    verify(
        &world,
        "auto",
        &script.replace("curl -s ", "curl --fail --retry 2 -sS "),
    )
    .exits(3);
    let edits = [
        ("curl -fs", "curl -s", "FAIL  down"),
        ("wc -l", "wc -c", "+  | 9"),
        ("czf $t a.txt", "czf $t b.txt", "member b.txt"),
        ("/hook", "/hooks", "this call is not on the cassette"),
        (
            "scp -r site web:",
            "true",
            "scp -r site web:: this call was never made",
        ),
        (
            "scp -r site web:",
            "scp -r site web:; scp -r site web:",
            "more often",
        ),
        (
            "scp -r site web:",
            "touch site/x; scp -r site web:; rm site/x",
            "+file in argument 2 x",
        ),
        ("curl -s -d @-", "/usr/bin/curl -s -d @-", "reached outside"),
    ];
    catches(&world, "auto", &script, &edits);
}

#[test]
fn a_programs_requests_are_answered_by_the_proxy_and_reads_can_pass() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.write(
        "get.py",
        "import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]).read().decode())\n",
    );
    let commands = [
        "both=$(/usr/bin/python3 get.py HTTPS/prices && /usr/bin/python3 get.py HTTP/prices?day=$(date +%F))",
        "echo \"$both\" | sort > all.txt",
    ];
    let script = skill_of(&world, service, &["--proxy"], &commands, &[]);
    for sandbox in ["bubblewrap", "landlock"] {
        verify(&world, sandbox, &script)
            .exits(0)
            .says("answered 2 calls");
        catches(
            &world,
            sandbox,
            &script,
            &[
                ("?day", "?night", "not on the cassette"),
                ("both=", "unset https_proxy HTTPS_PROXY; both=", "outside"),
            ],
        );
    }
}

#[test]
fn a_damaged_or_newer_cassette_is_an_error_that_names_it() {
    let world = World::new();
    world.write(
        "../it/SKILL.md",
        "---\nname: it\ndescription: Use to test.\n---\n```\nbash scripts/run.sh\n```\n",
    );
    world.write(
        "../it/tests/cases.yaml",
        "version: 2\ncassette: calls.yaml\ncases: [{name: normal, expect: {answer: hi}}]",
    );
    let sound = "version: 1\nrecorded: 2026-05-15T10:20:30Z\ncalls:\n- {request: \"greet\\n\", stdout: hi}\n";
    world.write(
        "../it/tests/calls.yaml",
        format!("\u{feff}{}", sound.replace('\n', "\r\n")),
    );
    verify(&world, "auto", "greet")
        .exits(0)
        .says("the cassette of 2026-05-15");
    for (from, to, message) in [
        (
            "version: 1",
            "version: 2\nnovelty: 1",
            "needs a newer skillrec",
        ),
        (sound, "", "calls.yaml is broken"),
        ("hi}", "hi", "calls.yaml is broken"),
        ("greet", "../greet", "call 1 needs a `request`"),
        ("stdout: hi", "stdout: {from: ../SKILL.md}", "leads outside"),
        (
            "stdout: hi",
            "stdout: {from: gone.txt}",
            "cannot read `gone.txt`",
        ),
    ] {
        world.write("../it/tests/calls.yaml", sound.replace(from, to));
        verify(&world, "auto", "greet").exits(2).says(message);
    }
}

#[test]
fn the_proxy_takes_a_private_authority_and_replays_the_length_of_a_head() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.set_env("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt");
    world.write(
        "size.py",
        "import sys, urllib.request as u\nprint(u.urlopen(u.Request(sys.argv[1], method='HEAD')).headers['Content-Length'])\n",
    );
    let flags = ["--proxy", "--proxy-ca", "../served/ca.pem"];
    let commands = [
        "size=$(/usr/bin/python3 size.py HTTPS/prices)",
        "echo $size > size",
    ];
    let script = skill_of(&world, service, &flags, &commands, &[]);
    assert_eq!(world.read("size"), "9\n");
    verify(&world, "auto", &script).exits(0);
}
