//! What in a text points to a person or to a private network.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex::{Match, Regex};

/// Account names that stand for anyone, or that belong to an image or a service.
const NOBODY_IN_PARTICULAR: &str = "admin agent alice app appuser bob debian default dev developer ec2-user example foo git \
    jane jdoe jenkins john jovyan linuxbrew me myuser myusername name node nonroot pi public root runner shared site skillrec test \
    ubuntu user username users vagrant vscode you your-name your-username your_username yourname yourusername";

fn built_in(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("a built-in pattern")
}

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"(?:/home/|/Users/|C:\\{1,2}Users\\{1,2})[A-Za-z\x{80}-\x{10FFFF}][-._0-9A-Za-z\x{80}-\x{10FFFF}]*",
    )
});
static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"[-+.%_0-9A-Za-z]{1,64}@(?:[-0-9A-Za-z]+\.)+[A-Za-z]{2,}\b"));
static PHONE: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"\+[1-9][0-9]{0,2}[- ]\(?[0-9]{1,4}\)?[- ][0-9]{3,4}[- ]?[0-9]{3,4}\b|\([2-9][0-9]{2}\) ?[0-9]{3}-[0-9]{4}\b|\b[2-9][0-9]{2}-[0-9]{3}-[0-9]{4}\b",
    )
});
static SOCIAL_SECURITY: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"\b[0-8][0-9]{2}-[0-9]{2}-[0-9]{4}\b"));
static CARD: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"\b(?:4[0-9]|5[1-5])[0-9]{2}(?:[- ]?[0-9]{4}){3}\b"));
static IBAN: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"\b[A-Z]{2}[0-9]{2}(?: ?[0-9A-Z]{4}){3,7}(?: ?[0-9A-Z]{1,3})?\b"));
static PERSONAL_COLUMN: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?i)(?:^|[,;\t])"?((?:first|last|full|sur)[_ ]?name|e-?mail|phone|salary|ssn|dob|(?:date[_ ]of[_ ])?birth(?:day|[_ ]?date)?|passport|diagnosis|姓名|手机号?|身份证号?|工资)"?(?:[,;\t]|$)"#,
    )
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(r"\b[0-9]{1,3}(?:\.[0-9]{1,3}){3,}\b|\bf[cd][0-9a-f]{2}:[:0-9a-f]{3,}")
});
static PRIVATE_HOST: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"\b(?:[0-9a-z][-0-9a-z]*\.)+(?:internal|intranet|corp|lan|local|localdomain|home\.arpa)\b(?:\.[0-9a-z][-0-9a-z]*)*",
    )
});

/// Each `/home/NAME` and its like, unless the name stands for anyone.
pub(crate) fn home_paths(text: &str) -> impl Iterator<Item = Match<'_>> {
    // In a web address or a longer path, `/home/` is just a folder.
    let starts_path = |found: &Match| {
        !text[..found.start()].ends_with(|c: char| c.is_alphanumeric() || "._-~})".contains(c))
    };
    HOME.find_iter(text)
        .filter(move |found| starts_path(found) && is_someone(account(found.as_str())))
}

fn account(home: &str) -> &str {
    home.rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .trim_end_matches('.')
}

fn is_someone(account: &str) -> bool {
    account.chars().count() > 1
        && !NOBODY_IN_PARTICULAR
            .split(' ')
            .any(|anyone| anyone.eq_ignore_ascii_case(account))
}

/// Addresses under the domains that are reserved for examples reach nobody.
fn emails(text: &str) -> impl Iterator<Item = &str> {
    let is_real = |address: &&str| {
        let domain = address
            .rsplit('@')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let reserved = |label: &str| {
            matches!(
                label,
                "example" | "invalid" | "test" | "localhost" | "png" | "jpg" | "service"
            )
        };
        !address.starts_with("git@") && !domain.rsplit('.').take(2).any(reserved)
    };
    EMAIL
        .find_iter(text)
        .map(|found| found.as_str())
        .filter(is_real)
}

/// The kinds of personal data that a file seems to hold.
pub fn personal(text: &str) -> Vec<&'static str> {
    let header = common::text::strip_bom(text)
        .lines()
        .next()
        .filter(|line| line.contains([',', ';', '\t']));
    let kinds = [
        ("e-mail addresses", emails(text).next().is_some()),
        ("phone numbers", PHONE.is_match(text)),
        ("social security numbers", SOCIAL_SECURITY.is_match(text)),
        (
            "card numbers",
            CARD.find_iter(text)
                .any(|found| !text[..found.start()].ends_with('.') && passes_luhn(found.as_str())),
        ),
        (
            "bank accounts",
            IBAN.find_iter(text).any(|found| is_iban(found.as_str())),
        ),
        (
            "columns about people",
            header.is_some_and(|line| PERSONAL_COLUMN.is_match(line)),
        ),
    ];
    kinds
        .into_iter()
        .filter_map(|(kind, found)| found.then_some(kind))
        .collect()
}

fn passes_luhn(number: &str) -> bool {
    let digits = number
        .chars()
        .rev()
        .filter_map(|c| c.to_digit(10))
        .enumerate();
    digits
        .map(|(place, digit)| {
            if place % 2 == 1 {
                digit * 2 / 10 + digit * 2 % 10
            } else {
                digit
            }
        })
        .sum::<u32>()
        % 10
        == 0
}

