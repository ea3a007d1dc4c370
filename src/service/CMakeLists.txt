af_part(service af_base)
