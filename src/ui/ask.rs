//! Questions to the person at the terminal.

use std::io::{IsTerminal, Write};

use super::{BOLD, note, paint};
use crate::error::{Error, Result};

/// Whether someone can see a question and answer it.
pub(crate) fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// One trimmed line; `None` without a terminal or at the end of its input.
pub(crate) fn ask(question: &str) -> Result<Option<String>> {
    if !is_interactive() {
        return Ok(None);
    }
    write!(anstream::stderr(), "{} ", paint(BOLD, question))?;
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer)? == 0 {
        note!();
        return Ok(None);
    }
    Ok(Some(answer.trim().to_owned()))
}

/// Asks for a yes. Having no terminal is an error, whose hint names `--yes`.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    if !is_interactive() {
        return Err(
            Error::new("this needs your approval, and there is no terminal to ask on")
                .because(format!("the question is: {question}"))
                .hint("pass --yes to approve"),
        );
    }
    let answer = ask(&format!("{question} [y/N]"))?.unwrap_or_default();
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}
