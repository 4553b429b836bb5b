//! The output of `cuobjdump -ptx`.

use super::{MESSY, Project, invalid};
use crate::support::CLEAN;

const ELF: &str = "\nFatbin elf code:\n================\narch = sm_90\ncode version = [1,8]\n";
const PTX: &str =
    "\nFatbin ptx code:\n================\narch = sm_90\ncompressed\nptxasOptions = \n\n\n\n";

fn dump(first: &str, second: &str) -> String {
    format!("\nmember l.a:a.o:\n{ELF}{PTX}{first}\n\nmember l.a:b.o:\n{PTX}{second}\n{ELF}")
}

#[test]
fn each_module_is_linted_with_its_own_header() {
    let project = Project::with(&[("dump.txt", &dump(CLEAN, CLEAN))]);
    project.run("--check dump.txt").exits(0);
    let text = dump(CLEAN, &invalid());
    let line = 1 + text.lines().position(|it| it.contains("rte;")).unwrap();
    for text in [text.replace('\n', "\r\n"), text] {
        let found = project.pipe("lint --output-format json -", &text).exits(1).json();
        assert_eq!((found.len(), &found[0]["line"]), (1, &line.into()));
    }
    project.pipe("lint -", ELF).exits(1).says("holds no PTX");
}

#[test]
fn formatting_leaves_the_banners() {
    let messy = format!("{MESSY}\n");
    let ran = Project::with(&[]).pipe("-", &dump(&messy, &messy)).exits(0);
    assert_eq!(ran.stdout, dump(CLEAN, CLEAN));
}

#[test]
fn an_optix_call_says_how_to_allow_it() {
    let text = CLEAN.replace("ret;", "call _optix_terminate_ray, ();");
    let project = Project::with(&[]);
    project
        .pipe("lint -", &text)
        .exits(1)
        .says("OptiX resolves")
        .says("allow-file(undeclared-name)");
    project.pipe("lint -", &format!("// ptxfmt: allow-file(undeclared-name)\n{text}")).exits(0);
}
