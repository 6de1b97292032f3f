//! Any value of any type survives the trip to JSON and back.

use wasmtime::component::Val;

use super::super::types::{Integer, Member, Named, Type};
use super::super::{decode, encode};

struct Random(fastrand::Rng);

impl Random {
    fn next(&mut self) -> u64 {
        self.0.u64(..)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.usize(..bound)
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(3) > 0).then(|| make(self))
    }

    /// The names are ones that the JSON mapping also uses, or that differ only in a hyphen.
    fn named<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Named<T> {
        let names = &["some", "ok", "a-b", "ab", "null"][self.below(5)..];
        let members = names.iter().map(|&name| Member { name: name.into(), docs: String::new(), ty: make(self) });
        Named { name: "named".into(), docs: String::new(), members: members.collect() }
    }

    fn ty(&mut self, depth: usize) -> Type {
        use Integer::*;
        let inner = |random: &mut Self| Box::new(random.ty(depth - 1));
        match self.below(if depth == 0 { 9 } else { 22 }) {
            0 => Type::Bool,
            1 => Type::Integer([U8, U16, U32, U64, S8, S16, S32, S64][self.below(8)]),
            2 => Type::F32,
            3 => Type::F64,
            4 => Type::Char,
            5 => Type::String,
            6 => Type::Bytes,
            7 => Type::Enum(self.named(|_| ())),
            8 => Type::Flags(self.named(|_| ())),
            9 | 10 => Type::List(inner(self)),
            11 => Type::Map([Type::String, Type::Bool, Type::Integer(S64)][self.below(3)].clone().into(), inner(self)),
            12 => Type::Tuple((0..=self.below(3)).map(|_| *inner(self)).collect()),
            13 | 14 => Type::Result(self.maybe(inner), self.maybe(inner)),
            15 | 16 => Type::Record(self.named(|random| *inner(random))),
            17 | 18 => Type::Variant(self.named(|random| random.maybe(inner).map(|ty| *ty))),
            _ => Type::Option(inner(self)),
        }
    }

    fn payload(&mut self, ty: Option<&Type>) -> Option<Box<Val>> {
        ty.map(|ty| self.val(ty).into())
    }

    fn val(&mut self, ty: &Type) -> Val {
        let bits = [0, u64::MAX, 1 << 63, 1 << 53, self.next(), self.next(), self.next() >> 20][self.below(7)];
        let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0].get(self.below(12)).copied();
        match ty {
            Type::Bool => Val::Bool(bits % 2 == 1),
            Type::Integer(Integer::U8) => Val::U8(bits as _),
            Type::Integer(Integer::U16) => Val::U16(bits as _),
            Type::Integer(Integer::U32) => Val::U32(bits as _),
            Type::Integer(Integer::U64) => Val::U64(bits),
            Type::Integer(Integer::S8) => Val::S8(bits as _),
            Type::Integer(Integer::S16) => Val::S16(bits as _),
            Type::Integer(Integer::S32) => Val::S32(bits as _),
            Type::Integer(Integer::S64) => Val::S64(bits as _),
            Type::F32 => Val::Float32(special.map_or(f32::from_bits(bits as _), |float| float as _)),
            Type::F64 => Val::Float64(special.unwrap_or(f64::from_bits(bits))),
            Type::Char => Val::Char(char::from_u32(bits as u32 % 0x11_0000).unwrap_or('[')),
            Type::String => Val::String(["", "null", "[1]", "{\"some\":1}", "汉\0\n"][self.below(5)].into()),
            Type::Bytes => Val::List((0..self.below(6)).map(|_| Val::U8(self.next() as _)).collect()),
            Type::List(item) => Val::List((0..self.below(3)).map(|_| self.val(item)).collect()),
            Type::Map(key, item) => Val::Map(Vec::from_iter(self.maybe(|random| (random.val(key), random.val(item))))),
            Type::Tuple(items) => Val::Tuple(items.iter().map(|ty| self.val(ty)).collect()),
            Type::Option(inner) => Val::Option(self.maybe(|random| random.val(inner).into())),
            Type::Result(ok, _) if self.below(2) == 0 => Val::Result(Ok(self.payload(ok.as_deref()))),
            Type::Result(_, err) => Val::Result(Err(self.payload(err.as_deref()))),
            Type::Record(record) => {
                Val::Record(record.members.iter().map(|field| (field.name.clone(), self.val(&field.ty))).collect())
            }
            Type::Variant(variant) => {
                let case = &variant.members[self.below(variant.members.len())];
                Val::Variant(case.name.clone(), self.payload(case.ty.as_ref()))
            }
            Type::Enum(cases) => Val::Enum(cases.members[self.below(cases.members.len())].name.clone()),
            Type::Flags(flags) => {
                Val::Flags(flags.members.iter().filter_map(|flag| self.maybe(|_| flag.name.clone())).collect())
            }
        }
    }
}

#[test]
fn fuzzed_values_survive() {
    let mut random = Random(fastrand::Rng::with_seed(0));
    for _ in 0..crate::fuzz::rounds(20_000) {
        let ty = random.ty(4);
        let val = random.val(&ty);
        let json = decode::value(&ty, val.clone());
        assert_eq!(encode::value(&ty, &json), Ok(val), "{ty} as {json}");
    }
}
