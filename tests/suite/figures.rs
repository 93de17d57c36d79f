//! Figures.

use ravine::*;

use crate::support::assert_refused;

#[test]
fn names_stay_text_in_figures() -> Result<()> {
    use ravine::plot::{Chart, Panels};
    let name = "</text><script>alert(\"&\")</script>\u{1}";
    let panels = Panels::new(name, name, name).panel(name, &nalgebra::dmatrix![1.0, -2.0]);
    let chart = Chart::new(name, name, name).line(name, [(1.0, 1.0)]).mark(name, (1.0, 1.0));
    for figure in [panels.hinton()?, panels.activity()?, chart.figure()?, chart.logarithmic().figure()?] {
        assert!(
            figure.svg().contains("&lt;script&gt;")
                && !figure.svg().contains("<script")
                && !figure.svg().contains('\u{1}')
        );
    }
    assert_refused!(Chart::new("", "", "").figure(), Error::Empty { .. }, "points");
    assert_refused!(
        Chart::new("", "", "").line("loss", [(0.0, f64::NAN)]).figure(),
        Error::Range { .. },
        "\"loss\"",
        "NaN"
    );
    assert_refused!(
        Chart::new("", "", "").line("loss", [(-1e301, 0.0)]).figure(),
        Error::Range { actual: -1e301, .. },
        "\"loss\"",
        "to 1e300"
    );
    assert_refused!(Panels::new("", "", "").hinton(), Error::Empty { .. }, "values");
    Ok(())
}

#[test]
fn a_plateau_on_a_logarithmic_chart_has_labels() -> Result<()> {
    let chart = ravine::plot::Chart::new("", "", "").line("", [(0.0, 0.5009), (9.0, 0.5001)]);
    assert!(chart.logarithmic().figure()?.svg().contains("0.5004"));
    Ok(())
}
