# scripts/bench runs these. They are optimised as a vendor's program would be.
function(af_load name)
  add_executable(${name}_load ${name}_load.cpp)
  set_target_properties(${name}_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name}_load PRIVATE -O2)
  target_link_libraries(${name}_load PRIVATE af_options ${ARGN})
endfunction()

af_load(il af::il)
af_load(sandbox af::il)
find_package(PkgConfig REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
af_load(etcd PkgConfig::grpc)
