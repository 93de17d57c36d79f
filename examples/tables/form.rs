//! The options for reading a file, which `train` and `predict` share.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;

use ravine::Result;
use ravine::tabular::{Csv, Table};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub struct Form {
    /// The character between cells.
    #[arg(long, value_parser = separator)]
    separator: Option<char>,
    /// Whether the file has a header.
    #[arg(long)]
    header: Option<bool>,
    /// The decimal mark.
    #[arg(long)]
    decimal_mark: Option<char>,
    /// The encoding, such as windows-1252 [default: UTF-8].
    #[arg(long)]
    encoding: Option<String>,
    /// Lines to leave out, counting from 1: `2`, `1..=3` or `40..`.
    #[arg(long, value_name = "LINES", value_parser = lines)]
    skip: Vec<RangeInclusive<usize>>,
    /// What starts a line that is a comment.
    #[arg(long, value_name = "MARK")]
    comment: Option<String>,
    /// A further marker for a missing value.
    #[arg(long, value_name = "MARKER", allow_hyphen_values = true)]
    gap: Vec<String>,
    /// Whether NA, null and their like are gaps among text [default: true].
    #[arg(long)]
    usual_gaps: Option<bool>,
    /// Whether to keep rows that look like totals [default: false].
    #[arg(long)]
    keep_totals: Option<bool>,
    /// A column of categories, whatever they look like.
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// A column of numbers, even if only some carry the unit.
    #[arg(long, value_name = "COLUMN")]
    numbers: Vec<String>,
    /// A column of dates, and their format, such as %d/%m/%Y.
    #[arg(long, num_args = 2, value_names = ["COLUMN", "FORMAT"])]
    dates: Vec<String>,
}

fn separator(text: &str) -> Result<char, std::char::ParseCharError> {
    text.replace("\\t", "\t").parse()
}

fn lines(text: &str) -> Result<RangeInclusive<usize>, std::num::ParseIntError> {
    if let Some(first) = text.strip_suffix("..") {
        return Ok(first.parse()?..=usize::MAX);
    }
    let (first, last) = text.split_once("..=").unwrap_or((text, text));
    Ok(first.parse()?..=last.parse()?)
}

impl Form {
    pub fn open(&self, file: &Path) -> Result<Table> {
        let mut csv = Csv::default()
            .usual_gaps(self.usual_gaps != Some(false))
            .keep_totals(self.keep_totals == Some(true));
        csv = self.separator.into_iter().fold(csv, Csv::separator);
        csv = self.header.into_iter().fold(csv, Csv::header);
        csv = self.decimal_mark.into_iter().fold(csv, Csv::decimal_mark);
        csv = self.encoding.as_deref().into_iter().fold(csv, Csv::encoding);
        csv = self.comment.as_deref().into_iter().fold(csv, Csv::comment);
        csv = self.skip.iter().cloned().fold(csv, Csv::skip);
        let mut table = self.gap.iter().map(String::as_str).fold(csv, Csv::gap).open(file)?;
        table = self.text.iter().try_fold(table, |table, name| table.mark_as_text(name))?;
        table = self.numbers.iter().try_fold(table, |table, name| table.mark_as_numbers(name))?;
        self.dates.chunks(2).try_fold(table, |table, pair| table.mark_as_dates(&pair[0], &pair[1]))
    }
}

/// Rewrites the library's advice, such as `Csv::skip(2..=2)`, as options, such as `--skip 2..=2`.
pub fn with_options(message: &str) -> String {
    let mut message = message.to_string();
    for setting in ["Csv::", "Table::mark_as_"] {
        while let Some((before, call)) = message.split_once(setting) {
            let (name, rest) = call.split_at(
                call.find(|letter: char| letter != '_' && !letter.is_alphabetic()).unwrap_or(call.len()),
            );
            let end = if rest.starts_with("(\"") {
                rest.find("\")").map(|quote| quote + 1)
            } else {
                rest.find(')')
            };
            let (values, after) = end
                .filter(|_| rest.starts_with('('))
                .map_or(("", rest), |end| (&rest[1..end], &rest[end + 1..]));
            let option = format!("--{} {}", name.replace('_', "-"), values.replace("\", \"", "\" \""));
            message = [before, option.trim_end(), after].concat();
        }
    }
    message
}

pub fn exit_code(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("Error: {}", with_options(&error.to_string()));
    ExitCode::FAILURE
}
