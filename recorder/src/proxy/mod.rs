//! An HTTP proxy on loopback that also opens HTTPS, for programs that honour the proxy variables.
//!
//! [`Server`] reads each request and hands it to a handler: [`upstream`] while recording, and a
//! cassette in a replay. A connection carries one request, so no handler needs to keep any state.

mod authority;
pub mod http;
mod peer;
pub(crate) mod upstream;

use std::io::{self, BufReader, PipeWriter, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

pub use self::authority::Authority;
use self::http::Head;
use crate::cassette::redact::HARMLESS_HEADERS;
use crate::cassette::{HTTP, Request};

const TLS_HANDSHAKE: u8 = 22;

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// One request whose head has been read. Its body, and then its reply, go through `client`.
pub struct Exchange<'a> {
    pub method: String,
    pub url: String,
    pub head: Head,
    pub client: BufReader<&'a mut dyn Stream>,
}

pub trait Handler: Send + Sync + 'static {
    fn answer(&self, exchange: &mut Exchange) -> io::Result<()>;

    /// Takes a tunnel to `host` that carries neither HTTP nor HTTPS.
    fn tunnel(&self, host: &str, client: TcpStream) -> io::Result<()>;
}

/// Whose connections a server takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    OwnUser,
    /// The listener is in a private network, which no one else can reach.
    Anyone,
}

/// Stops listening when it is dropped.
pub struct Server {
    _running: PipeWriter,
}

impl Server {
    pub fn start(
        listener: TcpListener,
        audience: Audience,
        authority: Arc<Authority>,
        handler: Arc<dyn Handler>,
    ) -> io::Result<Self> {
        let (stopped, running) = io::pipe()?;
        listener.set_nonblocking(true)?;
        thread::Builder::new().spawn(move || {
            loop {
                let mut sources = [
                    PollFd::new(&listener, PollFlags::IN),
                    PollFd::new(&stopped, PollFlags::IN),
                ];
                if poll(&mut sources, None).is_ok() && !sources[1].revents().is_empty() {
                    return;
                }
                let Ok((client, _)) = listener.accept() else {
                    continue;
                };
                let (authority, handler) = (authority.clone(), handler.clone());
                // A connection that fails is closed, which is all that its client needs to know.
                let _ = thread::Builder::new()
                    .spawn(move || serve(client, audience, &authority, &*handler));
            }
        })?;
        Ok(Self { _running: running })
    }
}

/// The variables that send programs to the proxy at `port` and make them trust the certificates in
/// `bundle`.
pub fn variables(port: u16, bundle: &str, wgetrc: &str) -> Vec<(&'static str, String)> {
    const PROXIES: [&str; 4] = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
    let proxies = PROXIES.map(|name| (name, format!("http://127.0.0.1:{port}")));
    let bundles = BUNDLE_VARIABLES.map(|name| (name, bundle.to_owned()));
    let others = [
        ("no_proxy", ""),
        ("NO_PROXY", ""),
        ("NODE_USE_ENV_PROXY", "1"),
        ("WGETRC", wgetrc),
    ];
    proxies
        .into_iter()
        .chain(bundles)
        .chain(others.map(|(name, value)| (name, value.to_owned())))
        .collect()
}

/// Whether `file` holds a certificate in PEM form.
pub fn has_certificate(file: &Path) -> bool {
    CertificateDer::from_pem_file(file).is_ok()
}

const BUNDLE_VARIABLES: [&str; 6] = [
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "AWS_CA_BUNDLE",
];

