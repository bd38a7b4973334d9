# Builds refusals.cxx, which must fail with each message that its "Refused:" comments quote.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD} --target refusals
                OUTPUT_VARIABLE output ERROR_VARIABLE output)
string(REPLACE ";" "," output "${output}")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/refusals.cxx comments REGEX "// Refused: ")
foreach(comment IN LISTS comments)
  string(REGEX REPLACE ".*// Refused: " "" expected "${comment}")
  string(FIND "${output}" "${expected}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "No error says \"${expected}\":\n${output}")
  endif()
endforeach()
