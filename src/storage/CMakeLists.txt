af_proto(log log.proto)
af_part(storage af_il PRIVATE af_log_proto SQLite::SQLite3 ZLIB::ZLIB)
