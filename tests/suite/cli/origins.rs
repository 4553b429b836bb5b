//! With `.loc` and `.file`, findings lead back to the source that was compiled.

use serde_json::{Value, json};

use super::*;

/// A module whose body starts on line 7.
fn compiled(body: &str) -> String {
    let files = ".file 1 \"k.cu\"\n.file 2 \"util.h\"\n.section .debug_str { f: .b8 0 }\n";
    CLEAN.replace("    ret;", body) + files
}

/// The origin of each finding, with `<` before each call that it was inlined at.
fn origins(body: &str) -> Vec<String> {
    let findings = ptxfmt::lint(compiled(body).as_bytes(), crate::support::select("spec,style"));
    let chain =
        |it: &ptxfmt::Finding| it.origin.iter().map(ToString::to_string).collect::<Vec<_>>();
    findings.iter().map(|it| chain(it).join(" < ")).collect()
}

#[test]
fn the_last_loc_holds_and_line_0_is_no_position() {
    let body = "rte;\n.loc 1 3 5\nrte; rte;\n.loc 1 0 9\nrte;\n.loc 2 8 0\nrte;";
    assert_eq!(origins(body), ["", "k.cu:3:5", "k.cu:3:5", "", "util.h:8"]);
}

#[test]
fn a_label_or_a_declaration_goes_with_the_code_after_it() {
    let body = ".reg .b32 %spare;\n.loc 1 3 0\nbrkpt;\nIDLE:\n.loc 1 9 1\nret;";
    assert_eq!(origins(body), ["k.cu:3", "k.cu:9:1"]);
}

#[test]
fn inlined_code_is_traced_through_the_latest_call() {
    let call = |line: u32| {
        format!(
            ".loc 1 {line} 1\n.loc 2 5 1, function_name f, inlined_at 1 {line} 1\n\
             .loc 2 2 1, function_name f, inlined_at 2 5 1\nrte;\n"
        )
    };
    let made_up = ".loc 2 0 1, function_name f, inlined_at 1 20 1\nrte;";
    let expected =
        ["util.h:2:1 < util.h:5:1 < k.cu:10:1", "util.h:2:1 < util.h:5:1 < k.cu:20:1", "k.cu:20:1"];
    assert_eq!(origins(&(call(10) + &call(20) + made_up)), expected);
}

#[test]
fn deep_inlining_is_cut_short_but_keeps_the_outermost_call() {
    let calls =
        (2..100).map(|it| format!(".loc 1 {it} 1, function_name f, inlined_at 1 {} 1\n", it - 1));
    let [origin] = &origins(&format!(".loc 1 1 1\n{}rte;", calls.collect::<String>()))[..] else {
        panic!("one finding")
    };
    assert!(
        origin.starts_with("k.cu:99:1 < ") && origin.ends_with("k.cu:85:1 < k.cu:1:1"),
        "{origin}"
    );
}

#[test]
fn a_loc_does_not_reach_into_the_next_function() {
    let source = compiled(".loc 1 3 5\nret;") + ".func g() { rte; }\n";
    assert_eq!(ptxfmt::lint(source.as_bytes(), Default::default())[0].origin, []);
}

#[test]
fn a_path_is_read_as_compilers_escape_it() {
    let source = compiled(".loc 1 3 5\nrte;").replace("k.cu", r"C:\\gr\303\266\303\237e\k.cu");
    let findings = ptxfmt::lint(source.as_bytes(), Default::default());
    assert_eq!(&*findings[0].origin[0].path, r"C:\größe\k.cu");
}

#[test]
fn every_format_gives_the_source_of_a_finding_and_of_its_related_places() {
    let body = ".loc 1 4 1\n.reg .b32 %r<2>; .shared .b32 tile;\n\
                cp.async.ca.shared.global [tile], [data], 4;\n\
                .loc 1 9 3\n.loc 2 6 2, function_name f, inlined_at 1 9 3\n\
                ld.shared.b32 %r0, [tile];\nst.global.b32 [data], %r0;";
    let project = Project::with(&[]);
    let absolute = project.path("").canonicalize().unwrap().join("util.h");
    let source = compiled(body).replace(".visible", ".global .b32 data; .visible");
    project.write("a.ptx", source.replace("util.h", absolute.to_str().unwrap()));
    let output = |format: &str| {
        let ran = project.run(&format!("lint --output-format {format}")).exits(1);
        if ran.stdout.is_empty() { ran.stderr } else { ran.stdout }
    };
    for format in ["human", "concise", "github", "sarif"] {
        let text = output(format);
        for part in ["util.h:6:2", "inlined at k.cu:9:3", "source of line 9: k.cu:4:1"] {
            assert!(text.contains(part), "no {part:?} in {format}: {text}");
        }
    }

    let finding = &serde_json::from_str::<Value>(&output("json")).unwrap()[0];
    let place = |path: &str, line, column| json!({ "path": path, "line": line, "column": column });
    assert_eq!(
        finding["source"],
        json!([place(absolute.to_str().unwrap(), 6, 2), place("k.cu", 9, 3)])
    );
    assert_eq!(finding["related"][0]["source"], json!([place("k.cu", 4, 1)]));

    let log: Value = serde_json::from_str(&output("sarif")).unwrap();
    let related = log["runs"][0]["results"][0]["relatedLocations"].as_array().unwrap();
    let places = related.iter().map(|it| &it["physicalLocation"]);
    let places: Vec<_> = places
        .map(|it| json!([it["artifactLocation"]["uri"], it["region"]["startLine"]]))
        .collect();
    assert!(places.ends_with(&[json!(["util.h", 6]), json!(["k.cu", 9]), json!(["k.cu", 4])]));
}
