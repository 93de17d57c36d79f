//! The fields of a struct that implements `Serialize`, as cells.

use std::fmt::{self, Display};

use serde::ser::{Impossible, Serialize, SerializeMap, SerializeStruct, Serializer};

use crate::error::{Error, Result};

/// One field's value.
#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Number(f64),
    /// A number whose own text is worth keeping: a large integer, or an `f32`.
    Numeral(&'a str),
    Truth(bool),
    Text(&'a str),
    /// What a type with its own way to be shown gives, as dates do.
    Shown(&'a str),
    Missing,
    /// A list, a struct or the like. It is an error only if it is wanted.
    Many,
}

#[inline]
pub(super) fn too_many(name: &str) -> Error {
    let problem = "holds several values (give each a field, or use #[serde(flatten)] or #[serde(skip)])";
    Error::Column { name: name.into(), problem: problem.into() }
}

type Take<'a> = &'a mut dyn FnMut(&str, Field) -> Result<()>;

/// Gives `take` each field of a struct, or each entry of a map, with its name.
pub(super) fn each_field(row: &impl Serialize, take: Take) -> Result<()> {
    row.serialize(Fields { name: None, take }).map_err(Refusal::into_error)
}

/// Gives `take` one value.
pub(super) fn as_field(name: &str, value: &impl Serialize, take: Take) -> Result<()> {
    field(name, value, take).map_err(Refusal::into_error)
}

/// Serialises a row or, with a name, one of its fields.
struct Fields<'a> {
    name: Option<&'a str>,
    take: Take<'a>,
}

struct Entries<'a> {
    take: Take<'a>,
    key: String,
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    Failed(#[from] Error),
    #[error("several values")]
    Many,
}

impl Refusal {
    #[inline]
    fn into_error(self) -> Error {
        match self {
            Self::Failed(error) => error,
            Self::Many => Error::unsupported("a row", "named fields, as a struct or a map has"),
        }
    }
}

impl serde::ser::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self::Failed(Error::format("a row", "one that can be serialised", message))
    }
}

impl<'a> Fields<'a> {
    #[inline]
    fn give(self, field: Field) -> Result<(), Refusal> {
        let Some(name) = self.name else { return Err(Refusal::Many) };
        Ok((self.take)(name, field)?)
    }

    #[inline]
    fn entries(self) -> Result<Entries<'a>, Refusal> {
        if self.name.is_some() {
            Err(Refusal::Many)
        } else {
            Ok(Entries { take: self.take, key: String::new() })
        }
    }
}

/// Defines methods of `Serializer` by their arguments and what they return.
macro_rules! methods {
    ($fields:ident; $($name:ident($($argument:tt: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        fn $name(self, $($argument: $type),*) -> Result<($($result)?), Refusal> {
            #[allow(unused_variables, reason = "some methods only refuse")]
            let $fields = self;
            $body
        }
    )*};
}

type Never = Impossible<(), Refusal>;
type Name = &'static str;

#[allow(unused_parens, reason = "the macro's result is a type in brackets, or nothing in brackets")]
impl<'a> Serializer for Fields<'a> {
    type Ok = ();
    type Error = Refusal;
    type SerializeMap = Entries<'a>;
    type SerializeStruct = Entries<'a>;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    methods! { to;
        serialize_bool(value: bool) = to.give(Field::Truth(value));
        serialize_i8(value: i8) = to.serialize_f64(value.into());
        serialize_i16(value: i16) = to.serialize_f64(value.into());
        serialize_i32(value: i32) = to.serialize_f64(value.into());
        serialize_u8(value: u8) = to.serialize_f64(value.into());
        serialize_u16(value: u16) = to.serialize_f64(value.into());
        serialize_u32(value: u32) = to.serialize_f64(value.into());
        serialize_i64(value: i64) = to.serialize_i128(value.into());
        serialize_u64(value: u64) = to.serialize_i128(value.into());
        serialize_u128(value: u128) = to.give(Field::Numeral(&value.to_string()));
        serialize_i128(value: i128) = match value.unsigned_abs() < 1 << 53 {
            true => to.serialize_f64(value as f64),
            false => to.give(Field::Numeral(&value.to_string())),
        };
        serialize_f32(value: f32) = match value.is_finite() {
            true => to.give(Field::Numeral(&value.to_string())),
            false => to.serialize_f64(value.into()),
        };
        serialize_f64(value: f64) = to.give(if value.is_nan() { Field::Missing } else { Field::Number(value) });
        serialize_char(value: char) = to.serialize_str(value.encode_utf8(&mut [0; 4]));
        serialize_str(value: &str) = to.give(Field::Text(value));
        serialize_none() = to.give(Field::Missing);
        serialize_unit() = to.give(Field::Missing);
        serialize_unit_struct(_: Name) = to.give(Field::Missing);
        serialize_unit_variant(_: Name, _: u32, variant: Name) = to.serialize_str(variant);
        serialize_map(_: Option<usize>) -> Entries<'a> = to.entries();
        serialize_struct(_: Name, _: usize) -> Entries<'a> = to.entries();
        serialize_bytes(_: &[u8]) = Err(Refusal::Many);
        serialize_seq(_: Option<usize>) -> Never = Err(Refusal::Many);
        serialize_tuple(_: usize) -> Never = Err(Refusal::Many);
        serialize_tuple_struct(_: Name, _: usize) -> Never = Err(Refusal::Many);
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> Never = Err(Refusal::Many);
        serialize_struct_variant(_: Name, _: u32, _: Name, _: usize) -> Never = Err(Refusal::Many);
    }

    fn collect_str<T: ?Sized + fmt::Display>(self, value: &T) -> Result<(), Refusal> {
        self.give(Field::Shown(&value.to_string()))
    }

    fn serialize_some<T: ?Sized + Serialize>(self, value: &T) -> Result<(), Refusal> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: ?Sized + Serialize>(self, _: Name, value: &T) -> Result<(), Refusal> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized + Serialize>(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: &T,
    ) -> Result<(), Refusal> {
        Err(Refusal::Many)
    }
}

fn field<T: ?Sized + Serialize>(name: &str, value: &T, take: Take) -> Result<(), Refusal> {
    match value.serialize(Fields { name: Some(name), take }) {
        Err(Refusal::Many) => Ok(take(name, Field::Many)?),
        other => other,
    }
}

impl SerializeStruct for Entries<'_> {
    type Ok = ();
    type Error = Refusal;

    fn serialize_field<T: ?Sized + Serialize>(&mut self, name: Name, value: &T) -> Result<(), Refusal> {
        field(name, value, self.take)
    }

    #[inline]
    fn skip_field(&mut self, name: Name) -> Result<(), Refusal> {
        Ok((self.take)(name, Field::Missing)?)
    }

    #[inline]
    fn end(self) -> Result<(), Refusal> {
        Ok(())
    }
}

impl SerializeMap for Entries<'_> {
    type Ok = ();
    type Error = Refusal;

    fn serialize_key<T: ?Sized + Serialize>(&mut self, key: &T) -> Result<(), Refusal> {
        let mut take = |_: &str, key: Field| {
            self.key = match key {
                Field::Text(text) | Field::Shown(text) | Field::Numeral(text) => text.into(),
                Field::Number(number) => number.to_string(),
                _ => return Err(Error::unsupported("a row", "text or numbers as the names of its fields")),
            };
            Ok(())
        };
        key.serialize(Fields { name: Some("a key"), take: &mut take })
    }

    fn serialize_value<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<(), Refusal> {
        field(&self.key, value, self.take)
    }

    #[inline]
    fn end(self) -> Result<(), Refusal> {
        Ok(())
    }
}
