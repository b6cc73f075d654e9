sprat_layer(features USES sprat_table)
