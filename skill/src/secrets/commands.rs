//! Secrets that are arguments of a command, or fields of a credentials file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{self, Name};
use super::{Candidate, Source, built_in, values};

pub(super) struct Place {
    variable: &'static str,
    /// Ends where the secret starts. `…` stands for other words of the same command, after which the rest may repeat.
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
    "HTTP_PASSWORD", r#"\b(?:curl|https? )… (?:-[a-zA-Z]*u *|-a +|--(?:user|auth)[ =])["']?[^\s:"'/]*:"#,
        "curl -su 'me:hunter' localhost";
    "ARCHIVE_PASSWORD", r"\b(?:un)?zip\b… -P +", "zip -r -P hunter a.zip a";
    "ARCHIVE_PASSWORD", r"\b(?:7z[az]?|rar|unrar)\b… -p", "7z a -phunter a.7z a";
    "PASSPHRASE", r#"\bopenssl\b… (?:-pass\w* +["']?pass:|-k +)"#, "openssl enc -pass pass:hunter -in a";
    "PASSPHRASE", r"\bssh-keygen\b… -N +", "ssh-keygen -t ed25519 -N hunter -f id";
    "PASSWORD", r"\bkeytool\b… -(?:store|key)pass +", "keytool -list -storepass hunter";
    "PASSWORD", r"\bhtpasswd +-\w*b\w* +\S+ +\S+ +", "htpasswd -cb users me hunter";
    "DB_PASSWORD", r"\b(?:sqlcmd|bcp)\b… -P *", "sqlcmd -S db -U sa -P hunter";
    "DB_PASSWORD", r"\bsqlplus +(?:-\w+ +)*\w+/", "sqlplus shop/hunter";
    "LDAP_PASSWORD", r"\bldap[a-z]+\b… -w +", "ldapsearch -x -w hunter";
    "SMB_PASSWORD", r#"\b(?:smbclient|rpcclient)\b… -U +["']?[^\s%]+%"#, "smbclient //host/share -U me%hunter";
    "MQTT_PASSWORD", r"\bmosquitto_[ps]ub\b… -P +", "mosquitto_pub -u me -P hunter";
    "PASSWORD", r"\brabbitmqctl +(?:add_user|change_password) +\S+ +", "rabbitmqctl add_user me hunter";
    "VAULT_TOKEN", r"\bvault +login +", "vault login hunter";
    "PASSWORD", r"\bConvertTo-SecureString +(?:-String +)?", "ConvertTo-SecureString hunter -AsPlainText";
    "SECRET", r"\bcreate +secret\b… --from-literal[= ][\w.-]+=", "kubectl create secret generic a --from-literal=b=hunter";
    "DB_PASSWORD", r"\b(?i:identified +by|(?:user|role) +\S+ +(?:with +)?(?:login +|encrypted +)*password) +",
        "psql -c \"ALTER USER me WITH PASSWORD 'hunter'\"";
};

pub(super) fn arguments(text: &[u8], source: Source, candidates: &mut Vec<Candidate>) {
    match source {
        Source::Command => typed(text, candidates),
        Source::Credentials => fields(text, candidates),
        Source::Text => in_script(text, candidates),
        Source::KeyFile | Source::Binary => {}
    }
}

/// No command in a script is read further than this.
const LONGEST_COMMAND: usize = 4096;

/// The parts of a place before and after its `…`.
fn parts(place: &Place) -> (&'static str, Option<&'static str>) {
    place
        .before
        .split_once('…')
        .map_or((place.before, None), |(program, flag)| {
            (program, Some(flag))
        })
}

/// Where the command that goes on at `from` ends.
fn command_end(text: &[u8], from: usize) -> usize {
    let limit = text.len().min(from + LONGEST_COMMAND);
    let ends = |at: &usize| {
        !matches!(text[..=*at], [.., b'\\', b'\n'] | [.., b'\\', b'\r', b'\n'])
            && b"|;&\n".contains(&text[*at])
    };
    (from..limit).find(ends).unwrap_or(limit)
}

