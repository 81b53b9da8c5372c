//! A model behind HTTP: the key, the time limit and the retries. The key leaves this file only in its header.

use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::Url;
use reqwest::header::HeaderValue;
use serde_json::Value;

use super::{
    Api, Error, Fault, Form, MOST_REPLY_BYTES, OPTIONAL_FIELDS, Provider, Request, Tokens,
};
use super::{anthropic, ollama, openai, quote, status};

const BACK_OFF: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_secs(2),
    Duration::from_secs(6),
];
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const FORMS: [Form; 3] = [Form::Schema, Form::AnyObject, Form::PromptOnly];

pub(super) struct Key {
    pub variable: &'static str,
    pub secret: String,
}

pub(super) struct Server {
    pub provider: &'static Provider,
    model: String,
    url: Url,
    key: Option<Key>,
    /// The variable of a key that is not sent, since it would travel in clear.
    withheld: Option<&'static str>,
    /// Those of [`OPTIONAL_FIELDS`] that the server has turned down.
    refused_fields: Mutex<Vec<&'static str>>,
    timeout: Duration,
    client: reqwest::blocking::Client,
    /// The first of [`FORMS`] that the server has not turned down.
    form: AtomicUsize,
}

impl Server {
    pub fn new(
        provider: &'static Provider,
        model: &str,
        base_url: Option<&str>,
        mut key: Option<Key>,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let url = address(provider.api, base_url.unwrap_or(provider.url).trim())?;
        // Fails only when a provider is installed already.
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it builds quickly anywhere"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::blocking::Client::builder()
            .user_agent(concat!("skillrec/", env!("CARGO_PKG_VERSION")))
            // reqwest would send `x-api-key`, and the recording, on to wherever a redirect points.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if url.scheme() == "http" {
            // A local model must work on a machine without CA certificates.
            builder = builder.tls_certs_only([]);
        }
        let is_local =
            host_address(&url).map_or(url.host_str() == Some("localhost"), |ip| ip.is_loopback());
        let withheld = key
            .take_if(|_| url.scheme() == "http" && !is_local)
            .map(|key| key.variable);
        if is_local {
            // Whoever names a local model expects nothing to leave the machine.
            builder = builder.no_proxy();
        }
        let client = builder
            .build()
            .map_err(|error| Error::Http(root_cause(&error)))?;
        Ok(Self {
            provider,
            model: model.to_owned(),
            url,
            key,
            withheld,
            refused_fields: Mutex::default(),
            timeout,
            client,
            form: AtomicUsize::new(0),
        })
    }

    /// Without the query, where some gateways take a key.
    pub fn endpoint(&self) -> String {
        format!(
            "{}{}",
            self.url.origin().ascii_serialization(),
            self.url.path()
        )
    }

    pub fn key_variable(&self) -> Option<&'static str> {
        self.key.as_ref().map(|key| key.variable)
    }

    pub fn send(&self, request: &Request, tokens: &mut Tokens) -> Result<String, Fault> {
        let is_hosted =
            self.url.scheme() == "https" && self.url.as_str().starts_with(self.provider.url);
        if is_hosted && self.key.is_none() {
            return Err(Fault::NoKey(self.provider.key_variable));
        }
        let (mut form, mut fields_left) =
            (self.form.load(Ordering::Relaxed), OPTIONAL_FIELDS.len());
        loop {
            match self.exchange(request, FORMS[form], tokens) {
                Err(Fault::Format(_)) if form + 1 < FORMS.len() => {
                    form += 1;
                    self.form.fetch_max(form, Ordering::Relaxed);
                }
                Err(Fault::UnknownField { field, .. }) if fields_left > 0 => {
                    fields_left -= 1;
                    self.refused_fields
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .push(field);
                }
                Err(Fault::BadKey(variable)) if self.key.is_none() => {
                    return Err(self
                        .withheld
                        .map_or(Fault::NoKey(variable), Fault::KeyWithheld));
                }
                result => return result,
            }
        }
    }

    fn exchange(
        &self,
        request: &Request,
        form: Form,
        tokens: &mut Tokens,
    ) -> Result<String, Fault> {
        let model = &self.model;
        match self.provider.api {
            Api::OpenAi(dialect) => openai::read(
                &self.post(openai::body(dialect, model, request, form))?,
                tokens,
            ),
            Api::Anthropic => {
                anthropic::read(&self.post(anthropic::body(model, request, form))?, tokens)
            }
            Api::Ollama => ollama::read(&self.post(ollama::body(model, request, form))?, tokens),
        }
    }

    fn post(&self, mut body: Value) -> Result<Value, Fault> {
        let refused = self
            .refused_fields
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        for (field, other) in OPTIONAL_FIELDS
            .into_iter()
            .filter(|(field, _)| refused.contains(field))
        {
            let value = body
                .as_object_mut()
                .and_then(|fields| fields.shift_remove(field));
            if let Some((other, value)) = other.filter(|other| !refused.contains(other)).zip(value)
            {
                body[other] = value;
            }
        }
        let mut back_off = BACK_OFF.into_iter();
        loop {
            let mut asked_wait = None;
            let said = match self.post_once(&body, &mut asked_wait) {
                Err(Fault::Busy(said)) => said,
                result => return result,
            };
            match back_off.next().map(|wait| asked_wait.unwrap_or(wait)) {
                Some(wait) if wait <= LONGEST_WAIT => std::thread::sleep(wait),
                Some(wait) => {
                    return Err(Fault::Busy(format!(
                        "{said}; it asks to wait {} s",
                        wait.as_secs()
                    )));
                }
                None => {
                    return Err(Fault::Busy(format!(
                        "{said}; tried {} times",
                        BACK_OFF.len() + 1
                    )));
                }
            }
        }
    }

    fn post_once(&self, body: &Value, asked_wait: &mut Option<Duration>) -> Result<Value, Fault> {
        // Set on the request, the limit also covers a body that trickles in.
        let mut request = self
            .client
            .post(self.url.clone())
            .timeout(self.timeout)
            .json(body);
        if self.provider.api == Api::Anthropic {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        let variable = self.key_variable().unwrap_or(self.provider.key_variable);
        if let Some(Key { secret: key, .. }) = &self.key {
            let (name, value) = match self.provider.api {
                Api::Anthropic if variable != anthropic::TOKEN_VARIABLE => {
                    ("x-api-key", key.clone())
                }
                _ => ("authorization", format!("Bearer {key}")),
            };
            let mut value = HeaderValue::try_from(value).map_err(|_| Fault::BadKey(variable))?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let response = request
            .send()
            .map_err(|error| self.transport_fault(&error))?;
        let code = response.status().as_u16();
        *asked_wait = status::retry_after(response.headers(), jiff::Timestamp::now());
        let should_retry = response
            .headers()
            .get("x-should-retry")
            .map(|value| value == "true");
        let mut bytes = Vec::new();
        if let Err(error) = response.take(MOST_REPLY_BYTES + 1).read_to_end(&mut bytes) {
            let inner = error.get_ref().and_then(|inner| inner.downcast_ref());
            return Err(inner.map_or_else(
                || Fault::Busy(root_cause(&error)),
                |inner| self.transport_fault(inner),
            ));
        }
        if bytes.len() as u64 > MOST_REPLY_BYTES {
            return Err(Fault::Malformed(format!(
                "it is over {} MiB long",
                MOST_REPLY_BYTES >> 20
            )));
        }
        let text = self.without_key(String::from_utf8_lossy(&bytes).into_owned());
        if !(200..300).contains(&code) {
            return Err(
                match (status::classify(code, &text, body, variable), should_retry) {
                    (Fault::Busy(said), Some(false)) => Fault::Rejected(said),
                    (Fault::Rejected(said), Some(true)) => Fault::Busy(said),
                    (fault, _) => fault,
                },
            );
        }
        let reply: Value =
            serde_json::from_str(&text).map_err(|_| Fault::Malformed(quote(&text)))?;
        // OpenRouter reports what fails after it began to answer under status 200.
        match reply
            .get("error")
            .or(reply.pointer("/0/error"))
            .or(reply.pointer("/choices/0/error"))
            .filter(|error| !error.is_null())
        {
            Some(error) => {
                let code = error["code"]
                    .as_u64()
                    .and_then(|code| code.try_into().ok())
                    .unwrap_or(code);
                Err(status::classify(
                    code,
                    &serde_json::json!({"error": error}).to_string(),
                    body,
                    variable,
                ))
            }
            None => Ok(reply),
        }
    }

    fn transport_fault(&self, error: &reqwest::Error) -> Fault {
        if error.is_connect() {
            Fault::Unreachable(format!("{}: {}", self.endpoint(), root_cause(error)))
        } else if error.is_timeout() {
            Fault::TimedOut(self.timeout.as_secs())
        } else {
            Fault::Busy(root_cause(error))
        }
    }

    /// A shorter key is a placeholder for a local server, such as `none`, and an ordinary word in a reply.
    fn without_key(&self, text: String) -> String {
        match &self.key {
            Some(Key { secret: key, .. }) if key.len() >= 8 => text
                .replace(key, "[key]")
                .replace(&key.replace('/', "\\/"), "[key]"),
            _ => text,
        }
    }
}

/// The URL to post to. Users paste a base with and without `/v1` or the whole path, so each is taken.
fn address(api: Api, base: &str) -> Result<Url, Error> {
    let (base, path) = match api {
        Api::OpenAi(_) => (base.to_owned(), openai::PATH),
        Api::Anthropic => (base.to_owned(), anthropic::PATH),
        Api::Ollama => (ollama::address(base), ollama::PATH),
    };
    let url = Url::parse(&base)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or(Error::Url("is not an http:// or https:// address"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::Url("holds a user name or password"));
    }
    // A server's "every address" is what its own settings say, and to a client that means this machine.
    if let Some(any) = host_address(&url).filter(IpAddr::is_unspecified) {
        let own = if any.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        };
        url.set_ip_host(own)
            .map_err(|()| Error::Url("has no host"))?;
    }
    let is_given =
        |segment: &&str| path.contains(segment) || (api == Api::Ollama && *segment == "v1");
    let mut segments: Vec<_> = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    while segments.pop_if(|segment| is_given(&&**segment)).is_some() {}
    let whole = [segments.as_slice(), &path].concat().join("/");
    url.set_path(&whole);
    Ok(url)
}

