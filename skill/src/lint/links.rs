//! What SKILL.md's body sends an agent to: the files that it names, and the commands that run as it loads.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Parser, Tag};
use regex::Regex;

use super::{Finding, MOST_PER_FILE, Rule, Text, pattern};

const BUNDLE_FOLDERS: [&str; 3] = ["scripts/", "references/", "assets/"];

static BUNDLED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:scripts|references|assets)/[-./_0-9A-Za-z]*[0-9A-Za-z]\.[A-Za-z][0-9A-Za-z]{0,4}\b",
    )
});
/// Claude Code runs these: `!` before inline code, or a fence opened with `!`.
static LOAD_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"!`[^`\n]+`|```!"));

pub(super) fn check(
    folder: &Path,
    main: &Text,
    body_start: usize,
    others: &[Text],
) -> Vec<Finding> {
    let body = &main.content[body_start..];
    let mut seen = HashSet::new();
    let named = links(body)
        .into_iter()
        .chain(mentions(body, folder, others));
    let missing = named.filter(|named| {
        seen.insert(named.path.clone())
            && !named.path.contains("/filename.")
            && !exists(folder, &named.path)
    });
    let mut findings = Vec::new();
    for Named {
        offset,
        path,
        surely_bundled,
    } in missing.take(MOST_PER_FILE)
    {
        let (message, remedy) = (
            format!("`{path}` is not in the skill"),
            "add the file, or fix the path",
        );
        findings.push(
            main.finding(Rule::MISSING_FILE, body_start + offset, message, remedy)
                .error_if(surely_bundled),
        );
    }
    let starts_word = |at: usize| {
        body[..at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    };
    for command in LOAD_COMMAND
        .find_iter(body)
        .filter(|found| starts_word(found.start()))
        .take(MOST_PER_FILE)
    {
        let message =
            "Claude Code runs this command when it loads the skill, before anyone is asked";
        findings.push(main.finding(
            Rule::RUNS_AT_LOAD,
            body_start + command.start(),
            message,
            "make it a step of the skill",
        ));
    }
    findings
}

struct Named {
    offset: usize,
    path: String,
    /// False if the path may be one in the project that the skill works on.
    surely_bundled: bool,
}

/// The relative targets of links and images. Those in code are examples, and Markdown does not count them.
fn links(body: &str) -> Vec<Named> {
    if !body.contains("](") && !body.contains("]:") {
        return Vec::new();
    }
    let named = |(event, range): (Event, std::ops::Range<usize>)| {
        let Event::Start(
            Tag::Link {
                dest_url,
                link_type,
                ..
            }
            | Tag::Image {
                dest_url,
                link_type,
                ..
            },
        ) = event
        else {
            return None;
        };
        let path = percent_decoded(dest_url.split(['#', '?']).next()?.trim_start_matches("./"));
        let is_placeholder = path.contains([':', '{', '<', '$', '*', '['])
            || (!path.contains('.') && !path.ends_with('/'))
            || path.ends_with("...");
        let surely_bundled = BUNDLE_FOLDERS.iter().any(|folder| path.starts_with(folder));
        let is_relative = link_type != LinkType::Email && !path.starts_with(['/', '~']);
        (is_relative && !is_placeholder).then_some(Named {
            offset: range.start,
            path,
            surely_bundled,
        })
    };
    Parser::new(body)
        .into_offset_iter()
        .filter_map(named)
        .collect()
}

/// Paths such as `scripts/x.sh` anywhere in the text, alone or after something that stands for the skill's folder.
fn mentions<'a>(
    body: &'a str,
    folder: &'a Path,
    others: &'a [Text],
) -> impl Iterator<Item = Named> + 'a {
    let script = others
        .iter()
        .find(|file| file.path == Path::new("scripts/run.sh"));
    let installed = format!(
        "/skills/{}/",
        super::folder_name(folder)
            .to_lowercase()
            .replace(['_', '-'], "")
    );
    BUNDLED_PATH.find_iter(body).filter_map(move |found| {
        let before =
            &body[body.ceil_char_boundary(found.start().saturating_sub(60))..found.start()];
        let prefix = before
            .rsplit(|c: char| c.is_whitespace() || "`'(=[*".contains(c))
            .next()
            .unwrap_or_default();
        let prefix = prefix
            .to_lowercase()
            .replace(['"', '$', '{', '}', '<', '>', '_', '-'], "");
        let path = found.as_str();
        let surely_bundled = [
            "skillfolder/",
            "skilldir/",
            "skillroot/",
            "skillpath/",
            &installed,
        ]
        .iter()
        .any(|own| prefix.ends_with(own));
        // A path that the skill's own script works on is the project's; so is one in a folder that the skill lacks.
        let may_be_bundled = || {
            let lies_in_project = script.is_some_and(|script| script.content.contains(path));
            let is_bare = matches!(prefix.as_str(), "" | "./" | "basedir/");
            is_bare
                && (others.is_empty()
                    || path
                        .split('/')
                        .next()
                        .is_some_and(|top| folder.join(top).is_dir()))
                && !lies_in_project
                && !lies_nearby(folder, path, &body[..found.start()])
        };
        (surely_bundled || may_be_bundled()).then(|| Named {
            offset: found.start(),
            path: path.to_owned(),
            surely_bundled,
        })
    })
}

/// Whether the path is one in the plugin around the skill, or in a neighbour that the text has just named.
fn lies_nearby(folder: &Path, path: &str, before: &str) -> bool {
    let recent = &before[before.ceil_char_boundary(before.len().saturating_sub(200))..];
    let names = recent
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .filter(|word| word.contains('-'));
    exists(folder, path)
        || names
            .chain([".."])
            .any(|name| exists(&folder.join("..").join(name), path))
}

fn exists(folder: &Path, path: &str) -> bool {
    folder.join(path).exists()
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
        {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
