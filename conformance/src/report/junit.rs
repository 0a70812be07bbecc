//! A report as JUnit XML.

use std::fmt::{self, Write};

use super::{Report, counts};
use crate::{Outcome, Verdict};

impl Report {
    /// A JUnit document with one `testsuite` for each backend.
    pub fn to_junit(&self) -> String {
        let mut xml = String::new();
        self.write_junit(&mut xml).expect("a string takes any text");
        xml
    }

    fn write_junit(&self, xml: &mut String) -> fmt::Result {
        let mut backends: Vec<&str> = Vec::new();
        for outcome in &self.outcomes {
            if !backends.contains(&outcome.backend.as_str()) {
                backends.push(&outcome.backend);
            }
        }
        writeln!(xml, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(xml, r#"<testsuites name="einkorn-conformance" {}>"#, totals(self.outcomes.iter()))?;
        for backend in backends {
            let mut outcomes = self.outcomes.iter().filter(|outcome| outcome.backend == backend);
            writeln!(xml, r#"  <testsuite name="{}" {}>"#, attribute(backend), totals(outcomes.clone()))?;
            outcomes.try_for_each(|outcome| case(xml, outcome))?;
            writeln!(xml, "  </testsuite>")?;
        }
        writeln!(xml, "</testsuites>")
    }
}

fn totals<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> String {
    let [passed, failed, skipped] = counts(outcomes.clone());
    let tests = passed + failed + skipped;
    let time = outcomes.map(|one| one.time).sum::<std::time::Duration>();
    format!(
        r#"tests="{tests}" failures="{failed}" errors="0" skipped="{skipped}" time="{:.3}""#,
        time.as_secs_f64()
    )
}

fn case(xml: &mut String, outcome: &Outcome) -> fmt::Result {
    let name = attribute(&outcome.case);
    let class = attribute(&outcome.backend);
    let time = outcome.time.as_secs_f64();
    write!(xml, r#"    <testcase name="{name}" classname="{class}" time="{time:.3}">"#)?;
    match &outcome.verdict {
        Verdict::Passed(_) => {}
        Verdict::Failed(failure) => {
            let message = attribute(failure.headline());
            let body = text(&failure.to_string());
            write!(xml, r#"<failure message="{message}">{body}</failure>"#)?;
        }
        Verdict::Skipped(reason) => write!(xml, r#"<skipped message="{}"/>"#, attribute(reason))?,
    }
    if !outcome.printed.is_empty() {
        write!(xml, "<system-out>{}</system-out>", text(&outcome.printed))?;
    }
    writeln!(xml, "</testcase>")
}

/// XML 1.0 cannot hold most control characters even as references, so those get Rust's spelling.
fn text(raw: &str) -> String {
    let mut escaped = String::with_capacity(raw.len());
    for letter in raw.chars() {
        match letter {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\r' => escaped.push_str("&#13;"),
            '\t' | '\n' => escaped.push(letter),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.extend(letter.escape_unicode()),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// A parser turns a bare tab or newline in an attribute into a space.
fn attribute(raw: &str) -> String {
    text(raw).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    #[test]
    fn a_parser_gets_back_whatever_the_messages_hold() {
        let legal = "<a b=\"c\" d='e'>&amp; ]]> <!-- \t\r\n é \u{10ffff}";
        let illegal: String = ('\0'..' ').chain(['\u{fffe}', '\u{ffff}']).collect();
        let outcome = |verdict| Outcome {
            backend: legal.to_owned(),
            case: illegal.clone(),
            verdict,
            time: Default::default(),
            printed: illegal.clone(),
        };
        let verdicts =
            [Verdict::Passed(None), Verdict::Failed(Failure::new(legal)), Verdict::Skipped(legal.to_owned())];
        let xml = verdicts.into_iter().map(outcome).collect::<Report>().to_junit();

        let document = roxmltree::Document::parse(&xml).unwrap();
        let element = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap();
        let suite = ["name", "tests", "failures", "skipped"].map(|name| element("testsuite").attribute(name));
        assert_eq!(suite, [legal, "3", "1", "1"].map(Some));
        assert_eq!(element("failure").text(), Some(legal));
        assert_eq!(element("skipped").attribute("message"), Some(legal));
        assert!(element("system-out").text().unwrap().starts_with(r"\u{0}\u{1}"));
    }
}
