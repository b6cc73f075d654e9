sprat_layer(train USES sprat_infer sprat_store)
