//! Tasks that end in a document.

use super::Draft;
use crate::support::World;

#[test]
fn a_month_is_followed_through_a_word_file_and_its_input() {
    let world = World::new();
    let setup = "echo 'Due in 2031-05' | pandoc -o notes-2031-05.docx";
    let command = "pandoc notes-2031-05.docx -M title='Bill 2031-05' -o bill-2031-05.docx";
    let draft = Draft::recorded(
        &world,
        setup,
        "Write the bill of 2031-05",
        &[command],
        "pass",
    );
    world.bash("echo 'Due soon' | pandoc -o notes-2031-06.docx");
    let parameters = draft.parameters();
    let flag = parameters.iter().find_map(|it| it.strip_suffix(" 2031-05"));
    draft.run(&world, &[flag.unwrap(), "2031-06"]).exits(0);
    let shown = world.bash("pandoc bill-2031-06.docx -s -t plain");
    assert!(
        shown.contains("Bill 2031-06") && shown.contains("Due soon"),
        "{shown}"
    );

    let script = draft.read("scripts/run.sh").replace("Bill ", "Bell ");
    world.write(draft.path.join("scripts/run.sh"), script);
    let ran = world.skillrec(&["verify", "task"]);
    ran.exits(1).says("+  | Bell 2031-05");
}

#[test]
fn a_run_that_leaves_the_old_month_in_a_document_proves_nothing() {
    let world = World::new();
    // Encoded, the month is in no text that the judge could swap.
    let setup = r#"echo 'echo "Sales as of 2031-05" | pandoc -o "$1"' | base64 > make.b64"#;
    let command = "base64 -d make.b64 | sh -s sales-2031-05.docx";
    world.bash(setup);
    world.record("task", "Write the sales of 2031-05", &[command]);
    let report = world.json(&["draft", "task"]);
    let mut findings = report["findings"].as_array().unwrap().iter();
    let renamed = findings.find(|it| it["id"] == "case:other-values");
    assert_eq!(renamed.unwrap()["result"], "unproven", "{report:#}");
}
