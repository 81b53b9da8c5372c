//! What every whole-program test stands on: a throwaway home and workspace, and a real terminal to type into.

mod terminal;
mod world;

pub(crate) use terminal::{Terminal, wait_until};
pub(crate) use world::{Ran, World};
