weft_find_core_dependencies()
find_package(Boost REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(weft_core ${sources})
add_library(weft::core ALIAS weft_core)
target_link_libraries(weft_core
  PUBLIC weft_base Eigen3::Eigen OpenCV::core OpenCV::imgproc OpenCV::imgcodecs TBB::tbb
  PRIVATE $<BUILD_INTERFACE:Boost::headers> GDAL::GDAL hwy::hwy LIBSVM::svm)
weft_precompile(weft_core <Eigen/Core> <opencv2/core.hpp>)
