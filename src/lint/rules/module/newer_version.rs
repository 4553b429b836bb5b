use crate::isa::Version;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "newer-version",
    group: Group::Spec,
    summary: "A `.version` that is newer than ptxfmt knows.",
    explanation: "\
Such a module may use instructions, modifiers, targets and special registers that ptxfmt has never \
heard of, so it reports none of those as errors. This is a note, which never fails a run. A `ptxas` \
that is older than the version refuses the whole module. A version more than one major number ahead \
is taken for a slip, which `invalid-header` reports.",
    bad: ".version 10.9\n.target sm_90\n",
    good: ".version 9.0\n.target sm_90\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    if let Some(span) = context.header.version_span.filter(|_| context.header.is_newer()) {
        let (version, latest) = (context.code(span), Version::LATEST);
        report
            .note(
                span,
                format!("version {version} is newer than {latest}, the last that ptxfmt knows"),
            )
            .help("what ptxfmt does not recognise in this module is not reported");
    }
}
