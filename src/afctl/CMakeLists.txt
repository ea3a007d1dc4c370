af_part(afctl af_reconcile af_input PRIVATE CLI11::CLI11 cpprestsdk::cpprest)
# Neither CLI11 nor the glue around cpprestsdk is hot, so the optimiser would only lengthen the build.
set_source_files_properties(command_line.cpp connection.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
add_executable(afctl main.cpp)
target_link_libraries(afctl PRIVATE af_afctl)