/// The words that a program takes as its password, each with the variable that should supply it.
fn passwords(text: &[u8]) -> Vec<(Range<usize>, &'static str)> {
    // The spellings of those that take any letter case would slow the search for all the others.
    static ANY: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let (any_case, exact): (Vec<_>, Vec<_>) = PLACES
            .iter()
            .map(|place| parts(place).0)
            .partition(|program| program.contains("(?i"));
        [exact, any_case].map(|programs| built_in(&programs.join("|")))
    });
    static EACH: LazyLock<Vec<(Regex, Option<Regex>)>> = LazyLock::new(|| {
        PLACES
            .iter()
            .map(parts)
            .map(|(program, flag)| (built_in(&format!("^(?:{program})$")), flag.map(built_in)))
            .collect()
    });
    static PIPED: LazyLock<Regex> = LazyLock::new(|| {
        let printer = r"echo +(?:-n +)?|printf +(?:\S*%s\S* +)?";
        built_in(&format!(
            r#"({printer})[^|;&\n]+\|[^|;&\n]*(?:--password-stdin|--with-token|sudo +-S)|(echo +["']?[\w.-]+:)[^|;&\n]+\|[^|;&\n]*chpasswd"#
        ))
    });
    let mut starts = Vec::new();
    for program in ANY.iter().flat_map(|any| any.find_iter(text)) {
        for (place, (_, flag)) in PLACES
            .iter()
            .zip(&*EACH)
            .filter(|(_, (own, _))| own.is_match(program.as_bytes()))
        {
            let Some(flag) = flag else {
                starts.push((program.end(), place.variable));
                continue;
            };
            // The program's pattern may have taken the blank before its first flag.
            let from = program.end() - 1;
            starts.extend(
                flag.find_iter(&text[from..command_end(text, from)])
                    .map(|flag| (from + flag.end(), place.variable)),
            );
        }
    }
    starts.extend(
        PIPED
            .captures_iter(text)
            .filter_map(|found| Some((found.get(1).or(found.get(2))?.end(), "PASSWORD"))),
    );
    let words = starts
        .into_iter()
        .filter_map(|(start, variable)| Some((word(text, start, start)?, variable)));
    words
        .filter(|(range, _)| values::is_literal(&String::from_utf8_lossy(&text[range.clone()])))
        .collect()
}

/// In a script, a Makefile or a manual, the word after a password flag must look like a password too.
fn in_script(text: &[u8], candidates: &mut Vec<Candidate>) {
    for (range, variable) in passwords(text) {
        let value = String::from_utf8_lossy(&text[range.clone()]);
        // `identified by` is English too, but SQL quotes the password.
        let is_prose = text[..range.start].ends_with(b"identified by ");
        let is_password = (values::is_mixed(&value) && !value.contains(['=', '/']))
            || values::is_generated(&value);
        candidates.push(Candidate {
            range,
            kind: "password of a command",
            variable: variable.to_owned(),
            convincing: is_password && !is_prose,
        });
    }
}

