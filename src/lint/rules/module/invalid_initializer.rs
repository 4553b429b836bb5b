use bstr::ByteSlice;

use super::phrases::{either_word, type_of};
use super::unsupported_directive::{Needs, since};
use crate::ast::item::{InitialAddress, Initializer, Item, Linkage};
use crate::ast::{ItemKind, Variable};
use crate::isa::{DataType, Kinds, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;
use crate::wording::{closest, counted};

pub const RULE: Rule = Rule {
    name: "invalid-initializer",
    group: Group::Spec,
    summary: "An initial value that does not suit its variable.",
    explanation: "\
Only `.global` and `.const` variables take initial values. There is one level of braces for each \
dimension, and one more for a vector. Integers and floating-point numbers are not converted to each \
other. An address needs a `.u32` or `.u64`, or a mask such as `0xff(name)` for one byte of it, and \
can only be that of a function or of a `.global` or `.const` variable.",
    bad: ".global .f32 scale = 1;\n",
    good: ".global .f32 scale = 1.0;\n",
    checks: &[Check::Module(in_module), Check::Function(in_function)],
};

const SIZE_FIELDS: &[&str] =
    &["width", "height", "depth", "channel_data_type", "channel_order", "array_size"];
const SAMPLING_FIELDS: &[&str] = &["filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2"];
const FIELD_VALUES: [&str; 7] =
    ["nearest", "linear", "wrap", "mirror", "clamp_ogl", "clamp_to_edge", "clamp_to_border"];

fn in_module(context: &ModuleContext, report: &mut Report) {
    let find = |name| Some(context.globals.visible_at(context.module, name)?.declaration);
    check_all(context, report, &context.module.items, &find);
}

fn in_function(context: &FunctionContext, report: &mut Report) {
    let find = |name| Some(context.names.referred_to(name)?.declaration);
    check_all(context, report, &context.body.items, &find);
}

fn check_all<'m>(
    context: &ModuleContext,
    report: &mut Report,
    items: &[Item],
    find: &dyn Fn(Span) -> Option<Declaration<'m>>,
) {
    for item in items {
        if let ItemKind::Variable(variable) = &item.kind
            && let Some(initializer) = &variable.initializer
        {
            let mut check = Checker { context, report, variable, initializer };
            // The first fault is the only one reported.
            _ = check.allowed().and_then(|()| match variable.specifiers.ty.is_opaque() {
                true => check.fields(),
                false => check.braces().and_then(|()| check.values()).and_then(|()| {
                    let mut addresses = initializer.addresses.iter();
                    addresses.try_for_each(|it| check.address(it, find(it.name)))
                }),
            });
        }
    }
}

/// Its checks give `None` once they have reported.
struct Checker<'a, 'r> {
    context: &'a ModuleContext<'a>,
    report: &'a mut Report<'r>,
    variable: &'a Variable,
    initializer: &'a Initializer,
}

impl Checker<'_, '_> {
    fn fail(&mut self, span: Span, message: impl Into<String>, help: Option<String>) -> Option<()> {
        self.report.error(span, message).help = help;
        None
    }

    fn name(&self) -> String {
        self.context.code(self.variable.name)
    }

    fn needs(&mut self, span: Span, feature: &str, needs: Needs) -> Option<()> {
        needs.is_met(self.context, self.report, span, feature).then_some(())
    }

    fn allowed(&mut self) -> Option<()> {
        let (span, space) = (self.initializer.span, self.variable.specifiers.space);
        if !matches!(space, StateSpace::Global | StateSpace::Const) {
            let instruction = if space == StateSpace::Reg { "mov" } else { "st" };
            let message = format!("a `{space}` variable cannot have an initial value");
            return self.fail(span, message, Some(format!("set it with `{instruction}`")));
        }
        if self.variable.linkage() == Some(Linkage::Extern) {
            let help = "it is defined in another module; to define it here, make it `.visible`";
            return self.fail(
                span,
                "an `.extern` variable cannot have an initial value",
                Some(help.into()),
            );
        }
        Some(())
    }

