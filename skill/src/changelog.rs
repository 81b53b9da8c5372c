//! A skill's own CHANGELOG.md, newest entry first.

use jiff::Timestamp;
use semver::Version;

/// The `old` changelog, if any, with an entry above its other entries. Each of `items` becomes one line of plain text.
pub fn add(old: Option<&str>, version: &Version, when: Timestamp, items: &[String]) -> String {
    let date = when.strftime("%F");
    let old = old
        .filter(|old| !old.trim().is_empty())
        .unwrap_or("# Changelog\n");
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (title, entries) = old.split_at(if old.starts_with("## ") {
        0
    } else {
        old.find("\n## ").unwrap_or(old.len())
    });
    let items: Vec<String> = items
        .iter()
        .map(|item| format!("- {}", plain(item)))
        .collect();
    let parts = [
        title.trim_end(),
        &format!("## {version} ({date})"),
        &items.join(end),
        entries.trim(),
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(&end.repeat(2))
        + end
}

fn plain(text: &str) -> String {
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|w| !w.is_empty())
        .collect();
    words.join(" ").replace('<', "\\<").replace('[', "\\[")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_go_on_top_and_stay_text() {
        let date = "2026-12-01T09:30:00Z".parse().unwrap();
        let first = add(None, &Version::new(1, 0, 0), date, &["First".into()]);
        let second = add(
            Some(&first),
            &Version::new(1, 1, 0),
            date,
            &["a\n## b <i>".into()],
        );
        assert_eq!(
            second,
            "# Changelog\n\n## 1.1.0 (2026-12-01)\n\n- a ## b \\<i>\n\n## 1.0.0 (2026-12-01)\n\n- First\n"
        );
    }
}
