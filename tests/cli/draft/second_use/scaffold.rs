//! A scaffold: one name in several forms, in new files and in an edit.

use crate::draft::{Draft, examples, fingerprint, vim};
use crate::support::World;

const PROJECT: &str = r#"mkdir commands
printf 'class ListItems:\n    name = "list-items"\n' > commands/list_items.py
printf 'from commands.list_items import ListItems\n\nCOMMANDS = [\n    ListItems,\n]\n' > cli.py"#;

#[test]
fn it_takes_a_new_name_in_every_form_and_never_replaces_what_it_made() {
    let world = World::new();
    world.bash(PROJECT);
    let mut terminal = world.start_recording("add-command", "Add a command called show-cart");
    terminal
        .run("cat commands/list-items.py")
        .run("cat commands/list_items.py");
    terminal.run("sed 's/ListItems/ShowCart/; s/list-items/show-cart/' commands/list_items.py > commands/show_cart.py");
    vim(
        &mut terminal,
        "cli.py",
        "ofrom commands.show_cart import ShowCart\x1bGO    ShowCart,",
    );
    terminal.run("python3 -B cli.py").exit();
    let draft = Draft::of(&world, "add-command", &[], "pass");
    assert_eq!(draft.kept(), [3, 4, 5]);
    draft.assert_well_formed(&world);
    examples::offer(&draft, &world);

    draft.follow(&world, &[("NAME", "pay-order")], "").exits(0);
    let listed = world.bash(
        "python3 -Bc 'import cli; print(sorted((c.__name__, c.name) for c in cli.COMMANDS))'",
    );
    assert_eq!(
        listed,
        "[('ListItems', 'list-items'), ('PayOrder', 'pay-order'), ('ShowCart', 'show-cart')]\n"
    );
    let before = fingerprint(&world);
    draft
        .follow(&world, &[("NAME", "show-cart")], "")
        .exits(2)
        .says("exists already");
    assert_eq!(fingerprint(&world), before);
}
