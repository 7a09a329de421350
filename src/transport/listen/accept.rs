//! The listening socket.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, UnixListener};

use super::connection;
use super::front::Front;
use super::service::Site;

const BACKLOG: u32 = 4096;

pub enum Address {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl Address {
    pub fn parse(text: &str) -> Option<Address> {
        match text.strip_prefix("unix:") {
            Some(path) => std::path::absolute(path.strip_prefix("//").unwrap_or(path)).ok().map(Address::Unix),
            // Clients that try IPv6 first for "localhost" fall back to IPv4; the others never try it.
            None => text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6).map(Address::Tcp),
        }
    }

    /// Whether only this machine can connect.
    pub fn is_local(&self) -> bool {
        match self {
            Address::Tcp(address) => address.ip().is_loopback(),
            Address::Unix(_) => true,
        }
    }
}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

impl Listener {
    pub fn bind(address: &Address) -> io::Result<Listener> {
        let failed = |name: &dyn std::fmt::Display, error: io::Error| {
            io::Error::other(format!("cannot listen on {name}: {error}"))
        };
        match address {
            Address::Tcp(address) => {
                let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
                socket.set_reuseaddr(true)?;
                socket
                    .bind(*address)
                    .and_then(|()| socket.listen(BACKLOG))
                    .map(Listener::Tcp)
                    .map_err(|error| failed(address, error))
            }
            Address::Unix(path) => {
                // What a server that was killed leaves behind.
                let is_stale = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket())
                    && std::os::unix::net::UnixStream::connect(path)
                        .is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused);
                if is_stale {
                    std::fs::remove_file(path)?;
                }
                UnixListener::bind(path)
                    .map(|socket| Listener::Unix(socket, path.clone()))
                    .map_err(|error| failed(&path.display(), error))
            }
        }
    }

    pub fn url(&self, path: &str) -> io::Result<String> {
        match self {
            Listener::Tcp(socket) => Ok(format!("http://{}{path}", socket.local_addr()?)),
            Listener::Unix(_, path) => Ok(format!("unix:{}", path.display())),
        }
    }

    pub async fn accept_all(&self, front: &Rc<Front>, site: Site) -> ! {
        loop {
            let accepted = match self {
                Listener::Tcp(listener) => listener.accept().await.map(|(socket, _)| {
                    let _ = socket.set_nodelay(true);
                    tokio::task::spawn_local(connection::serve(front.clone(), site, socket))
                }),
                Listener::Unix(listener, _) => listener
                    .accept()
                    .await
                    .map(|(socket, _)| tokio::task::spawn_local(connection::serve(front.clone(), site, socket))),
            };
            match accepted {
                Ok(_) => front.connections.update(|count| count + 1),
                // Out of descriptors, most likely. Clients wait in the backlog until some are freed.
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Listener::Unix(_, path) = self {
            let _ = std::fs::remove_file(path);
        }
    }
}
