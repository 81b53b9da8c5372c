//! Pruning, parameters, model clients and drafts. Internal to skillrec: no stable interface.

mod action;
mod assemble;
mod draft;
mod error;
mod generalise;
mod lab;
pub mod model;
mod outputs;
mod parameter;
mod plan;
mod prepare;
mod prerequisites;
mod programs;
pub mod prose;
mod prune;
pub mod rehearse;
pub mod report;
mod shell;
mod similarity;
mod study;
mod suite;
mod task;
mod writer;

pub use draft::Request;
pub use error::{Error, Result};
pub use plan::Plan;
pub use report::Report;

/// Is told, in a few words, what is being done.
pub type Progress<'a> = &'a dyn Fn(&str);
