//! A model as one file of Rust, which needs only `core` and allocates nothing.

mod nets;

use std::fmt::{Debug, Display};

#[cfg(feature = "formats")]
pub(crate) use nets::add_prediction;
pub(crate) use nets::export;

use crate::cell::VARIANCE_FLOOR;
use crate::kernel::TAIL_SINGLE;

/// The functions that a file may need, with an empty line between them. Each calls only those before it.
const HELPERS: &str = include_str!("helpers.txt");

/// A file that is being written. Users' names go in only by `{:?}`, which makes them string literals.
#[derive(Default)]
pub(crate) struct Source {
    code: String,
    data: String,
    statics: usize,
}

impl Source {
    #[inline]
    pub(crate) fn line(&mut self, line: impl Display) {
        self.code += &format!("{line}\n");
    }

    /// Starts an item for the program to use, which it need not.
    #[inline]
    pub(crate) fn item(&mut self, doc: &str, start: impl Display) {
        self.line(format_args!("\n/// {doc}\n#[allow(dead_code, clippy::all)]\n{start}"));
    }

    /// Adds an array, and returns its name. `about` is a comment.
    pub(crate) fn array<V: Debug>(&mut self, about: impl Display, element: &str, values: &[V]) -> String {
        let (name, per_line) =
            (format!("DATA_{}", self.statics), if element.starts_with('[') { 1 } else { 8 });
        self.data += &format!(
            "\n// {about}\n#[allow(clippy::all)]\n#[rustfmt::skip]\nstatic {name}: [{element}; {}] = [\n",
            values.len()
        );
        for line in values.chunks(per_line) {
            self.data += &line.iter().fold("   ".to_string(), |line, value| line + &format!(" {value:?},"));
            self.data.push('\n');
        }
        self.data += "];\n";
        self.statics += 1;
        name
    }

    /// The whole file, with those helpers that it calls.
    #[inline]
    pub(crate) fn finish(self) -> String {
        let mut used = String::new();
        for helper in HELPERS.rsplit("\n\n") {
            let name =
                helper.split("fn ").nth(1).and_then(|rest| rest.split(['<', '(']).next()).unwrap_or_default();
            let is_call = |code: &str| {
                let is_word = |at: usize| {
                    !code[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
                };
                code.match_indices(&format!("{name}(")).any(|(at, _)| is_word(at))
            };
            if is_call(&self.code) || is_call(&used) {
                used = format!("\n{}\n{used}", helper.trim_end());
            }
        }
        let used = used.replace("NORMAL_TAIL", &format!("{:?}", TAIL_SINGLE.map(|term| term as f32)));
        let used = used.replace("VARIANCE_FLOOR", &format!("{VARIANCE_FLOOR:?}"));
        format!(
            "// Written by ravine. It needs only `core`, and allocates nothing.\n{}{used}{}",
            self.code, self.data
        )
    }
}
