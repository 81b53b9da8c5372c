//! zsh's history file: `: epoch:seconds;command` or the bare command, with a backslash before each
//! of its newlines.

use std::io::BufRead;
use std::time::Duration;

use crate::import::lines::Lines;
use crate::import::{Fault, Transcript};
use crate::{Shell, Step};

/// Stands before a byte that zsh has a use for, which is then stored with one bit flipped.
const META: u8 = 0x83;

pub(in crate::import) fn read(
    source: impl BufRead,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    transcript.shell = Shell::Zsh;
    let (mut lines, mut entry) = (Lines::new(source), String::new());
    while let Some(line) = lines.next()? {
        let line = decoded(line);
        if let Some(unfinished) = line.strip_suffix('\\') {
            entry.extend([unfinished, "\n"]);
        } else if !line.is_empty() || !entry.ends_with("\\\n") {
            transcript.push(step(&(std::mem::take(&mut entry) + &line)));
            transcript.check()?;
        }
    }
    transcript.is_cut_off = !entry.is_empty();
    Ok(())
}

fn step(entry: &str) -> Step {
    let stamped = entry
        .strip_prefix(": ")
        .and_then(|rest| rest.split_once(';'))
        .and_then(|(times, command)| {
            let (epoch, seconds) = times.split_once(':')?;
            Some(Step {
                duration: Duration::from_secs(seconds.parse::<u32>().ok()?.into()),
                ..super::step(command, Some(epoch))
            })
        });
    stamped.unwrap_or_else(|| super::step(entry, None))
}

fn decoded(line: &[u8]) -> String {
    let (mut bytes, mut rest) = (Vec::with_capacity(line.len()), line.iter());
    while let Some(&byte) = rest.next() {
        bytes.extend(if byte == META {
            rest.next().map(|byte| byte ^ 32)
        } else {
            Some(byte)
        });
    }
    // What `fc -l` prints, or an editor has saved, is not encoded.
    String::from_utf8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(line).into_owned())
}
