af_part(operations af_gateway af_reconcile)
