//! The defects that the camera measures, and which of a route's the base has too.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Area, Measures, Shot};

/// Of one kind in one shot: enough to act on. More are mostly echoes of the same cause.
pub const MAX_FINDINGS: usize = 20;
/// An old defect may grow by a tenth and this many pixels, as it does when a margin near it changes.
const SLACK_PIXELS: u32 = 8;

/// A defect that was measured in the page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// A CSS selector. It is `html` for an error or a request that no element accounts for.
    pub element: String,
    pub detail: String,
    /// `None` if the element is not in the picture.
    pub area: Option<Area>,
    #[serde(default)]
    pub traits: Traits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Overflow,
    Clipped,
    Orphan,
    Console,
    FailedRequest,
    DuplicateRequest,
    Shift,
    Focus,
}

impl FindingKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Overflow => "overflow",
            Self::Clipped => "clipped",
            Self::Orphan => "orphan",
            Self::Console => "console",
            Self::FailedRequest | Self::DuplicateRequest => "request",
            Self::Shift => "shift",
            Self::Focus => "focus",
        }
    }

    /// Whether a new one fails the round. The others are shown, and count in the ranking.
    pub fn fails(self) -> bool {
        matches!(self, Self::Overflow | Self::Clipped | Self::Console | Self::FailedRequest)
    }

    /// Whether it is known by its cause alone, whichever element comes to show it.
    fn is_placeless(self) -> bool {
        matches!(self, Self::Console | Self::FailedRequest | Self::DuplicateRequest)
    }
}

/// What a defect is known by in another build: no port, hash or line number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    /// The edge that is crossed, the error's message, or the request and its outcome.
    pub cause: String,
    /// The text affected, which outlasts a change to the element's selector.
    pub text: String,
    /// How far it reaches past that edge.
    pub pixels: u32,
}

impl Traits {
    const SEAL: &str = "sha256:";

    /// The cause in a form that can still be compared, and no longer be read.
    pub fn sealed_cause(&self) -> String {
        match self.cause.starts_with(Self::SEAL) {
            true => self.cause.clone(),
            false => [Self::SEAL, &hex::encode(Sha256::digest(&self.cause))].concat(),
        }
    }

    fn has_cause_of(&self, other: &Self) -> bool {
        let is_sealed = [self, other].iter().any(|it| it.cause.starts_with(Self::SEAL));
        self.cause == other.cause || is_sealed && self.sealed_cause() == other.sealed_cause()
    }
}

impl Finding {
    /// In how many of element and text it agrees with `old`. With 0 it is another defect, or has
    /// become worse.
    fn likeness(&self, old: &Self) -> u8 {
        let (now, then) = (&self.traits, &old.traits);
        let grew = now.pixels > then.pixels.saturating_add(then.pixels / 10 + SLACK_PIXELS);
        if !now.has_cause_of(then) || grew {
            0
        } else if self.kind.is_placeless() {
            2
        } else {
            u8::from(self.element == old.element)
                + u8::from(!now.text.is_empty() && now.text == then.text)
        }
    }
}

impl Measures {
    /// Whether these measures, the base's, have a defect that is in a route's `shot`. A page that
    /// the base lacks is held against all its pages, whose header, fonts and scripts it shares.
    pub fn has_finding(&self, shot: &Shot, finding: &Finding) -> bool {
        let same_size = || self.shots.iter().filter(|old| old.viewport == shot.viewport);
        match same_size().find(|old| old.page == shot.page) {
            Some(old) => old.accounts_for(shot, finding),
            None => same_size().any(|old| old.accounts_for(shot, finding)),
        }
    }
}

