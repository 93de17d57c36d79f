//! Some rows of a grid, packed column by column.

/// Tags from this one up stand for text, and hold its length if that fits.
pub(super) const TEXT: u16 = 1 << 15;
pub(super) const NUMBER: u16 = TEXT - 1;

/// Equal cells of one column are kept in the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell<'a> {
    Shaped {
        shape: u16,
        digits: u64,
    },
    Text(&'a str),
    /// The bits of an `f64` that was given as one.
    Number(u64),
}

impl Cell<'_> {
    pub(super) const EMPTY: Self = Self::Shaped { shape: 0, digits: 0 };
}

/// A cell as it is kept. Its word holds digits, the bits of a number, or the place of a text.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub tag: u16,
    word: u64,
    texts: &'a str,
}

impl<'a> Slot<'a> {
    #[inline(always)]
    pub(super) fn cell(self) -> Cell<'a> {
        let Self { tag, word, texts } = self;
        match tag {
            ..NUMBER => Cell::Shaped { shape: tag, digits: word },
            NUMBER => Cell::Number(word),
            _ => {
                Cell::Text(&texts[word as u32 as usize..][..usize::from(tag - TEXT) + (word >> 32) as usize])
            }
        }
    }
}

/// Rows as they are written.
#[derive(Default)]
pub(super) struct OpenBand {
    /// Each has a word above a tag.
    pub slots: Vec<u128>,
    pub texts: String,
}

pub(super) struct Band {
    /// In each column, the slots take as many bytes as its largest needs: from 0 to 10.
    bytes: Box<[u8]>,
    /// Each column's start in `bytes`, above four bits for the size of its slots.
    columns: Box<[u32]>,
    texts: Box<str>,
}

/// One column of a band.
#[derive(Clone, Copy, Default)]
pub(super) struct Run<'a> {
    bytes: &'a [u8],
    size: usize,
    mask: u128,
    texts: &'a str,
}

#[inline(always)]
pub(super) fn packed(tag: u16, word: u64) -> u128 {
    u128::from(word) << 16 | u128::from(tag)
}

impl OpenBand {
    #[inline(always)]
    pub(super) fn set(&mut self, at: usize, tag: u16, word: u64) {
        self.slots[at] = packed(tag, word);
    }

    #[inline(always)]
    pub(super) fn set_text(&mut self, at: usize, text: &str) {
        let (start, length) = (self.texts.len() as u64, text.len() as u64);
        match length < TEXT.into() {
            true => self.set(at, TEXT + length as u16, start),
            false => self.set(at, TEXT, length << 32 | start),
        }
        self.texts.push_str(text);
    }

    /// Packs the rows, and starts again with none.
    #[inline]
    pub(super) fn close(&mut self, width: usize) -> Band {
        let (mut largest, mut end, rows) = (vec![0; width], 0, self.slots.len() / width);
        for row in self.slots.chunks_exact(width) {
            largest.iter_mut().zip(row).for_each(|(largest, slot)| *largest |= slot);
        }
        let place = |largest: &u128| {
            let (start, size) = (end, 16 - largest.leading_zeros() / 8);
            end += size * rows as u32;
            start << 4 | size
        };
        let columns: Box<[u32]> = largest.iter().map(place).collect();
        // A slot is written and read as 16 bytes, of which the next slot takes the rest.
        let mut bytes = vec![0; end as usize + 16].into_boxed_slice();
        for (column, place) in columns.iter().enumerate() {
            let (start, size) = ((place >> 4) as usize, (place & 15) as usize);
            for row in 0..rows {
                bytes[start + row * size..][..16]
                    .copy_from_slice(&self.slots[row * width + column].to_le_bytes());
            }
        }
        let band = Band { bytes, columns, texts: self.texts.as_str().into() };
        self.slots.clear();
        self.texts.clear();
        band
    }
}

impl Band {
    #[inline]
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + self.bytes.len() + size_of_val(&*self.columns) + self.texts.len()
    }

    #[inline(always)]
    pub(super) fn run(&self, column: usize) -> Run<'_> {
        let (start, size) = ((self.columns[column] >> 4) as usize, (self.columns[column] & 15) as usize);
        Run { bytes: &self.bytes[start..], size, mask: (1 << (8 * size)) - 1, texts: &self.texts }
    }
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub(super) fn slot(self, row: usize) -> Slot<'a> {
        let bytes = self.bytes[row * self.size..].first_chunk().expect("room after the last slot");
        let slot = u128::from_le_bytes(*bytes) & self.mask;
        Slot { tag: slot as u16, word: (slot >> 16) as u64, texts: self.texts }
    }
}
