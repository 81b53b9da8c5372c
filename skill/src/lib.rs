//! The SKILL.md format, lint and the library. Internal to skillrec: no stable interface.

pub mod secrets;
