set(examples spring_by_hand spring_mass sun_and_earth n_bodies charges custom_force
             pendulum driven_pendulum newtons_cradle bouncing_ball outer_solar_system
             flock star_cluster lennard_jones hanging_chain bifurcation fit_spring double_pendulum)

set(demo_commands "")
set(entries "")
foreach(name IN LISTS examples)
  impetus_add_program(${name} ${name}.cpp)
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES LABELS "example;accuracy")
  list(APPEND demo_commands COMMAND ${CMAKE_COMMAND} -E echo "== ${name}" COMMAND ${name})

  # An example that writes a page is listed under the comment that opens it.
  file(READ ${name}.cpp source)
  if(source MATCHES "write_html" AND source MATCHES "^(//[^#]*)")
    string(REPLACE "//" "" about "${CMAKE_MATCH_1}")
    string(REPLACE "_" " " title ${name})
    string(APPEND entries "<dt><a href=\"${name}.html\">${title}</a></dt><dd>${about}</dd>\n")
  endif()
endforeach()

set(IMPETUS_DEMO_DIR ${CMAKE_BINARY_DIR}/demo CACHE PATH "Where the target demo writes its pages")
configure_file(index.html.in ${IMPETUS_DEMO_DIR}/index.html @ONLY)
add_custom_target(demo ${demo_commands} COMMAND ${CMAKE_COMMAND} -E echo "The pages are at ${IMPETUS_DEMO_DIR}/index.html"
                  WORKING_DIRECTORY ${IMPETUS_DEMO_DIR} USES_TERMINAL VERBATIM)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
impetus_lint_together(all_examples SOURCES ${sources} LIBRARIES impetus_strict)
