//! Taking a short cell apart into its digits and its *shape*: `-$1,234.50` is 123450 in the shape `-$#,###.##`.

/// The bytes that may be read past the end of a cell.
pub(super) const PADDING: usize = 16;
const LONGEST: usize = 40;

/// All of a cell but its digits. What decides how a number is read stays in the shape: a zero at the start, whether
/// it is zero, and all that follows a letter after a digit, such as an exponent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// A 1, and then a bit for each byte of the cell, set where a digit was taken out.
    places: u64,
    /// The other bytes, the last one lowest.
    rest: u128,
}

impl Shape {
    pub(super) const EMPTY: Self = Self { places: 1, rest: 0 };

    #[inline]
    pub(super) fn of(cell: &str) -> Option<(Self, u64)> {
        if cell.len() > LONGEST {
            return None;
        }
        let (mut shape, mut digits, mut bytes, mut has_begun) = (Self::EMPTY, 0_u64, cell.bytes(), false);
        while let Some(byte) = bytes.next() {
            let digit = byte.wrapping_sub(b'0');
            if digit < 10 && (std::mem::replace(&mut has_begun, true) || digit > 0) {
                digits = digits.checked_mul(10)?.checked_add(digit.into())?;
                shape.places = shape.places << 1 | 1;
                continue;
            }
            shape.keep(byte);
            if has_begun && byte.is_ascii_alphabetic() {
                // Each hash or the like would have a shape of its own.
                if bytes.clone().filter(u8::is_ascii_digit).count() > 3 {
                    return None;
                }
                bytes.by_ref().for_each(|byte| shape.keep(byte));
            }
        }
        let kept = cell.len() + 1 - shape.places.count_ones() as usize;
        // A zero is told apart by one more bit.
        shape.places |= u64::from(has_begun && digits == 0) << 63;
        (kept <= 16).then_some((shape, digits))
    }

    #[inline(always)]
    fn keep(&mut self, byte: u8) {
        *self = Self { places: self.places << 1, rest: self.rest << 8 | u128::from(byte) };
    }

    #[inline]
    pub(super) fn write(mut self, mut digits: u64, text: &mut String) {
        let mut bytes = [0; LONGEST];
        let bytes = &mut bytes[..(self.places << 1 >> 1).ilog2() as usize];
        for byte in bytes.iter_mut().rev() {
            if self.places & 1 == 1 {
                (*byte, digits) = (b'0' + (digits % 10) as u8, digits / 10);
            } else {
                (*byte, self.rest) = (self.rest as u8, self.rest >> 8);
            }
            self.places >>= 1;
        }
        text.push_str(str::from_utf8(bytes).expect("the bytes of a cell"));
    }
}

/// The number of keys that [`plain`] gives.
pub(super) const PLAIN_KEYS: usize = 1 << 12;

/// A short cut for cells such as `-12.5`, which takes eight digits at a time.
/// Returns a key that stands for the cell's shape, and its digits. `padded` starts with the cell.
#[inline(always)]
pub(super) fn plain(padded: &[u8], length: usize) -> Option<(usize, u64)> {
    const TENS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let sign = usize::from(padded[0] == b'-');
    let (figures, count) =
        (&padded[sign..], length.checked_sub(sign).filter(|count| (1..=20).contains(count))?);
    // The first eight bytes may hold a mark, which is cut out.
    let (first, size) = (word_at(figures, 0)?, count.min(8));
    let whole = leading_digits(first).min(size);
    let (mark, has_mark) = (first.unbounded_shr(8 * whole as u32) as u8 ^ b'0', whole < size);
    let before = !u64::MAX.unbounded_shl(8 * whole as u32);
    let (joined, joined_size) = (first & before | first >> 8 & !before, size - usize::from(has_mark));
    let is_marked_well = !has_mark | (whole > 0) & (mark | 2 == b'.');
    if !is_marked_well | (leading_digits(joined) < joined_size) | (!has_mark & (count > 19)) {
        return None;
    }
    let mut digits = value(joined, joined_size);
    for start in (8..count).step_by(8) {
        let size = (count - start).min(8);
        let word = word_at(figures, start).filter(|&word| leading_digits(word) >= size)?;
        digits = digits * TENS[size] + value(word, size);
    }
    let (is_comma, starts_with_zero) = (has_mark & (mark == b','), first as u8 == 0);
    let flags = sign
        | usize::from(is_comma) << 1
        | usize::from(starts_with_zero) << 2
        | usize::from(digits == 0) << 3;
    Some((count << 7 | (whole - 1) << 4 | flags, digits))
}

const ONES: u64 = u64::MAX / 255;

/// Eight bytes, the first one lowest, with each digit as its value.
#[inline(always)]
fn word_at(bytes: &[u8], start: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(start..)?.first_chunk()?) ^ (0x30 * ONES))
}

#[inline(always)]
fn leading_digits(word: u64) -> usize {
    ((word | word.wrapping_add(0x76 * ONES)) & (0x80 * ONES)).trailing_zeros() as usize / 8
}

/// The number that the first `count` digits make, by pairs, fours and eights.
#[inline(always)]
fn value(word: u64, count: usize) -> u64 {
    let pairs = (word << (64 - 8 * count)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
