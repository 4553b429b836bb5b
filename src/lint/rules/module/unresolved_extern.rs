use rustc_hash::FxHashSet;

use crate::ast::item::Linkage;
use crate::ast::{Function, ItemKind};
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Uses};

pub const RULE: Rule = Rule {
    name: "unresolved-extern",
    group: Group::Suspicious,
    summary: "An `.extern` function that is used, so that the module cannot be loaded by itself.",
    explanation: "\
That is valid in a module that will be linked. Select this rule if yours go straight to \
`cuModuleLoad`, which then fails with `Unresolved extern function`. The usual cause is a call into \
libdevice that was never linked in. The driver supplies system calls such as `vprintf` and `malloc`.",
    bad: ".extern .func helper();\n.entry k()\n{\ncall helper;\n}\n",
    good: ".func helper()\n{\n}\n.entry k()\n{\ncall helper;\n}\n",
    checks: &[Check::Module(check)],
};

/// Whether only another module can supply `function`.
pub fn needs_linking(context: &ModuleContext, function: &Function) -> bool {
    const SYSTEM_CALLS: [&[u8]; 6] =
        [b"vprintf", b"vfprintf", b"malloc", b"free", b"__assertfail", b"__profile"];
    const SYSTEM_PREFIXES: [&[u8]; 2] = [b"__cuda_syscall", b"cnp"];
    let name = context.text(function.name);
    matches!(function.linkage, Some((Linkage::Extern, _)))
        && !SYSTEM_CALLS.contains(&name)
        && !SYSTEM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn check(context: &ModuleContext, report: &mut Report) {
    let module = context.module;
    let is_missing = |declaration| matches!(declaration, Declaration::Function(it) if it.body.is_none() && needs_linking(context, it));
    let missing: Vec<_> =
        context.globals.declared().iter().filter(|it| is_missing(it.declaration)).collect();
    if missing.is_empty() {
        return;
    }
    let initializers = module.items.iter().filter_map(|item| match &item.kind {
        ItemKind::Variable(variable) => variable.initializer.as_ref(),
        _ => None,
    });
    let in_tables = initializers.flat_map(|it| &it.addresses).map(|it| it.name);
    let uses = Uses::of(module, &context.globals);
    let in_bodies = uses.named_functions().map(|it| it.name);
    let used: FxHashSet<&[u8]> = in_tables.chain(in_bodies).map(|it| context.text(it)).collect();
    for declared in missing.into_iter().filter(|it| used.contains(it.text)) {
        let name = context.code(declared.name);
        report
            .warning(declared.name, format!("{name} is used, but this module does not define it"))
            .help("give it a body, or link the module with the one that has it");
    }
}
