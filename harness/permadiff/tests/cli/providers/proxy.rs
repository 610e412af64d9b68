//! Downloads through a proxy on loopback, which leads to the test's registry and nowhere else.

use super::server::read_head;
use super::{Machine, contents};
use crate::support::{Outcome, Run};
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Speaks SOCKS5 and HTTP's CONNECT.
struct Proxy {
    address: String,
    connections: Arc<AtomicUsize>,
}

impl Proxy {
    fn start(machine: &Machine) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("an address").to_string();
        let (registry, connections) = (machine.registry.port, Arc::<AtomicUsize>::default());
        let count = Arc::clone(&connections);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                count.fetch_add(1, Ordering::SeqCst);
                std::thread::spawn(move || tunnel(client, registry));
            }
        });
        Self { address, connections }
    }

    fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.address)
    }

    fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

fn tunnel(mut client: TcpStream, port: u16) -> io::Result<()> {
    let mut first = [0];
    client.peek(&mut first)?;
    if first == [5] {
        // A greeting that offers no authentication, and a request for an IPv4 address.
        client.read_exact(&mut [0; 3])?;
        client.write_all(&[5, 0])?;
        client.read_exact(&mut [0; 10])?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    } else {
        read_head(&client);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    // The registry has no TLS, and would wait for the rest of a request.
    const TLS_HANDSHAKE: u8 = 22;
    client.peek(&mut first)?;
    if first == [TLS_HANDSHAKE] {
        return Ok(());
    }
    let mut server = TcpStream::connect(("127.0.0.1", port))?;
    let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
    std::thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut server, &mut client)?;
    client.shutdown(Shutdown::Write)
}

fn fetch(machine: &Machine, variables: &[(&str, &str)]) -> Outcome {
    machine.command("fetch").envs(variables.iter().copied()).run()
}

#[test]
fn every_request_goes_through_the_proxy_of_the_environment() {
    for (name, scheme) in [
        ("HTTP_PROXY", "http"),
        ("ALL_PROXY", "http"),
        ("all_proxy", "socks5"),
        ("http_proxy", "socks5h"),
    ] {
        let machine = Machine::new();
        let proxy = Proxy::start(&machine);
        assert_eq!(contents(fetch(&machine, &[(name, &proxy.url(scheme))])), "registry 6.46.0");
        assert_eq!(proxy.connections(), machine.registry.state().requests, "{name}");
    }
}

#[test]
fn https_proxy_comes_before_all_proxy() {
    let machine = Machine::new();
    let (own, general) = (Proxy::start(&machine), Proxy::start(&machine));
    let variables = [
        ("PERMADIFF_REGISTRY", &*machine.registry.url().replace("http", "https")),
        ("https_proxy", &own.url("http")),
        ("ALL_PROXY", &general.url("socks5")),
    ];
    fetch(&machine, &variables).exits(3).stderr_has("check the network and https_proxy");
    assert_eq!((own.connections(), general.connections()), (4, 0));
}

#[test]
fn a_host_in_no_proxy_is_reached_directly() {
    let machine = Machine::new();
    let proxy = Proxy::start(&machine);
    let variables = [("ALL_PROXY", &*proxy.url("socks5")), ("NO_PROXY", "a.test, 127.0.0.1")];
    fetch(&machine, &variables).exits(0);
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_proxy_that_cannot_be_understood_is_not_bypassed() {
    let machine = Machine::new();
    let url = Proxy::start(&machine).url("gopher").replace("//", "//me:secret@");
    let outcome = fetch(&machine, &[("ALL_PROXY", &url)]).exits(2).stderr_has("ALL_PROXY must be");
    assert!(!outcome.stderr.contains("secret"), "{outcome}");
    assert_eq!(machine.registry.state().requests, 0);
}
