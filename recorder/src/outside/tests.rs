use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::{Recording, words};

fn machine(files: &[&str]) -> (tempfile::TempDir, Places) {
    let root = tempfile::tempdir().unwrap();
    let home = root.path().canonicalize().unwrap().join("home");
    for file in files
        .iter()
        .chain(&["work/input"])
        .map(|file| home.join(file))
    {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "colour = red\napi_key = Zq81xLw02MvTe93k\n").unwrap();
    }
    (
        root,
        Places {
            workspace: home.join("work"),
            skillrec_home: home.join("store"),
            home,
        },
    )
}

fn named(places: &Places, command: &str) -> String {
    let named = places.named(
        &words::commands(command),
        &places.workspace,
        &Default::default(),
    );
    let paths = named.paths.iter().map(|path| {
        path.strip_prefix(&places.home)
            .unwrap()
            .display()
            .to_string()
    });
    paths.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_list_of_credentials_covers_what_lies_below_each_entry() {
    for path in [
        ".netrc",
        ".kube/config",
        "/home/a/.config/gh/hosts.yml",
        "x/API-Key.txt",
        ".vault_pass",
        ".zsh_history",
    ] {
        assert!(is_credential(Path::new(path)), "{path}");
    }
    for path in [
        ".gitconfig",
        ".config/git/ignore",
        ".config/ghostty/config",
        "Downloads/keyboard.csv",
        ".docker",
    ] {
        assert!(!is_credential(Path::new(path)), "{path}");
    }
}

#[test]
fn a_command_names_hidden_files_absent_files_small_folders_and_links() {
    let big: Vec<_> = (0..=MOST_ENTRIES)
        .map(|number| format!("big/{number}"))
        .collect();
    let files = [
        ".app/a",
        ".app/sub/b",
        ".app/token",
        ".netrc",
        "dotfiles/vimrc",
    ];
    let (_root, places) = machine(
        &files
            .into_iter()
            .chain(big.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    );
    symlink("dotfiles/vimrc", places.home.join(".vimrc")).unwrap();
    symlink(".netrc", places.home.join("harmless")).unwrap();
    symlink("loop", places.home.join("loop")).unwrap();
    for (command, paths) in [
        ("tar cf x ~/.app", ".app .app/a .app/sub .app/sub/b"),
        ("mkdir -p ~/.app/new/deep", ".app .app/new .app/new/deep"),
        (
            "cat ~/.vimrc ~/.netrc ~/harmless ~/loop /etc/passwd",
            ".vimrc dotfiles/vimrc harmless loop",
        ),
        (
            "git config --global a.b c",
            ".config .config/git .config/git/config .gitconfig",
        ),
        ("cp input ~/big", "big big/cp big/input"),
        ("cd ~/.app", ".app"),
        ("du ~", "du"),
    ] {
        assert_eq!(named(&places, command), paths, "{command}");
    }
}

#[test]
fn a_missed_file_is_fetched_redacted_unless_it_changed_or_is_a_credential() {
    let (
        _root,
        Places {
            home, workspace, ..
        },
    ) = machine(&[".app/a", ".app/token", ".netrc", "later"]);
    symlink(".netrc", home.join("harmless")).unwrap();
    let recording = Recording {
        home: home.clone(),
        workspace,
        started: jiff::Timestamp::now(),
        ..Default::default()
    };
    // The clock of file times moves in ticks of some milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(30));
    fs::write(home.join("later"), "changed").unwrap();
    let store = Store::temporary().unwrap();
    let fetched = |path: &str| fetch(&recording, &home.join(path), &store, &[]).unwrap();

    let Fetched::File(file) = fetched(".app/a") else {
        panic!()
    };
    let text = String::from_utf8(store.read(file.hash().unwrap()).unwrap()).unwrap();
    assert!(
        text.starts_with("colour = red\n") && !text.contains("Zq81"),
        "{text}"
    );
    assert_eq!(
        fetched(".app"),
        Fetched::Folder([("a".parse().unwrap(), file)].into())
    );
    let others = [".netrc", "harmless", "later", "", "none"].map(fetched);
    use Fetched::{Absent, ChangedSince, Credential, TooLarge};
    assert_eq!(
        others,
        [Credential, Credential, ChangedSince, TooLarge, Absent]
    );
}
