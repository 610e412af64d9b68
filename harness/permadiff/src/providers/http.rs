//! Downloads over HTTP, which are tried again while a failure may pass.

use super::proxy;
use permadiff_backends::tls_trusting;
use permadiff_common::cache::unwritable;
use permadiff_common::{Error, Result, terminal, waiting};
use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;
use ureq::http::{Response, StatusCode, header::RETRY_AFTER};
use ureq::tls::RootCerts;
use ureq::{Agent, Body, ResponseExt};
use url::Url;

/// How long a server may stay silent. A slow download that keeps moving has no limit.
const PATIENCE: Duration = Duration::from_secs(30);

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Client(Agent);

/// Why one attempt failed.
enum Failure {
    /// Another may succeed, after the pause that the server asks for.
    Passing {
        cause: String,
        pause: Option<Duration>,
    },
    Lasting(Error),
}

impl Client {
    pub(super) fn new(is_https_only: bool) -> Self {
        let config = Agent::config_builder()
            .user_agent(concat!("permadiff/", env!("CARGO_PKG_VERSION")))
            .https_only(is_https_only)
            .http_status_as_error(false)
            .tls_config(tls_trusting(RootCerts::PlatformVerifier))
            .timeout_resolve(Some(PATIENCE))
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE));
        Self(config.build().new_agent())
    }

    /// A small file, and its URL after redirects, on which its links are based; `None` for a 404.
    pub(super) fn read(&self, url: &Url) -> Result<Option<(Vec<u8>, Url)>> {
        self.get(url, |mut response| {
            let bytes = response.body_mut().read_to_vec().map_err(|it| Failure::of(url, it))?;
            let from = join(url, &response.get_uri().to_string()).map_err(Failure::Lasting)?;
            Ok((bytes, from))
        })
    }

    /// A small file that must be there.
    pub(super) fn read_linked(&self, url: &Url) -> Result<Vec<u8>> {
        Ok(self.read(url)?.ok_or_else(|| failure(url, StatusCode::NOT_FOUND))?.0)
    }

    pub(super) fn download(&self, url: &Url, path: &Path) -> Result<()> {
        let saved = self.get(url, |response| {
            let progress = waiting::progress("downloading", response.body().content_length());
            let reader = progress.wrap_read(response.into_body().into_reader());
            let copied = save(reader, path).map_err(Failure::Lasting)?;
            copied.map_err(|cause| Failure::passing(format_args!("the data broke off: {cause}")))
        })?;
        saved.ok_or_else(|| failure(url, StatusCode::NOT_FOUND))
    }

    /// What `take` makes of a successful response; `None` for a 404.
    fn get<T>(
        &self,
        url: &Url,
        take: impl Fn(Response<Body>) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        let (variable, proxy) = proxy::for_scheme(url.scheme())?.unzip();
        let attempt = || {
            let request = self.0.get(url.as_str()).config().proxy(proxy.clone()).build();
            let response = request.call().map_err(|cause| Failure::of(url, cause))?;
            match response.status() {
                StatusCode::OK => take(response).map(Some),
                StatusCode::NOT_FOUND => Ok(None),
                _ => Err(Failure::of_status(url, &response)),
            }
        };
        let mut attempts = 0;
        loop {
            let (cause, pause) = match attempt() {
                Ok(taken) => return Ok(taken),
                Err(Failure::Lasting(error)) => return Err(error),
                Err(Failure::Passing { cause, pause }) => (cause, pause),
            };
            let pause = pause.unwrap_or(FIRST_PAUSE * (1 << attempts));
            attempts += 1;
            if attempts == ATTEMPTS {
                let advice = format!(
                    "check the network and {}, or give the path of a provider binary",
                    variable.as_deref().unwrap_or("HTTPS_PROXY")
                );
                return Err(failure(url, format_args!("{cause} ({ATTEMPTS} tries); {advice}")));
            }
            waiting::check()?;
            terminal::note(terminal::inert(&format!("{}; trying again", failure(url, cause))));
            std::thread::sleep(pause);
        }
    }
}

impl Failure {
    fn passing(cause: impl Display) -> Self {
        Self::Passing { cause: cause.to_string(), pause: None }
    }

    fn of(url: &Url, cause: ureq::Error) -> Self {
        use ureq::Error::{BadUri, BodyExceedsLimit, RequireHttpsOnly, TooManyRedirects};
        match cause {
            // ureq's own words for these quote a whole URL.
            BadUri(_) => Self::Lasting(failure(url, "it leads to a bad link")),
            RequireHttpsOnly(_) => Self::Lasting(failure(url, "it leads to a link without HTTPS")),
            BodyExceedsLimit(_) | TooManyRedirects => Self::Lasting(failure(url, cause)),
            _ => Self::passing(cause),
        }
    }

    fn of_status(url: &Url, response: &Response<Body>) -> Self {
        let status = response.status();
        if !matches!(status.as_u16(), 408 | 429 | 500 | 502..) {
            return Self::Lasting(failure(url, status));
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
        let pause = seconds.and_then(|it| it.parse().ok()).map(Duration::from_secs);
        Self::Passing { cause: status.to_string(), pause: pause.map(|it| it.min(PATIENCE)) }
    }
}

/// Copies `reader` to `path`. The inner error is the reader's, and the outer one this machine's.
pub(super) fn save(mut reader: impl Read, path: &Path) -> Result<std::io::Result<()>> {
    let mut file = File::create(path).map_err(|cause| unwritable(path, &cause))?;
    let mut buffer = vec![0; 1 << 18];
    loop {
        waiting::check()?;
        let chunk = match reader.read(&mut buffer) {
            Ok(0) => return Ok(Ok(())),
            Ok(length) => &buffer[..length],
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) => return Ok(Err(cause)),
        };
        file.write_all(chunk).map_err(|cause| unwritable(path, &cause))?;
    }
}

pub(super) fn join(base: &Url, link: &str) -> Result<Url> {
    base.join(link).map_err(|cause| failure(base, format_args!("it gives a bad link: {cause}")))
}

/// The URL is shown without its password and query, which may be secrets.
pub(super) fn failure(url: &Url, cause: impl Display) -> Error {
    let origin = url.origin().ascii_serialization();
    Error::Environment(format!("cannot download {origin}{}: {cause}", url.path()))
}
