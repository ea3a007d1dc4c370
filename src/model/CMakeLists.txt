af_part(model af_base)
