# Warnings for Spool's own targets. They are private, so users inherit none.
function(spool_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${SPOOL_WERROR}>:-Werror>)
endfunction()
