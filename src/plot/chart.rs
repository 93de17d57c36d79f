//! Line charts whose curves are named at their ends.

use std::f64::consts::LN_10;
use std::ops::Range;

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::figure::{Canvas, Drawn, Figure, INK, ZOOM, font, printable, short, text_width, write};
use crate::error::{Allowed, Result, not_empty};

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xb8, 0x7f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
];
const GREY: RGBColor = RGBColor(0x70, 0x70, 0x70);
const LABEL: i32 = 12;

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

    fn add(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = (f64, f64)>,
        stroke: Stroke,
        colour: RGBColor,
    ) -> Self {
        self.series.push(Series { name: name.into(), points: points.into_iter().collect(), stroke, colour });
        self
    }

    fn next_colour(&self) -> RGBColor {
        COLOURS[self.series.iter().filter(|series| COLOURS.contains(&series.colour)).count() % COLOURS.len()]
    }

    /// Adds a curve in the next colour.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let colour = self.next_colour();
        self.add(name, points, Stroke::Solid, colour)
    }

    /// Adds unjoined points in the next colour.
    pub fn dots(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let colour = self.next_colour();
        self.add(name, points, Stroke::Dots, colour)
    }

    /// Adds a grey, dotted curve.
    pub fn dotted(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, points, Stroke::Dotted, GREY)
    }

    /// Writes a symbol or a word at a point.
    pub fn mark(self, text: &str, point: (f64, f64)) -> Self {
        self.add(text, [point], Stroke::Marks, INK)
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
    /// If it has no points, or if a coordinate is not finite.
    pub fn figure(&self) -> Result<Figure> {
        let mut chart = self.clone();
        for series in &mut chart.series {
            for &(x, y) in &series.points {
                Allowed::Finite
                    .check(format_args!("a point of {:?}", series.name), if x.is_finite() { y } else { x })?;
                // The axes' own sums must stay finite.
                Allowed::ZeroToOne.check(
                    format_args!("a point of {:?}, over 1e300", series.name),
                    x.abs().max(y.abs()) / 1e300,
                )?;
            }
            series.points.retain(|point| point.1 > 1e-290 || !self.logarithmic);
        }
        let points = || chart.series.iter().flat_map(|series| &series.points);
        not_empty("number of points in the chart", points().count())?;
        let x = span(points().map(|point| point.0), 0.02);
        let named = || chart.series.iter().filter(|series| series.stroke != Stroke::Marks);
        let names = named().map(|series| text_width(&series.name, LABEL)).max().unwrap_or(0) + 14;
        let height = i32::from(self.size.1).max(named().count() as i32 * (LABEL + 2) + 80);
        Figure::draw(&self.title, (i32::from(self.size.0) + names, height), |canvas| {
            let y = span(points().map(|point| point.1.ln()), 0.05);
            // A narrow range looks the same on a linear axis, and may hold no round number.
            if self.logarithmic && y.end - y.start > 0.05 {
                chart.plot(
                    canvas,
                    names,
                    x,
                    (y.start.exp()..y.end.exp()).log_scale().with_key_points(round_numbers(y)),
                )
            } else {
                chart.plot(canvas, names, x, span(points().map(|point| point.1), 0.05))
            }
        })
    }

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

        let mut ends = Vec::new();
        for Series { name, points, stroke, colour } in &self.series {
            let (line, Some(last)) = (points.iter().copied(), points.last()) else { continue };
            match stroke {
                Stroke::Solid => {
                    let dots = if points.len() <= 40 { 3 * ZOOM as u32 } else { 0 };
                    chart.draw_series(
                        LineSeries::new(line, colour.filled().stroke_width(2 * ZOOM as u32)).point_size(dots),
                    )?;
                }
                Stroke::Dots => {
                    _ = chart.draw_series(
                        line.map(|point| Circle::new(point, 4 * ZOOM, colour.mix(0.7).filled())),
                    )?
                }
                Stroke::Dotted => {
                    _ = chart.draw_series(DashedLineSeries::new(
                        line,
                        3 * ZOOM,
                        4 * ZOOM,
                        colour.stroke_width(ZOOM as u32),
                    ))?
                }
                Stroke::Marks => {
                    write(
                        canvas,
                        name,
                        chart.backend_coord(last),
                        if name.chars().count() == 1 { 20 } else { 11 },
                        HPos::Center,
                        *colour,
                    )?;
                    continue;
                }
            }
            ends.push((chart.backend_coord(last).1, name, *colour));
        }

        // Each name is level with its curve's end, unless that would put it on top of another.
        let (across, down) = chart.plotting_area().get_pixel_range();
        ends.sort_by_key(|end| end.0);
        let (mut lowest, mut highest) = (down.start, down.end);
        for end in &mut ends {
            end.0 = end.0.max(lowest);
            lowest = end.0 + (LABEL + 2) * ZOOM;
        }
        for (level, name, colour) in ends.into_iter().rev() {
            write(canvas, name, (across.end + 5 * ZOOM, level.min(highest)), LABEL, HPos::Left, colour)?;
            highest = level.min(highest) - (LABEL + 2) * ZOOM;
        }
        Ok(())
    }
}

/// The range of some values, with a margin, and never empty.
fn span(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let (least, greatest) =
        values.fold((f64::MAX, f64::MIN), |(least, greatest), v| (least.min(v), greatest.max(v)));
    let margin = (margin * (greatest - least)).max(1e-6 * least.abs().max(greatest.abs()));
    let margin = if margin > 1e-290 { margin } else { 1.0 };
    least - margin..greatest + margin
}

/// Up to eight ticks for a range of natural logarithms, as coarse as leaves at least three.
fn round_numbers(logarithms: Range<f64>) -> Vec<f64> {
    let decades = (logarithms.start / LN_10).floor() as i32..=(logarithms.end / LN_10).ceil() as i32;
    let mut ticks = Vec::new();
    for leads in [vec![100], vec![100, 200, 500], (100..1000).step_by(100).collect(), (100..1000).collect()] {
        let all = decades
            .clone()
            .flat_map(|decade| leads.iter().map(move |&lead| f64::from(lead) * 10_f64.powi(decade - 2)));
        ticks = all.filter(|tick| logarithms.contains(&tick.ln())).collect();
        if ticks.len() >= 3 {
            break;
        }
    }
    ticks.iter().copied().step_by(ticks.len().div_ceil(8).max(1)).collect()
}
