sprat_layer(graph USES sprat_base)
