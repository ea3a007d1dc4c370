af_part(il af_base PRIVATE protobuf::libprotobuf)
target_link_libraries(af_il INTERFACE $<LINK_ONLY:absl::btree>)
