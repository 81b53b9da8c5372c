//! Where things are kept, and what the user chose in `skillrec.toml` and the environment.
