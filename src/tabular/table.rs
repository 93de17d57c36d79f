//! Named columns of equal length.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::band::Cell;
use super::cell::date::Dates;
use super::cell::tidy;
use super::column::{Column, Decider};
use super::read::{Csv, Header};
use super::reading::{Evidence, Kind, Reading, Verdict};
use super::schema::{Form, Schema};
use crate::data::check_finite;
use crate::error::{Error, Result, index_below};
use crate::real::Real;

/// Named columns of numbers, dates, truth values or text, in which cells may be missing.
///
/// Names are matched without regard to letter case or to spaces at their ends. A call fails if the column that it
/// names is not there.
///
/// ```
/// use ravine::tabular::Table;
///
/// let table = Table::default().with_numbers("Mass", [Some(3.5), None])?.with_texts("Sex", ["f", "m"])?;
/// assert_eq!(table.column("mass")?.numbers()?, [Some(3.5), None]);
/// assert_eq!(table.without_missing("mass")?.rows(), 1);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) header: Header,
    /// `None` if it was built in memory.
    pub(super) form: Option<Form>,
    pub(super) notes: Vec<String>,
}

#[inline]
pub(super) fn name_key(name: &str) -> String {
    // NumPy puts a `#` before the first name.
    tidy(name.strip_prefix("# ").unwrap_or(name)).to_lowercase()
}

