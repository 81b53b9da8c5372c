//! Passes each request on to its real server, through the user's own proxy if they have one, and
//! keeps what passed.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, StreamOwned};

use super::http::{self, Framing, Head};
use super::{BUNDLE_VARIABLES, Exchange, Handler, Stream, harmless_headers};
use crate::cassette::shim::Kept;
use crate::cassette::{Call, HTTP, LARGEST_CALL, Reply, Request, too_large};

/// Takes the call that an exchange turns out to be.
pub(crate) type Delivery = Box<dyn FnOnce(Call<Vec<u8>>)>;

pub(crate) struct Upstream {
    /// The shell's variables, before the recorder set its own.
    env: BTreeMap<String, String>,
    /// Files of further authorities to trust.
    authorities: Vec<PathBuf>,
    tls: OnceLock<Result<Arc<ClientConfig>, rustls::Error>>,
    /// Called when an exchange begins.
    begin: Box<dyn Fn() -> Delivery + Send + Sync>,
}

/// The user's own proxy: its host and port, and the header that signs in there.
struct Parent {
    host: String,
    authorization: Option<String>,
}

impl Upstream {
    pub fn new(
        env: BTreeMap<String, String>,
        authorities: Vec<PathBuf>,
        begin: impl Fn() -> Delivery + Send + Sync + 'static,
    ) -> Self {
        Self {
            env,
            authorities,
            tls: OnceLock::new(),
            begin: Box::new(begin),
        }
    }

    fn variable(&self, name: &str) -> Option<&str> {
        let set = |name: &str| {
            self.env
                .get(name)
                .map(String::as_str)
                .filter(|value| !value.is_empty())
        };
        set(name).or_else(|| set(&name.to_uppercase()))
    }

    fn parent(&self, is_secure: bool, host: &str) -> io::Result<Option<Parent>> {
        let proxy = self
            .variable(if is_secure {
                "https_proxy"
            } else {
                "http_proxy"
            })
            .or(self.variable("all_proxy"));
        let exemptions = self.variable("no_proxy").unwrap_or_default();
        let Some(proxy) = proxy.filter(|_| !is_exempt(host, exemptions)) else {
            return Ok(None);
        };
        // Going around a proxy that the user has set could be worse than failing.
        let ("http", rest) = proxy.split_once("://").unwrap_or(("http", proxy)) else {
            return Err(io::Error::other("only an http:// proxy can be chained to"));
        };
        let (user, host) = rest
            .rsplit_once('@')
            .map_or((None, rest), |(user, host)| (Some(user), host));
        let decoded = |user| percent_encoding::percent_decode_str(user).collect::<Vec<_>>();
        let authorization =
            user.map(|user| format!("Basic {}", BASE64_STANDARD.encode(decoded(user))));
        Ok(Some(Parent {
            host: with_port(host.trim_end_matches('/'), 80),
            authorization,
        }))
    }

    /// A connection that leads to `host`, which has a port.
    fn reach(&self, host: &str, parent: Option<Parent>) -> io::Result<TcpStream> {
        let Some(parent) = parent else {
            return TcpStream::connect(host);
        };
        let mut connection = TcpStream::connect(&parent.host)?;
        let mut head = Head {
            first_line: format!("CONNECT {host} HTTP/1.1"),
            headers: vec![("Host".into(), host.into())],
        };
        head.set("Proxy-Authorization", parent.authorization.as_deref());
        head.write(&mut connection)?;
        match Head::read(&mut BufReader::with_capacity(1, &connection))? {
            reply if reply.status() == Some(200) => Ok(connection),
            reply => Err(io::Error::other(format!(
                "your proxy answered {}",
                reply.first_line
            ))),
        }
    }

    /// Trusts the system's roots, and those that the user or their variables name.
    fn tls(&self) -> io::Result<Arc<ClientConfig>> {
        let make = || {
            let provider = super::cryptography();
            let files = BUNDLE_VARIABLES
                .iter()
                .filter_map(|name| self.env.get(*name).map(PathBuf::from))
                .chain(self.authorities.clone())
                .filter_map(|file| CertificateDer::pem_file_iter(file).ok());
            let verifier = rustls_platform_verifier::Verifier::new_with_extra_roots(
                files.flatten().flatten(),
                provider.clone(),
            )?;
            let config = ClientConfig::builder_with_provider(provider)
                .with_safe_default_protocol_versions()?;
            Ok(Arc::new(
                config
                    .dangerous()
                    .with_custom_certificate_verifier(Arc::new(verifier))
                    .with_no_client_auth(),
            ))
        };
        self.tls.get_or_init(make).clone().map_err(io::Error::other)
    }

    /// Sends the request, and reads the head of its reply.
    fn ask(
        &self,
        exchange: &mut Exchange,
        body: &mut Kept,
    ) -> io::Result<(BufReader<Box<dyn Stream>>, Head)> {
        let (is_secure, host, mut target) =
            http::split_url(&exchange.url).ok_or(io::ErrorKind::InvalidInput)?;
        let mut head = exchange.head.clone();
        // Without `Accept-Encoding`, the reply comes uncompressed, and can be searched for secrets.
        for name in [
            "Accept-Encoding",
            "Expect",
            "Keep-Alive",
            "Proxy-Authorization",
            "Proxy-Connection",
            "Upgrade",
        ] {
            head.set(name, None);
        }
        head.set("Connection", Some("close"));
        let mut server: Box<dyn Stream> = match (is_secure, self.parent(is_secure, host)?) {
            (true, parent) => {
                let name = ServerName::try_from(http::host_name(host).to_owned())
                    .map_err(io::Error::other)?;
                let connection =
                    ClientConnection::new(self.tls()?, name).map_err(io::Error::other)?;
                Box::new(StreamOwned::new(
                    connection,
                    self.reach(&with_port(host, 443), parent)?,
                ))
            }
            (false, Some(parent)) => {
                head.set("Proxy-Authorization", parent.authorization.as_deref());
                target.clone_from(&exchange.url);
                Box::new(TcpStream::connect(parent.host)?)
            }
            (false, None) => Box::new(TcpStream::connect(with_port(host, 80))?),
        };
        let version = head.first_line.rsplit(' ').next().unwrap_or_default();
        head.first_line = format!("{} {target} {version}", exchange.method);
        head.write(&mut server)?;
        http::copy_body(
            &mut exchange.client,
            head.framing(Framing::Length(0))?,
            &mut server,
            |piece| body.add(piece),
        )?;
        let mut server = BufReader::with_capacity(1 << 16, server);
        loop {
            let reply = Head::read(&mut server)?;
            if !matches!(reply.status(), Some(100..200)) {
                return Ok((server, reply));
            }
        }
    }
}