fn host_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

/// The innermost error: the outer ones only repeat the URL.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_is_taken_however_much_of_the_path_it_has() {
        let compatible = Api::OpenAi(openai::Dialect::Compatible);
        for (api, base, url) in [
            (compatible, "http://h/v1/", "http://h/v1/chat/completions"),
            (
                compatible,
                "http://h/v1/chat/completions",
                "http://h/v1/chat/completions",
            ),
            (
                compatible,
                "https://h/a%20b?api-version=1",
                "https://h/a%20b/chat/completions?api-version=1",
            ),
            (Api::Anthropic, "https://h", "https://h/v1/messages"),
            (
                Api::Anthropic,
                "https://h/proxy/v1",
                "https://h/proxy/v1/messages",
            ),
            (Api::Ollama, "http://[::]:1", "http://[::1]:1/api/chat"),
            (Api::Ollama, "h:1/v1", "http://h:1/api/chat"),
        ] {
            assert_eq!(address(api, base).unwrap().as_str(), url);
        }
        for base in [
            "localhost:8080",
            "file:///v1",
            "",
            "https://me:hunter2@h/v1",
        ] {
            assert!(
                !address(compatible, base)
                    .unwrap_err()
                    .to_string()
                    .contains("hunter2")
            );
        }
    }
}
