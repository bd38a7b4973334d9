# No version is asked for, since Eigen 3.4's package and Eigen 5's accept none in common.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 QUIET NO_MODULE)
endif()
set(impetus_has_Eigen3 FALSE)
if(TARGET Eigen3::Eigen AND NOT (Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4))
  set(impetus_has_Eigen3 TRUE)
endif()
