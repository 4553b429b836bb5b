//! Modules, and the directives and declarations in them.

use smallvec::SmallVec;

use super::body::{Body, Instruction};
use super::packed::PackedBody;
use crate::diagnostic::Finding;
use crate::isa::{DataType, StateSpace, Version};
use crate::source::Span;

/// A parsed file. Parsing always gives one, with whatever could be read.
pub struct Module<'s> {
    pub(crate) source: &'s [u8],
    pub(crate) items: Vec<Item>,
    pub(crate) syntax_errors: Vec<Finding>,
    /// Constants that are well formed but have no value.
    pub(crate) constant_errors: Vec<Finding>,
    /// Whether a syntax error outside the function bodies may hide a declaration.
    pub(crate) damaged: bool,
    /// The first line for the C preprocessor.
    pub(crate) preprocessed: Option<Span>,
    /// Whether it was not read at all. Its one syntax error says why.
    pub(crate) refused: bool,
    /// Whether it is the template of an `asm` statement, which the compiler puts in a module.
    pub(crate) template: bool,
    /// The first NUL byte, unless they are all at the end.
    pub(crate) nul: Option<u32>,
    /// The first carriage return with more of a `//` comment after it.
    pub(crate) lone_return: Option<u32>,
}

impl<'s> Module<'s> {
    pub(crate) fn new(source: &'s [u8], preprocessed: Option<Span>) -> Self {
        let (items, syntax_errors, constant_errors) = Default::default();
        Self {
            source,
            items,
            syntax_errors,
            constant_errors,
            damaged: false,
            preprocessed,
            refused: false,
            template: false,
            nul: None,
            lone_return: None,
        }
    }

    pub(crate) fn refused(source: &'s [u8], why: Finding) -> Self {
        Self { syntax_errors: vec![why], damaged: true, refused: true, ..Self::new(source, None) }
    }

    /// The text that a span covers.
    #[inline]
    pub fn text(&self, span: Span) -> &'s [u8] {
        &self.source[span.range()]
    }

    /// The syntax errors. What they spoil is left out of the tree.
    pub fn syntax_errors(&self) -> &[Finding] {
        &self.syntax_errors
    }

    /// The kernels and functions, declared or defined.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(Item::function)
    }

    /// Adds what was parsed from the text that follows this module's.
    pub(crate) fn append(&mut self, later: Self) {
        self.items.extend(later.items);
        self.syntax_errors.extend(later.syntax_errors);
        self.constant_errors.extend(later.constant_errors);
        self.damaged |= later.damaged;
        self.nul = self.nul.or(later.nul);
        self.lone_return = self.lone_return.or(later.lone_return);
    }

    /// The items at module level, each followed by those in its body.
    pub(crate) fn all_items(&self) -> impl Iterator<Item = &Item> {
        self.nested_items().map(|(_, item)| item)
    }

    /// As [`Self::all_items`], each after the function whose body it is in.
    pub(crate) fn nested_items(&self) -> impl Iterator<Item = (Option<&Function>, &Item)> {
        self.items.iter().flat_map(|item| {
            let within = item.function();
            let nested = within.map_or(&[][..], Function::items);
            std::iter::once((None, item)).chain(nested.iter().map(move |item| (within, item)))
        })
    }
}

/// A directive or declaration, at module level or in a body.
pub struct Item {
    pub span: Span,
    pub kind: ItemKind,
}

impl Item {
    pub fn function(&self) -> Option<&Function> {
        if let ItemKind::Function(function) = &self.kind { Some(function) } else { None }
    }
}

pub enum ItemKind {
    /// `None` if the numbers are too large to be a version.
    Version(Option<Version>, Span),
    /// The architecture and the options.
    Target(Vec<Span>),
    AddressSize(Number),
    File {
        index: Number,
        path: Span,
        has_timestamp: bool,
    },
    Pragma(Vec<Span>),
    Alias {
        alias: Span,
        aliasee: Span,
    },
    Section(Box<Section>),
    SourceSection,
    IntermediateLocation,
    Dwarf,
    Variable(Variable),
    /// A declaration with no name in it.
    Nameless,
    Function(Box<Function>),
    BranchTargets {
        name: Span,
        labels: Vec<RangedName>,
    },
    CallTargets {
        name: Span,
        functions: Vec<Span>,
    },
    CallPrototype {
        name: Span,
        prototype: Box<Prototype>,
    },
}

/// An integer literal.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: u64,
    pub span: Span,
}

/// `name`, or `name<count>`.
#[derive(Clone, Copy)]
pub struct RangedName {
    pub name: Span,
    pub count: Option<Number>,
}

#[derive(Default)]
pub struct Section {
    pub name: Span,
    pub labels: Vec<Span>,
    /// The first `label+4`, the first `label-label` and the first negative number.
    pub first_offset: Option<Span>,
    pub first_difference: Option<Span>,
    pub first_negative: Option<Span>,
}

/// Which other modules see a variable or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// `.extern`
    Extern,
    /// `.visible`
    Visible,
    /// `.weak`
    Weak,
    /// `.common`
    Common,
}

impl Linkage {
    /// Its directive, with the dot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Extern => ".extern",
            Self::Visible => ".visible",
            Self::Weak => ".weak",
            Self::Common => ".common",
        }
    }
}

/// An entry of `.attribute`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// `.managed`
    Managed,
    /// `.unified`, with the two halves of its identifier.
    Unified([u64; 2]),
}

