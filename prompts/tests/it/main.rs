//! The runtime by itself: each test writes a small `run.sh`, and runs it in bash with real tools.

mod guards;
mod places;
mod project;
mod steps;
mod undo;
mod undo_properties;
