//! The WIT value types that have a JSON form, with their doc comments.

use std::fmt;
use std::ops::RangeInclusive;

/// The largest integer that every JSON reader holds exactly.
pub(super) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Its depth and size are bounded when it is built, so code may recurse over it.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Type {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    /// `list<u8>`.
    Bytes,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Option(Box<Type>),
    Result(Option<Box<Type>>, Option<Box<Type>>),
    Record(Named<Type>),
    Variant(Named<Option<Type>>),
    Enum(Named<()>),
    Flags(Named<()>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Integer {
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
}

/// A type that WIT declares by name.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Named<T> {
    pub name: String,
    pub docs: String,
    pub members: Vec<Member<T>>,
}

/// A parameter, field, case or flag.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Member<T> {
    pub name: String,
    pub docs: String,
    pub ty: T,
}

impl Type {
    pub fn is_option(&self) -> bool {
        matches!(self, Self::Option(_))
    }
}

impl Integer {
    pub fn range(self) -> RangeInclusive<i128> {
        match self {
            Self::U8 => 0..=u8::MAX.into(),
            Self::U16 => 0..=u16::MAX.into(),
            Self::U32 => 0..=u32::MAX.into(),
            Self::U64 => 0..=u64::MAX.into(),
            Self::S8 => i8::MIN.into()..=i8::MAX.into(),
            Self::S16 => i16::MIN.into()..=i16::MAX.into(),
            Self::S32 => i32::MIN.into()..=i32::MAX.into(),
            Self::S64 => i64::MIN.into()..=i64::MAX.into(),
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::S64)
    }
}

/// The position of the member that `name` means. `font_size` and `fontSize` mean `font-size`, unless that is ambiguous.
pub(super) fn position<T>(members: &[Member<T>], name: &str) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    members.iter().position(|member| member.name == name).or_else(|| {
        let mut alike = (0..members.len()).filter(|&index| letters(&members[index].name).eq(letters(name)));
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// The members' names, for a message.
pub(super) fn names<T>(members: &[Member<T>]) -> String {
    members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// As WIT writes it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Integer(integer) => f.write_str(&format!("{integer:?}").to_lowercase()),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::Char => f.write_str("char"),
            Self::String => f.write_str("string"),
            Self::Bytes => f.write_str("list<u8>"),
            Self::List(item) => write!(f, "list<{item}>"),
            Self::Map(key, value) => write!(f, "map<{key}, {value}>"),
            Self::Tuple(items) => {
                write!(f, "tuple<{}>", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Option(inner) => write!(f, "option<{inner}>"),
            Self::Result(None, None) => f.write_str("result"),
            Self::Result(Some(ok), None) => write!(f, "result<{ok}>"),
            Self::Result(None, Some(err)) => write!(f, "result<_, {err}>"),
            Self::Result(Some(ok), Some(err)) => write!(f, "result<{ok}, {err}>"),
            Self::Record(Named { name, .. })
            | Self::Variant(Named { name, .. })
            | Self::Enum(Named { name, .. })
            | Self::Flags(Named { name, .. }) => f.write_str(name),
        }
    }
}
