//! A provider with one resource type, `thing`, whose `name` says how to misbehave.

use prost::Message;
use prost::encoding::{bytes, uint64};
use rustix::process::{Signal, getpid, kill_process};
use std::error::Error;
use std::time::Duration;
use std::{env, fs, process};
use tonic::codegen::Bytes;
use tonic::codegen::http::{HeaderMap, Request, Response};

pub type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

const PANIC: &str = "panic: boom

goroutine 7 [running]:
panic({0x1, 0x2})
\truntime/panic.go:9 +0x1
example.com/thing.(*Thing).Check(0x0, {0x1, 0x2})
\tthing/check.go:12 +0x2c
";

/// The first fields of any request; all are strings, bytes or messages where this fake reads them.
#[derive(Message)]
struct Fields {
    #[prost(bytes = "vec", tag = "2")]
    second: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    third: Vec<u8>,
    #[prost(bytes = "vec", tag = "5")]
    fifth: Vec<u8>,
}

fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    bytes::encode(tag, &content.as_ref().to_vec(), &mut out);
    out
}

fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut out = Vec::new();
    uint64::encode(tag, &value, &mut out);
    out
}

fn error(tag: u32, summary: &str) -> Vec<u8> {
    field(tag, [number(1, 1), field(2, summary)].concat())
}

fn schemas(protocol: &str) -> Vec<u8> {
    let text = |name| [field(1, name), field(2, "\"string\""), number(5, 1)].concat();
    // Field 10 is a flag in protocol 5 and a nested type in protocol 6.
    let extra = match protocol {
        "5" => [text("extra"), number(10, 1)],
        _ => [field(1, "extra"), field(10, [field(1, text("inner")), number(3, 2)].concat())],
    };
    let block = [field(2, text("name")), field(2, text("note")), field(2, extra.concat())].concat();
    let resources = field(2, [field(1, "thing"), field(2, field(2, block))].concat());
    // Under protocol 6 it says that it need not be asked for its schemas.
    [resources, field(6, number(2, u64::from(protocol == "6")))].concat()
}

/// Leaves a mark that outlasts this process, and says whether it is new.
fn mark(name: &str) -> Outcome<bool> {
    Ok(fs::File::create_new(format!("{}/{name}", env::var("MARKS")?)).is_ok())
}

async fn validate(config: &[u8]) -> Outcome<Vec<u8>> {
    let says = |word| contains(config, word);
    if says("panic") {
        eprint!("{PANIC}");
        process::exit(2);
    } else if says("exit") {
        eprintln!("giving up");
        process::exit(1);
    } else if says("hang") || (says("stall-once") && mark("stalled")?) {
        tokio::time::sleep(Duration::MAX).await;
    } else if says("environment") {
        let mut names: Vec<_> = env::vars().map(|(name, _)| name).collect();
        names.retain(|name| !name.starts_with("TF_LOG"));
        names.sort();
        return Ok(error(1, &names.join(" ")));
    }
    Ok(if env::temp_dir().join("configured").exists() { vec![] } else { error(1, "unconfigured") })
}

fn contains(haystack: &[u8], word: &str) -> bool {
    haystack.windows(word.len()).any(|window| window == word.as_bytes())
}

async fn answer(protocol: &str, method: &str, request: &[u8]) -> Outcome<Vec<u8>> {
    let Fields { second, third, fifth } = Fields::decode(request).unwrap_or_default();
    let method = method.strip_prefix(&format!("/tfplugin{protocol}.Provider/"));
    Ok(match (protocol, method.ok_or("no such service")?) {
        ("5", "GetSchema") | ("6", "GetProviderSchema") => {
            mark("asked-for-schemas")?;
            schemas(protocol)
        }
        ("5", "PrepareProviderConfig") | ("6", "ValidateProviderConfig") => vec![],
        ("5", "Configure") | ("6", "ConfigureProvider") => {
            fs::write(env::temp_dir().join("configured"), "")?;
            vec![]
        }
        ("5", "ValidateResourceTypeConfig") | ("6", "ValidateResourceConfig") => {
            validate(&second).await?
        }
        // The stored JSON comes back as a value in the protocol's JSON encoding.
        (_, "UpgradeResourceState") => field(1, field(2, Vec::<u8>::decode(&third[..])?)),
        (_, "ReadResource") if third == b"applied" => [field(1, second), field(3, third)].concat(),
        (_, "PlanResourceChange") => {
            [field(1, third), field(2, field(1, field(1, "name"))), field(3, "planned")].concat()
        }
        (_, "ApplyResourceChange") if contains(&third, "half") => {
            [field(1, third), error(3, "half done")].concat()
        }
        (_, "ApplyResourceChange") if contains(&third, "ignored") => field(1, second),
        (_, "ApplyResourceChange") if fifth == b"planned" => {
            [field(1, third), field(2, "applied")].concat()
        }
        (_, "ApplyResourceChange") => {
            mark("destroyed")?;
            vec![]
        }
        _ => return Err("no such method".into()),
    })
}

async fn respond(
    protocol: String,
    (request, mut reply): (Request<h2::RecvStream>, h2::server::SendResponse<Bytes>),
) -> Outcome {
    let (head, mut body) = request.into_parts();
    let mut framed = Vec::new();
    while let Some(chunk) = body.data().await {
        framed.extend(chunk?);
    }
    let message = answer(&protocol, head.uri.path(), &framed[5..]).await?;
    let framed = [&[0][..], &u32::try_from(message.len())?.to_be_bytes(), &message].concat();
    let mut stream = reply.send_response(Response::new(()), false)?;
    stream.send_data(framed.into(), false)?;
    Ok(stream.send_trailers(HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]))?)
}

pub fn serve(protocol: &str) -> Outcome {
    for start in 0..env::var("KILLED_STARTS").map_or(Ok(0), |count| count.parse())? {
        if mark(&format!("start-{start}"))? {
            kill_process(getpid(), Signal::KILL)?;
        }
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let socket = env::temp_dir().join("socket");
        let listener = tokio::net::UnixListener::bind(&socket)?;
        fs::write(format!("{}/folder", env::var("MARKS")?), env::var("TMPDIR")?)?;
        println!("1|{protocol}|unix|{}|grpc|", socket.display());
        // More than a pipe holds, on both streams.
        println!("{}", "chatter\n".repeat(20_000));
        eprintln!("panic: only logged\n{}", "chatter\n".repeat(20_000));
        let mut connection = h2::server::handshake(listener.accept().await?.0).await?;
        while let Some(Ok(call)) = connection.accept().await {
            tokio::spawn(respond(protocol.to_owned(), call));
        }
        // Like a real provider, it does not end just because its client has gone.
        std::future::pending().await
    })
}
