//! Runs the finder over `corpus.txt`.

use std::path::Path;

use super::{Finder, Source};

const MARKS: [(&str, &str); 6] = [
    ("@P", "Rk27vTq9Lw53nB"),
    ("@M", "Winter2019!mill"),
    ("@T", "q8Zt3LmV0xRb71KcYw94NdHs26Jf"),
    ("@H", "7be19c04d5a3f8622e90b1c7a4d83f56"),
    ("@B", "c2hvcDpXM3I5dEt4MjdMcTA0WnZCbjgx+Hd3/Qm5Tg0="),
    ("@W", "purple kettle marches sideways"),
];

/// Each form's heading, and its text with the marks left in.
fn forms() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("corpus.txt")
        .split("\n== ")
        .skip(1)
        .filter_map(|form| form.split_once('\n'))
}

/// The text with its secrets cut out.
fn redacted(heading: &str, text: &str) -> String {
    let source = match heading {
        "$" => Source::Command,
        ">" => Source::Text,
        name => Source::of_file(Path::new(name), text.as_bytes()),
    };
    let mut text = text.to_owned();
    for found in Finder::default()
        .find(text.as_bytes(), source)
        .into_iter()
        .rev()
    {
        text.replace_range(found.range, "…");
    }
    text
}

#[test]
fn no_form_leaks_and_the_text_around_each_secret_stays() {
    let (mut count, mut wrong) = (0, Vec::new());
    for (heading, form) in forms() {
        let Some((mark, secret)) = MARKS.iter().find(|(mark, _)| form.contains(mark)) else {
            continue;
        };
        count += 1;
        for line_end in ["\n", "\r\n"]
            .into_iter()
            .filter(|line_end| heading != "$" || *line_end == "\n")
        {
            let form = format!("{form}\n").replace('\n', line_end);
            let left = redacted(heading, &form.replace(mark, secret));
            // A prefix or suffix of the marked value may go with it.
            let (before, after) = form.split_once(mark).unwrap();
            let is_part = |c: char| c.is_alphanumeric() || "-%".contains(c);
            let is_exact = left.starts_with(before.trim_end_matches(is_part))
                && left.ends_with(after.trim_start_matches(is_part));
            if left.contains(&secret[..6])
                || left.contains(&secret[secret.len() - 4..])
                || !is_exact
            {
                wrong.push(format!("{heading}: {left:?}"));
                break;
            }
        }
    }
    assert!(
        count >= 116 && wrong.is_empty(),
        "{} of {count} forms:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}

#[test]
fn forms_without_a_secret_are_left_alone() {
    let harmless = forms().filter(|(_, form)| !MARKS.iter().any(|(mark, _)| form.contains(mark)));
    let changed: Vec<_> = harmless
        .map(|(heading, form)| redacted(heading, form))
        .filter(|left| left.contains('…'))
        .collect();
    assert_eq!(changed, [""; 0]);
}