fn serve(
    mut client: TcpStream,
    audience: Audience,
    authority: &Authority,
    handler: &dyn Handler,
) -> io::Result<()> {
    client.set_nonblocking(false)?;
    client.set_nodelay(true)?;
    if audience == Audience::OwnUser && !peer::is_own_user(&client) {
        return http::refuse(
            &mut client,
            403,
            "this proxy serves only the user who started it",
        );
    }
    // Byte by byte, since what follows a CONNECT belongs to another protocol.
    let head = Head::read(&mut BufReader::with_capacity(1, &client))?;
    let Some(host) = head
        .request_line()
        .filter(|(method, _)| *method == "CONNECT")
        .map(|(_, host)| host)
    else {
        return answer(Some(head), "", &mut client, handler);
    };
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    // In some protocols the server speaks first.
    client.set_read_timeout(Some(std::time::Duration::from_secs(2)))?;
    let mut start = [0; 8];
    let start = client
        .peek(&mut start)
        .map_or(&[][..], |length| &start[..length]);
    client.set_read_timeout(None)?;
    if start.first() == Some(&TLS_HANDSHAKE) {
        let mut secured =
            rustls::StreamOwned::new(authority.connection(http::host_name(host))?, client);
        answer(
            None,
            &format!("https://{}", host.trim_end_matches(":443")),
            &mut secured,
            handler,
        )?;
        secured.conn.send_close_notify();
        secured.flush()
    } else if http::METHODS
        .iter()
        .any(|method| start.starts_with(format!("{method} ").as_bytes()))
    {
        answer(
            None,
            &format!("http://{}", host.trim_end_matches(":80")),
            &mut client,
            handler,
        )
    } else {
        handler.tunnel(host, client)
    }
}

/// `origin` is what a target that is only a path lacks.
fn answer(
    head: Option<Head>,
    origin: &str,
    stream: &mut dyn Stream,
    handler: &dyn Handler,
) -> io::Result<()> {
    let mut client = BufReader::new(stream);
    let head = head.map_or_else(|| Head::read(&mut client), Ok)?;
    let (method, target) = head.request_line().ok_or(io::ErrorKind::InvalidData)?;
    let method = method.to_owned();
    let url = format!(
        "{}{target}",
        if target.starts_with('/') { origin } else { "" }
    );
    if http::split_url(&url).is_none() {
        return http::refuse(
            client.get_mut(),
            400,
            "this is a proxy, so a request must name a whole URL",
        );
    }
    if head.get("expect").is_some() {
        client
            .get_mut()
            .write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    handler.answer(&mut Exchange {
        method,
        url,
        head,
        client,
    })
}

impl Exchange<'_> {
    /// The request as a cassette holds it. Of a header that may carry a credential, only the name
    /// is kept.
    pub fn request(&self, mut body: Option<Vec<u8>>) -> Request<Vec<u8>> {
        const BOUNDARY: &str = "BOUNDARY";
        let mut args = vec![self.method.clone(), self.url.clone()];
        if let Some(kind) = self.head.get("content-type") {
            // The parts of a form are divided by a random word.
            let boundary = kind
                .split_once("boundary=")
                .map(|(_, word)| word.trim_matches('"'))
                .filter(|word| !word.is_empty());
            args.push(format!(
                "content-type: {}",
                boundary.map_or(kind.into(), |word| kind.replace(word, BOUNDARY))
            ));
            if let Some((word, body)) = boundary.zip(body.as_mut())
                && let Ok(word) = regex::bytes::Regex::new(&regex::escape(word))
            {
                *body = word.replace_all(body, BOUNDARY.as_bytes()).into_owned();
            }
        }
        args.extend(
            ["authorization", "x-api-key"]
                .into_iter()
                .filter(|name| self.head.get(name).is_some())
                .map(|name| format!("with {name}")),
        );
        Request {
            input: body,
            input_ended: true,
            ..Request::new(HTTP, args)
        }
    }
}

fn harmless_headers(head: &Head) -> Vec<(String, String)> {
    let headers = head
        .headers
        .iter()
        .map(|(name, value)| (name.to_lowercase(), value.clone()));
    headers
        .filter(|(name, _)| HARMLESS_HEADERS.contains(&name.as_str()))
        .collect()
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but it builds quickly anywhere"
)]
fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
