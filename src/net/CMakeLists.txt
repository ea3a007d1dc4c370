af_part(net af_base PRIVATE OpenSSL::SSL)
