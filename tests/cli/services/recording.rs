//! What the shims and the proxy store, and that the user's shell behaves as without them.

use std::os::unix::process::CommandExt;

use recorder::Recording;
use recorder::cassette::Call;
use snapshot::Entry;

use super::{Service, install};
use crate::support::{Ran, World, wait_until};

fn text(world: &World, content: Option<&Entry>) -> String {
    let store = world.recordings().store("task").unwrap();
    content.map_or(String::new(), |entry| {
        String::from_utf8_lossy(&store.read(entry.hash().unwrap()).unwrap()).into()
    })
}

fn calls(recording: &Recording) -> Vec<&Call> {
    recording
        .steps
        .iter()
        .flat_map(|step| &step.calls)
        .collect()
}

/// All that the recording holds, with its content unpacked.
fn stored(world: &World) -> String {
    let store = world.recordings().store("task").unwrap();
    let contents = store.hashes().unwrap().into_iter().map(|hash| {
        let mut text = String::new();
        skill::secrets::open("", &store.read(&hash).unwrap(), &mut |_, inner| {
            text += &String::from_utf8_lossy(inner)
        });
        text
    });
    format!(
        "{:?}{}",
        world.recording("task"),
        contents.collect::<String>()
    )
}

#[test]
fn a_call_is_stored_with_its_input_files_status_and_reply_in_each_shell() {
    for shell in ["bash", "zsh", "fish"] {
        let mut world = World::new();
        let service = Service::start(&mut world);
        world.write("note.txt", "hello");
        let commands = [
            "export PATH=\"/usr/bin:$PATH\"",
            "curl -s HTTP/prices",
            "echo sent | curl -s -d @- HTTPS/hook | cat",
            "curl -s -T note.txt HTTP/missing -o reply.txt",
            "curl -sO HTTP/prices; curl -s HTTP/missing > /dev/null",
        ];
        let recording = service.record(&world, &["--shell", shell], &commands);
        let [shown, posted, uploaded, saved, missing] = calls(&recording)[..] else {
            panic!("{shell}: {recording:#?}")
        };
        assert_eq!(
            (
                text(&world, shown.reply.stdout.as_ref()),
                &*recording.steps[1].output
            ),
            ("a 4\nb 15\n".into(), "a 4\nb 15\n")
        );
        assert_eq!(
            [posted.request.input.as_ref(), posted.reply.stdout.as_ref()]
                .map(|it| text(&world, it)),
            ["sent\n", "ok\n"]
        );
        let files = [
            &uploaded.request.files,
            &uploaded.reply.files,
            &saved.reply.files,
        ];
        assert_eq!(
            files.map(|files| text(&world, Some(&files[0].content))),
            ["hello", "ok\n", "a 4\nb 15\n"]
        );
        assert!(!shown.failed() && missing.failed() && missing.reply.status == 0);
        assert!(
            !format!("{recording:?}").contains("skillrec-shims")
                && !format!("{recording:?}").contains("SKILLREC_OWN")
        );
    }
}

#[test]
fn a_client_takes_no_more_of_its_input_than_it_reads() {
    let mut world = World::new();
    install(
        &mut world,
        "ssh",
        r#"if [ "$1" = 2 ]; then read -r line; fi; echo "$1 got ${line-nothing}""#,
    );
    world.write("hosts", "1\n2\n3\n4\n");
    let each = "while read -r host; do ssh $host; done";
    let recording = world.record(
        "task",
        "Ask",
        &[&format!("cat hosts | {each}"), &format!("{each} < hosts")],
    );
    for step in &recording.steps {
        assert_eq!(step.output, "1 got nothing\n2 got 3\n4 got nothing\n");
        let inputs: Vec<_> = step
            .calls
            .iter()
            .map(|call| text(&world, call.request.input.as_ref()))
            .collect();
        assert_eq!(inputs, ["", "3\n", ""]);
    }
}

