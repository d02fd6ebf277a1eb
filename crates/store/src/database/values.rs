//! Typed values, into statements and out of rows.

use std::error::Error;
use std::fmt::{Display, Write};
use std::str::FromStr;

use bytes::BytesMut;
use jiff::Timestamp;
use rusqlite::types::ValueRef;
use serde::de::DeserializeOwned;
use tokio_postgres::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::StoreError;

macro_rules! params {
    ($($param:expr),* $(,)?) => { &[$(&$param as &dyn $crate::database::Param),*] };
}
pub(crate) use params;

pub(crate) trait Param {
    fn value(&self) -> ValueRef<'_>;
}

macro_rules! param {
    ($($type:ty),+ => |$own:ident| $value:expr) => {
        $(impl Param for $type {
            fn value(&self) -> ValueRef<'_> {
                let $own = self;
                $value
            }
        })+
    };
}
param!(str, String => |text| ValueRef::Text(text.as_bytes()));
param!([u8], [u8; 32], Vec<u8> => |bytes| ValueRef::Blob(bytes));
param!(i64 => |number| ValueRef::Integer(*number));
param!(u32, bool => |number| ValueRef::Integer((*number).into()));

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> ValueRef<'_> {
        T::value(self)
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

pub(crate) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Postgres(&'a tokio_postgres::Row),
}

/// A column's name or number.
pub(crate) trait Column: rusqlite::RowIndex + tokio_postgres::row::RowIndex + Display {}
impl Column for usize {}
impl Column for &str {}

impl Row<'_> {
    pub(crate) fn value(&self, column: impl Column) -> Result<ValueRef<'_>, StoreError> {
        match self {
            Self::Sqlite(row) => Ok(row.get_ref(column)?),
            Self::Postgres(row) => Ok(row.try_get::<_, Cell<'_>>(column)?.0),
        }
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Sqlite(row) => row.as_ref().column_count(),
            Self::Postgres(row) => row.len(),
        }
    }

    pub(crate) fn get<T: rusqlite::types::FromSql>(&self, column: impl Column) -> Result<T, StoreError> {
        T::column_result(self.value(column)?).map_err(|_| damaged(column))
    }

    pub(crate) fn text(&self, column: &str) -> Result<&str, StoreError> {
        self.value(column)?.as_str().map_err(|_| damaged(column))
    }

    pub(crate) fn parsed<T: FromStr<Err: ToString>>(&self, column: &str) -> Result<T, StoreError> {
        self.text(column)?.parse().map_err(StoreError::damaged)
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T, StoreError> {
        serde_json::from_str(self.text(column)?).map_err(|_| damaged(column))
    }

    pub(crate) fn time(&self, column: &str) -> Result<Timestamp, StoreError> {
        Timestamp::from_microsecond(self.get(column)?).map_err(StoreError::damaged)
    }

    pub(crate) fn nullable<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Self, &str) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        (self.value(column)? != ValueRef::Null).then(|| read(self, column)).transpose()
    }
}

/// A parser's own message could quote a page.
fn damaged(column: impl Display) -> StoreError {
    StoreError::damaged(format!("a value of `{column}`"))
}

/// One of SQLite's values, as the type that PostgreSQL expects.
#[derive(Debug)]
pub(super) struct Cell<'a>(ValueRef<'a>);

type Failed = Box<dyn Error + Send + Sync>;

pub(super) fn cells<'a>(values: &[ValueRef<'a>]) -> impl ExactSizeIterator<Item = Cell<'a>> {
    values.iter().copied().map(Cell)
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Result<IsNull, Failed> {
        match self.0 {
            ValueRef::Null => Ok(IsNull::Yes),
            ValueRef::Integer(number) if *wanted == Type::BOOL => (number != 0).to_sql(wanted, out),
            ValueRef::Integer(number) => number.to_sql_checked(wanted, out),
            ValueRef::Real(number) => number.to_sql_checked(wanted, out),
            ValueRef::Text(text) => str::from_utf8(text)?.to_sql_checked(wanted, out),
            ValueRef::Blob(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// The same for a statement that was not prepared. It goes as text, whose type the server works out as it would have.
#[derive(Debug)]
pub(super) struct Untyped<'a>(ValueRef<'a>);

pub(super) fn untyped<'a>(values: &[ValueRef<'a>]) -> impl Iterator<Item = (Untyped<'a>, Type)> {
    values.iter().map(|&value| match value {
        ValueRef::Blob(_) => (Untyped(value), Type::BYTEA),
        _ => (Untyped(value), Type::UNKNOWN),
    })
}

impl ToSql for Untyped<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Failed> {
        match self.0 {
            ValueRef::Null => return Ok(IsNull::Yes),
            ValueRef::Integer(number) => write!(out, "{number}")?,
            ValueRef::Real(number) => write!(out, "{number}")?,
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => out.extend_from_slice(bytes),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, sent_as: &Type) -> Format {
        if *sent_as == Type::BYTEA { Format::Binary } else { Format::Text }
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(found: &Type, raw: &'a [u8]) -> Result<Self, Failed> {
        Ok(Self(match *found {
            Type::INT8 => ValueRef::Integer(i64::from_sql(found, raw)?),
            Type::TEXT => ValueRef::Text(raw),
            _ => ValueRef::Blob(raw),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failed> {
        Ok(Self(ValueRef::Null))
    }

    fn accepts(found: &Type) -> bool {
        [Type::INT8, Type::TEXT, Type::BYTEA].contains(found)
    }
}
