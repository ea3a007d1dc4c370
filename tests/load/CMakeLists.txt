# scripts/bench and the cluster's tests run these. They are optimised as a vendor's program would be.
function(af_load name)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name} PRIVATE -O2)
  target_link_libraries(${name} PRIVATE af_options ${ARGN})
endfunction()

af_load(il_load af::il)
af_load(sandbox_load af::il)
af_load(cluster_probe af::il)
af_load(etcd_load PkgConfig::grpc)
