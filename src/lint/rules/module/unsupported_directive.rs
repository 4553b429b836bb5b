use rustc_hash::FxHashSet;

use super::phrases::first_word;
use super::places::{Place, for_each_variable};
use super::pragmas::for_each_pragma;
use crate::ast::item::{AttributeKind, DirectiveKind, Item, Linkage, Prototype};
use crate::ast::{Function, ItemKind, Variable};
use crate::diagnostic::Severity;
use crate::isa::gate::Demand;
use crate::isa::{DataType, StateSpace, Version};
use crate::lint::rules::prelude::*;
use crate::lint::rules::spec::unsupported_feature::unsupported;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "unsupported-directive",
    group: Group::Spec,
    summary: "A directive or declaration that the module's `.version` or `.target` does not have.",
    explanation: "\
Directives have come and gone as instructions have: those for clusters need `sm_90`, and `.tex` and \
`@@DWARF` were removed long ago. Each feature is reported once, where it is first used.",
    bad: ".version 8.0\n.target sm_80\n.entry k() .reqnctapercluster 2\n{\n}\n",
    good: ".version 8.0\n.target sm_90\n.entry k() .reqnctapercluster 2\n{\n}\n",
    checks: &[Check::Module(check)],
};

pub const NO_BANKS: Version = Version(2, 2);

/// What a feature asks of the header.
#[derive(Clone, Copy)]
pub struct Needs(pub Demand);

/// The [`Needs`] of a feature since a version and, with a third number, since that `sm_` target.
macro_rules! since {
    ($major:literal, $minor:literal $(, $target:literal)?) => {{
        use $crate::isa::schema::{Alternative, List};
        use $crate::isa::{Version, gate::Demand};
        const WAY: Alternative = Alternative {
            version: Version($major, $minor),
            targets: List(&[$($crate::isa::Target($target, $crate::isa::Suffix::Portable))?]),
            texture_mode: None,
        };
        $crate::lint::rules::module::unsupported_directive::Needs(Demand::Gate(List(&[WAY])))
    }};
}
pub(crate) use since;

impl Needs {
    const fn before(version: Version) -> Self {
        Self(Demand::Before(version, None))
    }

    /// If not, it reports `feature` at `span`.
    pub fn is_met(
        self,
        context: &ModuleContext,
        report: &mut Report,
        span: Span,
        feature: &str,
    ) -> bool {
        if context.meets(span, self.0) {
            return true;
        }
        let shortfall = context.header.platform.shortfall(self.0);
        shortfall
            .map(|it| unsupported(context, report, Severity::Error, span, feature, &it))
            .is_none()
    }
}

fn check(context: &ModuleContext, report: &mut Report) {
    let mut gates = Gates { context, report, reported: FxHashSet::default() };
    context.module.all_items().for_each(|item| gates.item(item));
    for_each_variable(context.module, |place, variable| gates.variable(place, variable));
    for_each_pragma(context, |it| gates.word(it.span, it.name, it.needs));
}

struct Gates<'a, 'r> {
    context: &'a ModuleContext<'a>,
    report: &'a mut Report<'r>,
    reported: FxHashSet<String>,
}

impl Gates<'_, '_> {
    fn feature(&mut self, span: Span, feature: &str, needs: Needs) {
        if !self.context.meets(span, needs.0) && self.reported.insert(feature.to_owned()) {
            needs.is_met(self.context, self.report, span, feature);
        }
    }

    fn word(&mut self, span: Span, word: &str, needs: Needs) {
        if !self.context.meets(span, needs.0) {
            self.feature(span, &format!("`{word}`"), needs);
        }
    }

    fn item(&mut self, item: &Item) {
        let (word, needs) = match &item.kind {
            ItemKind::Variable(_) | ItemKind::Nameless | ItemKind::Version(..) => return,
            ItemKind::Function(function) => return self.function(function),
            ItemKind::Target(words) => return words.iter().for_each(|&it| self.target_option(it)),
            ItemKind::File { has_timestamp: false, .. } => return,
            ItemKind::File { .. } => {
                return self.feature(item.span, "a timestamp in `.file`", since!(3, 2));
            }
            ItemKind::AddressSize(_) => (".address_size", since!(2, 3)),
            ItemKind::Pragma(_) => (".pragma", since!(2, 0)),
            ItemKind::Alias { .. } => (".alias", since!(6, 3, 30)),
            ItemKind::Dwarf => ("@@DWARF", Needs::before(Version(2, 0))),
            ItemKind::SourceSection => (".nv_intermediate_source_section", since!(9, 4)),
            ItemKind::IntermediateLocation => (".loc_intermediate", since!(9, 4)),
            ItemKind::BranchTargets { .. } => (".branchtargets", since!(5, 1, 30)),
            ItemKind::CallTargets { .. } => (".calltargets", since!(2, 1, 20)),
            ItemKind::CallPrototype { prototype, .. } => {
                self.directives(prototype);
                (".callprototype", since!(2, 1, 20))
            }
            ItemKind::Section(section) => {
                let features = [
                    (section.labels.first().copied(), "a label in a section", since!(7, 0)),
                    (section.first_offset, "an offset in a section", since!(3, 2)),
                    (section.first_difference, "a difference of labels", since!(7, 5)),
                    (section.first_negative, "a negative number in a section", since!(7, 5)),
                ];
                for (span, feature, needs) in features {
                    span.into_iter().for_each(|span| self.feature(span, feature, needs));
                }
                (".section", since!(2, 0))
            }
        };
        self.word(first_word(self.context, item), word, needs);
    }

