//! The occasions. Each kind makes its start states and its expectations from the task alone.

mod bystanders;
mod failure;
mod grown;
mod near_misses;
mod next_time;
mod other_data;
mod other_value;
mod real;
mod recorded;
mod renamed;
mod swapped;

use rayon::prelude::*;

pub use real::Real;
pub(crate) use recorded::recorded;

use crate::Result;
use crate::occasion::Tried;
use crate::runs::Judge;

type Kind = fn(&Judge) -> Result<Vec<Tried>>;

/// Tries the skill on all but the recorded occasion. The flag says whether there was time for that.
pub(crate) fn others(judge: &Judge, reals: &[Real]) -> Result<(Vec<Tried>, bool)> {
    let kinds: [Kind; 8] = [
        renamed::tries,
        next_time::tries,
        other_data::tries,
        grown::tries,
        near_misses::tries,
        bystanders::tries,
        failure::tries,
        recorded::guards,
    ];
    let if_time = |kind: &Kind| judge.has_time().then(|| kind(judge)).transpose();
    let by_kind: Vec<Option<Vec<Tried>>> = kinds.par_iter().map(if_time).collect::<Result<_>>()?;
    let had_time = by_kind.iter().all(Option::is_some);
    let mut tried: Vec<Tried> = by_kind.into_iter().flatten().flatten().collect();
    let real = reals.par_iter().map(|real| real.tried(judge));
    tried.extend(real.collect::<Result<Vec<_>>>()?);
    tried.extend(other_value::tries(judge, &tried)?);
    Ok((tried, had_time))
}
