af_part(afd af_operations af_etcd af_explorer af_backup af_input PRIVATE CLI11::CLI11 prometheus-cpp::core)
add_executable(afd main.cpp)
target_link_libraries(afd PRIVATE af_afd af_allocator)
