//! Reports as models write them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const REST: &str = "WHY: it wraps\nEVIDENCE: confirmed a.css:2\nMISSING: nothing\n";

fn report(decision: &str, more: &str) -> Report {
    Report::parse(&format!("DECISION: {decision}\n{REST}{more}")).unwrap()
}

#[test]
fn all_six_fields_are_read() {
    let report = Report::parse(
        "DECISION: reject\nWHY: too wide\nEVIDENCE: confirmed a.css:2\ninferred b.css:9\n\
         MISSING: a test\nNEXT COMMAND: npm test\nSTOP RULE: when it fits",
    )
    .unwrap();
    assert_eq!(report.decision, Decision::Reject);
    assert_eq!(
        [
            report.why,
            report.evidence,
            report.missing,
            report.next_command.unwrap(),
            report.stop_rule.unwrap()
        ],
        ["too wide", "confirmed a.css:2\ninferred b.css:9", "a test", "npm test", "when it fits"]
    );
}

#[test]
fn dressed_up_reports_read_like_the_plain_one() {
    for text in [
        "I read it all.\n\n```\nDecision: Approved.\nwhy: it wraps\nevidence: confirmed a.css:2\nmissing: nothing\n```",
        "**DECISION:** `approve`\r\n**WHY:** it wraps\r\n- **Evidence**: confirmed a.css:2\r\n4. **MISSING: nothing**",
        "## Decision\n\n✅ APPROVE\n## Why\nit wraps\n### Evidence\nconfirmed a.css:2\n## Missing\nnothing",
        "\x1b[1mDECISION\x1b[0m: \x1b[32maprovado\x1b[0m\nWHY: it wraps\nEVIDENCE: confirmed a.css:2\nMISSING: nothing",
        "\u{feff}Decisão: Aprovar\nPor quê: it wraps\nEvidência: confirmed a.css:2\nFalta: nothing",
        "Here:\n```json\n{\n \"decision\": \"approve\", \"why\": \"it wraps\",\n \"evidence\": [\"confirmed a.css:2\"],\n \"missing\": \"nothing\", \"next_command\": null}\n```",
    ] {
        assert_eq!(Report::parse(text), Ok(report("approve", "")), "{text}");
    }
}

#[test]
fn a_doubtful_report_is_never_an_approval() {
    for head in [
        "Looks good, I approve.",
        "DECISION: approve | reject | escalate",
        "DECISION: do not approve",
        "DECISION: não aprovado",
        "DECISION: approve? no",
        "DECISION: approve\nDECISION: reject",
        "{\"decision\": \"reject\"}\nDECISION: approve",
        "> DECISION: approve",
        "+DECISION: approve",
        "DECISION:",
    ] {
        assert!(Report::parse(&format!("{head}\n{REST}")).is_err(), "{head}");
    }
    assert_eq!(Report::parse("DECISION: approve"), Err("it has no WHY".into()));
}

#[test]
fn only_serious_findings_cost_a_round() {
    for (decision, findings, costs) in [
        ("approve", "", false),
        ("approve", "FINDINGS: none", false),
        ("approve", "FINDINGS:\n- Critical: none\n- minor: a long name", false),
        ("approve", "FINDINGS:\n1. **Critical** — it loses data", true),
        ("reject", "", true),
        ("reject", "FINDINGS: [minor] a long name\n- menor: um nome", false),
        ("reject", "FINDINGS: minor: a long name\nimportant: no test", true),
        ("reject", "FINDINGS: minor: a long name\nit loses data", true),
        ("reject", "FINDINGS: Minor versions are parsed wrongly", true),
        ("escalate", "FINDINGS: critical: the spec says 41", false),
    ] {
        assert_eq!(report(decision, findings).costs_a_round(), costs, "{decision} {findings}");
    }
    let json = r#"{"decision": "reject", "why": "a", "evidence": [], "missing": "b",
        "findings": [{"detail": "a long name", "severity": "minor"}]}"#;
    let concern = Concern { severity: Severity::Minor, text: "a long name".into() };
    assert_eq!(Report::parse(json).unwrap().concerns, [concern]);
}

#[test]
fn a_re_review_marks_each_earlier_finding() {
    let earlier = report("reject", "FINDINGS: critical: a\nimportant: b\nminor: c").open_concerns();
    let text = format!(
        "DECISION: approve\n{REST}EARLIER:\n- 1: resolved, not a problem now\n2. Not resolved"
    );
    let again = Report::parse_review(&text, &earlier).unwrap();
    assert_eq!(
        Vec::from_iter(again.earlier.iter().map(Earlier::word)),
        ["resolved", "not resolved", "not marked"]
    );
    assert_eq!(again.open_concerns(), earlier[1..2]);
    assert!(again.costs_a_round());
}

#[test]
fn a_claim_that_cites_nothing_real_is_unverified() {
    let paths = ["Makefile", "app/[id]/page.tsx", "public/style.css"].map(String::from);
    for (line, standing, cited) in [
        ("confirmed: `public/style.css:12` wraps", Standing::Confirmed, "public/style.css"),
        ("It wraps (style.css:3-9) [Inferred]", Standing::Inferred, "public/style.css"),
        ("confirmado: [x](/tmp/co/app/[id]/page.tsx#L4)", Standing::Confirmed, "app/[id]/page.tsx"),
        (
            "confirmed Makefile:1, at http://a.test:80 and localhost:3000, 4.5:1",
            Standing::Confirmed,
            "Makefile",
        ),
        ("confirmed: public/style.css:13", Standing::Unverified, ""),
        ("confirmed: other/style.css:1", Standing::Unverified, ""),
        ("not confirmed: the gate passed", Standing::Unverified, ""),
        ("the gate passed", Standing::Unverified, ""),
    ] {
        let mut claim = Claim::read(line);
        claim.check(&paths, |_| 12);
        let found: String =
            claim.citations.iter().filter(|c| c.found).map(|c| c.path.as_str()).collect();
        assert_eq!((claim.standing(), found.as_str()), (standing, cited), "{line}");
    }
    assert_eq!(Claim::read("**Confirmed**: it wraps").statement(), "it wraps");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_around_a_rejection_turns_it_into_an_approval(
        before in noise(),
        after in noise(),
    ) {
        let text = format!("{before}\nDECISION: reject\n{REST}{after}");
        prop_assert!(Report::parse(&text).ok().is_none_or(|report| report.decision == Decision::Reject));
    }
}

fn noise() -> impl Strategy<Value = String> {
    let piece = "DECISION: approve|\\{\"decision\":\"approve\"\\}|FINDINGS|EARLIER: 1|EVIDENCE:|```|\\*\\*|\n|\x1b\\]|\x1b\\[|\x1bP|\\PC{0,6}";
    prop::collection::vec(prop::string::string_regex(piece).unwrap(), 0..12)
        .prop_map(|pieces| pieces.concat())
}