impl Shot {
    /// Each of these findings excuses only one of `later`'s, and the closest matches pair first.
    fn accounts_for(&self, later: &Self, finding: &Finding) -> bool {
        let alike = |other: &&Finding| other.kind == finding.kind;
        let mut spare: Vec<_> = self.findings.iter().filter(alike).collect();
        let is_cut_short = spare.len() >= MAX_FINDINGS;
        let mut unpaired: Vec<_> = later.findings.iter().filter(alike).collect();
        for wanted in [2, 1] {
            unpaired.retain(|new| {
                let partner = spare.iter().position(|old| new.likeness(old) >= wanted);
                partner.map(|index| spare.remove(index)).is_none()
            });
        }
        // Mending some of a list that was cut short brings as many from beyond its end into view.
        let last = later.findings.iter().rev().filter(alike).take(spare.len());
        let mut uncovered = last.take_while(|new| unpaired.contains(new));
        !unpaired.contains(&finding)
            || (is_cut_short && spare.len() < MAX_FINDINGS && uncovered.any(|new| new == finding))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spill(element: &str, cause: &str, text: &str, pixels: u32) -> Finding {
        let traits = Traits { cause: cause.into(), text: text.into(), pixels };
        let kind = FindingKind::Overflow;
        Finding { kind, element: element.into(), detail: String::new(), area: None, traits }
    }

    fn shot(page: &str, findings: Vec<Finding>) -> Shot {
        Shot { page: page.into(), viewport: "390x844".parse().unwrap(), file: "".into(), findings }
    }

    fn old(page: &str, findings: Vec<Finding>) -> Vec<bool> {
        let shots = vec![shot("/", vec![spill("a", "right", "mail", 40)]), shot("/clean", vec![])];
        let (base, shot) = (Measures { shots, ..Measures::default() }, shot(page, findings));
        shot.findings.iter().map(|finding| base.has_finding(&shot, finding)).collect()
    }

    #[test]
    fn a_sealed_cause_is_the_same_as_the_open_one_and_no_other() {
        let open = spill("p", "right", "a", 9);
        let sealed = spill("p", &open.traits.sealed_cause(), "a", 9);
        let other = spill("p", "left", "a", 9);
        assert_eq!([&open, &sealed, &other].map(|it| sealed.likeness(it)), [2, 2, 0]);
    }

    #[test]
    fn a_defect_stays_old_through_a_new_selector_or_a_new_text() {
        assert_eq!(old("/", vec![spill("a.renamed", "right", "mail", 44)]), [true]);
        assert_eq!(old("/", vec![spill("a", "right", "reworded", 12)]), [true]);
        assert_eq!(old("/", vec![spill("p", "right", "other", 40)]), [false]);
    }

    #[test]
    fn a_new_defect_does_not_hide_behind_an_old_one() {
        assert_eq!(old("/", vec![spill("a", "right", "mail", 90)]), [false]);
        assert_eq!(old("/", vec![spill("a", "bottom", "mail", 40)]), [false]);
        let copied = vec![spill("a.copy", "right", "mail", 40), spill("a", "right", "mail", 40)];
        assert_eq!(old("/", copied), [false, true]);
    }

    #[test]
    fn mending_one_of_too_many_does_not_make_the_next_one_new() {
        let row = |n: usize| spill(&format!("li#row-{n}"), "right", "", 40);
        let shots = vec![shot("/", (0..MAX_FINDINGS).map(row).collect())];
        let base = Measures { shots, ..Measures::default() };
        let mended = shot("/", (1..=MAX_FINDINGS).map(row).collect());
        assert!(mended.findings.iter().all(|finding| base.has_finding(&mended, finding)));
        let added = shot("/", [99].into_iter().chain(0..MAX_FINDINGS - 1).map(row).collect());
        assert!(!base.has_finding(&added, &added.findings[0]));
    }

    #[test]
    fn only_a_page_that_the_base_lacks_is_held_against_its_other_pages() {
        assert_eq!(old("/added", vec![spill("a", "right", "mail", 40)]), [true]);
        assert_eq!(old("/clean", vec![spill("a", "right", "mail", 40)]), [false]);
    }
}
