af_part(gateway af_net)
