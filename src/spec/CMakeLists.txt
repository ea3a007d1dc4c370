af_part(spec af_base)
# These tables run once, so the optimiser would only lengthen the build.
set_source_files_properties(schema.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
