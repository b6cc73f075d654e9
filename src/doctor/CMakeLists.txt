sprat_layer(doctor USES sprat_system nlohmann_json::nlohmann_json)

set(modules boot channel clock graph loaders memory rerun script source state steps syncs trial
            tuning workers)
list(TRANSFORM modules REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/probe/_sprat_probe/\\0.py")
sprat_embed(sprat_doctor sprat::doctor::embedded
            ${CMAKE_CURRENT_SOURCE_DIR}/probe/sitecustomize.py ${modules})
