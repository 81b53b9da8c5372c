//! A web page to Markdown: a download, and a helper that was written in an editor.

use crate::draft::server::Server;
use crate::draft::{Draft, next_week, vim};
use crate::support::World;

const HELPER: &str = "import sys\nfrom bs4 import BeautifulSoup\npage = BeautifulSoup(open(sys.argv[1]), 'html.parser')\n\
    for tag in page.find_al(['h1', 'p']):\n    print(('' if tag.name == 'h1' else '') + tag.text)";

pub(crate) fn record(world: &mut World) -> Server {
    let server = Server::start(&[
        ("/tea", "<h1>Tea</h1><p>Boil it.</p>"),
        ("/rice", "<h1>Rice</h1><p>Rinse it.</p>"),
    ]);
    let mut terminal = world
        .set_env("PATH", "/usr/bin:/bin")
        .start_recording("page-to-markdown", "Save a web page as Markdown");
    terminal
        .run("crul")
        .run(&format!("curl -s {}/tea -o page.html", server.url));
    vim(&mut terminal, "tomd.py", &format!("i{HELPER}"));
    terminal.run("python3 tomd.py page.html");
    vim(&mut terminal, "tomd.py", ":%s/find_al/find_all/\n");
    terminal.run("python3 tomd.py page.html");
    vim(&mut terminal, "tomd.py", ":%s/('' if/('# ' if/\n");
    terminal
        .run("python3 tomd.py page.html > page.md")
        .run("rm page.html")
        .exit();
    server
}

#[test]
fn the_helper_is_bundled_and_a_failed_download_leaves_nothing() {
    let mut world = World::new();
    let server = record(&mut world);
    let draft = Draft::of(&world, "page-to-markdown", &[], "pass");
    let url = format!("{}/tea", server.url);
    assert_eq!(
        draft.parameters(),
        ["--output page.md".to_owned(), format!("--url {url}")]
    );
    assert!(
        draft.read("scripts/tomd.py").contains("'# '")
            && draft
                .read("scripts/requirements.txt")
                .starts_with("beautifulsoup4>=")
    );
    assert_eq!(server.requests(), ["GET /tea"]);
    draft.assert_well_formed(&world);

    next_week(&world, "echo mine > page.html");
    draft
        .follow(&world, &[], "")
        .exits(2)
        .says("page.html exists already");
    next_week(&world, "");
    draft
        .follow(&world, &[(&url, &format!("{}/gone", server.url))], "")
        .exits(1)
        .says("404");
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    draft
        .follow(&world, &[(&url, &format!("http://{closed}/"))], "")
        .exits(1)
        .says("connect");
    assert_eq!(world.bash("ls -A"), "");
    draft
        .follow(
            &world,
            &[
                (&url, &format!("{}/rice", server.url)),
                ("page.md", "rice.md"),
            ],
            "",
        )
        .exits(0);
    assert_eq!(
        world.bash("ls -A; cat rice.md"),
        "rice.md\n# Rice\nRinse it.\n"
    );
}
