//! Holding cases out.

use std::collections::HashMap;
use std::hash::Hash;

use rand::seq::SliceRandom;

use crate::error::{Allowed, Error, Result};
use crate::random::{Purpose, stream};

/// The numbers of the cases to train on, and of those to test on, each in rising order.
///
/// ```
/// use ravine::Split;
///
/// let labels = ["a", "a", "a", "a", "b", "b"];
/// let Split { training, test } = Split::stratified(&labels, 0.5, 1)?;
/// assert_eq!((training.len(), test.iter().filter(|&&case| labels[case] == "b").count()), (3, 1));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The cases to train on.
    pub training: Vec<usize>,
    /// The cases held out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out a share of `cases` cases, rounded so that neither side is empty.
    ///
    /// # Errors
    /// Unless there are at least two cases, and the share is above 0 and below 1.
    #[inline]
    pub fn random(cases: usize, test_share: f64, seed: u64) -> Result<Self> {
        Self::stratified(&vec![(); cases], test_share, seed)
    }

    /// Like [`random`](Self::random), but holds out the same share of each label, to within one case. It fails in the same ways.
    pub fn stratified<L: Eq + Hash>(labels: &[L], test_share: f64, seed: u64) -> Result<Self> {
        let what = "share of test cases";
        Allowed::Positive.check(what, Allowed::ZeroToBelowOne.check(what, test_share)?)?;
        let order = shuffled_by_label(labels, 2, seed)?;
        let held = ((test_share * order.len() as f64).round() as u128).clamp(1, order.len() as u128 - 1);
        let due = |place: usize| (2 * place as u128 * held + order.len() as u128) / (2 * order.len() as u128);
        Ok(Self::by_place(&order, |place| due(place + 1) > due(place)))
    }

    /// The splits of k-fold validation: every case is a test case in exactly one.
    ///
    /// # Errors
    /// Unless there are at least two folds, and at least as many cases.
    #[inline]
    pub fn folds(cases: usize, folds: usize, seed: u64) -> Result<Vec<Self>> {
        Self::stratified_folds(&vec![(); cases], folds, seed)
    }

    /// Like [`folds`](Self::folds), but shares each label evenly among them. It fails in the same ways.
    pub fn stratified_folds<L: Eq + Hash>(labels: &[L], folds: usize, seed: u64) -> Result<Vec<Self>> {
        Self::first_stratified_folds(labels, folds, folds, seed)
    }

    pub(crate) fn first_stratified_folds<L: Eq + Hash>(
        labels: &[L],
        folds: usize,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Self>> {
        at_least("number of folds", 2, folds)?;
        let order = shuffled_by_label(labels, folds, seed)?;
        Ok((0..count).map(|fold| Self::by_place(&order, |place| place % folds == fold)).collect())
    }

    fn by_place(order: &[usize], is_test: impl Fn(usize) -> bool) -> Self {
        let mut held = vec![false; order.len()];
        order.iter().enumerate().for_each(|(place, &case)| held[case] = is_test(place));
        let (test, training) = (0..order.len()).partition(|&case| held[case]);
        Self { training, test }
    }
}

fn at_least(what: &str, least: usize, actual: usize) -> Result<()> {
    let refuse = || Error::range(what, format!("at least {least}"), actual as f64);
    (actual >= least).then_some(()).ok_or_else(refuse)
}

/// The cases in a random order, but with each label's together.
fn shuffled_by_label<L: Eq + Hash>(labels: &[L], least: usize, seed: u64) -> Result<Vec<usize>> {
    at_least("number of cases to split", least, labels.len())?;
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(&mut stream(seed, Purpose::Split, 0));
    let mut ranks = HashMap::new();
    order.sort_by_cached_key(|&case| {
        let next = ranks.len();
        *ranks.entry(&labels[case]).or_insert(next)
    });
    Ok(order)
}