#[test]
fn terminals_prompts_signals_statuses_and_which_are_as_without_the_shim() {
    let mut world = World::new();
    let client = r#"case $1 in
        ask) [ -t 0 ] && [ -t 1 ] && read -rsp 'Password: ' word && echo "length ${#word}" ;;
        wait) trap 'echo told; exit 7' TERM; echo waiting; touch ready; while :; do sleep 0.05; done ;;
        die) kill -KILL $$ ;;
        daemon) { until [ -e go ]; do sleep 0.05; done; echo late; } & ;;
        both) echo 1; echo 2 >&2; echo 3 ;;
        inner) curl --version | head -c 4 ;;
        *) yes ;;
    esac"#;
    install(&mut world, "tool", client);
    world.write(
        "skillrec.toml",
        "[services]\nclients = ['tool', 'not-installed']\n",
    );
    let mut terminal = world.start_recording("task", "Try");
    terminal
        .enter("tool ask")
        .expect("Password: ")
        .enter("hunter2-sesame")
        .expect("length 14")
        .prompt();
    terminal
        .enter("tool wait | cat")
        .expect("waiting")
        .send("\x03")
        .prompt();
    terminal
        .run("rm ready; (tool wait & until [ -e ready ]; do sleep 0.05; done; kill $!; wait $!)");
    for command in [
        "tool die",
        "tool daemon > late.txt; touch go",
        "tool both 2>&1 | cat",
        "tool many | head -1",
        "tool inner",
    ] {
        terminal.run(command);
    }
    terminal.run("which tool; command -v not-installed").exit();
    let steps: Vec<_> = world
        .recording("task")
        .steps
        .into_iter()
        .filter(|step| step.command.is_some())
        .collect();
    assert_eq!(
        steps[..4]
            .iter()
            .map(|step| step.exit.unwrap())
            .collect::<Vec<_>>(),
        [0, 130, 7, 137]
    );
    wait_until("the daemon's output", || world.read("late.txt") == "late\n");
    assert_eq!([&steps[5].output, &steps[6].output], ["1\n2\n3\n", "y\n"]);
    assert_eq!(
        steps[7]
            .calls
            .iter()
            .map(|call| &*call.request.program)
            .collect::<Vec<_>>(),
        ["tool"]
    );
    assert_eq!(
        (steps[8].output.trim(), steps[8].exit),
        (world.root.join("bin/tool").to_str().unwrap(), Some(1))
    );
    assert!(!stored(&world).contains("hunter2"));
}

#[test]
fn output_that_cannot_be_written_fails_the_call() {
    let mut world = World::new();
    install(&mut world, "pg_dump", "head -c 5000 /dev/zero");
    let recording = world.record(
        "task",
        "Dump",
        &["(trap '' XFSZ; ulimit -f 1; pg_dump > dump)"],
    );
    assert_eq!(recording.steps[0].exit, Some(1));
}

#[test]
fn a_large_call_passes_whole_and_is_not_stored() {
    let mut world = World::new();
    install(&mut world, "ssh", "cat");
    let recording = world.record(
        "task",
        "Copy",
        &["head -c 20000000 /dev/zero | ssh | wc -c"],
    );
    let step = &recording.steps[0];
    assert_eq!(
        (&*step.output, step.calls[0].not_stored.as_deref()),
        ("20000000\n", Some("it carried more than 16 MiB"))
    );
}

