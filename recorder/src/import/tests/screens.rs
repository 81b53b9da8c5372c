//! Screens that real shells are hard to bring about. The whole program's tests drive bash, zsh and
//! fish themselves.

use std::io::Cursor;

use proptest::prelude::*;
use serde_json::json;

use super::{commands, outputs, read, seeded, try_read};
use crate::Mode;
use crate::import::{Fault, Options, Transcript};

const ZSH: &str = "\r\x1b[0m\x1b[27m\x1b[24m\x1b[J";
const ON: &str = "\x1b[?2004h";
const OFF: &str = "\x1b[?2004l";

/// In `script`, `¦` is a pause, and what stands between `⟦` and `⟧` is typed key by key.
fn cast(script: &str) -> String {
    let mut pieces = Vec::new();
    for (at, part) in script.replace('\n', "\r\n").split(['⟦', '⟧']).enumerate() {
        match at % 2 {
            0 => pieces.extend(part.split('¦').map(str::to_owned)),
            _ => pieces.extend(part.chars().map(String::from)),
        }
    }
    let events = pieces
        .iter()
        .map(|piece| format!("{}\n", json!([0.15, "o", piece])));
    format!(
        "{}\n{}",
        json!({"version": 3, "term": {"cols": 50, "rows": 8}}),
        events.collect::<String>()
    )
}

#[track_caller]
fn shows(script: &str, wanted: &[(&str, &str)]) -> Transcript {
    let transcript = read(cast(script));
    assert_eq!(
        commands(&transcript)
            .into_iter()
            .zip(outputs(&transcript))
            .collect::<Vec<_>>(),
        wanted,
        "{script:?}"
    );
    transcript
}

#[test]
fn output_that_looks_like_a_prompt_is_output() {
    shows(
        "$ ⟦yarn⟧\n$ tsc\n> build\n# done\nWait... ¦ok\n50% ¦more\n$ ",
        &[("yarn", "$ tsc\n> build\n# done\nWait... ok\n50% more\n")],
    );
    assert!(matches!(
        try_read(cast("# Title\n¦> quoted\n¦Loading: ¦done\n"), None),
        Err(Fault::NoCommands(_))
    ));
}

#[test]
fn a_cast_that_a_program_wrote_is_read_by_its_prompts() {
    shows(
        "$ ls\n¦a\n¦$ cat a\n# b\n¦$ ",
        &[("ls", "a\n"), ("cat a", "# b\n")],
    );
    shows("$ ¦ls\n¦a\n$ ¦pwd\n/\n", &[("ls", "a\n"), ("pwd", "/\n")]);
    shows("> ¦ls\n¦a\n> ¦pwd\n/\n> ", &[("ls", "a\n"), ("pwd", "/\n")]);
    shows("$ #⟦ hi⟧\n$ \n$ l⟦s⟧\na\n", &[("# hi", ""), ("ls", "a\n")]);
}

#[test]
fn any_prompt_will_do_once_someone_types_at_it() {
    shows(
        "→ shop ⟦cd a⟧\n→ a ⟦ls⟧\nb\n→ a ",
        &[("cd a", ""), ("ls", "b\n")],
    );
    shows(
        "┌ ~\n└ ⟦ls⟧\nb\n\n┌ ~\n└ ⟦pwd⟧\n/\n\n┌ ~\n└ ",
        &[("ls", "b\n"), ("pwd", "/\n")],
    );
}

#[test]
fn a_suggestion_that_stays_on_the_screen_was_not_typed() {
    shows(
        "$ ⟦git⟧\x1b[90m push\x1b[39m\x1b[5D¦\nusage\n$ ",
        &[("git", "usage\n")],
    );
    shows(
        "$ ⟦git⟧\x1b[90m push\x1b[39m\x1b[5D¦ push¦\n$ ",
        &[("git push", "")],
    );
}

