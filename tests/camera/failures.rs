//! A shot that fails names the cause, and tells a broken page from a broken browser.

use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use photofinish::workers::camera::BrokenPage;
use tokio::net::TcpSocket;

use crate::rig::{Browser, Rig, SMALL, html};

async fn fault(rig: &Rig, page: &str) -> BrokenPage {
    rig.shoot(page, SMALL).await.unwrap_err().downcast().unwrap()
}

#[tokio::test]
async fn an_http_error_is_the_pages_fault() {
    let routes = Router::new()
        .route("/fails", get((StatusCode::INTERNAL_SERVER_ERROR, "A stack trace")))
        .route("/leaves", html("Bye<script>location = '/fails'</script>"))
        .route("/embeds", html("Sound<iframe src=/fails></iframe><img src=/missing>"));
    let Some(rig) = Rig::serving(routes).await else { return };
    let error = rig.shoot("/missing", SMALL).await.unwrap_err();
    assert_eq!(
        format!("{error:#}"),
        "cannot shoot /missing at 200x200: the server answered HTTP 404"
    );
    assert_eq!(fault(&rig, "/fails").await, BrokenPage::Status(500));
    assert_eq!(fault(&rig, "/leaves").await, BrokenPage::Status(500));
    assert_eq!(rig.folder.path().read_dir().unwrap().count(), 0);
    rig.shoot("/embeds", SMALL).await.unwrap();
}

#[tokio::test]
async fn a_refused_connection_is_named() {
    let Some(mut rig) = Rig::serving(Router::new()).await else { return };
    // Holds a port without listening on it.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    rig.origin = format!("http://{}", socket.local_addr().unwrap());
    let refused = BrokenPage::Unreachable("net::ERR_CONNECTION_REFUSED".into());
    assert_eq!(fault(&rig, "/").await, refused);
}

#[tokio::test]
async fn a_blank_page_is_an_error() {
    let page = html("<body style='background: navy'><p style='opacity: 0'>Never shown");
    let Some(mut rig) = Rig::serving(Router::new().route("/", page)).await else { return };
    rig.camera.limits.settle = Duration::ZERO;
    assert_eq!(fault(&rig, "/").await, BrokenPage::Blank);
}

#[tokio::test]
async fn a_page_that_hangs_runs_out_of_time() {
    let routes = Router::new()
        .route("/spins", html("Hello<script>onload = () => { for (;;); }</script>"))
        .route("/silent", get(std::future::pending::<()>));
    let Some(mut rig) = Rig::serving(routes).await else { return };
    let page = Duration::from_millis(1500);
    rig.camera.limits.page = page;
    let faults = tokio::join!(fault(&rig, "/spins"), fault(&rig, "/silent"));
    assert_eq!(faults, (BrokenPage::Hung(page), BrokenPage::Hung(page)));
}

#[tokio::test]
async fn a_page_that_runs_out_of_memory_is_a_crash() {
    let Some(browser) = Browser::start(&["--js-flags=--max-old-space-size=32"]) else { return };
    let page = html("<script>for (const all = [];;) all.push(new Array(1e4).fill(0.5))</script>");
    let mut rig = Rig::serving(Router::new().route("/", page)).await.unwrap();
    rig.camera = browser.camera().await;
    assert_eq!(fault(&rig, "/").await, BrokenPage::Crashed);
}

#[tokio::test]
async fn a_browser_that_dies_is_not_the_pages_fault() {
    let Some(browser) = Browser::start(&[]) else { return };
    let (asked, mut request) = tokio::sync::mpsc::channel(1);
    let silent = get(move || async move {
        asked.send(()).await.unwrap();
        std::future::pending::<()>().await;
    });
    let mut rig = Rig::serving(Router::new().route("/", silent)).await.unwrap();
    rig.camera = browser.camera().await;
    let (shot, ()) = tokio::join!(rig.shoot("/", SMALL), async {
        request.recv().await;
        drop(browser);
    });
    let error = shot.unwrap_err();
    assert!(!error.is::<BrokenPage>(), "{error:#}");
    assert!(format!("{error:#}").contains("the browser closed its connection"), "{error:#}");
}
