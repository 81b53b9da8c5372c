//! A task and a skill's folder in; findings and test cases out. Internal to skillrec: no stable interface.

pub mod forms;
