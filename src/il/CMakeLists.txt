af_part(il af_base)
