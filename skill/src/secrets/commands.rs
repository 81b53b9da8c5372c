//! Secrets that are arguments of a command, or fields of a credentials file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{self, Name};
use super::{Candidate, Source, built_in, values};

pub(super) struct Place {
    variable: &'static str,
    /// Ends where the secret starts. `…` stands for other words of the same command.
    before: &'static str,
    /// Holds the password `hunter`.
    #[cfg(test)]
    pub example: &'static str,
}

macro_rules! places {
    ($($variable:literal, $before:literal, $example:literal;)*) => {
        &[$(Place { variable: $variable, before: $before, #[cfg(test)] example: $example }),*]
    };
}

/// Short flags mean something else to every program, so they count only after these.
pub(super) const PLACES: &[Place] = places! {
    "MYSQL_PWD", r"\b(?:mysql|mariadb)[\w-]*… -p", "mysqldump -u root -phunter shop";
    "SSHPASS", r"\bsshpass +-p *", "sshpass -p hunter ssh -p 22 host";
    "REDIS_PASSWORD", r"\bredis-cli… -a +", "redis-cli -h cache -a hunter ping";
    "PASSWORD", r"\b(?:(?:docker|podman|helm registry|az|oc) +login|mongo\w*)… -p +", "docker login -u me -p hunter";
    "HTTP_PASSWORD", r#"\b(?:curl|https?)\b… (?:-[a-zA-Z]*u *|-a +|--(?:user|auth)[ =])["']?[^\s:"'/]*:"#,
        "curl -su 'me:hunter' localhost";
    "ARCHIVE_PASSWORD", r"\b(?:un)?zip\b… -P +", "zip -r -P hunter a.zip a";
    "ARCHIVE_PASSWORD", r"\b(?:7z[az]?|rar|unrar)\b… -p", "7z a -phunter a.7z a";
    "PASSPHRASE", r#"\bopenssl\b… (?:-pass\w* +["']?pass:|-k +)"#, "openssl enc -pass pass:hunter -in a";
    "PASSPHRASE", r"\bssh-keygen\b… -N +", "ssh-keygen -t ed25519 -N hunter -f id";
    "PASSWORD", r"\bkeytool\b… -(?:store|key)pass +", "keytool -list -storepass hunter";
    "PASSWORD", r"\bhtpasswd +-\w*b\w* +\S+ +\S+ +", "htpasswd -cb users me hunter";
    "DB_PASSWORD", r"(?i)\b(?:identified +by|(?:user|role) +\S+ +(?:with +)?(?:login +|encrypted +)*password) +",
        "psql -c \"ALTER USER me WITH PASSWORD 'hunter'\"";
};

pub(super) fn arguments(text: &[u8], source: Source, candidates: &mut Vec<Candidate>) {
    match source {
        Source::Command => typed(text, candidates),
        Source::Credentials => fields(text, candidates),
        Source::Text | Source::Binary => {}
    }
}

fn typed(text: &[u8], candidates: &mut Vec<Candidate>) {
    static BEFORE: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        PLACES.iter().map(|place| built_in(&place.before.replace('…', r"(?:[^|;&\n]|\\\n)*?"))).collect()
    });
    // A long flag; fish's `set`; `aws configure set`, `npm config set`, `gh secret set NAME --body`.
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"(?:\B(--[\w-]+)|\b(?:set|setenv)(?: +-[\w-]+)* +(?:\S*:)?([\w.-]+)(?: +(?:--body|-b))?)\b")
    });
    static PIPED: LazyLock<Regex> = LazyLock::new(|| {
        built_in(
            r"\b(echo +(?:-n +)?|printf +(?:\S*%s\S* +)?)[^|;&\n]+\|[^|;&\n]*(?:--password-stdin|--with-token|sudo +-S)",
        )
    });
    static LOGIN: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"(?:^|[\s"'=])[\w.-]+:([^\s/@"']+)@([A-Za-z][\w.-]*)"#));

    let mut add = |range: Option<Range<usize>>, class: Name, variable: String| {
        let Some(range) = range else { return };
        let value = String::from_utf8_lossy(&text[range.clone()]);
        if values::is_literal(&value) {
            candidates.push(Candidate {
                convincing: values::suits(class, &value),
                range,
                kind: "named secret",
                variable,
            });
        }
    };
    for (place, before) in PLACES.iter().zip(&*BEFORE) {
        for found in before.find_iter(text) {
            add(word(text, found.end(), found.end()), Name::Secret, place.variable.to_owned());
        }
    }
    for found in NAMED.captures_iter(text) {
        let Some(name) = found.get(1).or(found.get(2)) else { continue };
        let (name, end) = (String::from_utf8_lossy(name.as_bytes()), found.get_match().end());
        let (class, gap) =
            (as_flag(&name, names::classify(&name)), text[end..].iter().take_while(|&&byte| byte == b' ').count());
        if gap > 0 && class != Name::Ordinary {
            add(word(text, end + gap, end + gap), class, names::variable(&name));
        }
    }
    for printer in PIPED.captures_iter(text).filter_map(|found| found.get(1)) {
        add(word(text, printer.end(), printer.end()), Name::Secret, "PASSWORD".to_owned());
    }
    // `user:password@host` without a scheme, but not `image:tag@sha256:…`.
    for found in LOGIN.captures_iter(text).filter(|found| !found[2].starts_with(b"sha") && &found[2] != b"latest") {
        add(found.get(1).map(|password| password.range()), Name::Doubtful, "URL_PASSWORD".to_owned());
    }
}

