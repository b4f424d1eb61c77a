find_package(Python3 3.11 QUIET)
if(Python3_FOUND)
  add_test(NAME PlantedFaults.Scoring COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/scoring_test.py)
  set_property(TEST PlantedFaults.Scoring PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/benchmarks/planted)
  add_test(NAME Applications.Scoring COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/applications_test.py)
  set_property(TEST Applications.Scoring PROPERTY ENVIRONMENT
               PYTHONPATH=${PROJECT_SOURCE_DIR}/benchmarks/planted:${PROJECT_SOURCE_DIR}/benchmarks/applications)
endif()
