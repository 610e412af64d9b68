//! The plugin handshake, and a gRPC server for unary calls.

use crate::provider::Provider;
use crate::{Result, Version, disruption};
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, Request, Response};
use prost::bytes::Bytes;
use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs, process};
use tokio::net::{UnixListener, UnixStream};

/// Before each message: one byte that says whether it is compressed, and four for its length.
const FRAME_HEADER: usize = 5;

const UNKNOWN: &str = "2";
const UNIMPLEMENTED: &str = "12";

/// Like a real provider, it does not end just because its client has gone.
pub(crate) fn serve(version: Version) -> Result<Infallible> {
    if env::var_os("PLUGIN_CLIENT_CERT").is_some() {
        return Err("the fake provider has no TLS: set TF_DISABLE_PLUGIN_TLS=1".into());
    }
    disruption::before_handshake()?;
    let protocol = env::var("FAKE_PROTOCOL").map_or(Ok(6), |text| text.parse())?;
    let provider = Arc::new(Provider::new(version, protocol));
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        // A crashed process with the same id may have left one.
        let _ = fs::remove_file(socket());
        let listener = UnixListener::bind(socket())?;
        println!("1|{protocol}|unix|{}|grpc|", socket().display());
        disruption::after_handshake();
        loop {
            tokio::spawn(connect(Arc::clone(&provider), listener.accept().await?.0));
        }
    })
}

fn socket() -> PathBuf {
    env::temp_dir().join(format!("fake-{}", process::id()))
}

async fn connect(provider: Arc<Provider>, stream: UnixStream) -> Result<()> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, reply)) = connection.accept().await.transpose()? {
        tokio::spawn(respond(Arc::clone(&provider), request, reply));
    }
    Ok(())
}

async fn respond(
    provider: Arc<Provider>,
    request: Request<RecvStream>,
    mut reply: SendResponse<Bytes>,
) -> Result<()> {
    let (head, mut body) = request.into_parts();
    if head.uri.path() == "/plugin.GRPCController/Shutdown" {
        fs::remove_file(socket())?;
        process::exit(0);
    }
    let service = format!("/tfplugin{}.Provider/", provider.protocol);
    let mut answer = Ok(None);
    if let Some(method) = head.uri.path().strip_prefix(&service).map(str::to_owned) {
        let mut frame = Vec::new();
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            frame.extend(chunk);
        }
        let work = move || provider.answer(&method, &frame[FRAME_HEADER..]);
        answer = tokio::task::spawn_blocking(work).await?;
    }

    let head = Response::builder().header("content-type", "application/grpc");
    let refusal = match answer {
        Ok(Some(message)) => {
            let length = u32::try_from(message.len())?.to_be_bytes();
            let mut stream = reply.send_response(head.body(())?, false)?;
            stream.send_data([&[0][..], &length, &message].concat().into(), false)?;
            let trailers = HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]);
            return Ok(stream.send_trailers(trailers)?);
        }
        Ok(None) => head.header("grpc-status", UNIMPLEMENTED),
        Err(error) => head.header("grpc-status", UNKNOWN).header("grpc-message", error.to_string()),
    };
    reply.send_response(refusal.body(())?, true)?;
    Ok(())
}
