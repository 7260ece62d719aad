# Code generation from .proto files.


weft_find_client_dependencies()
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)


# weft_add_protos(TARGET [OBJECT] ROOT dir FILES a/b.proto ... [SERVICES a/b.proto ...])
function(weft_add_protos target)
  cmake_parse_arguments(arg OBJECT ROOT "FILES;SERVICES" ${ARGN})
  set(out "${PROJECT_BINARY_DIR}/generated")
  file(MAKE_DIRECTORY "${out}")
  if(arg_OBJECT)
    add_library(${target} OBJECT)
  else()
    add_library(${target})
  endif()
  list(TRANSFORM arg_FILES PREPEND "${arg_ROOT}/" OUTPUT_VARIABLE inputs)
  foreach(file IN LISTS arg_FILES)
    string(REGEX REPLACE "\\.proto$" "" stem "${out}/${file}")
    set(outputs "${stem}.pb.cc" "${stem}.pb.h")
    set(plugin "")
    if(file IN_LIST arg_SERVICES)
      list(APPEND outputs "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h")
      set(plugin "--grpc_out=${out}" "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}")
    endif()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${inputs}
      COMMAND protobuf::protoc -I "${arg_ROOT}" "--cpp_out=${out}" ${plugin} "${arg_ROOT}/${file}")
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
  target_compile_options(${target} PRIVATE -w -O1)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()
