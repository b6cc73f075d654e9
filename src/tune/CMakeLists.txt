sprat_layer(tune
  SOURCES heat.cpp
  USES sprat_train)
