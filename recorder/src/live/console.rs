//! Finds the lines that were typed at a console's prompt, such as sqlite3's or a remote shell's.
//!
//! A line is read off the screen, where history recall and completion have done their work, and
//! where no password ever shows. The keys only tell which lines were typed, so that output which
//! looks like a prompt is never one.

use regex::Regex;

use super::keys::{Line, Style};
use super::marks::Output;
use crate::Typed;

const PASTE_BEGINS: &str = "\x1b[200~";
const PASTE_ENDS: &str = "\x1b[201~";

/// A line of the screen that was typed.
struct TypedRow {
    row: usize,
    /// Where in it the prompt ends.
    start: usize,
}

/// `None` if something was typed in the part of a long output that was left out.
pub(super) fn typed(
    prompt: &Regex,
    output: &Output,
    read: &[Line],
    columns: u16,
) -> Option<Vec<Typed>> {
    let entered: Vec<&Line> = read
        .iter()
        .filter(|line| line.entered && line.style != Style::Hidden)
        .collect();
    let (rows, rows_at_enter) = output.rows(
        &entered.iter().map(|line| line.position).collect::<Vec<_>>(),
        columns,
    )?;
    // A row has no trailing blanks, not even its prompt's.
    let rows: Vec<String> = rows.into_iter().map(|row| row + " ").collect();
    let at_prompt = |row: usize| {
        Some(TypedRow {
            row,
            start: prompt.find(rows.get(row)?)?.end(),
        })
    };
    let (mut found, mut is_pasting) = (Vec::<TypedRow>::new(), false);
    for (line, at_enter) in entered.into_iter().zip(rows_at_enter) {
        let keys = String::from_utf8_lossy(&line.text);
        let text = keys.replace(PASTE_BEGINS, "").replace(PASTE_ENDS, "");
        let shows_it = |found: &TypedRow| {
            rows[found.row][found.start..]
                .split_whitespace()
                .eq(text.split_whitespace())
        };
        let next = found.last().map_or(0, |last| last.row + 1);
        // A line editor shows a paste with one prompt. A line that was typed ahead shows when its
        // turn comes.
        let pasted = Some(TypedRow {
            row: next,
            start: 0,
        })
        .filter(|_| is_pasting && next < rows.len())
        .filter(shows_it);
        let waited_for = || at_prompt(at_enter).filter(|_| at_enter >= next);
        let typed_ahead = || {
            (at_enter.max(next)..rows.len())
                .filter_map(at_prompt)
                .find(shows_it)
        };
        found.extend(pasted.or_else(waited_for).or_else(typed_ahead));
        is_pasting = (is_pasting || keys.contains(PASTE_BEGINS)) && !keys.contains(PASTE_ENDS);
    }
    let ends = found
        .iter()
        .skip(1)
        .map(|next| next.row)
        .chain([rows.len()]);
    let typed = |(found, end): (&TypedRow, usize)| {
        let (shown_prompt, line) = rows[found.row].split_at(found.start);
        // Ctrl-D leaves a last prompt with nothing after it.
        let is_last_prompt = |row: &usize| {
            let rest = at_prompt(*row).map(|found| rows[*row][found.start..].trim());
            *row + 2 >= rows.len() && rest.is_some_and(|rest| ["", "^D"].contains(&rest))
        };
        let printed = (found.row + 1..end).take_while(|row| !is_last_prompt(row));
        let output = printed
            .flat_map(|row| [rows[row].trim_end(), "\n"])
            .collect();
        Typed {
            prompt: shown_prompt.to_owned(),
            line: line.trim_end().to_owned(),
            output,
        }
    };
    Some(found.iter().zip(ends).map(typed).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::keys::Keys;
    use super::*;

    /// Plays pairs of what the console showed and the keys that were pressed then.
    fn play(turns: &[(&str, &str)]) -> Option<Vec<String>> {
        let (mut output, mut keys) = (Output::default(), Keys::default());
        for (shown, pressed) in turns {
            output.push(shown.replace('\n', "\r\n").as_bytes());
            keys.press(pressed.as_bytes(), Style::Raw, output.length());
        }
        let read = keys.settle(0, &mut output);
        let typed = typed(&Regex::new(r"^(>>>|\.\.\.) ").unwrap(), &output, &read, 20)?;
        Some(
            typed
                .into_iter()
                .map(|typed| format!("{}|{}|{}", typed.prompt, typed.line, typed.output))
                .collect(),
        )
    }

    #[test]
    fn a_line_is_what_the_screen_showed_and_output_is_never_one() {
        let turns = [
            ("Welcome\n>>> ", "help()\r"),
            ("help()\n>>> example\nmore\n>>> ", "\x1b[A\x7f\x7f\x7f"),
            ("help()\x08\x08\x08\x1b[K", "lo = 'longer than a row'\r"),
            ("lo = 'longer than a row'\n>>> ", "\x04"),
            ("\n", ""),
        ];
        assert_eq!(
            play(&turns).unwrap(),
            [
                ">>> |help()|>>> example\nmore\n",
                ">>> |hello = 'longer than a row'|"
            ]
        );
    }

    #[test]
    fn lines_that_were_typed_ahead_or_pasted_are_found_later() {
        let ahead = [
            (">>> ", "if a:\r  b\r\rc\r"),
            ("if a:\n...   b\n... \n>>> no\n>>> c\n3\n>>> ", ""),
        ];
        assert_eq!(
            play(&ahead).unwrap(),
            [">>> |if a:|", "... |  b|", "... ||>>> no\n", ">>> |c|3\n"]
        );
        let pasted = [
            (">>> ", "\x1b[200~a\rb\x1b[201~"),
            ("a\nb", "\r"),
            ("\nb\n>>> ", ""),
        ];
        assert_eq!(play(&pasted).unwrap(), [">>> |a|", "|b|b\n"]);
    }

    #[test]
    fn a_password_and_an_abandoned_line_are_not_typed_lines() {
        let turns = [
            (">>> ", "login()\r"),
            ("login()\nPassword: ", "hunter22\r"),
            ("\n>>> ", "oops\x03"),
            ("oops\n>>> ", "done\r"),
            ("done\n", ""),
        ];
        assert_eq!(
            play(&turns).unwrap(),
            [">>> |login()|Password:\n>>> oops\n", ">>> |done|"]
        );
    }

    #[test]
    fn a_long_output_loses_no_line_unless_one_lies_in_its_cut() {
        let long = format!("all\n{}>>> ", "row\n".repeat(100_000));
        assert!(
            play(&[(">>> ", "all\r"), (&long, "b\r"), ("b\n2\n", "")]).unwrap()[1] == ">>> |b|2\n"
        );
        assert_eq!(
            play(&[(">>> ", "all\r"), (&long, "all\r"), (&long, "")]),
            None
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_never_showed_is_never_stored(
            turns in prop::collection::vec(("(>>> |\\.\\.\\.|\n|語|a| ){0,8}", "(\r|a|SECRET|\x1b\\[20[01]~|\x7f){0,5}"), 0..8),
        ) {
            let turns: Vec<_> = turns.iter().map(|(shown, keys)| (shown.as_str(), keys.as_str())).collect();
            prop_assert!(!play(&turns).unwrap().concat().contains('S'));
        }
    }
}
