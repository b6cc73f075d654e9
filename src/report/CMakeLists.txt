sprat_layer(report FILES *.cpp html/*.cpp json/*.cpp recorders/*.cpp tensorboard/*.cpp text/*.cpp
            USES sprat_system PRIVATE sprat_options sprat_table sprat_protozero nlohmann_json::nlohmann_json)
sprat_layer(doctor_report FILES doctor/*.cpp USES sprat_doctor sprat_report)
