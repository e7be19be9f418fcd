//! Console errors and requests: which are findings, and which of them the base excuses.

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use photofinish::model::{Measures, Shot};

use crate::rig::{PHONE, Rig, html};

async fn shoot(page: &str, more: Router) -> Option<Shot> {
    let routes = more.route("/", html(&format!("<p>Shop</p>{page}"))).route("/data", get("[]"));
    Some(Rig::serving(routes).await?.shoot("/", PHONE).await.unwrap())
}

fn lines(shot: &Shot) -> Vec<String> {
    let lines =
        shot.findings.iter().map(|f| format!("{} {}: {}", f.kind.word(), f.element, f.detail));
    lines.collect()
}

#[tokio::test]
async fn errors_are_found_once_each_and_warnings_are_not() {
    let page = "<script>console.warn('Old'); console.log('Fine');
        for (const _ of 'ab') console.error('%cNo price for %s', 'color: red', 'tea', 3);
        null.total</script><script>Promise.reject(new Error('Sold out'))</script>";
    let Some(shot) = shoot(page, Router::new()).await else { return };
    assert_eq!(
        lines(&shot),
        [
            "console html: Uncaught TypeError: Cannot read properties of null (reading 'total') (in /)",
            "console html: Uncaught (in promise) Error: Sold out (in /)",
            "console html: No price for tea 3 (in /)",
        ]
    );
}

#[tokio::test]
async fn failed_requests_are_found_with_the_element_that_asked() {
    let page = "<img id=logo src=/logo.png width=40 height=30 style='display: block'>
        <p id=hero style='background: url(/hero.jpg)'>Hero</p><img id=stand-in src=/app.png>
        <script>fetch('/broken')</script>";
    let routes = Router::new()
        .route("/broken", get(StatusCode::INTERNAL_SERVER_ERROR))
        .route("/app.png", html("The app"));
    let Some(shot) = shoot(page, routes).await else { return };
    assert_eq!(
        lines(&shot),
        [
            "request img#stand-in: GET /app.png was answered with a web page, so the file is missing",
            "request html: GET /broken was answered with HTTP 500",
            "request p#hero: GET /hero.jpg was answered with HTTP 404",
            "request img#logo: GET /logo.png was answered with HTTP 404",
        ]
    );
    assert!(shot.findings.iter().all(|finding| finding.kind.fails()));
    assert_eq!(shot.findings[3].area.map(|area| (area.width, area.height)), Some((40, 30)));
}

#[tokio::test]
async fn a_duplicate_is_shown_and_fails_nobody() {
    let Some(shot) = shoot("<script>fetch('/data'); fetch('/data')</script>", Router::new()).await
    else {
        return;
    };
    assert_eq!(lines(&shot), ["request html: GET /data was sent 2 times at once"]);
    assert!(!shot.findings[0].kind.fails());
}

#[tokio::test]
async fn what_the_page_cannot_help_or_means_to_do_is_no_finding() {
    // The browser asks for a favicon, too.
    let page = "<script>fetch('/__vite_ping'); fetch('/main.1a2b.hot-update.json');
        console.error('[vite] failed to connect to websocket.'); new WebSocket(`ws://${location.host}/hmr`);
        const stop = new AbortController();
        fetch('/data', { signal: stop.signal }).catch(() => {}); stop.abort();
        fetch('/data'); fetch('/data?page=2')</script>";
    let Some(shot) = shoot(page, Router::new()).await else { return };
    assert_eq!(lines(&shot), [""; 0]);
}

#[tokio::test]
async fn old_incidents_stay_old_in_another_build_and_new_ones_are_new() {
    let build = async |hash: &str, weight: u32, script: String| {
        let page = format!(
            "<link rel=stylesheet href='http://fonts.invalid/css?weight={weight}'>
            <img src=/logo-{hash}.png><script src=/index-{hash}.js></script>"
        );
        shoot(&page, Router::new().route(&format!("/index-{hash}.js"), get(script))).await
    };
    let old = "console.error('Failed at', Date.now(), location.href, new Error('No cart'));";
    let Some(base) = build("DiwrgTda", 400, old.into()).await else { return };
    let route =
        build("B_x13a9Z", 700, format!("\n\n{old} console.error('No price'); fetch('/gone')"))
            .await
            .unwrap();
    let base = Measures { shots: vec![base], ..Measures::default() };
    let (old, new): (Vec<_>, Vec<_>) =
        route.findings.iter().partition(|f| base.has_finding(&route, f));
    assert_eq!(old.len(), 3, "{:#?}\n{route:#?}", base.shots);
    let new: Vec<_> = new.iter().map(|finding| &finding.detail).collect();
    assert_eq!(new, ["No price (in /index-B_x13a9Z.js)", "GET /gone was answered with HTTP 404"]);
}
