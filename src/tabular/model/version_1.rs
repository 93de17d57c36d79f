//! The table models of format version 1, in today's terms.

use serde::Deserialize;

use super::categories::Spellings;
use super::encoding::{Encoding, Feature, Scale};
use super::known::{Known, KnownTable};
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::cell::tidy;
use crate::tabular::notation::Notation;
use crate::tabular::reading::Reading;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldFeature {
    Number { scale: Scale, flags_missing: bool },
    Categories(Vec<String>),
}

#[derive(Deserialize)]
pub(super) struct OldEncoding {
    columns: Vec<(String, OldFeature)>,
    target: String,
    target_position: usize,
    is_unnamed: bool,
    #[serde(default)]
    had_decimal_commas: bool,
}

impl OldEncoding {
    #[inline]
    pub(super) fn migrate(self, has_labels: bool) -> Encoding {
        let known = |name: &str, is_text: bool| {
            let notation = Notation { mark: self.had_decimal_commas.then_some(','), ..Notation::default() };
            let reading = if is_text { Reading::Text } else { Reading::Numbers(notation) };
            Known { name: tidy(name).into(), reading, gaps: Gaps::default() }
        };
        let column = |(name, feature): &(String, OldFeature)| match feature {
            &OldFeature::Number { scale, flags_missing } => {
                (known(name, false), Feature::Number { scale, flags_missing })
            }
            OldFeature::Categories(names) => {
                let spellings = Spellings::new(names.iter().map(|name| tidy(name).into()).zip(0..));
                (known(name, true), Feature::Categories { spellings, count: names.len(), novelty: 1.0 })
            }
        };
        let (columns, features) = self.columns.iter().map(column).unzip();
        let target = known(&self.target, has_labels);
        Encoding {
            table: KnownTable {
                columns,
                target,
                target_place: self.target_position,
                has_header: !self.is_unnamed,
            },
            features,
        }
    }
}
