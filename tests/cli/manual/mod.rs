//! What the manual and the help promise, tried on the real binary.

mod first_skill;
mod help;
mod output;
