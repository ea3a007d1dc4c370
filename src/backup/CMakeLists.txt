af_part(backup af_storage)
