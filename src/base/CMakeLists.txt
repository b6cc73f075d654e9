sprat_layer(base USES fmt::fmt Threads::Threads)
