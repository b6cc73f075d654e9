sprat_layer(tune USES sprat_train PRIVATE ZLIB::ZLIB)
