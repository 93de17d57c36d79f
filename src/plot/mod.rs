//! Figures as SVG: line charts, bars, Hinton diagrams and activity maps.
//!
//! They need no fonts and no system libraries. Titles and names are always written as text, never as markup.
//!
//! ```
//! use ravine::{GradientDescent, Network, Stop, plot, tasks};
//!
//! let mut net: Network = Network::layered(&[4, 2, 4], 1)?;
//! let run = net.train(&tasks::encoder(4)?, &mut GradientDescent::new(0.5, 0.9)?, Stop::epochs(200))?;
//! let figure = plot::learning_curves("The 4-2-4 encoder", [("α = 0.9", &run)])?;
//! assert!(figure.svg().contains("The 4-2-4 encoder"));
//! # Ok::<(), ravine::Error>(())
//! ```

mod axis;
mod bars;
mod canvas;
mod chart;
mod figure;
mod panels;
mod presets;

pub use bars::importance;
pub use chart::Chart;
pub use figure::Figure;
pub use panels::Panels;
pub use presets::{calibration, cross_sections, gain_schedules, learning_curves};
