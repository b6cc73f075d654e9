sprat_layer(bench USES sprat_train PRIVATE sprat_reference)
