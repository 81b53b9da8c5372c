//! fish's history file. It looks like YAML but is not: a command is never quoted, and only `\\` and
//! `\n` are escapes.

use std::io::BufRead;

use crate::Shell;
use crate::import::lines::Lines;
use crate::import::{Fault, Transcript};

pub(in crate::import) fn read(
    source: impl BufRead,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    transcript.shell = Shell::Fish;
    let (mut lines, mut waiting) = (Lines::new(source), None::<String>);
    while let Some(line) = lines.next()? {
        let line = String::from_utf8_lossy(line);
        let command = line.strip_prefix("- cmd: ");
        let epoch = line.trim_start().strip_prefix("when:");
        if let Some(before) = waiting.take_if(|_| command.is_some() || epoch.is_some()) {
            transcript.push(super::step(&before, epoch));
            transcript.check()?;
        }
        if let Some(command) = command {
            waiting = Some(
                command
                    .split(r"\\")
                    .map(|part| part.replace(r"\n", "\n"))
                    .collect::<Vec<_>>()
                    .join(r"\"),
            );
        }
    }
    transcript.is_cut_off = waiting.is_some();
    waiting
        .into_iter()
        .for_each(|last| transcript.push(super::step(&last, None)));
    Ok(())
}
