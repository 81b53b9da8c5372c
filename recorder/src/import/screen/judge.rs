//! Decides which of the lines that were typed are a shell's commands. The others are answers, or go
//! to a console.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use regex::Regex;

use super::entries::{Entry, Evidence};
use super::prompts::{self, Shape};
use crate::import::Transcript;
use crate::import::clip::Clip;
use crate::{Mode, Shell, Step};

static LOGS_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\b(ssh|mosh|telnet|chroot)\b|\b(docker|podman|kubectl|oc|lxc|adb|multipass)\b.* (run|exec|attach|shell)\b",
    )
    .expect("the pattern is valid")
});

/// A shell's prompt, with all that happened up to the next.
struct Turn {
    entry: Entry,
    step: Step,
    /// Whether the output is known to hold no upper line of the next prompt.
    is_exact: bool,
}

pub(super) fn steps(
    entries: Vec<Entry>,
    rest: &Clip,
    has_keys: bool,
    began: Option<Timestamp>,
    transcript: &mut Transcript,
) {
    let is_shell = shell_prompts(&entries);
    if entries.iter().any(|entry| entry.evidence == Evidence::Zsh)
        && transcript.shell == Shell::Bash
    {
        transcript.shell = Shell::Zsh;
    }
    let (preamble, mut turns) = turns(entries, &is_shell, rest);
    trim_upper_prompt_lines(&preamble, &mut turns);
    drop_unsent(&mut turns);
    if mark_other_machines(&mut turns) {
        transcript
            .warnings
            .push("some commands were typed on another machine or in a container, so no script holds them".to_owned());
    }
    let is_multiplexer = |text: &str| {
        matches!(
            text.split_whitespace().next(),
            Some("tmux" | "screen" | "zellij" | "byobu")
        )
    };
    if turns
        .iter()
        .any(|turn| turn.step.mode == Mode::FullScreen && is_multiplexer(&turn.entry.text))
    {
        transcript.warn("commands that were typed inside a terminal multiplexer are not read");
    }
    let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();
    for Turn { entry, step, .. } in turns.into_iter().filter(|turn| !turn.entry.is_abandoned) {
        transcript.push(Step {
            command: Some(entry.text.trim_start().to_owned()),
            cwd: entry.folder.unwrap_or_default(),
            exit: entry.exit,
            // The terminal echoes a Ctrl-C.
            failed: entry.exit.is_none()
                && step
                    .output
                    .lines()
                    .any(|line| line.starts_with("^C") || line.ends_with("^C")),
            started: began
                .zip(entry.entered.and_then(seconds))
                .and_then(|(began, after)| began.checked_add(after).ok()),
            columns: entry.columns,
            // zsh draws the same for Ctrl-C as for Enter.
            may_not_have_run: entry.is_zsh
                && step.output.is_empty()
                && !(has_keys || entry.is_announced || entry.is_full_screen),
            ..step
        });
    }
}

fn shell_prompts(entries: &[Entry]) -> Vec<bool> {
    if entries
        .iter()
        .any(|entry| entry.evidence == Evidence::Pattern)
    {
        return entries
            .iter()
            .map(|entry| entry.evidence == Evidence::Pattern)
            .collect();
    }
    let is_program =
        |entry: &Entry| prompts::is_console(&entry.prompt) || prompts::is_question(&entry.prompt);
    let was_waited_at = |entry: &&Entry| entry.evidence >= Evidence::Rested && !is_program(entry);
    // Whatever it looks like, the first thing that anyone typed at is the shell, and so is a prompt
    // that comes back.
    let comes_back = |entry: &Entry| {
        entries
            .iter()
            .filter(|other| other.prompt.trim_end() == entry.prompt.trim_end())
            .nth(1)
            .is_some()
    };
    let first = entries
        .iter()
        .find(|entry| entry.evidence >= Evidence::Rested)
        .filter(was_waited_at)
        .filter(|entry| {
            entry.is_sure()
                || entry.is_typed()
                || (prompts::shape(&entry.prompt).is_some() && comes_back(entry))
                || (entry.evidence == Evidence::Edited && comes_back(entry))
        });
    let has_typing = entries.iter().any(Entry::is_typed);
    if !first
        .into_iter()
        .chain(entries.iter().filter(|entry| entry.is_sure()))
        .any(|entry| !entry.text.is_empty())
        && !has_typing
    {
        return by_shape(entries);
    }
    let mut model = first.map(|entry| entry.prompt.as_str());
    let judge = |entry| {
        let entry: &Entry = entry;
        let is_alike = model.is_some_and(|model| prompts::are_alike(model, &entry.prompt));
        let is_shell = match entry.evidence {
            Evidence::Overruled => false,
            Evidence::Shaped(shape) => {
                is_alike
                    && (shape == Shape::Distinct
                        || entry.text.is_empty()
                        || (!has_typing && model == Some(&entry.prompt)))
            }
            _ => entry.is_sure() || is_alike,
        };
        model = if entry.is_sure() {
            Some(&entry.prompt)
        } else {
            model
        };
        is_shell
    };
    entries.iter().map(judge).collect()
}

