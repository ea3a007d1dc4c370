af_part(reconcile af_il af_spec af_swarm)
