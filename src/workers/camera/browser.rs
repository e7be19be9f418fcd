//! Finds Chrome or Chromium, and describes how to start it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::workers::process::{Env, Launch};

pub const NO_BROWSER: &str =
    "Install Chrome or Chromium for screenshots, or set PHOTOFINISH_BROWSER to its path.";

const NAMES: [&str; 5] =
    ["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome"];

/// Under `/` or the home folder.
const MAC_APPS: [&str; 2] = [
    "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "Applications/Chromium.app/Contents/MacOS/Chromium",
];

const FLAGS: [&str; 26] = [
    "--headless",
    "--remote-debugging-port=0",
    "--no-startup-window",
    "--no-first-run",
    "--mute-audio",
    // Only pages use the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-domain-reliability",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,\
     NetworkTimeServiceQuerying,PaintHolding",
    // No keyring prompt on the user's desktop.
    "--password-store=basic",
    "--use-mock-keychain",
    // Containers have a tiny /dev/shm.
    "--disable-dev-shm-usage",
    // The same pixels whatever the graphics card, with WebGL drawn in software.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--force-color-profile=srgb",
    "--disable-lcd-text",
    "--disable-partial-raster",
    "--disable-checker-imaging",
    "--hide-scrollbars",
    // Animated images stay on their first frame.
    "--blink-settings=imageAnimationPolicy=2",
];

/// Variables that would lead the browser to the user's own folders or desktop.
const USER_PLACES: [&str; 10] = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "CHROME_CONFIG_HOME",
    "CHROME_USER_DATA_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
];

/// A `PHOTOFINISH_BROWSER` that names no program is returned as it is, so that starting it fails
/// with its name and no other browser stands in silently.
pub fn find_browser(env: &Env) -> Option<PathBuf> {
    let root = Path::new("/");
    if let Some(chosen) = env.get("PHOTOFINISH_BROWSER").filter(|name| !name.is_empty()) {
        return Some(env.find(chosen, root).unwrap_or_else(|| chosen.into()));
    }
    let folders = [Some(root), env.get("HOME").map(Path::new)];
    let apps = folders.into_iter().flatten().flat_map(|folder| MAC_APPS.map(|a| folder.join(a)));
    NAMES.map(PathBuf::from).into_iter().chain(apps).find_map(|program| env.find(program, root))
}

/// All that the browser writes goes into `profile`, an empty folder with an absolute path.
pub fn browser_launch(program: &Path, profile: &Path, env: Env) -> Launch {
    // Chromium binds a socket under TMPDIR, and aborts if that path passes about 100 bytes. A
    // relative TMPDIR is short however deep the profile lies.
    let env = env.without(USER_PLACES).with("HOME", profile).with("TMPDIR", ".");
    let mut data_dir = OsString::from("--user-data-dir=");
    data_dir.push(profile);
    // Chromium refuses to run as root with its sandbox.
    let no_sandbox = rustix::process::geteuid().is_root().then_some("--no-sandbox");
    Launch::new(program, profile, env).args(FLAGS).args([data_dir]).args(no_sandbox)
}
