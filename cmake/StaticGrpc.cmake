# Loading gRPC, Protocol Buffers and Abseil as fifty shared libraries takes longer than most commands
# do. So the programs link their archives, where the system has them all.

# `ARGN` are the project's own libraries that `program` uses, and the names of more archives.
function(weft_link_grpc_statically program)
  if(WEFT_SANITIZE OR NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  set(names ${ARGN} ${GRPC_LIBRARIES} protobuf)
  # OpenSSL and the system's own libraries stay shared.
  list(FILTER names EXCLUDE REGEX "^(ssl|crypto|z|atomic|rt|dl|pthread)$")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    if(TARGET ${name})
      list(APPEND archives "$<TARGET_FILE:${name}>")
      continue()
    endif()
    find_library(${name}_ARCHIVE lib${name}.a)
    if(NOT ${name}_ARCHIVE)
      return()
    endif()
    list(APPEND archives "${${name}_ARCHIVE}")
  endforeach()
  # Call this first. The shared forms then come later, and --as-needed leaves them out.
  target_link_libraries(${program} PRIVATE -Wl,--start-group ${archives} -Wl,--end-group)
endfunction()
