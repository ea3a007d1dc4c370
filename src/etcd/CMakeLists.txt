find_package(PkgConfig REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET GLOBAL grpc++)
af_proto(etcd rpc.proto)
af_part(etcd af_storage af_net PRIVATE af_etcd_proto)
# Only the libraries: gRPC's flags would not match the precompiled header.
target_link_libraries(af_etcd INTERFACE $<LINK_ONLY:PkgConfig::grpc>)
