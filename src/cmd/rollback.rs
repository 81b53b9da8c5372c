//! `skillrec rollback`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Result {
    Err(Error::new("`rollback` is not built yet"))
}
