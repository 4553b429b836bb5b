;;; Uses the server in the project that .ci/editors makes.  -*- lexical-binding: t -*-

(require 'cl-lib)

(defun soon (what holds)
  (with-timeout (60 (error "Never saw %s" what))
    (while (not (funcall holds))
      (accept-process-output nil 0.05))))

(find-file "kernel.ptx")
;; Eglot and Flymake wait for a command and for a window, and a batch has neither.
(run-hooks 'post-command-hook)
(soon "the server" #'eglot-managed-p)
(flymake-start)
(soon "the finding"
      (lambda ()
        (cl-some (lambda (found) (string-search "unknown instruction" (flymake-diagnostic-text found)))
                 (flymake-diagnostics))))

(search-forward "%done bra")
(search-forward "DO")
(set-buffer-modified-p t)
(save-buffer)
(cl-assert (looking-at "NE;") nil "Formatting moved the point")

(goto-char (point-max))
(search-backward "rte;")
(open-line 1)
(insert "mov.u32 %widt")
(completion-at-point)
(cl-assert (looking-back " %width" nil) nil "The register was not completed")
