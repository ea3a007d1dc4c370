af_part(spec af_base)
