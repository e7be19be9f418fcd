//! The browser is found, keeps to its profile, and keeps shots apart.

use std::os::unix::fs::PermissionsExt;

use axum::Router;
use photofinish::workers::camera::find_browser;
use photofinish::workers::process::Env;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::rig::{DEADLINE, GREEN, Rig, SMALL, browser, html};

#[test]
fn the_chosen_browser_comes_before_the_one_on_path() {
    let bin = TempDir::new().unwrap();
    for name in ["chromium", "brave"] {
        std::fs::write(bin.path().join(name), "").unwrap();
        std::fs::set_permissions(bin.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let env = Env::default().with("PATH", bin.path());
    let chosen = |name| find_browser(&env.clone().with("PHOTOFINISH_BROWSER", name));
    assert_eq!(find_browser(&env), Some(bin.path().join("chromium")));
    assert_eq!(chosen("brave"), Some(bin.path().join("brave")));
    assert_eq!(chosen("misspelt"), Some("misspelt".into()));
}

#[tokio::test]
async fn shots_share_no_state_and_leave_none_in_the_users_home() {
    let page = "<div id=box style='height: 100px; background: green'></div><script>
        if (document.cookie || localStorage.seen) box.style.background = 'red';
        document.cookie = localStorage.seen = 'seen=1'</script>";
    let Some(rig) = Rig::serving(Router::new().route("/", html(page))).await else { return };
    for _ in 0..2 {
        assert_eq!(rig.picture("/").await.get_pixel(50, 50).0, GREEN);
    }
    assert_eq!(browser().unwrap().home.read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn pages_that_read_alike_get_files_of_their_own_inside_the_folder() {
    let Some(rig) = Rig::serving(Router::new().fallback(html("Any page"))).await else { return };
    let long = format!("/../é/{}", "long/".repeat(100));
    let shots = ["/a/b", "a-b", &long].map(|page| rig.shoot(page, SMALL));
    for shot in futures::future::try_join_all(shots).await.unwrap() {
        assert_eq!(shot.file.parent(), Some(rig.folder.path()));
    }
    assert_eq!(rig.folder.path().read_dir().unwrap().count(), 3);
}

#[tokio::test]
async fn a_dropped_shot_closes_its_tab() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    // The page holds this request open for as long as it lives.
    let page = html(&format!("<script>fetch('http://{address}')</script>"));
    let Some(rig) = Rig::serving(Router::new().route("/", page)).await else { return };
    // Spawned, because the supervisor needs the future to be `Send`.
    let shot = tokio::spawn(async move { rig.shoot("/", SMALL).await });
    let (mut request, _) = timeout(DEADLINE, listener.accept()).await.unwrap().unwrap();
    shot.abort();
    assert!(shot.await.unwrap_err().is_cancelled());
    let closed = timeout(DEADLINE, request.read_to_end(&mut Vec::new())).await.is_ok();
    assert!(closed, "the tab is still open");
}
