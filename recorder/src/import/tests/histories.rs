use proptest::prelude::*;

use super::{commands, read, seeded, try_read};
use crate::import::Format;

#[test]
fn bash_joins_the_lines_of_one_command_but_not_those_after_a_slip() {
    let history = "cat > a <<'EOF'\nit's\n\nEOF\nfor f in *; do\n  echo \"$f\" |\n  wc\ndone\necho 'oops\nls\n";
    let wanted = ["cat > a <<'EOF'\nit's\n\nEOF", "for f in *; do\n  echo \"$f\" |\n  wc\ndone", "echo 'oops", "ls"];
    assert_eq!(commands(&try_read(history, Some(Format::BashHistory)).unwrap()), wanted);
}

#[test]
fn what_the_history_command_prints_loses_its_numbers_and_times() {
    assert_eq!(
        commands(&read("  998  2024-03-01 10:00:00 make\n  999  7z x a.7z\n 1000* exit\n")),
        ["make", "7z x a.7z"]
    );
}

/// As zsh stores it.
fn encoded(command: &str) -> Vec<u8> {
    let stored = command.replace('\n', "\\\n").into_bytes();
    stored
        .into_iter()
        .flat_map(|byte| if (0x83..=0xa2).contains(&byte) { vec![0x83, byte ^ 32] } else { vec![byte] })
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