    fn braces(&mut self) -> Option<()> {
        let (variable, initializer) = (self.variable, self.initializer);
        let (dimensions, vector) = (&variable.dimensions, u64::from(variable.specifiers.vector));
        let levels = dimensions.len() + usize::from(vector > 1);
        let too_shallow = initializer.shallowest.filter(|it| it.value < levels as u64);
        let too_deep = initializer.lists.get(levels).map(|it| it.longest);
        if let Some(value) = too_shallow.or(too_deep) {
            let braces = match levels {
                0 => "no braces".to_owned(),
                _ => format!("{} of braces", counted(levels, "level")),
            };
            let message = format!("{} is {}, so it takes {braces}", self.name(), type_of(variable));
            return self.fail(value.span, message, None);
        }
        for (&size, lists) in dimensions.iter().zip(&initializer.lists) {
            if size > 0 && lists.longest.value > size {
                let (name, given) = (self.name(), lists.longest.value);
                let message =
                    format!("this list has {given} elements, but {name} has room for {size}");
                return self.fail(lists.longest.span, message, None);
            }
        }
        let vectors = initializer.lists.get(dimensions.len()).into_iter();
        match vectors.flat_map(|it| [it.shortest, it.longest]).find(|it| it.value != vector) {
            Some(list) => {
                let message = format!("a `.v{vector}` needs {vector} values, not {}", list.value);
                self.fail(list.span, message, None)
            }
            None => Some(()),
        }
    }

    fn values(&mut self) -> Option<()> {
        let (ty, initializer) = (self.variable.specifiers.ty, self.initializer);
        let float = initializer.first_single.or(initializer.first_double);
        let is_half = matches!(ty, DataType::F16 | DataType::F16x2);
        if let Some(value) = initializer.shallowest.filter(|_| is_half) {
            let help = format!("declare it as `.b{}`, and give the bits", ty.bits());
            return self.fail(
                value.span,
                format!("a `{ty}` cannot have an initial value"),
                Some(help),
            );
        }
        if let Some(span) = initializer.first_integer.filter(|_| Kinds::FLOATS.has(ty)) {
            let message = format!("{} is `{ty}`, but this is an integer", self.name());
            let finding = self.report.error(span, message);
            finding.help("write it with a decimal point, as in `1.0`");
            let digits = self.context.text(span);
            if let [b'0'] | [b'1'..=b'9', ..] = digits.strip_prefix(b"-").unwrap_or(digits)
                && digits[1..].iter().all(u8::is_ascii_digit)
            {
                finding.likely_fix(Span::at(span.end), ".0");
            }
            return None;
        }
        if let Some(span) = float.filter(|_| Kinds::INTEGERS.has(ty)) {
            let message = format!("{} is `{ty}`, but this is a floating-point number", self.name());
            return self.fail(span, message, None);
        }
        if let Some(&(name, _)) = initializer.fields.first() {
            let message = "only a texture, a sampler or a surface has named fields";
            self.report.warning(name, message);
        }
        for mask in &initializer.masks {
            if !(0..8).any(|byte| mask.value == 0xFF << (8 * byte)) {
                let message = "a mask must select one whole byte, as `0xff` and `0xff00` do";
                return self.fail(mask.span, message, None);
            }
            self.needs(mask.span, "a mask", since!(7, 1))?;
        }
        match initializer.first_masked_integer {
            Some(span) => self.needs(span, "a mask on an integer", since!(7, 2)),
            None => Some(()),
        }
    }

