//! Typed instructions: decoding into fields, and unparsing in the manual's order.

use ptxfmt::isa::Op;
use ptxfmt::isa::modifier::{Completion, Operation, Rounding, Scope, Sem, Space, Type, Vector};
use ptxfmt::isa::op::{Add, Cvt, Fma, Getctarank, Ld, Mov, RedAsync, St, StAsync};

/// Checks that `written` has these fields and unparses as `canonical`, which decodes alike.
macro_rules! decodes {
    ($written:literal as $canonical:literal, $op:ident { $($fields:tt)* }) => {{
        let op: Op = $written.parse().unwrap();
        assert!(matches!(op, Op::$op($op { $($fields)*, .. })), "{}: {op:?}", $written);
        assert_eq!(op.to_string(), $canonical);
        assert_eq!($canonical.parse(), Ok(op));
    }};
}

#[test]
fn fma_in_every_precision() {
    decodes!("fma.f32.sat.ftz.rz" as "fma.rz.ftz.sat.f32",
        Fma { rounding: Some(Rounding::Rz), ftz: true, sat: true, ty: Type::F32, a_ty: None });
    decodes!("fma.ftz.rn.f32x2" as "fma.rn.ftz.f32x2", Fma { ftz: true, ty: Type::F32x2 });
    decodes!("fma.f64.rp" as "fma.rp.f64", Fma { rounding: Some(Rounding::Rp), ty: Type::F64 });
    decodes!("fma.relu.ftz.rn.f16x2" as "fma.rn.ftz.relu.f16x2",
        Fma { relu: true, sat: false, ty: Type::F16x2 });
    decodes!("fma.bf16.rn.relu" as "fma.rn.relu.bf16", Fma { relu: true, ty: Type::Bf16 });
    decodes!("fma.relu.oob.rn.f16" as "fma.rn.oob.relu.f16", Fma { oob: true, ty: Type::F16 });
    decodes!("fma.f32.sat.bf16.rm" as "fma.rm.sat.f32.bf16",
        Fma { ty: Type::F32, a_ty: Some(Type::Bf16), b_ty: None });
    decodes!("fma.f32x2.f16x2.rn.f32x2.f32x2" as "fma.rn.f32x2.f16x2.f32x2.f32x2",
        Fma { ty: Type::F32x2, a_ty: Some(Type::F16x2), c_ty: Some(Type::F32x2) });
    decodes!("fma.e4m3x4.e2m1x4.e5m2x4.satfinite" as "fma.satfinite.e4m3x4.e2m1x4.e5m2x4",
        Fma { rounding: None, satfinite: true, a_ty: Some(Type::E2m1x4), b_ty: Some(Type::E5m2x4) });
}

#[test]
fn st_async_to_shared_and_to_global_memory() {
    decodes!("st.async.v4.b32.mbarrier::complete_tx::bytes.shared::cluster.weak"
    as "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32",
    StAsync {
        sem: Some(Sem::Weak),
        space: Some(Space::SharedCluster),
        completion: Some(Completion::MbarrierCompleteTxBytes),
        vec: Some(Vector::V4)
    });
    decodes!("st.async.global.sys.release.mmio.u8" as "st.async.mmio.release.sys.global.u8",
        StAsync { mmio: true, scope: Some(Scope::Sys), completion: None, ty: Type::U8 });
}

#[test]
fn red_async_with_every_kind_of_operation() {
    decodes!("red.async.inc.u32.cluster.relaxed.mbarrier::complete_tx::bytes"
        as "red.async.relaxed.cluster.mbarrier::complete_tx::bytes.inc.u32",
        RedAsync { sem: Sem::Relaxed, scope: Scope::Cluster, op: Operation::Inc, space: None });
    decodes!("red.async.relaxed.cluster.min.s32.mbarrier::complete_tx::bytes"
        as "red.async.relaxed.cluster.mbarrier::complete_tx::bytes.min.s32",
        RedAsync { op: Operation::Min, ty: Type::S32 });
    decodes!("red.async.relaxed.cluster.mbarrier::complete_tx::bytes.b32.xor"
        as "red.async.relaxed.cluster.mbarrier::complete_tx::bytes.xor.b32",
        RedAsync { op: Operation::Xor, ty: Type::B32 });
    decodes!("red.async.shared::cluster.relaxed.cluster.mbarrier::complete_tx::bytes.add.u64"
        as "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u64",
        RedAsync { space: Some(Space::SharedCluster), op: Operation::Add, ty: Type::U64 });
    decodes!("red.async.add.s64.global.gpu.release" as "red.async.release.gpu.global.add.s64",
        RedAsync { mmio: false, sem: Sem::Release, scope: Scope::Gpu, completion: None });
}

