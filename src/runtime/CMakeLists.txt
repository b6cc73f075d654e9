sprat_layer(runtime USES sprat_backend PRIVATE sprat_cpu sprat_gpu)
