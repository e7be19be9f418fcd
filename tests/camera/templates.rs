//! Third-party pages, as their authors published them, have no false findings.

use axum::Router;
use photofinish::model::{Finding, FindingKind, Viewport};
use photofinish::workers::camera::StaticSite;

use crate::rig::{DESKTOP, PHONE, Rig};
use crate::sites::installed;

/// They link to fonts and photos on other hosts, which the tests' browser cannot reach.
fn is_offline(finding: &Finding) -> bool {
    finding.detail.contains("failed: net::ERR_NAME_NOT_RESOLVED")
}

async fn findings(package: &str, pages: &[(&str, Viewport)]) -> Option<Vec<Finding>> {
    let folder = installed(package, crate::skip::skip)?;
    let mut rig = Rig::serving(Router::new()).await?;
    let site = StaticSite::serve(&folder).await.unwrap();
    rig.origin = site.origin();
    let mut found = Vec::new();
    for &(page, viewport) in pages {
        found.extend(rig.shoot(page, viewport).await.unwrap().findings);
    }
    found.retain(|finding| !is_offline(finding));
    Some(found)
}

async fn assert_sound(package: &str, pages: &[(&str, Viewport)]) {
    let Some(found) = findings(package, pages).await else { return };
    assert_eq!(found, []);
}

#[tokio::test]
async fn a_business_site_with_a_carousel_and_a_fixed_header() {
    let pages =
        [("/", PHONE), ("/", DESKTOP), ("/pricing", PHONE), ("/faq", PHONE), ("/blog-post", PHONE)];
    assert_sound("startbootstrap-modern-business@4.1.1", &pages).await;
}

#[tokio::test]
async fn a_dashboard_with_cards_and_menus() {
    let pages = [("/cards", PHONE), ("/buttons", PHONE), ("/login", PHONE), ("/404", DESKTOP)];
    assert_sound("startbootstrap-sb-admin-2@4.1.4", &pages).await;
}

#[tokio::test]
async fn a_deck_of_slides() {
    assert_sound("reveal.js@6.0.2", &[("/demo", PHONE)]).await;
}

#[tokio::test]
async fn chinese_typography_with_code_blocks_breaks_only_latin_words_in_its_tables() {
    assert_sound("typo.css@2.1.2", &[("/typo", DESKTOP)]).await;
    // On a phone its narrow columns do read "Fir", "efo", "x".
    let Some(found) = findings("typo.css@2.1.2", &[("/typo", PHONE)]).await else { return };
    let is_true = |f: &Finding| {
        f.kind == FindingKind::Orphan && f.element.contains("table") && f.traits.text.is_ascii()
    };
    assert!(!found.is_empty() && found.iter().all(is_true), "{found:#?}");
}
