//! A provider registry on loopback, whose downloads can go wrong. It speaks HTTP by hand so that
//! it can break off.

use super::publisher::{PUBLISHER, STRANGER, archive, sha256};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

const VERSIONS: [&str; 5] = ["5.9.0", "5.10.0", "6.46.0", "6.100.0", "7.0.0-beta1"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// Every connection is closed unanswered.
    Down,
    /// Every answer has this status.
    Status(u16),
    /// The archive is not the one that was signed.
    WrongChecksum,
    /// The registry's own checksum is that of its archive, but not the one that was signed.
    UnsignedChecksum,
    /// So are the checksums, which were changed after they were signed.
    ChangedChecksums,
    SignedByStranger,
    NoSignature,
    NoKeys,
    /// The download ends halfway.
    Cut,
    /// The download waits halfway until the fault is cleared.
    Stall,
    /// The archive's executable has this name.
    Entry(&'static str),
}

#[derive(Default)]
pub(super) struct State {
    pub(super) fault: Option<Fault>,
    /// Whether the fault strikes only the first request for each path.
    pub(super) is_passing: bool,
    /// Takes the place of the usual list of versions.
    pub(super) listing: Option<Value>,
    pub(super) requests: usize,
    pub(super) downloads: usize,
    paths: HashSet<String>,
}

impl State {
    fn fault_for(&mut self, path: &str) -> Option<Fault> {
        self.requests += 1;
        let is_first = self.paths.insert(path.to_owned());
        if is_first || !self.is_passing { self.fault } else { None }
    }
}

#[derive(Clone)]
pub(super) struct Server {
    pub(super) port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let port = listener.local_addr().expect("an address").port();
        let server = Self { port, state: Arc::default() };
        let shared = server.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = shared.clone();
                std::thread::spawn(move || server.answer(stream));
            }
        });
        server
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panicked")
    }

    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let head = read_head(&stream);
        let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
        let fault = self.state().fault_for(path);
        match fault {
            Some(Fault::Down) => return Ok(()),
            Some(Fault::Status(status)) => return respond(&mut stream, status, 0, &[]),
            _ => {}
        }
        let release = |version| Release::new(version, fault);
        let body = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            [".well-known", "terraform.json"] => br#"{"providers.v1": "/api/"}"#.to_vec(),
            ["api", "hashicorp" | "acme", "aws", "versions"] => {
                let usual = json!({"versions": VERSIONS.map(|it| json!({"version": it}))});
                self.state().listing.as_ref().unwrap_or(&usual).to_string().into()
            }
            ["api", _, "aws", version, "download", _, _] => {
                release(version)?.package().to_string().into()
            }
            ["files", version, "sums"] => release(version)?.checksums().into(),
            ["files", version, "sig"] if fault != Some(Fault::NoSignature) => {
                release(version)?.signature()
            }
            ["files", version, "zip"] => {
                let bytes = release(version)?.served;
                let (first, second) = bytes.split_at(bytes.len() / 2);
                respond(&mut stream, 200, bytes.len(), first)?;
                self.state().downloads += 1;
                while self.state().fault == Some(Fault::Stall) {
                    std::thread::sleep(Duration::from_millis(20));
                }
                return stream.write_all(if fault == Some(Fault::Cut) { &[] } else { second });
            }
            _ => return respond(&mut stream, 404, 0, &[]),
        };
        respond(&mut stream, 200, body.len(), &body)
    }
}

pub(super) fn read_head(stream: &TcpStream) -> Vec<String> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect()
}

fn respond(stream: &mut TcpStream, status: u16, length: usize, body: &[u8]) -> io::Result<()> {
    write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nRetry-After: 0\r\n")?;
    write!(stream, "Content-Length: {length}\r\n\r\n")?;
    stream.write_all(body)
}

struct Release<'a> {
    version: &'a str,
    fault: Option<Fault>,
    /// The archive that the publisher has signed, and the one that is downloaded.
    signed: Vec<u8>,
    served: Vec<u8>,
}

impl<'a> Release<'a> {
    fn new(version: &'a str, fault: Option<Fault>) -> io::Result<Self> {
        let entry = if let Some(Fault::Entry(name)) = fault { Some(name) } else { None };
        let signed = archive(version, entry)?;
        let served = match fault {
            Some(Fault::WrongChecksum | Fault::UnsignedChecksum | Fault::ChangedChecksums) => {
                archive("another", None)?
            }
            _ => signed.clone(),
        };
        Ok(Self { version, fault, signed, served })
    }

    fn package(&self) -> Value {
        let link = |file| format!("/files/{}/{file}?token=secret", self.version);
        let described =
            if self.fault == Some(Fault::WrongChecksum) { &self.signed } else { &self.served };
        let keys = match self.fault {
            Some(Fault::NoKeys) => Value::Null,
            _ => json!([{"ascii_armor": PUBLISHER.public()}]),
        };
        json!({
            "filename": "aws.zip",
            "shasum": sha256(described),
            "download_url": link("zip"),
            "shasums_url": link("sums"),
            "shasums_signature_url": link("sig"),
            "signing_keys": {"gpg_public_keys": keys},
        })
    }

    fn checksums(&self) -> String {
        let is_changed = self.fault == Some(Fault::ChangedChecksums);
        self.checksums_with(if is_changed { &self.served } else { &self.signed })
    }

    fn signature(&self) -> Vec<u8> {
        let key = if self.fault == Some(Fault::SignedByStranger) { &STRANGER } else { &PUBLISHER };
        key.sign(&self.checksums_with(&self.signed))
    }

    /// The served archive is always listed, but under another file's name.
    fn checksums_with(&self, archive: &[u8]) -> String {
        format!("{}  other.zip\n{}  aws.zip\n", sha256(&self.served), sha256(archive))
    }
}