#[test]
fn a_prompt_may_change_while_a_command_is_typed() {
    shows(
        &format!("{ZSH}➜  a {ON}⟦l⟧{ZSH}➜  a git:(main) ✗ l⟦s⟧{OFF}\nb\n"),
        &[("ls", "b\n")],
    );
    shows(
        &format!("{ZSH}~/a {ON}¦{ZSH}~/a (main) ⟦ls⟧{OFF}\nb\n"),
        &[("ls", "b\n")],
    );
    shows(
        &format!("{ZSH}╭─ ~/a\n╰─ {ON}⟦ls -a⟧\x1b[A{ZSH}❯ ls -a{OFF}\nb\n"),
        &[("ls -a", "b\n")],
    );
}

#[test]
fn a_line_that_never_ran_is_no_step() {
    shows(
        "$ ⟦rm a⟧^C\n$ ⟦echo '⟧\n> ⟦b⟧^C\n$ ⟦ls⟧\n$ ⟦rm b⟧",
        &[("ls", "")],
    );
    let prompt = format!("{ZSH}% {ON}");
    shows(
        &format!("{prompt}⟦rm a⟧{OFF}\n{prompt}⟦ls⟧{OFF}\n\x1b]2;ls\x07a\n{prompt}"),
        &[("ls", "a\n")],
    );
    shows(
        &format!("{prompt}⟦rm a⟧{OFF}\n> ⟦l⟧\r\x1b[J\x1b[A{prompt}¦ls¦{OFF}\na\n"),
        &[("ls", "a\n")],
    );
}

#[test]
fn zsh_may_end_a_line_by_moving_down() {
    shows(
        &format!("{ZSH}% {ON}⟦nix-shell⟧{OFF}\x1b[1B\r¦{ON}[nix]$ ⟦ls⟧\n{OFF}"),
        &[("nix-shell", ""), ("ls", "")],
    );
}

#[test]
fn output_may_stand_on_the_row_of_a_prompt() {
    shows(
        &format!("{ON}a$ ⟦tip⟧\n{OFF}\r$ ¦mkdir b¦{ON}\na$ ⟦ls⟧\n{OFF}"),
        &[("tip", "$ mkdir b\n"), ("ls", "")],
    );
    shows(
        "$ ⟦serve &⟧\n$ ¦ready\n¦⟦curl x⟧\nhi\n$ ",
        &[("serve &", "ready\n"), ("curl x", "hi\n")],
    );
    shows(
        "$ ⟦menu⟧\nold choices\r$ ⟦ls⟧\na\n",
        &[("menu", ""), ("ls", "a\n")],
    );
}

#[test]
fn what_is_typed_into_a_program_is_no_command() {
    let script = "$ ⟦setup⟧\n  W⟦elcome⟧\nName: ⟦shop⟧\nSure? [y/N] ⟦y⟧\n$ ⟦python⟧\n>>> ⟦1 + 1⟧\n2\n$ ⟦sudo id⟧\nPassword: ¦\n$ ⟦top⟧\n\x1b[?1049h$ ⟦q⟧\n\x1b[?1049l$ ⟦ping a⟧\n¦^C\n$ ";
    let transcript = read(cast(script));
    assert_eq!(
        commands(&transcript),
        ["setup", "python", "sudo id", "top", "ping a"]
    );
    let step = |at: usize| &transcript.items[at].step;
    assert_eq!(step(0).answers, ["shop", "y"]);
    assert_eq!(
        (
            step(1).mode,
            step(2).asked_password,
            step(3).mode,
            step(4).failed
        ),
        (Mode::Interactive, true, Mode::FullScreen, true)
    );
}

#[test]
fn commands_on_another_machine_are_set_apart() {
    let transcript = read(cast(
        "me@here:~$ ⟦ssh there⟧\nme@there:~$ ⟦rm -r data⟧\nme@there:~$ ⟦exit⟧\nme@here:~$ ⟦ls⟧\n",
    ));
    let modes: Vec<_> = transcript.items.iter().map(|item| item.step.mode).collect();
    assert_eq!(
        modes,
        [
            Mode::Interactive,
            Mode::Interactive,
            Mode::Interactive,
            Mode::Plain
        ]
    );
}

