//! A gRPC server for unary calls whose messages stay encoded, on a private Unix socket.

use h2::RecvStream;
use h2::server::SendResponse;
use prost::bytes::Bytes;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::runtime::Runtime;
use tonic::Status;
use tonic::codegen::http::{HeaderMap, Request, Response};

const SOCKET: &str = "relay";

/// Before each message: one byte that says whether it is compressed, and four for its length.
const FRAME_HEADER: usize = 5;

/// Answers one encoded request. It may block.
pub(super) type Method = Box<dyn FnOnce(Vec<u8>) -> Result<Vec<u8>, String> + Send>;

type Router = Arc<dyn Fn(&str) -> Option<Method> + Send + Sync>;

/// Serves until it is dropped.
pub(super) struct Server {
    _runtime: Runtime,
    folder: TempDir,
}

impl Server {
    /// `route` gives the method at a path.
    pub(super) fn start(
        route: impl Fn(&str) -> Option<Method> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let folder = crate::process::socket_folder()?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("provider-relay")
            .enable_io()
            .build()?;
        let listener =
            runtime.block_on(async { UnixListener::bind(folder.path().join(SOCKET)) })?;
        let route: Router = Arc::new(route);
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, Arc::clone(&route)));
            }
        });
        Ok(Self { _runtime: runtime, folder })
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.path().join(SOCKET)
    }
}

/// An error here means that the client has gone, which is the client's to report.
async fn serve(stream: UnixStream, route: Router) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, reply)) = connection.accept().await.transpose()? {
        let method = route(request.uri().path());
        tokio::spawn(respond(method, request, reply));
    }
    Ok(())
}

async fn respond(
    method: Option<Method>,
    request: Request<RecvStream>,
    mut reply: SendResponse<Bytes>,
) -> Result<(), h2::Error> {
    let Some(method) = method else {
        return reply.send_response(Status::unimplemented("").into_http(), true).map(drop);
    };
    let (mut body, mut frame) = (request.into_body(), Vec::new());
    while let Some(chunk) = body.data().await.transpose()? {
        body.flow_control().release_capacity(chunk.len())?;
        frame.extend_from_slice(&chunk);
    }
    let message = frame.split_off(FRAME_HEADER.min(frame.len()));
    let answer = tokio::task::spawn_blocking(|| method(message)).await;
    let answer = match answer.unwrap_or_else(|panic| Err(panic.to_string())) {
        Ok(answer) => answer,
        Err(why) => return reply.send_response(Status::unknown(why).into_http(), true).map(drop),
    };

    let mut head = Response::new(());
    head.headers_mut().insert("content-type", tonic::metadata::GRPC_CONTENT_TYPE);
    let mut stream = reply.send_response(head, false)?;
    let length = u32::try_from(answer.len()).unwrap_or(u32::MAX).to_be_bytes();
    stream.send_data([&[0], &length[..], &answer].concat().into(), false)?;
    stream.send_trailers(HeaderMap::from_iter([(Status::GRPC_STATUS, 0.into())]))
}
