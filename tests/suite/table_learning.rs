//! What the table models learn from awkward tables, and their settings and scores.

use std::ops::ControlFlow;
use std::time::Duration;

use ravine::analysis::{Confusion, auc, log_loss, mae};
use ravine::rand::{RngExt, SeedableRng};
use ravine::tabular::{Classifier, Effort, Fit, Regressor, Table, Value};
use ravine::training::Progress;
use ravine::{Error, Random, Result};

use crate::csv::{fixture, path, read};
use crate::support::{assert_close, assert_refused};

/// Columns `x0`, `x1` and so on, from 0 to 1, and the target `y` of them and of one more that stays hidden.
fn random_table(
    rows: usize,
    columns: usize,
    seed: u64,
    target: impl Fn(&[f64], f64) -> f64,
) -> Result<Table> {
    let mut random = Random::seed_from_u64(seed);
    let values: Vec<Vec<f64>> = (0..rows).map(|_| (0..=columns).map(|_| random.random()).collect()).collect();
    let table = (0..columns).try_fold(Table::default(), |table, at| {
        table.with_numbers(&format!("x{at}"), values.iter().map(|row| row[at]))
    })?;
    table.with_numbers("y", values.iter().map(|row| target(&row[..columns], row[columns])))
}

fn chance(x: &[f64], luck: f64) -> f64 {
    f64::from(luck < x[0] * x[0])
}

#[test]
fn far_and_nearly_constant_inputs_have_a_bounded_effect() -> Result<()> {
    let model = Regressor::fit(&fixture("near-constant.csv")?, "y", 1)?;
    assert_close(&model.predict(&fixture("near-constant-new.csv")?)?, &[15.0; 3], 0.03);
    assert_eq!(model.encoder().left_out().map(|(name, _)| name).collect::<Vec<_>>(), ["ratio"]);
    // There y is 3a + b, with b from 0 to 5.
    let model = Regressor::fit(&fixture("plain.csv")?, "y", 1)?;
    assert_close(&model.predict(&fixture("far-new.csv")?)?, &[17.0, 15.0, 20.0], 0.08);
    assert_close(&[model.predict_row(&[Value::Number(5.0), Value::Number(f64::MAX)])?], &[20.0], 0.08);
    Ok(())
}

#[test]
fn outliers_and_sentinels_do_not_wipe_out_a_column() -> Result<()> {
    assert!(Classifier::fit(&fixture("outlier.csv")?, "y", 1)?.score(&fixture("outlier-test.csv")?)? > 0.99);
    let control = fixture("sentinel-control.csv")?;
    let depths = control.column("depth")?.numbers()?;
    let measured = control.subset(&(0..200).filter(|&row| depths[row].is_some()).collect::<Vec<_>>())?;
    for table in [control, fixture("sentinel.csv")?] {
        assert!(Regressor::fit(&table, "flow", 1)?.score(&measured)? > 0.995);
    }
    Ok(())
}

#[test]
fn a_rare_class_that_stands_apart_is_found() -> Result<()> {
    for seed in 1..4 {
        let model = Classifier::fit(&fixture("rare-class.csv")?, "y", seed)?;
        assert!(model.score(&fixture("rare-class-test.csv")?)? > 0.95);
    }
    Ok(())
}

#[test]
fn identifiers_are_left_out_and_reported() -> Result<()> {
    let text = std::fs::read_to_string(path("ids-sorted.csv")).unwrap();
    let renamed = |name: &str, prefix: &str| {
        read(&text.trim().replacen("id", name, 1).replace('\n', &format!("\n{prefix}")))
    };
    for (name, prefix) in [("id", ""), ("plot", ""), ("sampleID", "77"), ("tag", "S-")] {
        let model = Classifier::fit(&renamed(name, prefix)?, "kind", 1)?;
        assert_eq!(model.encoder().left_out().map(|(name, _)| name).collect::<Vec<_>>(), [name]);
        assert!(model.to_string().contains("identifier"));
        assert!(model.probabilities(&fixture("ids-new.csv")?)?[(0, 0)] > 0.8);
    }
    assert_eq!(
        Classifier::fit(&renamed("number_of_staff", "77")?, "kind", 1)?.encoder().left_out().count(),
        0
    );
    for table in [renamed("year", "")?, renamed("plot", "")?.mark_as_numbers("plot")?] {
        assert_eq!(Classifier::fit(&table, "kind", 1)?.encoder().left_out().count(), 0);
    }
    Ok(())
}

