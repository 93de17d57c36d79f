//! Tables from values in memory.

use std::collections::HashMap;

use nalgebra::{Dim, Matrix, RawStorage};
use serde::Serialize;

use super::cell::date::Dates;
use super::cell::tidy;
use super::cells::{Cells, Source};
use super::fields::{Field, as_field, each_field, too_many};
use super::grid::Grid;
use super::notation::Notation;
use super::reading::{Kind, Reading};
use super::{Column, Table};
use crate::error::{Allowed, Error, Result, same_size};
use crate::real::Real;

/// A column as it is filled.
struct Growing {
    name: String,
    grid: Grid,
    /// That of the values so far. `Dates` stands for text that may turn out to be dates.
    kind: Option<Kind>,
}

impl Growing {
    #[inline]
    fn new(name: &str, kind: Option<Kind>) -> Self {
        Self { name: tidy(name).into(), grid: Grid::new(1), kind }
    }

    #[inline]
    fn push(&mut self, field: Field) -> Result<()> {
        let row = self.grid.rows();
        self.grid.add_row(None)?;
        let (kind, text) = match field {
            Field::Missing => return Ok(()),
            Field::Many => return Err(too_many(&self.name)),
            Field::Number(number) => {
                if number.is_infinite() {
                    Allowed::Finite.check(format_args!("row {row}, column {:?}", self.name), number)?;
                }
                self.grid.set_number(0, number);
                (Kind::Numbers, None)
            }
            Field::Numeral(text) => (Kind::Numbers, Some(text)),
            Field::Truth(value) => (Kind::Truth, Some(if value { "true" } else { "false" })),
            Field::Text(text) => (Kind::Text, Some(text)),
            Field::Shown(text) => (Kind::Dates, Some(text)),
        };
        match text {
            Some(text) if kind == Kind::Text => self.grid.set_whole(0, &tidy(text)),
            Some(text) => _ = self.grid.set_text(0, &tidy(text)),
            None => {}
        }
        match self.kind.replace(kind).filter(|&before| before != kind) {
            None => Ok(()),
            Some(before) => {
                let problem = format!("holds {before:?} at first, but {kind:?} in row {row}");
                Err(Error::Column { name: self.name.clone(), problem })
            }
        }
    }

    #[inline]
    fn fill_to(&mut self, rows: usize) -> Result<()> {
        (self.grid.rows()..rows).try_for_each(|_| self.push(Field::Missing))
    }

    #[inline]
    fn into_column(self) -> Column {
        let reading = match self.kind.unwrap_or(Kind::Numbers) {
            Kind::Numbers => Reading::Numbers(Notation { mark: Some('.'), ..Notation::default() }),
            Kind::Truth => Reading::Truth,
            Kind::Dates | Kind::Text => Reading::Text,
        };
        let mut column = Column::given(self.name, Cells::new(&Source::in_memory(self.grid), 0), reading);
        if self.kind == Some(Kind::Dates) {
            let dates =
                [Dates::Plain, Dates::Clock].map(|dates| column.evidence().checked(Reading::Dates(dates)));
            column.verdict = dates.into_iter().find(Result::is_ok).unwrap_or(column.verdict);
        }
        column
    }
}

impl Table {
    /// A table with a column for each field of a struct, or each key of a map.
    ///
    /// `None` and NaN are gaps. Strings stay text whatever they look like, and so do the variants of an enum. The
    /// date and time types of `jiff` and `chrono` become dates.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Bird { mass: Option<f64>, ring: &'static str }
    ///
    /// let birds = [Bird { mass: Some(3.5), ring: "007" }, Bird { mass: None, ring: "NA" }];
    /// let table = ravine::tabular::Table::from_rows(&birds)?;
    /// assert_eq!(table.column("mass")?.numbers()?, [Some(3.5), None]);
    /// assert_eq!(table.column("ring")?.texts(), [Some("007".into()), Some("NA".into())]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field holds a list, a struct or an infinity, or values of different kinds in different rows.
    pub fn from_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let (mut columns, mut places, mut count) = (Vec::<Growing>::new(), HashMap::new(), 0);
        for row in rows {
            let mut next = 0;
            each_field(&row, &mut |name, field| {
                if columns.get(next).is_none_or(|column| column.name != name) {
                    next = *places.entry(tidy(name).into_owned()).or_insert(columns.len());
                    columns.extend((next == columns.len()).then(|| Growing::new(name, None)));
                }
                let column = &mut columns[next];
                next += 1;
                if column.grid.rows() > count {
                    return Err(Error::Column { name: name.into(), problem: "is there twice".into() });
                }
                column.fill_to(count).and_then(|()| column.push(field))
            })?;
            count += 1;
        }
        columns.iter_mut().try_for_each(|column| column.fill_to(count))?;
        Ok(Self { columns: columns.into_iter().map(Growing::into_column).collect(), ..Self::default() })
    }

    /// A table of numbers, with a name for each column of a matrix or a view. NaN is a gap.
    ///
    /// # Errors
    /// If the names are too few, too many or not all different, or if a number is infinite.
    pub fn from_matrix<T: Real, R: Dim, C: Dim>(
        names: impl IntoIterator<Item = impl AsRef<str>>,
        matrix: &Matrix<T, R, C, impl RawStorage<T, R, C>>,
    ) -> Result<Self> {
        let names: Vec<_> = names.into_iter().collect();
        same_size("number of names for the matrix's columns", matrix.ncols(), names.len())?;
        names.iter().zip(matrix.column_iter()).try_fold(Self::default(), |table, (name, column)| {
            table.with_numbers(name.as_ref(), column.iter().map(|value| value.as_f64()))
        })
    }

    /// Adds a column of numbers. `None` and NaN are gaps.
    ///
    /// # Errors
    /// If the name is taken, the length differs from the other columns', or a number is infinite.
    pub fn with_numbers(
        self,
        name: &str,
        numbers: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) -> Result<Self> {
        let mut column = Growing::new(name, Some(Kind::Numbers));
        numbers
            .into_iter()
            .try_for_each(|number| column.push(number.into().map_or(Field::Missing, Field::Number)))?;
        self.with_column(column.into_column())
    }

    /// Adds a column of text, whatever it looks like. Only an empty string is a gap.
    ///
    /// # Errors
    /// If the name is taken, or the length differs from the other columns'.
    pub fn with_texts(self, name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut column = Growing::new(name, Some(Kind::Text));
        texts.into_iter().try_for_each(|text| column.push(Field::Text(text.as_ref())))?;
        self.with_column(column.into_column())
    }

    /// Adds a column of any values, such as truth values or dates, as [`from_rows`](Self::from_rows) takes a field's.
    ///
    /// # Errors
    /// As there, or if the name is taken, or the length differs from the other columns'.
    pub fn with_values(self, name: &str, values: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut column = Growing::new(name, None);
        values
            .into_iter()
            .try_for_each(|value| as_field(name, &value, &mut |_, field| column.push(field)))?;
        self.with_column(column.into_column())
    }

    #[inline]
    fn with_column(mut self, column: Column) -> Result<Self> {
        if self.columns.iter().any(|other| other.name == column.name) {
            return Err(Error::Column { name: column.name, problem: "is there twice".into() });
        }
        if !self.columns.is_empty() {
            same_size(
                format_args!("number of rows in column {:?}", column.name),
                self.rows(),
                column.cells.len(),
            )?;
        }
        self.columns.push(column);
        Ok(self)
    }
}
