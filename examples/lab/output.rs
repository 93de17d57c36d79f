//! The results as a printed table, a page and a CSV file.

use std::fmt::Write;
use std::path::Path;

// Unlike the standard one, this goes on if a reader such as `head` has left, so the results are still written.
use anstream::println;

use super::Exit;
use super::section::{Finding, Section, rounded};

/// Prints the findings that `wanted` picks (or all of a section's, if it picks none), and any that are out of their band.
pub fn print(sections: &[Section], wanted: impl Fn(&Finding) -> bool) {
    for section in sections {
        println!("\n{}\n  {:<72} {:>10} {:>9}", heading(section), "", "report", "measured");
        let none_wanted = !section.findings.iter().any(&wanted);
        let is_shown = |finding: &&Finding| none_wanted || wanted(finding) || finding.holds() == Some(false);
        for finding @ Finding { quantity, report, measured, spread, .. } in
            section.findings.iter().filter(is_shown)
        {
            let mut line = format!("  {quantity:<72} {report:>10} {:>9}  {spread}", rounded(*measured));
            if finding.holds() == Some(false) {
                line += &format!(" NOT {}", band(finding));
            }
            println!("{}", line.trim_end());
        }
        if !section.last_word.is_empty() {
            println!("{}", section.last_word);
        }
    }
    println!("\n{}", tally(sections));
}

/// Writes `index.html` and `results.csv`.
pub fn write(sections: &[Section], seed: u64, folder: &Path) -> Exit {
    std::fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut table = csv::Writer::from_path(folder.join("results.csv"))?;
    table.write_record(["section", "quantity", "report", "measured", "low", "high", "holds"])?;
    for section in sections {
        for finding @ Finding { quantity, report, measured, band: [low, high], .. } in &section.findings {
            if let Some(holds) = finding.holds() {
                table.serialize((section.number, quantity, report, measured, low, high, holds))?;
            }
        }
    }
    table.flush()?;
    std::fs::write(folder.join("index.html"), page(sections, seed)?)?;
    println!("The figures are in {}", folder.join("index.html").display());
    Ok(())
}

fn heading(section: &Section) -> String {
    if section.number.parse::<u8>().is_ok() {
        format!("§{} {}", section.number, section.title)
    } else {
        section.title.into()
    }
}

fn band(finding: &Finding) -> String {
    match finding.band.map(|end| end.map(rounded)) {
        [Some(low), Some(high)] if low == high => low,
        [Some(low), Some(high)] => format!("{low} to {high}"),
        [Some(low), None] => format!("≥ {low}"),
        [None, Some(high)] => format!("≤ {high}"),
        [None, None] => String::new(),
    }
}

fn tally(sections: &[Section]) -> String {
    let checks: Vec<bool> =
        sections.iter().flat_map(|section| &section.findings).filter_map(Finding::holds).collect();
    format!(
        "{} of {} results are within their expected bands.",
        checks.iter().filter(|&&holds| holds).count(),
        checks.len()
    )
}

fn text(plain: &str) -> String {
    plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn page(sections: &[Section], seed: u64) -> Result<String, std::fmt::Error> {
    let mut page = String::from(include_str!("head.html"));
    writeln!(page, "<p>This page was computed from seed {seed}. {}</p>\n<nav>", tally(sections))?;
    for section in sections {
        writeln!(page, "<a href=\"#section-{}\">{}</a>", section.number, text(&heading(section)))?;
    }
    writeln!(page, "</nav>")?;
    for section in sections {
        writeln!(
            page,
            "<h2 id=\"section-{}\">{}</h2>\n<p>{}</p>",
            section.number,
            text(&heading(section)),
            text(section.question)
        )?;
        for (caption, figures) in &section.figures {
            let images: String = figures.iter().map(|figure| figure.svg()).collect();
            writeln!(page, "<figure><div>{images}</div><figcaption>{}</figcaption></figure>", text(caption))?;
        }
        writeln!(page, "<table><tr><th>Quantity<th>Report<th>Ours<th>Spread<th>Expected")?;
        for finding in &section.findings {
            let verdict = finding.holds().map_or("", |holds| if holds { "holds" } else { "fails" });
            let cells =
                [&finding.quantity, finding.report, &rounded(finding.measured), &finding.spread].map(text);
            writeln!(page, "<tr><td>{}<td class=\"{verdict}\">{}", cells.join("<td>"), band(finding))?;
        }
        writeln!(page, "</table>")?;
        if !section.differences.is_empty() {
            let items: Vec<String> = section.differences.iter().map(|difference| text(difference)).collect();
            writeln!(page, "<aside><h3>Where we differ</h3><ul><li>{}</ul></aside>", items.join("<li>"))?;
        }
    }
    Ok(page)
}
