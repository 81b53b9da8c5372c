//! As much of HTTP/1.1 as a proxy needs: heads, and where a body ends. Memory is bounded.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

pub(super) const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];
const LONGEST_HEAD: u64 = 256 << 10;

/// The first line and the headers of a request or a reply.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Head {
    pub first_line: String,
    pub headers: Vec<(String, String)>,
}

/// How the end of a body is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    Chunked,
    UntilClosed,
}

impl Head {
    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut from = from.take(LONGEST_HEAD);
        let mut head = Self {
            first_line: line(&mut from)?,
            headers: Vec::new(),
        };
        loop {
            match line(&mut from)? {
                line if line.is_empty() => return Ok(head),
                line => {
                    let (name, value) = line.split_once(':').ok_or(ErrorKind::InvalidData)?;
                    head.headers
                        .push((name.into(), value.trim_matches([' ', '\t']).into()));
                }
            }
        }
    }

    pub fn write(&self, to: &mut (impl Write + ?Sized)) -> io::Result<()> {
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}"));
        let lines = [self.first_line.clone()]
            .into_iter()
            .chain(headers)
            .chain([String::new()]);
        let text: String = lines
            .map(|line| line.replace(['\r', '\n'], " ") + "\r\n")
            .collect();
        to.write_all(
            &text
                .chars()
                .map(|c| u8::try_from(c).unwrap_or(b'?'))
                .collect::<Vec<_>>(),
        )
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// Replaces every header of that name, or with `None` removes them.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.headers
            .retain(|(found, _)| !found.eq_ignore_ascii_case(name));
        self.headers
            .extend(value.map(|value| (name.into(), value.into())));
    }

    /// The method and the target.
    pub fn request_line(&self) -> Option<(&str, &str)> {
        let mut words = self.first_line.split(' ');
        words.next().zip(words.next())
    }

    pub fn status(&self) -> Option<u16> {
        self.first_line
            .strip_prefix("HTTP/")?
            .split(' ')
            .nth(1)?
            .parse()
            .ok()
    }

    /// `otherwise` holds if no header says.
    pub fn framing(&self, otherwise: Framing) -> io::Result<Framing> {
        match (self.get("transfer-encoding"), self.get("content-length")) {
            (Some(coding), _) if coding.to_lowercase().ends_with("chunked") => Ok(Framing::Chunked),
            (_, Some(length)) => length
                .parse()
                .map(Framing::Length)
                .or(Err(ErrorKind::InvalidData.into())),
            _ => Ok(otherwise),
        }
    }
}

/// One line without its end. Each byte becomes the character of that number, so none is lost.
fn line(from: &mut impl BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    from.take(LONGEST_HEAD).read_until(b'\n', &mut bytes)?;
    let bytes = bytes.strip_suffix(b"\n").ok_or(ErrorKind::UnexpectedEof)?;
    Ok(bytes
        .strip_suffix(b"\r")
        .unwrap_or(bytes)
        .iter()
        .copied()
        .map(char::from)
        .collect())
}

/// Passes a body on in the same framing as it comes, and gives `keep` its content.
pub fn copy_body<R: Read>(
    from: &mut BufReader<R>,
    framing: Framing,
    to: &mut (impl Write + ?Sized),
    mut keep: impl FnMut(&[u8]),
) -> io::Result<()> {
    let mut copy =
        |from: &mut BufReader<R>, to: &mut dyn FnMut(&[u8]) -> io::Result<()>, mut left: u64| {
            while left > 0 {
                let ready = match from.fill_buf() {
                    // Many servers close a TLS connection without saying so first.
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => &[],
                    ready => ready?,
                };
                let length = ready.len().min(usize::try_from(left).unwrap_or(usize::MAX));
                if length == 0 {
                    return if framing == Framing::UntilClosed {
                        Ok(())
                    } else {
                        Err(io::Error::from(ErrorKind::UnexpectedEof))
                    };
                }
                keep(&ready[..length]);
                to(&ready[..length])?;
                from.consume(length);
                left -= length as u64;
            }
            Ok(())
        };
    let mut send = |bytes: &[u8]| to.write_all(bytes).and_then(|()| to.flush());
    match framing {
        Framing::Length(length) => copy(from, &mut send, length),
        Framing::UntilClosed => copy(from, &mut send, u64::MAX),
        Framing::Chunked => loop {
            let header = line(from)?;
            let digits = header.split(';').next().unwrap_or_default().trim();
            let length = u64::from_str_radix(digits, 16).or(Err(ErrorKind::InvalidData))?;
            send(format!("{length:x}\r\n").as_bytes())?;
            copy(from, &mut send, length)?;
            // After the last chunk there may be trailers.
            while !line(from)?.is_empty() {}
            send(b"\r\n")?;
            if length == 0 {
                return Ok(());
            }
        },
    }
}

