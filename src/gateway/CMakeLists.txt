af_part(gateway af_il af_net PRIVATE af_wire)
