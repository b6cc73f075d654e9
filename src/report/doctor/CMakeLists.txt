sprat_layer(doctor_report
  SOURCES account.cpp html.cpp saved.cpp sentences.cpp shell.cpp terminal.cpp timelines.cpp
          words.cpp
  USES sprat_doctor sprat_report)
