//! The results of one section.

use std::ops::{Bound, RangeBounds};

use ravine::analysis::Summary;
use ravine::plot::Figure;

/// One measured quantity.
pub struct Finding {
    /// What was measured.
    pub quantity: String,
    /// What the report says, if anything.
    pub report: &'static str,
    /// Our value. Over many runs, it is their median.
    pub measured: f64,
    /// The runs' range and failures.
    pub spread: String,
    /// The least and the greatest value that agree with an independent reproduction, where there are such.
    pub band: [Option<f64>; 2],
}

impl Finding {
    /// Whether the value is in its band, if it has one.
    pub fn holds(&self) -> Option<bool> {
        let [low, high] = self.band;
        low.or(high).map(|_| {
            low.is_none_or(|low| self.measured >= low) && high.is_none_or(|high| self.measured <= high)
        })
    }
}

/// A number to three digits, or to the unit if it has more.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => "∞".into(),
        100.0.. => format!("{value:.0}"),
        0.0 | 1e-4.. => format!("{value:.2e}").parse().unwrap_or(value).to_string(),
        _ => format!("{value:.1e}"),
    }
}

/// One section of the report, rerun.
#[derive(Default)]
pub struct Section {
    /// Its number in the report.
    pub number: &'static str,
    /// Its subject.
    pub title: &'static str,
    /// What its experiments ask.
    pub question: &'static str,
    /// What was measured.
    pub findings: Vec<Finding>,
    /// Groups of figures, each with its caption.
    pub figures: Vec<(&'static str, Vec<Figure>)>,
    /// Where our results and the report's part ways.
    pub differences: Vec<&'static str>,
    /// A line that ends the section's printed table.
    pub last_word: String,
}

impl Section {
    /// A section with no results yet.
    pub fn new(number: &'static str, title: &'static str, question: &'static str) -> Self {
        Self { number, title, question, ..Self::default() }
    }

    /// Records one value. A band of `..` means that it is only reported.
    pub fn value(
        &mut self,
        quantity: &str,
        report: &'static str,
        measured: f64,
        band: impl RangeBounds<f64>,
    ) {
        let band = [band.start_bound(), band.end_bound()].map(|bound| match bound {
            Bound::Included(&end) | Bound::Excluded(&end) => end.is_finite().then_some(end),
            Bound::Unbounded => None,
        });
        self.findings.push(Finding {
            quantity: quantity.into(),
            report,
            measured,
            spread: String::new(),
            band,
        });
    }

    /// Records the median of many runs.
    pub fn median(
        &mut self,
        quantity: &str,
        report: &'static str,
        runs: &Summary,
        band: impl RangeBounds<f64>,
    ) {
        self.value(quantity, report, runs.median(), band);
        let mut parts = vec![format!("{} runs", runs.runs())];
        parts.extend(
            runs.range().map(|(least, greatest)| format!("{} to {}", rounded(least), rounded(greatest))),
        );
        parts.extend((runs.failures() > 0).then(|| format!("{} failed", runs.failures())));
        self.findings.last_mut().expect("just recorded").spread = parts.join(", ");
    }

    /// Records the percentage of runs that failed.
    pub fn failures(
        &mut self,
        quantity: &str,
        report: &'static str,
        runs: &Summary,
        band: impl RangeBounds<f64>,
    ) {
        let share = 100.0 * runs.failures() as f64 / runs.runs() as f64;
        self.value(&format!("{quantity}: runs that fail, %"), report, share, band);
    }

    /// Records one median divided by another.
    pub fn ratio(
        &mut self,
        quantity: &str,
        report: &'static str,
        runs: [&Summary; 2],
        band: impl RangeBounds<f64>,
    ) {
        self.value(quantity, report, runs[0].median() / runs[1].median(), band);
    }

    /// Adds figures under one caption.
    pub fn show(&mut self, caption: &'static str, figures: impl IntoIterator<Item = Figure>) {
        self.figures.push((caption, figures.into_iter().collect()));
    }
}
