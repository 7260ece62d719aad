# Most of the time that a file takes to compile goes into other libraries' headers. So each large
# target reads those once.

# `ARGN` are the headers that most of the target's files use, besides the ones that all targets do.
function(weft_precompile target)
  set(standard algorithm chrono filesystem functional map memory mutex optional random ranges span
      string thread vector)
  list(TRANSFORM standard REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE
    ${standard} <absl/status/statusor.h> <absl/strings/cord.h> <fmt/format.h> ${ARGN})
endfunction()
