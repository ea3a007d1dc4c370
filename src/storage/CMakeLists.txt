protobuf_generate_cpp(generated_source generated_header log.proto)
add_library(af_log_proto STATIC ${generated_source})
target_include_directories(af_log_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(af_log_proto PUBLIC protobuf::libprotobuf-lite)

af_part(storage af_il PRIVATE af_log_proto SQLite::SQLite3 ZLIB::ZLIB)
