-- Uses the server as a person would, in the project that .ci/editors makes.

local function soon(what, holds)
  assert(vim.wait(60000, holds, 20), "never saw " .. what)
end

local function shows(rule)
  soon(rule or "the findings go", function()
    local found = vim.diagnostic.get(0)
    return #found == (rule and 1 or 0) and (not rule or found[1].code == rule)
  end)
end

local function go_to(pattern)
  vim.cmd("1")
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function has(pattern)
  soon(pattern, function()
    return vim.fn.search(pattern, "nw") > 0
  end)
end

-- Waits for a floating window with this text in it, and gives all its text.
local function floats(text)
  local shown = ""
  soon(text, function()
    local window = vim.b.lsp_floating_preview
    shown = table.concat(window and vim.fn.getbufline(vim.fn.winbufnr(window), 1, "$") or {})
    return shown:find(text, 1, true) ~= nil
  end)
  return shown
end

local function session()
  vim.cmd.edit("kernel.ptx")
  shows("unknown-instruction")

  go_to([[%done bra\s\+\zsDONE]])
  vim.cmd.write()
  assert(vim.fn.expand("<cword>") == "DONE", "formatting moved the cursor")
  soon("colour", function()
    local tokens = vim.lsp.semantic_tokens.get_at_pos() or {}
    return tokens[1] and tokens[1].type == "label"
  end)
  vim.lsp.buf.definition()
  soon("the label", function()
    return vim.api.nvim_get_current_line() == "DONE:"
  end)
  vim.lsp.buf.rename("END")
  has([[bra\s\+END;]])

  go_to("rte;")
  vim.lsp.buf.code_action({ apply = true })
  has("ret;")
  shows(nil)

  go_to("fma")
  vim.lsp.buf.hover()
  local hovered = floats("fma.rn.f32 d, a, b, c")
  assert(hovered:find("`.rn`: rounds to the nearest", 1, true), hovered)

  go_to([[fma.rn.f32\s\+%\w\+, \zs]])
  vim.lsp.buf.signature_help()
  floats("fma.rn.f32 d: .f32, a: .f32")

  go_to([[bra\s\+\zsEND]])
  local place = vim.lsp.util.make_position_params(0, "utf-8")
  local answer = vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync("textDocument/completion", place, 60000)
  assert(#answer.result.items == 1 and answer.result.items[1].label == "END", vim.inspect(answer))

  vim.cmd("edit! invalid.cu")
  shows("asm-missing-operand")
  vim.fn.writefile({ 'exclude = ["*.cu"]' }, "ptxfmt.toml")
  shows(nil)

  vim.fn.writefile({ "/* é😀 */  ret ;\r", "exit ;\r" }, "dos.ptx")
  vim.cmd.edit("dos.ptx")
  soon("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
  end)
  vim.cmd("normal! $iLOST")
  vim.cmd("normal! $4X")
  local expected = vim.fn.system("ptxfmt - 2>/dev/null <dos.ptx")
  vim.cmd.write()
  assert(io.open("dos.ptx", "rb"):read("a") == expected, "dos.ptx is not as `ptxfmt` writes it")
end

vim.schedule(function()
  local passed, failure = xpcall(session, debug.traceback)
  io.stderr:write(failure or "")
  vim.cmd(passed and "qall!" or "cquit!")
end)
