use proptest::prelude::*;

use super::{commands, read, seeded, try_read};
use crate::import::Format;

#[test]
fn bash_joins_the_lines_of_one_command_but_not_those_after_a_slip() {
    let history = "cat > a <<'EOF'\nit's\n\nEOF\nfor f in *; do\n  echo \"$f\" |\n  wc\ndone\necho 'oops\nls\n";
    let wanted = [
        "cat > a <<'EOF'\nit's\n\nEOF",
        "for f in *; do\n  echo \"$f\" |\n  wc\ndone",
        "echo 'oops",
        "ls",
    ];
    assert_eq!(
        commands(&try_read(history, Some(Format::BashHistory)).unwrap()),
        wanted
    );
}

#[test]
fn what_the_history_command_prints_loses_its_numbers_and_times() {
    assert_eq!(
        commands(&read(
            "  998  2024-03-01 10:00:00 make\n  999  7z x a.7z\n 1000* exit\n"
        )),
        ["make", "7z x a.7z"]
    );
}

/// As zsh stores it.
fn encoded(command: &str) -> Vec<u8> {
    let stored = command.replace('\n', "\\\n").into_bytes();
    stored
        .into_iter()
        .flat_map(|byte| {
            if (0x83..=0xa2).contains(&byte) {
                vec![0x83, byte ^ 32]
            } else {
                vec![byte]
            }
        })
        .collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn bash_gives_back_what_it_stored(typed in prop::collection::vec("echo( [a-z語é=/*-]{1,5}| '[a-z\n#\"]{0,5}'){1,4}", 1..6)) {
        let file: String = typed.iter().map(|command| format!("#1700000000\n{command}\n")).collect();
        let transcript = read(file);
        prop_assert_eq!(commands(&transcript), typed);
    }

    #[test]
    fn zsh_gives_back_what_it_stored(typed in prop::collection::vec("x[ -~ッ語\n]{0,20}y", 1..6)) {
        let file: Vec<u8> = typed.iter().flat_map(|command| [&b": 1700000000:0;"[..], &encoded(command), b"\n"].concat()).collect();
        let transcript = read(file);
        prop_assert_eq!(commands(&transcript), typed);
    }

    #[test]
    fn fish_gives_back_what_it_stored(typed in prop::collection::vec("x[\\\\n: '\"#語\n]{0,20}y", 1..6)) {
        let entry = |command: &String| format!("- cmd: {}\n  when: 1700000000\n", command.replace('\\', r"\\").replace('\n', r"\n"));
        let transcript = read(typed.iter().map(entry).collect::<String>());
        prop_assert_eq!(commands(&transcript), typed);
    }
}

fn printed_by(shell: crate::Shell, listing: &str) -> crate::import::Transcript {
    let options = crate::import::Options {
        printed_by: Some(shell),
        ..Default::default()
    };
    crate::import::read(std::io::Cursor::new(listing), "", &options).unwrap()
}

#[test]
fn what_history_prints_is_read_with_any_time_and_in_order() {
    use crate::Shell::{Fish, Zsh};
    for time in [
        "",
        "3/1/2026 10:00  ",
        "29.12.2026 10:01  ",
        "[2026-01-03T10:00:59Z] ",
        "Sat Jan  3 10:00:00 PM CET 2026 ",
        "10:00  0:03  ",
        "1790000000 ",
    ] {
        let transcript = printed_by(
            Zsh,
            &format!("    9  {time}7z a b\n   10* {time}for f in *\\ndo printf 'a\\n'\\ndone\n"),
        );
        assert_eq!(
            (commands(&transcript), transcript.shell),
            (vec!["7z a b", "for f in *\ndo printf 'a\\n'\ndone"], Zsh),
            "{time}"
        );
    }
    let transcript = printed_by(
        Fish,
        "# Sat 03 Jan 2026 10:01:00 AM UTC\nfor f in *\nrm $f\nend\n# 2026-01-03 10:00\nfrob\n",
    );
    assert_eq!(
        (commands(&transcript), transcript.shell),
        (vec!["frob", "for f in *\nrm $f\nend"], Fish)
    );
}

#[test]
fn bytes_that_are_not_utf8_are_reported() {
    assert!(
        read(b"ls\ncat caf\xe9\n").warnings[0]
            .starts_with("step 2 is the first with bytes that are not UTF-8")
    );
}

#[test]
fn atuins_database_is_read_with_its_log_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    let database = rusqlite::Connection::open(&file).unwrap();
    let rows = "(1, 5, 0, 'make', '/w', 'a', 'h', NULL), (2, 5, 0, 'top', '/', 'b', 'h', NULL), (3, 5, 0, 'gone', '/w', 'a', 'h', 9),
                (4, -1, -1, 'make install', '/w', 'a', 'h', NULL)";
    let table = "history(timestamp, duration, exit, command, cwd, session, hostname, deleted_at)";
    database
        .execute_batch(&format!(
            "PRAGMA journal_mode = WAL; CREATE TABLE {table}; INSERT INTO history VALUES {rows}"
        ))
        .unwrap();
    let before = std::fs::read(&file).unwrap();
    let transcript = crate::import::read_file(&file, &Default::default()).unwrap();
    assert_eq!(commands(&transcript), ["top", "make", "make install"]);
    assert_eq!(
        transcript
            .items
            .iter()
            .map(|item| item.step.exit)
            .collect::<Vec<_>>(),
        [Some(0), Some(0), None]
    );
    assert_eq!(std::fs::read(&file).unwrap(), before);
}

#[test]
fn a_compressed_file_is_unpacked() {
    let folder = tempfile::tempdir().unwrap();
    for packer in ["gzip", "zstd"] {
        let script = format!("printf 'ls\\npwd\\n' | {packer} > packed");
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &script])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(
            commands(
                &crate::import::read_file(&folder.path().join("packed"), &Default::default())
                    .unwrap()
            ),
            ["ls", "pwd"]
        );
    }
}
