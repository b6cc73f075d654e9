sprat_layer(infer USES sprat_runtime PRIVATE sprat_options sprat_cpu)
