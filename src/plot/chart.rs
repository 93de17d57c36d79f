//! Line charts whose curves are named at their ends.

use super::axis::{Axis, spread_out};
use super::canvas::{Anchor, Canvas, Colour, INK, Pen, Point, text_width};
use super::figure::{Figure, short};
use crate::error::{Error, Result, not_empty};

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [Colour; 6] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xb87f00, 0x56b4e9];
const GREY: Colour = 0x707070;
const GRID: Colour = 0xe8e8e8;
const LABEL: u8 = 12;
/// From one curve's name to the next.
const LEADING: f64 = 14.0;
/// Beyond this, the axes' own sums would overflow.
const LARGEST: f64 = 1e300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stroke {
    Solid,
    Dotted,
    Dots,
    /// The name stands at each point, with no line.
    Marks,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    points: Vec<(f64, f64)>,
    stroke: Stroke,
    colour: Colour,
}

impl Series {
    fn check(&self) -> Result<()> {
        let mut coordinates = self.points.iter().flat_map(|&(x, y)| [x, y]);
        coordinates.find(|value| !(-LARGEST..=LARGEST).contains(value)).map_or(Ok(()), |actual| {
            let expected = format!("a number from -{LARGEST:e} to {LARGEST:e}");
            Err(Error::range(format!("a point of {:?}", self.name), expected, actual))
        })
    }

    fn draw(&self, canvas: &mut Canvas, x: &Axis, y: &Axis) {
        let points: Vec<Point> =
            self.points.iter().map(|point| (x.pixel(point.0), y.pixel(point.1))).collect();
        match self.stroke {
            Stroke::Solid => {
                canvas.line(&points, Pen::Thick, self.colour);
                if points.len() <= 40 {
                    points.iter().for_each(|&point| canvas.dot(point, 3.0, self.colour, 1.0));
                }
            }
            Stroke::Dots => points.iter().for_each(|&point| canvas.dot(point, 4.0, self.colour, 0.7)),
            Stroke::Dotted => canvas.line(&points, Pen::Dotted, self.colour),
            Stroke::Marks => {
                let size = if self.name.chars().count() == 1 { 20 } else { 11 };
                points
                    .iter()
                    .for_each(|&point| canvas.text(&self.name, point, size, Anchor::Middle, self.colour));
            }
        }
    }
}

/// A line chart.
///
/// ```
/// use ravine::plot::Chart;
///
/// let chart = Chart::new("Depth", "hidden layers", "epochs").line("a < b", [(1.0, 109.0), (4.0, 414.0)]);
/// assert!(chart.figure()?.svg().contains("a &lt; b"));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Chart {
    title: String,
    axes: [String; 2],
    series: Vec<Series>,
    logarithmic: bool,
    size: (u16, u16),
}

impl Chart {
    /// An empty chart with named axes.
    pub fn new(title: &str, x_axis: &str, y_axis: &str) -> Self {
        let axes = [x_axis, y_axis].map(String::from);
        Self { title: title.into(), axes, series: Vec::new(), logarithmic: false, size: (420, 320) }
    }

    fn add(mut self, name: &str, points: Vec<(f64, f64)>, stroke: Stroke) -> Self {
        let coloured = self.series.iter().filter(|series| COLOURS.contains(&series.colour)).count();
        let colour = match stroke {
            Stroke::Solid | Stroke::Dots => COLOURS[coloured % COLOURS.len()],
            Stroke::Dotted => GREY,
            Stroke::Marks => INK,
        };
        self.series.push(Series { name: name.into(), points, stroke, colour });
        self
    }

