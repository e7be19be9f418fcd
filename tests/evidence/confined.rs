//! Real tools pass in the sandbox with no settings, on a home folder that has no cache yet.
//!
//! pnpm, Cargo and pytest run confined in every other test here.

use crate::field::{prepend_path, runners};
use crate::support::{Scratch, gate, have, have_sandbox, read};

/// Runs the gates that `settings` name, or else those that are found, and returns their output.
#[track_caller]
fn passes(s: &Scratch, settings: &str) -> String {
    s.commit("Add the project");
    s.configure(settings, &[("agent", "echo 42 > answer.txt")]);
    let (code, route) = (s.wait(&s.start("agent", &[])), s.route("1a"));
    let logs = route["gates"].as_array().unwrap().iter().filter_map(|gate| gate["log"].as_str());
    let output = String::from_iter(logs.map(|log| read(log.as_ref())));
    assert_eq!(code, 0, "{}\n{output}", route["reason"]);
    output
}

#[test]
fn multiprocessing_and_terminals_work() {
    let Some(runners) = runners().filter(|_| have_sandbox()) else { return };
    let mut s = Scratch::new();
    prepend_path(&mut s, &[runners.join("bin")]);
    let script = r#"
import multiprocessing, os, pty
from multiprocessing import shared_memory
if __name__ == "__main__":
    for method in ["fork", "forkserver"]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(method, pool.map(abs, [-1, -2]), flush=True)
    shared_memory.SharedMemory(create=True, size=8).unlink()
    pty.spawn(["sh", "-c", "stty rows 7 && stty size > /dev/tty"])
    open("/proc/self/comm", "w").write("renamed")
    open("/dev/stdout", "w").write("done")
"#;
    s.write("check.py", script);
    assert_eq!(
        passes(&s, &gate("test", "python3 check.py")),
        "fork [1, 2]\nforkserver [1, 2]\n7 0\r\ndone"
    );
}

#[test]
fn npm_installs_through_its_cache() {
    if !have_sandbox() || !have(&["node", "npm"]) {
        return;
    }
    let mut s = Scratch::new();
    s.link("node");
    s.link("npm");
    s.env.insert("npm_config_offline".into(), "true".into());
    s.write("sum/package.json", r#"{"name": "sum", "version": "1.0.0"}"#);
    s.write("sum/index.js", "module.exports = 'installed'");
    assert!(s.command("tar").args(["czf", "sum.tgz", "sum"]).status().unwrap().success());
    s.write("package.json", r#"{"dependencies": {"sum": "file:sum.tgz"}, "scripts": {"test": "node -p \"require('sum')\""}}"#);
    s.write(".gitignore", "node_modules\npackage-lock.json\n");
    assert!(passes(&s, "").contains("\ninstalled\n"));
    assert!(s.path("home/.npm/_cacache").is_dir());
}

#[test]
#[ignore = "needs go, and builds its standard library"]
fn go_builds_through_its_cache() {
    let s = Scratch::new();
    s.link("go");
    s.write("go.mod", "module example.com/sum\n\ngo 1.19\n");
    s.write(
        "sum_test.go",
        "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) { t.TempDir() }\n",
    );
    assert!(have_sandbox() && passes(&s, "").contains("ok  \texample.com/sum"));
    assert!(s.path("home/.cache/go-build").is_dir());
}

#[test]
#[ignore = "needs playwright-core in NODE_PATH"]
fn playwright_drives_the_systems_browser() {
    let mut s = Scratch::new();
    s.link("node");
    s.env.insert("NODE_PATH".into(), std::env::var_os("NODE_PATH").unwrap());
    assert!(have_sandbox() && crate::support::use_browser(&mut s));
    let script = r#"
import { createRequire } from "node:module";
const { chromium } = createRequire(import.meta.url)("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.PHOTOFINISH_BROWSER });
const page = await browser.newPage();
await page.setContent("<button onclick='this.textContent = 42'>Go</button>");
await page.click("button");
console.log(await page.textContent("button"), (await page.screenshot()).length > 0);
await browser.close();
"#;
    s.write("check.mjs", script);
    assert_eq!(passes(&s, &gate("test", "node check.mjs")), "42 true\n");
}
