//! Recordings made from other tools' files.
