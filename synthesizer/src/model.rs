//! A model as the author: one brief out, and files back.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use model::{Client, Config, Fault, json};
pub use model::{Error, Tokens};
use prompts::model::Brief;
use serde::Deserialize;
use skill::secrets::Dummies;

use crate::brief;

/// How often it is looked whether the user has given up waiting.
const PAUSE: Duration = Duration::from_millis(50);

pub struct Writer {
    client: Arc<Client>,
    /// The language to write in, when it is not the goal's.
    pub(crate) language: Option<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub files: Vec<ReplyFile>,
    /// Paths of the start state that it asks to see.
    pub read: Vec<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct ReplyFile {
    pub path: String,
    /// Models give the content of a JSON file as JSON, too.
    pub content: serde_json::Value,
}

impl Reply {
    pub(crate) fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        self.files
            .iter()
            .map(|file| (file.path.clone(), file.text().into_bytes()))
            .collect()
    }

    /// With the real tokens in place of the brief's dummies.
    fn restored(mut self, dummies: &Dummies) -> Self {
        for file in &mut self.files {
            file.content = dummies.restore(&file.text()).into();
        }
        self.read
            .iter_mut()
            .for_each(|path| *path = dummies.restore(path));
        self
    }
}

impl ReplyFile {
    fn text(&self) -> String {
        match &self.content {
            serde_json::Value::String(text) => text.clone(),
            json => format!("{json:#}\n"),
        }
    }
}

impl Writer {
    /// Checks the settings. Sends nothing.
    pub fn new(config: Config) -> Result<Self, Error> {
        Ok(Self::with_client(Client::new(&config)?, config))
    }

    pub fn with_client(client: Client, config: Config) -> Self {
        Self {
            client: Arc::new(client),
            language: config.language,
        }
    }

    /// `PROVIDER/NAME`.
    pub fn name(&self) -> &str {
        self.client.name()
    }

    /// Exactly what [`Self::ask`] would send.
    pub fn prompt(&self, brief: &Brief) -> Result<String, Error> {
        let (brief, _) = brief::hidden(brief);
        self.client
            .prompt(&|characters| brief::render(&brief, characters, &self.client.templates))
    }

    /// Adds to `tokens` even when it fails. None if `hurried` was set before the reply came.
    pub fn ask(
        &self,
        brief: &Brief,
        tokens: &mut Tokens,
        hurried: &AtomicBool,
    ) -> Option<Result<Reply, Error>> {
        let client = Arc::clone(&self.client);
        let (brief, dummies) = brief::hidden(brief);
        let (sender, receiver) = mpsc::channel();
        // A request cannot be called off, so it has a thread that nothing has to wait for.
        std::thread::spawn(move || {
            let mut cost = Tokens::default();
            let reply = exchange(&client, &brief, &mut cost);
            sender.send((reply, cost)).ok();
        });
        loop {
            let received = receiver.recv_timeout(PAUSE);
            if let Ok((_, cost)) = &received {
                *tokens += *cost;
            }
            match received {
                _ if hurried.load(Ordering::Relaxed) => return None,
                Ok((reply, _)) => return Some(reply.map(|reply| reply.restored(&dummies))),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => return None,
            }
        }
    }
}

fn exchange(client: &Client, brief: &Brief, tokens: &mut Tokens) -> Result<Reply, Error> {
    let file = json::object([("path", json::string()), ("content", json::string())]);
    let schema = json::object([
        ("files", json::list(file)),
        ("read", json::list(json::string())),
    ]);
    let mut object = client.ask(
        &|characters| brief::render(brief, characters, &client.templates),
        &schema,
        tokens,
    )?;
    object.retain(|_, value| !value.is_null());
    serde_json::from_value(object.into()).map_err(|why| Fault::Shape(why.to_string()).into())
}
