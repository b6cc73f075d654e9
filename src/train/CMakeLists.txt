sprat_layer(train USES sprat_infer sprat_options sprat_store)
