//! `verify --update`: takes what the script gives now as a case's expected result, once the user
//! has seen it.

use std::path::Path;

use verifier::{Report, cases};

use crate::error::Result;
use crate::output::verification as show;
use crate::ui::{self, note};

/// Offers each new result in `report`.
pub(super) fn offer(skill_dir: &Path, report: &Report, yes: bool) -> Result<()> {
    for (case, proposed) in report
        .cases
        .iter()
        .filter_map(|case| Some((case, case.proposed.as_ref()?)))
    {
        note!(
            "{}, case {}:",
            ui::paint(ui::BOLD, &report.name),
            ui::paint(ui::BOLD, &case.name)
        );
        show::mismatches(case, usize::MAX)
            .iter()
            .for_each(|line| note!("{line}"));
        for mask in proposed
            .masks()
            .iter()
            .filter(|mask| !case.masks.contains(mask))
        {
            note!("    would mask in {}", ui::text(&mask.to_string()));
        }
        if proposed.is_empty() {
            ui::warn(
                "the script changed nothing and printed nothing, which is no result to expect",
            );
        } else if cases::expects_inline(skill_dir, &case.name)? {
            ui::warn(
                "this case's `expect` stands in tests/cases.yaml, which skillrec does not rewrite",
            );
            ui::hint("edit it there, or remove it and update again");
        } else if yes || ui::confirm("Expect this result from now on?")? {
            cases::write_expected(skill_dir, &case.name, proposed)?;
            note!("updated the expected result of {}", ui::text(&case.name));
        }
    }
    Ok(())
}
