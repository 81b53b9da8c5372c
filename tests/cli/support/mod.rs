//! What every whole-program test stands on: a throwaway home and workspace, and a real terminal to type into.

mod process;
mod terminal;
mod world;

pub(crate) use process::has_ended;
pub(crate) use terminal::{Terminal, wait_until};
pub(crate) use world::{Ran, World};
