af_part(swarm af_net af_spec)
