//! Line charts whose curves are named at their ends.

use std::ops::Range;

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{round_numbers, span, spread_out};
use super::figure::{Canvas, Drawn, Figure, INK, ZOOM, font, printable, short, text_width, write};
use crate::error::{Error, Result, not_empty};

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [RGBColor; 6] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xb8, 0x7f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
];
const GREY: RGBColor = RGBColor(0x70, 0x70, 0x70);
const LABEL: i32 = 12;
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
    colour: RGBColor,
}

impl Series {
    fn check(&self) -> Result<()> {
        let mut coordinates = self.points.iter().flat_map(|&(x, y)| [x, y]);
        coordinates.find(|value| !(-LARGEST..=LARGEST).contains(value)).map_or(Ok(()), |actual| {
            let expected = format!("a number from -{LARGEST:e} to {LARGEST:e}");
            Err(Error::range(format!("a point of {:?}", self.name), expected, actual))
        })
    }

    fn draw<Y: Ranged<ValueType = f64>>(&self, canvas: &Canvas, chart: &mut Plot<Y>) -> Drawn {
        let (points, colour) = (self.points.iter().copied(), self.colour);
        match self.stroke {
            Stroke::Solid => {
                let dots = if points.len() <= 40 { 3 * ZOOM as u32 } else { 0 };
                let style = colour.filled().stroke_width(2 * ZOOM as u32);
                chart.draw_series(LineSeries::new(points, style).point_size(dots))?;
            }
            Stroke::Dots => {
                let style = colour.mix(0.7).filled();
                chart.draw_series(points.map(|point| Circle::new(point, 4 * ZOOM, style)))?;
            }
            Stroke::Dotted => {
                let style = colour.stroke_width(ZOOM as u32);
                chart.draw_series(DashedLineSeries::new(points, 3 * ZOOM, 4 * ZOOM, style))?;
            }
            Stroke::Marks => {
                let size = if self.name.chars().count() == 1 { 20 } else { 11 };
                for point in points {
                    write(canvas, &self.name, chart.backend_coord(&point), size, HPos::Center, colour)?;
                }
            }
        }
        Ok(())
    }
}

/// The area between the axes.
type Plot<'a, 'b, Y> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, Y>>;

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
        let axes = [x_axis, y_axis].map(printable);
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
        let points = || chart.series.iter().flat_map(|series| &series.points);
        not_empty("number of points in the chart", points().count())?;
        let x = span(points().map(|point| point.0), 0.02);
        let names = self.named().map(|series| text_width(&series.name, LABEL)).max().unwrap_or(0) + 14;
        let height = i32::from(self.size.1).max(self.named().count() as i32 * (LABEL + 2) + 80);
        Figure::draw(&self.title, (i32::from(self.size.0) + names, height), |canvas| {
            let y = span(points().map(|point| point.1.ln()), 0.05);
            // A narrow range looks the same on a linear axis, and may hold no round number.
            if self.logarithmic && y.end - y.start > 0.05 {
                let scale = (y.start.exp()..y.end.exp()).log_scale().with_key_points(round_numbers(y));
                chart.plot(canvas, names, x, scale)
            } else {
                chart.plot(canvas, names, x, span(points().map(|point| point.1), 0.05))
            }
        })
    }

    /// The series whose names stand in the right margin.
    fn named(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| series.stroke != Stroke::Marks)
    }

    /// `names` is the width of the right margin.
    fn plot<Y>(&self, canvas: &Canvas, names: i32, x: Range<f64>, y: Y) -> Drawn
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut chart = ChartBuilder::on(canvas)
            .margin_top(34 * ZOOM)
            .margin_left(6 * ZOOM)
            .margin_right(names * ZOOM)
            .margin_bottom(6 * ZOOM)
            .x_label_area_size(38 * ZOOM)
            .y_label_area_size(58 * ZOOM)
            .build_cartesian_2d(x, y)?;
        (chart.configure_mesh().x_desc(&self.axes[0]).y_desc(&self.axes[1]))
            .x_labels(usize::from(self.size.0 / 55))
            .y_labels(7)
            .x_label_formatter(&|&x| short(x, 8))
            .y_label_formatter(&|&y| short(y, 8))
            .max_light_lines(0)
            .bold_line_style(RGBColor(0xe8, 0xe8, 0xe8).stroke_width(ZOOM as u32))
            .axis_style(GREY.stroke_width(ZOOM as u32))
            .set_all_tick_mark_size(3 * ZOOM)
            .label_style(font(11, INK))
            .axis_desc_style(font(LABEL, INK))
            .draw()?;
        self.series.iter().try_for_each(|series| series.draw(canvas, &mut chart))?;
        self.write_names(canvas, &chart)
    }

    /// Each name is level with its curve's end, unless that would put it on top of another.
    fn write_names<Y: Ranged<ValueType = f64>>(&self, canvas: &Canvas, chart: &Plot<Y>) -> Drawn {
        let mut ends: Vec<(i32, &Series)> = (self.named())
            .filter_map(|series| Some((chart.backend_coord(series.points.last()?).1, series)))
            .collect();
        ends.sort_by_key(|end| end.0);
        let (mut levels, named): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        let (across, down) = chart.plotting_area().get_pixel_range();
        spread_out(&mut levels, (LABEL + 2) * ZOOM, down);
        for (level, Series { name, colour, .. }) in levels.into_iter().zip(named).rev() {
            write(canvas, name, (across.end + 5 * ZOOM, level), LABEL, HPos::Left, *colour)?;
        }
        Ok(())
    }
}
