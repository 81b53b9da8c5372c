//! Shell histories. Apart from Atuin's, they hold commands and at most their times: no output,
//! status or folder.

pub(super) mod atuin;
pub(super) mod bash;
pub(super) mod fish;
mod listing;
pub(super) mod zsh;

use jiff::Timestamp;

use crate::Step;

fn step(command: &str, epoch: Option<&str>) -> Step {
    let started = epoch.and_then(|epoch| Timestamp::from_second(epoch.trim().parse().ok()?).ok());
    Step {
        command: Some(command.trim().to_owned()),
        started,
        ..Step::default()
    }
}
