use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: crate::preprocessor::MISSING_INCLUDE,
    group: Group::Spec,
    summary: "An `#include` whose file is not found, or may not be read.",
    explanation: "\
Without the file, the meaning of the source is not known, so this is its only finding. It is still \
formatted. Name the folder with `-I DIR`, or in `include-paths` under `[preprocessor]`.

An include must be a regular file under the source's folder or repository, the working folder or an \
include path, once links are followed. This is a warning, since the build may well find the file.",
    bad: "#include \"one.ptxh\"\nmov.u32 %r1, ONE;\n",
    good: "#define ONE 1\nmov.u32 %r1, ONE;\n",
    // The preprocessor reports it.
    checks: &[],
};