/// `--secret` mostly takes the name of one.
pub(super) fn as_flag(name: &str, class: Name) -> Name {
    if name == "--secret" { Name::Doubtful } else { class }
}

fn fields(text: &[u8], candidates: &mut Vec<Candidate>) {
    // `.netrc`, `.pgpass`, and a random value under any name.
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        built_in(concat!(
            r"(?mR)^[ \t]*(?:(?:machine|default|login)\b.*[ \t])?password[ \t]+([^\s=]\S*)",
            r"|^[^\s:=#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+)$",
            r#"|^(?:export +)?(\w+)=["']?([\w+/=-]{24,})["']?$"#,
        ))
    });
    for found in FIELD.captures_iter(text) {
        let Some(secret) = found.get(1).or(found.get(2)).or(found.get(4)) else { continue };
        let value = String::from_utf8_lossy(secret.as_bytes());
        let (variable, convincing) = match found.get(3).map(|name| String::from_utf8_lossy(name.as_bytes())) {
            Some(name) => (names::variable(&name), values::suits(Name::Key, &value) && !value.starts_with('/')),
            None => ("PASSWORD".to_owned(), !values::is_default_password(secret.as_bytes())),
        };
        if values::is_literal(&value) {
            candidates.push(Candidate { range: secret.range(), kind: "named secret", variable, convincing });
        }
    }
}

/// The shell word at `from`, whose name starts at `name`. Plain quotes are left out, and a word with an expansion is
/// none: it refers to a secret and does not hold it.
pub(super) fn word(text: &[u8], name: usize, from: usize) -> Option<Range<usize>> {
    const LONGEST_WORD: usize = 8192;
    const FARTHEST_QUOTE: usize = 1024;
    let line = text[from.saturating_sub(FARTHEST_QUOTE)..from].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let outer = line.iter().fold(None, |open, &byte| match open {
        None if byte == b'"' || byte == b'\'' => Some(byte),
        Some(quote) if quote == byte => None,
        _ => open,
    });
    // In `sed 's/PASSWORD=old/PASSWORD=new/'` the delimiter ends it.
    let delimiter =
        text[..name].iter().rev().find(|&&byte| byte != b'^').filter(|byte| name < from && b"/|#".contains(byte));
    let rest = &text[from..text.len().min(from + LONGEST_WORD)];
    let (mut length, mut open, mut quotes) = (0, None, 0);
    while let Some(&byte) = rest.get(length) {
        let is_literal = open.or(outer) == Some(b'\'') && outer != Some(b'"');
        let next = rest.get(length + 1).copied().unwrap_or(b' ');
        match (byte, open) {
            (b'\\', _) if !is_literal && (outer.is_none() || next == b'$') => length += 1,
            (b'`', _) if !is_literal => return None,
            (b'$', _) if !is_literal && (next.is_ascii_alphanumeric() || b"_{(".contains(&next)) => return None,
            (_, Some(quote)) if byte == quote => open = None,
            (_, Some(_)) => {}
            _ if Some(byte) == outer || Some(&byte) == delimiter || byte.is_ascii_whitespace() => break,
            (b'"' | b'\'', None) => (open, quotes) = (Some(byte), quotes + 1),
            (b';' | b'&' | b'\\', None) => break,
            (b'|' | b'<' | b'>' | b'(' | b')', None) if outer.is_none() => break,
            _ => {}
        }
        length += 1;
    }
    let word = &rest[..length.min(rest.len())];
    match word {
        _ if open.is_some() => None,
        [first @ (b'"' | b'\''), .., last] if first == last && quotes == 1 => Some(from + 1..from + word.len() - 1),
        _ => Some(from..from + word.len()),
    }
}
