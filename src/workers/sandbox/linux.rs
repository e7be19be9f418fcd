//! Enforces a sandbox with Landlock.
//!
//! Landlock can only allow, so it cannot keep a checkout under `/tmp` apart from `/tmp`. Such an
//! enclave is mounted read-only for the child. Where mounts are not to be had, what lies beside it
//! is allowed entry by entry, and the child gets a `TMPDIR` in which it can make new files.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
    path_beneath_rules,
};
use rustix::process::{Pid, WaitOptions, getegid, geteuid, waitpid};

use super::{Sandbox, Support};
use crate::workers::process::Launch;

const CREATE_RULESET_VERSION: libc::c_uint = 1;

/// The first version forbids every rename between folders, which few builds survive.
pub fn support() -> Option<Support> {
    // SAFETY: with this flag the call reads no memory, and only returns a number.
    let abi = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            null::<u8>(),
            0usize,
            CREATE_RULESET_VERSION,
        )
    };
    (abi >= 2).then_some(Support { abi, truncation: abi >= 3, signals: abi >= 6 })
}

pub fn enter<T: Send>(
    sandbox: &Sandbox,
    launch: &Launch,
    spawn: impl FnOnce(&Launch) -> Result<T> + Send,
) -> Result<T> {
    let (mut launch, enclaves) = (launch.clone(), sandbox.enclaves());
    let mut allowed = Vec::from_iter(sandbox.writable.iter().map(PathBuf::from));
    if enclaves.is_empty() {
        // The usual case, and Landlock alone does it.
    } else if would_work(|| mount_read_only(&enclaves, &allowed)) {
        mount_read_only(&enclaves, &allowed).context("cannot set up the sandbox's mounts")?;
    } else {
        let temporary = PathBuf::from(launch.env.get("TMPDIR").unwrap_or("/tmp".as_ref()));
        let temporary = temporary.canonicalize().unwrap_or_else(|_| "/tmp".into());
        if enclaves.iter().any(|enclave| enclave.starts_with(&temporary)) {
            launch.env = launch.env.with("TMPDIR", own_folder(&temporary)?);
        }
        allowed = allowed.iter().flat_map(|root| around(root, &enclaves)).collect();
    }
    // A restriction holds for one thread and what it starts, so the warden stays out of reach.
    std::thread::scope(|scope| {
        let confined = scope.spawn(|| {
            restrict(&allowed).context("cannot enter the sandbox")?;
            spawn(&launch)
        });
        confined.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn restrict(allowed: &[PathBuf]) -> Result<()> {
    // Later versions add device controls and sockets, which terminals and databases need.
    let writes = AccessFs::from_write(ABI::V3);
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
    let status = Ruleset::default()
        .handle_access(writes)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(allowed, writes & !devices))?
        .add_rules(path_beneath_rules(["/dev", "/proc"], AccessFs::WriteFile | AccessFs::Truncate))?
        .restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "the kernel enforces none of it");
    Ok(())
}

/// All that exists in `root`, apart from the enclaves and the folders that lead to them.
fn around(root: &Path, enclaves: &[PathBuf]) -> Vec<PathBuf> {
    if !enclaves.iter().any(|enclave| enclave.starts_with(root)) {
        return vec![root.into()];
    }
    let entries = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let entries = entries.filter(|path| !path.is_symlink() && !enclaves.contains(path));
    entries.flat_map(|path| around(&path, enclaves)).collect()
}

fn own_folder(temporary: &Path) -> Result<PathBuf> {
    let user = geteuid().as_raw();
    let folder = temporary.join(format!("photofinish-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    let is_ours = folder.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == user);
    ensure!(is_ours, "{} is not a folder of yours", folder.display());
    Ok(folder)
}

/// Tries it in a copy of this process, since there is no way back out of half a namespace.
fn would_work(attempt: impl FnOnce() -> io::Result<()>) -> bool {
    // SAFETY: the caller has one thread, and the copy ends here without unwinding.
    match unsafe { libc::fork() } {
        0 => unsafe { libc::_exit(attempt().is_err().into()) },
        copy => Pid::from_raw(copy.max(0))
            .and_then(|copy| waitpid(Some(copy), WaitOptions::empty()).ok().flatten())
            .is_some_and(|(_, status)| status.exit_status() == Some(0)),
    }
}

/// Landlock then keeps the child from changing any mount.
fn mount_read_only(enclaves: &[PathBuf], writable: &[PathBuf]) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: for every call here, the pointers are null or to values that outlive it.
    unsafe {
        if libc::unshare(libc::CLONE_NEWNS) != 0 {
            checked(libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS).into())?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        }
        let private = libc::MS_REC | libc::MS_SLAVE;
        checked(libc::mount(null(), c"/".as_ptr(), null(), private, null()).into())?;
    }
    // The folders above an enclave too, since a mount cannot be renamed. Parents sort first.
    let above = enclaves.iter().flat_map(|enclave| enclave.ancestors());
    let above = above.filter(|it| writable.iter().any(|root| it.starts_with(root) && it != root));
    let within =
        writable.iter().filter(|it| enclaves.iter().any(|enclave| it.starts_with(enclave)));
    for path in BTreeSet::from_iter(above.chain(within.map(PathBuf::as_path))) {
        let (path, bind) =
            (CString::new(path.as_os_str().as_bytes())?, libc::MS_BIND | libc::MS_REC);
        // SAFETY: as above.
        checked(unsafe { libc::mount(path.as_ptr(), path.as_ptr(), null(), bind, null()) }.into())?;
    }
    for enclave in enclaves {
        let path = CString::new(enclave.as_os_str().as_bytes())?;
        // The kernel's `mount_attr`: the flags to set, and three fields that stay as they are.
        let read_only: [u64; 4] = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
        let (attributes, size) = (read_only.as_ptr(), size_of_val(&read_only));
        // SAFETY: as above.
        checked(unsafe {
            libc::syscall(
                libc::SYS_mount_setattr,
                libc::AT_FDCWD,
                path.as_ptr(),
                0,
                attributes,
                size,
            )
        })?;
    }
    Ok(())
}

fn checked(result: libc::c_long) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
