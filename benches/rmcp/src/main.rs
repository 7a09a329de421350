//! `add` served by rmcp, set up for speed: no schema validation, no sessions, plain JSON replies.
//!
//! Usage: `rmcp-add http|stdio single|stealing|per-core`. The second word picks the runtime; the benchmark
//! tries each and keeps the fastest. Over HTTP, the first line of output is the address.

use std::sync::Arc;
use std::{env, io, net, thread};

use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::transport::io::stdio_pipes;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Written by hand, since the router of rmcp's macros would be built again for every stateless request.
struct Adder;

impl ServerHandler for Adder {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let number = |name| request.arguments.as_ref()?.get(name)?.as_f64();
        match (&*request.name, number("a"), number("b")) {
            ("add", Some(a), Some(b)) => {
                Ok(CallToolResult::success(vec![ContentBlock::text((a + b).to_string())]).into())
            }
            _ => Err(ErrorData::invalid_params("Call add with the numbers a and b.", None)),
        }
    }
}

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["stdio", flavour] => serve_stdio(&runtime(flavour)?),
        ["http", flavour] => serve_http(flavour),
        _ => Err(io::Error::other("usage: rmcp-add http|stdio single|stealing|per-core")),
    }
}

fn runtime(flavour: &str) -> io::Result<Runtime> {
    let mut builder = if flavour == "stealing" { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.enable_all().build()
}

fn serve_stdio(runtime: &Runtime) -> io::Result<()> {
    runtime.block_on(async { serve_directly(Adder, stdio_pipes(), None).waiting().await })?;
    Ok(())
}

/// Deals connections out in turn to one runtime, or to one for each core.
fn serve_http(flavour: &str) -> io::Result<()> {
    let count = if flavour == "per-core" { thread::available_parallelism()?.get() } else { 1 };
    let mut lanes = Vec::new();
    for _ in 0..count {
        let runtime = runtime(flavour)?;
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_sse_keep_alive(None)
            .disable_allowed_hosts();
        let service = StreamableHttpService::new(|| Ok(Adder), Arc::new(NeverSessionManager::default()), config);
        lanes.push((runtime.handle().clone(), TowerToHyperService::new(service)));
        thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    }

    let listener = net::TcpListener::bind("127.0.0.1:0")?;
    println!("{}", listener.local_addr()?);
    for (socket, (runtime, service)) in listener.incoming().zip(lanes.iter().cycle()) {
        let (socket, service) = (socket?, service.clone());
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        runtime.spawn(async move {
            let socket = TokioIo::new(tokio::net::TcpStream::from_std(socket)?);
            http1::Builder::new().serve_connection(socket, service).await.map_err(io::Error::other)
        });
    }
    Ok(())
}
