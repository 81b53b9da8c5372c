//! A text as its difference from another, so that a case spells out only the lines that change.
//!
//! `@ 12` says where in the old text the next lines apply. `-` leads a line that goes, and `+` one that comes.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// Past a deadline it is still right, but no longer the shortest.
pub(super) fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Instant::now() + Duration::from_secs(2);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

/// `None` where `new` is as easy to read whole.
pub(super) fn between(old: &str, new: &str) -> Option<String> {
    const SHORT: usize = 120;
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split('\n')));
    let (mut diff, mut at) = (String::new(), 0);
    for operation in operations(&old_lines, &new_lines) {
        let (gone, come) = (
            operation.old_range().len(),
            &new_lines[operation.new_range()],
        );
        if operation.tag() != DiffTag::Equal {
            diff += &format!("@ {}\n", at + 1);
            diff.extend(
                old_lines[at..at + gone]
                    .iter()
                    .flat_map(|line| ["-", line, "\n"]),
            );
            diff.extend(come.iter().flat_map(|line| ["+", line, "\n"]));
        }
        at += gone;
    }
    (new.len() > SHORT && diff.len() < new.len()).then_some(diff)
}

/// The error says which line of the diff does not fit.
pub(super) fn apply(old: &str, diff: &str) -> Result<String, String> {
    let (old, mut new, mut at) = (Vec::from_iter(old.split('\n')), Vec::new(), 0);
    for line in diff.lines() {
        let place = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
        let misfit = || format!("the line `{line}` does not fit the start state's file");
        match line.split_at_checked(1).ok_or_else(misfit)? {
            ("@", number) => {
                let passed = place(number)
                    .and_then(|next| old.get(at..next))
                    .ok_or_else(misfit)?;
                new.extend(passed);
                at += passed.len();
            }
            ("-", gone) if old.get(at) == Some(&gone) => at += 1,
            ("+", come) => new.push(come),
            _ => return Err(misfit()),
        }
    }
    new.extend(&old[at..]);
    Ok(new.join("\n"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_the_changed_lines_are_spelled_out_and_a_misfit_is_refused() {
        let text = |version: &str| format!("{}version = {version}\nend\n", "a line\n".repeat(30));
        let diff = between(&text("1"), &text("2")).unwrap();
        assert_eq!(diff, "@ 31\n-version = 1\n+version = 2\n");
        assert!(
            apply(&text("3"), &diff)
                .unwrap_err()
                .contains("`-version = 1`")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_diff_gives_the_new_text(old in "[ab+@\n-]{0,20}", new in "[ab+@\n-]{0,20}", at in 0..40_usize) {
            let within = |text: &str| format!("{}{text}{}", "same\n".repeat(at), "\nsame".repeat(39 - at));
            let diff = between(&within(&old), &within(&new)).unwrap();
            prop_assert_eq!(apply(&within(&old), &diff), Ok(within(&new)));
        }

        #[test]
        fn any_diff_is_applied_or_refused(diff in "([-+@é] ?[0-9a]{0,2}\n){0,6}") {
            _ = apply("a\n\na", &diff);
        }
    }
}