#[test]
fn secrets_in_requests_replies_and_compressed_bodies_never_reach_the_disk() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let [token, issued, packed, pod] =
        ["Q7", "R8", "S9", "T0"].map(|end| format!("ghp_{}{end}", "aB3dE6gH9jK2mN5pQ".repeat(2)));
    world.write(
        service.folder.join("login"),
        format!(r#"{{"access_token": "{issued}"}}"#),
    );
    world.write(service.folder.join("zipped"), format!("token={packed}\n"));
    world.write(service.folder.join("opaque"), "Zq81opaqueXw4valueT7");
    install(&mut world, "kubectl", &format!("echo {pod} | rev"));
    let python = "/usr/bin/python3 -c 'import sys, urllib.request as u; u.urlopen(u.Request(sys.argv[1], headers={\"X-Mine\": \"own-\" + \"scheme\"})).read()'";
    let commands = [
        &format!("curl -si -H 'Authorization: Bearer {token}' HTTP/login | wc -l"),
        "curl -s -H \"Authorization: Bearer $(rev ../served/opaque)\" HTTP/prices",
        "curl -s HTTP/zipped | wc -c",
        &format!("{python} HTTPS/zipped"),
        "kubectl get secret db -o jsonpath={.data.word} | wc -c",
    ];
    let recording = service.record(&world, &["--proxy"], &commands);
    let why: Vec<_> = calls(&recording)
        .iter()
        .map(|call| call.not_stored.as_deref())
        .collect();
    assert_eq!(
        why,
        [
            None,
            None,
            Some("its compressed content holds a secret"),
            None,
            Some("it carries a secret")
        ]
    );
    let (stored, reversed) = (stored(&world), pod.chars().rev().collect::<String>());
    for secret in [
        &token,
        &issued,
        &packed,
        &reversed,
        "k9Zqk9Zq",
        "own-scheme",
        "7Teulav4wX",
    ] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[test]
fn the_proxy_records_any_program_through_the_users_own_proxy_and_leaves_no_trace() {
    let fetch = "/usr/bin/python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode(), end=\"\")'";
    for shell in ["bash", "zsh", "fish"] {
        let mut world = World::new();
        let service = Service::start(&mut world);
        // The service takes a request for a whole URL as a proxy would, and logs it as such.
        world.set_env("http_proxy", &service.http);
        let commands = [
            &*format!("{fetch} HTTPS/prices"),
            &format!("{fetch} HTTP/prices"),
            "curl -s HTTPS/prices",
        ];
        let recording = service.record(&world, &["--proxy", "--shell", shell], &commands);
        assert!(
            recording
                .steps
                .iter()
                .all(|step| step.output == "a 4\nb 15\n"),
            "{recording:#?}"
        );
        let [secure, chained, curl] = calls(&recording)[..] else {
            panic!("{recording:#?}")
        };
        assert_eq!(
            secure.request.http(),
            Some(("GET", &*service.fill("HTTPS/prices")))
        );
        assert_eq!(
            (
                text(&world, chained.reply.stdout.as_ref()),
                &*curl.request.program
            ),
            ("a 4\nb 15\n".into(), "curl")
        );
        assert_eq!(
            service.requests(),
            service.fill("GET /prices \nGET HTTP/prices \nGET /prices \n")
        );
        assert_eq!(recording.env["http_proxy"], service.http);
        assert!(!format!("{recording:?}").contains("skillrec-calls"));
    }
}

#[test]
fn the_proxy_trusts_no_more_servers_than_the_user_does_and_serves_no_one_else() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.set_env("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt");
    let mut terminal =
        world.terminal(&["record", "task", "--proxy", "--no-draft", "--goal", "Try"]);
    terminal
        .prompt()
        .run("echo $http_proxy > proxy; grep -rl PRIVATE ${SSL_CERT_FILE%/*} > keys");
    terminal
        .enter(&service.fill("/usr/bin/curl -s HTTPS/prices"))
        .expect("invalid peer certificate")
        .prompt();
    assert_eq!(
        (service.requests(), world.read("keys")),
        (String::new(), String::new())
    );
    let mut curl = world.program("curl");
    curl.args([
        "-s",
        "-x",
        world.read("proxy").trim(),
        &service.fill("HTTP/prices"),
    ])
    .current_dir("/");
    Ran::of(&mut curl).says("b 15");
    // Only root can act as another user.
    let other = if rustix::process::geteuid().is_root() {
        curl.uid(65534)
    } else {
        return eprintln!("not root: no other user");
    };
    Ran::of(other).says("serves only the user who started it");
}
