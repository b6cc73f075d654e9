sprat_layer(tune
  SOURCES blend.cpp dispatch.cpp ensemble.cpp halving.cpp heat.cpp local_runner.cpp
          marks.cpp roster.cpp search.cpp space.cpp track.cpp
  USES sprat_train)
