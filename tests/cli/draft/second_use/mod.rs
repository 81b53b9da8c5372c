//! Tasks, each recorded with its typos and dead ends, then done on other data from SKILL.md alone.

mod endpoint;
pub(crate) mod images;
pub(crate) mod release;
pub(crate) mod report;
pub(crate) mod runbook;
mod scaffold;
pub(crate) mod web_page;
