//! A provider registry on loopback, whose downloads can go wrong. It speaks HTTP by hand so that
//! it can break off.

use serde_json::json;
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use zip::write::{SimpleFileOptions, ZipWriter};

const VERSIONS: [&str; 5] = ["5.9.0", "5.10.0", "6.46.0", "6.100.0", "7.0.0-beta1"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// Every connection is closed unanswered.
    Down,
    WrongChecksum,
    /// The download ends halfway.
    Cut,
    /// The download waits halfway until the fault is cleared.
    Stall,
    /// The archive holds documents alone.
    NoBinary,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) fault: Option<Fault>,
    pub(super) requests: usize,
    pub(super) downloads: usize,
}

#[derive(Clone)]
pub(super) struct Server {
    port: u16,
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
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        self.state().requests += 1;
        let fault = self.state().fault;
        let document = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            _ if fault == Some(Fault::Down) => return Ok(()),
            [".well-known", "terraform.json"] => json!({ "providers.v1": "/api/" }),
            ["api", "hashicorp" | "acme", "aws", "versions"] => {
                json!({ "versions": VERSIONS.map(|version| json!({ "version": version })) })
            }
            ["api", _, "aws", version, "download", _, _] => {
                let mut bytes = archive(version, fault)?;
                if fault == Some(Fault::WrongChecksum) {
                    bytes.push(0);
                }
                let shasum = format!("{:x}", Sha256::digest(bytes));
                json!({ "download_url": format!("/files/{version}?token=secret"), "shasum": shasum })
            }
            ["files", file] => {
                let bytes = archive(file.trim_end_matches("?token=secret"), fault)?;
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
        let body = document.to_string();
        respond(&mut stream, 200, body.len(), body.as_bytes())
    }
}

fn respond(stream: &mut TcpStream, status: u16, length: usize, body: &[u8]) -> io::Result<()> {
    write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n")?;
    stream.write_all(body)
}

fn archive(version: &str, fault: Option<Fault>) -> io::Result<Vec<u8>> {
    let binary = format!("terraform-provider-aws_v{version}_x5");
    let mut files = vec![
        ("LICENSE.txt".to_owned(), "a licence, longer than the binary".to_owned()),
        (format!("../{binary}"), "a file that belongs outside the folder".to_owned()),
    ];
    if fault != Some(Fault::NoBinary) {
        files.push((binary, format!("registry {version}")));
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(contents.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
