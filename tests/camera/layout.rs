//! Clipped text, orphans, shifts and controls out of the keyboard's reach, each beside its
//! deliberate look-alikes.

use axum::Router;
use photofinish::model::{Finding, FindingKind};

use crate::rig::{PHONE, Rig, assert_finds_the_marked, findings, html};

#[tokio::test]
async fn text_that_is_cut_off_is_found() {
    assert_finds_the_marked("clipped", include_str!("pages/clipped.html"), PHONE).await;
}

#[tokio::test]
async fn stranded_letters_are_found() {
    assert_finds_the_marked("orphan", include_str!("pages/orphans.html"), PHONE).await;
}

#[tokio::test]
async fn controls_that_only_a_mouse_can_use_are_found() {
    assert_finds_the_marked("focus", include_str!("pages/controls.html"), PHONE).await;
}

#[tokio::test]
async fn hiding_an_overflow_does_not_mend_it() {
    let page = format!(
        "{}<style>.card {{ overflow: hidden }}</style>",
        include_str!("pages/contact.html")
    );
    let Some(found) = findings(&page, PHONE).await else { return };
    let [Finding { kind: FindingKind::Clipped, detail, .. }] = &found[..] else {
        panic!("{found:#?}")
    };
    assert!(detail.contains("is cut off at the right edge of div.card (342px wide)"), "{detail}");
}

#[tokio::test]
async fn a_late_banner_shifts_the_page_unless_it_has_its_room() {
    // The page changes on every frame until the banner comes, so the camera cannot be early.
    let page = |room: u32, id: &str| {
        format!(
            "<div id=banner style='min-height: {room}px'></div>
            <main id=\"{id}\" style='height: 500px; background: silver'>Article</main><script>
            let frames = 0;
            const next = () => (document.title = ++frames) < 20 ? requestAnimationFrame(next)
                : banner.innerHTML = '<div style=\"height: 120px\">Sale</div>';
            onload = next</script>"
        )
    };
    assert_finds_the_marked("shift", &page(0, "bad-article"), PHONE).await;
    assert_finds_the_marked("shift", &page(120, "article"), PHONE).await;
}

#[tokio::test]
async fn a_box_far_down_the_page_lies_on_its_element() {
    for direction in ["ltr", "rtl"] {
        let page = format!(
            "<body dir={direction}><header style='position: sticky; top: 0'>Top</header>
            <section style='height: 100vh'></section><section style='height: 1000px'></section>
            <div style='width: 500px; height: 40px; background: green'></div>
            <div style='width: 50px; height: 40px; background: blue'></div>"
        );
        let Some(rig) = Rig::serving(Router::new().route("/", html(&page))).await else { return };
        let shot = rig.shoot("/", PHONE).await.unwrap();
        let picture = image::open(&shot.file).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (390, 24 + 844 + 1000 + 80));
        let area = shot.findings[0].area.unwrap();
        assert_eq!((area.x, area.y, area.width, area.height), (0, 1868, 390, 40));
        let colours = [1867, 1868, 1907, 1908].map(|y| picture.get_pixel(200, y).0);
        assert_eq!(colours, [[255; 3], [0, 128, 0], [0, 128, 0], [255; 3]], "{direction}");
        let start = if direction == "ltr" { 10 } else { 380 };
        assert_eq!(picture.get_pixel(start, 1920).0, [0, 0, 255], "{direction}");
    }
}