/// Where nothing shows typing, the first of the clearest prompts sets the pattern for the rest.
fn by_shape(entries: &[Entry]) -> Vec<bool> {
    let shape = |entry: &Entry| {
        prompts::shape(&entry.prompt)
            .map(|(shape, _)| shape)
            .filter(|_| entry.evidence > Evidence::Overruled)
    };
    let begins_file = |entry: &Entry| entry.above.render(entry.columns).0.is_empty();
    let candidates = entries
        .iter()
        .enumerate()
        .filter(|(at, entry)| match shape(entry) {
            Some(Shape::Bare) => {
                *at == 0
                    && begins_file(entry)
                    && entries.iter().any(|other| {
                        other.prompt.trim() == entry.prompt.trim() && !begins_file(other)
                    })
            }
            other => other.is_some(),
        });
    // The line that a file begins with can be no command's output.
    let best = candidates
        .rev()
        .max_by_key(|(at, entry)| (*at == 0 && begins_file(entry), shape(entry)));
    let Some((_, model)) = best else {
        return vec![false; entries.len()];
    };
    let is_short = |entry: &Entry| entry.prompt.trim().chars().count() == 1;
    let fits = |entry: &Entry| {
        shape(entry) == shape(model)
            && is_short(entry) == is_short(model)
            && prompts::are_alike(&model.prompt, &entry.prompt)
    };
    entries
        .iter()
        .map(|entry| fits(entry) || (shape(entry) == Some(Shape::Distinct) && !is_short(model)))
        .collect()
}

/// What was printed before the first prompt, and the turns.
fn turns(entries: Vec<Entry>, is_shell: &[bool], rest: &Clip) -> (String, Vec<Turn>) {
    let mut preamble = String::new();
    let mut turns = Vec::<Turn>::new();
    let mut printed = Clip::default();
    let mut end_turn =
        |turns: &mut Vec<Turn>, printed: Clip, next: Option<&Entry>| match turns.last_mut() {
            None => preamble = printed.render(next.map_or(0, |next| next.columns)).0,
            Some(Turn {
                entry,
                step,
                is_exact,
            }) => {
                (step.output, step.output_cut) = printed.render(entry.columns);
                *is_exact = next.is_none_or(|next| next.is_exact);
                let seconds = next.and_then(|next| Some(next.opened? - entry.entered?));
                step.duration = seconds
                    .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                    .unwrap_or_default();
            }
        };
    for (mut entry, &is_shell) in entries.into_iter().zip(is_shell) {
        printed.append(&std::mem::take(&mut entry.above));
        if is_shell {
            end_turn(&mut turns, std::mem::take(&mut printed), Some(&entry));
            let mode = if entry.is_full_screen {
                Mode::FullScreen
            } else {
                Mode::Plain
            };
            turns.push(Turn {
                entry,
                step: Step {
                    mode,
                    ..Step::default()
                },
                is_exact: true,
            });
        } else {
            printed.push(format!("{}{}\r\n", entry.prompt, entry.text).as_bytes());
            turns
                .last_mut()
                .into_iter()
                .for_each(|turn| reply(&mut turn.step, &entry));
        }
    }
    printed.append(rest);
    end_turn(&mut turns, printed, None);
    (preamble, turns)
}

/// Notes what a line that was typed into a running program says about its step.
fn reply(step: &mut Step, entry: &Entry) {
    let (prompt, lower) = (&entry.prompt, entry.prompt.to_lowercase());
    let is_console = prompts::is_console(prompt) || prompt.trim() == ">";
    if entry.is_full_screen && step.mode == Mode::Plain {
        step.mode = Mode::FullScreen;
    }
    if entry.evidence < Evidence::Rested && !entry.is_typed() {
        return;
    }
    if is_console && (entry.is_typed() || entry.evidence == Evidence::Edited) {
        step.mode = Mode::Interactive;
        step.answers.clear();
    } else if !entry.text.contains(char::is_alphanumeric)
        && (lower.contains("password") || lower.contains("passphrase"))
    {
        step.asked_password = true;
    } else if step.mode == Mode::Plain && !entry.is_abandoned {
        let waited = entry
            .entered
            .zip(entry.opened)
            .is_some_and(|(entered, opened)| entered - opened > 0.2);
        let takes_default =
            entry.text.is_empty() && waited && prompt.contains(['[', '(']) && prompt.ends_with(' ');
        // A program that prints letter by letter has no prompt before the second.
        if (entry.is_typed() && !prompt.ends_with(char::is_alphanumeric)) || takes_default {
            step.answers.push(entry.text.clone());
        }
    }
}

