//! From a recording with calls to a skill that replays on its cassette.

use serde_json::Value;

use super::{Service, install};
use crate::draft::Draft;
use crate::support::{Ran, World};

fn drafted(
    world: &World,
    service: &Service,
    flags: &[&str],
    commands: &[&str],
    verdict: &str,
) -> Draft {
    service.record(world, flags, commands);
    let before = service.requests();
    let draft = Draft::of(world, "task", &[], verdict);
    assert_eq!(service.requests(), before, "drafting reached the service");
    draft
}

fn all_ran(report: &Value) -> bool {
    report["verification"]["steps_run"] == report["verification"]["steps"]
}

#[test]
fn the_replies_prune_the_mistakes_and_the_skill_verifies_from_a_clone_with_the_server_stopped() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let commands = [
        "curl -s HTTPS/price -o typo.txt",
        "curl -s HTTPS/prices",
        "curl -s HTTPS/prices | awk '$2 > 5 {print $1}' > dear.txt",
    ];
    let draft = drafted(&world, &service, &[], &commands, "pass");
    assert_eq!(draft.reasons(), ["failed", "look", "external"]);
    assert!(
        all_ran(&draft.report) && draft.cases().contains(&"service-down-1"),
        "{:#}",
        draft.report
    );
    draft.assert_well_formed(&world);

    world.write("../served/later", "c 40\n");
    draft
        .run(&world, &["--url", &service.fill("HTTPS/later")])
        .exits(0);
    draft
        .run(&world, &["--url", &service.fill("HTTPS/gone")])
        .exits(1)
        .says("404");
    assert_eq!(
        (
            world.read("dear.txt"),
            service.requests().matches("GET /gone").count()
        ),
        ("c\n".to_owned(), 3)
    );

    drop(service);
    world.skillrec(&["promote", "task", "--yes"]).exits(0);
    world.bash("git init -q; git add .agents; git commit -qm Add; git clone -q . ../clone; rm -r ../store/*");
    let skill = "../clone/.agents/skills/task";
    for sandbox in ["bubblewrap", "landlock"] {
        Ran::of(
            world
                .command(&["verify", skill])
                .env("SKILLREC_SANDBOX", sandbox),
        )
        .exits(0)
        .says("answered 1 call");
    }
    world.bash(&format!("sed -i 's/ --fail / /' {skill}/scripts/run.sh"));
    world
        .skillrec(&["verify", skill])
        .exits(1)
        .says("service-down-1");
}

#[test]
fn a_change_is_sent_once_to_the_callers_target_and_a_trial_is_pointed_out() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.write("rows", "a\nb\n");
    let commands = [
        "export API=HTTP/staging",
        "curl -s -d invalid $API/hook",
        "curl -s -d 'test, ignore' $API/hook",
        "wc -l < rows > count",
        "curl -s -d @count $API/hook; echo",
    ];
    let draft = drafted(&world, &service, &[], &commands, "partial");
    assert_eq!(draft.kept(), [1, 3, 4, 5]);
    assert!(
        draft.report["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("step 3 looks like a trial of step 5")
    );
    assert!(all_ran(&draft.report), "{:#}", draft.report);

    let run = |args: &[&str]| {
        let script = draft.path.join("scripts/run.sh");
        Ran::of(
            world
                .program("bash")
                .arg(script)
                .args(args)
                .env("API", service.fill("HTTP/testing")),
        )
    };
    let (target, before) = (service.fill("API=HTTP/testing"), service.requests());
    run(&[]).exits(3).says(&target);
    run(&["--dry-run"]).exits(0).says(&target);
    world.write("../served/down", "");
    run(&["--yes"]).exits(1).says("500");
    assert_eq!(
        service.requests(),
        before + "POST /testing/hook test, ignore\n"
    );
}

#[test]
fn a_count_of_pages_that_was_read_on_the_screen_is_an_input() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world
        .bash("cd ../served; echo '{\"pages\": 2}' > about; echo up > ping; for n in 1 2 3; do echo row$n > p$n; done");
    let commands = [
        "curl -s HTTP/about",
        "for n in {1..2}; do curl -s HTTP/p$n >> rows; done",
        "curl -s HTTP/ping",
    ];
    let draft = drafted(&world, &service, &[], &commands, "pass");
    assert_eq!(draft.kept(), [1, 2, 3]);
    assert!(
        draft
            .parameters()
            .contains(&format!("--base-url {}", service.http)),
        "{:#}",
        draft.report
    );
    world.write("../served/about", "{\"pages\": 3}\n");
    world.bash("rm rows");
    draft.run(&world, &[]).exits(2).says("--pages is required");
    draft.run(&world, &["--pages", "3"]).exits(0);
    assert_eq!(world.read("rows"), "row1\nrow2\nrow3\n");
}

#[test]
fn a_programs_requests_are_mocked_with_a_hint_until_the_proxy_records_them() {
    let get = "import sys, urllib.request, uuid\n\
        print(urllib.request.urlopen(f'{sys.argv[1]}?id={uuid.uuid4()}').read().decode(), end='')\n";
    for (flags, verdict) in [(&[][..], "partial"), (&["--proxy"], "pass")] {
        let mut world = World::new();
        let service = Service::start(&mut world);
        world.write("get.py", get);
        let draft = drafted(
            &world,
            &service,
            flags,
            &[
                "/usr/bin/python3 get.py HTTPS/prices > all",
                "sort -r all > out",
            ],
            verdict,
        );
        assert_eq!(
            draft.report["notes"].to_string().contains("--proxy"),
            flags.is_empty(),
            "{:#}",
            draft.report
        );
    }
}

