//! `skillrec reject`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Result {
    Err(Error::new("`reject` is not built yet"))
}
