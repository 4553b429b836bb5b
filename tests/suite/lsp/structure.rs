//! Symbols, folding and colour.

use serde_json::{Value, json};

use super::{Editor, list, strings};

const MODULE: &str = "\
// One
// two
.const .b8 table[] = {
    1, 2
};
.entry _Z1kv(
    .param .u32 n
)
{
    .reg .b32 %r<2>;
    {
        .reg .b32 inner; // alone
    }
DONE:
    ret;
}
";

#[test]
fn symbols_nest_if_the_editor_lets_them() {
    let mut editor = Editor::with(MODULE);
    let symbols = list(editor.ask("documentSymbol", json!({})));
    assert_eq!(strings(&symbols, "name"), ["table", "_Z1kv"]);
    assert_eq!(strings(&symbols, "detail"), [".const .b8", "k()"]);
    assert_eq!(strings(&list(symbols[1]["children"].clone()), "name"), ["n", "%r<2>", "DONE"]);
    assert!(editor.covered(&symbols[1]["range"]).ends_with("ret;\n}"));

    let flat = Editor::start(json!({}), &[]).open("a.ptx", MODULE).ask("documentSymbol", json!({}));
    assert_eq!(strings(&list(flat), "containerName"), ["", "", "_Z1kv", "_Z1kv", "_Z1kv"]);
}

#[test]
fn functions_braces_and_comments_fold() {
    assert_eq!(
        Editor::with(MODULE).ask("foldingRange", json!({})),
        json!([
            { "startLine": 0, "endLine": 1, "kind": "comment" },
            { "startLine": 2, "endLine": 4 },
            { "startLine": 5, "endLine": 15 },
            { "startLine": 10, "endLine": 12 },
        ])
    );
}

/// Each token as `text:type`.
fn colours(editor: &mut Editor, method: &str, params: Value) -> String {
    let data: Vec<usize> =
        serde_json::from_value(editor.ask(method, params)["data"].take()).unwrap();
    let types =
        &editor.introduction["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (mut line, mut column) = (0, 0);
    let token = |token: &[usize]| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let at = |column| json!({ "line": line, "character": column });
        let text = editor.covered(&json!({ "start": at(column), "end": at(column + token[2]) }));
        format!("{text}:{}", types[token[3]].as_str().unwrap())
    };
    data.chunks(5).map(token).collect::<Vec<_>>().join(" ")
}

#[test]
fn tokens_have_their_colours_in_whole_and_in_half_typed_statements() {
    let text = ".target sm_90\r\n.func f(.reg .pred p) { /*😀\r\n\r\né*/ L: @p bra L;\r\n\
                cp.async.ca.shared.global [%a], 4\r\nld.u32 p, [";
    let mut editor = Editor::with(text);
    assert_eq!(
        colours(&mut editor, "semanticTokens/full", json!({})),
        ".target:macro sm_90:enumMember .func:macro f:function .reg:macro .pred:type p:parameter \
         /*😀:comment é*/:comment L:label p:parameter bra:keyword L:label cp.async:keyword \
         .ca:modifier .shared:modifier .global:modifier %a:variable 4:number ld:keyword .u32:type \
         p:parameter"
    );
    let range = editor.range(text.find('é').unwrap()..text.find('@').unwrap());
    let part = colours(&mut editor, "semanticTokens/range", json!({ "range": range }));
    assert_eq!(part, "é*/:comment L:label");
}
