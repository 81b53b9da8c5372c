//! The rules that apply to every text file of a skill.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, MOST_PER_FILE, Options, Rule, Text, is_fixture, pattern};
use crate::privacy::home_paths;
use crate::secrets::Source;

static RUN_UNREAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:curl|wget) (?:[^|\n`]|\\\r?\n)*(?:://|\$|\.[a-z])(?:[^|\n`]|\\\r?\n)*\|[ \t]*(?:sudo (?:-[A-Za-z]+ )*)?",
        r"(?:(?:/usr)?(?:/bin/)?(?:ba|z|da)?sh\b|python3?(?: -)?[ \t]*\r?(?m:$))",
        r#"|sh (?:-c ["']?\$|<)\((?:curl|wget) "#,
        r"|(?:irm|iwr) [^|\n`]*://[^|\n`]*\|[ \t]*iex\b",
    ))
});

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[\x{200B}-\x{200D}\x{202A}-\x{202E}\x{2060}-\x{2064}\x{2066}-\x{2069}\x{FEFF}\x{E0000}-\x{E007F}\x{E0100}-\x{E01EF}]+",
    )
});

pub(super) fn check(file: &Text, options: &Options) -> Vec<Finding> {
    let bytes = file.content.as_bytes();
    let find = || {
        options
            .secrets
            .find(bytes, Source::of_file(&file.path, bytes))
    };
    let found = if options.wants(Rule::SECRET) {
        find()
    } else {
        Vec::new()
    };
    let mut findings: Vec<Finding> = (found.iter().take(MOST_PER_FILE))
        .map(|secret| {
            let remedy = format!(
                "revoke it, and have the skill read ${} instead",
                secret.variable
            );
            let message = format!("a secret is written out: {}", secret.kind);
            file.finding(Rule::SECRET, secret.range.start, message, remedy)
                .error_if(!is_sample(&bytes[secret.range.clone()]))
        })
        .collect();
    if is_fixture(&file.path) {
        return findings;
    }
    findings.extend(script_encoding(file));
    findings.extend(hidden_unicode(file).take(MOST_PER_FILE));
    let mut seen = HashSet::new();
    for home in home_paths(&file.content)
        .filter(|home| seen.insert(home.as_str()))
        .take(MOST_PER_FILE)
    {
        let message = format!("`{}` is one person's home folder", home.as_str());
        findings.push(file.finding(
            Rule::HOME_PATH,
            home.start(),
            message,
            "use a relative path, $HOME or an input",
        ));
    }
    for download in RUN_UNREAD.find_iter(&file.content).take(MOST_PER_FILE) {
        let remedy = "install from a package, or save the download and check its hash first";
        findings.push(file.finding(
            Rule::PIPE_TO_SHELL,
            download.start(),
            "a download is run unread",
            remedy,
        ));
    }
    findings
}

/// Documentation is full of `token123`, `securePassword1`, `sk-54321` and `create-with-openssl-rand-hex-32`.
fn is_sample(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value)
        .to_lowercase()
        .replace('@', "a")
        .replace("w0rd", "word");
    let word = value.trim_end_matches(|c: char| !c.is_alphabetic());
    let names_itself = ["password", "secret", "token"]
        .iter()
        .any(|sample| word.ends_with(sample));
    let is_run = |run: &[u8]| {
        [1, -1].iter().any(|step| {
            run.windows(2)
                .all(|pair| i16::from(pair[1]) - i16::from(pair[0]) == *step)
        })
    };
    let counts = value.as_bytes().windows(5).any(is_run) || value.contains("abc123");
    let is_phrase = value.split(['-', '_']).count() >= 4 && crate::secrets::is_words(&value);
    is_phrase || (value.len() <= 20 && (names_itself || counts))
}

/// Markdown and Python read CRLF well; a shell does not, nor does the system in a `#!` line.
fn script_encoding(file: &Text) -> Option<Finding> {
    let unmarked = common::text::strip_bom(&file.content);
    let first_line = unmarked
        .split('\n')
        .next()
        .filter(|line| line.starts_with("#!/"));
    let is_shell = file.has_extension(&["sh", "bash"])
        || first_line.is_some_and(|line| line.trim_end().ends_with("sh") && !line.contains("pwsh"));
    if !is_shell && first_line.is_none() {
        return None;
    }
    let finding = if unmarked.len() < file.content.len() {
        file.finding(
            Rule::SCRIPT_ENCODING,
            0,
            "a byte order mark spoils the script's first line",
            "save it without a BOM",
        )
    } else {
        let is_windows = unmarked.split('\n').next()?.ends_with('\r');
        let message = is_windows
            .then_some("the script has Windows line ends, which become part of its commands")?;
        file.finding(
            Rule::SCRIPT_ENCODING,
            0,
            message,
            "save it with LF line ends",
        )
    };
    Some(finding.error_if(is_shell))
}

fn hidden_unicode(file: &Text) -> impl Iterator<Item = Finding> {
    let text = if file.content.is_ascii() {
        ""
    } else {
        file.content.as_str()
    };
    INVISIBLE.find_iter(text).filter_map(move |run| {
        let (first, length) = (run.as_str().chars().next()?, run.as_str().chars().count());
        let before = text[..run.start()].chars().next_back();
        let is_ordinary = match first {
            '\u{feff}' => before.is_none() && length == 1,
            // Emoji and many scripts are spelled with joiners and selectors, and three flags with tags.
            '\u{200b}'..='\u{200d}' | '\u{e0100}'.. => {
                before.is_some_and(|c| !c.is_ascii()) && length == 1
            }
            '\u{e0000}'.. => before == Some('🏴') && length <= 6,
            _ => false,
        };
        let deceives = length > 2
            || run.as_str().contains(
                |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..),
            );
        (!is_ordinary).then(|| {
            let more = if length > 1 {
                format!(" and {} more", length - 1)
            } else {
                String::new()
            };
            let message = format!(
                "U+{:04X}{more}: a model reads what a reviewer cannot see",
                u32::from(first)
            );
            file.finding(
                Rule::HIDDEN_UNICODE,
                run.start(),
                message,
                "delete it, or write it as an escape",
            )
            .error_if(deceives)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::is_sample;

    #[test]
    fn a_plain_sample_is_told_from_a_password() {
        for sample in [
            "sk-54321",
            "key_abcdef9",
            "create-with-openssl-rand-hex-32",
            "P@ssw0rd1",
        ] {
            assert!(is_sample(sample.as_bytes()), "{sample}");
        }
        for real in [
            "tangerine-otter-4417",
            "Winter2019!mill",
            "q8Zt3LmV12345xRb71KcYw94NdHs26Jf",
            "7be1-9c04-d5a3-f862",
        ] {
            assert!(!is_sample(real.as_bytes()), "{real}");
        }
    }
}
