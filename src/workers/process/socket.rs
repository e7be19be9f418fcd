//! Unix sockets at paths of any length.

use std::io;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;

pub fn connect(path: &Path) -> io::Result<UnixStream> {
    by_short_path(path, |path| UnixStream::connect(path))
}

pub fn bind(path: &Path) -> io::Result<UnixListener> {
    by_short_path(path, |path| UnixListener::bind(path))
}

/// A socket's address holds about 100 bytes, and a data folder's path can be longer. Then the
/// folder is reached through a link that lasts for this one call.
fn by_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let too_long = SocketAddr::from_pathname(path).is_err();
    let (true, Some(folder), Some(name)) = (too_long, path.parent(), path.file_name()) else {
        return open(path);
    };
    let scratch = tempfile::tempdir_in("/tmp")?;
    let link = scratch.path().join("to");
    std::os::unix::fs::symlink(folder, &link)?;
    open(&link.join(name))
}
