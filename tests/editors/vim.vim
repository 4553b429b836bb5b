" Saves files in the project that .ci/editors makes.

edit kernel.ptx
call search('rte;')
write
call assert_equal('    rte;', getline('.'))
call assert_equal([line('.')], map(getloclist(0), 'v:val.lnum'))
call assert_match('unknown instruction', getloclist(0)[0].text)

edit broken.ptx
call setline(1, 'ret  [;')
write
call assert_equal(['ret  [;'], readfile('broken.ptx'))

edit short.ptx
call setline(1, ['ret ;', '', '', ''])
write
call assert_equal(['ret;'], readfile('short.ptx'))

edit invalid.cu
write
call assert_match('asm-', getloclist(0)[0].text)

echo join(v:errors, "\n")
execute empty(v:errors) ? 'qall!' : 'cquit!'
