set(free_examples spring_by_hand spring_mass sun_and_earth n_bodies charges custom_force outer_solar_system
                  pendulum driven_pendulum bouncing_ball flock star_cluster lennard_jones
                  hanging_chain bifurcation fit_spring application rocket pid_controller lorenz cloth
                  polymer kob_andersen transfer_orbit)
set(linked_examples newtons_cradle double_pendulum bead_on_hoop spinning_top falling_chain)
set(planet_examples eight_planets kirkwood_gaps accretion)
set(examples ${free_examples} ${linked_examples} ${planet_examples})

# As tests, each list is one program, which compiles in half the time. They run with the manual's code:
# build `joined_examples`, and run `ctest -C docs`.
add_custom_target(joined_examples)
foreach(list free_examples linked_examples planet_examples)
  list(TRANSFORM ${list} APPEND .cpp OUTPUT_VARIABLE sources)
  impetus_join(${list} SOURCES ${sources} LIBRARIES impetus_strict)
  add_dependencies(joined_examples ${list})
  set_target_properties(${list} PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_options(${list} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O1> ${impetus_quick})
  foreach(name IN LISTS ${list})
    add_test(NAME example.${name} COMMAND ${list} ${name} CONFIGURATIONS docs)
    set_tests_properties(example.${name} PROPERTIES LABELS "example;docs")
  endforeach()
endforeach()

add_test(NAME example.n_bodies.file COMMAND free_examples n_bodies ${CMAKE_CURRENT_SOURCE_DIR}/figure_of_eight.csv
         CONFIGURATIONS docs)
set_tests_properties(example.n_bodies.file PROPERTIES LABELS "example;docs"
                     PASS_REGULAR_EXPRESSION "from -1.28714199[0-9]* to -1.28714199")

set(demo_commands "")
set(entries "")
foreach(name IN LISTS examples)
  impetus_add_program(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  list(APPEND demo_commands COMMAND ${CMAKE_COMMAND} -E echo "== ${name}" COMMAND ${name})

  # An example that writes a page is listed with that page's title and the comment that opens it.
  file(READ ${name}.cpp source)
  if(source MATCHES [[^(//[^#]*).*(Page page|write_html[^{]*){[^.]*\.title = "([^"]*)"]])
    set(title "${CMAKE_MATCH_3}")
    string(REPLACE "//" "" about "${CMAKE_MATCH_1}")
    string(APPEND entries "<dt><a href=\"${name}.html\">${title}</a></dt><dd>${about}</dd>\n")
  endif()
endforeach()

set(IMPETUS_DEMO_DIR ${CMAKE_BINARY_DIR}/demo CACHE PATH "Where the target demo writes its pages")
configure_file(index.html.in ${IMPETUS_DEMO_DIR}/index.html @ONLY)
add_custom_target(demo ${demo_commands} COMMAND ${CMAKE_COMMAND} -E echo "The pages are at ${IMPETUS_DEMO_DIR}/index.html"
                  WORKING_DIRECTORY ${IMPETUS_DEMO_DIR} USES_TERMINAL VERBATIM)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
impetus_join(all_examples LINT_ONLY SOURCES ${sources} LIBRARIES impetus_strict)
