//! Everything that reaches the terminal.
//!
//! Results go to stdout with [`out!`]; progress, warnings and questions go to stderr with
//! [`note!`]. Colour obeys `NO_COLOR` and pipes. Text that came from a user, a file or a model goes
//! through [`text`], [`line`] or [`paint`].

mod ask;
mod table;

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

pub(crate) use ask::{ask, confirm, is_interactive};
pub(crate) use common::display::count;
pub(crate) use table::table;

use crate::error::Result;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
/// For a command that the user may type.
pub(crate) const CODE: Style = AnsiColor::Cyan.on_default();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

/// `println!` for results.
macro_rules! out {
    () => { $crate::ui::write_out(format_args!("")) };
    ($($part:tt)+) => { $crate::ui::write_out(format_args!($($part)+)) };
}

/// `eprintln!` for everything that is not a result.
macro_rules! note {
    () => { $crate::ui::write_note(format_args!("")) };
    ($($part:tt)+) => { $crate::ui::write_note(format_args!($($part)+)) };
}

pub(crate) use {note, out};

/// A reader that has gone (`| head`) is no fault, and the verb still ends with its true status. Any
/// other failure means that a result was lost, which must not look like success.
pub(crate) fn write_out(line: fmt::Arguments) {
    if let Err(error) = writeln!(anstream::stdout().lock(), "{line}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        note!("error: cannot write the output: {error}");
        std::process::exit(2);
    }
}

pub(crate) fn write_note(line: fmt::Arguments) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

pub(crate) fn warn(message: impl Display) {
    note!(
        "{} {}",
        paint(WARN.bold(), "warning:"),
        text(&message.to_string())
    );
}

pub(crate) fn hint(message: impl Display) {
    note!(
        "{} {}",
        paint(CODE.bold(), "hint:"),
        text(&message.to_string())
    );
}

/// Prints the one object of `--json`.
pub(crate) fn json(value: &impl Serialize) -> Result<()> {
    // JSON lets these stand unescaped, but a terminal would obey them or the colour filter drop
    // them.
    let json = escape(
        &serde_json::to_string_pretty(value)?,
        |c| c != '\n' && steers_terminal(c),
        |c| format!("\\u{:04x}", u32::from(c)),
    )
    .into_owned();
    out!("{json}");
    Ok(())
}

/// Makes control characters visible, apart from newlines and tabs.
pub(crate) fn text(untrusted: &str) -> Cow<'_, str> {
    escape(
        untrusted,
        |c| !matches!(c, '\n' | '\t') && steers_terminal(c),
        |c| c.escape_default().collect(),
    )
}

/// The first line of `untrusted`, at most `columns` wide, with `…` where something was left out.
pub(crate) fn line(untrusted: &str, columns: usize) -> String {
    let mut lines = untrusted.trim().lines();
    let first = text(lines.next().unwrap_or_default()).replace('\t', " ");
    let whole = if lines.next().is_some() {
        format!("{first} …")
    } else {
        first
    };
    table::shorten(&whole, columns)
}

/// `untrusted` as [`text`], in a style.
pub(crate) fn paint(style: Style, untrusted: impl Display) -> String {
    format!("{style}{}{style:#}", text(&untrusted.to_string()))
}

/// A path as the user would type it: from the current folder or from `~` where it lies below them.
pub(crate) fn path(path: &Path) -> String {
    text(&common::display::path(path)).into_owned()
}

/// A unified diff in colour, without a final newline.
pub(crate) fn diff(unified: &str) -> String {
    let style = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => BOLD,
        [b'@', b'@', ..] => CODE,
        [b'+', ..] => GOOD,
        [b'-', ..] => BAD,
        _ => Style::new(),
    };
    // Not `lines`, which would hide a carriage return that may be the whole difference.
    unified
        .split_terminator('\n')
        .map(|line| paint(style(line), line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Shows on stderr, if that is a terminal, that work goes on: a bar where the `total` is known,
/// else a spinner. It vanishes when dropped.
pub(crate) fn progress(message: impl Display, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{bar:24} {pos}/{len} {wide_msg}"),
        None => (ProgressBar::new_spinner(), "{spinner} {wide_msg}"),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let message = line(&message.to_string(), usize::MAX);
    let bar = bar
        .with_style(style)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

/// Control characters, and the marks that reorder what is shown.
fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(
    text: &str,
    needs: impl Fn(char) -> bool,
    spell: impl Fn(char) -> String,
) -> Cow<'_, str> {
    if !text.contains(&needs) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs(c) {
            escaped.push_str(&spell(c))
        } else {
            escaped.push(c)
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_shown_and_not_obeyed() {
        assert_eq!(
            text("a\x1b[2Jb\r\n\t\u{9b}\u{202e}é"),
            "a\\u{1b}[2Jb\\r\n\t\\u{9b}\\u{202e}é"
        );
    }

    #[test]
    fn a_line_is_cut_by_its_width_on_screen() {
        assert_eq!(line("销售报告汇总", 7), "销售报…");
        assert_eq!(line("for x in a; do\n  echo\ndone", 40), "for x in a; do …");
        assert_eq!(line("short", 5), "short");
    }

    #[test]
    fn a_diff_shows_a_carriage_return() {
        assert!(diff("-a\n+a\r\n").contains("+a\\r"));
    }
}
