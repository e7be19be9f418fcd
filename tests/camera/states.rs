//! Steps and stubbed requests bring a page into its loading, empty and error states.

use std::time::Duration;

use axum::Router;
use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::routing::get;
use photofinish::model::{ColourScheme, PageStep, RequestStub, StubAnswer, Take};
use photofinish::workers::camera::BrokenPage;

use crate::rig::{GREEN, PHONE, Rig, html, take};

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

async fn orders() -> Option<Rig> {
    let search = get(async |RawQuery(query)| match query.as_deref() {
        Some("for=all") => (StatusCode::OK, "[1]"),
        Some("for=nobody") => (StatusCode::OK, "[]"),
        _ => (StatusCode::UNPROCESSABLE_ENTITY, ""),
    });
    let page = html(include_str!("pages/orders.html"));
    Rig::serving(Router::new().route("/", page).route("/api/orders", search)).await
}

fn state(name: &str, steps: Vec<PageStep>, answer: Option<StubAnswer>) -> Take {
    let mut take = take("/", PHONE);
    take.state.name = Some(name.into());
    take.state.steps = steps;
    take.state.stubs.extend(answer.map(|answer| RequestStub { url: "/api/*".into(), answer }));
    take
}

fn click(element: &str) -> PageStep {
    PageStep::Click(element.into())
}

/// The colour of the page's sign, in a shot that has no findings.
async fn sign(rig: &Rig, take: Take) -> [u8; 3] {
    let shot = rig.take(&take).await.unwrap();
    assert_eq!(shot.findings, [], "{}", shot.page);
    image::open(shot.file).unwrap().into_rgb8().get_pixel(50, 50).0
}

#[tokio::test]
async fn steps_reach_what_the_server_answers() {
    let Some(rig) = orders().await else { return };
    let search = |text: &str| PageStep::Type { text: text.into(), into: "#query".into() };
    let done = || PageStep::WaitFor(".done".into());
    assert_eq!(sign(&rig, state("full", vec![click("button"), done()], None)).await, GREEN);
    assert_eq!(sign(&rig, state("empty", vec![search("nobody\n"), done()], None)).await, BLUE);
    assert_eq!(sign(&rig, state("refused", vec![search("é"), click("button")], None)).await, RED);
}

#[tokio::test]
async fn stubs_stage_loading_empty_and_failing() {
    let Some(rig) = orders().await else { return };
    let reply = |status, body: &str| StubAnswer::Reply { status, body: body.into() };
    for (answer, colour) in
        [(StubAnswer::Hold, [255, 255, 0]), (reply(200, "[]"), BLUE), (reply(500, ""), RED)]
    {
        assert_eq!(sign(&rig, state("staged", vec![click("button")], Some(answer))).await, colour);
    }
}

#[tokio::test]
async fn the_dark_scheme_has_a_picture_and_a_label_of_its_own() {
    let Some(rig) = orders().await else { return };
    let dark = Take { scheme: ColourScheme::Dark, ..state("idle", Vec::new(), None) };
    let shot = rig.take(&dark).await.unwrap();
    assert_eq!(shot.page, "/ · idle · dark");
    assert_eq!(image::open(shot.file).unwrap().into_rgb8().get_pixel(50, 500).0, [0; 3]);
}

#[tokio::test]
async fn a_step_follows_a_link_and_waits_out_a_slow_timer() {
    let next = "Wait<script>setTimeout(() => document.body.innerHTML =
        '<div id=late style=\"height: 100px; background: green\"></div>', 2000)</script>";
    let routes = Router::new()
        .route("/", html("<p style='height: 2000px'>Start</p><a href=/next>Next</a>"))
        .route("/next", html(next));
    let Some(rig) = Rig::serving(routes).await else { return };
    let steps = vec![click("a"), PageStep::WaitFor("#late".into())];
    assert_eq!(sign(&rig, state("next", steps, None)).await, GREEN);
}

#[tokio::test]
async fn a_step_that_cannot_be_done_says_why() {
    let page = html("<button>Pay</button><p style='position: fixed; inset: 0; margin: 0'></p>");
    let Some(mut rig) = Rig::serving(Router::new().route("/", page)).await else { return };
    rig.camera.limits.step = Duration::ZERO;
    for (element, why) in [
        ("#none", "no element matched"),
        ("button", "another element covered it"),
        ("a[[", "that is not a CSS selector"),
    ] {
        let error = rig.take(&state("stuck", vec![click(element)], None)).await.unwrap_err();
        let fault = error.downcast::<BrokenPage>().unwrap().to_string();
        assert_eq!(fault, format!("could not click `{element}`: {why}"));
    }
}
