//! What a `package.json` and its lockfile say of a project.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::site::Site;
use super::{CHECKS, Found, TopFiles};
use crate::config::gates::gate;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Package {
    scripts: BTreeMap<String, serde_json::Value>,
    package_manager: String,
    dependencies: serde_json::Map<String, serde_json::Value>,
    dev_dependencies: serde_json::Map<String, serde_json::Value>,
    workspaces: Option<serde_json::Value>,
}

impl Package {
    pub fn of(files: &TopFiles) -> Option<Self> {
        serde_json::from_str(files.get("package.json")?.trim_start_matches('\u{feff}')).ok()
    }

    /// Its package manager, and the command that installs what the lockfile says.
    fn manager(&self, files: &TopFiles) -> (&'static str, Option<&'static str>) {
        let has = |name: &str| files.contains_key(name);
        let locked = [
            ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
            (
                "yarn.lock",
                "yarn",
                if has(".yarnrc.yml") {
                    "yarn install --immutable"
                } else {
                    "yarn install --frozen-lockfile"
                },
            ),
            ("bun.lock", "bun", "bun install --frozen-lockfile"),
            ("bun.lockb", "bun", "bun install --frozen-lockfile"),
            ("package-lock.json", "npm", "npm ci"),
            ("npm-shrinkwrap.json", "npm", "npm ci"),
        ];
        let stated = self.package_manager.split('@').next();
        let stated = locked.iter().map(|lock| lock.1).find(|manager| Some(*manager) == stated);
        let lock = locked.iter().find(|lock| has(lock.0) && stated.is_none_or(|m| m == lock.1));
        (stated.or(lock.map(|lock| lock.1)).unwrap_or("npm"), lock.map(|lock| lock.2))
    }

    pub fn site(&self, files: &TopFiles) -> Option<Site> {
        let has_vite =
            [&self.dependencies, &self.dev_dependencies].iter().any(|it| it.contains_key("vite"));
        let scripted =
            Site::of_scripts(self.manager(files).0, |name| self.scripts.get(name)?.as_str());
        scripted.or_else(|| (has_vite && files.contains_key("index.html")).then(Site::vite))
    }
}

pub fn node(files: &TopFiles) -> Option<Found> {
    let package = Package::of(files)?;
    let (manager, frozen) = package.manager(files);
    let needs_packages = !package.dependencies.is_empty()
        || !package.dev_dependencies.is_empty()
        || package.workspaces.is_some();
    // A lockfile that the project does not keep would show up as the route's change.
    let unlocked = match manager {
        "npm" => "npm install --no-package-lock".into(),
        "bun" => "bun install --no-save".into(),
        other => format!("{other} install --no-lockfile"),
    };
    let setup = frozen.map(String::from).or(needs_packages.then_some(unlocked));
    let is_real = |check: &&str| {
        let script = package.scripts.get(*check).and_then(|script| script.as_str());
        script.is_some_and(|script| !script.contains("no test specified"))
    };
    let gates = CHECKS.into_iter().filter(is_real).map(|c| gate(c, &format!("{manager} run {c}")));
    Some(Found { setup: setup.into_iter().collect(), gates: gates.collect(), shots: None })
}