fn is_iban(text: &str) -> bool {
    let values = text[4..]
        .chars()
        .chain(text[..4].chars())
        .filter_map(|c| c.to_digit(36));
    values.fold(0, |rest, value| {
        (rest * if value < 10 { 10 } else { 100 } + value) % 97
    }) == 1
}

/// Something that a public library should not show.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Private {
    /// In words: "private address".
    pub kind: &'static str,
    pub value: String,
}

/// The private host names, addresses and user names in a text. `own` are those of this user and machine, which count
/// wherever they stand as a word.
pub fn private(text: &str, own: &[Private]) -> BTreeSet<Private> {
    let found = |kind, value: &str| Private {
        kind,
        value: value.to_owned(),
    };
    let addresses = ADDRESS
        .find_iter(text)
        .map(|address| address.as_str())
        .filter(|address| is_private_address(address));
    let hosts = PRIVATE_HOST
        .find_iter(text)
        .filter(|host| is_host(text, host));
    let is_word = |word: &str, at: usize| {
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins)
    };
    let stands = |own: &&Private| {
        is_someone(&own.value)
            && text
                .match_indices(&own.value)
                .any(|(at, word)| is_word(word, at))
    };
    (addresses.map(|address| found("private address", address)))
        .chain(hosts.map(|host| found("private host name", host.as_str())))
        .chain(home_paths(text).map(|home| found("user name", account(home.as_str()))))
        .chain(emails(text).map(|address| found("e-mail address", address)))
        .chain(own.iter().filter(stands).cloned())
        .collect()
}

fn is_private_address(text: &str) -> bool {
    let is_shared = |address: Ipv4Addr| matches!(address.octets(), [100, 64..128, ..]);
    text.parse::<Ipv4Addr>()
        .is_ok_and(|address| address.is_private() || is_shared(address))
        || text
            .parse::<Ipv6Addr>()
            .is_ok_and(|address| address.is_unique_local())
}

/// `.env.local`, `settings.local.json` and `com.acme.internal.Thing` are shaped like hosts, but are files and code.
fn is_host(text: &str, host: &Match) -> bool {
    let (before, name, after) = (&text[..host.start()], host.as_str(), &text[host.end()..]);
    let is_addressed = before.ends_with("://")
        || before.ends_with('@')
        || after
            .strip_prefix(':')
            .is_some_and(|port| port.starts_with(char::is_numeric));
    let ends_like_a_host = [
        ".internal",
        ".intranet",
        ".corp",
        ".lan",
        ".local",
        ".localdomain",
        ".arpa",
        ".com",
        ".net",
        ".org",
        ".io",
    ];
    let is_in_a_path_or_code = before.ends_with(['.', '/'])
        || after.starts_with('(')
        || (after.starts_with('.') && after[1..].starts_with(char::is_alphabetic));
    let is_well_known = ["host.docker.internal", "localhost.localdomain"].contains(&name);
    !is_well_known
        && (is_addressed
            || (ends_like_a_host.iter().any(|end| name.ends_with(end)) && !is_in_a_path_or_code))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn private_in(text: &str) -> Vec<String> {
        let own = [
            Private {
                kind: "user name",
                value: "mkeller".into(),
            },
            Private {
                kind: "user name",
                value: "root".into(),
            },
        ];
        private(text, &own)
            .into_iter()
            .map(|found| found.value)
            .collect()
    }

    #[test]
    fn private_names_are_told_from_their_lookalikes() {
        for (text, value) in [
            ("ssh 10.2.0.7", "10.2.0.7"),
            ("ping fd12:3456::1", "fd12:3456::1"),
            ("psql -h db1.prod.internal", "db1.prod.internal"),
            ("https://wiki.corp.acme.de/x", "wiki.corp.acme.de"),
            ("cd /home/jsmith/work", "jsmith"),
            ("chown mkeller: x", "mkeller"),
            ("Author: A <a.b@acme.com>", "a.b@acme.com"),
        ] {
            assert_eq!(private_in(text), [value]);
        }
        let harmless = "127.0.0.1 8.8.8.8 v10.1.2.3.4 .env.local settings.local.json threading.local() root mkellerman \
            /home/user/x https://a.example/home/page git@github.com t@example.com com.acme.internal.Thing";
        assert_eq!(private_in(harmless), [""; 0]);
    }

    #[test]
    fn personal_data_is_told_from_other_numbers() {
        for (text, kind) in [
            ("write to a.b@acme.com", "e-mail addresses"),
            ("call +44 20 7946 0958", "phone numbers"),
            ("078-05-1120", "social security numbers"),
            ("4111 1111 1111 1111", "card numbers"),
            ("GB82 WEST 1234 5698 7654 32", "bank accounts"),
            ("\u{feff}id;Last Name;team\r\n1;x;y", "columns about people"),
        ] {
            assert_eq!(personal(text), [kind]);
        }
        assert_eq!(
            personal("region,name,total\n2026-12-01,4111111111111112,10.0.0.1,t@example.com"),
            [""; 0]
        );
    }
}
