sprat_layer(model USES sprat_features)
