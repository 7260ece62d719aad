# What the two libraries need, both to build them and to link against them once they are installed.

macro(weft_find_base_dependencies)
  find_package(PkgConfig REQUIRED)
  find_package(Threads REQUIRED)
  find_package(absl REQUIRED)
  find_package(fmt REQUIRED)
  pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
endmacro()

macro(weft_find_client_dependencies)
  find_package(Protobuf REQUIRED)
  # Debian's CMake package for gRPC is slow to load and wants every language's plugin.
  pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
endmacro()

# For a library that comes without a CMake package.
function(weft_import_library target library header)
  if(TARGET ${target})
    return()
  endif()
  find_library(${library}_LIBRARY ${library} REQUIRED)
  find_path(${library}_INCLUDE_DIR ${header} PATH_SUFFIXES opencv4 REQUIRED)
  add_library(${target} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${${library}_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${${library}_INCLUDE_DIR}")
endfunction()

macro(weft_find_core_dependencies)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(GDAL REQUIRED CONFIG)
  find_package(hwy REQUIRED)
  find_package(TBB REQUIRED)
  weft_import_library(LIBSVM::svm svm libsvm/svm.h)
  # Debian ships OpenCV's CMake package only with all of its modules, and Weft needs three.
  foreach(module core imgproc imgcodecs)
    weft_import_library(OpenCV::${module} opencv_${module} opencv2/${module}.hpp)
  endforeach()
endmacro()
