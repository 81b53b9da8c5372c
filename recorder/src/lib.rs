//! Recording a shell and importing transcripts. Internal to skillrec: no stable interface.

pub mod import;
pub mod redact;
