//! Who approved a skill. With `[gate] signers` that is proven as git proves it, by `ssh-keygen -Y`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::tz::TimeZone;
use skill::Receipt;

use crate::{Error, Result, Settings, git};

/// Keeps a signature that was made for anything else, such as a commit, from counting for a
/// receipt.
const NAMESPACE: &str = "skillrec";

/// The user, as the one who promotes.
#[derive(Debug)]
pub(super) struct Approver {
    name: Option<String>,
    /// A key's file, or the text of a public key whose private half an agent holds.
    key: Option<String>,
    signers: Vec<String>,
}

impl Approver {
    pub(super) fn of(settings: &Settings) -> Self {
        let setting = |key| git::setting(&settings.project, key);
        // A public library shows no address or account name.
        let private = |detail: Option<String>| detail.filter(|_| !settings.policy.public);
        let name = match (setting("user.name"), private(setting("user.email"))) {
            (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
            (name, address) => name.or(address).or(private(std::env::var("USER").ok())),
        };
        let key = settings
            .signing_key
            .as_ref()
            .map(|key| key.to_string_lossy().into_owned());
        Self {
            name,
            key: key.or_else(|| setting("user.signingkey")),
            signers: settings.policy.signers.lines().to_vec(),
        }
    }

    /// Whether the receipt is signed as the policy asks.
    pub(super) fn accepts(&self, receipt: &Receipt) -> bool {
        self.signers.is_empty() || check(receipt, &self.signers).is_ok()
    }

    /// Names the approver in the receipt, and signs it if the policy has signers.
    pub(super) fn sign(&self, receipt: &mut Receipt) -> Result<()> {
        receipt.approver.clone_from(&self.name);
        if self.signers.is_empty() {
            return Ok(());
        }
        let choose = "pass --key FILE, or name your SSH key with `git config user.signingkey FILE`";
        let key = self.key.as_deref().ok_or_else(|| {
            Error::new("skillrec.toml asks for a signed receipt, and no key of yours is known")
                .hint(choose)
        })?;
        let folder = tempfile::tempdir()?;
        let (text, key) = (folder.path().join("receipt"), key_file(key, folder.path())?);
        fs::write(&text, receipt.signed_text())?;
        let mut command = Command::new("ssh-keygen");
        command
            .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
            .arg(&key)
            .stdin(File::open(&text)?);
        let signature = run(&mut command)?.map_err(|why| {
            Error::new("the receipt cannot be signed")
                .because(why)
                .hint(choose)
        })?;
        receipt.signature = Some(signature);
        check(receipt, &self.signers).map(drop).map_err(|_| {
            Error::new(format!(
                "your key {} is not among the `signers` in skillrec.toml",
                key.display()
            ))
            .hint("have a signer promote the skill, or add your public key there first")
        })
    }
}

/// The signer whose key signed the receipt.
pub(super) fn check(receipt: &Receipt, signers: &[String]) -> Result<String> {
    let signature = receipt
        .signature
        .as_ref()
        .ok_or_else(|| Error::new("its receipt is not signed"))?;
    let folder = tempfile::tempdir()?;
    let [text, signature_file, allowed] =
        ["receipt", "signature", "signers"].map(|name| folder.path().join(name));
    fs::write(&text, receipt.signed_text())?;
    fs::write(&signature_file, signature)?;
    fs::write(
        &allowed,
        signers
            .iter()
            .map(|line| with_principal(line) + "\n")
            .collect::<String>(),
    )?;
    // As git does, ask whether the key was valid when it signed. OpenSSH before 8.7 knows neither
    // option.
    let has_dates = signers.iter().any(|line| {
        let line = line.to_lowercase();
        line.contains("valid-after")
            || line.contains("valid-before")
            || line.contains("cert-authority")
    });
    let signed = receipt.promoted.to_zoned_datetime(TimeZone::system());
    let time = has_dates.then(|| format!("-Overify-time={}", signed.strftime("%Y%m%d%H%M%S")));
    let keygen = |verb: &str| {
        let mut command = Command::new("ssh-keygen");
        command
            .args(["-Y", verb, "-f"])
            .arg(&allowed)
            .arg("-s")
            .arg(&signature_file)
            .args(&time);
        command
    };
    let found = run(&mut keygen("find-principals"))?;
    let found = found.map_err(|_| {
        let when = if has_dates {
            ", or was not valid then"
        } else {
            ""
        };
        Error::new(format!(
            "its receipt is signed by a key that is not among the signers{when}"
        ))
    })?;
    for signer in found.lines() {
        if run(keygen("verify")
            .args(["-n", NAMESPACE, "-I", signer])
            .stdin(File::open(&text)?))?
        .is_ok()
        {
            return Ok(signer.to_owned());
        }
    }
    Err(Error::new(
        "its receipt was changed after it was signed, or the key may not sign receipts",
    ))
}

fn is_public_key(text: &str) -> bool {
    ["ssh-", "ecdsa-", "sk-"]
        .iter()
        .any(|kind| text.starts_with(kind))
        && text
            .split_whitespace()
            .nth(1)
            .is_some_and(|key| key.starts_with("AAAA"))
}

/// A line of an allowed signers file begins with a name. One copied from a `.pub` file ends with
/// it.
fn with_principal(line: &str) -> String {
    let line = line.trim();
    match is_public_key(line) {
        true => format!(
            "{} {line}",
            line.split_whitespace().nth(2).unwrap_or("unnamed")
        ),
        false => line.to_owned(),
    }
}

/// `user.signingkey` is a path, or a public key with or without `key::` before it.
fn key_file(key: &str, scratch: &Path) -> Result<PathBuf> {
    let literal = key.trim_start_matches("key::");
    if is_public_key(literal) {
        let file = scratch.join("key.pub");
        return Ok(fs::write(&file, format!("{literal}\n")).map(|()| file)?);
    }
    Ok(key
        .strip_prefix("~/")
        .zip(dirs::home_dir())
        .map_or(key.into(), |(rest, home)| home.join(rest)))
}

/// What the program printed, or else what it complained of.
fn run(command: &mut Command) -> Result<std::result::Result<String, String>> {
    let missing = |cause| {
        Error::new("cannot run ssh-keygen")
            .because(cause)
            .hint("install OpenSSH 8.2 or later")
    };
    let output = command.output().map_err(missing)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(output.stderr.trim_ascii()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_counts_if_it_was_valid_when_it_signed() {
        let folder = tempfile::tempdir().unwrap();
        let key = folder.path().join("key");
        let mut keygen = Command::new("ssh-keygen");
        keygen
            .args(["-q", "-t", "ed25519", "-N", "", "-f"])
            .arg(&key);
        assert!(keygen.status().unwrap().success());
        let public = fs::read_to_string(key.with_extension("pub")).unwrap();
        let signers = |option: &str| vec![format!("lead {option} {}", public.trim())];
        let approver = Approver {
            name: None,
            key: Some(key.display().to_string()),
            signers: signers(""),
        };
        let sample = include_str!("../../../skill/samples/receipt-1.json");
        let mut receipt = Receipt::parse(sample).unwrap();
        receipt.promoted = "2020-06-15T12:00:00Z".parse().unwrap();
        approver.sign(&mut receipt).unwrap();
        let accepts = |option| check(&receipt, &signers(option)).is_ok();
        assert!(accepts("valid-before=\"20210101\""));
        assert!(!accepts("valid-before=\"20200101\""));
        assert!(!accepts("valid-after=\"20210101\""));
    }
}
