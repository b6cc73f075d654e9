sprat_layer(options USES sprat_table)
