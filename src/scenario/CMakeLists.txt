af_part(scenario af_client af_input af_reconcile)
