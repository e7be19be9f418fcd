//! Serves a folder of files on loopback, for `[shots] dir`.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::percent_decode_str;
use tokio::fs;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tower_http::services::ServeFile;

/// Stops serving when dropped.
pub struct StaticSite {
    address: SocketAddr,
    _stop: DropGuard,
}

impl StaticSite {
    pub async fn serve(dir: &Path) -> Result<Self> {
        let cannot = || format!("cannot serve {}", dir.display());
        let root = fs::canonicalize(dir).await.with_context(cannot)?;
        ensure!(root.is_dir(), "{}: it is not a folder", cannot());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.with_context(cannot)?;
        let address = listener.local_addr()?;
        let stop = CancellationToken::new();
        let server = axum::serve(listener, Router::new().fallback(respond).with_state(root));
        tokio::spawn(server.with_graceful_shutdown(stop.clone().cancelled_owned()).into_future());
        Ok(Self { address, _stop: stop.drop_guard() })
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }
}

async fn respond(State(root): State<PathBuf>, request: Request) -> Result<Response, StatusCode> {
    let uri = request.uri();
    let path = path_under(&root, uri.path()).ok_or(StatusCode::NOT_FOUND)?;
    let index = path.join("index.html");
    let page = path.with_added_extension("html");
    let as_folder = uri.path().ends_with('/');
    let candidates = if as_folder { [&index, &page, &path] } else { [&path, &page, &index] };
    for file in candidates {
        if !is_file_within(&root, file).await {
            continue;
        }
        if *file == index && !as_folder {
            // The page's relative links start from its folder.
            let query = uri.query().map_or_default(|query| format!("?{query}"));
            let folder = format!("/{}/{query}", uri.path().trim_start_matches('/'));
            return Ok(Redirect::temporary(&folder).into_response());
        }
        let response = ServeFile::new(file).try_call(request).await;
        return Ok(response.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?.into_response());
    }
    Err(StatusCode::NOT_FOUND)
}

/// Refuses names that start with a dot: `..`, and also `.env` and `.git`, since every user of the
/// machine can reach this port.
fn path_under(root: &Path, url_path: &str) -> Option<PathBuf> {
    let decoded: Vec<u8> = percent_decode_str(url_path).collect();
    let mut names = decoded.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
    names.try_fold(root.to_owned(), |path, name| {
        (!name.starts_with(b".")).then(|| path.join(OsStr::from_bytes(name)))
    })
}

async fn is_file_within(root: &Path, file: &Path) -> bool {
    fs::canonicalize(file).await.is_ok_and(|real| real.starts_with(root) && real.is_file())
}
