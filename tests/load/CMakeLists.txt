# scripts/bench runs it. It uses the library as a vendor would, and is optimised as a vendor's program would be.
add_executable(il_load il_load.cpp)
set_target_properties(il_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(il_load PRIVATE -O2)
target_link_libraries(il_load PRIVATE af::il af_options)
