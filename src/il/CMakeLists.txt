af_part(il af_base PRIVATE protobuf::libprotobuf)
