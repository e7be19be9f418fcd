//! The browser that the tests share, and servers for their pages.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use axum::Router;
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use image::RgbImage;
use photofinish::model::{ColourScheme, Finding, PageState, Shot, Take, Viewport};
use photofinish::workers::camera::{Camera, NO_BROWSER, browser_launch, find_browser};
use photofinish::workers::process::{Env, Launch};
use tempfile::TempDir;

pub const PHONE: Viewport = Viewport { width: 390, height: 844 };
pub const DESKTOP: Viewport = Viewport { width: 1600, height: 1000 };
pub const SMALL: Viewport = Viewport { width: 200, height: 200 };
pub const GREEN: [u8; 3] = [0, 128, 0];
pub const DEADLINE: Duration = Duration::from_secs(60);

pub struct Browser {
    pub profile: PathBuf,
    /// Stands for the user's home and temporary folder.
    pub home: PathBuf,
    process: Child,
    /// Ends the browser and removes its files when its input closes, as it does when the tests
    /// exit: a static is never dropped.
    janitor: Child,
}

impl Browser {
    pub fn start(flags: &[&str]) -> Option<Self> {
        let Some(program) = find_browser(&Env::current()) else {
            crate::skip::skip(NO_BROWSER);
            return None;
        };
        let scratch = TempDir::new().unwrap().keep();
        // Too long for the path of a socket.
        let deep = scratch.join("deep".repeat(30));
        let (profile, home) = (deep.join("profile"), deep.join("home"));
        std::fs::create_dir_all(&profile).unwrap();
        std::fs::create_dir_all(&home).unwrap();
        let env = Env::default().with("PATH", "/usr/bin:/bin").with("HOME", &home);
        let env = env.with("TMPDIR", &home).with("XDG_CONFIG_HOME", &home);
        let only_loopback =
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
        let mut command =
            browser_launch(&program, &profile, env).args([only_loopback]).args(flags).command();
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let janitor = Launch::shell(
            r#"read _; kill -KILL -"$0"; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#,
            "/".as_ref(),
            Env::default().with("PATH", "/usr/bin:/bin"),
        );
        let mut janitor = janitor.args([process.id().to_string()]).args([scratch]).command();
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Some(Self { profile, home, process, janitor: janitor.spawn().unwrap() })
    }

    pub async fn camera(&self) -> Camera {
        Camera::connect(&self.profile).await.unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.janitor.wait().unwrap();
        self.process.wait().unwrap();
    }
}

pub fn browser() -> Option<&'static Browser> {
    static SHARED: OnceLock<Option<Browser>> = OnceLock::new();
    SHARED.get_or_init(|| Browser::start(&[])).as_ref()
}

/// A server, and the shared camera pointed at it.
pub struct Rig {
    pub camera: Camera,
    pub origin: String,
    pub folder: TempDir,
}

impl Rig {
    pub async fn serving(routes: Router) -> Option<Self> {
        let camera = browser()?.camera().await;
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Some(Self { camera, origin, folder: TempDir::new().unwrap() })
    }

    pub async fn shoot(&self, page: &str, viewport: Viewport) -> anyhow::Result<Shot> {
        self.take(&take(page, viewport)).await
    }

    pub async fn take(&self, take: &Take) -> anyhow::Result<Shot> {
        self.camera.shoot(&self.origin, take, self.folder.path()).await
    }

    pub async fn picture(&self, page: &str) -> RgbImage {
        image::open(self.shoot(page, SMALL).await.unwrap().file).unwrap().into_rgb8()
    }
}

pub fn take(page: &str, viewport: Viewport) -> Take {
    let state = PageState { path: page.into(), ..PageState::default() };
    Take { state, scheme: ColourScheme::Light, viewport, full_page: true }
}

pub async fn findings(page: &str, viewport: Viewport) -> Option<Vec<Finding>> {
    let rig = Rig::serving(Router::new().route("/", html(page))).await?;
    Some(rig.shoot("/", viewport).await.unwrap().findings)
}

/// A page marks each element that has to be reported with an id that starts with `bad-`. All of
/// them must be of one kind, and nothing else may be found.
pub async fn assert_finds_the_marked(kind: &str, page: &str, viewport: Viewport) {
    let Some(findings) = findings(page, viewport).await else { return };
    let marked = page.split("id=\"").skip(1).filter_map(|rest| rest.split('"').next());
    let mut marked: Vec<_> =
        marked.filter(|id| id.starts_with("bad-")).map(|id| (kind, id)).collect();
    let mut found: Vec<_> = findings
        .iter()
        .filter_map(|f| Some((f.kind.word(), f.element.rsplit('#').next()?)))
        .collect();
    marked.sort_unstable();
    found.sort_unstable();
    assert_eq!(found, marked, "{findings:#?}");
}

pub fn html(body: &str) -> MethodRouter {
    let style = "<style>body { margin: 0; font: 16px/1.5 sans-serif }</style>";
    get(Html(format!("<!doctype html><meta charset=utf-8>{style}{body}")))
}