    fn address(&mut self, address: &InitialAddress, of: Option<Declaration>) -> Option<()> {
        let (span, ty) = (address.name, self.variable.specifiers.ty);
        // An undeclared name has its own finding.
        let Some(declaration) = of else { return Some(()) };
        let name = || self.context.code(span);
        let space = declaration.variable().map(|it| it.specifiers.space);
        match (declaration, space) {
            (Declaration::Function(_), _) if address.generic || address.has_offset => {
                let message = "the address of a function takes no `generic()` and no offset";
                return self.fail(span, message, None);
            }
            (Declaration::Function(function), _) if function.is_kernel() => {
                self.needs(span, "a kernel's address as an initial value", since!(3, 1, 35))?
            }
            (Declaration::Function(_), _) => {
                self.needs(span, "a function's address as an initial value", since!(2, 1, 20))?
            }
            (_, Some(StateSpace::Global | StateSpace::Const)) if address.generic => {
                self.needs(span, "`generic()`", since!(3, 1))?
            }
            (_, Some(StateSpace::Global | StateSpace::Const)) => {
                self.needs(span, "an address as an initial value", since!(2, 1))?
            }
            _ => {
                let what =
                    space.map_or(declaration.noun().to_owned(), |it| format!("`{it}` variable"));
                let message =
                    format!("{} is a {what}, which has no address before the kernel runs", name());
                let help =
                    "an initializer can name a function, or a `.global` or `.const` variable";
                return self.fail(span, message, Some(help.into()));
            }
        }
        if matches!(ty, DataType::U32 | DataType::U64) || (address.masked && ty == DataType::U8) {
            return Some(());
        }
        let wanted = if address.masked {
            "a byte of an address needs `.u8`"
        } else {
            "an address needs `.u64` or `.u32`"
        };
        self.fail(span, format!("{} is `{ty}`, but {wanted}", self.name()), None)
    }

    fn fields(&mut self) -> Option<()> {
        let (ty, initializer) = (self.variable.specifiers.ty, self.initializer);
        let dimensions = &self.variable.dimensions;
        let too_deep = initializer.lists.get(dimensions.len() + 1).map(|it| it.longest);
        if let Some(value) = initializer.shallowest.or(too_deep) {
            let message =
                format!("a `{ty}` is initialized with named fields, as in `{{ name = value }}`");
            return self.fail(value.span, message, None);
        }
        if let ([size], [outer, _]) = (&dimensions[..], &initializer.lists[..])
            && (1..outer.longest.value).contains(size)
        {
            return self.fail(
                outer.longest.span,
                format!("{} has room for {size}", self.name()),
                None,
            );
        }
        let known = match ty {
            DataType::Surfref => [SIZE_FIELDS, &["memory_layout"]].concat(),
            DataType::Samplerref => [SAMPLING_FIELDS, &["force_unnormalized_coords"]].concat(),
            _ => [
                SIZE_FIELDS,
                SAMPLING_FIELDS,
                &["normalized_coords", "num_mipmap_levels", "num_samples"],
            ]
            .concat(),
        };
        for &(name, value) in &initializer.fields {
            self.known_word(name, &known, &format!("a field of a `{ty}`"))?;
            let text = self.context.text(value);
            if text[0].is_ascii_alphabetic() && text != b"WARP_SZ" {
                self.known_word(value, &FIELD_VALUES, "a value that a field can have")?;
            }
            let needs = match self.context.text(name) {
                b"channel_data_type" | b"channel_order" => since!(2, 1),
                b"force_unnormalized_coords" => since!(2, 2),
                _ => continue,
            };
            self.needs(name, &self.context.code(name), needs)?;
        }
        Some(())
    }

    fn known_word(&mut self, span: Span, known: &[&str], what: &str) -> Option<()> {
        let word = self.context.text(span).to_str_lossy();
        if known.contains(&&*word) || self.context.header.is_newer() {
            return Some(());
        }
        let help = match closest(&word, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("use {}", either_word(known.iter().copied())),
        };
        self.fail(span, format!("{} is not {what}", self.context.code(span)), Some(help))
    }
}
