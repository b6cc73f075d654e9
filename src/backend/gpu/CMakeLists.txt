sprat_layer(gpu USES sprat_backend PRIVATE sprat_opencl sprat_system)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl kernels/*.h)
sprat_embed(sprat_gpu sprat::gpu ${kernels})