fn typed(text: &[u8], candidates: &mut Vec<Candidate>) {
    // A long flag; fish's `set`; `aws configure set`, `npm config set`, `gh secret set NAME --body`.
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        built_in(
            r"(?:\B(--[\w-]+)|\b(?:set|setenv)(?: +-[\w-]+)* +(?:\S*:)?([\w.-]+)(?: +(?:--body|-b))?)\b",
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
    for (range, variable) in passwords(text) {
        add(Some(range), Name::Secret, variable.to_owned());
    }
    for found in NAMED.captures_iter(text) {
        let Some(name) = found.get(1).or(found.get(2)) else {
            continue;
        };
        let (name, end) = (
            String::from_utf8_lossy(name.as_bytes()),
            found.get_match().end(),
        );
        let is_gap = |at: &usize| {
            matches!(text[*at..], [b' ', ..] | [b'\\', b'\n', ..])
                || text[..=*at].ends_with(b"\\\n")
        };
        let (class, gap) = (
            as_flag(&name, names::classify(&name)),
            (end..text.len()).take_while(is_gap).count(),
        );
        if gap > 0 && class != Name::Ordinary {
            add(
                word(text, end + gap, end + gap),
                class,
                names::variable(&name),
            );
        }
    }
    // `user:password@host` without a scheme, but not `image:tag@sha256:…`.
    for found in LOGIN
        .captures_iter(text)
        .filter(|found| !found[2].starts_with(b"sha") && &found[2] != b"latest")
    {
        add(
            found.get(1).map(|password| password.range()),
            Name::Doubtful,
            "URL_PASSWORD".to_owned(),
        );
    }
}

/// `--secret` mostly takes the name of one.
pub(super) fn as_flag(name: &str, class: Name) -> Name {
    if name == "--secret" {
        Name::Doubtful
    } else {
        class
    }
}

fn fields(text: &[u8], candidates: &mut Vec<Candidate>) {
    // `.netrc`, `.pgpass`, and a random value under any name.
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        built_in(concat!(
            r"(?mR)^[ \t]*(?:(?:machine|default|login)\b.*[ \t])?password[ \t]+([^\s=]\S*)",
            r"|^[^\s:=#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+)$",
            r#"|^[ \t]*(?:export +)?"?(\w+)"? ?[=:] ?["']?([\w+/=-]{24,})["']?,?$"#,
        ))
    });
    for found in FIELD.captures_iter(text) {
        let Some(secret) = found.get(1).or(found.get(2)).or(found.get(4)) else {
            continue;
        };
        let value = String::from_utf8_lossy(secret.as_bytes());
        let (variable, convincing) = match found
            .get(3)
            .map(|name| String::from_utf8_lossy(name.as_bytes()))
        {
            Some(name) => (
                names::variable(&name),
                values::suits(Name::Key, &value) && !value.starts_with('/'),
            ),
            None => (
                "PASSWORD".to_owned(),
                !values::is_default_password(secret.as_bytes()),
            ),
        };
        if values::is_literal(&value) {
            candidates.push(Candidate {
                range: secret.range(),
                kind: "named secret",
                variable,
                convincing,
            });
        }
    }
}

/// The shell word at `from`, whose name starts at `name`. Plain quotes are left out, and a word with an expansion is
/// none: it refers to a secret and does not hold it.
pub(super) fn word(text: &[u8], name: usize, from: usize) -> Option<Range<usize>> {
    const LONGEST_WORD: usize = 8192;
    const FARTHEST_QUOTE: usize = 1024;
    let from = from
        + if text[from..].starts_with(b"\\\n") {
            2
        } else {
            0
        };
    let line = text[from.saturating_sub(FARTHEST_QUOTE)..from]
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let outer = line.iter().fold(None, |open, &byte| match open {
        None if byte == b'"' || byte == b'\'' => Some(byte),
        Some(quote) if quote == byte => None,
        _ => open,
    });
    // In `sed 's/PASSWORD=old/PASSWORD=new/'` the delimiter ends it.
    let delimiter = text[..name]
        .iter()
        .rev()
        .find(|&&byte| byte != b'^')
        .filter(|byte| name < from && b"/|#".contains(byte));
    let rest = &text[from..text.len().min(from + LONGEST_WORD)];
    let (mut length, mut open, mut quotes) = (0, None, 0);
    while let Some(&byte) = rest.get(length) {
        let is_literal = open.or(outer) == Some(b'\'') && outer != Some(b'"');
        let next = rest.get(length + 1).copied().unwrap_or(b' ');
        match (byte, open) {
            (b'\\', _) if !is_literal && (outer.is_none() || next == b'$') => length += 1,
            (b'`', _) if !is_literal => return None,
            (b'$', _)
                if !is_literal && (next.is_ascii_alphanumeric() || b"_{(".contains(&next)) =>
            {
                return None;
            }
            (_, Some(quote)) if byte == quote => open = None,
            (_, Some(_)) => {}
            _ if Some(byte) == outer || Some(&byte) == delimiter || byte.is_ascii_whitespace() => {
                break;
            }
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
        [first @ (b'"' | b'\''), .., last] if first == last && quotes == 1 => {
            Some(from + 1..from + word.len() - 1)
        }
        _ => Some(from..from + word.len()),
    }
}
