sprat_layer(bench USES sprat_train)
