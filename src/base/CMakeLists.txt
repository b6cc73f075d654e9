sprat_layer(base USES fmt::fmt Threads::Threads)
sprat_embed_folders(sprat_base sprat::catalogue *.po FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}/zh PLACES zh)