/// What a declaration says of all the variables in it.
#[derive(Clone)]
pub struct Specifiers {
    pub linkage: Option<(Linkage, Span)>,
    pub space: StateSpace,
    pub space_span: Span,
    pub ty: DataType,
    pub ty_span: Span,
    /// 1 for a scalar.
    pub vector: u8,
    pub align: Option<Number>,
    pub rare: Option<Box<RareSpecifiers>>,
}

#[derive(Clone, Default)]
pub struct RareSpecifiers {
    pub attributes: Vec<(AttributeKind, Span)>,
    /// The `.hidden` before a parameter that the compiler added to a kernel.
    pub hidden: Option<Span>,
    /// `.const[2]`
    pub bank: Option<Number>,
    /// `.ptr`, and the alignment of what it points to.
    pub pointer: Option<(Span, Option<Number>)>,
}

pub struct Variable {
    pub specifiers: Specifiers,
    pub name: Span,
    /// The `N` of `name<N>`.
    pub count: Option<Number>,
    /// The array sizes. A first one that is left out is 0.
    pub dimensions: SmallVec<[u64; 1]>,
    pub initializer: Option<Box<Initializer>>,
}

impl Variable {
    /// The bytes in one element.
    pub fn element_size(&self) -> u64 {
        u64::from(self.specifiers.ty.bits().div_ceil(8)) * u64::from(self.specifiers.vector)
    }

    /// The bytes in the whole, unless it is an array of unknown size.
    pub fn size(&self) -> Option<u64> {
        let inferred = self
            .initializer
            .as_ref()
            .and_then(|initializer| initializer.lists.first())
            .map_or(0, |lists| lists.longest.value);
        let lengths =
            self.dimensions.iter().map(|&length| if length == 0 { inferred } else { length });
        Some(lengths.fold(self.element_size(), u64::saturating_mul)).filter(|&size| size > 0)
    }

    /// Whether it is an array whose first size is left out.
    pub fn is_unsized(&self) -> bool {
        self.dimensions.first() == Some(&0)
    }

    pub fn has_element_type_of(&self, other: &Self) -> bool {
        let (own, other) = (&self.specifiers, &other.specifiers);
        own.ty == other.ty && own.vector == other.vector
    }

    pub fn linkage(&self) -> Option<Linkage> {
        self.specifiers.linkage.map(|(linkage, _)| linkage)
    }

    pub fn alignment(&self) -> u64 {
        self.specifiers.align.map_or(self.element_size(), |align| align.value)
    }
}

/// What the checks need of an initializer. Its values are not kept, since there may be millions.
#[derive(Default)]
pub struct Initializer {
    pub span: Span,
    /// The lists at each depth.
    pub lists: Vec<Lists>,
    /// The values that stand in the fewest and in the most braces, with that number.
    pub shallowest: Option<Number>,
    pub deepest: Option<Number>,
    pub first_integer: Option<Span>,
    pub first_masked_integer: Option<Span>,
    pub first_single: Option<Span>,
    pub first_double: Option<Span>,
    pub addresses: Vec<InitialAddress>,
    /// The masks of `0xff(...)`, each once.
    pub masks: Vec<Number>,
    /// The `name = value` of a texture, sampler or surface.
    pub fields: Vec<(Span, Span)>,
}

/// Two lists in braces, with their lengths.
#[derive(Clone, Copy)]
pub struct Lists {
    pub shortest: Number,
    pub longest: Number,
}

pub struct InitialAddress {
    pub name: Span,
    pub generic: bool,
    pub masked: bool,
    pub has_offset: bool,
}

/// What a [`Function`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// `.entry`
    Kernel,
    /// `.func`
    Device,
    /// Statements with no function around them, in a file with no header.
    Fragment,
}

/// A kernel or a device function.
pub struct Function {
    pub(crate) kind: FunctionKind,
    pub(crate) linkage: Option<(Linkage, Span)>,
    pub(crate) attributes: Vec<(AttributeKind, Span)>,
    pub(crate) name: Span,
    pub(crate) prototype: Prototype,
    pub(crate) body: Option<PackedBody>,
}

impl Function {
    /// Whether it is a kernel.
    pub fn kind(&self) -> FunctionKind {
        self.kind
    }

    pub(crate) fn is_kernel(&self) -> bool {
        self.kind == FunctionKind::Kernel
    }

    /// Its body with the statements, which then stay in memory for as long as the module.
    pub(crate) fn body(&self) -> Option<&Body> {
        self.body.as_ref().map(PackedBody::unpacked)
    }

    /// The directives and declarations of its body.
    pub(crate) fn items(&self) -> &[Item] {
        self.body.as_ref().map_or(&[], |body| &body.items)
    }

    /// Where its name is.
    pub fn name(&self) -> Span {
        self.name
    }

    /// The instructions of its body, in order, through nested blocks.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.body().into_iter().flat_map(Body::instructions)
    }
}

#[derive(Default)]
pub struct Prototype {
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub directives: Vec<FunctionDirective>,
}

impl Prototype {
    pub fn directive(&self, kind: DirectiveKind) -> Option<&FunctionDirective> {
        self.directives.iter().rfind(|directive| directive.kind == kind)
    }
}

/// A directive between a function's parameters and its body.
pub struct FunctionDirective {
    pub kind: DirectiveKind,
    pub name: &'static str,
    pub span: Span,
    pub values: SmallVec<[Number; 3]>,
    pub strings: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    MaxNtid,
    ReqNtid,
    MinNctaPerSm,
    MaxNctaPerSm,
    MaxNreg,
    LocalMaxNreg,
    MinPerCtaMemory,
    ReqNctaPerCluster,
    MaxClusterRank,
    ExplicitCluster,
    BlocksAreClusters,
    NoReturn,
    AbiPreserve,
    AbiPreserveControl,
    Language,
    Pragma,
}
