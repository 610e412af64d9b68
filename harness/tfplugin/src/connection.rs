//! gRPC to one provider process. All that is async stays in here.

use crate::launch::POLL;
use crate::process::Process;
use crate::proto::Protocol;
use crate::{Call, Error, Launch, StartError};
use hyper_util::rt::TokioIo;
use prost::Message;
use std::error::Error as _;
use std::pin::pin;
use std::time::Duration;
use tokio::net::UnixStream;
use tokio::runtime::Runtime;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

/// Large providers' schemas are well over gRPC's default limit of 4 MiB.
const MAX_MESSAGE: usize = 256 << 20;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The process ended, or dropped the connection.
    Lost,
    TimedOut,
    Cancelled,
    /// The provider lives, and answered with a gRPC error or a malformed message.
    Refused(String),
}

#[derive(Debug)]
pub(crate) struct Connection {
    pub(crate) process: Process,
    pub(crate) protocol: Protocol,
    grpc: Grpc<Channel>,
    runtime: Runtime,
    cancelled: fn() -> bool,
}

impl Connection {
    pub(crate) fn open(launch: &Launch) -> Result<Self, Error> {
        let failed = |cause| Error::Start { binary: launch.binary.clone(), cause };
        let (process, handshake) = Process::start(launch)?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("provider-grpc")
            .enable_all()
            .build()
            .map_err(|error| failed(StartError::system("start a thread")(error)))?;

        let socket = handshake.socket.clone();
        let connector = tower::service_fn(move |_| {
            let socket = socket.clone();
            async { UnixStream::connect(socket).await.map(TokioIo::new) }
        });
        // HTTP/2 needs an authority, but the connector alone decides where the bytes go.
        let endpoint = Endpoint::from_static("http://localhost");
        let channel = runtime.block_on(endpoint.connect_with_connector(connector));
        let channel = channel.map_err(|error| {
            // The socket of a killed process closes a moment before the process is seen to end.
            std::thread::sleep(5 * POLL);
            let reason = error.source().unwrap_or(&error).to_string();
            failed(match process.stop() {
                death if death.is_kill() => death.in_start(),
                _ => StartError::Unreachable(handshake.socket, reason),
            })
        })?;

        let grpc = Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE);
        runtime.spawn(drain_forwarded_output(grpc.clone()));
        let (protocol, cancelled) = (handshake.protocol, launch.cancelled);
        Ok(Self { process, protocol, grpc, runtime, cancelled })
    }

    pub(crate) fn call<Q, A>(
        &self,
        call: Call,
        request: &Q,
        timeout: Duration,
    ) -> Result<A, Failure>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        let path = PathAndQuery::try_from(self.protocol.method(call))
            .map_err(|error| Failure::Refused(error.to_string()))?;
        let mut grpc = self.grpc.clone();
        let answer = async {
            grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
            grpc.unary(Request::new(request.clone()), path, ProstCodec::default()).await
        };
        match self.runtime.block_on(self.watch(answer, timeout))? {
            Ok(response) => Ok(response.into_inner()),
            // A status that the provider sent has no source; one made from a broken transport has.
            Err(status) if status.source().is_some() || self.process.has_ended() => {
                self.process.await_end(self.cancelled);
                Err(Failure::Lost)
            }
            Err(status) => {
                Err(Failure::Refused(format!("{:?}: {}", status.code(), status.message())))
            }
        }
    }

    /// Waits for an answer while it is still wanted and can still come.
    async fn watch<F: Future>(&self, answer: F, timeout: Duration) -> Result<F::Output, Failure> {
        let mut answer = pin!(answer);
        // Counted in polls and not by the clock, so that time spent suspended makes no hang.
        let mut waited = Duration::ZERO;
        loop {
            if (self.cancelled)() {
                return Err(Failure::Cancelled);
            }
            // Dozens of calls can be waiting for a backend, and each look costs a wake-up.
            let pause = (waited / 2).clamp(POLL, 10 * POLL).min(timeout.saturating_sub(waited));
            if let Ok(output) = tokio::time::timeout(pause, &mut answer).await {
                return Ok(output);
            }
            if self.process.has_ended() {
                return Err(Failure::Lost);
            }
            waited += pause;
            if waited >= timeout {
                return Err(Failure::TimedOut);
            }
        }
    }
}

/// After the handshake, a Go plugin forwards what it prints over a gRPC stream, and blocks once a
/// pipe's worth is unread. Plugins without that stream refuse the call, which does no harm.
async fn drain_forwarded_output(mut grpc: Grpc<Channel>) -> Option<()> {
    grpc.ready().await.ok()?;
    let path = PathAndQuery::from_static("/plugin.GRPCStdio/StreamStdio");
    let codec = ProstCodec::<(), ()>::default();
    let mut stream = grpc.server_streaming(Request::new(()), path, codec).await.ok()?.into_inner();
    loop {
        stream.message().await.ok()??;
    }
}
