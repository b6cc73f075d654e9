sprat_layer(infer USES sprat_runtime)