/// Sends a whole reply, after which the connection is closed.
pub fn reply(
    to: &mut (impl Write + ?Sized),
    status: u16,
    headers: Vec<(String, String)>,
    body: &[u8],
) -> io::Result<()> {
    let mut head = Head {
        first_line: format!(
            "HTTP/1.1 {status} {}",
            if status < 400 { "OK" } else { "Error" }
        ),
        headers,
    };
    // The reply to a HEAD has the length of the body that it leaves out.
    if !body.is_empty() || head.get("content-length").is_none() {
        head.set("Content-Length", Some(&body.len().to_string()));
    }
    head.set("Connection", Some("close"));
    head.write(to)
        .and_then(|()| to.write_all(body))
        .and_then(|()| to.flush())
}

pub fn refuse(to: &mut (impl Write + ?Sized), status: u16, why: &str) -> io::Result<()> {
    reply(
        to,
        status,
        vec![("Content-Type".into(), "text/plain".into())],
        format!("skillrec: {why}\n").as_bytes(),
    )
}

/// Whether a URL is for HTTPS, its host with any port, and its path with the query.
pub fn split_url(url: &str) -> Option<(bool, &str, String)> {
    let (scheme, rest) = url
        .split_once("://")
        .filter(|(scheme, _)| matches!(*scheme, "http" | "https"))?;
    let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let host = host.rsplit('@').next().filter(|host| !host.is_empty())?;
    Some((
        scheme == "https",
        host,
        format!("/{}", path.strip_prefix('/').unwrap_or(path)),
    ))
}

/// A host without its port, and without the brackets of an IPv6 address.
pub(super) fn host_name(host: &str) -> &str {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    name.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn body(bytes: &[u8], framing: Framing, capacity: usize) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let (mut sent, mut kept) = (Vec::new(), Vec::new());
        copy_body(
            &mut BufReader::with_capacity(capacity, bytes),
            framing,
            &mut sent,
            |piece| kept.extend(piece),
        )?;
        Ok((sent, kept))
    }

    #[test]
    fn a_body_that_is_cut_short_is_an_error() {
        assert!(
            body(b"abc", Framing::Length(4), 8).is_err()
                && body(b"5\r\nabc", Framing::Chunked, 8).is_err()
        );
        assert_eq!(
            body(
                b"1;a=b\r\nx\r\n0\r\nSum: 1\r\n\r\nnext",
                Framing::Chunked,
                8
            )
            .unwrap()
            .1,
            b"x"
        );
        assert_eq!(
            split_url("http://ana:word@[::1]:80?a"),
            Some((false, "[::1]:80", "/?a".into()))
        );
        assert_eq!(
            ["[::1]:80", "[::1]", "a.b:1", "a.b"].map(host_name),
            ["::1", "::1", "a.b", "a.b"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn chunks_are_passed_on_unchanged(chunks in prop::collection::vec("[a-f0-9\r\n]{1,20}", 0..5), capacity in 1..9usize) {
            let framed: String = chunks.iter().map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len())).collect();
            let framed = framed + "0\r\n\r\n";
            let (sent, kept) = body(framed.as_bytes(), Framing::Chunked, capacity).unwrap();
            prop_assert_eq!((&sent[..], kept), (framed.as_bytes(), chunks.concat().into_bytes()));
        }

        #[test]
        fn a_head_that_is_read_is_written_back_to_the_same(text in "(GET|HTTP/1.1|:| |é|a|\r\n|\n){0,24}") {
            if let Ok(head) = Head::read(&mut text.as_bytes()) {
                let mut written = Vec::new();
                head.write(&mut written).unwrap();
                prop_assert_eq!(Head::read(&mut &written[..]).unwrap(), head);
            }
        }
    }
}