impl Handler for Upstream {
    fn answer(&self, exchange: &mut Exchange) -> io::Result<()> {
        let deliver = (self.begin)();
        let mut sent = Kept::default();
        let mut got = Kept::default();
        let mut reply = Reply::default();
        let passed = match self.ask(exchange, &mut sent) {
            Ok((mut server, mut head)) => {
                reply.http_status = head.status();
                reply.headers = harmless_headers(&head);
                // The length of any other reply is that of its stored body.
                let length = head
                    .get("content-length")
                    .filter(|_| exchange.method == "HEAD");
                let length = length.map(|length| ("content-length".into(), length.into()));
                reply.headers.extend(length);
                let is_empty =
                    exchange.method == "HEAD" || matches!(head.status(), Some(204 | 304));
                let framing = if is_empty {
                    Ok(Framing::Length(0))
                } else {
                    head.framing(Framing::UntilClosed)
                };
                head.set("Connection", Some("close"));
                let client = exchange.client.get_mut();
                let copied = head.write(client).and_then(|()| {
                    http::copy_body(&mut server, framing?, client, |piece| got.add(piece))
                });
                copied.map(|()| head.get("content-encoding").map(str::to_lowercase))
            }
            Err(error) => {
                reply.http_status = Some(502);
                http::refuse(
                    exchange.client.get_mut(),
                    502,
                    &format!("cannot reach the server: {error}"),
                )
                .map(|()| None)
            }
        };
        let is_whole = sent.is_whole() && got.is_whole();
        reply.stdout = got.into_content();
        let mut call = Call {
            request: exchange.request(sent.into_content()),
            reply,
            not_stored: None,
        };
        match (passed.as_ref().map(Option::as_deref), &call.reply.stdout) {
            _ if !is_whole => call.give_up(too_large()),
            (Err(error), _) => call.give_up(format!("its reply broke off: {error}")),
            (Ok(None | Some("identity")), _) | (_, None) => {}
            (Ok(Some(coding)), Some(body)) => match gunzip(body).filter(|_| coding == "gzip") {
                Some(plain) => call.reply.stdout = Some(plain),
                None => call.give_up(format!("its reply is encoded as {coding}")),
            },
        }
        deliver(call);
        passed.map(drop)
    }

    fn tunnel(&self, host: &str, mut client: TcpStream) -> io::Result<()> {
        let request = Request::new(HTTP, vec!["CONNECT".into(), host.into()]);
        (self.begin)()(Call {
            request,
            reply: Reply::default(),
            not_stored: Some("it is not HTTP".into()),
        });
        let mut server = self.reach(host, self.parent(true, host)?)?;
        let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
        std::thread::spawn(move || {
            io::copy(&mut from_client, &mut to_server).and(to_server.shutdown(Shutdown::Write))
        });
        io::copy(&mut server, &mut client)
            .and(client.flush())
            .and(client.shutdown(Shutdown::Both))
    }
}

/// Whether `no_proxy` names the host, a domain above it, or a range of addresses around it.
fn is_exempt(host: &str, no_proxy: &str) -> bool {
    let (host, no_proxy) = (host.to_lowercase(), no_proxy.to_lowercase());
    let name = http::host_name(&host);
    let mut entries = no_proxy.split([',', ' ']).filter(|entry| !entry.is_empty());
    entries.any(|entry| {
        if let (Ok(range), Ok(address)) = (entry.parse::<IpNet>(), name.parse::<IpAddr>()) {
            return range.contains(&address);
        }
        let domain = entry.trim_start_matches(['*', '.']);
        let is_below = !domain.is_empty() && name.ends_with(&format!(".{domain}"));
        entry == "*" || [name, &host].contains(&domain) || is_below
    })
}

fn with_port(host: &str, usual: u16) -> String {
    let has_port = host
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if has_port {
        host.into()
    } else {
        format!("{host}:{usual}")
    }
}

fn gunzip(body: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    flate2::read::MultiGzDecoder::new(body)
        .take(LARGEST_CALL as u64 + 1)
        .read_to_end(&mut plain)
        .ok()?;
    (plain.len() <= LARGEST_CALL).then_some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_names_domains_and_ranges() {
        let list = "Corp.example, 10.0.0.0/8,fd00::/8 db:81,";
        for host in [
            "corp.example",
            "a.CORP.example:443",
            "10.2.3.4:80",
            "[fd12::1]:80",
            "db:81",
        ] {
            assert!(is_exempt(host, list), "{host}");
        }
        for host in ["xcorp.example", "11.0.0.1", "[fe80::1]", "db:82"] {
            assert!(!is_exempt(host, list), "{host}");
        }
    }
}
