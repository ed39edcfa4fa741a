add_test(NAME PythonPackage.WorksAsInstalledFromItsWheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set_tests_properties(PythonPackage.WorksAsInstalledFromItsWheel PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 240)
