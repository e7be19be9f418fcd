//! The writer's answer: what kind of task it is, its risks, and the draft of its spec.

use serde_json::{Map, Value, json};

use super::fields::{fields_named, words};
use crate::model::{Assessment, Risk, RiskArea, SECTIONS, Usage, one_line, plain};

const VERDICT_LABELS: [&str; 4] = ["kind", "risks", "ready", "lacks"];
const MAX_REASON_CHARS: usize = 600;
/// A spec that nobody reads is not approved.
const MAX_SECTION_CHARS: usize = 4_000;
const MAX_RISKS: usize = 12;

impl Assessment {
    /// With the draft, as Markdown sections. `kinds` are those that the writer was offered.
    pub fn parse(output: &str, kinds: &[&str]) -> Result<(Self, String), String> {
        let fields = fields_named(&plain(output), label);
        let all = |wanted| fields.iter().filter(move |it| it.0 == wanted).map(|it| it.1.trim());
        let text = |wanted| Vec::from_iter(all(wanted).filter(|it| !is_nothing(it))).join("\n");

        let mut answers = all("ready").map(yes_or_no);
        let ready = answers.next().ok_or("it has no READY")?;
        let ready = ready.filter(|_| answers.all(|other| other == ready));
        let ready = ready.ok_or("its READY is neither yes nor no")?;
        // Silence on risks must not read as "none".
        all("risks").next().ok_or("it has no RISKS")?;
        let lacks = match one_line(&text("lacks"), MAX_REASON_CHARS) {
            _ if ready && !text("proof").is_empty() => None,
            lacks if lacks.is_empty() => Some("a way to check that it is done".into()),
            lacks => Some(lacks),
        };
        let named = all("kind").next().and_then(|it| it.split_whitespace().next()).unwrap_or("");
        let named = named.trim_matches(|c: char| !c.is_alphanumeric());
        let kind = kinds.iter().find(|kind| kind.eq_ignore_ascii_case(named));
        let sections = SECTIONS.iter().filter_map(|(label, heading, _)| {
            let body: String = text(label).chars().take(MAX_SECTION_CHARS).collect();
            (!body.is_empty()).then(|| format!("## {heading}\n\n{body}"))
        });
        let (kind, risks) = (kind.map(ToString::to_string), risks(&text("risks")));
        let draft = Vec::from_iter(sections).join("\n\n");
        Ok((Self { kind, risks, lacks, usage: Usage::default() }, draft))
    }

    pub fn schema() -> Value {
        let labels = VERDICT_LABELS.into_iter().chain(SECTIONS.map(|(label, ..)| label));
        let keys = Vec::from_iter(labels.map(|label| label.replace(' ', "_")));
        let mut properties =
            Map::from_iter(keys.iter().map(|key| (key.clone(), json!({"type": "string"}))));
        properties["ready"] = json!({"type": "string", "enum": ["yes", "no"]});
        json!({"type": "object", "properties": properties, "required": keys, "additionalProperties": false})
    }
}

fn label(name: &str) -> Option<&'static str> {
    let name = Vec::from_iter(words(name)).join(" ").replace("behavior", "behaviour");
    let section = SECTIONS.iter().find(|it| it.0 == name || it.1.eq_ignore_ascii_case(&name));
    section.map(|it| it.0).or(VERDICT_LABELS.into_iter().find(|label| *label == name))
}

fn yes_or_no(value: &str) -> Option<bool> {
    let line = value.lines().next().filter(|line| !line.contains('|'))?;
    match words(line).next()?.as_str() {
        "yes" | "true" => Some(true),
        "no" | "not" | "false" => Some(false),
        _ => None,
    }
}

fn is_nothing(text: &str) -> bool {
    let said = Vec::from_iter(words(text)).join(" ");
    let said = said.trim_end_matches(" identified").trim_end_matches(" found");
    ["none", "nothing", "n a", "not applicable", "no risks"].contains(&said)
        || !text.contains(char::is_alphanumeric)
}

/// A risk that is named without an area is still a risk, and counts as one to the product.
fn risks(text: &str) -> Vec<Risk> {
    let mut risks = Vec::new();
    for line in text.lines().filter(|line| !is_nothing(line)) {
        let (head, why) = line.split_once(':').unwrap_or((line, line));
        let areas = Vec::from_iter(words(head).filter_map(|word| RiskArea::named(&word)));
        let (areas, why) =
            if areas.is_empty() { (vec![RiskArea::Product], line) } else { (areas, why) };
        if !is_nothing(why) {
            let why = one_line(why.trim_start_matches(['-', '*', ' ']), MAX_REASON_CHARS);
            risks.extend(areas.into_iter().map(|area| Risk { area, why: why.clone() }));
        }
    }
    risks.sort_by_key(|risk| risk.area);
    risks.truncate(MAX_RISKS);
    risks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(output: &str) -> Result<(Assessment, String), String> {
        Assessment::parse(output, &["copy", "screen"])
    }

    #[test]
    fn labels_markdown_and_json_read_the_same() {
        let labelled = parse(
            "KIND: Screen\nRISKS:\n- cost: none\n- security: shows addresses\nREADY: yes\n\
             BEHAVIOR: It lists them.\nKEYBOARD: n/a\nPROOF: `npm test`",
        );
        let (assessment, draft) = labelled.clone().unwrap();
        assert_eq!(assessment.kind.as_deref(), Some("screen"));
        assert_eq!(
            assessment.risks,
            [Risk { area: RiskArea::Security, why: "shows addresses".into() }]
        );
        assert_eq!(draft, "## Behaviour\n\nIt lists them.\n\n## How it is proven\n\n`npm test`");
        let markdown = "**Kind:** `screen`\n## Risks\n**Security:** shows addresses\n**Ready:** Yes.\n\
             ## Behaviour\nIt lists them.\n## How it is proven\n`npm test`";
        assert_eq!(parse(markdown), labelled);
        let json = r#"{"kind": "screen", "risks": ["security: shows addresses"], "ready": true,
            "lacks": "", "behaviour": "It lists them.", "proof": "`npm test`", "out_of_scope": ""}"#;
        assert_eq!(parse(json), labelled);
    }

    #[test]
    fn a_task_without_proof_is_not_ready_whatever_the_writer_says() {
        let lacks = |output| parse(output).unwrap().0.lacks;
        assert_eq!(
            lacks("RISKS: none\nREADY: no\nLACKS: a number\nPROOF: x").as_deref(),
            Some("a number")
        );
        assert!(lacks("RISKS: none\nREADY: yes\nPROOF: none").is_some());
    }

    #[test]
    fn doubt_never_reads_as_ready_or_as_no_risk() {
        assert_eq!(parse("READY: yes\nPROOF: x").unwrap_err(), "it has no RISKS");
        assert!(parse("RISKS: none\nREADY: yes | no").is_err());
        assert!(parse("RISKS: none\nREADY: yes\nREADY: no").is_err());
        let (vague, _) = parse("KIND: root\nRISKS: It may delete data\nREADY: yes").unwrap();
        assert_eq!((vague.kind, vague.risks.len()), (None, 1));
    }
}