    /// Adds a curve in the next colour.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, Vec::from_iter(points), Stroke::Solid)
    }

    /// Adds unjoined points in the next colour.
    pub fn dots(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, Vec::from_iter(points), Stroke::Dots)
    }

    /// Adds a grey, dotted curve.
    pub fn dotted(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, Vec::from_iter(points), Stroke::Dotted)
    }

    /// Writes a symbol or a word at a point.
    pub fn mark(self, text: &str, point: (f64, f64)) -> Self {
        self.add(text, Vec::from_iter([point]), Stroke::Marks)
    }

    /// Gives the y axis a logarithmic scale. Points at or below zero are then left out.
    pub fn logarithmic(self) -> Self {
        Self { logarithmic: true, ..self }
    }

    /// Sets the size in pixels, apart from the curves' names. It is 420 × 320 by default, and at least 200 × 160.
    pub fn size(self, width: u16, height: u16) -> Self {
        Self { size: (width.max(200), height.max(160)), ..self }
    }

    /// Draws the chart.
    ///
    /// # Errors
    /// If it has no points, or if a coordinate is NaN or beyond ±10³⁰⁰.
    #[inline]
    pub fn figure(&self) -> Result<Figure> {
        let mut chart = self.clone();
        for series in &mut chart.series {
            series.check()?;
            series.points.retain(|point| point.1 > 1e-290 || !self.logarithmic);
        }
        let (across, down): (Vec<f64>, Vec<f64>) =
            chart.series.iter().flat_map(|series| series.points.clone()).unzip();
        not_empty("number of points in the chart", across.len())?;
        let names = self.named().map(|series| text_width(&series.name, LABEL)).fold(0.0, f64::max) + 14.0;
        let height = f64::from(self.size.1).max(self.named().count() as f64 * LEADING + 80.0);
        Ok(Figure::draw(&self.title, (f64::from(self.size.0) + names, height), |canvas| {
            let rows = canvas.height - 44.0..34.0;
            let y = (self.logarithmic.then(|| Axis::logarithmic(&down, 0.05, rows.clone())).flatten())
                .unwrap_or_else(|| Axis::linear(&down, 0.05, 7, rows));
            let labels = y.ticks.iter().map(|&tick| text_width(&short(tick, 8), 11)).fold(36.0, f64::max);
            let x = Axis::linear(
                &across,
                0.02,
                usize::from(self.size.0 / 55),
                labels + 28.0..canvas.width - names,
            );
            chart.draw_axes(canvas, &x, &y);
            chart.series.iter().for_each(|series| series.draw(canvas, &x, &y));
            chart.write_names(canvas, &x, &y);
        }))
    }

    /// The series whose names stand in the right margin.
    fn named(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.stroke != Stroke::Marks)
    }

    fn draw_axes(&self, canvas: &mut Canvas, x: &Axis, y: &Axis) {
        let (left, right, bottom, top) = (x.pixels.start, x.pixels.end, y.pixels.start, y.pixels.end);
        for &tick in &x.ticks {
            canvas.line(&[(x.pixel(tick), bottom + 3.0), (x.pixel(tick), top)], Pen::Thin, GRID);
            canvas.text(&short(tick, 8), (x.pixel(tick), bottom + 11.0), 11, Anchor::Middle, INK);
        }
        for &tick in &y.ticks {
            canvas.line(&[(left - 3.0, y.pixel(tick)), (right, y.pixel(tick))], Pen::Thin, GRID);
            canvas.text(&short(tick, 8), (left - 6.0, y.pixel(tick)), 11, Anchor::End, INK);
        }
        canvas.line(&[(left, top), (left, bottom), (right, bottom)], Pen::Thin, GREY);
        canvas.text(&self.axes[0], (left.midpoint(right), bottom + 31.0), LABEL, Anchor::Middle, INK);
        canvas.text(&self.axes[1], (12.0, top.midpoint(bottom)), LABEL, Anchor::Upright, INK);
    }

    /// Each name is level with its curve's end, unless that would put it on top of another.
    fn write_names(&self, canvas: &mut Canvas, x: &Axis, y: &Axis) {
        let mut ends: Vec<(f64, &Series)> =
            self.named().filter_map(|series| Some((y.pixel(series.points.last()?.1), series))).collect();
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut levels, named): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        spread_out(&mut levels, LEADING, y.pixels.end..y.pixels.start);
        for (level, Series { name, colour, .. }) in levels.into_iter().zip(named) {
            canvas.text(name, (x.pixels.end + 5.0, level), LABEL, Anchor::Start, *colour);
        }
    }
}
