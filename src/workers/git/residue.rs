//! What lies in a proving checkout besides its commit.
//!
//! Gates run a route's code there, and the next route gets the same folder. So what setup installed
//! is sealed, and before each use all else is removed, apart from build tools' own caches.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::generated::is_named;
use super::{Repo, files};

/// Folders whose tools check each entry against the source before they use it.
const CACHES: &str = ".cache .vite .turbo .nx .parcel-cache .next/cache .gradle .build _build \
    .zig-cache .mypy_cache .ruff_cache";
/// What setup leaves here follows from manifests and lockfiles, whatever the source says.
const DEPENDENCIES: &str = "node_modules bower_components vendor deps Pods .bundle .yarn .pnp.cjs \
    .pnp.loader.mjs .pnpm-store .husky .dart_tool .pixi .pdm-python";
/// The folders of a Cargo profile that cargo reads again.
const CARGO_KEEPS: [&str; 4] = ["deps", "build", ".fingerprint", "incremental"];

/// The state of every file that setup left, as hashes of its path and of its metadata.
#[derive(Default, Serialize, Deserialize)]
pub struct Seal {
    files: BTreeMap<u64, u64>,
    /// Setup built something from the source, which is stale for any other commit.
    pub is_from_source: bool,
}

impl Repo {
    /// Seals what is in the checkout now. Seeded files are copied anew each time, and left out.
    pub fn seal(&self, root: &Path, seeds: &[PathBuf]) -> Result<Seal> {
        let mut seal = Seal::default();
        let mut installed: Option<PathBuf> = None;
        self.walk_residue(root, |path, metadata| {
            let full = root.join(path);
            let is_seed = seeds.iter().any(|seed| seed == path);
            // The walk finishes one folder before it begins another.
            installed.take_if(|folder| !path.starts_with(folder));
            if installed.is_none() && (is_seed || is_dependency(&full)) {
                installed = Some(path.to_owned());
            }
            let is_bytecode = installed.is_none() && path.ends_with("__pycache__");
            if is_cache(&full, metadata) || is_bytecode || is_seed && !metadata.is_dir() {
                return Ok(false);
            }
            seal.is_from_source |=
                installed.is_none() && !metadata.is_dir() || is_copy_of_source(&full);
            seal.files.insert(hash(path), state(metadata));
            Ok(true)
        })?;
        Ok(seal)
    }

    /// Removes all that is neither sealed nor a cache. False if something sealed has been changed.
    pub fn scrub(&self, root: &Path, seal: &Seal) -> Result<bool> {
        let mut intact = 0;
        self.walk_residue(root, |path, metadata| {
            let full = root.join(path);
            if is_cache(&full, metadata) {
                if is_cargo_target(&full) {
                    trim_cargo_target(&full, &self.own_crates(root)?)?;
                }
                return Ok(false);
            }
            if seal.files.get(&hash(path)) == Some(&state(metadata)) {
                intact += 1;
                return Ok(true);
            }
            let holds_cache = metadata.is_dir() && path.ends_with(".next");
            if !holds_cache {
                files::remove(&full)?;
            }
            Ok(holds_cache)
        })?;
        Ok(intact == seal.files.len())
    }

    /// Feeds the content of the user's seeded files, and the state of seeded folders, to a hash.
    pub fn seeds_digest(&self, seeds: &[PathBuf]) -> Result<u64> {
        let (root, mut parts) = (self.checkout(), BTreeSet::new());
        for seed in seeds {
            files::walk(root, seed, |path, metadata| {
                let content = (path == seed).then(|| fs::read(root.join(path)).ok()).flatten();
                parts.insert(hash((path, content.map_or_else(|| state(metadata), hash))));
                Ok(!is_cache(&root.join(path), metadata))
            })?;
        }
        Ok(hash(parts))
    }

    fn walk_residue(
        &self,
        root: &Path,
        mut visit: impl FnMut(&Path, &Metadata) -> Result<bool>,
    ) -> Result<()> {
        let place = self.whole_checkout(root)?.place;
        for start in place.git(["ls-files", "--others", "--directory", "-z"]).paths()? {
            files::walk(root, &PathBuf::from_iter(start.components()), &mut visit)?;
        }
        Ok(())
    }

    /// The names of the Cargo packages in the checkout.
    fn own_crates(&self, root: &Path) -> Result<BTreeSet<String>> {
        let list = self.whole_checkout(root)?.place.git(["ls-files", "-z", "--", "*Cargo.toml"]);
        let name = |path: PathBuf| {
            let manifest: toml::Table = fs::read_to_string(root.join(path)).ok()?.parse().ok()?;
            Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
        };
        Ok(list.paths()?.into_iter().filter_map(name).collect())
    }
}

/// Cargo trusts dates, and a test can set those. So it is made to compile the project's own crates
/// again, which the compiler's incremental cache makes quick. Dependencies stay built.
fn trim_cargo_target(target: &Path, own: &BTreeSet<String>) -> Result<()> {
    files::walk(target, Path::new(""), |path, metadata| {
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let kept_at = parts.iter().position(|part| CARGO_KEEPS.contains(&part.as_ref()));
        let is_own = |unit: &str| {
            own.contains(unit) || unit.rsplit_once('-').is_some_and(|(name, _)| own.contains(name))
        };
        let (keep, enter) = match kept_at.map(|at| &parts[at..]) {
            Some([folder]) => (true, folder == "build" || folder == ".fingerprint"),
            Some([_, unit, ..]) => (!is_own(unit), false),
            _ if metadata.is_dir() => (true, true),
            _ => (is_named(path, "CACHEDIR.TAG .rustc_info.json"), false),
        };
        if !keep {
            files::remove(&target.join(path))?;
        }
        Ok(keep && enter)
    })
}

fn is_cargo_target(folder: &Path) -> bool {
    [".rustc_info.json", "debug/.fingerprint"].iter().any(|mark| folder.join(mark).exists())
}

/// A mark can be planted, so it never makes a cache of dependencies.
fn is_cache(path: &Path, metadata: &Metadata) -> bool {
    let is_cmakes =
        || path.join("CMakeCache.txt").exists() && path.with_file_name("CMakeLists.txt").exists();
    let is_marked = || (is_cargo_target(path) || is_cmakes()) && !is_dependency(path);
    metadata.is_dir() && (is_named(path, CACHES) || is_marked())
}

fn is_dependency(path: &Path) -> bool {
    is_named(path, DEPENDENCIES)
        || path.extension().is_some_and(|extension| extension == "egg-info")
        || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| path.join(mark).exists())
}

/// Whether an installed file shows that the project's own code was copied or generated into the
/// dependencies: by `pip install .`, by pnpm's `file:` folders, or by Prisma.
fn is_copy_of_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain_install = |text: String| text.contains("dir_info") && !text.contains("true");
    name == ".prisma"
        || name.contains("@file+") && !name.contains(".tgz")
        || name == "direct_url.json" && fs::read_to_string(path).is_ok_and(is_plain_install)
}

/// No program can set the time of the last change, as it can that of the last write.
fn state(it: &Metadata) -> u64 {
    match it.is_dir() {
        true => hash(it.mode()),
        false => hash((it.mode(), it.len(), it.ino(), it.ctime(), it.ctime_nsec())),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
