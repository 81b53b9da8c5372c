//! The help, the man pages, the completions and the manual's index all cover every command.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::{Ran, World};

fn help(world: &World, words: &[&str]) -> String {
    world
        .skillrec(&[words, &["--help"]].concat())
        .exits(0)
        .stdout
}

/// The commands that a help text lists.
fn listed(help: &str) -> Vec<String> {
    let sections = help
        .split("\n\n")
        .skip_while(|section| !section.starts_with("Usage:"))
        .skip(1);
    let lists = sections.take_while(|section| {
        !section.starts_with("Options:") && !section.starts_with("Arguments:")
    });
    let lines = lists.flat_map(|list| list.lines().skip(1));
    let names = lines
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    names
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect()
}

fn verbs(world: &World) -> Vec<String> {
    let verbs = listed(&help(world, &[]));
    assert!(verbs.iter().any(|verb| verb == "record"), "{verbs:?}");
    verbs
}

#[test]
fn every_help_has_an_example_that_uses_real_options() {
    let world = World::new();
    let mut commands: Vec<Vec<String>> = vec![Vec::new()];
    while let Some(command) = commands.pop() {
        let text = help(
            &world,
            &command.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        commands.extend(
            listed(&text)
                .into_iter()
                .map(|name| [command.clone(), vec![name]].concat()),
        );

        let section = text
            .split_once("\nExample")
            .map_or("", |(_, section)| section);
        let examples: Vec<_> = section
            .lines()
            .filter_map(|line| line.strip_prefix("  skillrec "))
            .collect();
        assert!(
            examples
                .iter()
                .any(|example| example.starts_with(&command.join(" "))),
            "no example in:\n{text}"
        );
        for example in examples {
            // Arguments are read in order, so an unknown one is refused before `--help` is reached.
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            help(
                &world,
                &words.iter().map(String::as_str).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn the_help_groups_all_the_commands_by_job() {
    let world = World::new();
    world
        .skillrec(&["--help"])
        .says("Make a skill of it:\n  draft ")
        .says("Keep a library:\n  lint ");
    let completion = ". <($0 completions bash); COMP_WORDS=(skillrec '') COMP_CWORD=1; _skillrec skillrec '' skillrec; echo ${COMPREPLY[*]}";
    let known = Ran::of(
        world
            .program("bash")
            .args(["-c", completion])
            .arg(&world.binary),
    )
    .exits(0)
    .stdout;
    assert!(
        verbs(&world)
            .iter()
            .all(|verb| known.split_whitespace().any(|word| word == verb))
            && verbs(&world).len() > 20
    );
}

#[test]
fn every_command_has_a_man_page_and_a_row_in_the_manual() {
    let world = World::new();
    world.skillrec(&["man", "pages/man1"]).exits(0);
    assert!(
        world
            .read("pages/man1/skillrec.1")
            .contains(".TH skillrec 1")
    );
    for verb in verbs(&world) {
        assert!(
            world
                .read(format!("pages/man1/skillrec-{verb}.1"))
                .contains("Example"),
            "{verb}"
        );
        assert!(
            include_str!("../../../docs/commands.md").contains(&format!("\n| `{verb}")),
            "{verb} has no row"
        );
    }
    world
        .skillrec(&["man", "pages/man1/skillrec.1"])
        .exits(2)
        .says("cannot write the manual pages");
}

#[test]
fn each_shell_takes_its_completions() {
    let world = World::new();
    for (shell, script) in [
        (
            "bash",
            ". ./script; COMP_WORDS=(skillrec pro) COMP_CWORD=1; _skillrec skillrec pro skillrec; echo $COMPREPLY",
        ),
        (
            "fish",
            "source script; complete --do-complete 'skillrec pro'",
        ),
        (
            "zsh",
            "autoload compinit; compinit -uD; . ./script; functions $_comps[skillrec]",
        ),
    ] {
        world.write(
            "script",
            world.skillrec(&["completions", shell]).exits(0).stdout,
        );
        Ran::of(world.program(shell).args(["-c", script]))
            .exits(0)
            .says("promote");
    }
}

#[test]
fn the_readme_lists_every_page_and_no_link_is_broken() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = walkdir::WalkDir::new(root.join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let pages: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect();
    let readme = fs::read_to_string(root.join("README.md")).unwrap();
    for page in &pages {
        let link = format!("]({})", page.strip_prefix(root).unwrap().display());
        assert!(
            readme.contains(&link),
            "README.md does not list {}",
            page.display()
        );
    }
    let local_link = Regex::new(r"\]\(([\w./-]+)[#)]").unwrap();
    for page in pages
        .into_iter()
        .chain(["README.md", "README.zh.md"].map(|name| root.join(name)))
    {
        for link in local_link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(
                page.with_file_name(&link[1]).exists(),
                "{} links to {}",
                page.display(),
                &link[1]
            );
        }
    }
}
