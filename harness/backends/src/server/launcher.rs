//! Starts a server, and can start another in its place that the same clients can use.

use super::containers::Containers;
use super::processes::Processes;
use super::programs::Programs;
use super::site::{Site, pause};
use super::{Server, Service, cannot};
use permadiff_common::{Error, Result};
use std::net::{Ipv4Addr, TcpListener};

/// Another program may take a free port before the server does.
const TRIES: usize = 5;

/// What a client needs to reach a server.
#[derive(Clone)]
pub(super) struct Access {
    pub(super) port: u16,
    /// The administrator's password or token.
    pub(super) secret: String,
    /// For a server that speaks TLS: a certificate for 127.0.0.1 and its key, as PEM.
    pub(super) certificate: String,
    pub(super) key: String,
}

pub(super) struct Launcher {
    pub(super) server: Server,
    pub(super) programs: Programs,
    pub(super) access: Access,
}

/// Dropping it stops the server and removes its data.
pub(super) struct Started {
    pub(super) site: Site,
    /// What [`Service::contents`] gave before anything used the server.
    pub(super) first_contents: String,
}

impl Launcher {
    pub(super) fn new(server: Server) -> Result<Self> {
        let programs = Programs::find(server)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(cannot("make a password"))?;
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])
            .map_err(cannot("make a certificate"))?;
        let access = Access {
            port: free_port()?,
            secret: format!("{:032x}", u128::from_ne_bytes(random)),
            certificate: identity.cert.pem(),
            key: identity.signing_key.serialize_pem(),
        };
        Ok(Self { server, programs, access })
    }

    /// Starts the first server, on another port if its own has been taken.
    pub(super) fn start(&mut self) -> Result<(Started, Box<dyn Service>)> {
        until_port_is_free(|| {
            self.access.port = free_port()?;
            self.try_start()
        })
    }

    /// Starts an empty server in the place of one that has been stopped.
    pub(super) fn restart(&self) -> Result<Started> {
        Ok(until_port_is_free(|| self.try_start())?.0)
    }

    fn try_start(&self) -> Result<(Started, Box<dyn Service>)> {
        let start = || {
            let mut site = match self.programs.clone() {
                Programs::Local(paths) => Site::Local(Processes::new(self.server, paths)?),
                Programs::Images(images) => {
                    Site::Docker(Box::new(Containers::new(images, self.access.port)?))
                }
            };
            let recipe = self.server.recipe();
            let service = (recipe.start)(&mut site, &self.access)?;
            let first_contents = site.wait_for(recipe.programs[0].name, || service.contents())?;
            Ok((Started { site, first_contents }, service))
        };
        start().map_err(|cause: Error| {
            let cause = self.conceal(&cause.to_string());
            Error::Environment(format!("cannot start {}: {cause}", self.server.title()))
        })
    }

    /// Vault prints its token in its log.
    pub(super) fn conceal(&self, text: &str) -> String {
        text.replace(&self.access.secret, "(secret)")
    }
}

fn until_port_is_free<T>(mut start: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..TRIES {
        match start() {
            Err(cause) if is_port_taken(&cause) => pause()?,
            outcome => return outcome,
        }
    }
    start()
}

/// The first wording is the system's, and the second Docker's.
fn is_port_taken(error: &Error) -> bool {
    let message = error.to_string().to_lowercase();
    message.contains("address already in use") || message.contains("port is already allocated")
}

fn free_port() -> Result<u16> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
    Ok(address.map_err(cannot("find a free port on 127.0.0.1"))?.port())
}