#[test]
fn getctarank_of_shared_and_generic_addresses() {
    decodes!("getctarank.u32.shared::cluster" as "getctarank.shared::cluster.u32",
        Getctarank { space: Some(Space::SharedCluster), ty: Type::U32 });
    decodes!("getctarank.u64" as "getctarank.u64", Getctarank { space: None, ty: Type::U64 });
}

#[test]
fn loads_stores_and_moves() {
    decodes!("ld.f32.v4.nc.global" as "ld.global.nc.v4.f32",
        Ld { space: Some(Space::Global), nc: true, vec: Some(Vector::V4), ty: Type::F32 });
    decodes!("ld.shared::cta.cluster.acquire.b64" as "ld.acquire.cluster.shared::cta.b64",
        Ld { sem: Some(Sem::Acquire), scope: Some(Scope::Cluster), space: Some(Space::SharedCta) });
    decodes!("ld.L2::evict_last.L1::no_allocate.v8.b32" as "ld.L1::no_allocate.L2::evict_last.v8.b32",
        Ld { space: None, eviction: Some(_), l2_priority: Some(_) });
    decodes!("st.global.sys.relaxed.mmio.u16" as "st.mmio.relaxed.sys.global.u16",
        St { mmio: true, sem: Some(Sem::Relaxed), vec: None, ty: Type::U16 });
    decodes!("st.b128.L2::cache_hint" as "st.L2::cache_hint.b128", St { l2_cache_hint: true });
    decodes!("mov.u32.v4" as "mov.v4.u32", Mov { vec: Some(Vector::V4), ty: Type::U32 });
    decodes!("mov.pred" as "mov.pred", Mov { vec: None, ty: Type::Pred });
}

#[test]
fn additions() {
    decodes!("add.u64.cc" as "add.cc.u64", Add { cc: true, rounding: None, ty: Type::U64 });
    decodes!("add.s8x4.sat" as "add.sat.s8x4", Add { sat: true, ty: Type::S8x4 });
    decodes!("add.sat.ftz.rn.f16" as "add.rn.ftz.sat.f16", Add { ftz: true, ty: Type::F16 });
    decodes!("add.f32.rz.f16" as "add.rz.f32.f16", Add { ty: Type::F32, a_ty: Some(Type::F16) });
}

#[test]
fn conversions_keep_the_order_of_their_types() {
    decodes!("cvt.f32.rn.s32" as "cvt.rn.f32.s32", Cvt { dst_ty: Type::F32, src_ty: Type::S32 });
    decodes!("cvt.s32.f32.rzi" as "cvt.rzi.s32.f32", Cvt { dst_ty: Type::S32, src_ty: Type::F32 });
    decodes!("cvt.tf32.rna.f32" as "cvt.rna.tf32.f32", Cvt { rounding: Some(Rounding::Rna) });
    decodes!("cvt.relu.satfinite.rn.e4m3x2.f16x2" as "cvt.rn.satfinite.relu.e4m3x2.f16x2",
        Cvt { relu: true, satfinite: true, dst_ty: Type::E4m3x2, src_ty: Type::F16x2 });
}

#[test]
fn an_invalid_mnemonic_says_why() {
    let error = |mnemonic: &str| mnemonic.parse::<Op>().unwrap_err().to_string();
    assert_eq!(
        error("fma.f32"),
        "`fma` is missing its rounding mode: `.rn`, `.rz`, `.rm` or `.rp`"
    );
    assert_eq!(error("mul.u32.lo"), "`.lo` is out of place");
    assert_eq!(error("jmp"), "unknown instruction `jmp`; did you mean `bra`?");
}
