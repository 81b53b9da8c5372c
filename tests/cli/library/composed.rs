//! Recordings that run the library's skills.

use serde_json::{Value, json};

use crate::draft::server::Server;
use crate::support::{Ran, World};

const TO_MARKDOWN: &str = "import sys, bs4
for tag in bs4.BeautifulSoup(sys.stdin, 'html.parser').find_all(['h1', 'p']):
    print(('# ' if tag.name == 'h1' else '') + tag.text)
";

fn script(name: &str) -> String {
    format!("bash .agents/skills/{name}/scripts/run.sh")
}

/// Records, drafts and promotes a task, and puts the project back as it was.
#[track_caller]
fn teach(world: &World, name: &str, goal: &str, commands: &[&str], verdict: &str) {
    world.bash("rm -rf ../before; cp -a . ../before");
    world.record(name, goal, commands);
    world.bash("find . -mindepth 1 -delete; cp -a ../before/. .");
    let report = world.json(&["draft", name]);
    assert_eq!(
        report["verdict"], verdict,
        "{}\n{}",
        report["steps"], report["verification"]
    );
    world
        .skillrec(&["promote", name, "--yes", "--accept-partial"])
        .exits(0);
}

fn run(world: &World, name: &str, flags: &str) -> Ran {
    Ran::of(
        world
            .program("bash")
            .args(["-c", &format!("{} {flags}", script(name))]),
    )
}

fn calls(world: &World, name: &str) -> Value {
    serde_json::from_str::<Value>(&world.read(format!(".agents/skills/{name}/skillrec.json")))
        .unwrap()["calls"]
        .take()
}

#[test]
fn pages_are_converted_and_merged_by_three_skills_and_one_that_calls_them() {
    let mut world = World::new();
    let server = Server::start(&[
        ("/tea", "<h1>Tea</h1><nav>Home</nav><p>Steep it.</p>"),
        ("/coffee", "<h1>Coffee</h1><p>Grind it.</p>"),
        (
            "/rice",
            "<body><h1>米饭</h1><p>Rinse it.</p><p>Boil it.</p></body>",
        ),
        (
            "/bread",
            "<h1>Bread</h1><footer>Legal</footer><p>Knead it.</p>",
        ),
    ]);
    let list = |pages: &[&str]| {
        String::from_iter(pages.iter().map(|page| format!("{}/{page}\n", server.url)))
    };
    world
        .set_env("PATH", "/usr/bin:/bin")
        .write("tools/markdown.py", TO_MARKDOWN);
    world.write("pages.txt", list(&["tea", "coffee"]));
    world.write("note.md", "# Note\n");
    world.write("parts/a.html", "<p>a</p>\n");
    world.write("parts/b.html", "<p>b</p>\n");
    let to_markdown = format!(
        "curl -s {}/tea | python3 tools/markdown.py > page.md",
        server.url
    );
    teach(
        &world,
        "page2md",
        "Convert a web page to Markdown",
        &[&to_markdown],
        "pass",
    );
    let to_html = r"sed -E 's|^# (.*)|<h1>\1</h1>|; t; s|.+|<p>&</p>|' note.md > note.html";
    teach(
        &world,
        "md2html",
        "Render Markdown as HTML",
        &[to_html],
        "pass",
    );
    teach(
        &world,
        "merge",
        "Merge several HTML files",
        &["cat parts/*.html > merged.html"],
        "pass",
    );

    let convert = script("page2md") + r#" --url "$url" --output "$to.md""#;
    let render = script("md2html") + r#" --input "$to.md" --output "$to.html""#;
    let each = format!(
        r#"while read -r url; do to="clean/${{url##*/}}"; {convert}; {render}; done < pages.txt"#
    );
    let (help, merge) = (
        script("merge") + " --help",
        script("merge") + " --input-dir clean",
    );
    teach(
        &world,
        "booklet",
        "Make a booklet of web pages",
        &["mkdir clean", &each, &help, &merge],
        "pass",
    );
    let call = |skill: &str, step: usize| json!({"skill": skill, "version": "1.0.0", "step": step});
    assert_eq!(
        calls(&world, "booklet"),
        json!([call("page2md", 2), call("md2html", 2), call("merge", 3)])
    );
    assert!(
        !world
            .read(".agents/skills/booklet/scripts/run.sh")
            .contains("python3 tools")
    );
    // Only the recordings reached the server.
    assert_eq!(server.requests(), ["GET /tea", "GET /tea", "GET /coffee"]);

    world.write("other.txt", list(&["bread", "rice"]));
    run(&world, "booklet", "--input other.txt --output food.html").exits(0);
    let wanted =
        "<h1>Bread</h1>\n<p>Knead it.</p>\n<h1>米饭</h1>\n<p>Rinse it.</p>\n<p>Boil it.</p>\n";
    assert_eq!(world.read("food.html"), wanted);

    world.bash("rm -r clean; mv .agents/skills/merge ..");
    run(&world, "booklet", "")
        .exits(2)
        .says("calls the skill merge");
}

