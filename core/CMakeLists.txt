find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GDAL REQUIRED CONFIG)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(Boost REQUIRED CONFIG)
find_library(SVM_LIBRARY svm REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(weft_core ${sources})
add_library(weft::core ALIAS weft_core)
target_link_libraries(weft_core
  PUBLIC weft_base Eigen3::Eigen OpenCV::core OpenCV::imgproc OpenCV::imgcodecs TBB::tbb
  PRIVATE Boost::headers GDAL::GDAL hwy::hwy "${SVM_LIBRARY}")
