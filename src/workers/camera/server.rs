//! Waits for the user's dev server, for `[shots] serve`.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::model::Problem;

const POLL: Duration = Duration::from_millis(100);

/// The origin of the server, once it listens on either loopback address.
pub async fn wait_for_server(port: u16, limit: Duration) -> Result<String> {
    let addresses: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    let listening = async {
        while TcpStream::connect(&addresses[..]).await.is_err() {
            sleep(POLL).await;
        }
    };
    if timeout(limit, listening).await.is_err() {
        let what = format!("nothing listened on port {port} within {limit:?}");
        bail!(Problem::new(what).hint("`[shots] serve` has to listen on $PORT."));
    }
    // The browser tries both addresses for this name, and it is the one that dev servers trust.
    Ok(format!("http://localhost:{port}"))
}
