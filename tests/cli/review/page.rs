//! `review --html`.

use super::{edit, save, with_totals};
use crate::support::World;

#[test]
fn the_page_has_the_timeline_and_the_diffs_and_all_text_stays_text() {
    let world = World::new();
    world.write("<b>.txt", "</pre><script>alert(1)</script>\nold\x1b[2J\n");
    world.record(
        "markup",
        "<img src=x onerror=alert(2)> {{ 6 * 7 }}",
        &["cat '<b>.txt'", "sed -i s/old/new/ '<b>.txt'"],
    );
    world
        .skillrec(&["draft", "markup", "--fixed", "new"])
        .exits(0);
    world
        .skillrec(&["review", "--html", "page.html"])
        .exits(0)
        .says("1 draft");
    let page = world.read("page.html");
    for shown in [
        "<li class=\"dropped look\">",
        "<li class=\"kept needed\">",
        "<span class=\"removed\">-old\\u{1b}[2J</span>",
        "<span class=\"added\">+new\\u{1b}[2J</span>",
        "changed &lt;b&gt;.txt",
        "&lt;script&gt;alert(1)",
        "&lt;img src=x onerror=alert(2)&gt; {{ 6 * 7 }}",
        "step_1() {",
    ] {
        assert!(page.contains(shown), "{shown} is missing from\n{page}");
    }
    for active in [
        "<script",
        "<img",
        "<link",
        "<b>.txt",
        "\x1b",
        "url(",
        "href=\"http",
    ] {
        assert!(!page.contains(active), "{active}");
    }
    world
        .skillrec(&["review", "--html", "nowhere/page.html"])
        .exits(2)
        .says("cannot write");
    world.skillrec(&["review", "--html", "page.html"]).exits(0);
    world.write("index.html", "<h1>Mine</h1>");
    world.write(super::in_drafts(&world, "markup.rejected.json"), "[]");
    world
        .skillrec(&["review", "--html", "index.html"])
        .exits(2)
        .says("did not write it");
    world
        .skillrec(&["reject", "markup", "--undo"])
        .exits(2)
        .says("cannot be read");
    assert_eq!(
        world.read("index.html") + &world.read(super::in_drafts(&world, "markup.rejected.json")),
        "<h1>Mine</h1>[]"
    );
}

#[test]
fn the_page_verifies_an_edit_hides_secrets_and_needs_no_recording() {
    let world = with_totals();
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let armour = |edge: &str| format!("-----{edge} PRIVATE KEY-----\n");
    world.write(
        "deploy.pem",
        format!(
            "{}{}{}",
            armour("BEGIN"),
            format!("{key}\n").repeat(80),
            armour("END")
        ),
    );
    world.record(
        "keys",
        "Count the sales",
        &[
            "cp deploy.pem copy.pem",
            "rm copy.pem",
            "wc -l sales.csv > count.txt",
        ],
    );
    world.skillrec(&["draft", "--all"]).exits(0);
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    edit(&world, "totals/scripts/run.sh", |script| {
        script.replace("sort -r", "sort") + &format!("# {token}\n")
    });
    world.skillrec(&["remove", "totals"]).exits(0);

    assert_eq!(
        world.json(&["review", "--html", "page.html"])["queue"][1]["verdict"],
        "fail"
    );
    let page = world.read("page.html");
    assert!(page.contains("created copy.pem") && !page.contains(key) && !page.contains(&token));
    assert!(
        page.contains("badge fail")
            && page.contains("output and diffs are missing")
            && page.contains("<p class=\"file\">ranked.csv: ")
    );
}

/// Loads the page in a frame, clicks each filter as a user would, and lists the drafts that are then to be seen.
const CLICKER: &str = r#"<iframe src="page.html" width="1000"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, seen = all => [...page.querySelectorAll(all)].filter(it => it.checkVisibility());
  const lines = [...page.querySelectorAll("nav label")].map(label => {
    label.click();
    return `${label.innerText.trim()}: ${seen("td > a").map(it => it.innerText)} in ${seen("article").length}`;
  });
  lines.push(`${page.title}, ${page.querySelectorAll("script, img").length} active, ${frames[0].performance.getEntriesByType("resource").length} loaded`);
  document.querySelector("pre").textContent = lines.join("\n");
};
</script>"#;

#[test]
fn in_a_browser_the_filters_work_and_the_commands_on_the_page_do() {
    let world = with_totals();
    save(
        &world,
        "ship",
        "<script>document.title = 1</script><img src=x>",
        &["npm publish"],
    );
    world
        .skillrec(&["draft", "--all", "--drafts", "my drafts"])
        .exits(3);
    world
        .skillrec(&[
            "review",
            "--html",
            "page.html",
            "--drafts",
            "my drafts",
            "--to",
            "skills",
        ])
        .exits(0);
    world.write("clicker.html", CLICKER);
    // No name resolves, so the browser reaches nothing.
    let shown = world.bash(
        "if [ $EUID = 0 ]; then as_root=--no-sandbox; fi
         chromium --headless $as_root --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=../browser --allow-file-access-from-files \
         --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom clicker.html",
    );
    let wanted = "all (2): totals,ship in 2\npass (1): totals in 1\nunverified (1): ship in 1\nSkills for review, 0 active, 0 loaded";
    assert!(shown.contains(wanted), "{shown}");

    let page = world.read("page.html").replace("&#x27;", "'");
    assert!(
        page.contains("writes ranked.csv") && page.contains("acts outside with npm publish"),
        "{page}"
    );
    let commands: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("<pre class=\"command\">skillrec"))
        .collect();
    for (command, more) in [(commands[0], "--yes"), (commands[3], "")] {
        world.bash(&format!(
            "{} {} {more}",
            world.binary.display(),
            command.trim_end_matches("</pre>")
        ));
    }
    world
        .skillrec(&["review", "--drafts", "my drafts", "--to", "skills"])
        .says("No draft waits");
}