/// Where the shell gives no sign of a prompt's start, its upper line is the one that stands above
/// every prompt.
fn trim_upper_prompt_lines(preamble: &str, turns: &mut [Turn]) {
    let Some(upper) = preamble.lines().next_back() else {
        return;
    };
    let start = &upper[..upper.ceil_char_boundary(upper.len() - upper.trim_start().len() + 3)];
    let ends_so = |turn: &Turn| {
        turn.step
            .output
            .lines()
            .next_back()
            .is_some_and(|line| line.contains(start))
    };
    if turns.iter().all(|turn| turn.is_exact || ends_so(turn)) {
        for turn in turns.iter_mut().filter(|turn| !turn.is_exact) {
            // Output that lacks its last newline stands on the same line.
            let output = turn.step.output.trim_end();
            let last = output.rfind('\n').map_or(0, |at| at + 1);
            let above = output[..last + output[last..].find(start).unwrap_or(0)].trim_end();
            turn.step.output = above.lines().flat_map(|line| [line, "\n"]).collect();
        }
    }
}

/// Drops empty lines, and marks those that look entered but were not.
fn drop_unsent(turns: &mut Vec<Turn>) {
    for at in 1..turns.len() {
        turns[at - 1].entry.is_abandoned |= lists_completions(&turns[at - 1], &turns[at].entry);
    }
    turns.retain(|turn| !turn.entry.text.trim().is_empty());
    // zsh shows no Ctrl-C. But if it announces each command that prints, a silent line that it does
    // not never ran.
    let is_telling = |turn: &&Turn| {
        turn.entry.evidence >= Evidence::Zsh
            && !turn.entry.is_abandoned
            && !turn.step.output.is_empty()
    };
    let mut telling = turns.iter().filter(is_telling).peekable();
    if telling.peek().is_some() && telling.all(|turn| turn.entry.is_announced) {
        for Turn { entry, .. } in turns.iter_mut().filter(|turn| turn.step.output.is_empty()) {
            let is_own = matches!(entry.evidence, Evidence::Zsh | Evidence::Marked);
            entry.is_abandoned |=
                is_own && !entry.is_announced && !entry.text.trim_start().starts_with('#');
        }
    }
}

/// Whether `turn` was a Tab in bash, which lists the choices and then shows the same line again.
fn lists_completions(turn: &Turn, next: &Entry) -> bool {
    let begun = turn
        .entry
        .text
        .rsplit([' ', '/'])
        .next()
        .unwrap_or_default();
    let mut choices = turn.step.output.split_whitespace();
    let is_shown_again = turn.entry.at_once.len() < 2 && next.at_once.trim_end() == turn.entry.text;

    let all_fit =
        choices.clone().nth(1).is_some() && choices.all(|choice| choice.starts_with(begun));
    let is_table = turn
        .step
        .output
        .lines()
        .all(|line| line.split("  ").all(|cell| !cell.trim().contains(' ')));
    turn.entry.evidence <= Evidence::Rested
        && next.prompt == turn.entry.prompt
        && turn.step.output.contains("  ")
        && ((is_table && is_shown_again)
            || (all_fit && !begun.is_empty() && next.text.starts_with(&turn.entry.text)))
}

/// Commands behind `ssh` or `docker run -it` would do something else, or harm, if a script ran them
/// here.
fn mark_other_machines(turns: &mut [Turn]) -> bool {
    let machine = |entry: &Entry| {
        (
            prompts::host(&entry.prompt).map(str::to_owned),
            entry.prompt.trim_end().chars().next_back(),
        )
    };
    let (mut own, mut found) = (None, false);
    for at in 1..turns.len() {
        let (before, now) = (machine(&turns[at - 1].entry), machine(&turns[at].entry));
        let differs = |other: &(Option<String>, Option<char>)| {
            other.0 != now.0 || (now.0.is_none() && other.1 != now.1)
        };
        if own.is_none() && LOGS_IN.is_match(&turns[at - 1].entry.text) && differs(&before) {
            turns[at - 1].step.mode = Mode::Interactive;
            own = Some(before);
        }
        own = own.filter(differs);
        if own.is_some() {
            (turns[at].step.mode, turns[at].entry.folder, found) = (Mode::Interactive, None, true);
        }
    }
    found
}
