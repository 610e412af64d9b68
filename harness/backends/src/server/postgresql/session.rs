//! Just enough of PostgreSQL's protocol to log in and to read the answer to one query.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

/// The types of the messages, from the chapter "Message Formats" of PostgreSQL's manual.
const AUTHENTICATION: u8 = b'R';
const DATA_ROW: u8 = b'D';
const ERROR: u8 = b'E';
const READY: u8 = b'Z';
const PASSWORD: &[u8] = b"p";
const QUERY: &[u8] = b"Q";

const PROTOCOL_VERSION: &str = "\0\x03\0\0";

pub(super) struct Session(BufReader<TcpStream>);

impl Session {
    /// Goes as far as the server's request for the password.
    pub(super) fn open(port: u16, user: &str, patience: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), patience)?;
        stream.set_read_timeout(Some(patience))?;
        let mut session = Self(BufReader::new(stream));
        session.send(b"", &format!("{PROTOCOL_VERSION}user\0{user}\0"))?;
        session.rows_until(AUTHENTICATION)?;
        Ok(session)
    }

    /// Logs in, and gives a line for each row of `query`, which must have one column.
    pub(super) fn query(mut self, password: &str, query: &str) -> io::Result<String> {
        self.send(PASSWORD, password)?;
        self.rows_until(READY)?;
        self.send(QUERY, query)?;
        self.rows_until(READY)
    }

    fn send(&mut self, kind: &[u8], text: &str) -> io::Result<()> {
        let length = (4 + text.len() as u32 + 1).to_be_bytes();
        self.0.get_mut().write_all(&[kind, &length, text.as_bytes(), b"\0"].concat())
    }

    fn rows_until(&mut self, last: u8) -> io::Result<String> {
        let mut rows = String::new();
        loop {
            let (kind, body) = self.receive().map_err(|cause| match cause.kind() {
                ErrorKind::WouldBlock => ErrorKind::TimedOut.into(),
                ErrorKind::UnexpectedEof => io::Error::other("it closed the connection"),
                _ => cause,
            })?;
            match kind {
                // The value follows the number of columns and its own length.
                DATA_ROW => {
                    rows += &String::from_utf8_lossy(body.get(6..).unwrap_or_default());
                    rows.push('\n');
                }
                ERROR => {
                    let message =
                        body.split(|byte| *byte == 0).find_map(|it| it.strip_prefix(b"M"));
                    return Err(io::Error::other(String::from_utf8_lossy(
                        message.unwrap_or(&body),
                    )));
                }
                _ if kind == last => return Ok(rows),
                _ => {}
            }
        }
    }

    fn receive(&mut self) -> io::Result<(u8, Vec<u8>)> {
        let (mut header, mut body) = ([0; 5], Vec::new());
        self.0.read_exact(&mut header)?;
        let [kind, length @ ..] = header;
        let length = u32::from_be_bytes(length).saturating_sub(4);
        self.0.by_ref().take(length.into()).read_to_end(&mut body)?;
        Ok((kind, body))
    }
}
