//! Knows the files from which tools install dependencies, and the folders that tools generate.

use std::path::Path;

const MANIFESTS: &str = "package.json package-lock.json npm-shrinkwrap.json .npmrc \
    pnpm-lock.yaml pnpm-workspace.yaml yarn.lock .yarnrc.yml bun.lock bun.lockb \
    deno.json deno.jsonc deno.lock Cargo.toml Cargo.lock go.mod go.sum go.work go.work.sum \
    pyproject.toml setup.py setup.cfg uv.lock poetry.lock pdm.lock pylock.toml Pipfile \
    Pipfile.lock environment.yml pixi.toml pixi.lock Gemfile Gemfile.lock composer.json \
    composer.lock mix.exs mix.lock pom.xml build.gradle build.gradle.kts gradle.lockfile \
    Package.swift Package.resolved Podfile Podfile.lock pubspec.yaml pubspec.lock \
    packages.lock.json";

const BUILD_FOLDERS: &str = "target build _build dist .build .next .nuxt .output .svelte-kit \
    .astro .turbo .parcel-cache .gradle .tox .nox .venv __pycache__ .zig-cache .dart_tool";

/// Files that mark a virtual environment or a cache, whatever its name.
const BUILD_MARKS: [&str; 4] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt"];

const DEPENDENCY_FOLDERS: &str = "node_modules bower_components .pnpm-store vendor Pods";

/// Whether `path` ends in one of the `names`, which stand apart by spaces.
pub fn is_named(path: &Path, names: &str) -> bool {
    names.split(' ').any(|name| path.ends_with(name))
}

pub fn is_manifest(path: &Path) -> bool {
    let for_pip = || path.iter().any(|part| part.as_encoded_bytes().starts_with(b"requirements"));
    is_named(path, MANIFESTS)
        || path.extension().is_some_and(|extension| {
            extension == "gemspec" || extension == "csproj" || (extension == "txt" && for_pip())
        })
}

/// Whether an ignored path is a virtual environment or build output. A copy of either would still
/// point at, or stand in for, the source that it was made from.
pub fn is_build_folder(path: &Path) -> bool {
    path.is_dir() && (is_named(path, BUILD_FOLDERS) || is_marked(path))
}

/// Whether a folder says of itself that it is a virtual environment or a cache.
pub fn is_marked(folder: &Path) -> bool {
    BUILD_MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// Whether an ignored path is a folder that setup or a build can make again.
pub fn is_generated(path: &Path) -> bool {
    is_build_folder(path) || (is_named(path, DEPENDENCY_FOLDERS) && path.is_dir())
}