#[test]
fn a_callees_result_feeds_later_steps_and_its_errors_and_need_of_consent_pass_up() {
    let world = World::new();
    world.write("sales.csv", "north,3\nsouth,5\n");
    world.bash("git init -q --bare ../origin.git; git init -q; git add .; git commit -qm Start");
    world.bash("git remote add origin ../origin.git");
    let rank = [
        "grep -q , sales.csv",
        "sort -t, -k2,2nr sales.csv > ranked.csv",
    ];
    teach(&world, "rank", "Rank the regions", &rank, "pass");
    teach(
        &world,
        "publish",
        "Publish the branch",
        &[
            "git log -1 --format=%s > last.txt",
            "git push -q origin HEAD",
        ],
        "partial",
    );

    let ranking = script("rank") + " --yes";
    teach(
        &world,
        "winner",
        "Name the best region",
        &[&ranking, "head -1 ranked.csv > winner.txt"],
        "pass",
    );
    assert!(
        !world
            .read(".agents/skills/winner/skillrec.json")
            .contains("--yes")
    );
    world.write("other.csv", "east,1\nwest,9\n");
    run(&world, "winner", "--input other.csv").exits(0);
    assert_eq!(world.read("winner.txt"), "west,9\n");
    world.write("plain.txt", "nothing\n");
    let failed = run(&world, "winner", "--input plain.txt --json")
        .exits(1)
        .json();
    assert!(
        failed["message"]
            .as_str()
            .unwrap()
            .contains("the skill rank exited 1: step 1"),
        "{failed}"
    );

    let commit = "git commit -q --allow-empty -m Weekly";
    teach(
        &world,
        "weekly",
        "Mark and publish the week",
        &[commit, &(script("publish") + " --yes")],
        "partial",
    );
    world.bash("git -C ../origin.git update-ref -d refs/heads/main");
    run(&world, "weekly", "").exits(3);
    assert_eq!(world.bash("git -C ../origin.git branch"), "");
    run(&world, "weekly", "--yes").exits(0);
    assert_eq!(
        world.bash("git -C ../origin.git log -1 --format=%s main"),
        "Weekly\n"
    );

    world.bash("rm -f ranked.csv");
    world.record(
        "rank-2",
        "Rank the regions",
        &[&ranking, "head -1 ranked.csv > best.csv"],
    );
    world
        .skillrec(&["draft", "rank-2", "--as", "rank"])
        .exits(2)
        .says("in a circle");
}

#[test]
fn a_callees_agent_step_passes_up_and_the_callee_then_goes_on() {
    let world = World::new();
    world.write("log.txt", "fixed the parser\n");
    let (write, count) = (
        "echo 'The parser works.' > notes.txt",
        "wc -w < notes.txt > words.txt",
    );
    teach(
        &world,
        "notes",
        "Write notes",
        &[
            "sort log.txt > facts.txt",
            &format!("{write} # agent"),
            count,
        ],
        "partial",
    );
    let outer = [
        &*script("notes"),
        write,
        &(script("notes") + " --from 3"),
        "cat notes.txt words.txt > mail.txt",
    ];
    teach(&world, "mail", "Prepare the mail", &outer, "partial");

    let waiting = run(&world, "mail", "").exits(4).json();
    assert!(
        waiting["skill"] == "notes" && waiting["example"].as_str().unwrap().contains("+The parser"),
        "{waiting}"
    );
    assert!(!world.work.join("notes.txt").exists());
    world.write("notes.txt", "Now it is much faster.\n");
    run(&world, "mail", waiting["then"].as_str().unwrap()).exits(0);
    assert_eq!(world.read("mail.txt"), "Now it is much faster.\n5\n");
}
