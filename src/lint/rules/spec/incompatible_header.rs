use crate::diagnostic::Finding;
use crate::isa::{Cuda, Deployment, Suffix, Target, Version};
use crate::lint::requires::{Requirements, requires};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "incompatible-header",
    group: Group::Spec,
    summary: "A `.version` or `.target` that your CUDA release or your GPU cannot take.",
    explanation: "\
It reports only under `--cuda` or `--target`, or with `cuda` or `target` in `[lint]`. A release \
refuses any `.version` after its own, even if the module uses nothing new. A GPU runs code for its \
own and for older targets, but code for an `a` or `f` target stays with that GPU or its family.

Where the header is merely too high, the help gives one that would do. Otherwise the finding points \
at what needs more.",
    bad: "// With --cuda 12.4\n.version 8.7\n.target sm_80\n",
    good: "// With --cuda 12.4\n.version 7.0\n.target sm_80\n",
    checks: &[Check::Module(header), Check::Module(gpu_support)],
};

fn header(context: &ModuleContext, report: &mut Report) {
    let (header, deployment) = (&context.header, context.deployment);
    let release = deployment.cuda.zip(deployment.version());
    let mut faults = Vec::new();
    if let Some((version, span)) = header.version.zip(header.version_span)
        && let Some((cuda, newest)) = release.filter(|it| it.1 < version)
    {
        let message = format!("CUDA {cuda} takes `.version {newest}` at most, not {version}");
        faults.push((span, message + &first_release(version)));
    }
    if let Some((target, span)) = header.platform.target.zip(header.target_span) {
        if let Some(gpu) = deployment.target.filter(|&gpu| !target.runs_on(gpu)) {
            faults.push((span, format!("code for `{target}` does not run on an `{gpu}` GPU")));
        } else if let Some(((cuda, _), since)) =
            release.zip(target.since()).filter(|&((_, newest), since)| newest < since)
        {
            let message = format!("CUDA {cuda} does not have `{target}`");
            faults.push((span, message + &first_release(since)));
        }
    }
    if faults.is_empty() {
        return;
    }
    let needs = requires(context.module).ok();
    for (span, message) in faults {
        let finding = report.error(span, message);
        if let Some(needs) = &needs {
            advise(context, finding, needs);
        }
    }
}

fn first_release(version: Version) -> String {
    Cuda::first_with(version).map_or(String::new(), |cuda| format!(", which came with CUDA {cuda}"))
}

/// The header nearest to the module's own that suits its contents and the deployment.
fn lower_header(
    needs: &Requirements,
    own: Option<Target>,
    deployment: Deployment,
) -> Option<(Target, Version)> {
    let suitable = needs.targets.iter().copied().filter(|&(target, version)| {
        deployment.version().is_none_or(|newest| version <= newest)
            && deployment.target.is_none_or(|gpu| target.runs_on(gpu))
            // Without a GPU to go by, the module has to keep running where it did.
            && (deployment.target.is_some() || own.is_none_or(|own| target.runs_on(own)))
    });
    suitable.max_by_key(|&(it, _)| (Some(it) == own, it.1 == Suffix::Portable, it.0))
}

fn advise(context: &ModuleContext, finding: &mut Finding, needs: &Requirements) {
    let (header, deployment) = (&context.header, context.deployment);
    let own = header.platform.target;
    if let Some((target, version)) = lower_header(needs, own, deployment) {
        finding.help(format!(
            "the header is higher than the module needs; `.version {version}` with \
             `.target {target}` would do"
        ));
        let is_version = header.version_span == Some(finding.span);
        let replacement = if is_version { version.to_string() } else { target.to_string() };
        if replacement.as_bytes() != context.text(finding.span) {
            finding.likely_fix(finding.span, replacement);
        }
        return;
    }
    let Requirements { version, cuda, target, .. } = needs;
    if deployment.version().is_some_and(|newest| newest < *version)
        && let Some(span) = needs.version_forced_by
    {
        finding.label(span, format!("this needs `.version {version}`"));
    } else {
        for &span in &needs.targets_forced_by {
            finding.label(span, "this limits the targets");
        }
    }
    finding.help(format!(
        "no other header would do; the module needs at least `.version {version}` (CUDA {cuda}) \
         with `.target {target}`"
    ));
}

fn gpu_support(context: &ModuleContext, report: &mut Report) {
    let Deployment { cuda: Some(cuda), target: Some(gpu) } = context.deployment else { return };
    let Some(span) = context.header.target_span else { return };
    let since = Target(gpu.0, Suffix::Portable).since().and_then(Cuda::first_with);
    if let Some(first) = Cuda::first_without(gpu).filter(|&first| first <= cuda) {
        report
            .error(span, format!("CUDA {cuda} cannot generate code for an `{gpu}` GPU"))
            .help(format!("use a release before {first}"));
    } else if let Some(since) = since.filter(|&since| cuda.version() < gpu.since() && cuda < since)
    {
        report
            .note(span, format!("the `ptxas` of CUDA {cuda} does not know an `{gpu}` GPU"))
            .help(format!("ship the PTX for the driver to compile, or use CUDA {since}"));
    }
}
