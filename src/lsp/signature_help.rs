//! Shows the operands of the instruction that is being written.

use gen_lsp_types::{
    self as lsp, Documentation, ParameterInformation, SignatureHelp, SignatureInformation,
};

use super::cursor::{Word, context};
use super::document::View;
use super::occurrences::Index;
use super::operand_slot::OperandSlot;
use super::places::Place;
use crate::engine;
use crate::isa::Decoded;
use crate::isa::reference::typed_operand;
use crate::isa::schema::Role;
use crate::isa::signature::{Expected, Shape, Signature};

pub fn signature_help(view: &View, offset: u32) -> Option<SignatureHelp> {
    let module = engine::parse(view.source);
    let index = Index::new(&module);
    let word = Word::at(&view.document.text, offset as usize);
    let (_, statement) = context(&index, &word, offset).filter(|it| it.0 == Place::Operands)?;
    let slot = OperandSlot::after(&index, &statement)?;
    let decoded = slot.mnemonic.decoded.as_ref()?;
    let mut signatures = slot.signatures(decoded);
    signatures.retain(|it| !it.operands.is_empty());
    let mut seen = rustc_hash::FxHashSet::default();
    signatures.retain(|it| seen.insert(it.operands.iter().map(typed_operand).collect::<Vec<_>>()));
    let active = signatures.iter().position(|it| slot.operand_in(it).is_some()).unwrap_or(0);
    let is_call = matches!(signatures.get(active)?.operands[0].shape, Shape::Call);
    let has_offsets = view.document.client.parameter_offsets;
    Some(SignatureHelp {
        signatures: signatures.iter().map(|it| information(decoded, it, has_offsets)).collect(),
        active_signature: Some(active as u32),
        active_parameter: Some(lsp::ActiveParameter::Int(if is_call {
            0
        } else {
            slot.position as u32
        })),
    })
}

fn information(
    decoded: &Decoded,
    signature: &Signature,
    has_offsets: bool,
) -> SignatureInformation {
    let (mut label, mut parameters) = (decoded.op.to_string(), Vec::new());
    for operand in &signature.operands {
        label += if parameters.is_empty() { " " } else { ", " };
        // It is ASCII, so the offsets are the same in every encoding.
        let (text, start) = (typed_operand(operand), label.len() as u32);
        label += &text;
        parameters.push(ParameterInformation {
            label: if has_offsets { (start, label.len() as u32).into() } else { text.into() },
            documentation: remark(operand).map(Documentation::String),
        });
    }
    SignatureInformation {
        label,
        documentation: Some(Documentation::String(decoded.definition.summary.into())),
        parameters: Some(parameters),
        active_parameter: None,
    }
}

fn remark(operand: &Expected) -> Option<String> {
    let ranges = operand.ranges.iter().map(|&(low, high)| match high {
        i64::MAX => format!("from {low} up"),
        _ if low == high => low.to_string(),
        _ => format!("from {low} to {high}"),
    });
    match (operand.role, &operand.shape) {
        (_, Shape::Call) => None,
        (Role::Write, Shape::Address(_)) => Some("The memory here is written.".into()),
        (Role::ReadWrite, Shape::Address(_)) => Some("The memory here is read and written.".into()),
        (Role::Write, _) => Some("It receives the result.".into()),
        (Role::ReadWrite, _) => Some("It is read, and receives the result.".into()),
        _ if operand.ranges.is_empty() => None,
        _ => Some(format!("A constant here is {}.", crate::wording::either(ranges))),
    }
}
