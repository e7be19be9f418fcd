//! What a process does to itself and to its descendants, where Linux and macOS differ.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustix::process::Pid;

/// How much a program can surely write to its PTY without having to wait for the reader.
pub const PTY_HOLDS_BYTES: usize = if cfg!(target_os = "linux") { 12 << 10 } else { 256 };

/// Makes this process the parent of its descendants' orphans, so that none can slip away by
/// `setsid` or a double fork. macOS has nothing like it.
pub fn adopt_orphans() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}

/// Keeps the heap close to what is in use. Left to itself, glibc spreads threads over eight heaps
/// for each core, whose gaps no other can fill, and learns from one large block to keep the next.
pub fn tighten_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets numbers of the allocator's.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        // Or the heap would shrink and grow again with each page of a long answer.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Where this program was started from. An upgrade may have put another there since.
pub fn own_path() -> PathBuf {
    let path = std::env::current_exe().unwrap_or_default();
    // Linux adds this to the name of a file that has been replaced.
    let replaced = path.to_str().and_then(|it| it.strip_suffix(" (deleted)")).map(PathBuf::from);
    replaced.unwrap_or(path)
}

/// A name by which this very program can be started, on Linux even if its file is gone.
pub fn own_image() -> PathBuf {
    if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { own_path() }
}

/// Returns freed memory to the system. glibc would keep all but the top of its heap.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only releases pages that hold no allocation.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// The processes below `root`, parents first, without those at or below one of `spared`.
pub fn descendants(root: Pid, spared: &[Pid]) -> Vec<Pid> {
    let mut children: BTreeMap<i32, Vec<Pid>> = BTreeMap::new();
    for (pid, parent) in super::census::all() {
        children
            .entry(parent)
            .or_default()
            .extend(Pid::from_raw(pid).filter(|p| !spared.contains(p)));
    }
    let mut found = vec![root];
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(&parent.as_raw_pid()).unwrap_or_default());
        next += 1;
    }
    found.split_off(1)
}
