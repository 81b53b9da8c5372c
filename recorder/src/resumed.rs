//! Gives a job that was stopped with Ctrl-Z what it did after `fg`, since a replay runs it in one
//! piece.

use std::mem::take;

use crate::Step;

/// 128 plus SIGTSTP.
pub(crate) const STOPPED: i32 = 128 + libc::SIGTSTP;

/// Moves each `fg`'s results to the stopped step, unless a step between them changed files: order
/// matters then.
pub(crate) fn join_resumed(steps: &mut [Step]) {
    let mut stopped: Option<usize> = None;
    for at in 0..steps.len() {
        let (earlier, later) = steps.split_at_mut(at);
        let step = &mut later[0];
        match stopped {
            Some(job)
                if step
                    .command
                    .as_deref()
                    .is_some_and(|command| command.trim() == "fg") =>
            {
                join(&mut earlier[job], step);
                stopped = stopped.filter(|&job| earlier[job].exit == Some(STOPPED));
            }
            _ if step.exit == Some(STOPPED) => stopped = Some(at),
            _ if !step
                .changes
                .iter()
                .all(|change| snapshot::is_cache(&change.path)) =>
            {
                stopped = None
            }
            _ => {}
        }
    }
}

fn join(job: &mut Step, fg: &mut Step) {
    // The shell reports the job in one line when it stops, and in one when it goes on.
    let before = job
        .output
        .trim_end()
        .rsplit_once('\n')
        .map_or("", |(before, _)| before);
    let after = fg.output.split_once('\n').map_or("", |(_, after)| after);
    let before = before.trim_end().trim_end_matches("^Z").trim_end();
    job.output = format!(
        "{before}{}{after}",
        if before.is_empty() { "" } else { "\n" }
    );
    fg.output.clear();
    job.changes = snapshot::net(job.changes.iter().chain(&take(&mut fg.changes)));
    job.exit = fg.exit.replace(0);
    job.typed.append(&mut fg.typed);
    job.duration += take(&mut fg.duration);
    job.answers.append(&mut fg.answers);
    job.asked_password |= take(&mut fg.asked_password);
    let mode = take(&mut fg.mode);
    if job.mode == crate::Mode::Plain {
        job.mode = mode;
    }
}
