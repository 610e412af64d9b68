//! The proxy that the environment names.
//!
//! ureq's own choice prefers `ALL_PROXY` to `HTTPS_PROXY`, and connects directly if it cannot read
//! a value. Neither is what users of curl or Terraform expect.

use permadiff_common::{Error, Result};
use ureq::{Proxy, ProxyProtocol};

/// The proxy for URLs of this scheme, after the name of the variable that gives it.
pub(super) fn for_scheme(scheme: &str) -> Result<Option<(String, Proxy)>> {
    let own = if scheme == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let Some((name, url)) = variable(own).or_else(|| variable("ALL_PROXY")) else {
        return Ok(None);
    };
    let exceptions = variable("NO_PROXY").unwrap_or_default().1;
    match parse(&url, &exceptions) {
        Ok(proxy) => Ok(Some((name, proxy))),
        // The value is not shown, since it may hold a password.
        Err(_) => Err(Error::Usage(format!(
            "{name} must be a proxy's URL, such as http://HOST:PORT or socks5://HOST:PORT"
        ))),
    }
}

fn parse(url: &str, exceptions: &str) -> Result<Proxy, ureq::Error> {
    let given = Proxy::new(url.trim())?;
    let mut proxy = Proxy::builder(given.protocol()).host(given.host()).port(given.port());
    // As under Terraform, the proxy looks names up: a machine behind one often cannot.
    proxy = proxy.resolve_target(given.protocol() == ProxyProtocol::Socks4);
    if let Some(username) = given.username() {
        proxy = proxy.username(username);
    }
    if let Some(password) = given.password() {
        proxy = proxy.password(password);
    }
    for host in exceptions.split(',').map(str::trim).filter(|host| !host.is_empty()) {
        proxy = proxy.no_proxy(host).no_proxy(&format!(".{host}"));
    }
    proxy.build()
}

/// The name and value of a variable that is not empty, in capitals or else in small letters.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_ascii_lowercase()].into_iter().find_map(|name| {
        let value = std::env::var_os(&name).filter(|value| !value.is_empty())?;
        Some((name, value.to_string_lossy().into_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_covers_the_hosts_below_it() {
        let proxy = parse("proxy.test:3128", "a.test, .b.test,").unwrap();
        let is_direct = |host| proxy.is_no_proxy(&format!("https://{host}/").parse().unwrap());
        assert_eq!(["a.test", "files.a.test", "files.b.test"].map(is_direct), [true; 3]);
        assert_eq!(["mega.test", "c.test"].map(is_direct), [false; 2]);
    }

    #[test]
    fn a_socks_proxy_keeps_its_password_and_looks_names_up() {
        let proxy = parse("socks5://me:p%40ss@[::1]", "").unwrap();
        assert_eq!((proxy.username(), proxy.password()), (Some("me"), Some("p@ss")));
        assert_eq!((proxy.host(), proxy.port(), proxy.resolve_target()), ("[::1]", 1080, false));
    }
}