#[test]
fn a_client_that_does_more_than_its_cassette_shows_is_mocked() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    install(&mut world, "terraform", "echo applied > state.txt");
    let commands = [
        "curl -s HTTP/prices > prices",
        "terraform apply",
        "cat prices state.txt > both",
    ];
    let draft = drafted(&world, &service, &[], &commands, "partial");
    let mocked = &draft.report["verification"]["stood_in"];
    assert_eq!(
        (mocked.as_array().unwrap().len(), &mocked[0]["step"]),
        (1, &2.into()),
        "{:#}",
        draft.report
    );
}

#[test]
fn a_mocked_step_that_makes_its_files_before_it_connects_is_run_for_them() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.write("rows", "b\na\n");
    world.write(
        "tell",
        service.fill("sort \"$1\" > sorted; /usr/bin/curl -s -d done HTTP/hook > /dev/null\n"),
    );
    let draft = drafted(&world, &service, &[], &["sh tell rows"], "partial");
    assert!(
        draft
            .read("tests/cases.yaml")
            .contains("runs_offline: true")
    );
    let expected = draft.read("tests/expected.yaml");
    assert!(expected.contains("      a\n      b\n"), "{expected}");
    world.write(
        draft.path.join("tests/expected.yaml"),
        expected.replace("      a\n", "      c\n"),
    );
    world.skillrec(&["verify", "task"]).exits(1).says("sorted");
    assert_eq!(service.requests(), "POST /hook done\n");
}

#[test]
fn a_request_that_only_gives_the_answer_is_made_once() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let draft = drafted(
        &world,
        &service,
        &[],
        &["curl -s HTTP/prices", "curl -s HTTP/prices | wc -l"],
        "pass",
    );
    assert_eq!(
        (draft.kept(), draft.run(&world, &[]).exits(0).stdout.trim()),
        (vec![2], "2")
    );
}

#[test]
fn calls_for_each_row_with_random_ids_are_replayed_and_all_follow_the_host() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    world.write("users.txt", "ada\nbob\n");
    let host = service.http.trim_start_matches("http://");
    let post = format!(
        "xargs -I@ curl -s -d \"name=@&rows=$(wc -l < users.txt)&id=$(openssl rand -hex 8)\" {host}/users < users.txt"
    );
    let draft = drafted(
        &world,
        &service,
        &[],
        &[&post, "curl -s HTTP/prices > prices"],
        "partial",
    );
    let cases = draft.cases();
    assert!(cases.contains(&"service-down-1"), "{:#}", draft.report);
    assert!(
        draft.parameters().contains(&format!("--host {host}")),
        "{:#}",
        draft.report
    );
    assert!(
        !draft
            .run(&world, &["--dry-run", "--host", "elsewhere:1"])
            .exits(0)
            .stderr
            .contains(host)
    );
}

#[test]
fn asking_until_the_answer_changes_is_a_wait_and_a_redirect_is_no_success() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let serve = |name: &str, text: &str| world.write(service.folder.join(name), text);
    let mut terminal = world.start_recording("task", "Fetch the export");
    for state in ["running\n", "ready\n"] {
        serve("state", state);
        terminal.run(&service.fill("curl -s HTTP/state"));
    }
    terminal
        .run(&service.fill("curl -s -o export HTTP/prices"))
        .exit();
    let draft = Draft::of(&world, "task", &[], "pass");
    assert_eq!(draft.kept(), [2, 3]);

    serve("prices", "c 1\n");
    serve("state", "running\n");
    draft
        .run(&world, &["--time-limit", "3"])
        .exits(1)
        .says("--time-limit allows more");
    assert_eq!(world.read("export"), "a 4\nb 15\n");
    serve("state", "ready\n");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("export"), "c 1\n");

    serve("moved", "");
    draft.run(&world, &[]).exits(1).says("exited 47");
    assert!(!service.requests().contains("/login"));
}

#[test]
fn a_read_that_is_made_for_its_status_stays_and_stops_the_change() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    install(
        &mut world,
        "gh",
        "echo $2 >> ~/asked; [[ $2 != checks || ! -e ~/red ]]",
    );
    let commands = ["gh pr view", "gh pr checks --watch", "gh pr merge"];
    let draft = drafted(&world, &service, &[], &commands, "partial");
    assert!(draft.kept().ends_with(&[2, 3]));
    world.bash("touch ~/red; rm ~/asked");
    draft.run(&world, &["--yes"]).exits(1);
    assert!(!world.read("../home/asked").contains("merge"));
}

#[test]
fn a_download_that_is_piped_into_a_sender_needs_consent() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let send =
        "import sys, urllib.request as web; web.urlopen('HTTP/hook', sys.stdin.buffer.read())";
    world.write("send.py", service.fill(send));
    let commands = ["curl -s HTTP/prices | python3 send.py", "echo sent > log"];
    drafted(&world, &service, &[], &commands, "partial")
        .run(&world, &[])
        .exits(3);
    assert_eq!(service.requests().matches("POST").count(), 1);
}

#[test]
fn a_failing_service_does_not_refute_a_script_that_asks_again_or_that_catches_the_error() {
    let mut world = World::new();
    let service = Service::start(&mut world);
    let commands = [
        "rows=$(curl -s HTTPS/prices | wc -l)",
        "curl -s HTTPS/prices | head -n $rows > rows.txt",
        "(curl -sf HTTPS/prices || true) | sort > sorted.txt",
    ];
    let draft = drafted(&world, &service, &[], &commands, "pass");
    assert!(draft.cases().contains(&"service-down-1"));
}
