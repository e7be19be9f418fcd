//! A picture shows the page at rest, and shows it the same way every time.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use photofinish::model::{Take, Viewport};

use crate::rig::{GREEN, PHONE, Rig, html, take};

const SQUARE: &str = "<style>div { width: 100px; height: 100px; background: green }</style>";

/// Each page ends up with a green square in its corner, and text beside it so that it is never blank.
async fn assert_turns_green(page: &str, assets: Router) {
    let page = format!("{SQUARE}<p style='position: fixed; top: 120px'>Text</p>{page}");
    let Some(rig) = Rig::serving(assets.route("/", html(&page))).await else { return };
    assert_eq!(rig.picture("/").await.get_pixel(50, 50).0, GREEN);
}

#[tokio::test]
async fn animations_are_finished() {
    let fade = "<style>@keyframes in { from { opacity: 0 } }</style>
        <div style='animation: in 60s 60s both'></div>";
    let scripted = "<div id=box style='opacity: 0'></div><script>
        let step = 0;
        const next = () => { box.style.opacity = ++step / 60; if (step < 60) setTimeout(next, 20) };
        next()</script>";
    tokio::join!(
        assert_turns_green(fade, Router::new()),
        assert_turns_green(scripted, Router::new())
    );
}

#[tokio::test]
async fn a_late_image_that_late_data_names_is_waited_for() {
    let late = |kind: &'static str, body: &'static str| {
        get(move || async move {
            tokio::time::sleep(Duration::from_millis(1200)).await;
            ([("content-type", kind)], body)
        })
    };
    let image =
        "<svg xmlns='http://www.w3.org/2000/svg'><path d='M0 0h99v99H0' fill='green'/></svg>";
    let assets = Router::new()
        .route("/name", late("text/plain", "/photo"))
        .route("/photo", late("image/svg+xml", image));
    let page = "<div id=box style='background: red'></div><script>
        fetch('/name').then(r => r.text()).then(url => box.style.background = `url(${url})`)</script>";
    assert_turns_green(page, assets).await;
}

#[tokio::test]
async fn webgl_is_drawn() {
    let page = "<canvas id=scene></canvas><script>
        const gl = scene.getContext('webgl');
        gl.clearColor(0, 128 / 255, 0, 1);
        gl.clear(gl.COLOR_BUFFER_BIT)</script>";
    assert_turns_green(page, Router::new()).await;
}

#[tokio::test]
async fn dialogs_are_dismissed_and_toolbars_hidden() {
    let page = "<meta http-equiv=Content-Security-Policy content=\"style-src-elem 'none'\">
        <script>alert('Hello'); if (!confirm('Sure?')) document.write('<div></div>')</script>
        <astro-dev-toolbar style='position: fixed; inset: 0; background: red'></astro-dev-toolbar>";
    assert_turns_green(page, Router::new()).await;
}

#[tokio::test]
async fn a_redirect_by_the_page_is_followed() {
    let page = "<script>let n = 0;
        setInterval(() => ++n == 40 ? location = '/next' : document.title = n, 20)</script>";
    let next = Router::new().route("/next", html(&format!("{SQUARE}<div></div>")));
    assert_turns_green(page, next).await;
}

#[tokio::test]
async fn a_page_that_never_rests_is_shot_anyway() {
    let page = format!("{SQUARE}<div></div><img src=/never><script>fetch('/never')</script>");
    let routes =
        Router::new().route("/", html(&page)).route("/never", get(std::future::pending::<()>));
    let Some(mut rig) = Rig::serving(routes).await else { return };
    rig.camera.limits.settle = Duration::ZERO;
    assert_eq!(rig.picture("/").await.get_pixel(50, 50).0, GREEN);
}

#[tokio::test]
async fn the_same_page_gives_the_same_pixels() {
    let page = "<style>@keyframes spin { to { rotate: 360deg } }</style>
        <h1 style='animation: spin 1s linear infinite'>Loading</h1><input autofocus>
        <svg><circle cy=20 r=9><animate attributeName=cx to=300 dur=3s repeatCount=indefinite /></svg>
        <progress></progress>
        <p style='height: 3000px'><script>document.write(Math.random())</script>";
    let Some(rig) = Rig::serving(Router::new().route("/", html(page))).await else { return };
    let pixels = async |page| std::fs::read(rig.shoot(page, PHONE).await.unwrap().file).unwrap();
    let (first, second) = tokio::join!(pixels("/?first"), pixels("/?second"));
    assert!(first == second, "the pictures differ");
}

#[tokio::test]
async fn a_carousel_stays_on_its_first_slide_however_long_the_page_takes() {
    let page = "<div id=box></div><img src=/slow hidden><script>
        const turn = () => box.style.background = 'red';
        setInterval(turn, 1000); setTimeout(turn, 2000)</script>";
    let slow = get(|| tokio::time::sleep(Duration::from_millis(2200)));
    assert_turns_green(page, Router::new().route("/slow", slow)).await;
}

#[tokio::test]
async fn a_full_page_shows_what_scrolling_reveals_and_is_bounded() {
    let page = "<p style='height: 2000px; margin: 0'>Top</p><div id=box style='height: 7000px'></div><script>
        new IntersectionObserver(([seen]) => seen.isIntersecting && (box.style.background = 'green')).observe(box)</script>";
    let Some(rig) = Rig::serving(Router::new().route("/", html(page))).await else { return };
    let full = image::open(rig.shoot("/", PHONE).await.unwrap().file).unwrap().into_rgb8();
    assert_eq!((full.dimensions(), full.get_pixel(50, 8191).0), ((390, 8192), GREEN));
    let screen = rig.take(&Take { full_page: false, ..take("/", PHONE) }).await.unwrap();
    assert_eq!(image::image_dimensions(screen.file).unwrap(), (390, 844));
}

#[tokio::test]
async fn the_strips_of_a_large_picture_meet_exactly() {
    // Each row has its number as its colour.
    let page = "<body style='margin: 0'><canvas id=rows width=2000 height=2200 style='display: block'></canvas><script>
        const pen = rows.getContext('2d');
        for (let y = 0; y < 2200; y++) { pen.fillStyle = `rgb(${y >> 8} ${y & 255} 0)`; pen.fillRect(0, y, 2000, 1) }
        </script>";
    let Some(rig) = Rig::serving(Router::new().route("/", html(page))).await else { return };
    for (screen, full_page, rows) in [(300, true, 2200), (2100, false, 2100)] {
        let take = Take { full_page, ..take("/", Viewport { width: 2000, height: screen }) };
        let picture = image::open(rig.take(&take).await.unwrap().file).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (2000, rows));
        (0..rows)
            .for_each(|y| assert_eq!(picture.get_pixel(900, y).0, [(y >> 8) as u8, y as u8, 0]));
    }
}

#[tokio::test]
async fn text_that_waits_for_its_font_is_waited_for() {
    // The text is invisible until the request ends, however that is.
    let late = get(|| tokio::time::sleep(Duration::from_millis(1200)));
    let page =
        "<style>@font-face { font-family: late; src: url(/font); font-display: block }</style>
        <span style='font: 200px/100px late, monospace; color: green'>█</span>";
    assert_turns_green(page, Router::new().route("/font", late)).await;
}
