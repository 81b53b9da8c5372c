//! The model as a tester. Replay proves a skill's script; this tests its words.

mod doing;
mod evals;
mod rate;
mod results;
mod triggering;
mod tuning;

use std::path::PathBuf;

use common::Hint;
use common::version::Newer;
use model::Fault;

pub use doing::{Arm, Doing, Task, Trial};
pub use evals::{prompt, rivals_queries, triggers};
pub use prompts::model::Listed;
pub use rate::Rate;
pub use results::{Results, Standing};
pub use triggering::{Choice, Trigger, Triggering};
pub use tuning::{Score, Tuner, Tuning};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing could be measured. A model that does badly is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the model could not be asked: {0}")]
    Model(model::Error),
    #[error(transparent)]
    Verifier(#[from] verifier::Error),
    #[error("{} cannot be used: {why}", file.display())]
    Evals { file: PathBuf, why: String },
    #[error("the results in {} cannot be used: {why}", file.display())]
    Results { file: PathBuf, why: String },
    #[error("the results in {} cannot be used", file.display())]
    Newer { file: PathBuf, source: Newer },
    #[error("no trial could be judged: {0}")]
    Unjudgeable(String),
    #[error("tuning needs two queries that should trigger the skill and two that should not")]
    TooFewQueries,
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Model(error) => return error.hint(),
            Self::Verifier(error) => return error.hint(),
            Self::Evals { .. } => {
                "fix the file, or draft the skill again with `skillrec draft NAME --force`"
            }
            Self::Results { .. } => "move the file away, and run `skillrec eval` again",
            Self::Newer { source, .. } => return source.hint(),
            Self::TooFewQueries => "add some to evals/triggers.json",
            Self::Unjudgeable(_) => {
                "get `skillrec verify` to match first, or pass `--only triggering`"
            }
        };
        Some(hint.to_owned())
    }
}

/// Tells a model's own shortfall, which counts against it, from a fault of the service, which ends
/// the run.
fn own_fault<T>(asked: Result<T, model::Error>) -> Result<Result<T, Fault>> {
    match asked {
        Ok(reply) => Ok(Ok(reply)),
        Err(model::Error::Request(fault)) if fault.is_the_models() => Ok(Err(fault)),
        Err(error) => Err(Error::Model(error)),
    }
}
