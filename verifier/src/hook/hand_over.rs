//! A script that ends with status 4 hands over to the agent, whom a replay plays.

use crate::cases::Case;
use crate::replay::{End, Run};

const STATUS: i32 = 4;

/// Bash that runs `call`, a line that calls the script, and goes on after each of the case's hand-overs.
pub(crate) fn with_agent(call: &str, case: &Case) -> String {
    match case.hand_overs().count() {
        0 => call.to_owned(),
        turns => format!(
            "skillrec_call() ( {} \"$@\"\n)\nskillrec_turns={turns}\n{}",
            call.trim_end(),
            include_str!("hand_over.sh")
        ),
    }
}

/// The task of each hand-over in `run`, in order. Nobody did the last one if the run ended there.
pub fn handed_over(run: &Run) -> Vec<String> {
    let played = (1..).map_while(|turn| run.notes.get(&format!("hand-over.{turn}")));
    let last = Some(&run.stdout).filter(|_| run.end == End::Exited(STATUS));
    played.chain(last).filter_map(|said| task(said)).collect()
}

fn task(said: &[u8]) -> Option<String> {
    let mut lines = said.split(|&byte| byte == b'\n').rev();
    let parsed = |json| serde_json::from_slice::<serde_json::Value>(json).ok();
    let task = |json| Some(parsed(json)?["task"].as_str()?.to_owned());
    task(said).or_else(|| lines.find_map(task))
}
