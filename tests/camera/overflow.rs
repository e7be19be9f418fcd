//! Overflow is found on broken pages, and nowhere on sound ones.

use photofinish::model::Finding;

use crate::rig::{DESKTOP, PHONE, assert_finds_the_marked, findings};

#[tokio::test]
async fn an_address_leaves_its_card_on_a_phone_only() {
    let page = include_str!("pages/contact.html");
    let Some(phone) = findings(page, PHONE).await else { return };
    let [Finding { element, detail, area: Some(area), .. }] = &phone[..] else {
        panic!("{phone:#?}");
    };
    assert_eq!(element, "a.email");
    assert!(detail.starts_with("the text \"alexandria.montgomery"), "{detail}");
    assert!(detail.contains("px past the right edge of div.card (342px wide)"), "{detail}");
    assert_eq!((area.x, area.width), (49, 390 - 49));
    assert_eq!(findings(page, DESKTOP).await.unwrap(), []);
    let fixed = format!("{page}<style>.email {{ overflow-wrap: anywhere }}</style>");
    assert_eq!(findings(&fixed, PHONE).await.unwrap(), []);
}

#[tokio::test]
async fn text_out_of_its_container_is_found() {
    assert_finds_the_marked("overflow", include_str!("pages/containers.html"), PHONE).await;
}

#[tokio::test]
async fn what_makes_the_page_scroll_sideways_is_found() {
    assert_finds_the_marked("overflow", include_str!("pages/wide.html"), PHONE).await;
    let ornament = r#"<style>h1::after { content: ""; display: block; width: 500px; height: 4px }
        </style><main><h1 id="bad-rule">Title</h1></main>"#;
    assert_finds_the_marked("overflow", ornament, PHONE).await;
    let arabic = r#"<body dir=rtl><p id="bad-wide" style="width: 500px">مرحبا بالعالم</p>"#;
    assert_finds_the_marked("overflow", arabic, PHONE).await;
}

#[tokio::test]
async fn hiding_the_pages_overflow_does_not_hide_text_that_is_cut_off() {
    for hider in ["body", "html, body", "#app"] {
        let page = include_str!("pages/masked.html").replace("HIDER", hider);
        assert_finds_the_marked("overflow", &page, PHONE).await;
    }
}

#[tokio::test]
async fn deliberate_layouts_have_no_findings() {
    for viewport in [PHONE, DESKTOP] {
        assert_finds_the_marked("overflow", include_str!("pages/sound.html"), viewport).await;
    }
    let gallery = "<style>html { overflow: auto hidden }</style><p style='width: 900px'>Gallery";
    assert_finds_the_marked("overflow", gallery, PHONE).await;
}

#[tokio::test]
async fn a_page_cannot_fake_its_measurements_or_flood_the_report() {
    let page = "<script>
        Element.prototype.getBoundingClientRect = () => new DOMRect(0, 0, 1, 1);
        Range.prototype.getClientRects = () => [];
        window.getComputedStyle = () => ({ display: 'none' });
        for (let i = 0; i < 500; i++) document.write(`<p>\\x1b[2J\\ud800${'m'.repeat(500)}</p>`);
        </script>";
    let Some(findings) = findings(page, PHONE).await else { return };
    assert_eq!(findings.len(), 20);
    assert_eq!(findings[1].element, "body > p:nth-of-type(2)");
    assert!(findings.iter().all(|f| f.detail.len() < 300 && !f.detail.contains('\x1b')));
}
