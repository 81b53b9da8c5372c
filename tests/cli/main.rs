//! Whole-program tests: the real binary, real shells in a real PTY, real sandboxes.

mod agents;
mod compatibility;
mod draft;
mod import;
mod library;
mod manual;
mod model;
mod record;
mod review;
mod sandbox;
mod secrets;
mod services;
mod snapshots;
mod support;
mod verify;
