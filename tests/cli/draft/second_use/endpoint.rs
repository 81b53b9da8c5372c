//! A task that is mostly judgement, with a skill that a model wrote from the brief.

use crate::draft::{Draft, examples};
use crate::support::World;

const GOAL: &str = "Add GET /orders, which lists the open orders, with its test. Every endpoint needs a token, and a test that it answers 401 without one";
const PROPOSAL: [(&str, &str); 3] = [
    ("SKILL.md", include_str!("endpoint/page.md")),
    ("skillrec.json", include_str!("endpoint/skillrec.json")),
    ("scripts/task.py", include_str!("endpoint/task.py")),
];

/// The commands that write the handler of `/NAME` and its test.
fn writing(name: &str) -> [String; 2] {
    let handler = format!(
        "from shop.core import needs_token, route\n\n@route(\"/{name}\")\n@needs_token\n\
        def listing(env):\n    return \"200 OK\", []"
    );
    let test = format!(
        "import unittest\nfrom tests.client import get\n\nclass Endpoint(unittest.TestCase):\n    \
        def test_needs_a_token(self):\n        self.assertEqual(get(\"/{name}\")[0], 401)\n    \
        def test_lists(self):\n        self.assertEqual(get(\"/{name}\", \"demo\"), (200, []))"
    );
    [
        format!(
            "printf '{}\\n' > shop/routes/{name}.py",
            handler.replace('\n', "\\n")
        ),
        format!(
            "printf '{}\\n' > tests/test_{name}.py",
            test.replace('\n', "\\n")
        ),
    ]
}

#[test]
fn the_script_hands_over_once_and_refuses_work_that_breaks_the_rule() {
    let mut world = World::new();
    world.set_env("PATH", "/usr/bin:/bin");
    world.bash(include_str!("endpoint/setup.sh"));
    let [handler, test] = writing("orders");
    let commands = [
        &handler,
        &test,
        "python3 -m unittest -q",
        "sed -i '/^# routes/a import shop.routes.orders' shop/app.py",
        "python3 -m unittest -q",
        "echo '- `GET /orders` (token)' >> API.md",
        "git add -A && git commit -qm 'Add GET /orders'",
    ];
    world.record("add-endpoint", GOAL, &commands);
    for (path, text) in PROPOSAL {
        world.write(format!("../mine/{path}"), text);
    }
    let flags = ["--propose", "../mine", "--fixed", "401"];
    let draft = Draft::of(&world, "add-endpoint", &flags, "partial");
    examples::offer(&draft, &world);

    let name = ["--name", "products"];
    draft
        .run(&world, &name)
        .exits(4)
        .says("shop/routes/products.py");
    let again = [&name[..], &["--from", "1", "--", "--written"]].concat();
    let work = writing("products").join("\n");
    world.bash(&work.replace("@needs_token", ""));
    draft
        .run(&world, &again)
        .exits(1)
        .says("must use @needs_token");
    world.bash(&work);
    draft.run(&world, &again).exits(0);
    assert_eq!(
        world.bash("git log -1 --format=%s; git status -s"),
        "Add GET /products\n"
    );
}
