//! `review --html`.

use super::{edit, with_totals};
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
    world.skillrec(&["draft", "markup"]).exits(0);
    world.skillrec(&["review", "--html", "page.html"]).exits(0).says("1 draft");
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
    for active in ["<script", "<img", "<link", "<b>.txt", "\x1b", "url(", "href=\"http"] {
        assert!(!page.contains(active), "{active}");
    }
    world.skillrec(&["review", "--html", "nowhere/page.html"]).exits(2).says("cannot write");
}

#[test]
fn the_page_verifies_an_edit_hides_secrets_and_needs_no_recording() {
    let world = with_totals();
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let armour = |edge: &str| format!("-----{edge} PRIVATE KEY-----\n");
    world.write("deploy.pem", format!("{}{}{}", armour("BEGIN"), format!("{key}\n").repeat(80), armour("END")));
    world.record("keys", "Count the sales", &["cp deploy.pem copy.pem", "rm copy.pem", "wc -l sales.csv > count.txt"]);
    world.skillrec(&["draft", "--all"]).exits(0);
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    edit(&world, "totals/scripts/run.sh", |script| script.replace("sort -r", "sort") + &format!("# {token}\n"));
    world.skillrec(&["remove", "totals"]).exits(0);

    assert_eq!(world.json(&["review", "--html", "page.html"])["queue"][1]["verdict"], "fail");
    let page = world.read("page.html");
    assert!(page.contains("created copy.pem") && !page.contains(key) && !page.contains(&token));
    assert!(
        page.contains("badge fail")
            && page.contains("output and diffs are missing")
            && page.contains("<p class=\"file\">ranked.csv: ")
    );
}
