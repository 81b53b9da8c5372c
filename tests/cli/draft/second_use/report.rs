//! A weekly report: the script collects, the agent writes, and the script checks.

use crate::draft::{Draft, examples, next_week, vim};
use crate::support::World;

fn history(subjects: &str) -> String {
    format!(
        "git init -q; for subject in {subjects}; do git commit -qm \"$subject\" --allow-empty; done"
    )
}

pub(crate) fn record(world: &World) {
    world.bash(&history("'Add the basket' 'Fix the checkout'"));
    let mut terminal = world.start_recording(
        "weekly-report",
        "Write the weekly report from the git history",
    );
    terminal
        .run("git lgo")
        .run("git --no-pager log --since yesterday");
    terminal
        .run("git --no-pager log --since '1 week ago' --format='%an: %s'")
        .run("git --no-pager shortlog -sn");
    vim(
        &mut terminal,
        "report.md",
        "i# Report for week 51\n\n## Done\n\n- The basket shipped at last.\n\n## Next\n\nWe turn to refunds.",
    );
    terminal
        .run("grep -c '^## ' report.md")
        .run("grep TODO report.md")
        .exit();
}

#[test]
fn it_never_pastes_old_prose_and_fails_on_a_missing_section() {
    let world = World::new();
    record(&world);
    let draft = Draft::of(&world, "weekly-report", &[], "partial");
    assert_eq!(draft.kept(), [3, 4, 5, 6, 7]);
    draft.assert_well_formed(&world);
    examples::offer(&draft, &world);
    assert_eq!(
        world.bash(&format!(
            "cd {}; grep -rl refunds --exclude-dir=tests --exclude='example-*' . || true",
            draft.path.display()
        )),
        ""
    );

    next_week(&world, &history("'Add coupons'"));
    let waiting = draft.follow(&world, &[], "").exits(4).json();
    assert_eq!(
        (&waiting["data"]["git_log_1"], &waiting["then"]),
        (&"Test: Add coupons".into(), &"--from 4".into())
    );
    assert!(
        waiting["data"]["git_shortlog_2"]
            .as_str()
            .unwrap()
            .ends_with("1\tTest")
            && !world.work.join("report.md").exists()
    );
    let document = draft.read("SKILL.md");
    assert!(
        document.contains("assets/template-report.md") && document.contains("`--from 4`"),
        "{document}"
    );

    let template = draft.read("assets/template-report.md");
    for (text, complaint) in [
        (template.as_str(), "## Done"),
        ("# Report for week 52\n## Done\nCoupons.\n", "## Next"),
        (
            "# Report for week 52\n## Done\nCoupons.\n## Next\nTODO\n",
            "step 6",
        ),
    ] {
        world.write("report.md", text);
        draft
            .follow(&world, &[], "--from 4")
            .exits(1)
            .says(complaint);
    }
    world.write(
        "report.md",
        "\u{feff}# Report for week 52\r\n## done\r\nCoupons.\r\n## Next\r\nRest.\r\n",
    );
    draft.follow(&world, &[], "--from 4").exits(0);
}
