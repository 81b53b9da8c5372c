//! Shrinking images: a tuned quality, and one command for each picture.

use crate::draft::{Draft, examples, next_week};
use crate::support::World;

fn pictures(folder: &str, names: &str) -> String {
    format!(
        "mkdir '{folder}'; for n in {names}; do convert -size 32x24 gradient:red-blue -strip \"{folder}/$n.png\"; done"
    )
}

fn record_some(world: &mut World, converted: &[&str]) {
    world
        .set_env("PATH", "/usr/bin:/bin")
        .bash(&pictures("photos", "beach city forest"));
    let tries = [90, 40, 70].map(|quality| {
        format!("convert photos/beach.png -resize 50% -quality {quality} try{quality}.jpg")
    });
    let finals = converted
        .iter()
        .map(|name| format!("convert photos/{name}.png -resize 50% -quality 70 small/{name}.jpg"));
    let between = ["ls -l *.jpg", "mkdri small", "mkdir small"].map(String::from);
    let commands: Vec<String> = ["ls photos".to_owned()]
        .into_iter()
        .chain(tries)
        .chain(between)
        .chain(finals)
        .collect();
    world.record(
        "shrink-images",
        "Shrink the photos for the web",
        &commands.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

pub(crate) fn record(world: &mut World) {
    record_some(world, &["beach", "city", "forest"]);
}

#[test]
fn it_loops_over_whatever_pictures_there_are() {
    let mut world = World::new();
    record(&mut world);
    let draft = Draft::of(&world, "shrink-images", &[], "pass");
    assert_eq!(
        draft.parameters(),
        [
            "--input-dir photos",
            "--output-dir small",
            "--size 50%",
            "--quality 70"
        ]
    );
    assert_eq!(draft.report["leftovers"].as_array().unwrap().len(), 3);
    draft.assert_well_formed(&world);
    examples::offer(&draft, &world);

    next_week(&world, &pictures("my trip", "a 'b c'"));
    for _ in 0..2 {
        draft
            .follow(
                &world,
                &[("photos", "my trip"), ("small", "web"), ("70", "55")],
                "",
            )
            .exits(0);
        assert_eq!(
            world.bash("identify -format '%f %Q %w\n' web/*"),
            "a.jpg 55 16\nb c.jpg 55 16\n"
        );
    }
    draft
        .follow(&world, &[("photos", "web")], "")
        .exits(2)
        .says("no file matches");
}

#[test]
fn converting_only_some_of_the_pictures_gives_no_loop() {
    let mut world = World::new();
    record_some(&mut world, &["beach", "city"]);
    let draft = Draft::of(
        &world,
        "shrink-images",
        &["--goal", "Shrink each chosen photo"],
        "pass",
    );
    next_week(&world, &pictures("photos", "beach city forest"));
    draft.follow(&world, &[], "").exits(0);
    assert_eq!(world.bash("ls small"), "beach.jpg\ncity.jpg\n");
}