impl Table {
    /// Reads a CSV or TSV file, plain or gzipped, and works out its form. See [`Csv`] to state the form.
    ///
    /// # Errors
    /// If the file cannot be read, has no rows, has rows of different lengths, is past a limit or is ambiguous.
    /// The message names the line and the setting that settles it. A doubt about one [`Column`] is an error only when
    /// that column is used.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Csv::default().open(path)
    }

    /// [`open`](Self::open) for a stream. It fails in the same ways.
    pub fn read(reader: impl Read) -> Result<Self> {
        Csv::default().read(reader)
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// All the cells as [numbers](Column::numbers), for a [`Dataset`](crate::Dataset) or a [`SparseCoder`](crate::sparse::SparseCoder).
    /// Rows of a file that have nothing but separators are left out.
    ///
    /// ```
    /// use ravine::nalgebra::{self, dmatrix};
    ///
    /// let table = ravine::tabular::Table::read("a,b,label\n1,2,x\n3,4,y\n".as_bytes())?;
    /// assert_eq!(table.without_column("label")?.matrix::<f32>()?, dmatrix![1., 2.; 3., 4.]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a cell is missing, is not a number, or is too large for `T`.
    pub fn matrix<T: Real>(&self) -> Result<DMatrix<T>> {
        let mut numbers = Vec::with_capacity(self.rows() * self.columns.len());
        for column in &self.columns {
            let start = numbers.len();
            column.read(|number| numbers.push(T::of(number)))?;
            if let Some(row) = numbers[start..].iter().position(|number| number.as_f64().is_nan()) {
                let filled = self.filled_rows();
                return if filled.len() < self.rows() {
                    self.subset(&filled)?.matrix()
                } else {
                    Err(column.gap_error(row))
                };
            }
        }
        let matrix = DMatrix::from_vec(self.rows(), self.columns.len(), numbers);
        check_finite("the table", &matrix).map(|()| matrix)
    }

    /// How the table was read: the separator, the header, the [notes](Self::notes), and each column's kind, unit and
    /// gaps, with the reason for any guess.
    ///
    /// ```
    /// let table = ravine::tabular::Table::read("day;price\n31.01.2027;4,50 €\n01.02.2027;-\n".as_bytes())?;
    /// assert_eq!(table.schema().to_string(), r#"the table: 2 rows, 2 columns, UTF-8
    /// separator: ';' (it gives the most even rows)
    /// header: line 1 (it has words above values)
    ///   "day"    dates with the day first (no other order fits every cell), such as "31.01.2027"
    ///   "price"  numbers in "€" with decimal commas, such as "4,50 €"; 1 gap ("-")"#);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    #[inline]
    pub fn schema(&self) -> impl Display {
        Schema(self)
    }

    /// What the reader left out of the file or renamed: titles, comments, totals, blank lines between rows and a
    /// column of row numbers. A header that could also be a row is noted too.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    #[inline]
    pub(super) fn position(&self, name: &str) -> Result<usize> {
        if let Some(exact) = self.columns.iter().position(|column| column.name == name) {
            return Ok(exact);
        }
        let key = name_key(name);
        let alike = (0..self.columns.len()).filter(|&at| name_key(&self.columns[at].name) == key);
        let problem = match alike.collect::<Vec<_>>()[..] {
            [only] => return Ok(only),
            [] => format!("is not in the table, which has {:?}", &self.columns[..self.columns.len().min(30)]),
            _ => "matches several that differ only in letter case".into(),
        };
        Err(Error::Column { name: name.into(), problem })
    }

    /// The column with this name.
    #[inline]
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    /// Marks a column as categories, even if they look like numbers, as postal codes do.
    #[inline]
    pub fn mark_as_text(self, name: &str) -> Result<Self> {
        self.marked(name, &|cells| cells.stated(Kind::Text))
    }

    /// Marks a column as numbers, even if it was given as text, or only some of its cells carry the unit.
    ///
    /// # Errors
    /// If a cell is no number and no gap, or there are several units.
    #[inline]
    pub fn mark_as_numbers(self, name: &str) -> Result<Self> {
        self.marked(name, &|cells| cells.stated(Kind::Numbers))
    }

    /// Marks a column as truth values, even if they are written 0 and 1.
    ///
    /// # Errors
    /// If a cell is no truth value and no gap.
    #[inline]
    pub fn mark_as_truth(self, name: &str) -> Result<Self> {
        self.marked(name, &|cells| cells.stated(Kind::Truth))
    }

    /// Marks a column as dates or times in a `strftime` format, such as `%d/%m/%Y`, `%Y%m%d`, or `%s` for seconds
    /// since 1970. A time of day may follow a date without being in the format.
    ///
    /// # Errors
    /// If a cell does not fit, and is no gap and no date in a plain spelling such as ISO 8601.
    #[inline]
    pub fn mark_as_dates(self, name: &str, format: &str) -> Result<Self> {
        self.marked(name, &|cells| cells.checked(Reading::Dates(Dates::Stated(format.into()))))
    }

    #[inline]
    fn marked(mut self, name: &str, decide: &dyn Fn(Evidence) -> Verdict) -> Result<Self> {
        let at = self.position(name)?;
        let column = &mut self.columns[at];
        (column.verdict, column.decider) = (decide(column.evidence()), Decider::User);
        column.reading()?;
        Ok(self)
    }

    /// Leaves out a column.
    #[inline]
    pub fn without_column(mut self, name: &str) -> Result<Self> {
        self.columns.remove(self.position(name)?);
        Ok(self)
    }

    /// The rows that have a value in this column.
    #[inline]
    pub fn without_missing(&self, name: &str) -> Result<Self> {
        let flags = self.column(name)?.gap_flags();
        self.subset(&flags.enumerate().filter(|&(_, is_gap)| !is_gap).map(|(row, _)| row).collect::<Vec<_>>())
    }

    /// All rows but those of a file that hold nothing but separators. Those get an answer, but there is nothing to learn
    /// from them.
    #[inline]
    pub(super) fn filled_rows(&self) -> Vec<usize> {
        let from_file: Vec<_> =
            self.columns.iter().filter(|column| !column.cells.source.file.is_empty()).collect();
        let is_filled = |&row: &usize| {
            from_file.len() < 2 || from_file.iter().any(|column| column.cells.get(row) != Cell::EMPTY)
        };
        (0..self.rows()).filter(is_filled).collect()
    }

    /// The same cells with their first row as the header, if the file seemed to have none and that row holds `names`.
    pub(super) fn under<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<Option<Self>> {
        let is_first = |column: &Column| column.cells.len() > 0 && column.cells.grid_row(0) == 0;
        if !matches!(self.header, Header::Unseen(_)) || !self.columns.iter().all(is_first) {
            return Ok(None);
        }
        let first: Vec<String> = self.columns.iter().map(|column| column.cells.owned_text(0)).collect();
        // A spreadsheet may have written 400.5 as 400,50.
        let key = |name: &str| {
            name.replace(',', ".").parse().map_or_else(|_| name_key(name), |number: f64| number.to_string())
        };
        let names: HashMap<String, &str> = names.map(|name| (key(name), name)).collect();
        let keys: HashSet<String> = first.iter().map(|name| key(name)).collect();
        if !names.keys().all(|name| keys.contains(name)) {
            return Ok(None);
        }
        let mut table = Self { header: Header::Given, ..self.subset(&(1..self.rows()).collect::<Vec<_>>())? };
        table
            .columns
            .iter_mut()
            .zip(first)
            .for_each(|(column, own)| column.name = names.get(&key(&own)).map_or(own, |&name| name.into()));
        Ok(Some(table))
    }

    /// The listed rows, such as one side of a [`Split`](crate::Split). It copies no cells, and each column keeps its
    /// kind.
    ///
    /// # Errors
    /// If a row does not exist.
    #[inline]
    pub fn subset(&self, rows: &[usize]) -> Result<Self> {
        rows.iter().try_for_each(|&row| index_below("row", self.rows(), row))?;
        // Columns that share their rows go on sharing them.
        let mut last: Option<(&Column, Arc<[u32]>)> = None;
        let mut columns = Vec::with_capacity(self.columns.len());
        for column in &self.columns {
            let address = |column: &Column| column.cells.rows.as_ref().map(Arc::as_ptr);
            let (_, chosen) = match last.take().filter(|(other, _)| address(other) == address(column)) {
                Some(same) => last.insert(same),
                None => {
                    last.insert((column, rows.iter().map(|&row| column.cells.grid_row(row) as u32).collect()))
                }
            };
            columns.push(column.with_rows(chosen));
        }
        Ok(Self { columns, header: self.header, form: self.form.clone(), notes: self.notes.clone() })
    }
}