    fn target_option(&mut self, span: Span) {
        match self.context.text(span) {
            b"texmode_independent" => self.word(span, "texmode_independent", since!(1, 5)),
            b"debug" => self.word(span, "debug", since!(3, 0)),
            _ => {}
        }
    }

    fn function(&mut self, function: &Function) {
        self.linkage(function.linkage);
        self.attributes(&function.attributes);
        self.directives(&function.prototype);
        // `ptxas` passes over this in the oldest versions.
        if self
            .context
            .header
            .platform
            .version
            .is_none_or(|it| (Version(4, 0)..Version(7, 0)).contains(&it))
            && let Some(location) = function
                .body
                .iter()
                .flat_map(|it| it.locations.iter())
                .find(|it| it.inlined.is_some())
        {
            self.word(location.span, "inlined_at", since!(7, 0));
        }
        if function.is_kernel() && function.body.is_none() && !self.context.module.damaged {
            self.feature(function.name, "a kernel without a body", since!(3, 0));
        }
    }

    fn linkage(&mut self, linkage: Option<(Linkage, Span)>) {
        match linkage {
            Some((Linkage::Weak, span)) => self.word(span, ".weak", since!(3, 1)),
            Some((Linkage::Common, span)) => self.word(span, ".common", since!(5, 0)),
            _ => {}
        }
    }

    fn attributes(&mut self, attributes: &[(AttributeKind, Span)]) {
        for &(kind, span) in attributes {
            match kind {
                AttributeKind::Managed => self.word(span, ".managed", since!(4, 0, 30)),
                AttributeKind::Unified(_) => self.word(span, ".unified", since!(8, 0, 90)),
            }
        }
    }

    fn directives(&mut self, prototype: &Prototype) {
        use DirectiveKind::*;
        for directive in &prototype.directives {
            let needs = match directive.kind {
                MaxNtid | MaxNreg => since!(1, 3),
                MaxNctaPerSm => {
                    self.word(directive.span, directive.name, Needs::before(Version(2, 1)));
                    since!(1, 3)
                }
                MinNctaPerSm | Pragma => since!(2, 0),
                ReqNtid => since!(2, 1),
                NoReturn => since!(6, 4, 30),
                ReqNctaPerCluster | MaxClusterRank | ExplicitCluster => since!(7, 8, 90),
                BlocksAreClusters => since!(9, 0, 90),
                AbiPreserve | AbiPreserveControl => since!(9, 0, 80),
                LocalMaxNreg => since!(8, 8),
                Language => since!(9, 2),
                MinPerCtaMemory => since!(9, 4, 80),
            };
            self.word(directive.span, directive.name, needs);
        }
    }

    fn variable(&mut self, place: Place, variable: &Variable) {
        let specifiers = &variable.specifiers;
        let (space, ty) = (specifiers.space_span, specifiers.ty_span);
        self.linkage(specifiers.linkage);
        match specifiers.ty {
            DataType::B128 => self.word(ty, ".b128", since!(8, 3, 70)),
            DataType::F16x2 => self.word(ty, ".f16x2", since!(4, 2, 53)),
            opaque if opaque.is_opaque() => self.word(ty, &opaque.to_string(), since!(1, 5)),
            _ => {}
        }
        match specifiers.space {
            StateSpace::Tex => self.word(space, ".tex", Needs::before(Version(1, 5))),
            StateSpace::Param if place.is_kernel_parameter() => {
                self.feature(space, "a kernel's parameter list", since!(1, 4))
            }
            StateSpace::Param if place.owner().is_some() => {
                self.feature(space, "`.param` in a device function's header", since!(2, 0, 20));
                if variable.is_unsized() {
                    self.feature(variable.name, "a parameter without a size", since!(5, 1, 30));
                }
            }
            _ => {}
        }
        let Some(rare) = &specifiers.rare else { return };
        self.attributes(&rare.attributes);
        if let Some(span) = rare.hidden {
            self.word(span, ".hidden", since!(8, 8));
        }
        if let Some(bank) = rare.bank {
            self.feature(bank.span, "the number of a constant bank", since!(1, 5));
            self.feature(bank.span, "the number of a constant bank", Needs::before(NO_BANKS));
        }
        if let Some((span, _)) =
            rare.pointer.filter(|it| self.context.text(it.0).starts_with(b".ptr"))
        {
            self.word(span, ".ptr", since!(2, 2));
            let mut words = self.context.text(span).split(|&byte| byte == b'.');
            if words.any(|word| DataType::named(word.trim_ascii()).is_some()) {
                self.feature(span, "`.ptr` to a texture, sampler or surface", since!(4, 3));
            }
        }
    }
}
