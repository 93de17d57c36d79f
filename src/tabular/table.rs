//! Named columns of equal length.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::column::{Column, Origin};
use super::csv::Csv;
use super::number::Readings;
use crate::data::check_finite;
use crate::error::{Allowed, Error, Result, index_below, same_size};
use crate::real::Real;

/// Named columns of numbers or text, in which cells may be missing.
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
    /// Whether the file had no header, so that the names say nothing.
    pub(super) is_unnamed: bool,
    pub(super) notes: Vec<String>,
}

pub(super) fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Table {
    /// Reads a CSV or TSV file, plain or gzipped, and works out its form. See [`Csv`] to state the form.
    ///
    /// # Errors
    /// If the file cannot be read, has no rows, has rows of different lengths, or is ambiguous.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Csv::default().open(path)
    }

    /// [`open`](Self::open) for a stream. It fails in the same ways.
    pub fn read(reader: impl Read) -> Result<Self> {
        Csv::default().read(reader)
    }

    /// Adds a column of numbers. `None` is a missing one.
    ///
    /// # Errors
    /// If the name is taken, the length differs from the other columns', or a number is not finite.
    pub fn with_numbers(
        self,
        name: &str,
        numbers: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) -> Result<Self> {
        let checked = |(row, number): (usize, Option<f64>)| {
            number.map_or(Ok(f64::NAN), |number| {
                Allowed::Finite.check(format_args!("row {row}, column {name:?}"), number)
            })
        };
        let numbers = numbers.into_iter().map(Into::into).enumerate().map(checked).collect::<Result<_>>()?;
        self.with_column(Column::given(name, None, numbers))
    }

    /// Adds a column of categories. An empty string is a missing one.
    ///
    /// # Errors
    /// If the name is taken, or the length differs from the other columns'.
    pub fn with_texts(self, name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut cells = super::column::Cells::default();
        texts.into_iter().for_each(|text| cells.push(text.as_ref().trim()));
        let numbers = cells.iter().map(|cell| Readings::of(cell).point.unwrap_or(f64::NAN)).collect();
        self.with_column(Column::given(name, Some(cells), numbers))
    }

    #[inline]
    fn with_column(mut self, column: Column) -> Result<Self> {
        if self.columns.iter().any(|other| other.name == column.name) {
            return Err(Error::Column { name: column.name, problem: "is there twice".into() });
        }
        if !self.columns.is_empty() {
            let (name, rows) = (&column.name, column.numbers.len());
            same_size(format_args!("number of rows in column {name:?}"), self.rows(), rows)?;
        }
        self.columns.push(column);
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.numbers.len())
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// All the cells as numbers, for a [`Dataset`](crate::Dataset) or a [`SparseCoder`](crate::sparse::SparseCoder).
    ///
    /// ```
    /// let table = ravine::tabular::Table::read("a,b,label\n1,2,x\n3,4,y\n".as_bytes())?;
    /// assert_eq!(table.without_column("label")?.matrix::<f32>()?, ravine::nalgebra::dmatrix![1., 2.; 3., 4.]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a cell is missing, is not a number, or is too large for `T`.
    pub fn matrix<T: Real>(&self) -> Result<DMatrix<T>> {
        self.columns.iter().try_for_each(|column| column.check_numbers().and(column.check_complete()))?;
        let numbers = self.columns.iter().flat_map(|column| &column.numbers).map(|&number| T::of(number));
        let matrix = DMatrix::from_iterator(self.rows(), self.columns.len(), numbers);
        check_finite("the table", &matrix).map(|()| matrix)
    }

    /// What the reader left out of the file: titles, blank rows between others, a column of row numbers, and a
    /// header that had to be guessed from text alone.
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
    pub fn mark_as_text(mut self, name: &str) -> Result<Self> {
        let at = self.position(name)?;
        self.columns[at].is_text = true;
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
        let column = self.column(name)?;
        self.subset(&(0..self.rows()).filter(|&row| column.text(row).is_some()).collect::<Vec<_>>())
    }

    /// The listed rows, such as one side of a [`Split`](crate::Split).
    ///
    /// # Errors
    /// If a row does not exist.
    #[inline]
    pub fn subset(&self, rows: &[usize]) -> Result<Self> {
        rows.iter().try_for_each(|&row| index_below("row", self.rows(), row))?;
        let origin = self.columns.first().map_or_else(Arc::default, |column| {
            let lines = rows.iter().filter_map(|&row| column.origin.lines.get(row).copied()).collect();
            Arc::new(Origin { file: column.origin.file.clone(), lines })
        });
        let columns = self.columns.iter().map(|column| Column {
            name: column.name.clone(),
            cells: column.cells.as_ref().map(|cells| rows.iter().map(|&row| cells.get(row)).collect()),
            numbers: rows.iter().map(|&row| column.numbers[row]).collect(),
            decimal_mark: column.decimal_mark,
            // A few rows of a column of categories may all look like numbers.
            is_text: column.is_numeric().is_ok_and(|numeric| !numeric),
            origin: origin.clone(),
        });
        Ok(Self { columns: columns.collect(), is_unnamed: self.is_unnamed, notes: self.notes.clone() })
    }
}
