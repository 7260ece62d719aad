# `cmake --install`, and the Debian packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weft")
set(data_dir "${CMAKE_INSTALL_DATADIR}")

function(weft_install_library part)
  cmake_parse_arguments(arg "" "" "TARGETS;HEADERS" ${ARGN})
  foreach(target IN LISTS arg_TARGETS)
    string(REPLACE weft_ "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(TARGETS ${arg_TARGETS} EXPORT weft-${part} COMPONENT dev)
  install(EXPORT weft-${part} NAMESPACE weft:: DESTINATION "${config_dir}" COMPONENT dev)
  install(DIRECTORY ${arg_HEADERS} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/weft" COMPONENT dev
          FILES_MATCHING PATTERN "*.h" PATTERN cli EXCLUDE)
endfunction()

weft_install_library(base TARGETS weft_base HEADERS base)
weft_install_library(client TARGETS weft_client weft_proto
                     HEADERS client proto "${PROJECT_BINARY_DIR}/generated/weft")
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weftConfig.cmake cmake/Dependencies.cmake
        "${PROJECT_BINARY_DIR}/weftConfigVersion.cmake" DESTINATION "${config_dir}" COMPONENT dev)

# Debian 12's C++ runtime is older than the compiler's, so the programs take that one with them.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${runtime}" runtime)
install(FILES "${runtime}" DESTINATION lib/weft RENAME libstdc++.so.6 COMPONENT programs)

function(weft_install_program program)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/weft")
  install(TARGETS ${program} COMPONENT programs)
endfunction()

weft_install_program(weft)
install(DIRECTORY proto/weft DESTINATION "${data_dir}/weft/proto" COMPONENT programs)
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT programs)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT programs)
install(FILES packaging/completion.bash DESTINATION "${data_dir}/bash-completion/completions"
        RENAME weft COMPONENT programs)
install(FILES packaging/completion.zsh DESTINATION "${data_dir}/zsh/vendor-completions"
        RENAME _weft COMPONENT programs)
if(WEFT_CLIENT_ONLY)
  return()
endif()

weft_install_library(core TARGETS weft_core HEADERS core)
weft_install_program(weftd)
install(FILES packaging/completion.bash DESTINATION "${data_dir}/bash-completion/completions"
        RENAME weftd COMPONENT programs)
install(FILES packaging/weftd.service DESTINATION lib/systemd/system COMPONENT programs)
install(FILES packaging/weft.sysusers DESTINATION lib/sysusers.d RENAME weft.conf COMPONENT programs)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Weft project")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME weft)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/packaging/postinst")
set(CPACK_DEBIAN_DEV_PACKAGE_NAME libweft-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS pkg-config libabsl-dev libeigen3-dev libfmt-dev
       libgdal-dev libgrpc++-dev libhwy-dev libopencv-imgcodecs-dev libopencv-imgproc-dev
       libprotobuf-dev libsvm-dev libtbb-dev libxxhash-dev)
include(CPack)