#[test]
fn a_positive_target_gets_positive_answers() -> Result<()> {
    let table = fixture("skewed.csv")?;
    let model = Regressor::fit(&table, "y", 1)?;
    assert!(model.predict(&table)?.iter().all(|&answer| answer > 0.0) && model.score(&table)? > 0.9);
    assert!(model.intervals(&table, 0.9)?.iter().all(|&(low, high)| 0.0 < low && low <= high));
    Ok(())
}

#[test]
fn what_the_model_does_not_know_is_counted_or_refused() -> Result<()> {
    let model = Classifier::fit(&fixture("labels-train.csv")?, "kind", 1)?;
    assert_refused!(model.score(&fixture("labels-test.csv")?), Error::Format { .. }, "high.", "label");
    let model = Regressor::fit(&fixture("empty-then-text.csv")?, "y", 1)?;
    assert_close(&model.predict(&fixture("empty-then-text-new.csv")?)?, &[17.0], 0.1);
    let model = Classifier::fit(&fixture("letter-case.csv")?, "y", 1)?;
    assert_eq!(model.encoder().unrecognised(&read("c,z\nYeS,1\nmaybe,1\nNA,1\nmaybe,2\n")?)?, [("c", 2)]);
    Ok(())
}

#[test]
fn noise_gets_the_constant_answer() -> Result<()> {
    for seed in 0..4 {
        let (rows, columns) = [(60, 40), (400, 5)][seed as usize % 2];
        let noise = |rows, seed, is_label| {
            random_table(rows, columns, seed, |_, luck| if is_label { f64::from(luck < 0.3) } else { luck })
        };
        let (training, test) = (noise(rows, seed, true)?, noise(500, 99, true)?);
        let probabilities = Classifier::fit(&training, "y", seed)?.probabilities(&test)?;
        assert!(probabilities.column(0).max() - probabilities.column(0).min() < 0.02, "seed {seed}");
        let answers = Regressor::fit(&noise(rows, seed, false)?, "y", seed)?.predict(&test)?;
        assert!(answers.iter().all(|answer| (answer - answers[0]).abs() < 0.02), "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_short_table_gives_no_right_to_be_sure() -> Result<()> {
    let noise = |rows, seed| random_table(rows, 8, seed, |_, luck| f64::from(luck < 0.5));
    for rows in [6, 9, 12, 16, 20] {
        let scores = Classifier::fit(&noise(rows, rows as u64)?, "y", 1)?.evaluate(&noise(500, 99)?)?;
        assert!(scores.log_loss < 1.2, "{rows} rows: {scores:?}");
    }
    Ok(())
}

#[test]
fn copies_of_a_row_are_no_further_evidence() -> Result<()> {
    let table = |rows, seed| random_table(rows, 5, seed, |x, luck| x[0] + luck);
    let (copied, test) =
        (table(150, 1)?.subset(&(0..600).map(|row| row % 150).collect::<Vec<_>>())?, table(2000, 2)?);
    let model = Regressor::fit(&copied, "y", 1)?;
    // The noise has a standard deviation of 0.29.
    assert_close(&[model.held_out().unwrap().loss, model.evaluate(&test)?.rmse], &[0.3; 2], 0.04);
    Ok(())
}

#[test]
fn one_wild_target_or_many_idle_columns_do_not_hide_a_telling_one() -> Result<()> {
    let tame = random_table(1000, 3, 2, |x, luck| x[0] + 0.1 * luck)?;
    let mut targets = tame.column("y")?.numbers()?;
    targets[7] = Some(1e4);
    let wild = tame.without_column("y")?.with_numbers("y", targets)?;
    assert!(Regressor::fit(&wild, "y", 1)?.score(&random_table(300, 3, 3, |x, _| x[0] + 0.05)?)? > 0.9);
    let wide = |rows, seed| random_table(rows, 500, seed, |x, _| f64::from(x[7] > 0.5));
    assert!(Classifier::fit(&wide(70, 1)?, "y", 1)?.score(&wide(200, 2)?)? > 0.85);
    Ok(())
}

#[test]
fn probabilities_can_be_believed() -> Result<()> {
    let (model, test) =
        (Classifier::fit(&random_table(2000, 6, 1, chance)?, "y", 1)?, random_table(8000, 6, 2, chance)?);
    let scores = model.evaluate(&test)?;
    let truth = test.column("x0")?.numbers()?.into_iter().zip(test.column("y")?.numbers()?);
    let best =
        log_loss(&truth.map(|(x, y)| (1.0 - y.unwrap() - x.unwrap().powi(2)).abs()).collect::<Vec<_>>())?;
    assert!(scores.log_loss < best + 0.015 && scores.auc.unwrap() > 0.85, "{scores:?}");
    assert_close(&[scores.constant_log_loss, model.held_out().unwrap().loss], &[0.6365, best], 0.03);
    // Each group has 800 rows, so its share has a standard error of at most 0.018.
    assert!(model.calibration(&test)?.iter().all(|(given, true_share)| (given - true_share).abs() < 0.07));
    let importance = model.importance(&test, 1)?;
    assert!(importance[0].0 == "x0" && importance[0].1 > 0.3 && importance[1].1 < 0.01, "{importance:?}");
    // The net and the encoder are all that there is to it.
    let through_net = model.net().predict_batch(&model.encoder().encode(&test)?)?;
    assert!((through_net - model.probabilities(&test)?).amax() < 1e-5);
    assert_eq!(model.encoder().input_names().len(), model.net().input_count());
    Ok(())
}

#[test]
fn intervals_cover_what_they_claim_and_follow_the_noise() -> Result<()> {
    let table = |rows, seed| random_table(rows, 2, seed, |x, luck| x[0] * (3.0 + luck));
    let (model, test) =
        (Regressor::from_bytes(&Regressor::fit(&table(2000, 1)?, "y", 1)?.to_bytes())?, table(4000, 2)?);
    for coverage in [0.5, 0.9] {
        let pairs = model.intervals(&test, coverage)?.into_iter().zip(test.column("y")?.numbers()?);
        let within = pairs.filter(|&((low, high), y)| (low..=high).contains(&y.unwrap())).count();
        assert_close(&[within as f64 / 4000.0], &[coverage], 0.035);
    }
    let [(a, b), (c, d)] = model.intervals(&read("x0,x1\n0.1,0.5\n0.9,0.5\n")?, 0.9)?[..] else { panic!() };
    assert!(d - c > 4.0 * (b - a));
    assert_refused!(model.intervals(&test, 0.9999), Error::Unsupported { .. }, "less coverage");
    assert_refused!(model.intervals(&test, 90.0), Error::Range { .. }, "coverage");
    Ok(())
}

#[test]
fn many_categories_are_learned_through_their_targets() -> Result<()> {
    let table = |seed| {
        let shop = |x: &[f64]| (x[0] * 600.0).floor();
        let table = random_table(5000, 2, seed, |x, luck| (shop(x) * 1e3).sin() + 0.3 * luck)?;
        let shops =
            table.column("x0")?.numbers()?.into_iter().map(|x| format!("shop {}", shop(&[x.unwrap()])));
        table.without_column("x0")?.with_texts("shop", shops.collect::<Vec<_>>())
    };
    assert!(Regressor::fit(&table(1)?, "y", 1)?.score(&table(2)?)? > 0.85);
    Ok(())
}

#[test]
fn identifiers_that_recur_are_groups_and_a_new_one_is_like_none() -> Result<()> {
    let ids = || (0..1200).map(|row| f64::from(row % 200 * 10));
    let table = Table::default()
        .with_numbers("shop_id", ids())?
        .with_numbers("y", ids().map(|id| (id * id).sin().signum()))?;
    let model = Regressor::fit(&table, "y", 1)?;
    assert!(model.score(&table)? > 0.95);
    let new = model.predict(&read("shop_id\n11\n29\n-5\n9999\n")?)?;
    assert!(new.iter().all(|&answer| answer == new[0] && answer.abs() < 0.5), "{new:?}");
    Ok(())
}

#[test]
fn weights_count_as_copies_do() -> Result<()> {
    let (table, fit) = (random_table(600, 1, 1, |_, luck| f64::from(luck < 0.5))?, Fit::default());
    let labels: Vec<f64> = table.column("y")?.numbers()?.into_iter().flatten().collect();
    let ones: f64 = labels.iter().sum();
    let (expected, weights) =
        (3.0 * ones / (600.0 + 2.0 * ones), || labels.iter().map(|y| 1e9 * (1.0 + 2.0 * y)));
    let share = |fit: Fit| {
        Ok::<_, Error>(f64::from(fit.classifier(&table, "y")?.probabilities(&table)?.column(1).mean()))
    };
    let mean =
        fit.clone().row_weights(weights()).regressor(&table, "y")?.predict(&table)?.iter().sum::<f64>()
            / 600.0;
    assert_close(
        &[share(fit.clone().class_weight("1", 3.0))?, share(fit.clone().row_weights(weights()))?, mean],
        &[expected; 3],
        0.02,
    );
    let only_ones = fit.clone().row_weights(labels.clone()).classifier(&table, "y")?;
    assert_eq!(only_ones.classes(), ["1"]);

    assert_refused!(fit.clone().row_weights([1.0]).regressor(&table, "y"), Error::Size { .. });
    assert_refused!(
        fit.clone().row_weights([-1.0; 600]).regressor(&table, "y"),
        Error::Range { .. },
        "row 0"
    );
    assert_refused!(fit.clone().row_weights([0.0; 600]).regressor(&table, "y"), Error::Empty { .. });
    assert_refused!(
        fit.clone().class_weight("2", 1.0).classifier(&table, "y"),
        Error::Column { .. },
        "\"2\""
    );
    assert_refused!(fit.class_weight("1", 2.0).regressor(&table, "y"), Error::Unsupported { .. });
    Ok(())
}

#[test]
fn the_settings_take_effect() -> Result<()> {
    let product = |x: &[f64], _| (x[0] - 0.5) * (x[1] - 0.5);
    let (table, test) = (random_table(500, 3, 1, product)?, random_table(300, 3, 2, product)?);
    let quick = Fit::default().effort(Effort::Quickest);
    let score = |fit: Fit| fit.regressor(&table, "y")?.score(&test);
    assert!(score(quick.clone())? > 0.8 && score(quick.clone().hidden(&[24, 24, 24]))? > 0.8);
    assert!(score(quick.clone().hidden(&[]))? < 0.1 && score(quick.clone().ignore("x1"))? < 0.1);
    assert_refused!(score(quick.clone().ignore("x9")), Error::Column { .. }, "x9");

    let model = quick.clone().validation(&test).regressor(&table, "y")?;
    let held_out = model.held_out().unwrap();
    assert_eq!(held_out.rows, 300);
    assert_close(&[held_out.loss], &[model.evaluate(&test)?.rmse], 1e-4);

    let rounds = |fit: Fit, most: usize| {
        let mut last = 0;
        let mut count = |now: &Progress<()>| {
            last = now.epoch;
            if last < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        fit.regressor_with(&table, "y", &mut count).map(|_| last)
    };
    assert_eq!([rounds(quick.clone(), 3)?, rounds(Fit::default().time(Duration::ZERO), 99)?], [3, 1]);

    let folds = quick.cross_validate_regressor(&table, "y", 3)?;
    assert!(
        folds.len() == 3
            && folds
                .iter()
                .all(|scores| scores.mae < scores.rmse && scores.rmse < 0.6 * scores.constant_rmse)
    );
    let folds = quick.cross_validate_classifier(&random_table(600, 1, 1, chance)?, "y", 2)?;
    assert!(folds.iter().all(|scores| scores.log_loss < 0.9 * scores.constant_log_loss));
    Ok(())
}

#[cfg(feature = "threads")]
#[test]
fn a_fit_does_not_depend_on_the_threads() -> Result<()> {
    let table = random_table(300, 4, 1, chance)?;
    let on = |threads| {
        rayon_core::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| Classifier::fit(&table, "y", 1))
    };
    assert!(on(1)?.to_bytes() == on(3)?.to_bytes());
    Ok(())
}

#[test]
fn scores_match_worked_cases() -> Result<()> {
    let confusion = Confusion::of(&[1, 1, 1, 1, 0, 0], &[1, 1, 0, 0, 1, 0])?;
    let scores = [confusion.precision("1"), confusion.recall("1"), confusion.f1("1"), confusion.f1("2")];
    assert_close(&scores, &[2.0 / 3.0, 0.5, 4.0 / 7.0, 0.0], 1e-12);
    assert_close(
        &[auc(&[false, false, true, true], &[0.1, 0.4, 0.35, 0.8])?, mae(&[3.0, -0.5], &[2.5, 1.0])?],
        &[0.75, 1.0],
        1e-12,
    );
    assert_refused!(auc(&[true], &[0.5]), Error::Empty { .. }, "negative");
    assert_refused!(log_loss(&[1.5]), Error::Range { .. });
    Ok(())
}