#[test]
fn marks_give_the_command_and_its_status() {
    let turn = |typed: &str, mark: &str, status: u8| {
        format!(
            "\x1b]133;A\x07what now? \x1b]133;B\x07{typed}\n\x1b]133;C{mark}\x07out\n\x1b]133;D;{status}\x07"
        )
    };
    let transcript = shows(
        &(turn("make", "", 2) + &turn("gco", ";cmdline_url=git%20checkout", 0)),
        &[("make", "out\n"), ("git checkout", "out\n")],
    );
    assert_eq!(
        [transcript.items[0].step.exit, transcript.items[1].step.exit],
        [Some(2), Some(0)]
    );
}

#[test]
fn a_typescript_tells_a_deleted_key_from_the_end_of_a_prompt() {
    assert_eq!(
        commands(&read(format!("{ON}me@box:~$ wc b\x08\x1b[Ka\n{OFF}"))),
        ["wc a"]
    );
    assert_eq!(
        commands(&read(format!("{ON}top\x1b[K\n→ \x1b[Kls\n{OFF}").repeat(2))),
        ["ls", "ls"]
    );
}

#[test]
fn the_users_pattern_overrules() {
    for pattern in ["^go: ", "o: $"] {
        let options = Options {
            prompt: Some(pattern.parse().unwrap()),
            ..Options::default()
        };
        let transcript = crate::import::read(
            Cursor::new(cast("go: ⟦ls⟧\n$ ⟦no⟧\ngo: ⟦pwd⟧\n")),
            "",
            &options,
        )
        .unwrap();
        assert_eq!(
            (commands(&transcript), outputs(&transcript)),
            (vec!["ls", "pwd"], vec!["$ no\n", ""])
        );
    }
}

#[test]
fn long_output_keeps_its_first_and_last_lines_whole() {
    let lines: String = (0..60_000).map(|n| format!("line {n}\n")).collect();
    let transcript = read(cast(&format!("$ ⟦seq⟧\n{lines}$ ⟦ls⟧\n")));
    let step = &transcript.items[0].step;
    assert!(
        step.output_cut
            && step.output.starts_with("line 0\n")
            && step.output.ends_with("line 59999\n")
    );
    assert!(step.output.lines().all(|line| {
        line == "[…]"
            || line
                .strip_prefix("line ")
                .is_some_and(|n| n.parse::<u32>().is_ok())
    }));
    assert_eq!(commands(&transcript), ["seq", "ls"]);
}

fn session() -> impl Strategy<Value = (&'static str, Vec<(String, String)>)> {
    let prompts = prop::sample::select(vec![
        "$ ",
        "me@box:~/a$ ",
        "\x1b[32m[me@box a]#\x1b[0m ",
        "(env) box% ",
        "~/a ❯ ",
        "➜  a git:(main) ",
    ]);
    (
        prompts,
        prop::collection::vec(
            ("run( [a-z語$>#./-]{1,30}){0,4}", "([a-z]{1,70}\n){0,12}"),
            1..5,
        ),
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_cast_gives_what_was_typed_and_printed((prompt, steps) in session(), has_editor: bool) {
        let (on, off) = if has_editor { (ON, OFF) } else { ("", "") };
        let script: String = steps.iter().map(|(typed, printed)| format!("{on}{prompt}⟦x⟧\x08\x1b[K⟦{typed}⟧\n{off}{printed}")).collect();
        shows(&format!("{script}{on}{prompt}"), &steps.iter().map(|(typed, printed)| (&**typed, &**printed)).collect::<Vec<_>>());
    }

    #[test]
    fn so_does_a_typescript((prompt, steps) in session()) {
        let body: String = steps.iter().map(|(typed, printed)| format!("{prompt}{typed}\n{printed}")).collect();
        let transcript = read(format!("Script started on Monday\n{body}{prompt}exit\nScript done on Monday\n"));
        let found: Vec<_> = commands(&transcript).into_iter().map(str::to_owned).zip(outputs(&transcript).into_iter().map(str::to_owned)).collect();
        prop_assert_eq!(found, steps);
    }
}
