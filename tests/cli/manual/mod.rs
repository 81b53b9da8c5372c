//! What the manual and the help promise, tried on the real binary.

mod guides;
mod help;
mod output;
