//! A script may ask a service what the person only looked up, such as the number of pages.

use pruner::program::Output;
use pruner::program::calls::play;
use pruner::{Runner, Step, Task};

use crate::Result;

/// `task` with a dropped step that read from a service and made one of the `unanswered` requests.
pub(crate) fn with_look<'a>(task: &Task<'a>, unanswered: &[String]) -> Result<Option<Task<'a>>> {
    let Some(replayer) = task.replayer.as_ref().filter(|_| !unanswered.is_empty()) else {
        return Ok(None);
    };
    let is_dropped = |step: &&Step| task.program.steps.iter().all(|kept| kept.id != step.id);
    for step in task.recorded.iter().filter(is_dropped) {
        let mut look = step.clone();
        play(&mut look);
        let only_reads = look.runner == Runner::Download && !look.leaves_a_trace();
        if !(look.calls.are_played() && only_reads && look.worked()) {
            continue;
        }
        replayer.learn_calls(&task.program, vec![&mut look], &[])?;
        if look
            .calls
            .expected
            .iter()
            .any(|call| unanswered.contains(&call.request))
        {
            look.output = Output::Shown;
            let mut task = task.clone();
            let at = task.program.steps.partition_point(|kept| kept.id < look.id);
            task.program.steps.insert(at, look);
            return Ok(Some(task));
        }
    }
    Ok(None)
}
