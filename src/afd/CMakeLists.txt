af_part(afd af_operations af_storage af_input PRIVATE CLI11::CLI11 prometheus-cpp::core)
# CLI11 runs once, so the optimiser would only lengthen the build.
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
add_executable(afd main.cpp)
target_link_libraries(afd PRIVATE af_afd)
